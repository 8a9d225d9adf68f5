"""Whether the page where a site's own redirects ended is the one that the link meant.

Sites send dead and gated links to a section, an offer or a notice. Taken for the link's page,
that would make all those links one story.
"""

import re
from urllib.parse import unquote, urlsplit

from cachetools import LRUCache

from bot.model import Page
from bot.runtime.limits import current_chat
from bot.stories.addresses import site
from bot.stories.titles import story_key

REMEMBERED = 4096  # landings, for each chat
REMEMBERED_IN_ALL = 32_768  # past it, the chat that was quiet longest is forgotten

_WORD = re.compile(r"[^\W_]+")
_NOISE = frozenset(("index", "html", "htm", "php", "asp", "aspx", "amp"))
_ITEM = re.compile(r"\d{5}|\w[-_+][^\W_]+[-_+]\w")  # an id, or a slug of three words
_LISTING = re.compile(
    r"/(?:news|blog|articles?|stories|archives?|latest|search|shop|store|products|welcome|start"
    r"|home|homepage|landing|(?:category|categories|section|tags?|topics?)(?:/[^/]+)?)"
    r"(?:\.\w+)?/?$",
    re.IGNORECASE,
)

# A path segment counts only if it is made of nothing but these words, so `/page-not-found` does
# and `/error-handling-in-rust` does not.
_SIGN_IN = (
    r"log(?:in|on|out)|sign(?:in|on|out|up)|auth(?:n|enticate|entication|ori[sz]e|ori[sz]ation)?"
    r"|oauth2?|sso|saml2?|anmeld(?:en|ung)|connexion|iniciarsesion|entrar|inloggen|accedi"
)
_OBSTACLE = (
    r"consent|gdpr|cookies?(?:wall|absent|notice|policy|check|disabled)|privacygate|guce"
    r"|errors?|(?:not|no)(?:found|available|supported)|unavailable|unsupported|expired|removed"
    r"|denied|forbidden|blocked|geoblock(?:ed)?|restricted|suspended|deleted|invalid|warning"
    r"|maintenance|captcha|challenge|checkpoint|sorry|unhuman|age(?:gate|check|verification)|over18"
    r"|authwall|paywall|regwall|subscribe|register|registration|nojs|enablejs|(?:err|http)[45]\d\d"
)
_FILLER = (
    r"wp|my|your|users?|accounts?|e?mail|password|pw|pwd|link|token|page|service|subscription"
    r"|newsletter|list|browser|region|country|content|access|cookies?|collect|show|required"
    r"|article|story|this|is|in|to|me|now|handler|callback|v\d|[45]\d\d"
)
_SIGN = f"{_SIGN_IN}|{_OBSTACLE}"
_DEAD_END = re.compile(rf"(?:{_FILLER}){{0,3}}(?:{_SIGN})(?:{_FILLER}|{_SIGN}){{0,3}}")
_DEAD_END_HOST = re.compile(
    r"(?:login|signin|auth|sso|idp|accounts|myaccount|passport|consent|guce|myprivacy|errors?)"
    r"\.[^.]+\."
)
_STATUS_PAGE = re.compile(
    r"(?:/[a-z]{2}(?:-[a-z]{2})?|/pages?)?/(?:40[0134]|410|50[03])(?:\.\w+)?/?"
)
# Under these, `/Consent` or `/authentication` is a subject.
_REFERENCE = re.compile(r"/(?:wiki|docs|reference|blob|tree|tagged|r)/.*")
_EXTENSION = re.compile(r"\.[a-zA-Z]{2,6}(?=/|$)")
_FILL = re.compile(r"[-_. ]")


class Landings:
    def __init__(self) -> None:
        # For a site and a landing page, the words of the first link that went there, hashed.
        # Each chat has its own, or a link posted in one would cost another its repeat.
        self._first_arrivals = LRUCache[str, LRUCache[int, int]](REMEMBERED_IN_ALL, len)

    def is_meant(self, link: str, landing: str, page: Page | None) -> bool:
        start, end = urlsplit(link), urlsplit(landing)
        path = unquote(start.path).rstrip("/")
        if path and path != unquote(end.path).rstrip("/") and path in unquote(end.query):
            return False  # a gate, which notes where to send the visitor afterwards
        words = _words(link)
        if words <= _words(landing):
            return True
        has_headline = page and page.title and story_key(page.title, page.site_name, landing)
        if is_section(link, landing) or not (_is_item(landing) or has_headline):
            return False
        return self._arrived_first(hash((site(link), site(landing), end.path, end.query)), words)

    def _arrived_first(self, place: int, words: frozenset[str]) -> bool:
        """A second link of one site that ends at the same unrelated page shows a catch-all."""
        arrivals = self._first_arrivals.pop(current_chat(), None) or LRUCache(REMEMBERED)
        first = arrivals.setdefault(place, hash(words))
        self._first_arrivals[current_chat()] = arrivals  # put back, to be weighed anew
        return first == hash(words)


def is_dead_end(url: str) -> bool:
    """Whether it looks like a sign-in, consent or error page."""
    parts = urlsplit(url)
    path = unquote(parts.path if parts.query else _REFERENCE.sub("", parts.path))
    # `Sign-In`, `sign_in.php` and `signIn` alike.
    segments = _FILL.sub("", _EXTENSION.sub("", path.replace(";", "/")).lower()).split("/")
    return bool(
        _DEAD_END_HOST.match(parts.hostname or "")
        or _STATUS_PAGE.fullmatch(parts.path)
        or any(map(_DEAD_END.fullmatch, set(segments)))
    )


def is_section(link: str, landing: str) -> bool:
    """Whether the landing is a list of pages, or a folder above the link."""
    start, end = urlsplit(link).path, urlsplit(landing).path
    is_above = f"{start}/".startswith(f"{end.rstrip('/')}/") and not _is_item(landing)
    return is_above or _LISTING.search(end) is not None


def _is_item(url: str) -> bool:
    parts = urlsplit(url)
    name = unquote(parts.path).rstrip("/").rpartition("/")[2]
    return _ITEM.search(f"{name} {parts.query}") is not None


def _words(url: str) -> frozenset[str]:
    parts = urlsplit(url)
    return frozenset(_WORD.findall(unquote(f"{parts.path} {parts.query}").lower())) - _NOISE
