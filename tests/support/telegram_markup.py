"""How the stand-in Telegram reads text: a person's markdown, a bot's HTML, and its own links."""

import re
from dataclasses import dataclass, replace

_TLD = r"(?:com|org|net|info|io|me|co|ly|be|uk|de|ru|py|md|sh|rs|dev|app|news|zip|example|рф)"
_PATH = r"(?::\d+)?(?:[/?#](?:[^\s<>\"«»\u2016-\u206f]*[^\s<>\"«»\u2016-\u206f.:;,('?!`])?)?"
_AUTOMATIC = re.compile(
    rf"(?P<url>(?i:(?:https?|ftp|tg)://[\w.:@%-]*\w{_PATH}"
    rf"|(?<![\w@.-])(?:(?:[\w-]+\.)+{_TLD}|\d+\.\d+\.\d+\.\d+)(?![\w@-]){_PATH}))"
    rf"|(?P<email>(?<![\w.+-])[\w.+-]+@(?:[\w-]+\.)+{_TLD}\b)"
    r"|(?P<mention>(?<!\w)@[A-Za-z0-9_]{2,32}\b)"
    r"|(?P<bot_command>(?<![\w/<>])/[A-Za-z0-9_]{1,64}(?:@[A-Za-z0-9_]{3,32})?(?![\w/<>]))"
    r"|(?P<hashtag>(?<!\w)#\d*[^\W\d]\w*)"
    r"|(?P<cashtag>(?<![\w$])\$[A-Z]{1,8}\b)"
    r"|(?P<phone_number>\+\d{7,})"
)
_TYPED = re.compile(
    r"\|\|(?P<spoiler>(?s:.+?))\|\||```(?P<pre>(?s:.+?))```|`(?P<code>[^`]+)`"
    r"|\*\*(?P<bold>.+?)\*\*"
    r"|^> (?P<blockquote>.+)|\[(?P<text_link>[^\]]+)\]\((?P<url>\S+?)\)(?!\))",
    re.MULTILINE,
)
_HTML = re.compile(r'<(?P<close>/?)(?P<tag>[a-z-]+)(?: href="(?P<href>[^"]*)")?>|<|[^<]+')
_TAGS = {"b": "bold", "i": "italic", "code": "code", "a": "text_link", "tg-spoiler": "spoiler"}
_NAMED = {"lt": "<", "gt": ">", "amp": "&", "quot": '"'}
_FOUND_BY_TELEGRAM = (
    "url",
    "email",
    "mention",
    "bot_command",
    "hashtag",
    "cashtag",
    "phone_number",
)
MAX_ENTITIES = 100
MAX_ENTITY_BYTES = 9500  # its maintainer's estimate, in issue 165 of tdlib/telegram-bot-api


@dataclass(frozen=True)
class Mark:
    """An entity, counted in characters."""

    type: str
    start: int
    end: int
    url: str | None = None

    def overlaps(self, other):
        return self.start < other.end and other.start < self.end


def units(text):
    return len(text.encode("utf-16-le")) // 2


def entities(text, marks):
    return [
        {"type": m.type, "offset": units(text[: m.start]), "length": units(text[m.start : m.end])}
        | ({"url": m.url} if m.url else {})
        for m in sorted(marks, key=lambda m: (m.start, -m.end))
    ]


def parse_entities(text, given):
    """A bot's own list. Raises ValueError where Telegram refuses the message."""
    encoded = text.encode("utf-16-le")

    def place(offset):
        if not 0 <= 2 * offset <= len(encoded):
            raise ValueError(f"entity ends after the end of the text at UTF-16 offset {offset}")
        return len(encoded[: 2 * offset].decode("utf-16-le"))  # fails inside a surrogate pair

    marks = [
        Mark(e["type"], place(e["offset"]), place(e["offset"] + e["length"]), e.get("url"))
        for e in given
        if e["type"] not in _FOUND_BY_TELEGRAM
    ]
    # Telegram makes a mention of a link to a user.
    return [
        replace(m, type="text_mention") if (m.url or "").startswith("tg://user") else m
        for m in marks[:MAX_ENTITIES]
    ]


def entity_bytes(marks):
    """As MTProto sends them: three integers each, and a link's address."""
    return sum(12 + len((m.url or "").encode()) for m in marks)


def with_automatic(text, marks):
    """Add what Telegram makes tappable by itself, outside code and labels."""
    taken = [m for m in marks if m.type in ("code", "pre", "text_link")]
    found = []
    for match in _AUTOMATIC.finditer(text):
        unbalanced = match[0].endswith(")") and match[0].count(")") > match[0].count("(")
        mark = Mark(match.lastgroup, match.start(), match.end() - unbalanced)
        if not any(mark.overlaps(other) for other in taken):
            found.append(mark)
    return marks + found


def parse_typed(source):
    text, marks, position = "", [], 0
    for match in _TYPED.finditer(source):
        kind = "text_link" if match["url"] else match.lastgroup
        nests = kind in ("spoiler", "blockquote", "bold")
        inner, within = parse_typed(match[kind]) if nests else (match[kind], [])
        text += source[position : match.start()]
        marks.append(Mark(kind, len(text), len(text) + len(inner), match["url"]))
        marks += [replace(m, start=m.start + len(text), end=m.end + len(text)) for m in within]
        text += inner
        position = match.end()
    return text + source[position:], marks


def _unescape(source):
    def character(match):
        return _NAMED[match[1]] if match[1] else chr(int(match[2] or "0" + match[3], 0))

    return re.sub(r"&(?:(lt|gt|amp|quot)|#([1-9]\d*)|#(x[0-9a-fA-F]+));", character, source)


def parse_html(source):
    """Raises ValueError where Telegram refuses the message."""
    text, marks, stack = "", [], []
    for match in _HTML.finditer(source):
        if not match[0].startswith("<"):
            text += _unescape(match[0])
        elif match["tag"] not in _TAGS:
            raise ValueError(f'unsupported start tag "{match["tag"] or ""}"')
        elif not match["close"]:
            stack.append(Mark(_TAGS[match["tag"]], len(text), 0, _unescape(match["href"] or "")))
        elif not stack or stack[-1].type != _TAGS[match["tag"]]:
            raise ValueError("unmatched end tag")
        else:
            marks.append(replace(stack.pop(), end=len(text)))
    if stack:
        raise ValueError("can't find end tag")
    marks = [m for m in marks if m.type != "text_link" or re.match(r"https?://[^\s/]", m.url)]
    return text, sorted(marks, key=lambda m: (m.start, -m.end))[:MAX_ENTITIES]


def hidden(text, marks):
    """The stretches under a spoiler. Code cannot be part of one, and shows through."""
    stretches = []
    for spoiler in (m for m in marks if m.type == "spoiler"):
        start = spoiler.start
        for code in (m for m in marks if m.type == "code" and m.overlaps(spoiler)):
            stretches.append(text[start : code.start])
            start = code.end
        stretches.append(text[start : spoiler.end])
    return [stretch for stretch in stretches if stretch]
