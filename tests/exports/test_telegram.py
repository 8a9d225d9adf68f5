"""Reading Telegram Desktop's exports."""

import io
import json
import subprocess
import sys
from datetime import datetime

import ijson
import pytest

from adapters.exports.telegram import read, recognises
from adapters.telegram.naming import channel_for
from bot.errors import UserError
from bot.model import Author, Post, PostedLink

URL = "https://news.example/a?id=7"
LINKS = (PostedLink(URL),)
HIDDEN = PostedLink(URL, hidden=True)
AT = 1_700_000_000


def message(number, *parts, **more):
    parts = list(parts or [{"type": "link", "text": URL}])
    return {
        "id": number,
        "type": "message",
        "date": datetime.fromtimestamp(AT).isoformat(),
        "date_unixtime": str(AT),
        "from": "Аня",
        "from_id": "user7",
        "text": parts,
        "text_entities": [{"type": "plain", "text": p} if isinstance(p, str) else p for p in parts],
    } | more


def without(whole, *names):
    return {name: value for name, value in whole.items() if name not in names}


def chat(*messages, name="Harbour", kind="private_supergroup", number=55):
    return {"name": name, "type": kind, "id": number, "messages": list(messages)}


def posts(export, chats=(), **style):
    data = json.dumps(export, **style).encode()
    assert recognises(data[:65536])
    return list(read(io.BytesIO(data), chats))


ACCOUNT = {
    "about": "Here is the data you requested.",
    "personal_information": {"user_id": 7},
    "chats": {
        "list": [
            without(chat(message(1), kind="saved_messages", number=7), "name"),
            chat(message(2), name="Ben", kind="personal_chat", number=8),
            chat(message(3)),
            chat(message(4), name="Twin", number=56),
        ]
    },
    "left_chats": {"list": [chat(message(5), name="Twin", kind="private_group", number=57)]},
}


@pytest.mark.parametrize(
    "style", [{"indent": 1}, {"separators": ",:"}, {"sort_keys": True}, {"ensure_ascii": False}]
)
def test_a_message_becomes_the_post_that_the_live_bot_would_make(style):
    exported = message(9, reply_to_message_id=4, edited_unixtime=str(AT + 5))
    service = {"id": 8, "type": "service", "action": "pin_message"}
    channel, author = channel_for(-1_000_000_000_055), Author("7", "Аня")
    assert posts(chat(service, exported), **style) == [
        Post(
            channel,
            "9",
            author,
            AT * 1000,
            LINKS,
            edited_at=(AT + 5) * 1000,
            reply_to="4",
            sequence=9,
            from_history=True,
        )
    ]


def test_an_older_export_gives_the_same():
    older = without(
        message(9, "see ", {"type": "link", "text": URL}), "date_unixtime", "text_entities"
    )
    assert posts(chat(older)) == posts(chat(message(9)))


@pytest.mark.parametrize("kind", ["private_group", "public_supergroup"])
def test_an_export_from_before_may_2021_gives_the_same(kind):
    def old(number, sender):
        fields = message(number, from_id=sender, edited="1970-01-01T03:00:00")
        return without(fields, "date_unixtime", "text_entities")

    before = chat(old(1, 2**32 + 7), old(2, 7), old(3, 2**33 + 55), kind=kind, number=2**33 + 55)
    today = chat(message(1), message(2), message(3, from_id="channel55"), kind=kind)
    assert posts(before) == posts(today)


def test_large_ids_in_a_recent_export_are_real():
    (post,) = posts(chat(message(1, from_id=f"user{2**33 + 7}"), number=2**33 + 55))
    assert (post.channel.id, post.author.id) == (str(-(10**12) - 2**33 - 55), str(2**33 + 7))


@pytest.mark.slow
def test_control_characters_as_telegram_desktop_writes_them():
    name = "\x1b\\x1B\\\x07\\\\x" * 20_000  # long enough to cross the parser's reads
    for padding in range(8):
        data = json.dumps(chat(message(9, **{"from": " " * padding + name}))).encode()
        data = data.replace(b"\\u001b", b"\\x1B").replace(b"\\u0007", b"\\x07")
        (post,) = read(io.BytesIO(data), ())
        assert post.author.name == " " * padding + name


def test_a_formatted_post_has_its_links_in_blocks():
    def link(text):
        return {"type": "link", "text": {"type": "plain", "text": text}}

    labelled = {"type": "text_link", "href": URL, "text": {"type": "plain", "text": "this"}}
    spoiler = {"type": "spoiler", "text": link(f"{URL}1")}
    blocks = [
        {"type": "paragraph", "text": {"type": "concat", "text": [labelled, spoiler]}},
        {"type": "quote", "blocks": [{"type": "list", "items": [{"text": link(f"{URL}2")}]}]},
        {"type": "code", "text": link(f"{URL}3")},
    ]
    rich = without(message(9, rich_message={"blocks": blocks}), "text", "text_entities")
    (post,) = posts(chat(rich))
    assert post.links == (HIDDEN, PostedLink(f"{URL}1", True), PostedLink(f"{URL}2", quoted=True))


def test_only_a_bots_own_buttons_count():
    buttons = {"inline_bot_buttons": [[{"type": "url", "data": URL}, {"type": "callback"}]]}
    found = posts(
        chat(
            message(1, "news", **buttons),
            message(2, "news", **buttons, via_bot="@feed"),
            message(3, "news", **buttons, forwarded_from=None),
        )
    )
    assert [(post.links, post.automated, post.forwarded) for post in found] == [
        *(((HIDDEN,), True, False), ((), False, False), ((), False, True))
    ]


@pytest.mark.parametrize(
    ("where", "kind", "senders", "warned"),
    [
        ("chats", "private_supergroup", (7, 7), True),
        ("chats", "private_supergroup", (7, 8), False),
        ("chats", "public_supergroup", (7, 8), True),
        ("left_chats", "private_supergroup", (7, 8), True),
        ("chats", "private_channel", (7, 7), False),
        (None, "public_supergroup", (7, 7), False),
    ],
)
def test_an_account_that_has_only_its_own_messages_says_so(where, kind, senders, warned):
    group = chat(*(message(n, from_id=f"user{s}") for n, s in enumerate(senders, 1)), kind=kind)
    data = json.dumps({where: {"list": [group]}} if where else group).encode()
    warnings = []
    assert len(list(read(io.BytesIO(data), ["Harbour"], warnings.append))) == 2
    assert ["only your own messages" in each for each in warnings] == [True] * warned


def test_reading_starts_where_the_file_is_positioned():
    file = io.BytesIO(
        json.dumps(chat(message(9)), indent=1).replace("\n", "\r\n").encode("utf-8-sig")
    )
    file.seek(3)
    assert list(read(file, ())) == posts(chat(message(9)))


@pytest.mark.parametrize(
    ("parts", "links"),
    [
        ([{"type": "text_link", "text": "https://x.example", "href": URL}], [HIDDEN]),
        ([{"type": "text_link", "text": URL, "href": URL}], [PostedLink(URL)]),
        ([{"type": "link", "text": "news.example/a?id=7"}], [PostedLink(URL)]),
        ([{"type": "link", "text": "main.py"}, {"type": "code", "text": URL}], []),
        ([{"type": "spoiler", "text": f"it ends: {URL}."}], [PostedLink(URL, spoiler=True)]),
        ([{"type": "blockquote", "text": f"a\n{URL}"}], [PostedLink(URL, quoted=True)]),
        ([{"type": "bold", "text": URL}], [PostedLink(URL)]),
        ([{"type": "bot_command", "text": "/check"}, " ", {"type": "link", "text": URL}], []),
        (["no link"], []),
    ],
)
def test_links(parts, links):
    (post,) = posts(chat(message(9, *parts)))
    assert list(post.links) == links


def test_text_and_author_are_optional():
    (post,) = posts(chat(without(message(9), "text", "text_entities") | {"from": None}))
    assert (post.links, post.author) == ((), Author("7", ""))


def test_channels_and_groups_post_under_their_chat_ids():
    found = posts(chat(message(1, from_id="channel55"), message(2, from_id="chat9")))
    assert [post.author.id for post in found] == ["-1000000000055", "-9"]
    assert [post.broadcast for post in posts(chat(message(1), kind="public_channel"))] == [True]


def test_ids_that_the_bot_cannot_use_only_give_the_order():
    (basic,) = posts(chat(message(9, reply_to_message_id=4), kind="private_group"))
    assert basic.channel.id == "-55"
    assert (basic.message_id, basic.reply_to, basic.sequence) == (None, None, 9)
    upgraded = posts(chat(message(9 - 10**9), message(9, reply_to_message_id=9 - 10**9)))
    assert [(post.message_id, post.reply_to) for post in upgraded] == [(None, None), ("9", None)]
    assert upgraded[0].sequence < upgraded[1].sequence


def test_topics_follow_from_chains_of_replies():
    found = posts(
        chat(
            {"id": 10, "type": "service", "action": "topic_created", "title": "Tides"},
            message(11, reply_to_message_id=10),
            message(12),
            message(13, reply_to_message_id=11),
            message(14, reply_to_message_id=12),
            message(15, reply_to_message_id=3),  # a topic from before the export's first day
            message(16, reply_to_message_id=11, reply_to_peer_id="channel99"),
        )
    )
    assert [(p.channel.id.partition("/")[2], p.reply_to) for p in found] == [
        *(("10", None), ("", None), ("10", "11"), ("", "12"), ("3", None), ("", None))
    ]
    assert [post.channel.title for post in found[:2]] == ["Tides", "Harbour"]
    assert found[0].channel.jump("11") == "https://t.me/c/55/10/11"


@pytest.mark.parametrize("name", ["harbour ", "55", "-1000000000055", "telegram:-1000000000055"])
def test_a_whole_account_gives_only_the_named_groups(name):
    assert [post.sequence for post in posts(ACCOUNT, [name, "57"])] == [3, 5]


@pytest.mark.parametrize(
    ("export", "chats", "cause"),
    [
        (ACCOUNT, [], r'--chat: "Harbour" \(-1000000000055\), "Twin" .*, "Twin" \(-57\)\.$'),
        (ACCOUNT, ["Harbour", "Ben"], 'No group here is called "Ben"'),
        (ACCOUNT, ["7"], 'No group here is called "7"'),
        (ACCOUNT, ["Twin"], "Several groups"),
        ({"personal_information": {}}, [], "holds no groups"),
        (chat(message(1), kind="personal_chat"), ["Harbour"], "personal chat"),
        (chat(message(1), kind="saved_messages"), [], "personal chat"),
        (without(chat(message(1)), "type"), [], 'no "type"'),
        (without(chat(message(1)), "id"), [], "has no id"),
        (chat(without(message(1), "id")), [], 'Message 1 of "Harbour" .* no id'),
        (chat(without(message(1), "date", "date_unixtime")), [], "no date"),
        (chat(message(1, date_unixtime="soon")), [], "not a time"),
        (chat(message(1, date_unixtime="9" * 30)), [], "out of range"),
        (chat(message(2**40)), [], "not in Telegram's format"),
        (chat("text"), [], "not in Telegram's format"),
        (chat(message(1, {"type": "link", "text": 7})), [], "not in Telegram's format"),
        (chat(message(1, poll=json.loads("[" * 150 + "]" * 150))), [], "more than 100 deep"),
    ],
)
def test_refusals_name_the_cause_before_any_post(export, chats, cause):
    with pytest.raises(UserError, match=cause):
        next(read(io.BytesIO(json.dumps(export).encode()), chats))


@pytest.mark.parametrize("export", [chat(message(1), message(2)), ACCOUNT])
def test_a_file_cut_anywhere_is_a_json_error(export):
    data = json.dumps(export).encode()
    for length in range(1, len(data), 7):
        with pytest.raises(ijson.JSONError):
            list(read(io.BytesIO(data[:length]), ["Harbour"]))


@pytest.mark.parametrize(
    "head",
    [
        b'{"guild": {"id": "1"}, "channel": {"type": "GuildTextChat"}, "messages": []}',
        json.dumps({"guild": {}, "messages": [{"content": json.dumps(chat())}]}).encode(),
        b'<html>"type": "private_group"',
        b"",
    ],
)
def test_other_files_are_not_recognised(head):
    assert not recognises(head)


@pytest.mark.slow
def test_the_readers_do_not_load_the_platforms_libraries():
    probe = (
        "import sys, adapters.exports.discord, adapters.exports.telegram;"
        "sys.exit('telegram' in sys.modules or 'discord' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", probe]).returncode == 0
