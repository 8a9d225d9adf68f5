"""Plays a week in a chat under one preset, and prints it as members would see it.

    python -m tools.week telegram|discord|matrix [normal|quiet|private]

It is for reading: is any message needless, or unclear? The real adapter and core talk to the
stand-ins, or to Synapse. The people, sites and stories are made up; the trackers are those that
apps add.
"""

import argparse
import asyncio
import tempfile
import time
from contextlib import ExitStack
from textwrap import indent
from unittest.mock import patch

from bot.chat.preferences.table import PRESETS
from bot.chat.preferences.timetable import last_period
from bot.runtime.clock import Clock
from tests.support.discord import Discord
from tests.support.discord_servers import FORUM
from tests.support.embedded import Embedded
from tests.support.matrix import Matrix
from tests.support.platform import eventually
from tests.support.telegram import Telegram
from tests.support.web import Web

DAYS = "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun", "Next-Mon"
WEEK = 7 * 86_400
A_MONDAY = 4 * 86_400  # 5 January 1970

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
OTHER_TWEET = "https://x.com/nightferry/status/1790000000000000777"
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

    def __init__(self, platform, dejalink, preset):
        self.platform, self._dejalink, self.preset = platform, dejalink, preset
        self.names = {}  # of the rooms
        self._ahead, self._time = 0, ""
        self._to_monday = WEEK - int(time.time() - A_MONDAY) % WEEK
        self._printed = {}
        self._posts = {}  # for each room and id, whose it is and the bot's reactions to it
        self._digest_due = None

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
        minutes = (DAYS.index(day) * 24 + int(hour)) * 60 + int(minute)
        self._ahead = self._to_monday + minutes * 60

    async def tell(self, room, what, happening):
        await self._stop_for_a_digest()
        print(f"\n{self._time} {self.names.get(room, '')} {what}".replace("  ", " "))
        result = await happening
        await asyncio.sleep(0.3)  # for the event to arrive
        await self._dejalink.settled()
        self._print_news()
        return result

    async def _stop_for_a_digest(self):
        """The clock must not jump over its time, since a late one is not sent."""
        now, ahead = int(time.time()), self._ahead
        period = last_period(PRESETS[self.preset]["digest"], now * 1000)
        before, self._digest_due = self._digest_due, period and period[1] // 1000
        if before and before != self._digest_due:
            self._ahead -= now - self._digest_due
            print(f"\n{time.strftime('%a %H:%M', time.gmtime(self._digest_due))} a digest is due")
            await asyncio.sleep(15)  # it first asks whether each of its posts still stands
            self._print_news()
            self._ahead = ahead

    def _print_news(self):
        for (room, post), (person, before) in self._posts.items():
            if (marks := " ".join(self.platform.reactions(room, post))) != before:
                print(f"    | dejalink reacts to {person}'s post: {marks or 'no longer'}")
                self._posts[room, post] = person, marks
        for number, sent in enumerate(self.platform.sent):
            buttons = " ".join(f"[{label}]" for label in sent.buttons)
            now = f"{sent.text}\n{buttons}".strip()
            for hidden in sent.spoilers:
                now = now.replace(hidden, f"||{hidden}||")
            if (now, sent.deleted) != self._printed.get(number):
                verb = "deletes" if sent.deleted else "edits" if number in self._printed else "says"
                how = (
                    f" {verb} {self.names.get(sent.room, '')}".rstrip()
                    + ", to them alone" * sent.private
                )
                print(indent(f"dejalink{how}:\n{now}".replace("\u2060", ""), "    | ", bool))
                self._printed[number] = now, sent.deleted

    async def post(self, when, room, person, text, **more):
        self.at(when)
        who = person + " (a bot)" * more.get("bot", False)
        posting = self.platform.post(room, person, text, **more)
        return await self.tell(room, f"{who}: {text}", self._watched(room, person, posting))

    async def _watched(self, room, person, posting):
        self._posts[room, post := await posting] = person, ""
        return post

    async def fixed(self, when, room, person, text):
        """A post, and then an embed fixer's: by webhook in its place, or else as a reply."""
        better = text.replace("x.com", "fxtwitter.com")
        post = await self.post(when, room, person, text)
        if "webhooks" not in self.platform.features:
            return await self.post(when, room, "fixer", better, reply_to=post, bot=True)

        async def resend():
            copy = await self.platform.webhook(room, person, better)
            await self.platform.delete(room, post)
            return copy

        what = f"fixer (a bot) deletes that, and sends as {person}: {better}"
        return await self.tell(room, what, self._watched(room, person, resend()))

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
        posting = self.platform.forward(room, person, text, origin=origin)
        return await self.tell(room, what, self._watched(room, person, posting))

    async def feed(self, when, room, url):
        if "feeds" not in self.platform.features:
            return await self.post(when, room, "feed", f"Just in: {url}", bot=True)
        self.at(when)
        what = f"feed (a bot), in an embed: {url}"
        return await self.tell(room, what, self.platform.feed(room, url))

    async def begin(self, name=""):
        self.at("Mon 08:00")

        async def added():
            room = await self.platform.add_bot()
            await eventually(lambda: self.platform.sent)  # the greeting
            return room

        room = await self.tell(None, "admin adds the bot", added())
        self.names[room] = name
        if self.preset != "normal":
            whole = "server " * ("permissions" in self.platform.features)
            await self.command("Mon 08:01", room, "admin", f"/settings {whole}preset {self.preset}")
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
    await week.feed("Fri 07:00", group, f"{PATCH}?utm_source=rss&utm_medium=feed")
    await post("Fri 07:40", group, "Tom", PATCH)
    await week.fixed("Fri 08:10", group, "Oleg", f"{OTHER_TWEET}?s=20")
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
    await week.fixed("Mon 22:30", general, "ash", f"look at this {OTHER_TWEET}?s=20")
    await week.fixed("Mon 23:45", general, "mo", OTHER_TWEET)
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
    week.at("Wed 17:00")  # its opening post has the thread's id, and so its time
    question = discord.thread(forum, name="How do I rig this?")
    week.names[question] = "#help > How do I rig this?"
    asked = await post(
        "Wed 17:00", question, "pixel", "I followed https://t.co/Zx81 and sank", id=str(question.id)
    )
    await post("Wed 17:20", question, "kestrel", f"Step 4 of {GUIDE}", reply_to=asked)
    week.at("Wed 21:00")
    again = discord.thread(forum, name="Rigging?")
    week.names[again] = "#help > Rigging?"
    await post("Wed 21:00", again, "ash", f"Stuck on {GUIDE}", id=str(again.id))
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


async def small_room(week):
    matrix, post, command = week.platform, week.post, week.command
    room = await week.begin()
    await week.feed("Mon 09:00", room, f"{BRIDGE}?utm_source=rss&utm_medium=feed")
    await post("Mon 11:30", room, "Ines", f"Six months! {BRIDGE}")
    await post("Mon 11:34", room, "Karl", "There goes my commute")
    await post("Tue 07:45", room, "Noor", f"{WAGE}?utm_source=whatsapp&utm_medium=social")
    await post("Tue 07:46", room, "Noor", f"sorry, clean one: {WAGE}")
    repeat = await post("Tue 10:30", room, "Karl", f"Seen this? {WIRE}")
    await command("Tue 10:32", room, "Karl", "/check", repeat)
    await week.fixed("Wed 14:00", room, "Ines", f"{TWEET}?s=46&t=Yk2pQ")
    await week.fixed("Wed 19:00", room, "Yuki", TWEET)
    await post("Wed 21:15", room, "Yuki", "https://youtu.be/aB3dE5gH7jK?si=Qm3kT9xWc2LpZ0aB")
    typo = await post("Thu 06:30", room, "Ines", f"Stay in! {STORM}x?utm_campaign=alert")
    await week.tell(room, f"Ines edits it: {STORM}", matrix.edit(room, typo, f"Stay in! {STORM}"))
    await week.feed("Thu 09:00", room, STORM)
    thread = matrix.thread(room)
    week.names[thread] = "(in a thread)"
    await post("Thu 20:00", thread, "Karl", f"{RECIPE}?igsh=MWx0 and {FERRY} and {VIDEO}")
    oops = await post("Thu 21:00", room, "Noor", f"the ending!! ||{PATCH}?utm_source=app||")
    await week.tell(room, "admin deletes that post", matrix.delete(room, oops))
    await command("Fri 09:00", room, "Yuki", "/help")
    await weekend(week, room, "Karl", "bridge")


async def weekend(week, room, member, searched):
    """The commands that are alike everywhere."""
    command = week.command
    shelf = await command("Sat 10:00", room, member, "/stories")
    await week.press(shelf, member, *shelf.buttons)
    await command("Sat 10:02", room, member, "/stories top 7d")
    await command("Sat 10:03", room, member, f"/stories {searched}")
    await command("Sat 12:00", room, member, "/settings mode off")
    panel = await command("Sun 11:00", room, "admin", "/settings")
    if panel.buttons and not panel.private:
        await week.press(panel, member, "When I answer")
    if "How far back" in panel.buttons:
        await week.press(panel, "admin", "When I answer", "Back", "How far back", "A week")
    await command("Sun 11:05", room, "admin", "/settings window default")
    regretted = await week.post("Sun 15:00", room, member, "https://shop.example/gift?gclid=Cj0KCQ")
    await command("Sun 15:01", room, member, "/forget")
    await command("Sun 15:02", room, member, "/forget", regretted)
    await command("Sun 15:03", room, member, "/forget me always")
    warning = await command("Sun 17:00", room, "admin", "/forget channel")
    await week.press(warning, "admin", *["Cancel"] * bool(warning.buttons))


class DatedMatrix(Matrix):
    """Synapse has a clock of its own, so each event is given the week's time."""

    def send(self, *args, seconds_ago=0, **more):
        return super().send(*args, seconds_ago=seconds_ago or 0.001, **more)


WEEKS = {
    "telegram": (Telegram, news_group),
    "discord": (Discord, large_server),
    "matrix": (DatedMatrix, small_room),
}


async def play(name, preset, folder):
    kind, script = WEEKS[name]
    async with kind() as platform, Web() as web, Embedded(folder, **web.env) as dejalink:
        for url, (title, summary) in PAGES.items():
            web.page(url, title, summary=summary)
        for url, target in REDIRECTS.items():
            web.redirect(url, target)
        with Week(platform, dejalink, preset) as week:
            week.at("Mon 07:59")
            await dejalink.start(**platform.env)
            await platform.connected()
            await script(week)
            week.at("Next-Mon 12:00")
            await week.tell(None, "the week is over", asyncio.sleep(0))
        assert "Traceback" not in dejalink.log, dejalink.log  # a bug may look like tact


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("platform", choices=WEEKS)
    parser.add_argument("preset", choices=PRESETS, nargs="?", default="normal")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(play(arguments.platform, arguments.preset, folder))
