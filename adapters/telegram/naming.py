"""How chats and links are named, so that live updates and exports agree."""

import re

from bot.model import Channel

PLATFORM = "telegram"
SUPERGROUP_BASE = -1_000_000_000_000  # the ids of supergroups and broadcast channels lie below

_SCHEME = re.compile(r"([a-z][a-z0-9+-]*)://", re.IGNORECASE)
_HOST = re.compile(r"(?:\w+://)?(?:www\.)?([^/?#]*)")
_MORE_THAN_A_NAME = re.compile(r"^www\.|[/?]", re.IGNORECASE)


def channel_for(
    chat_id: int, topic: int | None = None, username: str | None = None, title: str | None = None
) -> Channel:
    chat = str(chat_id)
    jump_prefix = None
    if chat_id < SUPERGROUP_BASE:  # basic groups and private chats have no message links
        path = username or f"c/{SUPERGROUP_BASE - chat_id}"
        jump_prefix = f"https://t.me/{path}/{topic}/" if topic else f"https://t.me/{path}/"
    return Channel(
        PLATFORM,
        id=f"{chat}/{topic}" if topic else chat,
        chat=chat,
        parent=chat if topic else None,
        private=chat_id > 0,
        jump_prefix=jump_prefix,
        title=title,
    )


def chat_of(channel: Channel) -> int:
    return int(channel.chat)


def topic_of(channel: Channel) -> int | None:
    topic = channel.id.partition("/")[2]
    return int(topic) if topic else None


def host_of(url: str) -> str:
    """Roughly, to tell whether two spellings may be of one link."""
    host = _HOST.match(url.lower())
    return host[1] if host else ""


def web_address(linked: str) -> str | None:
    """What Telegram linked, with a scheme. None for other schemes and names such as main.py."""
    if scheme := _SCHEME.match(linked):
        return linked if scheme[1].lower() in ("http", "https") else None
    return f"https://{linked}" if _MORE_THAN_A_NAME.search(linked) else None
