"""Finding the links and the commands in a message's content."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.matrix import messages
from adapters.matrix.api import decode
from adapters.matrix.messages import command_in, command_of, needs_parent
from adapters.matrix.rooms import Room, parse
from bot.model import PostedLink

URL = "https://news.example/a?id=7&copy=1"
ESCAPED = URL.replace("&", "&amp;")
BOT = "@links:home.example"
PILL = '<a href="https://matrix.to/#/%40links%3Ahome.example">Link bot</a>'


def text(body, source=None, **more):
    formatted = {"format": messages.HTML, "formatted_body": source} if source else {}
    return {"msgtype": "m.text", "body": body} | formatted | more


LINKS = {
    "plain": (text(f"See {URL}, wow"), [PostedLink(URL)]),
    "emote": (text(URL, msgtype="m.emote"), [PostedLink(URL)]),
    "bare in HTML": (text("", f"<em>See</em> {ESCAPED}<br>next"), [PostedLink(URL)]),
    "labelled": (text("x", f'<a href="{ESCAPED}">x</a>'), [PostedLink(URL, hidden=True)]),
    "unescaped target": (text("x", f"<A HREF='{URL}'>x</A>"), [PostedLink(URL, hidden=True)]),
    "its own label": (text("", f'<a href="{ESCAPED}">{ESCAPED}</a>'), [PostedLink(URL)]),
    "a label that lies": (
        text("", f'<a href="{ESCAPED}">https://bank.example</a>'),
        [PostedLink(URL, hidden=True)],
    ),
    "spoiler": (
        text("", f'<span data-mx-spoiler="why"><span>a</span> {ESCAPED}</span> https://b.example'),
        [PostedLink(URL, spoiler=True), PostedLink("https://b.example")],
    ),
    "a spoiler inside the label": (
        text("", f'<a href="{ESCAPED}"><span data-mx-spoiler>{ESCAPED}</span></a>'),
        [PostedLink(URL, spoiler=True)],
    ),
    "a spoiler inside a mention": (
        text("", f"{ESCAPED} {PILL.replace('Link bot', '<span data-mx-spoiler>x</span>')}"),
        [PostedLink(URL)],
    ),
    "a spoiler inside another scheme's label": (
        text("", f'{ESCAPED} <a href="mailto:a@b.example"><span data-mx-spoiler>x</span></a>'),
        [PostedLink(URL)],
    ),
    "a spoiler whose reason has a bracket": (
        text("", f'<span data-mx-spoiler="I <3 the end">{ESCAPED}</span>'),
        [PostedLink(URL, spoiler=True)],
    ),
    "quote": (
        text("", f"<blockquote><p>{ESCAPED}</p></blockquote>"),
        [PostedLink(URL, False, True)],
    ),
    "code": (text("", f"<pre><code>{ESCAPED}</code></pre><code>{ESCAPED}</code>"), []),
    "code in plain text": (text(f"`{URL}`"), []),
    "a mention": (text("Link bot", PILL), []),
    "another scheme": (text("", '<a href="javascript:alert(1)">x</a>'), []),
    "caption": (text(URL, msgtype="m.image", filename="a.png"), [PostedLink(URL)]),
    "a file's name": (text(URL, msgtype="m.file"), []),
    "a file's name twice": (text(URL, msgtype="m.file", filename=URL), []),
    "HTML of no known format": (text("x", URL, format="other"), []),
    "wrong types": ({"msgtype": ["m.text"], "body": 7, "formatted_body": {}}, []),
}


@pytest.mark.parametrize(("content", "links"), LINKS.values(), ids=LINKS)
def test_links(content, links):
    assert list(messages.links_in(content, is_reply=False)) == links


def test_an_old_clients_quotation_of_the_parent_is_left_out():
    body = f"> <@ana:home.example> {URL}\n> more\n\nhttps://b.example"
    source = f"<mx-reply><blockquote>{ESCAPED}</blockquote></mx-reply>https://b.example"
    for content in (text(body), text(body, source)):
        assert messages.links_in(content, is_reply=True) == (PostedLink("https://b.example"),)
    assert messages.links_in(text(f"> {URL}"), is_reply=True) == (PostedLink(URL, quoted=True),)


def test_exchanging_links_keeps_the_formatting():
    source = f'<b>{ESCAPED}</b> &lt;3 <a href="{ESCAPED}">here</a> {ESCAPED}2'
    assert messages.exchange_in_html(source, {URL: "https://b.example/?a&b"}) == (
        '<b>https://b.example/?a&amp;b</b> &lt;3 <a href="https://b.example/?a&amp;b">here</a> '
        f"{ESCAPED}2"
    )


PIECES = ["<", ">", "</", "a", "code", " href=", '"', "'", URL, "&#", "9" * 40, ";", "\ud800", " "]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_markup_gives_only_web_links_that_can_be_stored(source):
    for link in messages.links_in(text(source, source), is_reply=True):
        assert link.url.encode().startswith(b"https://")
    assert messages.exchange_in_html(source, {}) == source


MENTIONS = {"m.mentions": {"user_ids": [BOT]}}
COMMANDS = {
    "prefix": (text(f"!dejalink check  {URL} "), ("check", URL)),
    "as a phone types it": (text("!Dejalink\u00a0Help"), ("help", "")),
    "with a slash": (text("!dejalink /stories 7d"), ("stories", "7d")),
    "prefix alone": (text("!dejalink"), ("help", "")),
    "a longer word": (text("!dejalinks help"), None),
    "pill": (text("Link bot: forget me", f"<p>{PILL}: forget me</p>"), ("forget", "me")),
    "pill alone": (text("Link bot: ", f"{PILL}: "), ("hint", "")),
    "user id": (text(f"{BOT} help"), ("help", "")),
    "name with a mention": (text("Link bot, help", **MENTIONS), ("help", "")),
    "name without one": (text("Link bot: help"), None),
    "conversation": (text("Link bot: thanks", f"{PILL}: thanks"), None),
    "a reply that mentions it": (text("help", **MENTIONS), None),
    "someone else's pill": (text("x: help", f"{PILL.replace('links', 'x')}: help"), None),
    "another bot's notice": (text("!dejalink help", msgtype="m.notice"), None),
}


@pytest.mark.parametrize(("content", "command"), COMMANDS.values(), ids=COMMANDS)
def test_commands(content, command):
    room = Room("!room", BOT, members={BOT: "Link bot"})
    assert command_in(room, content, is_reply=False) == command


def test_in_a_direct_chat_a_commands_name_alone_is_enough():
    room = Room("!room", BOT, direct=True, members={BOT: "Link bot", "@ana:x": "Ana"})
    found = [
        command_in(room, text(said), False) for said in ("Help", "/stories", "forget it", "hi")
    ]
    assert found == [("help", ""), ("stories", ""), None, None]


def command(content, name="check"):
    event = {"event_id": "$e", "sender": "@ana:x", "type": "m.room.message", "content": content}
    return command_of(Room("!room", BOT), parse(event), name, "")


def test_a_command_tells_of_its_spoiler_even_if_that_holds_no_link():
    assert command(text("x", "check <span data-mx-spoiler>the butler</span>")).spoiler
    assert not command(text("check the butler")).spoiler


def test_only_a_check_without_links_needs_those_of_its_parent():
    reply = {"m.relates_to": {"m.in_reply_to": {"event_id": "$parent"}}}
    assert needs_parent(command(text("check", **reply)))
    assert not needs_parent(command(text(f"check {URL}", **reply)))
    assert not needs_parent(command(text("forget", **reply), "forget"))


def test_an_event_that_python_cannot_decode_does_not_spoil_the_others():
    deep, after = "[" * 5000 + '"]\\""' + "]" * 5000, {"body": '[{"'}
    raw = f'[{{"a": {deep}, "b": {"9" * 5000}}}, {json.dumps(after)}]'
    assert decode(raw.encode())[1] == after
