"""The real core and store in this process, between a hand-written platform and web."""

import asyncio
import itertools
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, field, replace
from functools import cache

from bot.chat.service import Service

from adapters.terminal.render import render
from bot.chat.commands import Commands
from bot.chat.core import Core
from bot.chat.preferences import Mode
from bot.links import load_rules
from bot.links.scan import find_links
from bot.model import HOUR, Author, Channel, Page, Post, PostedLink, Reading, Request
from bot.ports import Ability, Extras, PostGone
from bot.runtime.database import Database
from storage.database import open_store
from tests.support.clock import MovableClock

ROOM = Channel("test", "room", "server", jump_prefix="jump/")
OTHER_ROOM = replace(ROOM, id="other", jump_prefix="other/")
THREAD = replace(ROOM, id="thread", parent="room", jump_prefix="thread/")
ELSEWHERE = Channel("test", "far", "far-server", jump_prefix="far/")
BASIC_GROUP = Channel("test", "basic", "basic")

built_in_rules = cache(load_rules)


def plain(text):
    return "\n".join(render(text, hide_spoilers=False))


@dataclass
class Message:
    channel: Channel
    text: str
    reply_to: int
    nonce: str
    edits: int = 0
    preview: bool = False


class FakeOutlet(Extras):
    platform = "test"

    def __init__(self):
        self.messages = {}  # those that stand, by id
        self.nonces = []
        self.failures = []  # raised by the next calls
        self.deleted_unnoticed = set()
        self.per_minute = None
        self.limit = 2000
        self._ids = itertools.count(10**6)
        self.able = ~Ability.MESSAGE_MENU
        self.forbidden = Ability(0)  # in every channel, although the platform has it
        self.restricted = set()  # the ids of channels that fewer people can read
        self.hindrances = []
        self.greetings = []
        self.reactions = set()
        self.previews_hidden = set()
        self.removed = set()  # members' posts that are gone
        self.earlier = []  # the posts in its history

    def serves(self, channel):
        return True

    def messages_per_minute(self, channel):
        return self.per_minute

    def fits(self, text):
        return len(plain(text)) <= self.limit

    async def _call(self):
        await asyncio.sleep(0)
        if self.failures:
            raise self.failures.pop(0)

    async def send(self, channel, text, reply_to, nonce):
        await self._call()
        self.nonces.append(nonce)
        message = Message(channel, plain(text), reply_to, nonce, 0, text[0].preview)
        self.messages[answer_id := next(self._ids)] = message
        return answer_id

    async def edit(self, channel, answer_id, text):
        await self._call()
        self.messages[answer_id].text = plain(text)
        self.messages[answer_id].edits += 1
        self.messages[answer_id].preview = text[0].preview

    async def delete(self, channel, answer_id):
        await self._call()
        del self.messages[answer_id]

    async def is_deleted(self, channel, message_id):
        return message_id in self.deleted_unnoticed

    def abilities(self, channel):
        return self.able & ~self.forbidden if channel else self.able

    async def caveats(self, channel):
        return self.hindrances

    async def announce(self, channel, reply):
        self.greetings.append(plain(reply.text))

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
        words = " ".join(links.get(word, word) for word in post.body.split())
        message = Message(
            post.channel, f"{plain(byline)}\n{words}", post.reply_to, f"repost {nonce}"
        )
        self.messages[repost_id := next(self._ids)] = message
        return repost_id

    async def remove(self, channel, message_id):
        await self._call()
        if message_id in self.removed:
            raise PostGone
        self.removed.add(message_id)

    def reveals_nothing(self, source, shown_in):
        return source.id not in self.restricted

    async def history(self, channel, since):
        await self._call()
        for post in self.earlier:
            if post.channel == channel and post.posted_at >= since:
                yield post

    async def channels_in(self, space, since):
        for channel in dict.fromkeys(post.channel for post in self.earlier):
            if channel.chat == space:
                yield channel


@dataclass
class FakeResponder:
    admin: bool = False
    private: bool = False
    calls: list = field(default_factory=list)  # each one's name and text

    def fits(self, text):
        return True

    async def is_admin(self):
        return self.admin

    async def defer(self):
        self.calls.append(("defer", None))

    async def reply(self, reply):
        self.calls.append(("reply", plain(reply.text)))

    async def replace(self, reply):
        self.calls.append(("replace", plain(reply.text)))

    async def tell_asker(self, reply):
        self.calls.append(("tell_asker", plain(reply.text)))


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

    def __init__(self, service):
        self.service = service
        self.core, self.outlet, self.web = service.core, service.outlet, service.core.reader
        self.clock = service.core.clock
        self._ids = itertools.count(1)

    def compose(self, name, text, channel=ROOM, *, hours_ago=0, **fields):
        at = self.clock.now() - int(hours_ago * HOUR)
        post = Post(channel, next(self._ids), Author(name, name), at, links_in(text), body=text)
        return replace(post, **fields)

    async def deliver(self, post, *, wait=True):
        await self.service.post(post)
        if wait:
            await self.settled()
        return post

    async def post(self, *args, wait=True, **fields):
        return await self.deliver(self.compose(*args, **fields), wait=wait)

    async def edit(self, post, text):
        return await self.deliver(replace(post, links=links_in(text), edited_at=self.clock.now()))

    async def delete(self, channel, *message_ids):
        await self.service.deleted(channel, message_ids)
        await self.settled()

    def request(self, name, text, channel=ROOM, **fields):
        command, _, argument = text[1:].partition(" ")
        admin, now = name == "admin", self.clock.now()
        request = Request(channel, Author(name, name), command, argument, now, admin, admin)
        return replace(request, **fields)

    async def ask(self, *args, responder=None, **fields):
        """Through the service, as an adapter would. The reply comes later, to the responder."""
        responder = responder or FakeResponder()
        await self.service.command(self.request(*args, **fields), responder)
        return responder

    async def reply(self, *args, **fields):
        reply = await Commands(self.service).run(self.request(*args, **fields))
        await self.settled()
        assert self.outlet.fits(reply.text)
        return reply

    async def command(self, *args, **fields):
        return plain((await self.reply(*args, **fields)).text)

    async def settled(self):
        async with asyncio.timeout(30):
            while True:
                await self.service.settled()
                if not await self.core.db.read(lambda store: store.posts.due("test", 1)):
                    return

    def answer_id(self, post):
        ours = f"{post.message_id}-"
        found = [
            answer_id
            for answer_id, message in self.outlet.messages.items()
            if message.nonce.startswith(ours) and message.channel.id == post.channel.id
        ]
        assert len(found) <= 1
        return found[0] if found else None

    def message(self, post):
        return self.outlet.messages.get(self.answer_id(post))

    def answer(self, post):
        """The text of the one answer to a post, or None."""
        return (message := self.message(post)) and message.text

    async def rows(self, sql):
        return await self.core.db.read(lambda store: store.session.sql(sql).fetchall())

    async def count(self, table):
        return (await self.rows(f"SELECT count(*) FROM {table}"))[0][0]


@asynccontextmanager
async def open_chat(
    url, *, mode=Mode.AUTO, rules=None, reader=None, outlet=None, patience=30, **settings
):
    settings.setdefault("clock", MovableClock())
    with open_store(url) as store, closing(Database(store)) as db:
        core = Core(db, reader or FakeReader(), rules or built_in_rules(), mode, **settings)
        service = Service(core, outlet or FakeOutlet(), patience)
        async with service.running():
            yield Chat(service)
