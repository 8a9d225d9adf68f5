"""The benchmark's floods, small and untimed: the other chats are served all the same."""

import asyncio

import pytest

from tests.support.discord import Discord
from tests.support.floods import FLOODS, Bystanders, Flooder, HostileWeb
from tests.support.forked import Forked
from tests.support.platform import eventually
from tests.support.postgres import free_port
from tests.support.telegram import Telegram


@pytest.mark.slow
@pytest.mark.parametrize("kind", [Telegram, Discord], ids=lambda kind: kind.name)
async def test_floods_in_other_chats_leave_no_shortener_unresolved(kind, tmp_path):
    async with kind() as platform, HostileWeb() as web, Forked(tmp_path, **web.env) as dejalink:
        flooders = [Flooder(platform, dejalink) for _ in FLOODS]
        bystanders = Bystanders(platform, dejalink, port := free_port())
        await dejalink.start(**platform.env, DEJALINK_HEALTH_LISTEN=str(port))
        await platform.connected()
        await platform.command(platform.room(), "ana", "/help")

        async def floods():
            await asyncio.gather(*(f(who, 0.1) for f, who in zip(FLOODS, flooders, strict=True)))
            await eventually(
                lambda: dejalink.count("sighting WHERE posted_url LIKE '%slow%'") == 100
            )

        for happening in (floods(), asyncio.sleep(0)):
            watched = await bystanders.watch(happening, every=0.3)
            assert watched.waits and not watched.unresolved
            assert watched.slowest_health < float("inf")
    assert "Could not" not in dejalink.log
