"""/backfill: quietly records a channel's or a server's history, as far back as its window."""

from bot.chat.core import Core
from bot.chat.importing import Importer, Tally
from bot.chat.preferences import Mode, Preferences
from bot.model import Channel, Request
from bot.ports import Ability, Caveat, Extras, Refused, TryLater
from bot.text import Reply
from bot.wording import commands as words
from bot.wording.introductions import CAVEATS
from bot.wording.phrases import Refusal, Typed
from bot.wording.voice import Voice


async def backfill(
    core: Core,
    extras: Extras,
    request: Request,
    prefs: Preferences,
    voice: Voice,
    backfilling: set[str],
    server: bool = False,
) -> Reply:
    here = request.channel
    server = server and request.server_admin is not None
    if Ability.HISTORY not in extras.abilities(None):
        raise Refusal(words.NO_HISTORY)
    if not (request.server_admin if server else request.admin):
        raise Refusal(words.ONLY_ADMINS_BACKFILL)
    if not server and prefs.mode is Mode.OFF:
        raise Refusal(words.SWITCHED_OFF(command=Typed("settings mode auto")))
    if not server and Ability.HISTORY not in extras.abilities(here):
        raise Refusal(CAVEATS[Caveat.CANNOT_READ_HISTORY])
    if here.space in backfilling:
        raise Refusal(words.ALREADY_READING)

    tally, whole = Tally(), True
    backfilling.add(here.space)
    try:
        async with Importer(core, tally, from_file=False) as importer:
            if server:
                async for channel in extras.channels_in(here.space, _since(core, prefs)):
                    whole &= await _read(core, extras, importer, channel)
            else:
                whole = await _read(core, extras, importer, here)
    except (Refused, TryLater):
        whole = False
    finally:
        backfilling.discard(here.space)
    done = words.BACKFILLED(messages=tally.messages, links=tally.links, repeats=tally.repeats)
    return voice.say(done, *([] if whole else [words.BACKFILL_CUT_SHORT]))


async def _read(core: Core, extras: Extras, importer: Importer, channel: Channel) -> bool:
    """False if the platform stopped giving its history."""
    prefs = await core.db.read(core.preferences, channel)
    try:
        if prefs.mode is not Mode.OFF:
            async for post in extras.history(channel, _since(core, prefs)):
                await importer.add(post)
    except (Refused, TryLater):
        return False
    return True


def _since(core: Core, prefs: Preferences) -> int:
    return max(core.kept_since, core.clock.now() - prefs.window)
