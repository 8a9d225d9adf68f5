"""A secret link leaves no trace, and a one-time link is not spent."""

import io
import logging
import string
from random import Random
from urllib.parse import quote

import pytest

from bot.chat.answering import sightings
from bot.chat.importing import Importer, Tally
from bot.history.exporting import write_csv, write_json_lines
from bot.model import PostedLink, Preview
from tests.core.test_inbox import held_up, on_disk, stored
from tests.support.chat import ROOM, built_in_rules, links_in, open_chat
from tests.support.reader import local_reader
from tests.support.web import Web

LINK = "https://news.example/tides"
TRACKED = f"{LINK}?utm_source=x"
SECRET = "https://ana:hunter2@nas.example/files?utm_source=x"
REFUSAL = "That link holds a password or a key"
SHAPES = """
    https://ana:T@nas.example/files https://api.example/v1?api_key=T&utm_source=x
    https://shop.example/reset-password?token=T&utm_source=mail https://app.example/cb#id_token=T
    https://files.example/a?X-Amz-Signature=T https://shop.example/a;jsessionid=T
    https://shop.example/b?PHPSESSID=T&id=7 https://meet.example/j/1?pwd=T
"""


async def exported(chat):
    out = io.StringIO()
    for write in (write_json_lines, write_csv):
        await write(chat.core.db, None, out)
    return out.getvalue()


@pytest.fixture
async def web(monkeypatch):
    async with Web() as web:
        monkeypatch.setenv("SSL_CERT_FILE", web.env["SSL_CERT_FILE"])
        yield web


@pytest.fixture
async def online(url, web):
    async with (
        local_reader(built_in_rules(), proxy=web.proxy) as reader,
        open_chat(url, reader=reader) as chat,
    ):
        yield chat


async def test_a_secret_is_not_stored_answered_or_listed(chat):
    post = await chat.post("ana", f"{SECRET} {TRACKED}")
    assert await stored(chat) == [TRACKED] and chat.web.asked == [LINK]
    assert "nas.example" not in chat.answer(post) + await chat.command("ben", "/stories")
    assert REFUSAL in await chat.command("ben", f"/check {SECRET}")
    assert REFUSAL in await chat.command("ben", "/check", links=links_in(SECRET))
    await chat.edit(post, SECRET)
    assert await stored(chat) == [] and chat.answer(post) is None


async def test_a_one_time_link_is_stored_but_not_visited(online, web):
    token = "q7RfX2mLp9VtB4nZc8KdW1sHy6GjA3eU"
    link = f"https://shop.example/passwort-zuruecksetzen/{token}"
    web.redirect("https://bit.ly/a", link)
    await online.post("ana", link)
    assert "Same link" in online.answer(await online.post("ben", "https://bit.ly/a"))
    assert web.requests == ["https://bit.ly/a"]


async def test_a_post_with_a_secret_is_never_replaced(chat):
    await chat.command("admin", "/settings original replace")
    post = await chat.post("ana", f"{SECRET} {TRACKED}")
    assert LINK in chat.answer(post) and not chat.platform.removed


async def test_a_link_whose_session_is_cut_is_still_replaced_and_edited(chat):
    link = f"{LINK}?PHPSESSID=abc123"
    post = await chat.post("ana", link)
    before = await chat.rows("SELECT id, posted_url FROM sighting")
    await chat.edit(post, f"see {link}")
    assert await chat.rows("SELECT id, posted_url FROM sighting") == before
    await chat.command("admin", "/settings original replace")
    await chat.post("ben", link.replace("tides", "ferries"))
    assert [*chat.platform.messages.values()][-1].text.endswith("\nhttps://news.example/ferries")


async def test_one_stored_earlier_is_exported_and_can_be_forgotten_but_is_not_shown(
    chat, monkeypatch
):
    with monkeypatch.context() as earlier:
        earlier.setattr(sightings, "storable", lambda url, _: url)
        post = await chat.post("ana", SECRET)
    assert chat.answer(post) is None
    assert "nas.example" not in await chat.command("ben", "/stories")
    assert REFUSAL in await chat.command("ben", "/check", reply_to=post.message_id)
    assert SECRET in await exported(chat)
    await chat.command("admin", f"/forget {SECRET}")
    assert await stored(chat) == []


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
async def test_no_secret_is_found_anywhere(online, web, url, caplog, seed):
    chat, random, secrets, said = online, Random(seed), [], []
    caplog.set_level(logging.DEBUG, "bot")

    def secret_link():
        secrets.append("".join(random.choices(string.ascii_lowercase + string.digits, k=24)))
        link = random.choice(SHAPES.split()).replace("=T", "={}").replace(":T", ":{}")
        link = link.format(secrets[-1])
        return random.choice([link, f"https://www.google.com/url?q={quote(link, safe='')}"])

    def a_way_to_one():
        """A link that is secret, leads to one, or whose page names one."""
        link, name = secret_link(), len(secrets)
        web.redirect(short := f"https://bit.ly/{name}", link)
        web.redirect(moved := f"https://news.example/old/{name}", link)
        named = link.replace("&", "&amp;")
        head = f'<link rel="canonical" href="{named}"><meta property="og:image" content="{named}">'
        web.document(
            page := f"https://news.example/{name}", f"<title>Tides turn early</title>{head}"
        )
        return random.choice([link, link, short, moved, page])

    async def post(link):
        previews = (Preview(link, "The files of the harbour office"),)
        await chat.inbox.accept([chat.compose("ana", f"{link} {TRACKED}", previews=previews)])

    async def edit(link):
        await chat.inbox.accept([first := chat.compose("ben", LINK, edited_at=chat.clock.now())])
        await chat.inbox.accept(
            [chat.compose("ben", link, message_id=first.message_id, edited_at=first.edited_at + 1)]
        )

    async def command(link):
        words = random.choice(["/check", "/forget", "/stories", "/settings ignore"])
        said.append(typed := chat.typed("admin", f"{words} {link}"))
        await chat.inbox.accept([typed])

    async def inline(link):
        said.append(await chat.inbox.preview(ROOM, [PostedLink(link)]))

    async def imported(link):
        async with Importer(chat.core, Tally(), resolve=True) as importer:
            await importer.add(chat.compose("cem", link, hours_ago=1))

    async def look():
        written = f"{on_disk(url)} {await exported(chat)} {caplog.text} {web.requests}"
        replies = [getattr(each, "handle", each) for each in said]
        everything = f"{written} {chat.platform.messages} {replies}".lower()
        assert [secret for secret in secrets if secret in everything] == []

    for _ in range(2):
        async with held_up(chat):  # so that the events wait as rows
            for _ in range(25):
                await random.choice([post, edit, command, inline, imported])(a_way_to_one())
            assert await chat.count("inbox") > 5
            await look()
        await chat.settled()
        said.append(await chat.command("ben", "/stories"))
        await look()
        await chat.command("admin", "/settings original replace")
    assert await chat.count("sighting") > 20 and web.requests
