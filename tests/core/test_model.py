"""Random events in two chats, against a model that knows nothing of queues, keys or tables."""

import io
import random
import re
from collections.abc import Collection
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace

import pytest

from bot.chat.answering import asking
from bot.chat.importing import Tally
from bot.history.exporting import write_json_lines
from bot.history.restoring import restore
from bot.model import SECOND, Deleted, HistoryHidden, MaybeDeleted, Post, Reading
from tests.support.chat import ELSEWHERE, ROOM, FakePlatform, FakeReader, links_in, open_chat
from tests.support.clock import MovableClock

STORIES = [f"https://news.example/{name}" for name in "abcd"]
SHORT = {f"https://bit.ly/{story[-1]}": story for story in STORIES}
# Each way to write a link, with its story and what the bot says that it did.
SPELLINGS = {
    **{story: (story, None) for story in STORIES},
    **{f"{story}?utm_source=x": (story, "trackers removed") for story in STORIES},
    **{short: (story, "short link expanded") for short, story in SHORT.items()},
}
PEOPLE = ["ana", "ben", "cy"]
TELLING = re.compile(
    rf"https://\S+|(?<=<)\w+/\d+|\b(?:{'|'.join(PEOPLE)})\b"
)  # links, jumps, names


@dataclass
class Standing:
    post: Post
    links: dict[str, int]  # each as it is written, and the step at which it came
    step: int  # at which it was posted
    reads_from: int  # the first step whose posts its author could read then
    forgotten: Collection[str] = ()  # stories that no edit can bring into it


class Model:
    """One chat in mode `always`. It is never told of the other."""

    def __init__(self):
        self.posts = []
        self.joined = {}  # the step at which someone came who cannot read what was before
        self.lists = []  # the id of each reply to /stories or /check, and what its asker could read

    def answers(self):
        return {each.post.message_id: self._answer(each) for each in self.posts if each.links}

    def _answer(self, standing):
        lines = {}
        for written, came in standing.links.items():
            story, cleaning = SPELLINGS[written]
            times = [
                (self._came(other, story), other.post) for other in self._from(standing.reads_from)
            ]
            earlier = sorted(
                ((at, post) for at, post in times if at < came and post is not standing.post),
                key=lambda pair: pair[0],
            )
            parts = [story, cleaning, "new here"]
            own = [
                SPELLINGS[link][1]
                for other in self._from(standing.reads_from)
                for link, at in other.links.items()
                if SPELLINGS[link][0] == story and at < came
                if other.post.author == standing.post.author
            ]
            if own and all(own) and not cleaning:  # their own link, made clean
                parts = [story]
            elif earlier:
                first = earlier[0][1]
                whose = "your" if first.author == standing.post.author else f"{first.author.name}'s"
                jump = first.channel.jump(first.message_id)
                parts[2] = f"Same link as {whose} post <{jump}>"
                parts += [f"posted {len(earlier)} times before"] if len(earlier) > 1 else []
            lines[story] = " · ".join(filter(None, parts))
        return "\n".join(lines.values())

    def _from(self, step):
        return [each for each in self.posts if each.step >= step]

    def readable(self, reads_from):
        """The links, names and jumps to posts that a reader could find in the chat."""
        seen = [each for each in self._from(reads_from) if each.links]
        written = {written for each in seen for written in each.links}
        posts = [each.post for each in seen]
        jumps = {post.channel.jump(post.message_id) for post in posts}
        return written | {SPELLINGS[w][0] for w in written} | jumps | {p.author.name for p in posts}

    @staticmethod
    def _came(standing, story):
        found = (at for written, at in standing.links.items() if SPELLINGS[written][0] == story)
        return min(found, default=float("inf"))


class Play:
    def __init__(self, url, seed):
        self.url, self.random = url, random.Random(seed)
        self.platform, self.web, self.clock = FakePlatform(), FakeReader(), MovableClock()
        self.platform.reports_deletions, self.backups = False, []
        self.has_to_ask = False
        self.web.readings = {short: Reading(story) for short, story in SHORT.items()}
        self.models = {ROOM: Model(), ELSEWHERE: Model()}
        self.stack, self.step, self.gone = AsyncExitStack(), 0, []

    async def restart(self, channel=None):
        await self.stack.aclose()
        options = {"platform": self.platform, "reader": self.web, "clock": self.clock}
        opened = open_chat(
            self.url, mode="always", page_wait=self.random.choice([0, 30]), **options
        )
        self.chat = await self.stack.enter_async_context(opened)

    def _links(self, kept=()):
        """Of different stories, and of none that the post has in another spelling."""
        taken = {SPELLINGS[written][0] for written in kept}
        free = [story for story in STORIES if story not in taken]
        stories = self.random.sample(free, min(len(free), self.random.randint(1, 2)))
        return [
            self.random.choice([written for written, (s, _) in SPELLINGS.items() if s == story])
            for story in stories
        ]

    def _one_of(self, channel):
        posts = self.models[channel].posts
        return self.random.choice(posts) if posts else None

    async def post(self, channel):
        links = self._links()
        name = self.random.choice(PEOPLE)
        post = self.chat.compose(name, " ".join(links), channel, message_id=str(self.step))
        model, came = self.models[channel], dict.fromkeys(links, self.step)
        model.posts.append(Standing(post, came, self.step, model.joined.get(name, 0)))
        await self.chat.inbox.accept([post])

    async def edit(self, channel):
        if standing := self._one_of(channel):
            kept = {link: at for link, at in standing.links.items() if self.random.random() < 0.6}
            added = (
                self._links([*standing.links, *standing.forgotten])
                if self.random.random() < 0.6
                else []
            )
            standing.links = kept | dict.fromkeys(added, self.step)
            changes = {"links": links_in(" ".join(standing.links)), "edited_at": self.clock.now()}
            standing.post = replace(standing.post, **changes)
            await self.chat.inbox.accept([standing.post])

    async def deliver_again(self, channel):
        known = [standing.post for standing in self.models[channel].posts] + self.gone
        known = [p for p in known if p.message_id not in self.platform.deleted_unnoticed]
        if known:
            await self.chat.inbox.accept([self.random.choice(known)])

    async def delete(self, channel):
        if standing := self._one_of(channel):
            self._remove(channel, [standing])
            await self.chat.inbox.accept([Deleted(channel, (standing.post.message_id,))])

    async def forget_a_post(self, channel):
        if standing := self._one_of(channel):
            self._remove(channel, [standing])
            await self.chat.ask("admin", "/forget", channel, reply_to=standing.post.message_id)

    async def forget_me(self, channel):
        name = self.random.choice(PEOPLE)
        self._remove(channel, [s for s in self.models[channel].posts if s.post.author.id == name])
        await self.chat.ask(name, "/forget me", channel)

    async def forget_a_link(self, channel):
        await self.rest()  # so that each short link has been followed
        story = self.random.choice(STORIES)
        for standing in list(self.models[channel].posts):
            kept = {w: at for w, at in standing.links.items() if SPELLINGS[w][0] != story}
            if standing.links and not kept:
                self._remove(channel, [standing])
            standing.links, standing.forgotten = kept, {*standing.forgotten, story}
        await self.chat.ask("admin", f"/forget {story}", channel)

    async def delete_unseen(self, channel):
        """Within a day of its answer, which is as long as the bot asks by itself."""
        await self.rest()
        if (standing := self._one_of(channel)) and standing.links:
            self._remove(channel, [standing])
            self.platform.deleted_unnoticed.add(standing.post.message_id)
            await self.chat.accept(MaybeDeleted(channel))

    async def ban(self, channel):
        name = self.random.choice(PEOPLE)
        theirs = [s for s in self.models[channel].posts if s.post.author.id == name]
        self._remove(channel, theirs)
        self.platform.deleted_unnoticed.update(s.post.message_id for s in theirs)
        await self.chat.accept(MaybeDeleted(channel, name))
        self.has_to_ask = True

    async def join(self, channel):
        self.models[channel].joined[name := self.random.choice(PEOPLE)] = self.step
        await self.chat.inbox.accept([HistoryHidden(channel, name, self.clock.now())])

    async def _ask_for_a_list(self, channel, command, typed=()):
        model, name = self.models[channel], self.random.choice(PEOPLE)
        asker = await self.chat.ask(name, command, channel)
        await self.chat.inbox._dispatcher.tasks.idle()
        model.lists.append((asker.id, model.joined.get(name, 0), set(typed)))

    async def list_stories(self, channel):
        await self._ask_for_a_list(channel, "/stories")

    async def check(self, channel):
        await self.rest()  # or it would wait for a slow page
        story = self.random.choice(STORIES)
        await self._ask_for_a_list(channel, f"/check {story}", [story])

    async def back_up(self, channel):
        await write_json_lines(self.chat.core.db, None, out := io.StringIO())
        self.backups.append(out.getvalue().encode())

    async def restore_a_backup(self, channel):
        if self.backups:
            await restore(self.chat.core, io.BytesIO(self.random.choice(self.backups)), Tally())

    async def move_house(self, url):
        """Into an empty database, from all the backups in any order."""
        await self.rest()
        await self.back_up(None)
        await self.stack.aclose()
        self.url = url
        self.random.shuffle(self.backups)
        async with open_chat(url, platform=(idle := FakePlatform()), clock=self.clock) as chat:
            await chat.inbox.aclose()  # as with `dejalink import`, no bot is running
            for backup in self.backups:
                await restore(chat.core, io.BytesIO(backup), Tally())
        assert idle.messages == {}
        await self.restart()

    def _remove(self, channel, standings):
        self.gone += [standing.post for standing in standings]
        self.models[channel].posts = [s for s in self.models[channel].posts if s not in standings]

    async def slow_page(self, channel):
        self.web.hold(self.random.choice([*SHORT, *STORIES]))

    async def rest(self, channel=None):
        while self.web.gates:
            self.web.gates.popitem()[1].set()
        await self.chat.asked()
        if (
            self.has_to_ask
        ):  # about a post whose answer was on its way at a ban, it asks a bit later
            self.has_to_ask = False
            self.clock.advance(asking.FIRST_CHECK / SECOND)
            await self.chat.asked()
        for each, model in self.models.items():
            here = [
                message for message in self.platform.messages.values() if message.channel == each
            ]
            shown = ((m.reply_to, re.sub(r", [\w ]+ ago", "", m.text)) for m in here)
            assert sorted(shown) == sorted(model.answers().items())
            for list_id, reads_from, typed in model.lists:
                text = self.platform.lists.get(
                    list_id, ""
                )  # one that can't be corrected is deleted
                assert set(TELLING.findall(text)) <= model.readable(reads_from) | typed
        stored = await self.chat.rows(
            "SELECT message_id, posted_url FROM sighting JOIN post ON post.id = post_id"
        )
        standing = (each for model in self.models.values() for each in model.posts)
        assert sorted(stored) == sorted((s.post.message_id, w) for s in standing for w in s.links)


ACTIONS = {
    Play.post: 10,
    Play.edit: 5,
    Play.deliver_again: 2,
    Play.delete: 2,
    Play.forget_a_post: 1,
    Play.forget_me: 0.5,
    Play.delete_unseen: 1.5,
    Play.ban: 0.5,
    Play.join: 1,
    Play.list_stories: 2,
    Play.check: 1,
    Play.forget_a_link: 0.5,
    Play.back_up: 1.5,
    Play.restore_a_backup: 1,
    Play.slow_page: 3,
    Play.restart: 1,
    Play.rest: 3,
}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
async def test_at_rest_each_chat_shows_what_its_model_says(database_url, seed, tmp_path):
    play = Play(database_url, seed + 100 * database_url.startswith("postgres"))
    async with play.stack:
        await play.restart()
        for play.step in range(1, 80):
            play.clock.advance(0.01)
            (action,) = play.random.choices(list(ACTIONS), list(ACTIONS.values()))
            print(play.step, action.__name__, (channel := play.random.choice([*play.models])).id)
            await action(play, channel)
            if play.step == 60:
                await play.move_house(f"sqlite:///{tmp_path}/restored.db")
        await play.rest()
