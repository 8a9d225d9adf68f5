"""A member's message written again by the bot, with its links exchanged."""

from collections.abc import Mapping

from adapters.telegram import render
from adapters.telegram.api import Json
from adapters.telegram.entities import Change, Entity, Formatted, bounds
from adapters.telegram.messages import Incoming
from adapters.telegram.naming import host_of, web_address
from bot.ports import Refused
from bot.text import Text

# Telegram finds these again by itself, and takes none from a bot.
_AUTOMATIC = ("url", "email", "bot_command", "hashtag", "cashtag", "phone_number")


def copy_of(original: Incoming, links: Mapping[str, str], byline: Text) -> Json:
    """The parameters of sendMessage, apart from the chat. Raises Refused if it would not fit."""
    copy = render.formatted(byline) + Formatted("\n") + _exchanged(original.words, links)
    if not copy.fits():
        raise Refused("the copy would be too long")
    return {
        "text": copy.text,
        "entities": copy.entities,
        "link_preview_options": _preview(original, links),
        "reply_parameters": _reply_target(original),
    }


def _exchanged(words: Formatted, links: Mapping[str, str]) -> Formatted:
    def clean(address: str) -> str | None:
        return links.get(web_address(address) or "")

    kept: list[Entity] = []
    changes: list[Change] = []
    for entity in words.entities:
        kind, label = entity["type"], words.covered_by(entity)
        if kind in ("mention", "text_mention") or entity.get("url", "").startswith("tg://user"):
            changes.append(Change(*bounds(entity), render.inert(label)))
        elif kind in ("url", "text_link") and (url := clean(entity.get("url", label))):
            # Given as a target, because a bare address would lose a final "." or ")".
            kept.append(entity | {"type": "text_link", "url": url})
            if clean(label):
                changes.append(Change(*bounds(entity), url))
        elif kind not in _AUTOMATIC:
            kept.append(entity)
    return Formatted(words.text, kept).changed(changes)


def _preview(original: Incoming, links: Mapping[str, str]) -> Json | None:
    """As the author had it: off, above the text, large or small, and of the same link."""
    options: Json | None = original.raw.get("link_preview_options")
    if not options or not (url := options.get("url")):
        return options
    posted = [link.url for link in original.links]
    if url not in posted:  # it is Telegram's spelling of one of them, and may keep the tracker
        url = next((each for each in posted if host_of(each) == host_of(url)), url)
    return options | {"url": links.get(url, url)}


def _reply_target(original: Incoming) -> Json | None:
    if not original.reply_to:
        return None
    target: Json = {"message_id": int(original.reply_to), "allow_sending_without_reply": True}
    if quote := original.raw.get("quote"):
        target |= {"quote": quote["text"], "quote_position": quote["position"]}
        target["quote_entities"] = quote.get("entities", [])
    return target
