"""The ways in which wrappers carry their target. Which wrapper uses which is in the rules.

A decoder gets a parameter's value, or all that follows the host, and undoes exactly one layer.
It returns "" or raises ValueError where there is no target.
"""

import binascii
import re
from collections.abc import Callable

from bot.links.parse import MAX_LENGTH, LinkError, ParsedLink, parse, unescape

_BASE64_DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
_HOST = r"[\w-]++(?:\.[\w-]++)++(?::\d+)?(?![^/?#])"


def decode(text: str, decoder: str, origin: str) -> ParsedLink | None:
    try:
        target = DECODERS[decoder](text)
    except ValueError:
        return None
    is_path = decoder == "same-site" and re.match(r"/(?![/\\])", target)
    return web_link(origin + target if is_path else target)


def web_link(target: str) -> ParsedLink | None:
    """A target counts only if it is a whole http(s) link."""
    try:
        return parse(target) if target[:7].lower().startswith(("https:/", "http:/")) else None
    except LinkError:
        return None


def _if_escaped(target: str) -> str:
    """Undoes a layer of escapes that only some of a wrapper's links have."""
    return target if "://" in target[:8] else unescape(target)


def _bare_host(text: str) -> str:
    """Escaped, and perhaps without its scheme."""
    target = unescape(text)
    return "https://" + target if re.match(_HOST, target) else target


def _rest(text: str) -> str:
    """A value and the pairs after it, which are the target's if its own query is unescaped."""
    value = text.partition("&")[0]
    return text if "=" in value.partition("?")[2] else unescape(value)


def _inline(text: str) -> str:
    """The target stands in the path or is the whole query, escaped or not."""
    start = re.search(r"(?i)https?(:|%3A)(//|%2F%2F)", text)
    if not start:
        return ""
    target = text[start.start() :]
    if start[2] != "//" and "?" not in text[: start.start()]:  # it is one segment of the path
        return unescape(re.split(r"[/?#]", target, maxsplit=1)[0])
    return target if start[0].endswith("://") else unescape(target)


def _amp(text: str) -> str:
    """/amp/s/HOST/PATH in a viewer, /c/s/HOST/PATH in a cache. Without the "s" it is http."""
    found = re.fullmatch(rf"/\w+/(s/)?({_HOST}.*)", text)
    if not found:
        return ""
    target = found[2]
    if "?" not in target and "%3f" in target.lower():  # a viewer may fold the query into its path
        target = unescape(target)
    return ("https://" if found[1] else "http://") + target


def _turbo(text: str) -> str:
    """Yandex's /HOST/s/PATH, with "h" for http."""
    found = re.fullmatch(rf"(?:/turbo)?/({_HOST})/([sh])(/.*)", text)
    return f"{'https' if found[2] == 's' else 'http'}://{found[1]}{found[3]}" if found else ""


def _from_base64(text: str) -> bytes:
    return binascii.a2b_base64(text.replace("-", "+").replace("_", "/") + "==")


def _base64(text: str) -> str:
    """A path segment or value in base64, found by how "http" begins in it."""
    alphabet = r"[\w+-]" if text.startswith("/") else r"[\w+/-]"
    found = re.search(rf"aHR0c{alphabet}+", unescape(text))
    return _if_escaped(_from_base64(found[0]).decode()) if found else ""


def _base64_json(text: str) -> str:
    """A JSON object in base64, alone or as the second part of a signed token."""
    for part in re.findall(r"eyJ[\w-]+", text)[:2]:
        if target := _json_string(_from_base64(part).decode(), "e|u|href|url"):
            return target
    return ""


def _mailgun(text: str) -> str:
    """/c/QUERY, compressed and in base64, with the target under "l"."""
    import zlib

    packed = _from_base64(re.split("[/?#]", text.removeprefix("/c/"))[0])
    unpacker = zlib.decompressobj()
    try:
        query = unpacker.decompress(packed, MAX_LENGTH).decode()
    except zlib.error:
        return ""
    found = re.search(r"(?:^|&)l=([^&]+)", query)
    return unescape(found[1].replace("+", "%20")) if found and unpacker.eof else ""


def _mandrill(text: str) -> str:
    """A JSON object in base64, whose "p" is more JSON, with the target under "url"."""
    record = _from_base64(unescape(text)).decode()
    return _json_string(_json_string(record, "p"), "url")


def _json_string(record: str, key: str) -> str:
    """Reads one string and not the whole record, which may be nested without end."""
    value = re.search(rf'"(?:{key})": ?("(?:[^"\\]|\\.)*")', record)
    if not value:
        return ""
    import json

    return str(json.loads(value[1]))


def _postmark(text: str) -> str:
    """/3s/TARGET/…, escaped and without its scheme. Without the "s" it is http."""
    found = re.match(r"/\d([a-z]*)/([^/?#]+)/", text)
    if not found or not re.match(_HOST, target := unescape(found[2])):
        return ""
    return ("https://" if "s" in found[1] else "http://") + target


def _check_point(text: str) -> str:
    """___TARGET___.CHECKSUM. A "*" may be an escape of its own, which we can't undo."""
    target = text.partition("/___")[2].rpartition("___.")[0]
    return "" if "*" in target else target


def _tradedoubler(text: str) -> str:
    """p(PROGRAM)a(PARTNER)url(TARGET), with the target last and escaped or not."""
    target = text.partition(")url(")[2]
    return _if_escaped(target[:-1]) if target.endswith(")") else ""


def _yahoo_japan(text: str) -> str:
    """/RU=TARGET in Yahoo's own base64, which has "." for "+" and pads with "-"."""
    found = re.search(r"/RU=(aHR0c[\w.]+)", text)
    return _from_base64(found[1].replace(".", "+")).decode() if found else ""


def _disqus(text: str) -> str:
    """The target, a colon and a checksum."""
    return unescape(text).rpartition(":")[0]


def _google_news(text: str) -> str:
    """Older ids are a protobuf whose fourth field is the target. Newer ones are opaque."""
    found = re.search(r"/(CBMi[\w-]{4,})", text)
    if not found:
        return ""
    field = _from_base64(found[1])[3:]
    size, start = (field[0], 1) if field[0] < 0x80 else (field[0] - 0x80 + (field[1] << 7), 2)
    return field[start : start + size].decode() if start + size <= len(field) else ""


def _proofpoint_v2(text: str) -> str:
    return unescape(text.replace("-", "%").replace("_", "/"))


def _proofpoint_v3(text: str) -> str:
    """__TARGET__;CUT!…: a "*" in the target is the next character of CUT, "**X" a run of bytes."""
    target, ended, rest = text.partition("/__")[2].rpartition("__;")
    cut = _from_base64(rest.partition("!")[0])

    def put_back(mark: re.Match[bytes]) -> bytes:
        nonlocal cut
        if mark[1]:  # a long run is split by bytes, even inside a character
            size = _BASE64_DIGITS.index(mark[1].decode()) + 2
        else:
            size = len(re.split(rb"(?<=.)(?![\x80-\xbf])", cut[:4], flags=re.DOTALL)[0])
        if not 0 < size <= len(cut):
            raise ValueError("more marks than characters")
        taken, cut = cut[:size], cut[size:]
        return taken

    return re.sub(rb"\*(?:\*([\w-]))?", put_back, target.encode()).decode() if ended else ""


DECODERS: dict[str, Callable[[str], str]] = {
    "percent": unescape,
    "percent-twice": lambda text: _if_escaped(unescape(text)),
    "same-site": unescape,
    "bare-host": _bare_host,
    "rest": _rest,
    "inline": _inline,
    "amp": _amp,
    "turbo": _turbo,
    "base64": _base64,
    "base64-json": _base64_json,
    "check-point": _check_point,
    "disqus": _disqus,
    "google-news": _google_news,
    "mailgun": _mailgun,
    "mandrill": _mandrill,
    "postmark": _postmark,
    "proofpoint-v2": _proofpoint_v2,
    "proofpoint-v3": _proofpoint_v3,
    "tradedoubler": _tradedoubler,
    "yahoo-japan": _yahoo_japan,
}
