"""Finds what a page declares about itself, in time linear in its size.

An HTML parser takes quadratic time on deep nesting, and a megabyte of it would stall the bot for
minutes. So one pass picks out the few elements that matter, and only those are parsed.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import unescape
from itertools import islice
from typing import cast

import re2  # type: ignore[import-untyped]
from selectolax.lexbor import LexborHTMLParser, LexborNode

MAX_TAGS = 2500  # of the kinds below; any after that are not looked at
MAX_TAG = 8192  # bytes
MAX_CONTENT = 2000  # bytes of markup in a title or a heading
MAX_LINKED_DATA = 2**17  # bytes, over all scripts
MAX_OF_A_KIND = 8
MAX_META = 64


def _scanner(pattern: str) -> "re.Pattern[bytes]":
    """For a pattern that runs over the whole page.

    RE2 spends the same few nanoseconds on every byte, where `re` starts afresh at each `<`. It is
    that fast only on bytes, and with no capturing group.
    """
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.case_sensitive = False
    return cast("re.Pattern[bytes]", re2.compile(pattern.encode(), options))


_TAG = _scanner(
    r"<!--|<(?:html|meta|link|title|h1|h2|script|style|svg|textarea|/?noscript)"
    r"""(?:>|[\s/](?:[^>=]|=\s*(?:"[^"]*"?|'[^']*'?)?)*>?)"""
)
_NAME = re.compile(rb"<(!--|/?\w+)")
# What these hold is not the page's own markup: an icon's <title>, a <meta> in a script.
_ENDS = {"!--": _scanner("-->")} | {
    name: _scanner(f"</{name}") for name in ("title", "script", "style", "svg", "textarea")
}
_HEADING_END = _scanner("</h[1-6]")
_WANTED = {
    "link": _scanner("canonical"),
    "meta": _scanner(
        r"""(?:og|twitter):(?:title|site_name|description|image(?::url|:src)?)["'\s>]"""
        r"""|=\s*["']?(?:description|application-name|apple-mobile-web-app-title|refresh)["'\s>]"""
    ),
}
# The parser compares each attribute with all before it. Real tags have a handful.
_FEW_ATTRIBUTES = re.compile(rb"""(?:[\s/=]*+(?:"[^"]*+"|'[^']*+'|[^\s/=]++)){0,100}+""")
_ENTITY = re.compile(r"&#?\w{1,10};")


@dataclass(slots=True)
class Markup:
    """Where a page says something twice, the first counts."""

    title: str = ""
    meta: dict[str, str] = field(default_factory=dict)  # by property or name, in lower case
    # The text of each <h1>, and its address if all of it is a link.
    headings: list[tuple[str, str]] = field(default_factory=list)
    linked_data: list[str] = field(default_factory=list)  # JSON-LD, unparsed
    amp: bool = False
    canonical: str | None = None
    refresh: str | None = None
    noscript_refresh: str | None = None
    subheadings: list[str] = field(default_factory=list)  # the first few <h2>

    def first(self, *keys: str) -> str:
        """The content of the first of these meta tags that the page has."""
        return self.unescaped(next((self.meta[key] for key in keys if key in self.meta), ""))

    def unescaped(self, text: str) -> str:
        """Undo the second escaping that templates often add, unless the title shows it is meant."""
        return _ENTITY.sub(lambda m: m[0] if m[0] in self.title else unescape(m[0]), text)


def read_markup(html: str) -> Markup:
    markup = Markup()
    in_noscript = False
    room_for_data = MAX_LINKED_DATA
    budget = dict.fromkeys(("html", "link", "title", "h1", "h2"), MAX_OF_A_KIND)
    budget["meta"] = MAX_META
    for name, tag, content in islice(_elements(html.encode(errors="replace")), MAX_TAGS):
        if name.endswith("noscript"):
            in_noscript = name == "noscript"
        elif name == "script":
            has_room = len(markup.linked_data) < MAX_OF_A_KIND and len(content) <= room_for_data
            if has_room and b"ld+json" in tag.lower():
                room_for_data -= len(content)
                markup.linked_data.append(content.decode())
        elif budget.get(name) and len(tag) <= MAX_TAG:
            if name in _WANTED and not _WANTED[name].search(tag):
                continue
            budget[name] -= 1
            if node := _parsed(name, tag, content):
                _note(markup, node, in_noscript)
    return markup


def _elements(html: bytes) -> Iterator[tuple[str, bytes, bytes]]:
    """The name, start tag and content of each. One that the page cuts off is left out."""
    position = 0
    while found := _TAG.search(html, position):
        tag, content, position = found[0], b"", found.end()
        name = _NAME.findall(tag, 0, len("<textarea>"))[0].lower().decode()
        if name in _ENDS and not (name == "svg" and tag.endswith(b"/>")):
            # The dashes that open a comment can also close it: <!-->
            if not (end := _ENDS[name].search(html, position - 2 if name == "!--" else position)):
                return
            content, position = html[position : end.start()], end.end()
        elif name in ("h1", "h2"):
            end = _HEADING_END.search(html, position, position + MAX_CONTENT)
            content = html[position : end.start()] if end else b""
        yield name, tag, content


def _parsed(name: str, tag: bytes, content: bytes) -> LexborNode | None:
    if not _FEW_ATTRIBUTES.fullmatch(tag):
        return None
    return LexborHTMLParser((tag + content[:MAX_CONTENT]).decode(errors="ignore")).css_first(name)


def _note(markup: Markup, node: LexborNode, in_noscript: bool) -> None:
    attributes = {name: value or "" for name, value in node.attributes.items()}
    content = attributes.get("content", "").strip()
    match node.tag:
        case "html":
            markup.amp |= any(name == "amp" or name.startswith("⚡") for name in attributes)
        case "title":
            markup.title = markup.title or node.text().strip()
        case "h1":
            text, link = node.text().strip(), node.css_first("a[href]")
            href = link.attributes["href"] if link and link.text().strip() == text else None
            markup.headings.append((text, href or ""))
        case "h2":
            markup.subheadings.append(node.text().strip())
        case "link" if "canonical" in attributes.get("rel", "").lower().split():
            markup.canonical = markup.canonical or attributes.get("href")
        case "meta" if attributes.get("http-equiv", "").lower() == "refresh":
            if in_noscript:
                markup.noscript_refresh = markup.noscript_refresh or content
            else:
                markup.refresh = markup.refresh or content
        case "meta" if content:
            for key in f"{attributes.get('property', '')} {attributes.get('name', '')}".split():
                markup.meta.setdefault(key.lower(), content)
