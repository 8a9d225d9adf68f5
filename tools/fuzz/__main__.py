"""Looks for crashes, and for time that grows faster than the input.

    python -m tools.fuzz [--seconds 30] [NAME ...]

A name is a parser's, or `patterns`. atheris searches each parser for crashes. The inputs with which
it reached new code are then pumped up, and timed at two lengths.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from tools.fuzz.inputs import Runaway, cpu_limit, pump, seconds_for
from tools.fuzz.parsers import parser_targets
from tools.fuzz.patterns import pattern_targets

STEP = 8  # the longer input is this many times the shorter
TOO_STEEP = 3 * STEP  # linear time grows STEP times, quadratic time STEP² times
NOTICEABLE = 0.05  # seconds of CPU, below which growth harms nobody
RUNAWAY_SECONDS = 5


def guided_search(target, seconds):
    """What went wrong, if anything, and the inputs that reach different code."""
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "corpus")
        corpus.mkdir()
        for number, seed in enumerate(target.seeds):
            (corpus / str(number)).write_bytes(seed.encode())
        options = f"-max_total_time={seconds}", "-timeout=20", f"-artifact_prefix={folder}/found-"
        done = subprocess.run(
            [sys.executable, "-m", "tools.fuzz.guided", target.name, corpus, *options],
            capture_output=True,
        )
        seeds = [file.read_bytes().decode(errors="ignore") for file in sorted(corpus.iterdir())]
        if not done.returncode:
            return None, seeds
        found = [file.read_bytes() for file in Path(folder).glob("found-*")]
        report = (done.stdout or done.stderr[-2000:]).decode(errors="replace")
        return f"crashes on {found}\n{report}", seeds


def growth(target, seeds, seconds):
    random, end = Random(), time.monotonic() + seconds
    while time.monotonic() < end:
        each = pump(seeds, random)
        short, long = each.text(target.longest // STEP), each.text(target.longest)
        try:
            with cpu_limit(RUNAWAY_SECONDS):
                if seconds_for(target, long) < NOTICEABLE:
                    continue
            # Another middle of the same length, so that no cache answers.
            slow = seconds_for(target, each.text(target.longest - len(each.middle)))
            quick = seconds_for(target, short)
        except Runaway:
            return f"takes over {RUNAWAY_SECONDS} s on {each}"
        except Exception as error:
            return f"raises {error!r:.200} on {each}"
        if slow > max(NOTICEABLE, quick * TOO_STEEP):
            return f"takes {quick:.3f} s, and {slow:.3f} s at {STEP} times the length, on {each}"
    return None


def findings(names, seconds):
    for target in parser_targets():
        if not names or target.name in names:
            print(f"{target.name} ...", file=sys.stderr)
            crash, seeds = guided_search(target, seconds)
            yield target, crash
            yield target, growth(target, seeds, seconds)
    if not names or "patterns" in names:
        targets = pattern_targets()
        print(f"{len(targets)} patterns ...", file=sys.stderr)
        each_seed = 4 * seconds / sum(len(target.seeds) for target in targets)
        for target in targets:
            yield target, growth(target, target.seeds, each_seed * len(target.seeds))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=int, default=30, help="for each search")
    parser.add_argument("names", nargs="*")
    arguments = parser.parse_args()
    known = ["patterns", *(target.name for target in parser_targets())]
    if not set(arguments.names) <= set(known):
        parser.error(f"choose from {', '.join(known)}")
    count = 0
    for target, finding in findings(arguments.names, arguments.seconds):
        if finding:
            count += 1
            print(f"{target.name} {finding}", flush=True)
    sys.exit(f"Findings: {count}" if count else 0)


main()
