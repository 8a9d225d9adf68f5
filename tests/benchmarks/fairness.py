"""Seven floods in one chat, at two sizes, and what they cost other chats."""

import asyncio
import statistics
import sys
import tempfile

from bot.model import Channel
from tests.benchmarks.history import fill_one
from tests.benchmarks.live import PLATFORMS
from tests.support.floods import FLOODS, Bystanders, Flooder, HostileWeb
from tests.support.postgres import free_port
from tests.support.process import Dejalink

SIZES = 1, 10
EVERY = 0.1  # seconds between shorteners
WARM_UP, CALM, AT_LEAST = 3, 3, 12  # seconds; a visit gives up after 10


async def run(kind, flood, size):
    with tempfile.TemporaryDirectory() as folder:
        async with kind() as platform, HostileWeb() as web, Dejalink(folder, **web.env) as dejalink:
            flooder = Flooder(platform, dejalink)
            bystanders = Bystanders(platform, dejalink, port := free_port())
            if flood is Flooder.searches:
                name = platform.channel_name(flooder.room).partition(":")[2]
                fill_one(dejalink.database, Channel(kind.name, name, name), 10_000 * size)
            await dejalink.start(**platform.env, DEJALINK_HEALTH_LISTEN=str(port))
            await platform.connected()
            # Discord's library is not ready for 2 s, and slow first answers would raise the calm.
            await bystanders.watch(asyncio.sleep(WARM_UP), every=EVERY)
            calm = await bystanders.watch(asyncio.sleep(CALM), every=EVERY)
            during = asyncio.gather(flood(flooder, size), asyncio.sleep(AT_LEAST))
            return calm, await bystanders.watch(during, every=EVERY)


def p95(waits):
    return statistics.quantiles(waits, n=20)[-1]


def main(chosen=()):
    for kind in PLATFORMS:
        for flood in (each for each in FLOODS if not chosen or each.__name__ in chosen):
            for size in SIZES:
                calm, flooded = asyncio.run(run(kind, flood, size))
                print(
                    f"{kind.name}, {flood.__name__} x{size}: "
                    f"p95 up {p95(flooded.waits) - p95(calm.waits):.2f} s, "
                    f"{flooded.unresolved} unresolved, "
                    f"slowest /health {flooded.slowest_health:.2f} s, "
                    f"peak {flooded.peak_megabytes:.0f} MB",
                    flush=True,
                )


if __name__ == "__main__":
    main(sys.argv[1:])
