"""The bot's recent public lists of posts, remembered so that an erased post can leave them too."""

from dataclasses import dataclass

from bot.model import DAY, Channel
from bot.records import ListEntry, SentList, StoredPost
from bot.store import Store
from bot.text import Message

KEPT_FOR = 7 * DAY


@dataclass(frozen=True, slots=True, kw_only=True)
class PostList(Message):
    """A reply that tells of stored posts."""

    shown: tuple[tuple[Channel, StoredPost], ...]  # those whose links or authors it gives
    counted: tuple[StoredPost, ...] = ()  # those that it only draws on
    # The argument of /stories, or the digest's period, that makes it again. Without one it is
    # deleted instead: what a member searched for or checked is message text, and is not kept.
    request: str = ""


def remember(store: Store, sent: SentList, listed: PostList) -> None:
    """In place of what that message listed before."""
    posts = {post.id: post for post in (*listed.counted, *(post for _, post in listed.shown))}
    forget_list(store, sent)
    # One may have been erased or edited while the list was on its way.
    current = {post_id: store.posts.get(post_id) for post_id in posts}
    changed = any(
        not (now and now.author_id and now.edited_at == posts[post_id].edited_at)
        for post_id, now in current.items()
    )
    if posts:
        store.facts.add(sent._replace(due_at=sent.sent_at if changed else None))
    for post_id in posts:
        store.facts.add(ListEntry(*sent[:4], post_id))


def forget_list(store: Store, sent: SentList) -> None:
    for kind in SentList, ListEntry:
        store.facts.delete(kind, **key_of(sent))


def key_of(sent: SentList) -> dict[str, str]:
    return dict(zip(ListEntry._fields, sent[:4], strict=False))


def drop_old_lists(store: Store, now: int) -> None:
    for sent in store.facts.find(SentList):
        if sent.sent_at < now - KEPT_FOR:
            forget_list(store, sent)
