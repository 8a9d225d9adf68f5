"""What one chat can throw at the bot, while other chats post shorteners and watch."""

import asyncio
import itertools
import sqlite3
import time
from contextlib import closing, suppress
from typing import NamedTuple

import aiohttp
from aiohttp.web import Response

from tests.support.platform import eventually
from tests.support.processes import megabytes
from tests.support.web import Web, html

BYSTANDER_ROOMS = 30  # so that none nears Telegram's 20 answers a minute
CRAFTED = "https://a.example/" + "unsub1" * 320 + "~x"


class HostileWeb(Web):
    """Every page exists. What it is like depends on its host."""

    async def _answer(self, request):
        host = request.host.partition(".")[0]
        if host == "bit":
            return Response(status=302, headers={"Location": f"https://news.example{request.path}"})
        if host == "to-crafted":
            return Response(status=302, headers={"Location": CRAFTED.replace("~", "unsub1" * 999)})
        if host.startswith("slow"):
            await asyncio.sleep(3600)
        page = "<" * 2**20 if host.startswith("heavy") else html(f"Tides turn at {request.path}")
        return Response(text=page, content_type="text/html")


class Flooder:
    """Each flood takes how many times its usual size it should be."""

    def __init__(self, platform, dejalink):
        self.platform, self.dejalink = platform, dejalink
        self.room = platform.room()
        self._numbers = itertools.count()

    async def _post(self, links):
        await asyncio.sleep(0)  # the stand-in must go on serving the bystanders
        return await self.platform.post(self.room, "mal", " ".join(links))

    def _fifty(self, host):
        return [f"https://{host}{n % 25}.example/{next(self._numbers)}" for n in range(50)]

    async def _commands(self, count, text):
        """From so many members that none of them is past the rate."""
        begin = getattr(self.platform, "begin_command", self.platform.post)
        for number in range(round(count)):
            await begin(self.room, f"member {number // 20}", text.format(number))
            await asyncio.sleep(0)

    async def crafted_link(self, size):
        for number in range(max(1, round(size))):
            await self._post([f"{CRAFTED}{number}"])
            await self._post([f"https://to-crafted.example/{number}"])

    async def heavy_pages(self, size):
        for _ in range(max(1, round(size))):
            await self._post(self._fifty("heavy"))

    async def slow_links(self, size):
        for _ in range(max(2, round(4 * size))):
            await self._post(self._fifty("slow"))

    async def searches(self, size):
        """The room should hold 10,000 links for each unit of size."""
        await self._commands(100 * size, "/stories e")

    async def repeats_then_an_edit(self, size):
        links = self._fifty("same")
        first, *_ = [await self._post(links) for _ in range(round(100 * size))]
        await self.platform.edit(self.room, first, " ".join(links[1:]))

    async def forgetting_during_a_backup(self, size):
        with closing(sqlite3.connect(self.dejalink.database)) as backup:
            backup.execute("BEGIN")
            backup.execute("SELECT count(*) FROM post").fetchall()
            for number in range(max(1, round(size))):
                await self.platform.post(self.room, f"member {number}", "https://news.example/x")
                for command in ("/forget", "/forget me"):
                    await self.platform.command(self.room, f"member {number}", command)

    async def strangers(self, size):
        """Not among `FLOODS`, as it needs a bot that is not public. 100 people a unit of size."""
        for number in range(round(100 * size)):
            person, link = f"stranger {number}", f"https://bit.ly/unwanted{number}"
            room = await self.platform.add_bot(person)
            for place in (room, self.platform.private_room(person)):
                await self.platform.post(place, person, link)
            await asyncio.sleep(0)

    async def slow_checks(self, size):
        await self._commands(500 * size, "/check https://slow.example/{}")
        elsewhere = await self.platform.command(self.platform.room(), "ana", "/forget me")
        assert "Forgotten" in elsewhere.text


FLOODS = (
    Flooder.crafted_link,
    Flooder.heavy_pages,
    Flooder.slow_links,
    Flooder.searches,
    Flooder.repeats_then_an_edit,
    Flooder.forgetting_during_a_backup,
    Flooder.slow_checks,
)


class Watched(NamedTuple):
    waits: list[float]  # seconds, for each shortener whose first answer had it resolved
    unresolved: int
    slowest_health: float  # seconds; infinite if it once gave no 200
    peak_megabytes: float  # of all the bot's processes


class Bystanders:
    def __init__(self, platform, dejalink, health_port):
        self.platform, self.dejalink = platform, dejalink
        self.health = f"http://127.0.0.1:{health_port}/health"
        self.places = [platform.room() for _ in range(BYSTANDER_ROOMS)]
        self.rooms = itertools.cycle(self.places)
        self._numbers = itertools.count()

    async def watch(self, happening, *, every):
        """Post a shortener and ask for /health every so often, for as long as it goes on."""
        happening, posted, health, memory = asyncio.ensure_future(happening), [], [], []
        async with aiohttp.ClientSession() as session:
            while not (posted and happening.done()):
                room, number, at = next(self.rooms), next(self._numbers), time.monotonic()
                message = await self.platform.post(room, "ana", f"https://bit.ly/s{number}")
                posted.append((room, message, number, at))
                health.append(asyncio.create_task(self._ask_health(session)))
                memory.append(megabytes(self.dejalink.process.pid))
                await asyncio.sleep(every)
            await happening
            slowest = max(await asyncio.gather(*health))
        with suppress(AssertionError):
            await eventually(lambda: all(self.platform.answers(*each[:2]) for each in posted))
        waits = [
            answer.at - at
            for room, message, number, at in posted
            for answer in self.platform.answers(room, message)
            if answer.links == [f"https://news.example/s{number}"]
        ]
        return Watched(waits, len(posted) - len(waits), slowest, max(memory))

    async def _ask_health(self, session):
        start = time.monotonic()
        with suppress(aiohttp.ClientError):
            async with session.get(self.health) as response:
                if response.status == 200:
                    return time.monotonic() - start
        return float("inf")
