"""How forgotten things are named, and kept from coming back."""

from itertools import combinations

from bot.model import FOREVER, MINUTE, Channel
from bot.records import Sighting, StoredPost, Tombstone
from bot.store import Store
from bot.stories.addresses import split
from bot.stories.keys import digest, keys_ever_of

EVERYTHING = "all"
SOME_ADDRESS = "some address"  # keeps nothing out, but says to look for spellings and sites
PARAMETERS_TRIED = 8


def author(author_id: str) -> str:
    return f"author {author_id}"


def message(message_id: str | None) -> str:
    return f"post {message_id}"


def copied(message_id: str | None) -> str:
    """Keeps a member's post that a webhook sent again from being stored as the webhook's."""
    return f"post {message_id} copied"


def moment(post: StoredPost) -> str:
    """Names a post where an export and the bot give it different ids."""
    return f"moment {post.posted_at}"


def whole_post(post: StoredPost) -> str:
    if post.album:
        return f"post of album {post.album}"
    return moment(post) if post.message_id is None else message(post.message_id)


def address(key: int) -> str:
    return f"address {key}"


def spelling(url: str) -> str:
    """Unlike an address key, this outlasts a change of rules."""
    return f"spelling {digest(url)}"


def site(domain: str) -> str:
    return f"site {digest(domain)}"


def domains_of(sighting: Sighting) -> set[str]:
    """Its host as it was written and where it led, and each domain above those."""
    urls = filter(None, (sighting.posted_url, sighting.url, sighting.landing_url))
    hosts = [split(url.lower()).host.rstrip(".").split(".") for url in urls]
    return {".".join(labels[start:]) for labels in hosts for start in range(len(labels) - 1)}


def _under_other_rules(sighting: Sighting) -> set[str]:
    """How it was written, and its earlier keys, also with one or two removed parameters kept."""
    page, mark, fragment = sighting.url.partition("#")
    kept = page.partition("?")[2].split("&")
    posted = sighting.posted_url.partition("#")[0].partition("?")[2].split("&")
    removed = [each for each in posted if each and each not in kept][:PARAMETERS_TRIED]
    page += "&" if "?" in page else "?"
    return {spelling(sighting.posted_url), spelling(sighting.url)} | {
        address(key)
        for count in (0, 1, 2)
        for more in combinations(removed, count)
        for key in keys_ever_of(f"{page}{'&'.join(more)}{mark}{fragment}")
    }


def link_in_post(post: StoredPost, sighting: Sighting) -> str:
    return f"{whole_post(post)} {digest(sighting.posted_url)}"


def names_a_message(tombstone: Tombstone) -> bool:
    return tombstone.subject.startswith("post ")


def just_after(post: StoredPost) -> int:
    """An `until` for a tombstone on one post. An export may date it a little differently."""
    return post.posted_at + MINUTE


def put(store: Store, channel: Channel, subject: str, until: int) -> None:
    merge(store, Tombstone(channel.platform, channel.chat, channel.id, subject, until))


def merge(store: Store, new: Tombstone) -> None:
    """The wider of it and the stored one holds, except that a later decision lifts an opt-out."""
    old = store.tombstones.get(*new[:4]) or new
    first, last = sorted((old, new), key=lambda each: each.made_at or 0)
    is_lifted = first.until == FOREVER and last.made_at is not None
    store.tombstones.put(last if is_lifted else last._replace(until=max(old.until, new.until)))


def not_forgotten(
    store: Store, channel: Channel, post: StoredPost, sightings: list[Sighting]
) -> list[Sighting] | None:
    """The sightings that may be stored, or None if the whole post must stay out."""

    def covering(subjects: set[str]) -> set[str]:
        found = store.tombstones.find(channel, subjects)
        return {subject for subject, until in found.items() if post.posted_at < until}

    whole = {EVERYTHING, author(post.author_id), message(post.message_id), whole_post(post)}
    if post.message_id is None:
        whole.add(moment(post))
    if post.automated:
        whole.add(copied(post.message_id))
    each = [{*map(address, s.addresses), link_in_post(post, s)} for s in sightings]
    if (found := covering(whole.union([SOME_ADDRESS], *each))) & whole:
        return None
    kept = [s for s, subjects in zip(sightings, each, strict=True) if found.isdisjoint(subjects)]
    if SOME_ADDRESS not in found:
        return kept
    return [s for s in kept if not covering({*_under_other_rules(s), *map(site, domains_of(s))})]
