"""Finds what a page declares about itself, in time linear in its size.

An HTML parser takes quadratic time on deep nesting, and a megabyte of it would stall the bot for
minutes. So one pass picks out the few elements that matter, and only those are parsed.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import unescape
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

MAX_TAGS = 5000  # of the kinds below; any after that are not looked at
MAX_TAG = 8192  # characters
MAX_HEADING = 2000  # characters of markup
MAX_OF_A_KIND = 8

# Once past the name this cannot fail, so it never backtracks.
_TAG = re.compile(
    r"""<(?:!--|(html|meta|link|title|h1|script|style|svg|textarea|/?noscript)(?=[\s/>])
    (?:[^>=]+|=\s*(?:"[^"]*"?|'[^']*'?)?){0,200}>?)""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
# What these hold is not the page's own markup: an icon's <title>, a <meta> in a script.
_ENDS = {"": re.compile("-->")} | {
    name: re.compile(f"</{name}", re.IGNORECASE)
    for name in ("title", "script", "style", "svg", "textarea")
}
_HEADING_END = re.compile("</h[1-6]", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,10};")
_WANTED = {
    "html": re.compile(""),
    "link": re.compile("canonical", re.IGNORECASE),
    "meta": re.compile(
        r"""(?:og|twitter):(?:title|site_name|description|image(?::url|:src)?)["'\s>]
        |=\s*["']?(?:description|application-name|apple-mobile-web-app-title|refresh)["'\s>]""",
        re.IGNORECASE | re.VERBOSE,
    ),
}


@dataclass(frozen=True, slots=True)
class Heading:
    text: str
    href: str | None  # if all of it is a link


@dataclass(slots=True)
class Markup:
    """Where a page says something twice, the first counts."""

    title: str = ""
    meta: dict[str, str] = field(default_factory=dict)  # by property or name, in lower case
    headings: list[Heading] = field(default_factory=list)  # each <h1>
    linked_data: list[str] = field(default_factory=list)  # JSON-LD, unparsed
    amp: bool = False
    canonical: str | None = None
    refresh: str | None = None
    noscript_refresh: str | None = None

    def first(self, *keys: str) -> str:
        """The content of the first of these meta tags that the page has."""
        return self.unescaped(next((self.meta[key] for key in keys if key in self.meta), ""))

    def unescaped(self, text: str) -> str:
        """Undo the second escaping that templates often add, unless the title shows it is meant."""
        return _ENTITY.sub(lambda m: m[0] if m[0] in self.title else unescape(m[0]), text)


def read_markup(html: str) -> Markup:
    markup = Markup()
    in_noscript = False
    budget = dict.fromkeys(("html", "link", "title", "h1"), MAX_OF_A_KIND) | {"meta": 64}
    for name, tag, content in islice(_elements(html), MAX_TAGS):
        if name.endswith("noscript"):
            in_noscript = name == "noscript"
        elif name == "script":
            if "ld+json" in tag.lower() and len(markup.linked_data) < MAX_OF_A_KIND:
                markup.linked_data.append(content)
        elif budget.get(name) and len(tag) <= MAX_TAG:
            if name in _WANTED and not _WANTED[name].search(tag):
                continue
            budget[name] -= 1
            if node := LexborHTMLParser(tag + content[:MAX_TAG]).css_first(name):
                _note(markup, node, in_noscript)
    return markup


def _elements(html: str) -> Iterator[tuple[str, str, str]]:
    """The name, start tag and content of each. One that the page cuts off is left out."""
    position = 0
    while found := _TAG.search(html, position):
        name, tag, content = (found[1] or "").lower(), found[0], ""
        position = found.end()
        if name in _ENDS and not (name == "svg" and tag.endswith("/>")):
            # The dashes that open a comment can also close it: <!-->
            if not (end := _ENDS[name].search(html, position if name else position - 2)):
                return
            content, position = html[position : end.start()], end.end()
        elif name == "h1" and (end := _HEADING_END.search(html, position, position + MAX_HEADING)):
            content = html[position : end.start()]
        yield name, tag, content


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
            markup.headings.append(Heading(text, href))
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
