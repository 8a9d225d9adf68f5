"""/backfill: quietly records a channel's or a server's history, as far back as its window."""

from dataclasses import replace
from functools import partial

from bot.chat.commands.call import Call
from bot.chat.importing import Importer, Tally
from bot.chat.preferences import Mode
from bot.model import Fetch, Post
from bot.ports import Ability, Caveat, Fetched, Refused, TryLater
from bot.runtime.retry import retry
from bot.text import Message
from bot.wording import commands as words
from bot.wording.introductions import CAVEATS
from bot.wording.phrases import Refusal, Typed


async def backfill(call: Call) -> Message:
    here, server = call.command.channel, call.for_server
    if Ability.HISTORY not in call.platform.abilities:
        raise Refusal(words.NO_HISTORY)
    if not call.by_admin:
        raise Refusal(words.ONLY_ADMINS_BACKFILL)
    if not server and call.prefs.mode is Mode.OFF:
        raise Refusal(words.SWITCHED_OFF(command=Typed("settings mode auto")))
    if not server and Ability.HISTORY not in call.platform.info(here).abilities:
        raise Refusal(CAVEATS[Caveat.CANNOT_READ_HISTORY])
    if here.chat in call.backfilling:
        raise Refusal(words.ALREADY_READING)

    call.backfilling.add(here.chat)
    try:
        whole = await _read(call, Fetch(here, whole_chat=server), tally := Tally())
    finally:
        call.backfilling.discard(here.chat)
    done = words.BACKFILLED(messages=tally.messages, links=tally.links, repeats=tally.repeats)
    return call.voice.say(done, *([] if whole else [words.BACKFILL_CUT_SHORT]))


async def _read(call: Call, fetch: Fetch, tally: Tally) -> bool:
    """False if the platform stopped giving its history. Each page has a turn of its own."""
    core, whole = call.core, True
    prefs = await core.db.read(core.preferences, fetch.channel)
    if prefs.mode is Mode.OFF and not fetch.whole_chat:
        return True
    fetch = replace(fetch, since=max(core.kept_since, core.clock.now() - prefs.window))
    while True:
        try:
            turn = partial(call.in_turn, fetch.channel, partial(_import_page, call, fetch, tally))
            page = await retry(turn, attempts=3, clock=core.clock)
        except (Refused, TryLater):
            return False
        for channel in (event for event in page.events if isinstance(event, Fetch)):
            whole &= await _read(call, channel, tally)
        if page.rest is None:
            return whole
        fetch = replace(fetch, ref=page.rest)


async def _import_page(call: Call, fetch: Fetch, tally: Tally) -> Fetched:
    page = await call.platform.fetch(fetch)
    async with Importer(call.core, tally, from_file=False) as importer:
        for post in (event for event in page.events if isinstance(event, Post)):
            await importer.add(post)
    return page
