"""Tells when stored keys have gone stale."""

import hashlib
import unicodedata

from bot.stories import lists

CODE_VERSION = 1  # raise it with any change to the code that can change a key


def fingerprint() -> str:
    """Changes whenever a key may change: with the code, the lists or Python's Unicode tables."""
    contents = {path.stem: lists.load(path.stem) for path in sorted(lists.FOLDER.glob("*.toml"))}
    state = ascii((CODE_VERSION, unicodedata.unidata_version, contents))
    return hashlib.sha256(state.encode()).hexdigest()[:16]
