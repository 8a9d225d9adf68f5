"""The shelf as a file: text, JSON, an Atom feed or a web page."""

import base64
import hashlib
import json
import re
import uuid
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import click
from babel import Locale
from babel.dates import format_date
from jinja2 import Environment, PackageLoader, StrictUndefined

from adapters.terminal.platform import CHANNEL
from adapters.terminal.render import render
from bot.chat.commands.shelving import Query, Shelf, read_shelf
from bot.chat.commands.stories import entry_forms, heading, parse, query_for
from bot.chat.core import Core
from bot.chat.preferences import Preferences
from bot.cli.opening import channel_named, channels_with_posts, list_names
from bot.cli.streams import writing_to
from bot.errors import UserError
from bot.pages.metadata import MAX_SUMMARY, MAX_TITLE, absolute
from bot.stories.addresses import site
from bot.stories.shelf import Story
from bot.text import Term, printable
from bot.wording import shelf as wording
from bot.wording.introductions import TERMS
from bot.wording.voice import Voice

_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")


async def write_shelf(
    core: Core, name: str | None, typed: str, form: str, output: str, authors: bool, pictures: bool
) -> None:
    if name:
        channels = [await core.db.read(channel_named, name)]
    else:
        channels = await core.db.read(channels_with_posts)
    channel = channels[0].channel if len(channels) == 1 else CHANNEL
    if len(channels) > 1 and (form, output) != ("text", "-"):
        raise UserError(f"Choose a shelf. Add --channel with: {list_names(channels)}.")
    prefs, given = await core.db.read(core.preferences, channel), parse(typed)
    query = query_for(prefs, str(given.get("period")), str(given["words"]), "top" in given)
    shelf = await read_shelf(core, None, prefs, query)
    shelf = shelf if authors else replace(shelf, stories=[*map(_without_names, shelf.stories)])
    with writing_to(output, "utf-8") as out:
        out.write(_shelf_file(form, shelf, query, prefs, core.clock.now(), pictures))
    if len(channels) > 1:
        click.echo(f"\nFor another shelf, add --channel with: {list_names(channels)}", err=True)


def _without_names(story: Story) -> Story:
    copies = (copy._replace(post=copy.post._replace(author_name="")) for copy in story.copies)
    return replace(story, copies=tuple(copies))


def _shelf_file(
    form: str, shelf: Shelf, query: Query, prefs: Preferences, now: int, pictures: bool
) -> str:
    """Text is for the operator, and so in English. A feed or a page is in the chat's language."""
    channel, voice = prefs.channel, Voice() if form == "text" else Voice(prefs["language"])
    (about,) = render((heading(query, shelf, voice),), hide_spoilers=True)
    if form == "text":
        in_full = (next(entry_forms(story, shelf, channel, voice, now)) for story in shelf.stories)
        blocks = ("\n".join(render(entry, hide_spoilers=True)) for entry in in_full)
        return "\n\n".join([f"{channel.name} · {about}", *blocks]) + "\n"

    stories = shelf.stories if query.top else reversed(shelf.stories)
    facts = {
        "channel": channel.name,
        "title": _words(None if channel.private else channel.title) or "dejalink",
        "made_at": _time(now),
        "links_read": shelf.links_read,
        "stories": [_entry(story, shelf) for story in stories],
    }
    if form == "json":
        return json.dumps(facts, ensure_ascii=False, indent=2) + "\n"

    locale = Locale.parse(voice.language, sep="-")
    templates = Environment(
        loader=PackageLoader("bot.cli"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {
        "say": voice.plain,
        "day": lambda time: format_date(datetime.fromisoformat(time), locale=locale),
        "urn": lambda name: uuid.uuid5(uuid.NAMESPACE_URL, name).urn,
        "css": lambda text: re.sub(r"[^\w:/.?=%-]", lambda c: f"\\{ord(c[0]):x} ", text),
        "sha256": lambda text: base64.b64encode(hashlib.sha256(text.encode()).digest()).decode(),
    }
    page = templates.get_template(f"shelf.{form}").render(
        facts,
        heading=about,
        language=voice.language,
        direction=locale.text_direction,
        wording=wording,
        spoiler=TERMS[Term.SPOILER],
        pictures=pictures,
    )
    return _NOT_IN_XML.sub("", page)


def _entry(story: Story, shelf: Shelf) -> dict[str, Any]:
    """Of a spoiler, nothing but that it is one: the jump or the site would tell what it hides."""
    if story.spoiler:
        return {"spoiler": True}
    post, link, page = story.first.post, story.best.sighting, story.best.page
    return {
        "spoiler": False,
        "url": link.with_anchor,
        "site": site(link.url),
        "title": _words(story.title),
        "summary": _words(page.summary if page else None, MAX_SUMMARY),
        # An imported file can put anything in these two.
        "picture": absolute(page.picture if page else None, link.url),
        "jump": absolute(post.jump(shelf.channels[post.channel_id]), link.url),
        "posted_at": _time(story.first.seen_at),
        "times_posted": story.times_posted,
        "author": _words(post.author_name),
    }


def _words(text: str | None, limit: int = MAX_TITLE) -> str | None:
    return printable(text or "", limit) or None


def _time(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds // 1000, UTC).isoformat()
