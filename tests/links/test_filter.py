import re
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot import address_key, canonical_url, clean_text
from bot.links.filtering import TextFilter
from tests.links.cases import HARD_CASES, RULE_CASES, TEXT_CASES

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)
URLS = [case["url"] for case in HARD_CASES + RULE_CASES]


@pytest.mark.parametrize("case", TEXT_CASES, ids=lambda case: case["why"])
def test_a_text_loses_only_trackers_and_wrappers(rules, case):
    assert clean_text(case["input"]) == case["expect"][0]
    _, outcomes = TextFilter(rules).line(case["input"])
    assert any(outcome.warning for outcome in outcomes) == case.get("warns", False)
    assert not any(outcome.error for outcome in outcomes)


@pytest.mark.parametrize(("before", "after"), [("", "\r\n"), ('<a href="', '">')])
def test_a_filtered_link_leads_where_its_canonical_url_does(rules, before, after):
    filtered = [clean_text(before + url + after)[len(before) : -len(after)] for url in URLS]
    assert list(map(canonical_url, filtered)) == list(map(canonical_url, URLS))
    assert [url for url in filtered if rules.clean(url).removed] == []


def test_address_key_is_the_same_for_two_spellings_of_one_page():
    key = address_key("https://news.example/a?id=7")
    assert address_key("http://www.news.example/a/?id=7&utm_source=x#History") == key
    assert address_key("https://news.example/a?id=8") != key


PROSE = [*" \t,;|()[]<>\"'*_.!—。看é🙂", "\\n", "&quot;", "Ana", "42", "R&D", "\r", "$HOME", "{id}"]
PLACES = ["https://News.example", "http://a.example:80/вики/../%7e", "https://a.example/{id}/b,c"]
SEPARATORS = ["&", "&amp;", "&#038;", "\\u0026"]
KEPT = ["id=7", "q=é+%e9", "ref=main", "ll=1,2"]
TRACKERS = ["utm_source", "FBCLID", "gclid"]
FRAGMENTS = ["", "#History", "#/inbox", "#:~:text=tide"]


@st.composite
def lines(draw):
    """Links among prose. Each tracker's value is a mark that nothing else in the line has."""
    marks = count()
    prose = st.lists(st.sampled_from(PROSE), max_size=4).map("".join)
    line = "see "
    for _ in range(draw(st.integers(1, 3))):
        words = draw(st.lists(st.sampled_from(KEPT + TRACKERS), max_size=4))
        pairs = [word if "=" in word else f"{word}=mark{next(marks)}" for word in words]
        query = draw(st.sampled_from(SEPARATORS)).join(pairs)
        line += draw(prose) + draw(st.sampled_from(PLACES)) + (query and f"?{query}")
        # Letters straight after a value are part of it, to any reader.
        line += (
            draw(st.sampled_from(FRAGMENTS)) + draw(st.sampled_from(" ,;|)>\"'—。")) + draw(prose)
        )
    return line


def without_separators(text):
    return re.sub(r"&amp;|&#038;|\\u0026|[?&]", "", text)


@pytest.mark.slow
@settings(seeded, max_examples=500)
@given(lines())
def test_the_output_is_the_input_less_the_trackers_that_are_reported(rules, line):
    text, outcomes = TextFilter(rules).line(line)
    reported = [
        removal.what
        for outcome in outcomes
        if outcome.cleaned and not outcome.warning
        for removal in outcome.cleaned.removed
    ]
    trackers = re.findall(r"(utm_source|FBCLID|gclid)=(mark\d+)", line)
    gone = [(name, mark) for name, mark in trackers if not re.search(rf"{mark}(?!\d)", text)]
    assert [name for name, _ in gone] == reported
    expected = line
    for name, mark in gone:
        expected = re.sub(rf"{name}={mark}(?!\d)", "", expected)
    assert without_separators(text) == without_separators(expected)
    assert reported or text == line


@pytest.mark.slow
@seeded
@given(st.lists(st.sampled_from(URLS) | st.sampled_from(PROSE) | st.text(max_size=3), max_size=8))
def test_text_changes_only_inside_links_with_something_reported(rules, pieces):
    line = "see " + "".join(pieces)
    text, outcomes = TextFilter(rules).line(line)
    pattern, rest = "", line
    for link, cleaned, _, warning in outcomes:
        before, _, rest = rest.partition(link)
        is_changed = cleaned and cleaned.removed and not warning
        pattern += re.escape(before) + (r"(?i:http)\S+" if is_changed else re.escape(link))
    assert re.fullmatch(pattern + re.escape(rest), text)
