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


def test_a_link_gets_its_canonical_url_and_keeps_it():
    cleaned = [(case, canonical_url(case["url"])) for case in HARD_CASES + RULE_CASES]
    assert [(case["url"], url) for case, url in cleaned if url not in case["expect"]] == []
    assert [url for _, url in cleaned if canonical_url(url) != url] == []


def test_each_rules_cases_pass():
    assert [case for case in RULE_CASES if "rule" in case and not passes(case)] == []


@pytest.mark.slow
def test_every_rule_has_a_case_that_fails_without_it():
    def is_needed(rule):
        return any(not passes(case, rule) for case in RULE_CASES if case.get("rule") == rule.name)

    unproven = [rule.name for rule in RULES if not is_needed(rule)]
    assert unproven == [], "add a case for each to tests/cases/rules.jsonl"


def test_rule_names_are_unique_and_cases_name_only_those():
    names = [rule.name for rule in RULES]
    assert len(names) == len(set(names))
    assert {case["rule"] for case in RULE_CASES if "rule" in case} <= set(names)
