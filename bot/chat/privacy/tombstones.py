"""How forgotten things are named, and kept from coming back."""

from bot.chat.preferences.inheritance import server_scope
from bot.model import MINUTE, Channel
from bot.records import Sighting, StoredPost, Tombstone
from bot.store import Store
from bot.stories.keys import digest

EVERYTHING = "all"


def author(author_id: str) -> str:
    return f"author {author_id}"


def message(message_id: str | None) -> str:
    return f"post {message_id}"


def moment(post: StoredPost) -> str:
    """Names a post where an export and the bot give it different ids."""
    return f"moment {post.posted_at}"


def whole_post(post: StoredPost) -> str:
    if post.album:
        return f"post of album {post.album}"
    return moment(post) if post.message_id is None else message(post.message_id)


def address(key: int) -> str:
    return f"address {key}"


def link_in_post(post: StoredPost, sighting: Sighting) -> str:
    """Unlike an address key, this outlasts a change of rules."""
    return f"{whole_post(post)} {digest(sighting.posted_url)}"


def names_a_message(tombstone: Tombstone) -> bool:
    return tombstone.subject.startswith("post ")


def just_after(post: StoredPost) -> int:
    """An `until` for a tombstone on one post. An export may date it a little differently."""
    return post.posted_at + MINUTE


def put(store: Store, channel: Channel, subject: str, until: int, *, in_chat: bool = False) -> None:
    if in_chat:  # so that the chat is known, and erased, even if it holds nothing else
        store.channels.save(server_scope(channel))
    place = "" if in_chat else channel.id
    store.tombstones.put(Tombstone(channel.platform, channel.chat, place, subject, until))


def not_forgotten(
    store: Store, channel: Channel, post: StoredPost, sightings: list[Sighting]
) -> list[Sighting] | None:
    """The sightings that may be stored, or None if the whole post must stay out."""
    whole = {EVERYTHING, author(post.author_id), message(post.message_id), whole_post(post)}
    if post.message_id is None:
        whole.add(moment(post))
    each = [{*map(address, s.addresses), link_in_post(post, s)} for s in sightings]
    found = store.tombstones.find(channel, whole.union(*each))
    covering = {subject for subject, until in found.items() if post.posted_at < until}
    if covering & whole:
        return None
    return [s for s, subjects in zip(sightings, each, strict=True) if covering.isdisjoint(subjects)]
