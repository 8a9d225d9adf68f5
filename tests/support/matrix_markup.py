"""Between the scenarios' notation and Matrix's HTML, as a client writes and shows it."""

import re
from html import escape

from selectolax.lexbor import LexborHTMLParser

_NOTATION = [
    (r"`([^`]+)`", r"<code>\1</code>"),
    (r"\|\|(.+?)\|\|", r"<span data-mx-spoiler>\1</span>"),
    (r"\[([^\]]+)\]\((\S+?)\)", r'<a href="\2">\1</a>'),
    (r"(?m)^&gt; (.*)$", r"<blockquote>\1</blockquote>"),
]
# What a client makes tappable by itself: addresses, bare domains, users and room aliases.
_LINKED = re.compile(r"https?://[\w-]\S*|\b[\w-]+(?:\.[\w-]+)*\.(?:com|org|net|example)\b")
_ACTIVE = re.compile(r"@room\b|[@#][\w.=-]+:[\w-]+")


def written(text, msgtype="m.text"):
    """A client adds HTML only to a message that has formatting."""
    source = plain = escape(text, quote=False)
    for pattern, replacement in _NOTATION:
        source = re.sub(pattern, replacement, source)
    content = {"msgtype": msgtype, "body": text, "m.mentions": {}}
    if source != plain:
        formatted = source.replace("\n", "<br>")
        content |= {"format": "org.matrix.custom.html", "formatted_body": formatted}
    return content


def shown(content):
    """The fields of `Sent` that come of a message's content."""
    links, spoilers, active = [], [], list(content["m.mentions"].get("user_ids", []))

    def visit(node, inert):
        if node.tag == "-text":
            if not inert:
                links.extend(_LINKED.findall(node.text_content))
                active.extend(_ACTIVE.findall(node.text_content))
            return node.text_content
        if node.tag == "a":
            links.append(node.attributes["href"])
        inert |= node.tag in ("a", "code")
        text = "".join(visit(child, inert) for child in node.iter(include_text=True))
        if "data-mx-spoiler" in node.attributes:
            spoilers.append(text)
        return "\n" if node.tag == "br" else text

    text = visit(LexborHTMLParser(content["formatted_body"]).body, False)
    return {
        "text": text,
        "links": links,
        "spoilers": spoilers,
        "active": active,
        "silent": content["msgtype"] == "m.notice",
        "previews": content.get("com.beeper.linkpreviews") != [],
    }
