import re
from pathlib import Path

import pytest

from bot.links import LinkError, Removal, RulesError, load_rules

MINE = "[my-shop] # café\non = 'shop.example'\nstrip = 'via'\n"
SHOP = r"^https?:\/\/(?:[a-z0-9-]+\.)*?shop\.example"


@pytest.mark.parametrize(
    "content",
    [
        MINE,
        "\ufeff" + MINE.replace("\n", "\r\n"),
        '[my-shop]\non = ["Shop.Example"]\nstrip = ["VIA", "other"]',
    ],
)
def test_an_operators_rule_applies_to_its_host_however_it_was_saved(with_file, content):
    rules = with_file(content)
    cleaned = rules.clean("https://www.shop.example/a?via=1&id=2")
    assert cleaned.url == "https://www.shop.example/a?id=2"
    assert cleaned.removed == (Removal("tracker", "via", "my-shop"),)
    assert not rules.clean("https://myshop.example/a?via=1").removed


def test_an_operator_can_keep_what_we_strip(with_file):
    rules = with_file("[mine]\non = 'shop.example'\nkeep = 'utm_id'")
    assert rules.clean("shop.example/?utm_id=1&utm_term=2").url == "https://shop.example/?utm_id=1"


def test_an_operators_rule_can_go_by_values_and_by_other_parameters(with_file):
    rules = with_file("[mine]\non = '*'\nunless = 'q'\nstrip = 'by via'\nvalues = 'ad-* <site>'")
    cleaned = rules.clean("https://a.example/b?by=ad-4&by=tea.org&by=ana&via=AD-5")
    assert cleaned.url == "https://a.example/b?by=ana"
    assert not rules.clean("https://a.example/b?by=ad-4&q=tea").removed


def test_a_rule_can_mean_the_home_page_alone_and_an_empty_value(with_file):
    rules = with_file("[mine]\non = 'shop.example/$'\nstrip = 'by=<empty>'")
    assert rules.clean("https://shop.example/?by=&by=ana").url == "https://shop.example/?by=ana"
    assert not rules.clean("https://shop.example/mug?by=").removed


def test_the_example_in_the_manual_works(with_file):
    manual = (Path(__file__).parents[2] / "docs" / "rules.md").read_text("utf-8")
    rules = with_file(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])
    cleaned = rules.clean("https://shop.example/mug?via=mail&promo_id=4&promo_code=TEA")
    assert cleaned.url == "https://shop.example/mug?promo_code=TEA"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[mine]\nstrip = 'a'", "rule 'mine': 'on' is missing"),
        ("[mine]\non = 'a.example'", "rule 'mine': it does nothing"),
        ("[mine]\non = 'a.example'\nstrp = 'a'", "rule 'mine': 'strp' is not one of"),
        ("[mine]\non = 'https://a.example'\nstrip = 'a'", "rule 'mine': .* is not like"),
        ("[mine]\non = 'a.example'\nstrip = 4", "rule 'mine': 'strip' takes words"),
        ("[mine]\non = 'a.example'\nstrip = 'a,b'", "rule 'mine': .* not commas"),
        ("[mine]\non = 'a.example'\nstrip = '*id'", r"rule 'mine': .* \* may only come last"),
        ("[mine]\non = 'a.example'\nstrip = 'a=<day>'", "rule 'mine': .* shape must be one of"),
        ("[mine]\non = 'a.example'\nstrip = 'a*=b'", "rule 'mine': .* needs a whole name"),
        ("[mine]\non = '*'\nstrip = 'a'\nvalues = '@b'", "rule 'mine': '@b' names no rule"),
        ("[mine]\non = 'a.example'\nrole = 'short'", "rule 'mine': 'role' must be one of"),
        ("[mine]\non = '*'\nstrip = '?via'", r"'\?via' .* without"),
        ("[mine]\non = '*'\nkeep = 'a=1&b'", "'a=1&b' .* without"),
        ("[mine]\non = '*'\nstrip = 'via|src'", "without"),
        ("[mine]\non = '*'\nstrip = 'via='", "'via=' .*<empty>"),
        ("[mine]\non = '*'\nstrip = 'via = mail'", "'=' .*<empty>"),
        ("[mine]\non = '*'\nstrip = ''", "it does nothing"),
        ("[mine]\non = '*'\nstrip = 'откуда'", "as it is in a link"),
        ("[mine]\non = '*'\nunwrap = 'url='", "'url=' .* whole names"),
        ("[mine]\non = '*'\nstrip = 'a'\nwhen = 'b*'", "whole names"),
        ("[mine]\non = '*'\nstrip_path = '/ref'", "'/ref' .* one segment"),
        ("[mine]\non = '*'\nstrip_fragment = '#ref'", "'#ref' .* without the #"),
        ("[mine]\non = 'shop.example/'\nstrip = 'a'", "'shop.example/' .* whole site"),
        ("[mine]\non = 'shop.example/a?id=*'\nstrip = 'a'", "no query"),
        ("on = 'a.example'", "rule 'on': a rule is a table"),
        ("[mine]\non = a", "line 2"),
        (MINE.encode("utf-16"), "save it as UTF-8"),
        ("a = " + "[" * 5000, "nested too deep"),
        ("#" * (3 << 20), "larger than 2 MiB"),
        ('{"providers": ', "line 1"),
        ('{"rules": []}', "'providers'"),
        ('{"providers": {"p": {}}}', "rule 'p': it has no 'urlPattern'"),
        ('{"providers": {"p": {"urlPattern": "("}}}', "rule 'p': .* not a valid pattern"),
        ('{"providers": {"p": {"urlPattern": "a", "rules": "b"}}}', "rule 'p': 'rules' must be"),
    ],
    ids=lambda value: ascii(value[-30:]),
)
def test_a_bad_file_gets_one_line_with_the_file_and_the_rule(with_file, content, cause):
    with pytest.raises(RulesError, match=rf"mine\.toml: .*{cause}") as refusal:
        with_file(content)
    assert "\n" not in str(refusal.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(RulesError, match=r"gone\.toml: No such file"):
        load_rules([tmp_path / "gone.toml"])


def test_the_fingerprint_follows_the_rules_and_not_their_file(rules, with_file):
    mine = with_file(MINE).fingerprint
    assert load_rules().fingerprint == rules.fingerprint != mine
    assert with_file(MINE.replace("\n", "\r\n"), "copy.toml").fingerprint == mine
    assert with_file(MINE.replace("via", "src")).fingerprint != mine


def test_a_catalog_strips_cuts_and_unwraps_but_for_its_exceptions(with_catalog):
    rules = with_catalog(
        shop={
            "urlPattern": SHOP,
            "rules": ["v[a-z]a"],
            "referralMarketing": ["friend"],
            "rawRules": [r"\/from=[^/?]*"],
            "redirections": [r"\/out\?to=([^&]*)"],
            "exceptions": [r"\/cart"],
        }
    )
    cleaned = rules.clean("https://shop.example/a/from=b?VIA=1&viable=%E9&friend=2")
    assert cleaned.url == "https://shop.example/a?viable=%E9"
    assert [removal.what for removal in cleaned.removed] == ["/from=b", "VIA", "friend"]
    assert rules.clean("shop.example/out?to=https%3A%2F%2Fb.example").url == "https://b.example/"
    for untouched in ("shop.example/cart?via=1", "b.example/?via=1", "shop.example/out?to=data:a"):
        assert not rules.clean(untouched).removed


@pytest.mark.parametrize(
    "greed", [{"rules": [".*"]}, {"rawRules": [r"\?.*"]}, {"redirections": ["=(https.*)"]}]
)
@pytest.mark.parametrize(
    "url",
    [
        "https://www.amazon.com/dp/B0?smid=A1&th=1",
        "https://www.nytimes.com/a?unlocked_article_code=https://a.example/",
        "https://a.example/b?Signature=1&next=https://a.example/",
    ],
)
def test_keep_rules_and_signatures_win_over_a_catalog(with_catalog, greed, url):
    assert with_catalog(greedy={"urlPattern": ".*", **greed}).clean(url).url == url


def test_a_pattern_that_would_backtrack_for_ever_finishes(with_catalog):
    slow = "(a+)+b"
    rules = with_catalog(p={"urlPattern": ".*", "rules": [slow], "exceptions": [slow]})
    url = "https://x.example/?" + "a" * 8000
    assert rules.clean(url).url == url


def test_a_raw_rule_that_never_settles_is_stopped(with_catalog):
    rules = with_catalog(p={"urlPattern": ".*", "rawRules": ["ab"]})
    with pytest.raises(LinkError, match="nested too deep"):
        rules.clean("https://x.example/" + "a" * 100 + "b" * 100)
