"""The digest, through each real adapter."""

import time

import pytest

from bot.chat.answering import asking
from bot.model import MINUTE, now
from bot.runtime.clock import Clock
from tests.support.platform import eventually

LINK, OTHER = "https://news.example/tides", "https://news.example/ferries"


@pytest.fixture
def soon(monkeypatch):
    """A command that sets a digest, and a function that brings its time."""
    monkeypatch.setattr(asking, "PAUSE", 0)
    monkeypatch.setattr("bot.chat.inbox.serving.SWEEP_EVERY", 0.05)
    command = time.strftime("/settings digest daily %H:%M", time.gmtime(time.time() + 240))
    return command, lambda: monkeypatch.setattr(Clock, "now", lambda _: now() + 5 * MINUTE)


def digests(platform):
    return [sent for sent in platform.sent if sent.text.startswith("Daily digest")]


async def test_a_digest_comes_silently_with_its_threads_stories_and_loses_what_is_erased(
    platform, bot, room, soon
):
    command, bring_its_time = soon
    await platform.command(room, "admin", command)
    first = await platform.post(room, "ana", LINK)
    await platform.post(room, "ben", LINK)
    await platform.post(
        platform.thread(room), "cy", f"A general topic: ||{OTHER}||"
    )  # their titles
    await bot.settled(3)
    bring_its_time()
    (digest,) = await eventually(lambda: digests(platform))
    assert (digest.room, digest.reply_to, digest.previews) == (room, None, False)
    assert digest.silent and "2 stories" in digest.text and "posted 2 times" in digest.text
    assert digest.links[:2] == [LINK, platform.jump(room, first)]
    assert OTHER in "".join(digest.spoilers)
    await platform.command(room, "cy", "/forget me")
    await eventually(lambda: digest.deleted or OTHER not in digest.text)
    assert len(digests(platform)) == 1 and digest.deleted == (platform.name == "matrix")


@pytest.mark.needs("channel forwards")
async def test_a_broadcast_channel_cannot_be_given_one(platform, bot, room, soon):
    command, bring_its_time = soon
    for place in platform.room("channel"), room:
        await platform.post(place, "admin", command)
        await platform.post(place, "admin", LINK)
    await bot.settled(2)
    bring_its_time()
    assert [digest.room for digest in await eventually(lambda: digests(platform))] == [room]
    assert bot.dejalink.count("channel WHERE settings LIKE '%digest%'") == 1


@pytest.mark.needs("scope", "permissions")
async def test_a_servers_digest_goes_to_its_channels_and_no_thread(platform, bot, room, soon):
    command, bring_its_time = soon
    other = platform.sibling(room, "general")
    await platform.command(room, "admin", command.replace("digest", "server digest"))
    await platform.post(platform.thread(room), "ana", LINK)
    await platform.post(platform.thread(room, private=True), "ana", f"{LINK}/private")
    await platform.post(other, "ben", OTHER)
    await bot.settled(3)
    bring_its_time()
    await eventually(lambda: len(digests(platform)) == 2)
    told = {digest.room: digest.links[::2] for digest in digests(platform)}
    assert told == {room: [LINK], other: [OTHER]}


@pytest.mark.needs("scope", "permissions")
async def test_a_channel_whose_history_a_member_may_not_read_gets_none(platform, bot, room, soon):
    command, bring_its_time = soon
    await platform.hide_history(room, "ben")
    await platform.command(room, "admin", command.replace("digest", "server digest"))
    await platform.post(room, "ana", LINK)
    await bot.settled(1)
    await platform.post(other := platform.sibling(room, "general"), "ana", OTHER)  # told last
    await bot.settled(2)
    bring_its_time()
    assert [digest.room for digest in await eventually(lambda: digests(platform))] == [other]
