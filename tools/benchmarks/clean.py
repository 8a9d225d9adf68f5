"""Speed of cleaning beside Unalix and urllib, and start-up beside bare Python.

Figures are CPU time, the best of several rounds. No link is seen twice.
"""

import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit, urlunsplit

from unalix import clear_url

from bot import canonical_url
from tests.links.cases import HARD_CASES

ROUNDS = 20
_serial = count()


def round_trip(url):
    parts = urlsplit(url)
    query = urlencode(parse_qsl(parts.query, keep_blank_values=True))
    return urlunsplit(parts._replace(query=query))


def fresh_links(copies):
    """The hard cases, each under a subdomain of its own, which defeats a cache of links."""
    urls = [case["url"] for case in HARD_CASES] * copies
    return [re.sub("://", f"://n{next(_serial)}.", url, count=1) for url in urls]


def microseconds(clean, copies):
    links = fresh_links(copies)
    start = time.process_time()
    for link in links:
        clean(link)
    return (time.process_time() - start) / len(links) * 1e6


def speed(times):
    contenders = {
        "dejalink": (canonical_url, 5),
        "urllib": (round_trip, 5),
        "Unalix": (clear_url, 1),
    }
    rounds = [[microseconds(*entry) for entry in contenders.values()] for _ in range(times)]
    ours, urllib, unalix = map(min, zip(*rounds, strict=True))
    print(f"µs a link: dejalink {ours:.1f}, urllib round trip {urllib:.1f}, Unalix {unalix:.0f}")
    print(f"  {ours / urllib:.2f} times the round trip")
    print(f"  {unalix / ours:.0f} times faster than Unalix")


def milliseconds(command, environment):
    def spent():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start = spent()
    subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
    return (spent() - start) * 1e3


def start_up(times):
    commands = (
        [sys.executable, "-c", "pass"],
        [Path(sys.executable).with_name("dejalink"), "clean", HARD_CASES[0]["url"]],
    )
    # An installed package has its bytecode compiled; a checkout may not.
    with tempfile.TemporaryDirectory() as bytecode:
        environment = os.environ | {"PYTHONPYCACHEPREFIX": bytecode, "PYTHONDONTWRITEBYTECODE": ""}
        rounds = [[milliseconds(c, environment) for c in commands] for _ in range(times)]
    bare, ours = map(min, zip(*rounds, strict=True))
    print(f"ms to start: dejalink clean {ours:.0f}, python -c pass {bare:.0f}")
    print(f"  {ours / bare:.1f} times bare Python")


def main(options):
    speed(options.scaled(ROUNDS))
    start_up(options.scaled(ROUNDS, at_least=2))  # the first round compiles
