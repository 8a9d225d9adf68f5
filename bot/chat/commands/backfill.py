"""/backfill: quietly records a channel's history, as far back as its window."""

from collections.abc import AsyncIterator, Callable

from bot.chat.answering.answer import plural
from bot.chat.core import Core
from bot.chat.importing import Importer, Tally
from bot.chat.preferences import Mode, Preferences
from bot.model import Post, Request, now
from bot.text import Reply, code, say


async def run(core: Core, request: Request, history: Callable[[int], AsyncIterator[Post]]) -> Reply:
    if not request.admin:
        return say("Only an admin can backfill a channel.")
    prefs = await core.db.read(Preferences.load, request.channel, core.default_mode)
    if prefs.mode is Mode.OFF:
        return say("I store nothing here. Send ", code("/settings mode auto"), " first.")
    tally = Tally()
    async with Importer(core, tally, from_file=False) as importer:
        async for post in history(max(0, now() - prefs.window)):
            await importer.add(post)
    return say(
        f"Backfill done. Read {plural(tally.messages, 'message')} and added "
        f"{plural(tally.links, 'link')}, with {plural(tally.repeats, 'repeat')} among them."
    )
