import pytest

from bot.pages.signs import is_dead_end, is_single_use

SINGLE_USE = """
    /login?token=a /auth/magic/9f8e /account/verify-email/9f8e /passwordReset/9f8e /users/sign_in
    /wp-login.php?action=rp&key=a /Unsubscribe.aspx?u=1 /unsubscribe-9f8e /email/opt-out/1
    /users/confirmation?confirmation_token=a /__/x?mode=resetPassword&oobCode=a /x?action=activate
    /cb?code=0123456789abcdef&state=a /x?token=a /x?access_token=a /x?api_key=a /x?unsub=1
    /newsletter/abmelden/1 /%6Cogin /login;jsessionid=1 /wiki/login.action?os_destination=a
"""
ORDINARY = """
    /2031/how-to-reset-a-router /why-login-forms-fail /author/ana /authors /verified-news
    /a?unlocked_article_code=0123456789abcdef /a?gift=0123456789abcdef /a?share_token=a
    /a?token=a&sharetype=gift /news/articles/a?accessToken=a /a?pwapi_token=a /a?sk=0123456789abcdef
    /weather?code=DE /search?q=login /wiki/Consent /docs/authentication /tracker/issues/404
    /2031/terror-trial /error-handling-in-rust
"""
DEAD_ENDS = """
    /404 /de/404.html /error /errors/500 /page-not-found /cookieAbsent /consent?x=1 /sorry/index
    /unsupported-browser /authwall /subscribe?from=a /removed.png /ServiceLogin /access-denied
"""


@pytest.mark.parametrize("path", SINGLE_USE.split())
def test_single_use(path):
    assert is_single_use(f"https://site.example{path}")


@pytest.mark.parametrize("path", DEAD_ENDS.split())
def test_dead_end(path):
    assert is_dead_end(f"https://site.example{path}")


@pytest.mark.parametrize("path", ORDINARY.split())
def test_stories_and_gift_links_are_neither(path):
    assert not is_single_use(f"https://site.example{path}")
    assert not is_dead_end(f"https://site.example{path}")


def test_a_segment_of_repeated_words_is_judged_without_trying_every_split():
    # With backtracking, the longest link that can be posted would take hours.
    repeated = "https://a.example/" + "unsub1" * 1300
    assert is_single_use(repeated)
    assert not is_single_use(repeated + "~x")
