"""The Python functions that docs/command-line.md shows."""

import pytest

from bot import address_key, canonical_url, clean_text, title_key, url_hash
from bot.links import LinkError


def test_the_documented_functions():
    tracked = "https://news.example/a?id=7&utm_source=x"
    assert canonical_url(tracked) == "https://news.example/a?id=7"
    assert url_hash(tracked) == "997af4ccd7613468"
    assert (
        clean_text("See https://news.example/a?fbclid=1#Top.") == "See https://news.example/a#Top."
    )
    assert address_key("http://www.news.example/a/") == address_key("https://news.example/a")
    assert title_key("Tides turn early!") == "tidesturnearly"
    with pytest.raises(LinkError):
        canonical_url("mailto:ana@news.example")
    assert issubclass(LinkError, ValueError)
