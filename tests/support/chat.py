"""The real core and store in this process, between a hand-written platform and web."""

import asyncio
import itertools
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, field, replace
from functools import cache

from adapters.terminal.render import render
from bot.chat.core import Core
from bot.chat.inbox.serving import open_inbox
from bot.chat.preferences import Mode
from bot.links import load_rules
from bot.links.scan import find_links
from bot.model import (
    HOUR,
    Author,
    Channel,
    Command,
    Deleted,
    Fetch,
    Page,
    Post,
    PostedLink,
    Reading,
)
from bot.ports import Ability, ChannelInfo, Fetched, Gone, Platform
from bot.runtime.database import Database
from bot.text import NOTHING
from storage.database import open_store
from tests.support.clock import MovableClock

ROOM = Channel("test", "room", "server", jump_prefix="jump/")
OTHER_ROOM = replace(ROOM, id="other", jump_prefix="other/")
THREAD = replace(ROOM, id="thread", parent="room", jump_prefix="thread/")
ELSEWHERE = Channel("test", "far", "far-server", jump_prefix="far/")
DIRECT = Channel("test", "direct", "direct", private=True)
BASIC_GROUP = Channel("test", "basic", "basic")

built_in_rules = cache(load_rules)


def plain(text):
    return "\n".join(render(text, hide_spoilers=False))


@dataclass
class Shown:
    channel: Channel
    text: str
    reply_to: str
    nonce: str
    edits: int = 0
    preview: bool = False


@dataclass
class Asker:
    """A command's handle: what came back for it."""

    calls: list = field(default_factory=list)  # each one's kind and text
    message: object = None  # the last, and its id
    id: str | None = None


class FakePlatform(Platform):
    name = "test"
    abilities = ~Ability.MESSAGE_MENU
    nonce_lasts = 3600
    page_wait = 30
    commands_per_minute = None

    def __init__(self):
        self.messages = {}  # the answers and reposts that stand, by id
        self.nonces = []
        self.failures = []  # raised by the next calls, apart from replies and greetings
        self.deleted_unnoticed = set()
        self.probes = []
        self.lists = {}  # the replies that stand, by id
        self.per_minute = None
        self.limit = 2000
        self._ids = map(str, itertools.count(10**6))
        self._reply_ids = (f"reply {number}" for number in itertools.count())
        self.forbidden = Ability.NONE  # in every channel, although the platform has it
        self.restricted = set()  # the ids of channels that fewer people can read
        self.admins = {"admin"}
        self.hindrances = []
        self.greetings = []
        self.reactions = set()
        self.previews_hidden = set()
        self.removed = set()  # members' posts that are gone
        self.earlier = []  # the posts in its history

    async def run(self, inbox):
        inbox.listening()
        await asyncio.Event().wait()

    def info(self, channel):
        able = self.abilities & ~self.forbidden
        return ChannelInfo(abilities=able, messages_per_minute=self.per_minute)

    def fits(self, to, text):
        return len(plain(text)) <= self.limit

    async def _call(self):
        await asyncio.sleep(0)
        if self.failures:
            raise self.failures.pop(0)

    async def send(self, to, message, nonce):
        if to.command:
            asker = to.command.handle or Asker()
            kind = "toast" if to.toast else "replace" if to.command.pressed else "reply"
            asker.calls.append((kind, plain(message.text)))
            asker.message, asker.id = (
                message,
                to.command.message_id if to.command.pressed else next(self._reply_ids),
            )
            self.lists[asker.id] = plain(message.text)
            return "" if to.command.ephemeral and not to.channel.private else asker.id
        if to.reply_to:
            return await self.answer(to, message.text, nonce)
        self.greetings.append(plain(message.text))
        return ""

    async def dismiss(self, command):
        (asker := command.handle or Asker()).calls.append(("dismiss", ""))
        asker.message = NOTHING

    async def answer(self, to, text, nonce):
        await self._call()
        self.nonces.append(nonce)
        shown = Shown(to.channel, plain(text), to.reply_to, nonce, preview=text[0].preview)
        self.messages[answer_id := next(self._ids)] = shown
        return answer_id

    async def edit(self, channel, message_id, message):
        await self._call()
        if message_id in self.lists:
            self.lists[message_id] = plain(message.text)
            return
        if message_id not in self.messages:
            raise Gone
        self.messages[message_id].text = plain(message.text)
        self.messages[message_id].edits += 1
        self.messages[message_id].preview = message.text[0].preview

    async def delete(self, channel, message_id):
        if self.lists.pop(message_id, None):
            return None
        if message_id not in self.messages:
            return await self.remove(channel, message_id)
        await self._call()
        del self.messages[message_id]
        return None

    async def remove(self, channel, message_id):
        await self._call()
        if message_id in self.removed:
            raise Gone
        self.removed.add(message_id)

    async def is_admin(self, channel, user_id):
        return user_id in self.admins

    async def caveats(self, channel):
        return self.hindrances

    async def acknowledge(self, command):
        command.handle.calls.append(("acknowledge", None))

    async def exists(self, channel, probe):
        self.probes.append(probe)
        return probe.message_id not in self.deleted_unnoticed

    async def is_current(self, post):
        return True

    async def fetch(self, fetch):
        """Two posts to a page."""
        await self._call()
        if fetch.whole_chat:
            channels = dict.fromkeys(post.channel for post in self.earlier)
            return Fetched([Fetch(c) for c in channels if c.chat == fetch.channel.chat])
        posts = [p for p in self.earlier if p.channel == fetch.channel]
        posts, start = [p for p in posts if p.posted_at >= fetch.since], int(fetch.ref or 0)
        return Fetched(posts[start : start + 2], str(start + 2) if posts[start + 2 :] else None)

    async def react(self, channel, message_id, nonce):
        await self._call()
        self.reactions.add(message_id)
        return message_id

    async def unreact(self, channel, reaction_id):
        await self._call()
        self.reactions.remove(reaction_id)

    async def hide_preview(self, channel, message_id):
        await self._call()
        self.previews_hidden.add(message_id)

    async def repost(self, post, links, byline, nonce):
        await self._call()
        words = " ".join(links.get(word, word) for word in post.handle.split())
        shown = Shown(post.channel, f"{plain(byline)}\n{words}", post.reply_to, f"repost {nonce}")
        self.messages[repost_id := next(self._ids)] = shown
        return repost_id

    def may_cite(self, source, shown_in):
        return source.id not in self.restricted


class FakeReader:
    def __init__(self):
        self.readings = {}
        self.gates = {}  # a URL's reading waits for its event
        self.asked = []

    def page(self, url, title, **facts):
        self.readings[url] = Reading(page=Page(title, **facts))

    def hold(self, url):
        return self.gates.setdefault(url, asyncio.Event())

    async def read(self, url):
        self.asked.append(url)
        if url in self.gates:
            await self.gates[url].wait()
        return self.readings.get(url, Reading())


def links_in(text):
    return tuple(PostedLink(found.url, found.spoiler, found.quoted) for found in find_links(text))


class Chat:
    """Each action waits until nothing is left to do, unless told not to."""

    def __init__(self, core, platform, inbox):
        self.core, self.platform, self.inbox = core, platform, inbox
        self.web, self.clock = core.reader, core.clock
        self._ids = map(str, itertools.count(1))

    async def accept(self, *events):
        """Return once they have been handled. Answers and replies may still be to come."""
        await self.inbox.accept(events)
        for channel in {event.channel.chat: event.channel for event in events}.values():
            await self.inbox._in_turn(channel, lambda: asyncio.sleep(0))

    def compose(self, name, text, channel=ROOM, *, hours_ago=0, **fields):
        at = self.clock.now() - int(hours_ago * HOUR)
        post = Post(channel, next(self._ids), Author(name, name), at, links_in(text), handle=text)
        return replace(post, **fields)

    async def deliver(self, post, *, wait=True):
        await self.accept(post)
        if wait:
            await self.settled()
        return post

    async def post(self, *args, wait=True, **fields):
        return await self.deliver(self.compose(*args, **fields), wait=wait)

    async def edit(self, post, text):
        return await self.deliver(replace(post, links=links_in(text), edited_at=self.clock.now()))

    async def delete(self, channel, *message_ids):
        await self.deliver(Deleted(channel, message_ids))

    def typed(self, name, text, channel=ROOM, **fields):
        word, _, argument = text[1:].partition(" ")
        command = Command(channel, Author(name, name), word, argument, self.clock.now())
        return replace(command, **{"server_admin": name == "admin", "handle": Asker()} | fields)

    async def ask(self, *args, **fields):
        """The reply comes later, to the asker that this returns."""
        await self.accept(command := self.typed(*args, **fields))
        return command.handle

    async def reply(self, *args, **fields):
        asker = await self.ask(*args, **fields)
        await self.settled()
        assert self.platform.fits(None, asker.message.text)
        return asker.message

    async def command(self, *args, **fields):
        return plain((await self.reply(*args, **fields)).text)

    async def settled(self):
        async with asyncio.timeout(30):
            while True:
                await self.inbox.idle()
                if not await self.core.db.read(lambda store: store.posts.due("test", 1)):
                    return

    async def asked(self):
        """Wait until the bot has asked about all that is due, and has acted on the answers."""
        inbox = self.inbox

        def is_due(store):
            return store.posts.checks_due("test", self.clock.now(), 1) or store.lists.due("test")

        while True:
            await inbox._scheduler.asker.tasks.idle()
            await inbox._lists.tasks.idle()
            await self.settled()
            is_done = not await self.core.db.read(is_due)
            if is_done and not (inbox._scheduler.asker.tasks or inbox._lists.tasks):
                return
            await inbox._sweep()

    async def chats(self):
        return {channel.chat for channel in await self.inbox.chats()}

    def answer_id(self, post):
        ours = f"{post.message_id}-"
        found = [
            answer_id
            for answer_id, message in self.platform.messages.items()
            if message.nonce.startswith(ours) and message.channel.id == post.channel.id
        ]
        assert len(found) <= 1
        return found[0] if found else None

    def message(self, post):
        return self.platform.messages.get(self.answer_id(post))

    def answer(self, post):
        """The text of the one answer to a post, or None."""
        return (message := self.message(post)) and message.text

    async def rows(self, sql):
        return await self.core.db.read(lambda store: store.session.sql(sql).fetchall())

    async def count(self, table):
        return (await self.rows(f"SELECT count(*) FROM {table}"))[0][0]


@asynccontextmanager
async def open_chat(url, *, mode=Mode.AUTO, rules=None, reader=None, platform=None, **settings):
    settings.setdefault("clock", MovableClock())
    settings.setdefault("allowed_chats", {"*"})
    platform = platform or FakePlatform()
    platform.page_wait = settings.pop("page_wait", platform.page_wait)
    with open_store(url) as store, closing(Database(store)) as db:
        core = Core(db, reader or FakeReader(), rules or built_in_rules(), mode, **settings)
        async with open_inbox(core, platform) as inbox:
            inbox.listening()
            yield Chat(core, platform, inbox)
