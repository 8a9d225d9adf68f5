"""Writing a member's post again, and deleting the original."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.telegram.messages import Incoming
from adapters.telegram.naming import channel_for
from adapters.telegram.render import copy_of
from bot.ports import Gone, Refused, TryLater
from bot.text import Style, foreign, line
from tests.support import telegram_markup as markup

URL = "https://news.example/a?id=7"
TRACKED = f"{URL}&utm_source=x"
BYLINE = (line(foreign("😀 ana", style=Style.TITLE), ":"),)


@pytest.fixture
async def room(telegram):
    room = telegram.room()
    await telegram.let_moderate(room)
    return room


@pytest.fixture
def copy(telegram, platform, room):
    async def copy(text, where=room, **fields):
        message_id = await telegram.post(where, "ana", text, **fields)
        post = Incoming(telegram.chats[where.chat_id].messages[message_id]).post()
        copy_id = await platform.repost(post, {TRACKED: URL}, BYLINE, "nonce")
        assert copy_id == str(telegram.sent[-1].id)
        return telegram.sent[-1]

    return copy


def marked(parameters):
    text = parameters["text"]
    marks = markup.parse_entities(text, parameters["entities"])
    return sorted((mark.type, text[mark.start : mark.end], mark.url or "") for mark in marks)


async def test_the_copy_keeps_words_formatting_topic_and_reply_target(copy, telegram, room):
    topic = telegram.thread(room)
    earlier = await telegram.post(topic, "ben", "Which tide?")
    text = "👩‍👩‍👧 **see {0} now** ||😀 [this]({0})|| `{1}` <b> https://other.example/x"
    quote = {"text": "tide", "position": 6}
    sent = await copy(text.format(TRACKED, TRACKED), topic, reply_to=earlier, quote=quote)
    assert (
        sent.text == f"😀 ana:\n👩‍👩‍👧 see {URL} now 😀 this {TRACKED} <b> https://other.example/x"
    )
    assert (sent.room, sent.reply_to, sent.silent) == (topic, earlier, True)
    (parameters,) = telegram.calls["sendMessage"]
    assert parameters["reply_parameters"]["quote"] == "tide"
    assert marked(parameters) == [
        ("bold", f"see {URL} now", ""),
        ("bold", "😀 ana", ""),
        ("code", TRACKED, ""),
        ("spoiler", "😀 this", ""),
        ("text_link", URL, URL),
        ("text_link", "this", URL),
    ]


async def test_the_copy_pings_nobody(copy):
    sent = await copy(f"@ben_b, [@cem_c](tg://user?id=5) [Dee](tg://user?id=6) ||@eve|| {TRACKED}")
    assert sent.active == []
    assert sent.text.replace("\u2060", "") == f"😀 ana:\n@ben_b, @cem_c Dee @eve {URL}"
    assert sent.spoilers == ["@\u2060eve"]


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (None, None),
        ({"is_disabled": True}, {"is_disabled": True}),
        ({"url": TRACKED, "show_above_text": True}, {"url": URL, "show_above_text": True}),
        ({"url": TRACKED.replace("https://", "http://www.")}, {"url": URL}),
        ({"url": "https://other.example/x"}, {"url": "https://other.example/x"}),
    ],
)
async def test_the_preview_is_as_the_author_had_it(copy, telegram, theirs, ours):
    await copy(TRACKED, **({"link_preview_options": theirs} if theirs else {}))
    assert telegram.calls["sendMessage"][-1].get("link_preview_options") == ours


async def test_nothing_is_sent_if_it_would_not_fit_or_the_original_would_stay(copy, telegram):
    for text, fields in [
        (TRACKED, {"where": telegram.room()}),
        (TRACKED, {"seconds_ago": 48 * 3600}),
        (TRACKED, {"photo": []}),
        (f"{URL} " + "😀" * 2040, {}),
        (TRACKED + " ||x||" * 99, {}),
    ]:
        with pytest.raises(Refused):
            await copy(text, **fields)
    assert not telegram.calls["sendMessage"]
    assert URL in (await copy(TRACKED, telegram.private_room("ana"))).links


async def test_removing_is_refused_only_if_nothing_was_deleted(platform, telegram, room):
    channel, post = channel_for(*room), await telegram.post(room, "ana", TRACKED)
    telegram.fail(429, 500, 502, 403)
    for error in (TryLater, TryLater, TryLater, Refused):
        with pytest.raises(error) as raised:
            await platform.delete(channel, str(post))
        assert raised.type is error
    await platform.delete(channel, str(post))
    assert not telegram.stands(room, post)
    with pytest.raises(Gone):
        await platform.delete(channel, str(post))


PIECES = st.lists(st.sampled_from(["😀", "я", "e\u0301", "\n", f" {TRACKED} ", " @ben_b "]))


@pytest.mark.slow
@settings(derandomize=True, max_examples=150, deadline=None)
@given(PIECES, PIECES.filter(bool), PIECES)
def test_a_spoiler_covers_the_same_words_wherever_links_and_mentions_stand(before, within, after):
    before, within, after = ("".join(part) for part in (before, within, after))
    text = before + within + after
    spoiler = markup.Mark("spoiler", len(before), len(before + within))
    entities = markup.entities(text, markup.with_automatic(text, [spoiler]))
    raw = {"message_id": 1, "date": 1, "chat": {"id": 1}, "text": text, "entities": entities}
    parameters = copy_of(Incoming(raw), {TRACKED: URL}, BYLINE)

    def cleaned(words):
        return words.replace(TRACKED, URL).replace("@", "@\u2060")

    assert parameters["text"] == "😀 ana:\n" + cleaned(text)
    assert ("spoiler", cleaned(within), "") in marked(parameters)
