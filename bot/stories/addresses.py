"""The address key, and what else an address tells. Every function takes a canonical URL."""

import re
from collections import defaultdict
from functools import cache, lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from bot.links import mirrors
from bot.stories import lists
from bot.stories.sites import find_item, is_hosting, known_site

# A canonical URL is already serialised, so splitting it takes no parser.
_URL = re.compile(
    r"([^:/?#]*://)?([^/?#]*@)?(\[[^/?#\]]*\]|[^:/?#]*)([^/?#]*)([^?#]*)\??([^#]*)#?(.*)", re.DOTALL
)
# In m.me and amp.com.au, the first label is the site itself.
_WWW = re.compile(r"^www\d?\.(?=.+\.)")
_EDITION = re.compile(r"(?:m|mobile|amp)\.(?!(?:com?|org?|net?|ac|edu|gov?)\.\w\w$)(.+\..*)")
_MOBILE_WIKI = re.compile(r"\.m(?=\.wik[a-z]+\.org$)")
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")
_SAME_UNESCAPED = re.compile(r"[\w.~!*'(),:@-]", re.ASCII)
_SLASHES = re.compile(r"//+")
_INDEX_FILE = re.compile(r"/(?:index\.(?:s?html?|php|aspx?|jsp)|[Dd]efault\.(?:aspx?|html?))$")
_PAGE_ENDINGS = (".html", ".htm")
_DATED_POST = re.compile(r"/(?:19|20)\d\d/\d\d(?:/\d\d)?/[^/\d][^/]*$")
# Blogger asks for its mobile layout with `m`, also under a blog's own domain.
_BLOGGER_POST = re.compile(r"/(?:\d{4}/\d\d|p)/[^/]+\.html")
# With its unit, `t` cannot be a topic's number. On a media file, it needs none.
_START_TIME = re.compile(r"t=(?:\d+h)?(?:\d+m)?\d+s")
_MEDIA_FILES = (".mp3", ".mp4", ".m4a", ".ogg", ".opus", ".webm", ".mov", ".wav")
# On /redeem, such a parameter is all that tells pages apart. After a slug, it only opens a paywall.
_GIFT_TOKEN = re.compile(r"(?:gift(?:[-_]?(?:id|token|code|link))?|share[-_]?token)=.{8,}", re.I)
_SLUG = re.compile(r"[a-z](?:-[a-z0-9]+){3}")
_VOUCHER_PAGE = re.compile(
    r"gift|redeem|redemption|voucher|coupon|/claim|gutschein|geschenk|cadeau|regalo|presente\b",
    re.IGNORECASE,
)
# Archives take the original with or without its scheme, and some merge the two slashes.
_ORIGINAL = re.compile(r"(?:https?:/+)?((?:[\w-]+\.)+[A-Za-z]{2,}(?::\d+)?(?:[/?].*)?)")

_LANGUAGES = (
    "af|am|ar|az|be|bg|bn|br|bs|ca|cn|cs|cy|cz|da|de|dk|el|en|es|et|eu|fa|fi|fr|ga|gb|gl|gu|he|hi|hr|hu"
    "|hy|id|is|it|ja|jp|ka|kk|km|kn|ko|kr|lt|lv|mk|ml|mn|mr|ms|my|nb|ne|nl|nn|no|pa|pl|pt|ro|ru|se"
    "|si|sk|sl|sq|sr|sv|sw|ta|te|th|tl|tr|tw|ua|uk|ur|us|uz|vi|zh"
)
LOCALES = rf"(?:/(?:{_LANGUAGES})(?:[-_](?:[a-z]{{2}}|han[st]|419))?){{0,2}}"  # as in /us/en-gb
_HOME_PATH = re.compile(
    rf"{LOCALES}(?:/home|/(?:index|default|home)\.(?:s?html?|php|aspx?|jsp))?/?",
    re.IGNORECASE,
)
_HOME_PARAMETERS = frozenset(("", "lang", "language", "locale", "hl", "ref"))


class Address(NamedTuple):
    scheme: str  # with its "://"
    user: str  # with its "@"
    host: str
    port: str  # with its ":"
    path: str
    query: str
    fragment: str


def split(url: str) -> Address:
    match = _URL.match(url)
    assert match  # every part is optional
    return Address(*match.groups(""))


def address_key(url: str) -> str:
    """Equal for two spellings of one address, and never for two different pages."""
    address = split(url)
    host = _platform(address)
    known = known_site(host)
    ignore = known.ignore | {"t"} if address.path.endswith(_MEDIA_FILES) else known.ignore
    path, parameters = _path(address), _parameters(address, ignore)
    issuer, item = find_item(known, path, parameters)
    if item and item.whole:
        key = f"{issuer.domain}{address.port} {item.id}"  # no URL has a space
    else:
        host = known.domain if known.mirrors else host
        key = f"{address.user}{host}{address.port}{_without_ending(path)}"
        if parameters:
            key += "?" + "&".join(parameters)
    fragment = _fragment(address, ignore)
    return f"{key}#{fragment}" if fragment else key


def unlisted_key(url: str) -> str:
    """The address key, if nothing were known of the site or of file endings."""
    address = split(url)
    host = _site(address.host)
    ignore = known_site(host).ignore
    query, fragment = "&".join(_parameters(address, ignore)), _fragment(address, ignore)
    page = f"{address.user}{host}{address.port}{_path(address)}?{query}".removesuffix("?")
    return f"{page}#{fragment}".removesuffix("#")


def gift_tokens(url: str) -> list[str]:
    return list(filter(_GIFT_TOKEN.fullmatch, split(url).query.split("&")))


@lru_cache(maxsize=256)  # matching asks about one link many times in a row
def site(url: str) -> str:
    """The host, without `www.`, `m.` or `amp.`."""
    return _site(split(url).host)


@lru_cache(maxsize=256)
def item_id(url: str) -> tuple[str, str] | None:
    """The site and the id, where ids are known. A linked comment is an item of its own."""
    address = spelled_alike(url)
    issuer, item = find_item(known_site(address.host), address.path, address.query.split("&"))
    return (issuer.name, item.id) if item else None


@lru_cache(maxsize=256)
def spelled_alike(url: str) -> Address:
    """The parts of an address, each in the spelling that its key would have on any site."""
    address = split(url)
    host = _platform(address)
    ignore = known_site(host).ignore
    query = "&".join(_parameters(address, ignore))
    return Address("", "", host, address.port, _path(address), query, _fragment(address, ignore))


def is_home_page(url: str) -> bool:
    address = split(url)
    return (
        _HOME_PATH.fullmatch(address.path) is not None
        and all(_name(pair) in _HOME_PARAMETERS for pair in address.query.split("&"))
        and not address.fragment.strip("!/")
    )


def is_front_page(url: str) -> bool:
    """Whether this is a home page, or the page of a profile, channel or bot on a platform."""
    if is_home_page(url):
        return True
    address = split(url)
    pattern = lists.look_up(_platform(address), lists.table("front_pages", "paths"))
    names = {_name(pair) for pair in address.query.split("&")}
    return (
        pattern is not None
        and re.fullmatch(pattern, _path(address)) is not None
        and names.isdisjoint(lists.entry("front_pages", "item_parameters"))
    )


def keeps_changing(url: str) -> bool:
    """Whether it shows other things each day: a front page, a live blog or a stream."""
    live = lists.entry("front_pages", "live")
    return is_front_page(url) or re.search(live, split(url).path, re.IGNORECASE) is not None


def never_repeats(url: str) -> bool:
    """Whether people post it again on purpose: a GIF, a meeting, an invite, a permalink, a game."""
    return any(paths.match(split(url).path) for paths in lists.covering(site(url), _exempt_paths()))


@cache
def _exempt_paths() -> dict[str, re.Pattern[str]]:
    paths = defaultdict(list)
    for entries in lists.load("exemptions").values():
        for entry in entries:
            host, slash, path = entry.partition("/")
            paths[host].append(slash + path)
    return {host: re.compile(f"(?:{'|'.join(some)})(?:/|$)") for host, some in paths.items()}


def original_of(url: str) -> str | None:
    """For a copy in a web archive, the original's address, not yet cleaned, if this names it."""
    start = lists.look_up(site(url), lists.table("archives", "archives", "viewers"))
    if start is None:
        return None
    address = split(url)
    path = f"{address.path}?{address.query}".removesuffix("?")
    if not (found := re.match(start, path)):
        return None
    rest = path[found.end() :]
    original = _ORIGINAL.fullmatch(rest if "/" in rest else unquote(rest))
    return f"https://{original[1].replace(':80/', '/', 1)}" if original else None


def is_archived(url: str) -> bool:
    """Whether it is a copy in a web archive, also one whose address does not name the original."""
    start = lists.look_up(site(url), lists.table("archives", "archives"))
    return bool(start and (original_of(url) or re.match(start, split(url).path)))


def own_domains(host: str) -> frozenset[str]:
    """The host, with its site's short domains, sisters and mirrors."""
    return _own_domains().get(_site(host), frozenset()) | {host}


@cache
def _own_domains() -> dict[str, frozenset[str]]:
    lines = [*mirrors.by_platform(), *lists.load("own_domains")["sites"]]  # a later one overrules
    sites = (
        frozenset(own).union(*(mirrors.by_platform().get(domain, ()) for domain in own))
        for own in map(str.split, lines)
    )
    return {domain: domains for domains in sites for domain in domains}


def home_page(url: str) -> str:
    address = split(url)
    return f"{address.scheme}{address.host}{address.port}/"


def _site(host: str) -> str:
    host = _WWW.sub("", host.removesuffix("."))
    edition = _EDITION.fullmatch(host)
    return _MOBILE_WIKI.sub("", edition[1] if edition and not is_hosting(edition[1]) else host)


def _platform(address: Address) -> str:
    """The site whose page it shows. A mirror's home page is the mirror's own."""
    host = _site(address.host)
    return mirrors.platform_host(host) if address.path.strip("/") else host


def _path(address: Address) -> str:
    path = _one_escaping(address.path)
    if path.startswith("/wiki/"):  # the rest is a title, such as Index.php or /dev/null
        return path.removesuffix("/")
    if "//" in path and "://" not in path:
        path = _SLASHES.sub("/", path)
    return _INDEX_FILE.sub("", path).removesuffix("/")


def _without_ending(path: str) -> str:
    """A slug is one page with or without `.html`. An undated word may be a folder as well."""
    name = path.rpartition("/")[2]
    if name.endswith(_PAGE_ENDINGS) and ("-" in name or "_" in name or _DATED_POST.search(path)):
        return path.rpartition(".")[0]
    return path


def _parameters(address: Address, ignore: frozenset[str]) -> list[str]:
    """Sorted by name alone: the order of a repeated parameter's values may matter."""
    if not address.query:
        return []
    pairs = _one_escaping(address.query).replace("+", "%20").split("&")
    if _BLOGGER_POST.fullmatch(address.path):
        pairs = [pair for pair in pairs if pair not in ("m=0", "m=1")]
    if _SLUG.search(address.path) and not _VOUCHER_PAGE.search(address.path):
        pairs = [pair for pair in pairs if not _GIFT_TOKEN.fullmatch(pair)]
    return sorted((pair for pair in pairs if pair and not _ignored(pair, ignore)), key=_name)


def _fragment(address: Address, ignore: frozenset[str]) -> str:
    """Cleaning left it because it carries state. Only what is ignored, or empty, may go."""
    fragment = address.fragment
    if not fragment.strip("!/") or f"#{fragment}" in ignore:
        return ""
    is_one_pair = "=" in fragment and "&" not in fragment
    return "" if is_one_pair and _ignored(fragment, ignore) else fragment


def _ignored(pair: str, ignore: frozenset[str]) -> bool:
    return pair in ignore or _name(pair) in ignore or _START_TIME.fullmatch(pair) is not None


def _name(pair: str) -> str:
    return pair.partition("=")[0]


def _one_escaping(text: str) -> str:
    return _ESCAPE.sub(_respell, text) if "%" in text else text


def _respell(escape: re.Match[str]) -> str:
    char = chr(int(escape[0][1:], 16))
    return char if _SAME_UNESCAPED.match(char) else escape[0].upper()
