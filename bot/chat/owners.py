"""Whose bot it is: its owners, the chats that they chose, and the code that names the first."""

import secrets
from typing import NamedTuple

from bot.model import Channel, whole_chat
from bot.records import Owner, StoredChat
from bot.store import Store
from bot.text import printable

CODE = "owner code of"  # begins a cursor's name; the platform's follows
MOST_TURNED_AWAY = 1000  # chats remembered on each platform


class Ownership(NamedTuple):
    """What is stored for one platform."""

    owners: frozenset[str] = frozenset()
    served: frozenset[str] = frozenset()
    code: str = ""  # whoever sends it becomes the owner


def ownership(store: Store, platform: str) -> Ownership:
    return Ownership(
        frozenset(owner.user_id for owner in store.facts.find(Owner, platform=platform)),
        frozenset(c.chat for c in store.facts.find(StoredChat, platform=platform, served=True)),
        store.cursors.get(f"{CODE} {platform}") or "",
    )


def decision(store: Store, chat: Channel) -> StoredChat | None:
    return next(iter(store.facts.find(StoredChat, platform=chat.platform, chat=chat.chat)), None)


def decide(store: Store, chat: Channel, served: bool, at: int | None, title: str = "") -> None:
    """Without a time, it is a chat that was turned away and could not be told so."""
    earlier = decision(store, chat)
    named = printable(title, 100) or (earlier.title if earlier else None)
    store.facts.put(StoredChat(chat.platform, chat.chat, served, named, at))


def forget_oldest_strangers(store: Store, platform: str) -> None:
    strangers = store.facts.find(StoredChat, platform=platform, served=False, denied=False)
    for oldest in sorted(strangers, key=lambda c: c.decided_at or 0)[:-MOST_TURNED_AWAY]:
        forget_stranger(store, whole_chat(platform, oldest.chat))


def forget_stranger(store: Store, chat: Channel) -> None:
    place = {"platform": chat.platform, "chat": chat.chat}
    store.facts.delete(StoredChat, **place, served=False, denied=False)


def make_code(store: Store, platform: str) -> None:
    if not store.cursors.get(f"{CODE} {platform}"):
        store.cursors.put(f"{CODE} {platform}", secrets.token_urlsafe(24))


def redeem(store: Store, platform: str, code: str, user_id: str | None) -> bool:
    """Under the lock of all chats, so that only one process can. Nobody's use spends it too."""
    stored = ownership(store, platform)
    if stored.owners or stored.code != code:
        return False
    store.cursors.put(f"{CODE} {platform}", "")
    if user_id:
        store.facts.add(Owner(platform, user_id))
    return True
