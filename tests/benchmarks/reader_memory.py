"""Whether the page reader's memory stays flat over many distinct links.

    python -m tests.benchmarks.reader_memory [LINKS]

Each link is on a host of its own, served by the loopback stand-in for the web in this process.
"""

import asyncio
import resource
import sys

from aiohttp.web import Response

from bot.links import load_rules
from bot.pages.reader import Reader
from tests.support.web import Web, html

BATCH = 50


class EveryPage(Web):
    async def _answer(self, request):
        text = html(f"Harbour tides turn early at {request.host}", summary="Words. " * 50)
        return Response(text=text, content_type="text/html")


async def run(links):
    peaks, titles = [], 0
    async with EveryPage() as web, Reader(load_rules(), proxy=web.proxy) as reader:
        for start in range(0, links, BATCH):
            urls = (f"http://site{n}.example/{n}/tides" for n in range(start, start + BATCH))
            titles += sum(bool(r.page) for r in await asyncio.gather(*map(reader.read, urls)))
            peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    growth = peaks[-1] / peaks[len(peaks) // 10]
    print(f"{titles:,} pages read: peak memory is {growth:.2f} times that after the first tenth")


def main(links=100_000):
    asyncio.run(run(int(links)))


if __name__ == "__main__":
    main(*sys.argv[1:])
