from unittest.mock import patch

from bot.pages import reader
from bot.pages.fetcher import Fetcher


def local_reader(rules, **options):
    """Fetches in the test's own process, which saves starting one and lets patches reach it."""
    with patch.object(reader, "FetcherProcess", Fetcher):
        return reader.Reader(rules, **options)
