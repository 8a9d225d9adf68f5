"""What an address alone gives away: that it is not ours to visit, or that no story is there."""

import re
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

# A path segment counts only if it is made of nothing but these words, so `/reset-password` does
# and `/how-to-reset-a-router` does not.
_SIGN_IN = (
    r"log(?:in|on|out)|sign(?:in|on|out|up)|auth(?:n|enticate|entication|ori[sz]e|ori[sz]ation)?"
    r"|oauth2?|sso|saml2?|anmeld(?:en|ung)|connexion|iniciarsesion|entrar|inloggen|accedi"
)
# The token after "unsub" is possessive: if it could give letters back to the words that follow,
# a segment that repeats it would be split in every possible way.
_ONE_TIME_ACTION = (
    r"unsub(?:scribe)?(?:[a-z]*+\d\w*+)?|optout|optin|reset|recover|verif(?:y|ication)"
    r"|confirm(?:ation)?"
    r"|activat(?:e|ion)|magic(?:link|login)|passwordless|onetime(?:secret|link|login)|otp|redeem"
    r"|(?:set|change|new|forgot)password|accept(?:invite|invitation)|validate(?:email|account)"
    r"|abmelden|abbestellen|desabonne(?:r|ment)|desinscription|darsedebaja|descadastrar"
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


def _made_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{_FILLER}){{0,3}}(?:{words})(?:{_FILLER}|{words}){{0,3}}")


_SINGLE_USE = _made_of(f"{_SIGN_IN}|{_ONE_TIME_ACTION}")
_DEAD_END = _made_of(f"{_SIGN_IN}|{_OBSTACLE}")
_SINGLE_USE_HOST = re.compile(r"(?:unsub(?:scribe)?|login|signin|auth|sso|idp|verify)\.[^.]+\.")
_DEAD_END_HOST = re.compile(
    r"(?:login|signin|auth|sso|idp|accounts|myaccount|passport|consent|guce|myprivacy|errors?)"
    r"\.[^.]+\."
)
_STATUS_PAGE = re.compile(
    r"(?:/[a-z]{2}(?:-[a-z]{2})?|/pages?)?/(?:40[0134]|410|50[03])(?:\.\w+)?/?"
)
# Under these, `/Consent` or `/authentication` is a subject.
_REFERENCE = re.compile(r"/(?:wiki|docs|reference|blob|tree|tagged|r)/.*")
# Services whose every link shows a secret once.
_BURNING_HOST = re.compile(
    r"(?:^|\.)(?:onetimesecret\.com|privnote\.com|pwpush\.com|password\.link|1ty\.me)$"
)

_SECRET_NAME = re.compile(
    r"pass(?:word|wd)?|secret|jwt|otp|oobcode|samlrequest|samlresponse|(?:api|secret|private)key"
    r"|(?:client|api)secret|(?:id|refresh|bearer|oauth|session|private|api|invit(?:e|ation))token"
    r"|(?:auth|login|signin|magic|reset|resetpassword|passwordreset|verify|verification|confirm"
    r"|confirmation|activation|unsubscribe|unlock|onetime)(?:token|key|code|hash)|tokenhash"
)
# These also name harmless things, such as a country code, so only a long value counts.
_MAYBE_SECRET_NAME = re.compile(r"code|key|auth|ticket|nonce")
_SECRET_LENGTH = 16
# Publishers use these for gift and share links too.
_TOKEN_NAME = re.compile(r"(?:access)?token")
_GIFT = re.compile(r"gift|share|friend|/articles?/", re.IGNORECASE)
_VERB_NAME = re.compile(r"action|act|do|mode|type|op|cmd")
_EXTENSION = re.compile(r"\.[a-zA-Z]{2,6}(?=/|$)")
_FILL = re.compile(r"[-_. ]")


def is_single_use(url: str) -> bool:
    """Whether it carries credentials, or a visit could spend it or act in its owner's name."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    if "@" in parts.netloc or _SINGLE_USE_HOST.match(host) or _BURNING_HOST.search(host):
        return True
    if any(map(_SINGLE_USE.fullmatch, _segments(parts))):
        return True
    for name, value in parse_qsl(parts.query, keep_blank_values=True):
        name = _squeezed(name)
        if (
            name.startswith("unsub")
            or _SECRET_NAME.fullmatch(name)
            or (_MAYBE_SECRET_NAME.fullmatch(name) and len(value) >= _SECRET_LENGTH)
            or (_TOKEN_NAME.fullmatch(name) and not _GIFT.search(parts.path + parts.query))
            or (_VERB_NAME.fullmatch(name) and _SINGLE_USE.fullmatch(_squeezed(value)))
        ):
            return True
    return False


def is_dead_end(url: str) -> bool:
    """Whether it looks like a sign-in, consent or error page."""
    parts = urlsplit(url)
    return bool(
        _DEAD_END_HOST.match(parts.hostname or "")
        or _STATUS_PAGE.fullmatch(parts.path)
        or any(map(_DEAD_END.fullmatch, _segments(parts)))
    )


def _segments(parts: SplitResult) -> set[str]:
    """Those that may name a function of the site, without their file extensions."""
    path = unquote(parts.path if parts.query else _REFERENCE.sub("", parts.path))
    return set(_squeezed(_EXTENSION.sub("", path.replace(";", "/"))).split("/"))


def _squeezed(text: str) -> str:
    """`Sign-In`, `sign_in` and `signIn` alike."""
    return _FILL.sub("", text.lower())
