"""Counts the hosts on which each guessing rule fires, so that they can be read.

    python -m tools.guesses links.txt [more.txt] [--samples 5] [--rule ref-site]

A file has one link a line. docs/development/cleaning.md says how a rule is judged.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from bot.links.cleaner import REPEATED_SOURCE
from bot.links.loading import BUILT_IN, load_rules, rules_in
from bot.links.parse import LinkError, parse
from bot.links.rule import Rule

Hits = dict[str, dict[str, dict[str, str]]]  # rule, then what it removed, then a link by host


def is_guess(rule: Rule) -> bool:
    """Whether it removes something on any host, or by a value's shape."""
    removes = rule.strip + rule.strip_path + rule.strip_fragment + rule.unwrap
    on_any_host = any(place[0] == "*" for place in rule.on)
    return bool(removes or rule.decode) and (on_any_host or "<" in "".join(removes))


def count(links: Iterable[str]) -> Hits:
    texts = (path.read_text("utf-8") for path in sorted(BUILT_IN.glob("*.toml")))
    guesses = [rule.name for text in texts for rule in rules_in(text) if is_guess(rule)]
    hits: Hits = {name: defaultdict(dict) for name in [*guesses, REPEATED_SOURCE]}
    rules = load_rules()
    for link in links:
        with suppress(LinkError):
            cleaned = rules.clean(link)
            for removal in cleaned.removed:
                if removal.rule in hits:
                    is_name = removal.kind == "tracker" and removal.what[:1] != "#"
                    what = removal.what.partition("=")[0].lower() if is_name else "(whole)"
                    hits[removal.rule][what].setdefault(parse(cleaned.url).host, link)
    return hits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--samples", type=int, default=3, help="hosts to show for each name")
    parser.add_argument("--rule", action="append", help="show only this rule")
    args = parser.parse_args()
    hits = count(link for path in args.files for link in path.read_text("utf-8", "replace").split())
    for rule in args.rule or hits:
        names = hits.get(rule, {})
        print(f"{rule}: {len(set().union(*names.values()))} hosts")
        for name, by_host in sorted(names.items(), key=lambda item: -len(item[1])):
            print(f"  {name}: {len(by_host)}")
            links = list(by_host.values())
            for link in random.Random(0).sample(links, min(args.samples, len(links))):
                print(f"    {link}")


if __name__ == "__main__":
    main()
