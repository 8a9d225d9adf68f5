"""Tells when stored keys have gone stale."""

import hashlib
import unicodedata

from bot.stories import lists

CODE_VERSION = 3  # raise it with any change to the code that can change a key


def fingerprint() -> str:
    """Changes whenever a key may change: with the code, the lists or Python's Unicode tables."""
    contents = {name: lists.load(name) for name in lists.names()}
    state = ascii((CODE_VERSION, unicodedata.unidata_version, contents))
    return hashlib.sha256(state.encode()).hexdigest()[:16]
