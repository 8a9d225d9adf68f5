"""Crashes and races, with real processes."""

from contextlib import AsyncExitStack

import psycopg
import pytest

from bot.chat.answering.deliver import STEPS_AT_ONCE
from tests.support.discord import Discord
from tests.support.faults import fault_run
from tests.support.forked import Forked
from tests.support.platform import eventually

KILLS = 3
PROCESSES = 4
LINKS = 50

pytestmark = pytest.mark.process(forked=True)


async def test_kills_and_failed_calls_lose_and_double_no_sighting(dejalink, platform):
    posts, seconds = (30, 2) if platform.name == "matrix" else (100, 3)  # Synapse is slow
    damage = await fault_run(dejalink, platform, posts=posts, kills=KILLS, seconds=seconds, seed=5)
    assert damage._replace(missing_answers=0) == (0, 0, 0, 0, 0)
    # Telegram has no nonce, so what is under way at a kill is not sent again.
    assert damage.missing_answers <= (KILLS * STEPS_AT_ONCE if platform.name == "telegram" else 0)


async def test_four_processes_on_one_postgres_agree_on_what_was_first(postgres, tmp_path, web):
    """Each process hears every post, and the stand-in ignores nonces: only the database helps."""
    url = postgres.new_database()

    def count(rows):
        with psycopg.connect(url) as connection:
            return connection.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]

    async with Discord() as discord, AsyncExitStack() as stack:
        room = discord.room()
        discord.rest.honours_nonces = False
        env = web.env | discord.env | {"DEJALINK_DATABASE_URL": url}
        for _ in range(PROCESSES):
            process = await stack.enter_async_context(Forked(tmp_path, **env))
            await process.start(DEJALINK_DEFAULT_MODE="always")
        await eventually(lambda: discord.gateway.readies == PROCESSES, 60)
        posts = {
            link: [await discord.post(room, person, link) for person in ("ana", "ben")]
            for link in (f"https://news.example/{number}" for number in range(LINKS))
        }
        await eventually(lambda: len(discord.sent) >= 2 * LINKS, 120)
        await eventually(lambda: not count("post WHERE due_at IS NOT NULL"), 60)

    assert (count("link"), count("sighting"), len(discord.sent)) == (LINKS, 2 * LINKS, 2 * LINKS)
    for link, (first, repeat) in posts.items():
        assert [sent.text for sent in discord.answers(room, first)] == [f"{link} · new here"]
        (answer,) = discord.answers(room, repeat)
        assert answer.links == [link, discord.jump(room, first)]
