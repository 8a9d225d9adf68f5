"""Tells a plain anchor, which only scrolls, from a fragment that the page needs."""

import re

HIGHLIGHT = ":~:"

_ROUTE_OR_PAIRS = r"^[/!]|="
# Escapes stand for letters of other scripts. Any other punctuation suggests a route or data.
_HEADING = (
    r"(?:[A-Za-z_]|%[C-Fc-f]|\d+[-_.][-_.\d]*[A-Za-z%])(?:[\w.()'-]|%20|%[89A-Fa-f]\w|:\d+$)*"
)
# The first word says what the id after it is for.
_NAMED_ID = r"(?:comment|footnote|heading|section)[-_][\w-]+"
_RUN = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
_HEX_ID = r"(?=.*\d)(?=.*[a-fA-F])[\da-fA-F]{6,}"
# 128 or 256 bits in base64, known by length and last digit even where they happen to spell words.
_KEY = r"(?=.+[A-Z])(?:[\w-]{21}[AQgw]|[\w-]{42}[AEIMQUYcgkosw048])"
_LONGEST_RUN = 19


def is_anchor(fragment: str, site_has_no_state: bool) -> bool:
    """A fragment in doubt is not an anchor: dropping a key would break the link."""
    if re.search(_ROUTE_OR_PAIRS, fragment):
        return False
    if site_has_no_state or re.fullmatch(_NAMED_ID, fragment):
        return True
    if not re.fullmatch(_HEADING, fragment) or re.fullmatch(_KEY, fragment):
        return False
    words = re.findall(r"[A-Za-z\d]+", re.sub(r"%..", " ", fragment))
    return not any(map(_looks_random, words))


def _looks_random(word: str) -> bool:
    """Ids and keys switch between cases and digits far more often than `getElementById` does."""
    runs = re.findall(_RUN, word)
    if max(map(len, runs)) > _LONGEST_RUN or re.fullmatch(_HEX_ID, word):
        return True
    if len(word) < 4 or len(runs) < 3:
        return False
    has_inner_digits = any(run.isdigit() for run in runs[:-1])
    return has_inner_digits or len(word) < 3.5 * max(len(runs), sum(map(str.isupper, word)))
