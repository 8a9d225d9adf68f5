"""How forgotten things are named, and kept from coming back."""

from bot.chat.answering.sightings import digest
from bot.model import Channel
from bot.records import Mark, Sighting, StoredPost
from bot.store import Store

EVERYTHING = "all"


def author(author_id: str) -> str:
    return f"author {author_id}"


def post(message_id: int) -> str:
    return f"post {message_id}"


def moment(posted_at: int) -> str:
    """Names a post where an export and the bot give it different ids."""
    return f"moment {posted_at}"


def address(key: int) -> str:
    return f"address {key}"


def link_in_post(message_id: int, sighting: Sighting) -> str:
    """Unlike an address key, this outlasts a change of rules."""
    return f"{post(message_id)} {digest(sighting.posted_url)}"


def names_a_message(mark: Mark) -> bool:
    return mark.subject.startswith("post ")


def in_channel(channel: Channel, subject: str, until: int) -> Mark:
    return Mark(channel.platform, channel.space, channel.id, subject, until)


def in_space(channel: Channel, subject: str, until: int) -> Mark:
    return Mark(channel.platform, channel.space, "", subject, until)


def not_forgotten(
    store: Store, channel: Channel, new: StoredPost, sightings: list[Sighting]
) -> list[Sighting] | None:
    """The sightings that may be stored, or None if the whole post must stay out."""
    message_id, posted_at = new.message_id, new.posted_at
    whole = [EVERYTHING, author(new.author_id), post(message_id)]
    if message_id < 0:
        whole.append(moment(posted_at))
    each = [
        {address(s.posted_key), address(s.address_key), link_in_post(message_id, s)}
        for s in sightings
    ]
    found = store.marks.find(channel, set(whole).union(*each))
    covering = {subject for subject, until in found.items() if posted_at < until}
    if covering.intersection(whole):
        return None
    return [s for s, subjects in zip(sightings, each, strict=True) if covering.isdisjoint(subjects)]
