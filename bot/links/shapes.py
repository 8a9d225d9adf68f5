"""The shapes of a value or a path that a rule can ask for, as in `ref=<site>` or `*/<headline>`.

A plain name tracks on one site and chooses the page on the next, and the value tells which.
"""

import re
from collections.abc import Callable

_COUNTRIES = (
    "a[cdefgilmoqrstuwxz]|b[abdefghijmnorstwyz]|c[acdfghiklmnoruvwxyz]|d[ejkmoz]|e[cegrstu]"
    "|f[ijkmor]|g[adefghilmnpqrstuwy]|h[kmnrtu]|i[delmnoqrst]|j[emop]|k[eghimnprwyz]|l[abcikrstuvy]"
    # .md, .py, .rs and .sh are left out, because far more files than sites end in them.
    "|m[aceghklmnopqrstuvwxyz]|n[acefgilopruz]|om|p[aefghklmnrstw]|qa|r[eouw]"
    "|s[abcdegiklmnorstuvxyz]|t[cdfghjklmnortvwz]|u[agksyz]|v[aceginu]|w[fs]|y[et]|z[amw]"
)
_ENDINGS = (
    "com|org|net|edu|gov|info|biz|app|dev|blog|news|xyz|tech|site|online|email|media|club|page|fyi"
    "|social|space|store|shop|cloud|design|digital|studio|tools|world|today|life|live|link|wiki|pub"
    "|press|network|community|agency|academy|engineering|systems|software|zone|guide|report|review"
    "|directory|garden|website|works|ink|one|pro|art|fun|lol|wtf|cafe|games|money|finance|capital"
    "|ventures|science|health|education|expert|ninja|rocks|land|city|earth|eco|coop|cat|codes|top"
    "|guru|tips|house|coffee|beer|wine|computer|technology|solutions|company|business|global|church"
    "|institute|foundation|school|university|travel|photography|marketing|fund|legal|law|moe|town"
    "|cool|quest|berlin|london|nyc|paris|tokyo|scot|wales|asia|africa|eus|swiss|mobi|inc|llc|bio"
)
_SITE = rf"(?:https?://)?(?:[a-z0-9-]++\.)+(?:{_ENDINGS}|{_COUNTRIES})/?"
_BRANCH = (
    "(?i:main|master|trunk|head|default|dev|develop|development|staging|stable|prod|production|next"
    "|latest|nightly|canary|alpha|beta|test|gh|release|feature|feat|fix|hotfix|bugfix|patch|wip)"
)
# A branch, a version or a verse may end like a host: "release.dev", "v2.1.pro", "john.3.es".
_NOT_A_SITE = rf"(?!dev\.to$)(?:{_BRANCH}|v?\d+)\.|.*\.\d+\."
_NAME = rf"(?:/?r[/_-]|(?!{_BRANCH}(?![a-zA-Z])))[a-zA-Z]{{3,}}+(?:[-_][a-zA-Z]++)*+"
UUID = r"(?i:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})"
_ID = (
    r"[\d.,_-]+"  # a number
    r"|[A-Za-z]{1,4}[-_]?\d[\d._-]*|(?=\D*+\d)[A-Z\d]+"  # a catalogue's number
    rf"|(?=\D*+\d)[\da-f]{{6,}}|(?:%7B|\{{)?{UUID}.*"
    r"|(?:ocds-|ocid1\.).*"  # Open Contracting and Oracle Cloud
    r"|(?:[MNO][DTjz][AEIMQUYcgk][w-z0-5]?|[MNO][AQgw])+(?:=|%3[Dd])*"  # a number in base64
)
_RUN = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
_HEX_ID = r"(?=\D*+\d)(?=\d*+[a-fA-F])[\da-fA-F]{6,}"
_UNPRONOUNCEABLE = r"(?i)[b-df-hj-np-tv-xz]{6}|q[b-df-hjkm-tv-z]|([a-z])\1{3}"
_LONGEST_RUN = 19


def looks_random(word: str) -> bool:
    """Ids and keys switch between cases and digits far more often than `getElementById` does.

    The word is made of ASCII letters and digits.
    """
    runs = re.findall(_RUN, word)
    if max(map(len, runs)) > _LONGEST_RUN or re.fullmatch(_HEX_ID, word):
        return True
    if len(word) < 4:
        return False
    if any(re.search(_UNPRONOUNCEABLE, run) for run in runs):
        return True
    if len(runs) < 3:
        return False
    has_inner_digits = any(run.isdigit() for run in runs[:-1])
    return has_inner_digits or len(word) < 3.5 * max(len(runs), sum(map(str.isupper, word)))


def _is_site(value: str) -> bool:
    return "." in value and bool(re.fullmatch(_SITE, value)) and not re.match(_NOT_A_SITE, value)


def _is_key(value: str) -> bool:
    is_word = value.isascii() and value.isalnum()
    return looks_random(value) if is_word else bool(re.fullmatch(UUID, value))


def _is_visit(value: str) -> bool:
    """AddThis and Medium end an address with a dot and an id. JSDoc has a method's name there."""
    found = re.fullmatch(r"\.([A-Za-z][\w-]{10}|[a-z\d]{9})(\.[a-z]\w*)?", value, re.ASCII)
    if not found:
        return False
    visit, network = found.groups()
    return bool(network or re.search(r"[\d-]", visit)) or looks_random(visit.replace("_", ""))


SHAPES: dict[str, Callable[[str], object]] = {
    "<site>": _is_site,
    "<not-site>": lambda value: not _is_site(value),
    "<name>": lambda value: re.fullmatch(_NAME, value) and not value.isupper(),
    "<label>": lambda value: not re.fullmatch(_ID, value),
    "<key>": _is_key,
    "<visit>": _is_visit,
    "<hex12>": lambda value: re.fullmatch("[0-9a-f]{12}", value),
    "<hex32>": lambda value: re.fullmatch("[0-9a-f]{32}", value),
}
# Patterns for a path in lower case. One with a UUID is an app's, whatever its hyphens.
_WORDS = rf"(?!.*{UUID}).*[a-z](?:-[^/-]++)"
PATHS = {
    "<headline>": _WORDS + "{3}",
    "<long-headline>": _WORDS + "{5}",
    "<medium-post>": rf"(?!.*{UUID}).*(?:-|/p/)[\da-f]{{10,12}}/?$",
    "<script>": rf"(?!{_WORDS}{{3}}).*\.(?:php\d?|aspx?|ashx|jsp|cfm|cgi|pl|dll|do|action)$",
}
