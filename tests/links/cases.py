"""The case files, whose format docs/development/cleaning.md describes."""

import json
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "cases"


def read_cases(name):
    return [json.loads(line) for line in (FOLDER / name).read_text("utf-8").splitlines()]


HARD_CASES = read_cases("urls.jsonl")
RULE_CASES = read_cases("rules.jsonl")
TEXT_CASES = read_cases("texts.jsonl")
