import pytest

from bot.pages.landing import is_dead_end

ORDINARY = """
    /2031/how-to-reset-a-router /why-login-forms-fail /author/ana /authors /verified-news
    /weather?code=DE /search?q=login /wiki/Consent /docs/authentication /tracker/issues/404
    /2031/terror-trial /error-handling-in-rust
"""
DEAD_ENDS = """
    /404 /de/404.html /error /errors/500 /page-not-found /cookieAbsent /consent?x=1 /sorry/index
    /unsupported-browser /authwall /subscribe?from=a /removed.png /ServiceLogin /access-denied
"""


@pytest.mark.parametrize("path", DEAD_ENDS.split())
def test_dead_end(path):
    assert is_dead_end(f"https://site.example{path}")


@pytest.mark.parametrize("path", ORDINARY.split())
def test_a_story_is_none(path):
    assert not is_dead_end(f"https://site.example{path}")
