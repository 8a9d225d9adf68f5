"""The links of an exported message: in its text, its formatted blocks and its buttons."""

from collections.abc import Iterator
from typing import Any

from adapters.telegram.naming import web_address
from bot.links.scan import find_links
from bot.model import PostedLink

# The export keeps only the outermost of nested entities, so a link in one of these is unmarked.
_WRAPPERS = ("spoiler", "blockquote", "bold", "italic", "underline", "strikethrough")


def links_of(message: dict[str, Any], *, with_buttons: bool) -> tuple[PostedLink, ...]:
    links = [*_in_text(message.get("text_entities") or message.get("text") or ())]
    links += _in_blocks(message.get("rich_message"), spoiler=False, quoted=False)
    for row in message.get("inline_bot_buttons") or () if with_buttons else ():
        addresses = (web_address(b.get("data") or "") for b in row if b.get("type") == "url")
        links += (PostedLink(url, hidden=True) for url in addresses if url)
    return tuple(links)


def _in_text(parts: Any) -> Iterator[PostedLink]:
    if isinstance(parts, str):
        parts = [parts]
    for place, part in enumerate(parts):
        kind, text = ("plain", part) if isinstance(part, str) else (part["type"], part["text"])
        if kind == "bot_command" and place == 0:
            return  # a command is not a post
        if kind in ("link", "text_link"):
            if url := web_address(part.get("href") or text):
                yield PostedLink(url, hidden=part.get("href", text) != text)
        elif kind in _WRAPPERS:
            for found in find_links(text):
                yield PostedLink(found.url, kind == "spoiler", kind == "blockquote")


def _in_blocks(node: Any, *, spoiler: bool, quoted: bool) -> Iterator[PostedLink]:
    """Blocks, lists, tables and styles nest in many ways, so every branch is walked."""
    if isinstance(node, dict):
        kind = node.get("type")
        if kind in ("link", "text_link"):
            label = _plain(node.get("text"))
            if url := web_address(node.get("href") or label):
                yield PostedLink(url, spoiler, quoted, hidden=node.get("href", label) != label)
            return
        if kind == "code":
            return
        spoiler, quoted = spoiler or kind == "spoiler", quoted or kind == "quote"
        node = list(node.values())
    for inner in node if isinstance(node, list) else ():
        yield from _in_blocks(inner, spoiler=spoiler, quoted=quoted)


def _plain(text: Any) -> str:
    if isinstance(text, dict):
        return _plain(text.get("text"))
    return "".join(map(_plain, text)) if isinstance(text, list) else str(text or "")
