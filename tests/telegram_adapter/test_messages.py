"""From Telegram's messages to posts and commands."""

import pytest

from adapters.telegram.messages import Incoming, TypedCommand, rich_links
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
        (f"[https://other.example/x]({URL})", [PostedLink(URL, hidden=True)]),
        (f"[{URL}]({URL})", [PostedLink(URL)]),
        (f"||{URL}|| {URL}8", [PostedLink(URL, spoiler=True), PostedLink(f"{URL}8")]),
        (f"||[the end]({URL})||", [PostedLink(URL, spoiler=True, hidden=True)]),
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


def link(url, label="words"):
    return {"type": "url", "text": label, "url": url}


async def test_a_formatted_post_has_its_links_in_blocks(received):
    cell = {"text": [{"type": "bold", "text": link(f"{URL}2", ["news.example/", "a?id=72"])}]}
    read = {"text": "Read", "url": f"{URL}8"}
    blocks = [
        {"type": "paragraph", "text": ["See ", link(f"{URL}1"), link("tg://resolve?domain=x")]},
        {"type": "table", "cells": [[cell]]},
        {"type": "blockquote", "blocks": [{"type": "paragraph", "text": link(f"{URL}3")}]},
        {"type": "paragraph", "text": {"type": "spoiler", "text": link(f"{URL}4", f"{URL}4")}},
        {"type": "footer", "text": link(f"{URL}5", {"type": "spoiler", "text": "the end"})},
        {"type": "pre", "text": link(f"{URL}6")},
        {"type": "expandable_blockquote", "text": link(f"{URL}7")},
        {"type": "buttons", "buttons": [read, {"text": "Play", "web_app": {"url": URL}}]},
        {"type": "paragraph", "text": {"type": "button", "button": read}},
    ]
    assert (await received(None, rich_message={"blocks": blocks})).links == (
        PostedLink(f"{URL}1", hidden=True),
        PostedLink(f"{URL}2"),
        PostedLink(f"{URL}3", quoted=True, hidden=True),
        PostedLink(f"{URL}4", spoiler=True),
        PostedLink(f"{URL}5", spoiler=True, hidden=True),
        PostedLink(f"{URL}7", quoted=True, hidden=True),
        *[PostedLink(f"{URL}8", hidden=True)] * 2,
    )


def test_blocks_may_be_nested_to_any_depth():
    text = link(URL)
    for _ in range(5000):
        text = {"type": "bold", "text": [text]}
    assert [each.url for each in rich_links(text)] == [URL]


@pytest.mark.parametrize(
    ("text", "preview", "urls"),
    [
        ("Look", {"url": URL}, [URL]),
        ("Look", {"url": URL, "is_disabled": True}, []),
        ("www.News.example/a?id=7", {"url": URL}, ["https://www.News.example/a?id=7"]),
        ("https://other.example/b", {"url": URL}, ["https://other.example/b", URL]),
    ],
)
async def test_a_link_may_stand_only_in_the_preview(received, text, preview, urls):
    incoming = await received(text, link_preview_options=preview)
    assert [each.url for each in incoming.links] == urls


async def test_buttons_count_only_on_a_bots_post(received):
    row = [{"text": "Vote", "callback_data": "1"}, {"text": "Read", "url": URL}]
    markup = {"reply_markup": {"inline_keyboard": [row]}}
    assert (await received("News", bot=True, **markup)).links == (PostedLink(URL, hidden=True),)
    assert (await received("News", **markup)).links == ()


async def test_a_forward_from_a_channel_implies_a_link_to_its_post(received, telegram):
    private, public = telegram.room("channel"), telegram.room("channel", username="harbour")
    for source, address in (
        (private, "https://t.me/c/1001/12"),
        (public, "https://t.me/harbour/12"),
    ):
        origin = {"type": "channel", "chat": telegram.chats[source.chat_id].info, "message_id": 12}
        post = (await received(URL, forward_origin=origin)).post()
        assert post.links == (PostedLink(address, implied=True), PostedLink(URL))
        assert post.forwarded
    assert (await received(URL, forward_origin={"type": "user"})).links == (PostedLink(URL),)


@pytest.mark.parametrize(
    "fields",
    [
        {"photo": []},
        {"bot": True},
        {"forward_origin": {"type": "user"}},
        {"reply_markup": {}},
        {"external_reply": {}},
        {"is_automatic_forward": True},
    ],
)
async def test_only_a_persons_own_text_can_be_written_again(received, fields):
    assert (await received(URL)).post().handle
    assert (await received(URL, **fields)).post().handle is None


async def test_a_command_asks_about_its_own_links_or_else_those_it_replies_to(received, telegram):
    room = telegram.room()
    post = await telegram.post(room, "ben", f"||{URL}||")
    asked = await received("/check", room, reply_to=post)
    assert asked.links_asked_about == (PostedLink(URL, spoiler=True),)
    asked = await received(f"/check {URL}8", room, reply_to=post)
    assert asked.links_asked_about == (PostedLink(f"{URL}8"),)


async def test_a_chain_of_replies_is_not_a_channel(received, telegram):
    room = telegram.room()
    first = (await received(URL, room)).post()
    reply = (await received(URL, room, reply_to=int(first.message_id))).post()
    assert (reply.channel, reply.reply_to) == (first.channel, first.message_id)


async def test_a_topic_is_a_channel_and_its_opening_is_not_replied_to(received, telegram):
    room = telegram.room(username="harbour")
    topic = telegram.thread(room, "Tides")
    general, post = (await received(URL, room)).post(), (await received(URL, topic)).post()
    assert (post.channel.id, post.reply_to) == (f"{room.chat_id}/{topic.topic}", None)
    assert post.channel.parent == post.channel.chat == general.channel.id == str(room.chat_id)
    assert post.channel.jump("9") == f"https://t.me/harbour/{topic.topic}/9"
    assert (post.channel.title, general.channel.title) == ("Tides", "Room 1001")
    assert general.channel.jump("9") == "https://t.me/harbour/9"


async def test_only_supergroups_have_jumps(received, telegram):
    rooms = telegram.room(), telegram.room("group"), telegram.private_room("ana")
    channels = [(await received(URL, room)).channel for room in rooms]
    assert [c.jump("9") for c in channels] == ["https://t.me/c/1001/9", None, None]
    assert [c.private for c in channels] == [False, False, True]


async def test_who_posted_and_whether_to_answer(received, telegram):
    room, channel = telegram.room(), telegram.room("channel")
    group_itself = Author(str(room.chat_id), "Room 1001")
    the_channel = Author(str(channel.chat_id), "Room 1002")
    ana = Author(str(telegram.user("ana")["id"]), "ana")
    copied = telegram.anonymously(room, channel) | {"is_automatic_forward": True}
    for where, fields, author, automated, broadcast in [
        (room, {}, ana, False, False),
        (room, {"is_automatic_forward": False}, ana, False, False),
        (room, {"bot": True}, ana, True, False),
        (room, telegram.anonymously(room), group_itself, False, False),
        (room, telegram.anonymously(room, channel), the_channel, False, False),
        (room, copied, the_channel, False, True),
        (channel, {}, the_channel, False, True),
    ]:
        post = (await received(URL, where, **fields)).post()
        assert (post.author, post.automated, post.broadcast) == (author, automated, broadcast)


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("/help", TypedCommand("help", "", "")),
        (f"/Check@Some_Bot\n😀 {URL}", TypedCommand("check", "some_bot", f"😀 {URL}")),
        (f"/check [this]({URL})", TypedCommand("check", "", URL)),
        ("try /help", None),
        ("`/help`", None),
        ("/r/python", None),
    ],
)
async def test_commands(received, text, typed):
    assert (await received(text)).command() == typed
