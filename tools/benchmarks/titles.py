"""How often, and how fast, we and trafilatura find the bare headline of a saved page.

    python -m tools.benchmarks.titles FOLDER [--misses]

FOLDER holds saved pages and a `titles.jsonl` with a line for each:

    {"file": "tides.html", "url": "https://news.example/tides", "title": "The bare headline"}

Real pages belong to their publishers, so none are kept here. Save some with `curl -L -o`, or take
those in trafilatura's repository, whose `tests/evaldata.json` gives the title of 845.
"""

import json
import sys
import time
from pathlib import Path

from bot.pages.metadata import read_document
from bot.stories.folding import title_key

ROUNDS = 3


def ours(html, url):
    page = read_document(html, "text/html", url).page
    return page and page.title


def measure(extract, pages):
    """The titles found, and the mean milliseconds a page in the fastest round."""
    times = []
    for _ in range(ROUNDS):
        start = time.process_time()
        titles = [extract(html, url) or "" for html, url in pages]
        times.append(time.process_time() - start)
    return titles, min(times) * 1000 / len(pages)


def main(arguments=()):
    if not arguments or not (labels := Path(arguments[0], "titles.jsonl")).is_file():
        print(__doc__)
        return
    import trafilatura

    def theirs(html, url):
        return trafilatura.extract_metadata(html, url).title

    cases = [json.loads(line) for line in labels.read_bytes().splitlines() if line.strip()]
    pages = [((labels.parent / case["file"]).read_bytes(), case["url"]) for case in cases]
    print(f"{len(cases)} pages; a title is right if it has the title key of the label")
    for name, extract in (("dejalink", ours), ("trafilatura", theirs)):
        titles, milliseconds = measure(extract, pages)
        misses = [
            (case, title)
            for case, title in zip(cases, titles, strict=True)
            if title_key(title) != title_key(case["title"])
        ]
        right = len(cases) - len(misses)
        print(f"{name:12} {right} right ({right / len(cases):.0%}), {milliseconds:.1f} ms a page")
        for case, title in misses if "--misses" in arguments else ():
            print(f"  {case['file']}: {title!r}, not {case['title']!r}")


if __name__ == "__main__":
    main(sys.argv[1:])
