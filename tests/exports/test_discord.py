import codecs
import io
import json
from dataclasses import replace

import ijson
import pytest

from adapters.discord.posts import channel_at
from adapters.exports.discord import read, recognises
from bot.errors import UserError
from bot.model import Author, Post, PostedLink, Preview

URL = "https://news.example/a?id=7"
NOON = 1_767_268_800_000  # 2026-01-01 12:00 UTC


def message(**fields):
    return {
        "id": "900",
        "type": "Default",
        "timestamp": "2026-01-01T14:00:00.0000000+02:00",
        "timestampEdited": None,
        "content": URL,
        "author": {"id": "5", "name": "ana", "nickname": "Ана", "isBot": False},
        "embeds": [],
    } | fields


def export(*messages, guild="1", kind="GuildTextChat", **options):
    channel = {"id": "2", "type": kind, "categoryId": "3", "name": "general"}
    whole = {"guild": {"id": guild, "name": "A server"}, "channel": channel, "messages": messages}
    return json.dumps(whole, ensure_ascii=False, **options).encode()


def posts(data):
    return list(read(io.BytesIO(data), ()))


def test_a_message_becomes_the_post_that_the_live_bot_would_make():
    data = export(
        message(
            type="Reply",
            content=f"||{URL}|| `https://code.example`",
            timestampEdited="2026-01-01T12:00:01.5+00:00",
            reference={"messageId": "800"},
            embeds=[{"title": "Harbour tides", "url": URL}],
        )
    )
    link = PostedLink(URL, spoiler=True)
    expected = Post(channel_at(1, 2), "900", Author("5", "Ана"), NOON, (link,), sequence=900)
    expected = replace(expected, edited_at=NOON + 1500, reply_to="800")
    previews = (Preview(URL, "Harbour tides"),)
    assert posts(data) == [replace(expected, previews=previews, from_history=True)]
    assert expected.channel.jump("900") == "https://discord.com/channels/1/2/900"


def test_an_id_of_zero_only_gives_the_order():
    (post,) = posts(export(message(id="0", type="Reply", reference={"messageId": "0"})))
    assert (post.message_id, post.reply_to, post.sequence) == (None, None, 0)


def test_threads_and_direct_messages():
    for kind, public in ("GuildPublicThread", True), ("GuildPrivateThread", False):
        thread = posts(export(message(), kind=kind))[0].channel
        assert thread == channel_at(1, 2, 3)
        assert (thread.public_thread, thread.title) == (public, "general")
    direct = posts(export(message(), guild="0", kind="DirectTextChat"))[0].channel
    assert direct == channel_at(None, 2)


def test_a_forward_has_its_links_and_replies_to_nothing():
    forward = message(content="", forwardedMessage={"content": URL}, reference={"messageId": "8"})
    (post,) = posts(export(forward))
    assert (post.links, post.reply_to, post.forwarded) == ((PostedLink(URL),), None, True)


def test_a_bots_embed_gives_no_title():
    feed = {"id": "6", "name": "feed", "isBot": True}
    (post,) = posts(export(message(author=feed, embeds=[{"title": "Forged", "url": URL}])))
    assert (post.automated, post.links, post.previews) == (True, (PostedLink(URL),), ())


def test_each_name_on_a_webhook_is_an_author_of_its_own():
    def authors(**account):
        names = "Ana", "Ben", "Ana"
        sent = (message(author={"id": "6", "name": name} | account) for name in names)
        return [post.author for post in posts(export(*sent))]

    ana, ben, ana_again = authors(isBot=True, discriminator="0000")
    assert (ana.name, ben.name) == ("Ana", "Ben")
    assert ana.id == ana_again.id != ben.id
    assert "Ana" not in ana.id  # an id outlasts erasing
    assert authors(id="7", isBot=True, discriminator="0000")[0].id != ana.id
    # A bot or a person who is renamed stays one author. The exporter gives people 0000 too.
    assert {bot.id for bot in authors(isBot=True, discriminator="4821")} == {"6"}
    assert {person.id for person in authors(isBot=False, discriminator="0000")} == {"6"}


def test_the_links_in_a_bots_own_embed_count_and_those_in_a_preview_do_not():
    feed = {"id": "6", "name": "feed", "isBot": True}
    embeds = [
        {"url": f"{URL}1", "description": f"{URL}2", "fields": [{"value": f"[more]({URL}3)"}]},
        {"url": URL, "description": "Subscribe at https://shop.example/"},
        {"url": "https://video.example/watch?v=1", "video": {"url": "https://video.example/1"}},
    ]
    (post,) = posts(export(message(author=feed, embeds=embeds)))
    assert [(link.url, link.hidden) for link in post.links] == [
        *((URL, False), (f"{URL}1", True), (f"{URL}2", False), (f"{URL}3", True))
    ]


def test_notices_and_our_own_answers_are_left_out():
    us = {"id": "7", "name": "dejalink", "isBot": True}
    data = export(
        message(type="ThreadCreated"),
        message(type="Reply", author=us),
        message(type="20", author=us),
        message(type="77"),
        message(type="46", content=""),
        message(id="901", content="no link"),
    )
    warnings = []
    found = read(io.BytesIO(data), (), warnings.append)
    assert [(post.message_id, post.links) for post in found] == [("901", ())]
    unknown, bots = sorted(warnings)
    assert bots.startswith("replies by bots") and bots.endswith(": 2.")
    assert "unknown type" in unknown and unknown.endswith(": 1.")


def test_the_form_of_the_file_changes_nothing():
    expected = posts(export(message()))
    for data in [
        export(message(), indent=2).replace(b"\n", b"\r\n"),
        export(message(), separators=(",", ":"), sort_keys=True),
        export(message(id=900, embeds=None, type=None, reference=None)),
    ]:
        assert recognises(data)
        assert posts(data) == expected
    marked = io.BytesIO(codecs.BOM_UTF8 + export(message()))
    marked.seek(3)
    assert list(read(marked, ())) == expected


@pytest.mark.parametrize("head", [b"", b"<!DOCTYPE html>", b'{"name": "guild", "messages": []}'])
def test_other_files_are_not_recognised(head):
    assert not recognises(head)


@pytest.mark.parametrize(
    "damaged",
    [message(id=None), message(id="9" * 30), message(timestamp="noon"), message(author=None), "x"],
)
def test_a_damaged_message_is_named(damaged):
    with pytest.raises(UserError, match="Message 2 lacks"):
        posts(export(message(), damaged))


def test_a_time_without_a_zone_is_not_guessed():
    with pytest.raises(UserError, match="no time zone"):
        posts(export(message(timestamp="2026-01-01T12:00:00")))


def test_a_missing_channel_is_named():
    with pytest.raises(UserError, match="channel's ids"):
        posts(b'{"guild": {"id": "1"}, "channel": {}, "messages": []}')


def test_a_cut_off_file_is_the_importers_to_word():
    with pytest.raises(ijson.JSONError):
        posts(export(message())[:-20])


def test_deep_nesting_is_refused():
    with pytest.raises(UserError, match="more than 100 deep"):
        posts(b'{"guild":{"id":"1"},"channel":{"id":"2"},' + b'"messages":[{' * 8000)


def test_the_messages_may_come_first():
    whole = json.loads(export(message()))
    assert posts(json.dumps(dict(reversed(whole.items()))).encode()) == posts(export(message()))
