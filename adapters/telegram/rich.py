"""The links of a formatted post (`rich_message`), which has nested blocks in place of a text."""

from collections.abc import Iterator
from typing import Any

from adapters.telegram.naming import web_address
from bot.model import PostedLink

_QUOTES = ("blockquote", "expandable_blockquote", "pullquote")
_CODE = ("code", "pre")
_LINK = {"url", "text"}


def rich_links(blocks: Any) -> Iterator[PostedLink]:
    """In reading order. Every container is entered, so that new kinds of block need no change."""
    for node, spoiler, quoted in _nodes(blocks):
        # A button has no type. What a web app or a login opens has no text.
        if isinstance(node, dict) and node.get("type", "url") == "url" and node.keys() >= _LINK:
            label = "".join(_words(node.get("text")))
            if url := web_address(node["url"]):
                written = url.removesuffix("/").endswith(f"://{_without_scheme(label)}")
                yield PostedLink(url, spoiler or _has_spoiler(node), quoted, hidden=not written)


def _nodes(root: Any) -> Iterator[tuple[Any, bool, bool]]:
    """Each value, and whether it is under a spoiler and in a quote. Links are not entered."""
    stack = [(root, False, False)]  # not recursion: the depth is the sender's choice
    while stack:
        node, spoiler, quoted = stack.pop()
        yield node, spoiler, quoted
        if isinstance(node, dict) and (kind := node.get("type")) not in ("url", *_CODE):
            spoiler, quoted = spoiler or kind == "spoiler", quoted or kind in _QUOTES
            node = [value for name, value in node.items() if name != "type"]
        if isinstance(node, list):
            stack.extend((child, spoiler, quoted) for child in reversed(node))


def _words(label: Any) -> Iterator[str]:
    return (node for node, _, _ in _nodes(label) if isinstance(node, str))


def _has_spoiler(link: dict[str, Any]) -> bool:
    return any(spoiler for _, spoiler, _ in _nodes(link.get("text")))


def _without_scheme(label: str) -> str:
    return label.split("://", 1)[-1].removesuffix("/")
