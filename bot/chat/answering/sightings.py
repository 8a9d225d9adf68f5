"""Turns the links of a message, and what a visit found, into sightings. No I/O."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from bot.links import Removal, Rules
from bot.links.scan import find_links
from bot.model import Command, Post, PostedLink, Preview, Reading
from bot.pages.headline import without_site_name
from bot.records import Sighting
from bot.stories.addresses import is_front_page, site
from bot.stories.folding import title_key
from bot.stories.keys import cleaned, derive, key_of_address
from bot.stories.secrecy import holds_secret, is_plain, storable
from bot.stories.titles import is_generic_on
from bot.text import printable

MAX_LINKS = 50
MAX_TITLE = 500


def sightings_in(post: Post, rules: Rules) -> list[Sighting]:
    """A forward's hidden links to a profile or a home page are its signature, and left out."""
    links = post.links[:MAX_LINKS]
    found = sightings_of(links, rules, post.previews)
    if not post.forwarded:
        return found
    in_the_open = {storable(link.url, rules) for link in links if not link.hidden}
    return [
        s
        if s.posted_url in in_the_open
        else s._replace(may_be_signature=rules.is_redirector(s.url))
        for s in found
        if s.posted_url in in_the_open or not is_front_page(s.url)
    ]


def sightings_of(
    links: Iterable[PostedLink], rules: Rules, previews: Sequence[Preview] = ()
) -> list[Sighting]:
    """One for each distinct link that can be cleaned and is not secret, in order."""
    previews_by_key = _by_key(previews, rules)
    found: dict[str, Sighting] = {}
    for link in links:
        if (url := storable(link.url, rules)) is None:
            continue
        if seen := found.get(url):
            found[url] = seen._replace(
                spoiler=seen.spoiler or link.spoiler,
                quoted=seen.quoted and link.quoted,
                implied=seen.implied and link.implied,
            )
        elif new := derive(Sighting(len(found), url, link.spoiler, link.quoted), rules):
            title = _headline(previews_by_key.get(new.posted_key, Preview(url)), new.url)
            titled = derive(new._replace(preview_title=title), rules) if title else None
            found[url] = (titled or new)._replace(implied=link.implied)
    return list(found.values())


def _by_key(previews: Sequence[Preview], rules: Rules) -> dict[int, Preview]:
    """Never by position: some links get no preview, and an old one can outlast an edit. Nor by
    spelling, which a platform may change, as Discord does for youtu.be."""
    links = ((cleaned(preview.url, rules), preview) for preview in previews[:MAX_LINKS])
    return {key_of_address(link.url): preview for link, preview in links if link and preview.title}


def _headline(preview: Preview, url: str) -> str | None:
    title = printable(preview.title or "", MAX_TITLE)
    headline = title and without_site_name(title, preview.site, url)
    if not headline or title_key(headline) == title_key(preview.site or ""):
        return None
    return None if is_generic_on(url, preview.site, headline) else headline


def storable_post(post: Post, rules: Rules) -> Post:
    """A link that may not be written down leaves an empty one, since the post still has it."""

    def checked(link: PostedLink) -> PostedLink:
        return replace(link, url=url) if (url := storable(link.url, rules)) else PostedLink("")

    links = [
        each if is_plain(each.url, rules) else checked(each) for each in post.links[:MAX_LINKS]
    ]
    links += [PostedLink("")] * (len(post.links) - MAX_LINKS)
    previews = [
        replace(preview, url=url)
        for preview in post.previews[:MAX_LINKS]
        if (url := storable(preview.url, rules))
    ]
    return replace(post, links=tuple(links), previews=tuple(previews))


def storable_reading(reading: Reading, rules: Rules) -> Reading:
    """A short link that leads to a secret stays short."""
    page = reading.page
    return replace(
        reading,
        resolved_url=storable(reading.resolved_url, rules),
        landing_url=storable(reading.landing_url, rules),
        declared_url=storable(reading.declared_url, rules),
        page=page and replace(page, picture=storable(page.picture, rules)),
    )


def has_credential(command: Command, rules: Rules) -> bool:
    """Whether anything that was typed after it is a link that may not be written down as it is."""
    typed = " ".join([command.argument, *map(str, (command.options or {}).values())])
    words = {*typed.split(), *(found.url for found in find_links(typed))}
    links = (word for word in words if "=" in word or "/" in word)
    return any(holds_secret(w, rules) or storable(w, rules) not in (w, None) for w in links)


def with_reading(sighting: Sighting, reading: Reading, rules: Rules) -> Sighting:
    """A visit that failed takes nothing away from what an earlier one found."""
    title = reading.page.title if reading.page else None
    visited = sighting._replace(
        visited=True,
        resolved_url=reading.resolved_url or sighting.resolved_url,
        landing_url=reading.landing_url,
        declared_url=reading.declared_url,
        page_title=title,
        site_wide=None if title else sighting.site_wide,
    )
    return derive(visited, rules) or visited


def removals(sighting: Sighting, rules: Rules) -> list[Removal]:
    """What lies between the link as posted and its canonical URL, in order."""
    posted, resolved = cleaned(sighting.posted_url, rules), cleaned(sighting.resolved_url, rules)
    if posted is None:  # stored under rules that took it
        return []
    if resolved is None or resolved.url == posted.url:
        return list(posted.removed)
    hop = Removal(
        "wrapper" if rules.is_redirector(posted.url) else "amp", site(posted.url), "online"
    )
    return [*posted.removed, hop, *resolved.removed]
