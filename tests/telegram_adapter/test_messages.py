"""From Telegram's messages to posts and commands."""

import pytest

from adapters.telegram.messages import Incoming, Typed
from bot.model import Author, PostedLink

URL = "https://news.example/a?id=7"


@pytest.fixture
def received(telegram):
    async def received(text, room=None, **more):
        room = room or telegram.room()
        message_id = await telegram.post(room, "ana", text, **more)
        return Incoming(telegram.chats[room.chat_id].messages[message_id])

    return received


@pytest.mark.parametrize(
    ("text", "links"),
    [
        (f"😀👩‍👩‍👧 see {URL}.", [PostedLink(URL)]),
        (f"[https://other.example/x]({URL})", [PostedLink(URL)]),
        (f"||{URL}|| {URL}8", [PostedLink(URL, spoiler=True), PostedLink(f"{URL}8")]),
        (f"||[the end]({URL})||", [PostedLink(URL, spoiler=True)]),
        (f"> {URL}\n{URL}8", [PostedLink(URL, quoted=True), PostedLink(f"{URL}8")]),
        (f"`{URL}` ```{URL}```", []),
        ("main.py README.md news.example", []),
        ("tg://resolve?domain=x ftp://news.example/a [me](tg://user?id=1) a@news.example", []),
        ("news.example/a?id=7", [PostedLink(URL)]),
        ("WWW.news.example", [PostedLink("https://WWW.news.example")]),
        ("a.example?to=http://b.example", [PostedLink("https://a.example?to=http://b.example")]),
    ],
)
@pytest.mark.parametrize("media", [{}, {"photo": [{"unknown": "shape"}]}], ids=["text", "caption"])
async def test_links(received, text, links, media):
    assert list((await received(text, **media)).post().links) == links


async def test_a_chain_of_replies_is_not_a_channel(received, telegram):
    room = telegram.room()
    first = (await received(URL, room)).post()
    reply = (await received(URL, room, reply_to=first.message_id)).post()
    assert (reply.channel, reply.reply_to) == (first.channel, first.message_id)


async def test_a_topic_is_a_channel_and_its_opening_is_not_replied_to(received, telegram):
    room = telegram.room(username="harbour")
    topic = telegram.thread(room)
    general, post = (await received(URL, room)).post(), (await received(URL, topic)).post()
    assert (post.channel.id, post.reply_to) == (f"{room.chat_id}/{topic.topic}", None)
    assert post.channel.parent == post.channel.space == general.channel.id == str(room.chat_id)
    assert post.channel.jump(9) == f"https://t.me/harbour/{topic.topic}/9"
    assert general.channel.jump(9) == "https://t.me/harbour/9"


async def test_only_supergroups_have_jumps(received, telegram):
    rooms = telegram.room(), telegram.room("group"), telegram.private_room("ana")
    channels = [(await received(URL, room)).channel for room in rooms]
    assert [c.jump(9) for c in channels] == ["https://t.me/c/1001/9", None, None]
    assert [c.private for c in channels] == [False, False, True]


async def test_who_posted_and_whether_to_answer(received, telegram):
    room, channel = telegram.room(), telegram.room("channel")
    group_itself = Author(str(room.chat_id), "Room 1001")
    the_channel = Author(str(channel.chat_id), "Room 1002")
    ana = Author(str(telegram.user("ana")["id"]), "ana")
    for where, fields, author, automated in [
        (room, {}, ana, False),
        (room, {"bot": True}, ana, True),
        (room, telegram.anonymously(room), group_itself, False),
        (room, telegram.anonymously(room, channel), the_channel, False),
        (
            room,
            telegram.anonymously(room, channel) | {"is_automatic_forward": True},
            the_channel,
            True,
        ),
        (channel, {}, the_channel, True),
    ]:
        post = (await received(URL, where, **fields)).post()
        assert (post.author, post.automated) == (author, automated)


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("/help", Typed("help", "", "")),
        (f"/Check@Some_Bot\n😀 {URL}", Typed("check", "some_bot", f"😀 {URL}")),
        (f"/check [this]({URL})", Typed("check", "", URL)),
        ("try /help", None),
        ("`/help`", None),
        ("/r/python", None),
    ],
)
async def test_commands(received, text, typed):
    assert (await received(text)).command() == typed
