"""Sorts links: secret, not to be visited, or ordinary. docs/development/pages.md has the table.

No list of words is complete in every language, so a long random value does most of the work.
Every pattern here takes time linear in the link's length.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from urllib.parse import unquote

from bot.links import Rules
from bot.links.shapes import UUID, looks_random
from bot.stories import lists
from bot.stories.addresses import item_id, site, split
from bot.stories.keys import cleaned

LONG = 16  # random characters

# In a query, a path or a fragment, and in any link that one of those holds, however escaped.
_BREAK = r"[?&;#]|%(?:25)*+(?:3[FfBb]|2[36])"
_EQUALS = r"=|%(?:25)*+3[Dd]"
_PAIR = re.compile(
    rf"(?:{_BREAK})((?:(?!{_BREAK}|{_EQUALS}).)++)(?:{_EQUALS})((?:(?!{_BREAK}).)*+)"
)
_MAY_CARRY = re.compile(r"[@=%\0]")
_PASSWORD = re.compile(r"//[^/?#:]*+:([^/?#@]++)@")
# The ends of names, without their punctuation. The second kind also name harmless things, such as
# a country's code, so there the value has to be random.
_CREDENTIAL = re.compile(
    r"(?:token|secret|pass(?:w(?:or)?d|code|phrase)|pwd|^pw|^pass|jwt|^otp|signature|sessid"
    r"|jsessionid|oobcode|saml(?:request|response)|(?:api|access|private|auth|login|reset)(?:key|code))$"
)
_MAYBE_CREDENTIAL = re.compile(r"(?:key|^code|auth|ticket|session(?:id)?|tokenhash)$")
# For one-time links with no random value. `/reset-password` counts, `/how-to-reset-a-router` not.
_ACTION = re.compile(
    r"(?:^|-)(?:log-?(?:in|on|out)|sign-?(?:in|out|up)|o?auth2?|authori[sz]e|sso|saml|otp|reset"
    r"|recover|verif(?:y|ication)|confirm(?:ation)?|activat(?:e|ion)|redeem|magic-?link|opt-?(?:in|out)"
    r"|unsub\w*+|abmelden|d[eé]sinscription)(?:password|email|account)?(?:-|$)"
)
_ACTION_HOST = re.compile(r"(?:unsub(?:scribe)?|login|signin|auth|sso|idp|verify)\.[^.]+\.")
_VERBS = ("action", "act", "do", "mode", "type", "op", "cmd")
_WORD = re.compile(r"[A-Z]?[^\W_A-Z]+|[A-Z]+")
_E_MAIL = re.compile(r"[\w.+-]++@[\w-]++\.[\w.-]++")
_VALUE = re.compile(rf"[\w-]{{{LONG},}}", re.ASCII)
_UUID = re.compile(UUID)
_REVISION = re.compile(r"/(?:commits?|blob|tree|blame|compare|wiki)/[^/]*+")  # a public id
_SLUG = re.compile(r"(?:^|[-_])(?:[A-Za-z][a-z]++[-_](?:\d++[-_])?){3}")


class Kind(Enum):
    SECRET = auto()  # never visited, stored or shown
    UNVISITED = auto()  # a visit could spend it, or act in its owner's name
    ORDINARY = auto()


def kind_of(url: str, rules: Rules) -> Kind:
    """Of a cleaned link."""
    if is_secret(url, rules):
        return Kind.SECRET
    if rules.is_signed(url) or _acts(url):
        return Kind.UNVISITED
    if _has_random_value(url) and not (rules.is_redirector(url) or _has_public_ids(url)):
        return Kind.UNVISITED
    return Kind.ORDINARY


def is_secret(url: str, rules: Rules) -> bool:
    """The first step of `kind_of`, and quick for most links."""
    user = split(url).user if "@" in url else ""
    if ":" in user or _is_random(user) or _PASSWORD.search(unquote(url)):
        return True
    pairs = list(_pairs(url))
    public = _public_names(url) if pairs else set()
    unexplained = [(name, value) for name, value in pairs if name not in public]
    if any(_is_credential(*pair) for pair in unexplained):
        return True
    return bool(pairs) and len(unexplained) == len(pairs) and rules.is_signed(url)


def is_gift(url: str) -> bool:
    """Whether it carries a token that lets anyone past a paywall."""
    names = {name for name, value in _pairs(url) if value}
    return bool(names and names & _public_names(url, ("gifts",)))


def holds_secret(written: str, rules: Rules) -> bool:
    """Of a link as someone wrote it, or any word that may be one."""
    link = cleaned(written, rules)
    return is_secret(link.with_anchor if link else written, rules)


def is_plain(written: str, rules: Rules) -> bool:
    """Whether a link surely holds no secret, which is far quicker to tell than `storable`."""
    return not (_MAY_CARRY.search(written) or rules.is_redirector(written))


def storable(written: str | None, rules: Rules) -> str | None:
    """A link as it may be written down, or None if it is secret or no link.

    A credential that cleaning removes is overwritten with zeros, so it is cleaned as before.
    """
    url = (written or "").replace("\0", "%00")  # as browsers read it; PostgreSQL cannot store a NUL
    link = cleaned(url, rules)
    if link is None or is_secret(link.with_anchor, rules):
        return None
    if not link.removed:
        return url
    kept = {name for name, _ in _pairs(link.url)}
    removed = {_name(r.what.partition("=")[0]): r.rule for r in link.removed if r.kind == "tracker"}

    def is_cut(name: str, value: str) -> bool:
        is_session = removed.get(name, "").endswith("sessions")
        return name not in kept and (is_session or _is_credential(name, value))

    def zeroed(found: re.Match[str], value: str) -> str:
        return ("0" * len(value)).join(found[0].rsplit(value, 1))

    cut = _PAIR.sub(lambda p: zeroed(p, p[2]) if p[2] and is_cut(_name(p[1]), p[2]) else p[0], url)
    cut = _PASSWORD.sub(lambda found: zeroed(found, found[1]), cut)
    # A wrapper may spell its target in a way that hides the credential, such as base64.
    hidden = removed.keys() - {name for name, _ in _pairs(url)}
    same = link if cut == url else cleaned(cut, rules)
    if same and same.url == link.url and not any(is_cut(name, "0") for name in hidden):
        return cut
    return link.with_anchor


def _pairs(url: str) -> Iterator[tuple[str, str]]:
    return ((_name(name), value) for name, value in _PAIR.findall(url))


def _name(written: str) -> str:
    """`api_key`, `apiKey` and `api%2Dkey` alike."""
    return "".join(filter(str.isalnum, unquote(written).lower()))


def _is_credential(name: str, value: str) -> bool:
    end = name[-20:]
    is_named = _CREDENTIAL.search(end) or (_MAYBE_CREDENTIAL.search(end) and _is_random(value))
    return bool(value and is_named)


def _acts(url: str) -> bool:
    address = split(url)
    if address.user or _ACTION_HOST.match(address.host) or _is_listed(url, "burning"):
        return True
    texts = re.split("[/;]", unquote(address.path))
    for pair in unquote(address.query).split("&"):
        name, _, value = pair.lower().partition("=")
        if name.startswith("unsub") or _E_MAIL.fullmatch(value):
            return True
        texts += [value] if name in _VERBS else []
    phrases = (_WORD.findall(text.partition(".")[0]) for text in texts)
    return any(len(words) <= 3 and _ACTION.search("-".join(words).lower()) for words in phrases)


def _has_random_value(url: str) -> bool:
    address = split(url)
    public = _public_names(url) if address.query else set()
    pairs = (p for p in address.query.split("&") if _name(p.partition("=")[0]) not in public)
    # A hash that shares its segment with an article's slug is the article's id.
    path = _REVISION.sub("", address.path)
    segments = (s for s in path.split("/") if not _SLUG.search(s) or _ACTION.search(s.lower()))
    return any(map(_is_random, (*segments, *pairs)))


def _is_random(text: str) -> bool:
    # In base64, "+" and "/" are digits too.
    for value in _VALUE.findall(unquote(re.sub("%2[BbFf]", "-", text))):
        words = re.findall("[A-Za-z0-9]+", value)
        if _UUID.search(value) or sum(len(w) + 1 for w in words if looks_random(w)) > LONG:
            return True
    return False


def _has_public_ids(url: str) -> bool:
    return item_id(url) is not None or _is_listed(url, "ids")


def _is_listed(url: str, table: str) -> bool:
    return any(re.match(paths, split(url).path) for paths in _listed(url, table))


def _public_names(url: str, tables: tuple[str, ...] = ("gifts", "parameters")) -> set[str]:
    return {name for table in tables for names in _listed(url, table) for name in names.split()}


def _listed(url: str, table: str) -> Iterator[str]:
    return lists.covering(site(url), lists.table("secrecy", table))
