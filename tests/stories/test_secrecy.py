import base64
import string
from random import Random
from urllib.parse import quote

import pytest

from bot.stories.secrecy import Kind, is_plain, kind_of, storable
from tests.support.chat import built_in_rules

T = "q7RfX2mLp9VtB4nZc8KdW1sHy6GjA3eU"
HEX = "9f8e41c07ab35d62e1f04b97c3a85d10"
SECRET = f"""
    https://ana:secret@nas.example/files https://{T}@git.example/a /x?api_key=a /x?token=a
    /reset-password?token=a&utm_source=mail /x?pwd={T} /x?token={T}&next=/shared /x?access_token=a
    /users/confirmation?confirmation_token=a /__/x?oobCode=a /cb?code={HEX}&state=a /x?key={T}
    /x?user%5Bpassword%5D=a /cb#access_token=a /#/neu?token=a /x?session={T} /a?X-Amz-Signature=9f8e
    /a?passcode=123456 /a?pw=hunter2
    /a?sig=9f8e /x?next=%2Fy%253Ftoken%253Da /a?gift=1&api_key=a https://youtu.be/abc?access_token=a
    https://web.archive.org/web/2030/https://ana:secret@nas.example/
    https://www.google.com/url?q=https%3A%2F%2Fana%3Asecret%40nas.example%2F
"""
UNVISITED = f"""
    /reset-your-password-{T} /one-click-unsubscribe-{T} /wiki/invite/{T} /tree/a?t={T}
    /magic-sign-in/{T} /one-click-unsubscribe/{T} /invitations/{T}/accept /x?t={T} /x?{T} /{HEX}
    /passwort-zuruecksetzen/{T} /reinitialiser-mon-mot-de-passe/{HEX} /отписаться/{T}
    /i/3f2a1b4c-0000-4000-8000-123456789012 /afmelden?adres=ana%40mail.example /verify/482913
    /login /auth/magic/9f8e /account/verify-email/9f8e /passwordReset/9f8e /users/sign_in /%6Cogin
    /wp-login.php?action=rp&key=a /Unsubscribe.aspx?u=1 /unsubscribe-9f8e /email/opt-out/1
    /x?action=activate /x?mode=resetPassword /x?unsub=1 /newsletter/abmelden/1 /resetpassword
    https://privnote.com/abc https://ana@files.example/a https://login.shop.example/a
    https://preview.redd.it/a.png?width=9&s={HEX}
"""
ORDINARY = f"""
    /2031/how-to-reset-a-router /why-login-forms-fail /author/ana /verified-news /weather?code=DE
    /search?q=login /bills?session=2031 /a?unlocked_article_code={T} /a?gift={T} /a?share_token={T}
    /a?gaa_at=la&gaa_n={T}&gaa_sig={T}
    /the-tides-turn-early-{HEX} /ana/tool/commit/{HEX} /p/1234567890123456789 /a#{T}
    /wiki/Donaudampfschifffahrtsgesellschaft /api/getElementsByClassName
    https://www.bloomberg.com/news/articles/a?accessToken={T} https://bit.ly/{T}
    https://docs.google.com/document/d/{T}/edit https://www.youtube.com/playlist?list=PL{T}
"""


def kind(link):
    rules = built_in_rules()
    return kind_of(
        rules.clean(f"https://site.example{link}" if link[0] == "/" else link).url, rules
    )


@pytest.mark.parametrize(
    ("expected", "links"),
    list(zip(Kind, (SECRET, UNVISITED, ORDINARY), strict=True)),
    ids=list(Kind),
)
def test_links_are_sorted(expected, links):
    assert [link for link in links.split() if kind(link) is not expected] == []


@pytest.mark.parametrize(
    "alphabet",
    [
        "0123456789abcdef",
        string.digits,
        string.ascii_lowercase,
        string.ascii_uppercase + "234567",
        string.ascii_letters + string.digits,
        string.ascii_letters + string.digits + "-_",
    ],
)
def test_a_random_value_is_told_in_any_alphabet(alphabet):
    random = Random(0)
    tokens = ["".join(random.choices(alphabet, k=32)) for _ in range(300)]
    assert sum(kind(f"/x/{token}") is Kind.ORDINARY for token in tokens) <= 3


@pytest.mark.parametrize(
    "link",
    [
        f"https://shop.example/a;jsessionid={HEX}?id=7",
        f"https://shop.example/a?PHPSESSID={HEX}&gift={T}#prices",
        f"https://forum.example/showthread.php?s={HEX}&t=7",
        f"https://github.com/a/b/pull/1?email_source=notifications&email_token={HEX}",
        f"https://ana:{HEX}@www.google.com/url?q=https://shop.example/a",
        "https://www.google.com/url?q="
        + quote(f"https://shop.example/a?zenid={HEX}&id=7", safe=""),
    ],
)
def test_a_credential_that_cleaning_removes_is_overwritten(link):
    rules = built_in_rules()
    assert storable(link, rules) == link.replace(HEX, "0" * 32)


def test_a_wrapper_that_hides_such_a_credential_is_not_stored():
    target = base64.urlsafe_b64encode(f"https://shop.example/a?PHPSESSID={HEX}".encode()).decode()
    link = f"https://www.bing.com/ck/a?u=a1{target.rstrip('=')}"
    assert storable(link, built_in_rules()) == "https://shop.example/a"


def test_no_link_that_may_hide_a_secret_is_taken_for_plain():
    rules, target = built_in_rules(), b"https://a.example/x?token=abc"
    coded = base64.urlsafe_b64encode(b'\x08\x13"' + bytes([len(target)]) + target).decode()
    wrapped = f"https://news.google.com/rss/articles/{coded.rstrip('=')}"
    for link in wrapped, target.decode(), "https://ana:secret@nas.example/":
        assert storable(link, rules) is None and not is_plain(link, rules)
    assert is_plain("https://news.example/tides", rules)
