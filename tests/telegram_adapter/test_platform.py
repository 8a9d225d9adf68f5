"""The platform's calls and their rendering, through the real library."""

import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.telegram import api, render
from adapters.telegram.naming import channel_for
from bot.model import Author, Command
from bot.ports import Gone, InDoubt, Refused, Target, TryLater
from bot.text import Button, Message, Span, Style, code, foreign, line
from tests.support import telegram_markup as markup
from tests.support.platform import eventually
from tests.support.telegram_api import TOKEN, ApiError

HELLO = (line("hello"),)


class Chat:
    """One room with a post in it, and the platform to answer it."""

    def __init__(self, telegram, platform):
        self.telegram, self.platform = telegram, platform

    async def enter(self, room):
        self.room, self.channel = room, channel_for(*room)
        self.post_id = await self.telegram.post(room, "ana", "hi")
        self.to = Target(self.channel, reply_to=str(self.post_id))

    async def send(self, text=HELLO):
        answer_id = await self.platform.send(self.to, Message(text), "nonce")
        assert answer_id == str(self.telegram.sent[-1].id)
        return self.telegram.sent[-1]

    def command(self, message_id, **more):
        ana = Author("7", "ana")
        return Command(self.channel, ana, "settings", "", 0, message_id=str(message_id), **more)


@pytest.fixture
async def chat(telegram, platform):
    chat = Chat(telegram, platform)
    await chat.enter(telegram.room())
    return chat


async def test_an_answer_is_a_silent_reply_in_its_topic_and_never_has_a_preview(chat, telegram):
    await chat.enter(telegram.thread(chat.room))
    sent = await chat.send()
    assert (sent.room, sent.reply_to) == (chat.room, chat.post_id)
    assert sent.silent and not sent.previews
    for _ in range(2):  # the second changes nothing, which Telegram calls an error
        await chat.platform.edit(chat.channel, str(sent.id), Message((line("changed"),)))
    assert (sent.text, sent.edits, sent.previews) == ("changed", 1, False)


@pytest.mark.parametrize("style", [Style.FOREIGN, Style.TITLE])
async def test_foreign_words_stay_inert_and_look_the_same(chat, style):
    for words in [
        *("@everyone", "<b>", "&lt;", "</b><a href='https://evil.example'>", "||", "/forget me"),
        *("[x](https://evil.example)", "evil.com", "WWW.EVIL.COM/a", "пример.рф", "a@evil.org"),
        *("tg://resolve?domain=x", "http://10.0.0.1/", "10.0.0.1", "#tag", "#2024年", "$TSLA"),
        *("(/start@some_bot)", "+15550001234", "app.js.org"),
    ]:
        sent = await chat.send((line(foreign(words, 200, style)),))
        assert (sent.links, sent.active, sent.spoilers) == ([], [], []), words
        assert sent.text.replace("\u2060", "") == words


async def test_ordinary_words_stay_byte_for_byte(chat):
    for words in [
        *("AC/DC & <friends>", "C# 12.0.1 costs $5", "U.S. rates up 3.1%", "Node.js is #1"),
        *("Tea @ 5 / coffee", "東京/Tokyo", 'O\'Neil said "no"...', "24/7: 😀 a_b *c*"),
    ]:
        assert (await chat.send((line(foreign(words, 200)),))).text == words


@pytest.mark.slow
@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from([*"@#$/.:+<>&_- 1Aя", "com", "js", "https", "www", "1234567"])))
def test_no_foreign_text_comes_alive(pieces):
    text, marks = markup.parse_html(render.html((line(Span("".join(pieces), Style.FOREIGN)),)))
    assert markup.with_automatic(text, marks) == []
    assert text.replace("\u2060", "") == "".join(pieces)


async def test_an_address_opens_exactly_as_shown(chat):
    for url in ["https://a.example/x.", "https://a.example/(a))?b='c'&lt;=1&d=\"e\"", "http://b/"]:
        sent = await chat.send((line(Span(url, Style.URL), ", new here"),))
        assert (sent.text, sent.links) == (f"{url}, new here", [url])


async def test_a_readable_address_is_one_label(chat):
    label, url = "ru.wikipedia.org/wiki/Мир_(станция)", "https://ru.wikipedia.org/wiki/%D0%9C_(1)"
    sent = await chat.send((line("\u2066", Span(label, Style.FOREIGN, href=url), "\u2069"),))
    assert (sent.text.replace("\u2060", ""), sent.links) == (f"\u2066{label}\u2069", [url])


async def test_a_spoiler_hides_its_whole_line(chat):
    parts = foreign("The end", style=Style.TITLE), Span("https://a.example/", Style.URL), code("x")
    sent = await chat.send((line(*parts, spoiler=True), line("open")))
    assert sent.spoilers == ["The endhttps://a.example/x"]


async def test_what_fits_is_accepted_and_one_more_does_not_fit(chat):
    link = Span("https://a.example/", Style.URL)
    far = Span("x", href="https://a.example/" + "a" * 2000)
    for most, one in [(1365, line("😀")), (100, line(link)), (4, line(far))]:
        assert chat.platform.fits(chat.to, (one,) * most) and not chat.platform.fits(
            chat.to, (one,) * (most + 1)
        )
        assert len((await chat.send((one,) * most)).text.splitlines()) == most
    assert not chat.platform.fits(chat.to, (line(link, " new", spoiler=True),) * 40)


async def test_faults_become_the_cores_errors_and_quote_nothing(chat, telegram, caplog):
    telegram.fail(429, 500, 502, 403)
    for seconds in (1, None, None):
        with pytest.raises(TryLater) as later:
            await chat.send()
        assert later.value.seconds == seconds
    with pytest.raises(Refused, match="not enough rights"):
        await chat.send()
    telegram.broken["sendMessage"] = ApiError(400, "Bad Request: URL 'https://a.example' is bad")
    with pytest.raises(Refused, match=r"^Url$"):
        await chat.send()
    await telegram.close()
    await asyncio.sleep(0.01)  # for the client to see that its idle connection is closed
    with pytest.raises(TryLater):
        await chat.send()
    assert TOKEN not in caplog.text


@pytest.mark.parametrize("fault", ["timeout", "broken connection"])
async def test_a_send_that_got_no_reply_is_in_doubt(chat, telegram, monkeypatch, fault):
    monkeypatch.setattr(api, "READ_SECONDS", 0.05 if fault == "timeout" else 30)
    telegram.held["sendMessage", chat.room.chat_id] = asyncio.Event()
    sending = asyncio.create_task(chat.send())
    if fault == "broken connection":
        await eventually(lambda: telegram.calls["sendMessage"])
        await telegram.close()
    with pytest.raises(InDoubt):
        await sending


async def test_a_reply_outlives_its_command(chat, telegram):
    telegram.remove(chat.room, chat.post_id, cached=False)
    chat.to = Target(chat.channel, command=chat.command(chat.post_id))
    assert (await chat.send()).reply_to is None


async def test_a_press_from_before_a_crash_still_changes_its_message(chat, telegram):
    panel = await chat.send()
    to = Target(chat.channel, command=chat.command(panel.id, pressed=True))
    await chat.platform.send(to, Message((line("saved"),)), "nonce")
    assert (panel.text, telegram.calls["answerCallbackQuery"]) == ("saved", [])


async def test_a_slow_command_shows_typing_in_its_topic_and_a_press_does_not(chat, telegram):
    await chat.enter(telegram.thread(chat.room))
    for pressed in (False, True):
        await chat.platform.acknowledge(chat.command(chat.post_id, pressed=pressed))
    where = {"chat_id": chat.room.chat_id, "message_thread_id": chat.room.topic}
    assert telegram.calls["sendChatAction"] == [where | {"action": "typing"}]


async def test_a_deleted_post_is_answered_unless_telegram_has_noticed(chat, telegram):
    telegram.remove(chat.room, chat.post_id)
    assert (await chat.send()).text == "hello"
    await chat.enter(chat.room)
    telegram.remove(chat.room, chat.post_id, cached=False)
    with pytest.raises(Gone):
        await chat.send()


@pytest.mark.parametrize("cached", [True, False])
async def test_an_answer_that_a_person_deleted_is_gone(chat, telegram, cached):
    sent = await chat.send()
    telegram.remove(chat.room, sent.id, cached)
    with pytest.raises(Gone):
        await chat.platform.edit(chat.channel, str(sent.id), Message(HELLO))


async def test_buttons_come_in_rows_without_one_too_long_to_encode(chat, telegram):
    invite = "https://t.me/dejalink_bot?startgroup=added"
    buttons = (
        Button("Next", "stories", "page 2"),
        Button("Long", "stories", "я" * 30),
        Button("Add", "", "", invite),
    )
    await chat.platform.send(chat.to, Message(HELLO, buttons, columns=2), "nonce")
    assert telegram.calls["sendMessage"][-1]["reply_markup"]["inline_keyboard"] == [
        [{"text": "Next", "callback_data": "stories page 2"}],
        [{"text": "Add", "url": invite}],
    ]


async def test_a_reaction_is_set_and_taken_back_or_refused(chat, telegram):
    reaction = await chat.platform.react(chat.channel, str(chat.post_id), "nonce")
    assert telegram.reactions(chat.room, chat.post_id) == ["👀"]
    for _ in range(2):  # the second finds nothing to take back, which Telegram calls an error
        await chat.platform.unreact(chat.channel, reaction)
    assert telegram.reactions(chat.room, chat.post_id) == []
    telegram.chats[chat.room.chat_id].allows_reactions = False
    with pytest.raises(Refused):
        await chat.platform.react(chat.channel, str(chat.post_id), "nonce")


@pytest.mark.parametrize("cached", [True, False])
async def test_reacting_to_a_deleted_post_finds_it_gone(chat, telegram, cached):
    telegram.remove(chat.room, chat.post_id, cached)
    with pytest.raises(Gone):
        await chat.platform.react(chat.channel, str(chat.post_id), "nonce")


async def test_only_the_topics_of_one_group_may_cite_each_other(chat, telegram):
    topic, elsewhere = channel_for(*telegram.thread(chat.room)), channel_for(*telegram.room())
    assert chat.platform.may_cite(topic, chat.channel)
    assert not chat.platform.may_cite(elsewhere, chat.channel)
