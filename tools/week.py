"""Plays a week in a chat under the default settings, and prints it as members would see it.

    python -m tools.week telegram|discord

It is for reading: is any message needless, or unclear? The real adapter and core talk to the
stand-ins. The people, sites and stories are made up; the trackers are those that apps add.
"""

import argparse
import asyncio
import tempfile
import time
from contextlib import ExitStack
from textwrap import indent
from unittest.mock import patch

from bot.runtime.clock import Clock
from tests.support.discord import Discord
from tests.support.discord_servers import FORUM
from tests.support.embedded import Embedded
from tests.support.telegram import Telegram
from tests.support.web import Web

DAYS = "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"

BRIDGE = "https://courier.example/city/harbour-bridge-to-close-for-repairs"
WIRE = "https://wire.example/2031/03/harbour-bridge"
WAGE = "https://diario.example/economia/salario-minimo"
FERRY = "https://courier.example/city/night-ferry-returns"
STORM = "https://weather.example/warnings/storm-ida"
RECIPE = "https://kitchen.example/fish-soup"
PATCH = "https://studio.example/news/patch-2-4"
GUIDE = "https://guides.example/sailing/rigging"
VIDEO = "https://www.youtube.com/watch?v=aB3dE5gH7jK"
TWEET = "https://x.com/harbourwatch/status/1790000000000000001"
WIKI = "https://ru.wikipedia.org/wiki/%D0%A0%D0%B0%D0%B7%D0%B2%D0%BE%D0%B4%D0%BD%D0%BE%D0%B9_%D0%BC%D0%BE%D1%81%D1%82"
PAGES = {
    BRIDGE: ("Harbour bridge to close for six months of repairs", "Buses take the tunnel."),
    WIRE: ("Harbour bridge to close for six months of repairs", None),
    WAGE: ("El salario mínimo sube un 5% en enero", "Los sindicatos celebran el acuerdo."),
    FERRY: ("The night ferry returns after ten years", "It sails hourly on Fridays."),
    STORM: ("Storm warning for the whole coast on Thursday", "Gusts of 110 km/h are expected."),
    RECIPE: ("Fish soup in thirty minutes", None),
    PATCH: ("Patch 2.4 brings storms and a new harbour", "All the changes in this update."),
    GUIDE: ("Rigging a sloop, step by step", None),
    VIDEO: ("How the harbour bridge was built", None),
    WIKI: ("Разводной мост", None),
}
REDIRECTS = {
    "https://youtu.be/aB3dE5gH7jK": VIDEO,
    "https://bit.ly/3xBridge": f"{BRIDGE}?utm_source=twitter",
    "https://t.co/Zx81": GUIDE,
}
FOOTER = "[Subscribe](https://t.me/harbournews) | [Send us a tip](https://t.me/harbour_tips_bot)"


class Week:
    """Prints what people do and what comes of it. Within `with`, it sets the process's clocks."""

    def __init__(self, platform, dejalink):
        self.platform, self._dejalink = platform, dejalink
        self.names = {}  # of the rooms
        self._ahead, self._time = 0, ""
        self._printed = {}

    def __enter__(self):
        self._clocks = clocks = ExitStack()
        for owner, name, unit in (
            (time, "time", 1),
            (time, "time_ns", 10**9),
            (Clock, "monotonic", 1),
        ):
            clocks.enter_context(
                patch.object(owner, name, self._forward(getattr(owner, name), unit))
            )
        return self

    def __exit__(self, *_):
        self._clocks.close()

    def _forward(self, clock, unit):
        return lambda *owner: clock(*owner) + self._ahead * unit

    def at(self, when):
        """Such as "Tue 09:30"."""
        day, hour, minute = when.replace(":", " ").split()
        self._time = when
        self._ahead = ((DAYS.index(day) * 24 + int(hour)) * 60 + int(minute)) * 60

    async def tell(self, room, what, happening):
        print(f"\n{self._time} {self.names.get(room, '')} {what}".replace("  ", " "))
        result = await happening
        await asyncio.sleep(0.3)  # for the event to arrive
        await self._dejalink.settled()
        self._print_news()
        return result

    def _print_news(self):
        for number, sent in enumerate(self.platform.sent):
            buttons = " ".join(f"[{label}]" for label in sent.buttons)
            now = f"{sent.text}\n{buttons}".strip()
            for hidden in sent.spoilers:
                now = now.replace(hidden, f"||{hidden}||")
            if (now, sent.deleted) != self._printed.get(number):
                verb = "deletes" if sent.deleted else "edits" if number in self._printed else "says"
                how = f" {verb}" + ", to them alone" * sent.private
                print(indent(f"dejalink{how}:\n{now}".replace("\u2060", ""), "    | ", bool))
                self._printed[number] = now, sent.deleted

    async def post(self, when, room, person, text, **more):
        self.at(when)
        return await self.tell(
            room, f"{person}: {text}", self.platform.post(room, person, text, **more)
        )

    async def command(self, when, room, person, text, reply_to=None):
        self.at(when)
        what = f"{person}{' (on that post)' if reply_to else ''}: {text}"
        return await self.tell(
            room, what, self.platform.command(room, person, text, reply_to=reply_to)
        )

    async def press(self, sent, person, *labels):
        for label in labels:
            await self.tell(
                sent.room, f"{person} presses [{label}]", self.platform.press(sent, person, label)
            )

    async def forward(self, when, room, person, text, origin=None):
        self.at(when)
        what = f"{person} forwards{f' {origin[0]}/{origin[1]}' if origin else ''}: {text}"
        return await self.tell(room, what, self.platform.forward(room, person, text, origin=origin))

    async def feed(self, when, room, url):
        self.at(when)
        await self.tell(room, f"feed (a bot), in an embed: {url}", self.platform.feed(room, url))

    async def begin(self, name=""):
        self.at("Mon 08:00")
        room = await self.tell(None, "admin adds the bot", self.platform.add_bot())
        self.names[room] = name
        return room


async def news_group(week):
    telegram, post, command, forward = week.platform, week.post, week.command, week.forward
    group = await week.begin()
    await post("Mon 08:20", group, "Marta", f"Six months! {BRIDGE}")
    await post("Mon 08:24", group, "Oleg", "There goes my commute")
    closing = f"The bridge closes in March. [Details]({BRIDGE}?utm_source=telegram)\n{FOOTER}"
    await forward("Mon 09:10", group, "Priya", closing, ("harbournews", 4410))
    await forward(
        "Mon 12:40", group, "Oleg", f"Fog delays all flights.\n{FOOTER}", ("harbournews", 4415)
    )
    await forward("Mon 19:05", group, "Tom", closing, ("harbournews", 4410))
    await post("Tue 07:45", group, "Lucía", f"{WAGE}?utm_source=whatsapp&utm_medium=social")
    await post("Tue 07:46", group, "Lucía", f"sorry, clean one: {WAGE}")
    await post("Tue 10:30", group, "Tom", f"Seen this? {WIRE}")
    await post("Tue 13:00", group, "Oleg", WIKI)
    await post("Tue 21:15", group, "Priya", "https://youtu.be/aB3dE5gH7jK?si=Qm3kT9xWc2LpZ0aB")
    week.at("Wed 09:00")
    captions = [f"The new ferry {FERRY}?fbclid=IwAR2xq9"] * 3
    what = f"Marta posts an album of three, each with: {captions[0]}"
    await week.tell(group, what, telegram.album(group, "Marta", captions))
    short = await post("Wed 11:20", group, "Sam", "https://bit.ly/3xBridge")
    await command("Wed 11:22", group, "Sam", "/check", short)
    await week.tell(group, "Sam: @dejalink_bot", telegram.mention(group, "Sam"))
    await command("Wed 11:23", group, "Sam", "/help")
    await post("Wed 18:00", group, "Tom", f"{TWEET}?s=46&t=Yk2pQ")
    await post("Wed 18:01", group, "Tom", TWEET.replace("x.com", "fxtwitter.com"))
    typo = await post("Thu 06:30", group, "Marta", f"Stay in! {STORM}x?utm_campaign=alert")
    await week.tell(
        group, f"Marta edits it: Stay in! {STORM}", telegram.edit(group, typo, f"Stay in! {STORM}")
    )
    await forward(
        "Thu 06:50",
        group,
        "Oleg",
        f"[Storm warning]({STORM}) for today.\n{FOOTER}",
        ("harbournews", 4471),
    )
    await post(
        "Thu 20:00", group, "Lucía", f"Storm reading: {RECIPE}?igsh=MWx0 and {FERRY} and {GUIDE}"
    )
    await post("Fri 09:00", group, "Sam", "Do you all follow https://t.me/harbournews ?")
    await command("Fri 09:30", group, "Priya", f"/check {PATCH}?utm_source=newsletter")
    await command("Fri 09:31", group, "Priya", "/check hola")
    private = telegram.private_room("Priya")
    week.names[private] = "(in private)"
    await command("Fri 09:40", private, "Priya", "/start")
    await post("Fri 09:41", private, "Priya", "hello?")
    await post(
        "Fri 09:42",
        private,
        "Priya",
        "https://www.amazon.com/dp/B0C1234567/ref=sr_1_3?crid=2M0&qid=171&sr=8-3",
    )
    await weekend(week, group, "Oleg", "minimo")


async def large_server(week):
    discord, post, command = week.platform, week.post, week.command
    general = await week.begin("#general")
    news, media = discord.sibling(general, "news"), discord.sibling(general, "media")
    staff = discord.sibling(general, "staff", restricted=True)
    forum = discord.room(beside=general, kind=FORUM, name="help")
    week.names |= {news: "#news", media: "#media", staff: "#staff"}
    await command("Mon 08:02", general, "admin", "/backfill server")
    await week.feed("Mon 09:00", news, f"{PATCH}?utm_source=rss&utm_medium=feed")
    await post("Mon 09:20", news, "kestrel", f"PATCH IS OUT {PATCH}")
    await post("Mon 10:05", general, "mo", f"patch notes {PATCH}")
    tweet = await post("Mon 14:00", media, "juno", f"{TWEET}?s=46&t=Yk2pQ")
    fixed = TWEET.replace("x.com", "fxtwitter.com")
    await post("Mon 14:00", media, "fixer", fixed, reply_to=tweet, bot=True)
    await post("Mon 22:10", media, "pixel", TWEET.replace("x.com", "vxtwitter.com"))
    for when, person, share in (
        ("Tue 08:00", "mo", "https://youtu.be/aB3dE5gH7jK?si=Qm3kT9xWc2LpZ0aB&t=95"),
        (
            "Tue 09:12",
            "juno",
            "https://open.spotify.com/track/4uLU6hMCjMI75M1A2tKUQC?si=9f1c2b7e44d04a1b",
        ),
        ("Tue 11:47", "ash", "https://www.instagram.com/reel/C7aBcDeFgHi/?igsh=MWx0bGRqZ3Q="),
        (
            "Tue 12:30",
            "pixel",
            "https://www.tiktok.com/@sailor/video/7370000000000000001?is_from_webapp=1&sender_device=pc",
        ),
        (
            "Tue 15:05",
            "kestrel",
            "https://www.reddit.com/r/sailing/comments/1cxyz12/my_first_boat/?utm_source=share&utm_medium=ios_app",
        ),
        ("Tue 16:00", "ash", "https://store.steampowered.com/app/1234560/Harbour/"),
        ("Tue 16:01", "mo", "https://tenor.com/view/boat-wave-gif-1234567"),
        ("Tue 16:30", "juno", "https://tenor.com/view/boat-wave-gif-1234567"),
        ("Tue 23:00", "ash", VIDEO),
    ):
        await post(when, media, person, share)
    thread = discord.thread(general, name="Patch talk")
    week.names[thread] = "#general > Patch talk"
    await post("Wed 10:00", thread, "mo", f"as it says in {PATCH}#storms")
    await post("Wed 10:30", thread, "juno", f"the ending!! ||{STORM}?utm_source=app||")
    await post("Wed 12:00", staff, "admin", f"not public yet: {FERRY}")
    question = discord.thread(forum, name="How do I rig this?")
    week.names[question] = "#help > How do I rig this?"
    asked = await post("Wed 17:00", question, "pixel", "I followed https://t.co/Zx81 and sank")
    await post("Wed 17:20", question, "kestrel", f"Step 4 of {GUIDE}", reply_to=asked)
    await week.feed("Thu 09:00", news, BRIDGE)
    repeat = await post("Thu 09:45", news, "ash", WIRE)
    await command("Thu 09:46", news, "ash", "/check", repeat)
    await week.forward("Thu 13:00", general, "mo", f"Best soup {RECIPE}?utm_source=pinterest")
    oops = await post("Thu 19:00", general, "juno", f"{WAGE}?fbclid=IwAR2xq9")
    await week.tell(
        general, "juno chooses Apps > Clean links", discord.menu(general, "juno", "clean", oops)
    )
    await week.tell(general, "juno deletes that post", discord.delete(general, oops))
    await week.tell(general, "pixel: @dejalink", discord.mention(general, "pixel"))
    await command("Fri 09:00", general, "pixel", "/help")
    await command("Fri 09:02", general, "pixel", f"/check {FERRY} {PATCH}")
    await weekend(week, media, "ash", "bridge")
    await command("Sun 20:00", general, "admin", "/settings server scope server")
    await post("Sun 20:30", general, "kestrel", f"{BRIDGE} and {FERRY}")


async def weekend(week, room, member, searched):
    """The commands that are alike everywhere."""
    command = week.command
    shelf = await command("Sat 10:00", room, member, "/stories")
    await week.press(shelf, member, *shelf.buttons)
    await command("Sat 10:02", room, member, "/stories top 7d")
    await command("Sat 10:03", room, member, f"/stories {searched}")
    await command("Sat 12:00", room, member, "/settings mode off")
    panel = await command("Sun 11:00", room, "admin", "/settings")
    if not panel.private:
        await week.press(panel, member, "When I answer")
    await week.press(panel, "admin", "Members' posts", "Back", "How far back", "A week")
    await command("Sun 11:05", room, "admin", "/settings window default")
    regretted = await week.post("Sun 15:00", room, member, "https://shop.example/gift?gclid=Cj0KCQ")
    await command("Sun 15:01", room, member, "/forget")
    await command("Sun 15:02", room, member, "/forget", regretted)
    await command("Sun 15:03", room, member, "/forget me always")
    await week.press(
        await command("Sun 18:00", room, "admin", "/forget channel"), "admin", "Cancel"
    )


WEEKS = {"telegram": (Telegram, news_group), "discord": (Discord, large_server)}


async def play(name, folder):
    kind, script = WEEKS[name]
    async with kind() as platform, Web() as web, Embedded(folder, **web.env) as dejalink:
        for url, (title, summary) in PAGES.items():
            web.page(url, title, summary=summary)
        for url, target in REDIRECTS.items():
            web.redirect(url, target)
        with Week(platform, dejalink) as week:
            week.at("Mon 07:59")
            await dejalink.start(**platform.env)
            await platform.connected()
            await script(week)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("platform", choices=WEEKS)
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(play(parser.parse_args().platform, folder))
