from functools import cache

import pytest

from bot import canonical_url
from bot.links import Rules
from bot.links.loading import BUILT_IN, rules_in
from bot.links.rule import Rule
from tests.links.cases import HARD_CASES, RULE_CASES

RULES = [rule for path in sorted(BUILT_IN.iterdir()) for rule in rules_in(path.read_text("utf-8"))]
STRIP_ALL = Rule("strip-all", {"on": "*", "strip": "*"}, earlier={})


@cache
def cleaner_with(*extra, without=None):
    return Rules([rule for rule in (*RULES, *extra) if rule is not without], (), ())


def passes(case, without=None):
    extra = [STRIP_ALL] if case["kind"] == "protect" else []
    # Only the cleaners with every rule are needed twice.
    cleaner = (cleaner_with.__wrapped__ if without else cleaner_with)(*extra, without=without)
    check = {"shortener": cleaner.is_shortener, "redirector": cleaner.is_redirector}.get(
        case["kind"], bool
    )
    return cleaner.clean(case["url"]).url in case["expect"] and check(case["url"])


@pytest.mark.parametrize("case", HARD_CASES + RULE_CASES, ids=lambda case: case["url"][:70])
def test_a_link_gets_its_canonical_url_and_keeps_it(case):
    canonical = canonical_url(case["url"])
    assert canonical in case["expect"]
    assert canonical_url(canonical) == canonical


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_every_rule_has_a_case_that_fails_without_it(rule):
    cases = [case for case in RULE_CASES if case.get("rule") == rule.name]
    assert all(passes(case) for case in cases)
    assert any(not passes(case, rule) for case in cases), "add one to tests/cases/rules.jsonl"


def test_rule_names_are_unique_and_cases_name_only_those():
    names = [rule.name for rule in RULES]
    assert len(names) == len(set(names))
    assert {case["rule"] for case in RULE_CASES if "rule" in case} <= set(names)
