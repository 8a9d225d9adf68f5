"""Tells from an address alone that no story is there."""

import re
from urllib.parse import unquote, urlsplit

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
_WORDS = f"{_SIGN_IN}|{_OBSTACLE}"
_DEAD_END = re.compile(rf"(?:{_FILLER}){{0,3}}(?:{_WORDS})(?:{_FILLER}|{_WORDS}){{0,3}}")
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
