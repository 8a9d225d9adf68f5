"""A busy spell in a platform's chats, with the bot and its reader killed and calls failing."""

import asyncio
import random
import signal
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

import psutil

from tests.support.platform import eventually
from tests.support.processes import family

POSTS_PER_ROOM = 10  # well within Telegram's 20 answers a minute
FAILURES = (429, 500, 502, 503)


class Damage(NamedTuple):
    lost_sightings: int
    doubled_sightings: int
    missing_answers: int
    doubled_answers: int
    wrong_answers: int


async def fault_run(dejalink, platform, *, posts, kills, seconds, seed):
    """Every post has a tracker, so each is due one answer; about half repeat an earlier one."""
    chance = random.Random(seed)
    rooms = [platform.room() for _ in range(posts // POSTS_PER_ROOM)]
    posted = []  # room, message id, link
    kill_after = set(chance.sample(range(1, posts), kills))
    due_kills = asyncio.Queue()

    async def chatter():
        for number in range(posts):
            room = rooms[number % len(rooms)]
            link = f"https://news.web.example/{chance.randrange(POSTS_PER_ROOM // 2)}"
            posted.append((room, await platform.post(room, "ana", f"{link}?fbclid={number}"), link))
            if chance.random() < 0.05:
                platform.fail(chance.choice(FAILURES))
            if number in kill_after:
                due_kills.put_nowait(chance.uniform(0, 0.5))
            await asyncio.sleep(chance.uniform(0, 2 * seconds / posts))

    async def killer():
        for _ in range(kills):
            await asyncio.sleep(await due_kills.get())
            for reader in family(dejalink.process.pid)[1:]:  # first the page reader alone
                with suppress(psutil.NoSuchProcess):
                    reader.kill()
            await asyncio.sleep(chance.uniform(0, seconds / kills / 2))
            await dejalink.stop(signal.SIGKILL)
            # Or Discord's ration of sessions would make the 61st start wait.
            dejalink.change("DELETE FROM cursor WHERE name LIKE '%identifies%'")
            await dejalink.start(**platform.env)
            await platform.connected()

    await dejalink.start(**platform.env)
    await platform.connected()
    await asyncio.gather(chatter(), killer())

    with suppress(AssertionError):  # what never comes is counted as damage
        await eventually(lambda: dejalink.count("post") >= posts, 120)
        await eventually(lambda: not dejalink.count("inbox"), 120)
        await eventually(lambda: not dejalink.count("post WHERE due_at IS NOT NULL"), 120)
    await dejalink.stop()
    return _damage(dejalink, platform, posted)


def _damage(dejalink, platform, posted):
    stored = Counter(
        dejalink.query(
            "SELECT platform || ':' || name, message_id FROM sighting "
            "JOIN post ON post.id = post_id JOIN channel ON channel.id = channel_id"
        )
    )
    copies, answers, wrong, firsts = [], [], 0, {}
    for room, message_id, link in posted:
        copies.append(stored[platform.channel_name(room), str(message_id)])
        answers.append(len(sent := platform.answers(room, message_id)))
        first = firsts.setdefault((room, link), message_id)
        right = [link] if first == message_id else [link, platform.jump(room, first)]
        wrong += bool(sent) and sent[-1].links != right
    return Damage(
        copies.count(0),
        sum(count > 1 for count in copies),
        answers.count(0),
        sum(count > 1 for count in answers),
        wrong,
    )
