"""Nine floods in one chat and two of many chats, and what they cost other chats."""

import asyncio
import json
import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import closing

from bot.model import Channel
from tests.support.floods import FLOODS, Bystanders, Flooder, HostileWeb
from tests.support.postgres import free_port
from tests.support.process import Dejalink
from tools.benchmarks import imports
from tools.benchmarks.history import fill_channel, fill_channels

SIZE = 10  # times the size at which a flood is written
EVERY = 0.1  # seconds between shorteners
WARM_UP, CALM = 0.5, 1.5  # seconds
# Seconds for which a flood is watched at least. The longer time is for those that leave the bot
# with work after they are sent: a visit gives up after 10.
BRIEFLY, AT_LENGTH = 4, 12
LEAVE_WORK = {"heavy_pages", "slow_links", "searches", "repeats_then_an_edit", "slow_checks"}
LEAVE_WORK |= {"strangers", "digests"}
DIGESTS_WATCHED = 60  # seconds; at a question a second for each story, they take far longer


class FlooderWithHistory(Flooder):
    async def prepare(self, flood, size):
        """Before the bot starts."""
        match flood:
            case "searches":
                await self._fill(round(10_000 * size))
            case "long_forget":
                await self._fill(round(1000 * size))
            case "digests":
                rooms = [self.platform.room() for _ in range(round(100 * size))]
                await fill_channels(self.dejalink.database, [*map(self._channel, rooms)], 10)
                await self._make_the_posts_real(rooms)
            case "import_beside":
                imports.write_export(self.dejalink.folder, "telegram", round(2000 * size))

    async def _make_the_posts_real(self, rooms):
        """Or the bot would ask about them, and find them gone."""
        with closing(sqlite3.connect(self.dejalink.database)) as database, database:
            for number, room in enumerate(rooms * 10, 2):  # as their rows are numbered
                message_id = await self.platform.post(room, "ana", "no link")
                update = "UPDATE post SET message_id = ? WHERE id = ?"
                database.execute(update, (str(message_id), number))

    def _channel(self, room):
        name = self.platform.channel_name(room).partition(":")[2]
        return Channel(self.platform.name, name, str(getattr(room, "guild", name)))

    async def _fill(self, posts):
        author_id = str(self.platform.user("mal", False)["id"])
        await fill_channel(self.dejalink.database, self._channel(self.room), author_id, posts)

    async def until_digests_are_due(self):
        """All of them, at the start of the next minute."""
        due = (time.time() + 62) // 60 * 60
        settings = json.dumps({"digest": time.strftime("daily %H:%M", time.gmtime(due))})
        self.dejalink.change(
            f"UPDATE channel SET settings = '{settings}' "
            "WHERE id IN (SELECT channel_id FROM post WHERE author_id = '7')"
        )
        await asyncio.sleep(due - time.time())

    async def digests(self, size):
        await asyncio.sleep(DIGESTS_WATCHED * min(1, size / SIZE))
        sent = sum(each.text.startswith("Daily digest") for each in self.platform.sent)
        assert sent, "no digest was sent"
        print(f"{sent} of {round(100 * size):,} digests were sent meanwhile")

    async def long_forget(self, size):
        async def chatter():
            for _ in range(100):
                await self._post(["no link"])

        forget = self.platform.command(self.room, "mal", "/forget me")
        reply, _ = await asyncio.gather(forget, chatter())
        assert f"{round(1000 * size):,} posts" in reply.text, reply.text

    async def import_beside(self, size):
        done = await self.dejalink.cli("import", imports.FILE)
        assert f"{round(2000 * size) // 4:,} links added" in done.stdout, done.stdout + done.stderr


NAMES = (
    *(flood.__name__ for flood in FLOODS),
    "long_forget",
    "import_beside",
    "strangers",
    "digests",
)


async def run(kind, flood, options):
    size, at_least = SIZE * options.scale, AT_LENGTH if flood in LEAVE_WORK else BRIEFLY
    with tempfile.TemporaryDirectory() as folder:
        async with kind() as platform, HostileWeb() as web, Dejalink(folder, **web.env) as dejalink:
            flooder = FlooderWithHistory(platform, dejalink)
            bystanders = Bystanders(platform, dejalink, port := free_port())
            await flooder.prepare(flood, size)
            if flood == "strangers":
                owner = f"{platform.name}:{platform.user('admin')['id']}"
                dejalink.env |= {"DEJALINK_ALLOWED_CHATS": "", "DEJALINK_OWNERS": owner}
            await dejalink.start(**platform.env, DEJALINK_HEALTH_LISTEN=str(port))
            await platform.connected()
            for room in bystanders.places if flood == "strangers" else ():
                await platform.command(room, "admin", "/allow")
            # The first answers are slow, and would raise the calm.
            await bystanders.watch(asyncio.sleep(WARM_UP), every=EVERY)
            calm = await bystanders.watch(asyncio.sleep(CALM), every=EVERY)
            if flood == "digests":
                await flooder.until_digests_are_due()
            watching = asyncio.sleep(at_least * min(1, options.scale))
            during = asyncio.gather(getattr(flooder, flood)(size), watching)
            return calm, await bystanders.watch(during, every=EVERY)


def p95(waits):
    if len(waits) < 2:
        return max(waits, default=float("inf"))
    return statistics.quantiles(waits, n=20, method="inclusive")[-1]


def main(options):
    if unknown := set(options.floods).difference(NAMES):
        sys.exit(f"No flood {', '.join(unknown)}. There are: {', '.join(NAMES)}.")
    for kind in options.platforms:
        for flood in options.floods or NAMES:
            try:
                calm, flooded = asyncio.run(run(kind, flood, options))
            except AssertionError as error:  # that is this flood's result, and the rest can go on
                print(f"{kind.name}, {flood}: FAILED: {error}")
                continue
            print(
                f"{kind.name}, {flood}: p95 up {p95(flooded.waits) - p95(calm.waits):.2f} s "
                f"from {p95(calm.waits):.2f}, "
                f"slowest of {len(flooded.waits)} {max(flooded.waits, default=0):.2f} s, "
                f"{flooded.unresolved} unresolved, "
                f"slowest /health {flooded.slowest_health:.2f} s, "
                f"peak {flooded.peak_megabytes:.0f} MB"
            )
