import base64
import random
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.links import LinkError
from bot.links.parse import normalize, parse
from tests.links.cases import HARD_CASES, RULE_CASES

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)

URLS = [case["url"] for case in HARD_CASES + RULE_CASES]
PIECES = [*"?&#=/%;'*+\\ \t.:@é", "%25", "%3F", "__;", ":~:", "/ref=a", "utm_source=a", "sig=a"]


@st.composite
def damaged_links(draw):
    """Real cases with pieces put in and cut out reach more rules than random text does."""
    url = draw(st.sampled_from(URLS))
    for _ in range(draw(st.integers(0, 4))):
        at = draw(st.integers(0, len(url)))
        piece = draw(st.sampled_from(PIECES) | st.sampled_from(URLS))
        url = url[:at] + piece + url[at + draw(st.integers(0, 3)) :]
    return url


any_text = st.text(st.characters(exclude_categories=()))
inputs = damaged_links() | any_text | any_text.map("https://a.example/".__add__)

legal = st.sampled_from([*"aZ09-._~!$'()*+,/:@?[]|=", "%20", "%E9", "%2b", "%26", "%25", "%"])
values = st.lists(legal, max_size=8).map("".join)
unknown_pairs = st.builds("k{}".format, values)
trackers = st.builds("{}={}".format, st.sampled_from(["utm_id", "FBCLID", "gclid"]), values)
queries = st.lists(unknown_pairs | trackers, min_size=1, max_size=6)


@pytest.mark.slow
@seeded
@given(inputs)
def test_cleaning_raises_only_its_own_error_and_twice_is_once(rules, text):
    try:
        once = rules.clean(text).url
    except LinkError:
        return
    assert rules.clean(once) == (once, None, ())


def outcome(read, text):
    try:
        return read(text)
    except LinkError as error:
        return str(error)


@pytest.mark.slow
@seeded
@given(
    st.sampled_from(["a.example", "xn--a.example", "a.xn--p1ai", "0x7f.1", "-a--b-.c0m.org"]),
    st.lists(st.sampled_from([*map(chr, range(33, 127)), *"/./?#" * 9, "%2e", "%2E"]), max_size=8),
)
def test_the_quick_way_to_parse_agrees_with_the_browsers(host, tail):
    text = f"https://{host}/{''.join(tail)}"
    assert outcome(parse, text) == outcome(normalize, text)


@pytest.mark.slow
@seeded
@given(queries)
def test_kept_parameters_keep_their_bytes_and_order(rules, pairs):
    kept = "&".join(pair for pair in pairs if pair.startswith("k"))
    cleaned = rules.clean("https://a.example/b?" + "&".join(pairs)).url
    assert cleaned.partition("?")[2] == kept


@pytest.mark.slow
@seeded
@given(queries, st.integers(1, 4))
def test_wrapping_a_link_does_not_change_its_canonical_url(rules, pairs, depth):
    url = target = "https://a.example/b?" + "&".join(pairs)
    for _ in range(depth):
        url = f"https://l.facebook.com/l.php?u={quote(url, safe='')}&h=AT"
    assert rules.clean(url).url == rules.clean(target).url


def test_random_keys_in_a_fragment_survive(rules):
    source = random.Random(1)
    for _ in range(1000):
        key = source.randbytes(16)
        for spelled in (key.hex(), base64.urlsafe_b64encode(key).decode().rstrip("=")):
            assert rules.clean(f"https://a.example/#{spelled}").url.endswith(spelled)
