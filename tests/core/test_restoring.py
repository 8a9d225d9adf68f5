"""Whatever the order in which backups are restored, what was erased stays so, and no more goes."""

import io
from itertools import permutations

import pytest

from bot.chat.importing import Tally
from bot.history.exporting import write_json_lines
from bot.history.restoring import restore
from bot.model import ChannelDeleted, HistoryHidden
from tests.support.chat import DIRECT, OTHER_ROOM, ROOM, open_chat

LINK = "https://news.example/tides"
OTHER = "https://news.example/ferries"


async def stored(chat):
    queries = (
        "SELECT author_id, posted_url FROM sighting JOIN post ON post.id = post_id",
        "SELECT chat, channel, subject, until FROM tombstone",
        "SELECT * FROM member",
    )
    return [sorted(await chat.rows(query)) for query in queries]


async def assert_any_order_will_do(chat, folder, *steps):
    """A backup is made before the first step, and after each."""
    backups = []
    for step in chat.settled, *steps:
        chat.clock.advance(1)
        await step()
        await write_json_lines(chat.core.db, None, out := io.StringIO())
        backups.append(out.getvalue().encode())
    expected = await stored(chat)
    for number, order in enumerate(permutations(backups)):
        async with open_chat(f"sqlite:///{folder}/{number}.db") as other:
            await other.inbox.aclose()
            for backup in order:
                await restore(other.core, io.BytesIO(backup), Tally())
            assert await stored(other) == expected


ERASING = {
    "deleted": lambda chat, post: chat.delete(ROOM, post.message_id),
    "edited out": lambda chat, post: chat.edit(post, OTHER),
    "a post": lambda chat, post: chat.command("ana", "/forget", reply_to=post.message_id),
    "me": lambda chat, _: chat.command("ana", "/forget me"),
    "always": lambda chat, _: chat.command("ana", "/forget me always"),
    "everywhere": lambda chat, _: chat.command("ana", "/forget me always confirm", DIRECT),
    "a link": lambda chat, _: chat.command("admin", f"/forget {LINK}"),
    "an author": lambda chat, _: chat.command("admin", "/forget author ana confirm"),
    "a site": lambda chat, _: chat.command("admin", "/forget news.example confirm"),
    "a channel": lambda chat, _: chat.command("admin", "/forget channel confirm"),
    "channel deleted": lambda chat, _: chat.deliver(ChannelDeleted(ROOM)),
    "joined again": lambda chat, _: chat.accept(HistoryHidden(ROOM, "cy", chat.clock.now())),
}


@pytest.mark.parametrize("how", ERASING)
async def test_what_went_between_two_backups_stays_gone(chat, tmp_path, how):
    await chat.accept(HistoryHidden(ROOM, "cy", 1))
    post = await chat.post("ana", f"{LINK} {OTHER}")
    await chat.post("ben", OTHER)
    await chat.post("ana", LINK, OTHER_ROOM)
    await assert_any_order_will_do(chat, tmp_path, lambda: ERASING[how](chat, post))


@pytest.mark.slow
@pytest.mark.parametrize("out_again", [False, True])
async def test_the_last_word_on_an_opt_out_holds(chat, tmp_path, out_again):
    async def come_back():
        await chat.command("ana", "/forget me resume")
        await chat.post("ana", OTHER)
        assert await chat.count("post") == 1

    await chat.post("ana", LINK)
    await chat.command("ana", "/forget me always")
    last = "/forget me always" if out_again else "/stories"
    await assert_any_order_will_do(chat, tmp_path, come_back, lambda: chat.command("ana", last))
