"""Nine floods in one chat and one of strangers' chats, and what they cost other chats."""

import asyncio
import statistics
import sys
import tempfile

from bot.model import Channel
from tests.support.floods import FLOODS, Bystanders, Flooder, HostileWeb
from tests.support.postgres import free_port
from tests.support.process import Dejalink
from tools.benchmarks import imports
from tools.benchmarks.history import fill_channel

SIZE = 10  # times the size at which a flood is written
EVERY = 0.1  # seconds between shorteners
WARM_UP, CALM = 0.5, 1.5  # seconds
# Seconds for which a flood is watched at least. The longer time is for those that leave the bot
# with work after they are sent: a visit gives up after 10.
BRIEFLY, AT_LENGTH = 4, 12
LEAVE_WORK = {"heavy_pages", "slow_links", "searches", "repeats_then_an_edit", "slow_checks"}
LEAVE_WORK |= {"strangers"}


class FlooderWithHistory(Flooder):
    async def prepare(self, flood, size):
        """Before the bot starts."""
        match flood:
            case "searches":
                await self._fill(round(10_000 * size))
            case "long_forget":
                await self._fill(round(1000 * size))
            case "import_beside":
                imports.write_export(self.dejalink.folder, "telegram", round(2000 * size))

    async def _fill(self, posts):
        name = self.platform.channel_name(self.room).partition(":")[2]
        channel = Channel(self.platform.name, name, str(getattr(self.room, "guild", name)))
        author_id = str(self.platform.user("mal", False)["id"])
        await fill_channel(self.dejalink.database, channel, author_id, posts)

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


NAMES = (*(flood.__name__ for flood in FLOODS), "long_forget", "import_beside", "strangers")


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
