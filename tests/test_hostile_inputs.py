"""The same few thousand hostile inputs on every run. `make fuzz` looks for new ones.

Nothing here measures speed. An input takes milliseconds, so only one whose time has exploded can
reach the limit.
"""

import re
from random import Random

import pytest

from tools.fuzz.inputs import Runaway, cpu_limit, mutated, pump
from tools.fuzz.parsers import parser_targets
from tools.fuzz.patterns import pattern_targets, target_for

RUNAWAY_SECONDS = 5
LENGTH = 2000


def survive(target, *, mutations, pumps, seconds=RUNAWAY_SECONDS):
    random = Random(0)
    texts = [mutated(target.seeds, random) for _ in range(mutations)]
    texts += [pump(target.seeds, random).text(LENGTH) for _ in range(pumps)]
    for text in texts:
        try:
            with cpu_limit(seconds):
                target(text)
        except (Exception, Runaway) as error:
            raise AssertionError(f"{target.name}: {error!r} on {text!r}") from error


@pytest.mark.parametrize("target", parser_targets(), ids=lambda target: target.name)
def test_a_parser_neither_crashes_nor_runs_away(target):
    survive(target, mutations=100, pumps=15)


@pytest.mark.slow
def test_no_pattern_runs_away():
    targets = pattern_targets()
    places = {target.name.partition(":")[0] for target in targets}
    assert {"bot/pages/landing.py", "bot/links/wrappers.py", "bot/pages/oembed.toml"} <= places
    for target in targets:
        survive(target, mutations=0, pumps=len(target.seeds))


def test_a_pattern_that_runs_away_is_caught():
    target = target_for(re.compile(r"/(?:\w+-?)+\.html"), "fullmatch", "here")
    with pytest.raises(AssertionError, match="Runaway"):
        survive(target, mutations=0, pumps=len(target.seeds), seconds=0.05)
