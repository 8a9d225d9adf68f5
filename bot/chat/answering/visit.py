"""Reads the pages that a verdict depends on, and stores what they say."""

from bot.chat.answering.record import record_reading, record_site_wide
from bot.chat.answering.sightings import with_reading
from bot.chat.core import Core
from bot.model import Channel
from bot.records import Copy, Sighting
from bot.stories.addresses import home_page
from bot.stories.titles import title_key


async def visit(core: Core, channel: Channel, copy: Copy) -> bool:
    """Return whether what was found unsettled other posts."""
    reading = await core.reader.read(copy.sighting.url)
    return await core.db.write(channel, record_reading, core, channel, copy.id, reading)


async def check_home_page(core: Core, channel: Channel, copy: Copy) -> bool:
    """It unsettles no other post: each one that the result matters to is waiting for it."""
    site_wide = await is_site_wide(core, copy.sighting)
    await core.db.write(channel, record_site_wide, copy.id, site_wide)
    return False


async def is_site_wide(core: Core, sighting: Sighting) -> bool:
    """Whether the title names the site, not a story."""
    home = (await core.reader.read(home_page(sighting.url))).page
    return bool(home and home.title and title_key(home.title) == title_key(sighting.title or ""))


async def look_at(core: Core, sighting: Sighting) -> Sighting:
    """Like `visit`, but stores nothing."""
    return with_reading(sighting, await core.reader.read(sighting.url), core.rules)
