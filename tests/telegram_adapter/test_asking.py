"""What Telegram does not report: deletions, hidden history, and whether a post is current."""

import asyncio
import itertools

import pytest

from adapters.telegram import asking, membership
from adapters.telegram.messages import Incoming
from adapters.telegram.naming import channel_for
from bot.chat.answering import asking as core_asking
from bot.chat.inbox import serving
from bot.ports import Probe, Target, TryLater
from bot.text import Message, line
from tests.support.platform import eventually
from tests.support.telegram_api import ApiError

URL = "https://news.example/a?id=7"
TRACKED = f"{URL}&utm_source=x"


@pytest.fixture(autouse=True)
def quick_questions(monkeypatch):
    monkeypatch.setattr(serving, "SWEEP_EVERY", 0.02)
    monkeypatch.setattr(core_asking, "PAUSE", 0)


class Answered:
    """A post and its answer, in a chat of their own."""

    @classmethod
    async def make(cls, telegram, platform):
        self = cls()
        self.platform, self.room = platform, telegram.room()
        self.channel, self.chat = channel_for(*self.room), telegram.chats[self.room.chat_id]
        self.id = await telegram.post(self.room, "ana", TRACKED)
        self.answer_id = await self.say()
        self.questions = telegram.calls["setMessageReaction"]
        telegram.updates.clear()
        return self

    async def say(self):
        return await self.platform.send(Target(self.channel), Message((line("hello"),)), "nonce")

    async def exists(self):
        return await self.platform.exists(self.channel, Probe(str(self.id), False, self.answer_id))

    async def is_current(self):
        return await self.platform.is_current(self.heard)

    @property
    def heard(self):
        return Incoming(self.chat.messages[self.id]).post()


@pytest.fixture
async def post(telegram, platform):
    return await Answered.make(telegram, platform)


@pytest.mark.parametrize("cached", [True, False])
async def test_a_deletion_at_the_last_of_four_checks_takes_five_calls(post, telegram, cached):
    assert [await post.exists() for _ in range(3)] == [True] * 3
    telegram.remove(post.room, post.id, cached)
    assert not await post.exists()
    assert len(post.questions) == 5


@pytest.mark.parametrize(
    "reply", ["MESSAGE_ID_INVALID", "message to react not found", "REACTION_INVALID", "new words"]
)
async def test_a_changed_reply_erases_nothing_and_takes_five_calls_at_most(post, telegram, reply):
    telegram.broken["setMessageReaction"] = ApiError(400, f"Bad Request: {reply}")
    assert [await post.exists() for _ in range(4)] == [True] * 4
    assert len(post.questions) <= 5


async def test_a_spell_without_access_erases_nothing(post):
    for post.chat.bot_status in ("left", "member", "kicked", "member"):
        assert await post.exists()


async def test_an_answer_that_went_too_is_no_witness_but_a_later_message_is(post, telegram):
    heard = post.heard
    for message_id in (post.id, int(post.answer_id)):
        telegram.remove(post.room, message_id)
    assert await post.exists() and not await post.platform.is_current(heard)
    await post.say()
    assert not await post.exists()


async def test_asking_leaves_the_bots_reactions_as_they_are(post, telegram, platform):
    items = await telegram.album(post.room, "ana", [None, URL])
    for reacted in (str(items[1]), post.answer_id):
        await platform.react(post.channel, reacted, "nonce")
    assert await platform.exists(post.channel, Probe(str(items[1]), has_our_reaction=True))
    telegram.remove(post.room, post.id)
    await platform.exists(post.channel, Probe(str(post.id)))
    assert post.chat.reactions == {items[0]: ["👀"], int(post.answer_id): ["👀"]}


async def test_a_429_stops_only_that_chats_questions(post, telegram, platform):
    other = await Answered.make(telegram, platform)
    telegram.broken["setMessageReaction"] = ApiError(429, "Too Many Requests", retry_after=600)
    for _ in range(2):
        with pytest.raises(TryLater):
            await post.exists()
        telegram.broken.clear()
    assert len(post.questions) == 1
    assert await post.say() and await other.exists()
    assert not await post.is_current()  # it may be spam that is gone, so it is not reposted


@pytest.mark.parametrize("webhook", [None, "https://bot.example/"])
async def test_a_flood_elsewhere_leaves_a_post_current_where_updates_come_in_order(
    telegram, platform, monkeypatch, webhook
):
    monkeypatch.setattr(asking, "PAUSES", (0, 0))
    telegram.webhook = {"pending_update_count": 2, "url": webhook or ""}
    taken = itertools.count().__next__
    assert await asking.is_all_heard(platform._api, webhook, 1, taken) == (webhook is None)


async def test_a_post_is_current_only_while_nothing_can_have_changed(post, telegram, monkeypatch):
    monkeypatch.setattr(asking, "PAUSES", (0, 0))
    assert await post.is_current()
    for telegram.webhook in (
        {"pending_update_count": 1},
        {"url": "https://another.example/"},
        {"last_synchronization_error_date": post.heard.posted_at // 1000 + 1},
    ):
        assert not await post.is_current()
    telegram.webhook = {}
    for method in ("getChat", "getWebhookInfo"):
        telegram.broken = {method: ApiError(502, "")}
        assert not await post.is_current()
    telegram.broken = {}
    for pinned in (post.id, int(post.answer_id)):  # the newer hides the older
        post.chat.pinned.add(pinned)
        assert not await post.is_current()


@pytest.mark.slow
@pytest.mark.parametrize("by_webhook", [False, True], ids=["polling", "webhook"])
@pytest.mark.parametrize(
    "meanwhile", ["nothing", "an unheard edit", "a pin", "a deletion", "a rival"]
)
async def test_only_a_post_that_stands_unchanged_is_replaced(
    installed, telegram, monkeypatch, by_webhook, meanwhile
):
    monkeypatch.setattr(asking, "PAUSES", (0, 0.05, 0.1))
    await installed.start(**telegram.webhook_env() if by_webhook else {})
    room = telegram.room()
    await telegram.let_moderate(room)
    await telegram.command(room, "admin", "/settings original replace")
    telegram.held["setMessageReaction", room.chat_id] = go_on = asyncio.Event()
    post = await telegram.post(room, "ana", f"At 5 {TRACKED}")
    await eventually(lambda: telegram.calls["setMessageReaction"])
    await telegram.confirmed()
    if meanwhile == "an unheard edit":
        if by_webhook:
            telegram.webhook["secret_token"] = "refused"
        else:
            telegram.broken["getUpdates"] = ApiError(502, "")
            telegram.push({})
            await eventually(lambda: "Connecting again" in installed.log)
        await telegram.edit(room, post, f"At 7 {TRACKED}")
    elif meanwhile == "a rival":  # which may have taken an edit
        telegram.set_webhook("https://another.example/")
        if not by_webhook:
            await eventually(lambda: "Another program" in installed.log)
            telegram.webhook = {}
    elif meanwhile == "a pin":
        await telegram.pin(room, post)
        telegram.chats[room.chat_id].pinned.clear()  # so that only the notice tells
    elif meanwhile == "a deletion":
        telegram.remove(room, post)
    go_on.set()
    await eventually(lambda: not installed.count("post WHERE due_at IS NOT NULL"))
    assert any("At 5" in sent.text for sent in telegram.sent) == (meanwhile == "nothing")
    is_kept = meanwhile not in ("nothing", "a deletion")
    assert telegram.stands(room, post) == bool(telegram.answers(room, post)) == is_kept


@pytest.mark.parametrize("is_admin", [True, False])
async def test_a_ban_takes_the_answers_to_deleted_posts_away(bot, telegram, is_admin):
    room = telegram.room()
    spam = await telegram.post(room, "eve", TRACKED)
    answer = await telegram.answer(room, spam)
    await bot.settled(1)
    if is_admin:
        await telegram.let_moderate(room)
        telegram.remove(room, spam)
        telegram.set_status(room, "eve", "member", "kicked")
    else:
        await telegram.ban(room, "eve")
    await eventually(lambda: answer.deleted and not bot.count("sighting"), 10)


@pytest.mark.parametrize(
    ("chat", "sign", "is_cited"),
    [
        ("hidden", "status", False),
        ("hidden", "notice", False),
        ("hidden", "community", False),
        ("basic", "notice", False),
        ("visible", "status", True),
        ("visible", "notice", True),
    ],
)
async def test_a_newcomer_is_told_only_of_what_they_can_read(bot, telegram, chat, sign, is_cited):
    room = telegram.room("group" if chat == "basic" else "supergroup")
    telegram.chats[room.chat_id].hides_history = chat == "hidden"
    await telegram.post(room, "ana", URL, seconds_ago=60)
    if sign == "status":
        await telegram.let_moderate(room)
        telegram.set_status(room, "ben", "left", "member")
    elif sign == "notice":
        await telegram.join(room, "ben")
    else:
        await telegram.post(room, "ben", None, community_chat_joined={"community": {"id": 1}})
    await telegram.post(room, "ben", TRACKED)
    await bot.settled(2)
    assert ["ana" in sent.text for sent in telegram.sent] == [is_cited]


async def test_a_slow_look_up_holds_up_no_other_chat_and_hides_history(bot, telegram, monkeypatch):
    monkeypatch.setattr(membership, "LOOKUP_SECONDS", 600)
    room, other = telegram.room(), telegram.room()
    telegram.held["getChat", room.chat_id] = release = asyncio.Event()
    await telegram.post(room, "ana", URL, seconds_ago=60)
    for person in ("ben", "cy", "dee"):
        await telegram.join(room, person)
    repeat = await telegram.post(room, "dee", TRACKED)
    await telegram.answer(other, await telegram.post(other, "ana", TRACKED))
    telegram.broken["getChat"] = ApiError(502, "")
    release.set()
    assert "ana" not in (await telegram.answer(room, repeat)).text
    assert len(telegram.calls["getChat"]) == 1


async def test_an_admin_who_may_not_delete_is_no_moderator(bot, telegram):
    room = telegram.room()
    await telegram.appoint(room, "mo", may_delete=False)
    assert "Only a moderator" in (await telegram.command(room, "mo", "/forget a.example")).text
