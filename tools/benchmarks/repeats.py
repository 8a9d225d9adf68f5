"""Which repeats are found in a stream of real links, if all were posted in one channel.

    python -m tools.benchmarks.repeats FILE [--notices]

FILE has a line for each link, with tabs between its Unix time, its URL and its title. No page is
read, so no redirect, rel=canonical or home page is known. `--notices` lists the headline notices,
to be labelled right or wrong.
"""

import sys
from collections import Counter, defaultdict
from html import unescape
from pathlib import Path

from bot.model import DAY
from bot.pages.headline import without_site_name
from bot.records import Sighting, StoredPost, StoredSighting
from bot.stories.keys import derive
from bot.stories.matching import Reason, earlier_matches, is_deliberate, is_repeat
from tests.support.chat import built_in_rules

WINDOW = 30 * DAY


def copies(path, rules):
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").split("\n") if line]
    for number, (seconds, url, title) in enumerate(sorted(rows, key=lambda row: int(row[0]))):
        title = without_site_name(unescape(title), None, url)
        if sighting := derive(Sighting(0, url, page_title=title, site_wide=False), rules):
            post = StoredPost(number, 1, str(number), "", "", int(seconds) * 1000)
            yield StoredSighting(number, post, sighting, None)


def notices(stream, rules):
    """Each link, with the match that its notice would point at, if any."""
    by_key = defaultdict(list)
    for copy in stream:
        earlier = {other.id: other for key in copy.sighting.keys for other in by_key[key]}
        recent = [other for other in earlier.values() if copy.seen_at - other.seen_at <= WINDOW]
        matches = [m for m in earlier_matches(copy, recent, rules) if is_repeat(copy, m)]
        yield copy, matches[0] if matches and not is_deliberate(copy, matches) else None
        for key in copy.sighting.keys:
            by_key[key].append(copy)


def main(arguments=()):
    if not arguments or not (path := Path(arguments[0])).is_file():
        print(__doc__)
        return
    rules, counts = built_in_rules(), Counter()
    for copy, match in notices(copies(path, rules), rules):
        counts[match.reason.value if match else "new"] += 1
        if match and match.reason is Reason.HEADLINE and "--notices" in arguments:
            link, hours = copy.sighting, (copy.seen_at - match.earlier.seen_at) * 24 // DAY
            print(hours, link.title, match.earlier.sighting.url, link.url, sep="\t")
    print(f"{counts.total()} links: {counts['link']} same link, {counts['headline']} same headline")


if __name__ == "__main__":
    main(sys.argv[1:])
