"""2,000 posts on each platform, with 20 SIGKILLs and a 429 or 5xx for every twentieth post."""

import asyncio

from tests.benchmarks.live import PLATFORMS, installation
from tests.support.faults import fault_run


async def run(kind):
    async with kind() as platform, installation() as dejalink:
        return await fault_run(dejalink, platform, posts=2000, kills=20, seconds=100, seed=1)


def main():
    for kind in PLATFORMS:
        damage = asyncio.run(run(kind))._asdict()
        counts = (f"{count} {name.replace('_', ' ')}" for name, count in damage.items())
        print(f"{kind.name}: {', '.join(counts)}")
