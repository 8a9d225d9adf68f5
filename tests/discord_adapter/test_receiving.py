import asyncio

import pytest

from tests.discord_adapter.conftest import TRACKED, URL
from tests.support.discord_permissions import VIEW
from tests.support.discord_servers import LONG_AGO
from tests.support.platform import eventually

HEADLINE = "Harbour tides reach their highest mark in a century"
OTHER = "https://wire.example/2026/tides"


def embed(url, title=HEADLINE, type="article"):
    return {"type": type, "url": url, "title": title}


async def test_markdown_decides_what_is_a_link(discord, bot, room):
    text = f"`{OTHER}?utm_source=x` and ||[this](<{TRACKED}>)||."
    answer = await discord.answer(room, await discord.post(room, "ana", text))
    assert answer.links == [URL]
    assert answer.spoilers == [answer.text]
    assert (answer.silent, answer.previews, answer.active) == (True, False, [])


async def test_bots_and_webhooks_are_recorded_and_notices_are_not(discord, bot, room):
    feed = await discord.post(room, "feed", TRACKED, bot=True)
    hook = await discord.post(room, "hook", TRACKED, webhook_id="1")
    await discord.post(room, "ana", TRACKED, type=18)  # "started a thread", with its name
    person = await discord.post(room, "ana", TRACKED)
    await discord.answer(room, person)
    await bot.settle(room)
    assert bot.posts() == {feed, hook, person}
    assert not discord.answers(room, feed) + discord.answers(room, hook)


async def test_a_direct_message_is_always_answered(discord, bot, room):
    direct = discord.private_room("ana")
    first = await discord.post(direct, "ana", URL)
    await discord.answer(direct, first, "new here")
    answer = await discord.answer(direct, await discord.post(direct, "ana", URL))
    assert discord.jump(direct, first) in answer.links


@pytest.mark.parametrize("announced", [True, False])
async def test_a_thread_follows_its_channels_settings(discord, bot, room, announced):
    await discord.command(room, "admin", "/settings mode always")
    thread = discord.thread(room, announced=announced)
    await discord.answer(thread, await discord.post(thread, "ana", URL), "new here")


async def test_a_late_preview_gives_the_title(discord, bot, room):
    first = await discord.post(room, "ana", URL, embeds=[embed(URL)])
    second = await discord.post(room, "ben", OTHER)
    await bot.settle(room)
    await discord.update(room, second, embeds=[embed(OTHER)])
    answer = await discord.answer(room, second, "Same headline")
    assert discord.jump(room, first) in answer.links


async def test_a_rich_embed_gives_no_title(discord, bot, room):
    forged = await discord.post(room, "hook", URL, embeds=[embed(URL, type="rich")], bot=True)
    await bot.holds(forged)
    assert bot.column("SELECT preview_title FROM sighting") == [None]


@pytest.mark.parametrize(
    ("text", "previewed", "titles"),
    [
        (f"<{OTHER}> {URL}", URL, [None, HEADLINE]),
        (OTHER, URL, [None]),  # the preview from before an edit
        (TRACKED, URL, [HEADLINE]),
        ("https://youtu.be/aB3dE5fG7hI", "https://www.youtube.com/watch?v=aB3dE5fG7hI", [HEADLINE]),
        (URL, "not an address", [None]),
    ],
)
async def test_a_preview_goes_to_its_own_link(discord, bot, room, text, previewed, titles):
    await bot.holds(await discord.post(room, "ana", text, embeds=[embed(previewed)]))
    assert bot.column("SELECT preview_title FROM sighting ORDER BY id") == titles


async def test_a_post_from_before_a_restart_is_edited_and_deleted(discord, bot, room):
    post = await discord.post(room, "ana", TRACKED)
    answer = await discord.answer(room, post)
    await bot.stop()
    await bot.start()
    await discord.edit(room, post, f"{OTHER}?fbclid=1")
    await discord.answer(room, post, OTHER)
    assert (answer.edits, answer.previews, answer.active) == (1, False, [])
    assert discord.messages[room][answer.id]["flags"] & 4
    await discord.delete(room, post)
    await eventually(lambda: answer.deleted)


async def test_a_pin_changes_nothing(discord, bot, room):
    post = await discord.post(room, "ana", TRACKED)
    answer = await discord.answer(room, post)
    await discord.update(room, post, pinned=True)
    await bot.settle(room)
    assert (discord.answers(room, post), answer.edits) == ([answer], 0)


async def test_a_bulk_deletion(discord, bot, room):
    posts = [await discord.post(room, "ana", f"{TRACKED}&n={n}") for n in range(3)]
    answers = [await discord.answer(room, post) for post in posts]
    await discord.delete(room, *posts[:2])
    await eventually(lambda: [answer.deleted for answer in answers] == [True, True, False])
    await bot.holds(posts[2])


async def test_a_deleted_thread_or_channel_is_erased(discord, bot, room):
    rooms = [discord.room(beside=room), room, discord.thread(room), discord.thread(room)]
    posts = [await discord.post(each, "ana", URL) for each in rooms]
    discord.archive(rooms[2])
    discord.archive(rooms[3])
    await bot.holds(*posts)
    discord.delete_room(rooms[3])
    await bot.holds(*posts[:3])
    discord.delete_room(room)
    await bot.holds(posts[0])


async def test_events_keep_their_order(discord, bot, room):
    kept = []
    for number in range(6):
        post = await discord.post(room, "ana", f"{URL}&n={number}")
        if number % 2:
            await discord.delete(room, post)
        else:
            await discord.edit(room, post, f"{OTHER}/{number}")
            kept.append(f"{OTHER}/{number}")
    await bot.settle(room)
    assert bot.column("SELECT posted_url FROM sighting ORDER BY id") == kept


async def test_an_event_that_cannot_be_read_is_skipped(discord, bot, room):
    discord.announce(room, "MESSAGE_UPDATE", {"id": "1", "channel_id": str(room.id)})
    await discord.answer(room, await discord.post(room, "ana", TRACKED))
    assert (discord.gateway.identifies, discord.gateway.resumes) == (1, 0)


@pytest.mark.parametrize("mode", ["off", "auto"])
async def test_nothing_is_stored_until_a_threads_channel_is_known(discord, bot, room, mode):
    await discord.command(room, "admin", f"/settings mode {mode}")
    discord.rest.broken["channel"] = 503
    post = await discord.post(discord.thread(room, announced=False), "ana", URL)
    await eventually(lambda: discord.rest.count("channel") > 1)
    await bot.settle(room)
    assert bot.posts() == set()
    discord.rest.broken.clear()
    await eventually(lambda: discord.rest.count("message"))
    await bot.settle(room)
    await bot.holds(*([] if mode == "off" else [post]))


@pytest.mark.parametrize("status", [400, 404])
async def test_a_post_is_answered_where_no_channel_can_be_looked_up(discord, bot, room, status):
    discord.rest.broken["channel"] = status
    place = discord.thread(room, announced=False)
    await discord.answer(place, await discord.post(place, "ana", TRACKED))


@pytest.mark.parametrize("fate", ["hidden", "deleted"])
async def test_a_thread_out_of_reach_is_not_taken_for_a_plain_channel(discord, bot, room, fate):
    """Its own channel may be `off`."""
    thread = discord.thread(room, announced=False)
    await discord.post(thread, "ana", URL)
    if fate == "hidden":
        discord.deny(room, VIEW)
    else:
        del discord.rooms[thread.id]
    await bot.settle(room)
    assert (bot.posts(), discord.rest.count("channel")) == (set(), 1)


async def test_a_post_deleted_while_its_thread_is_looked_up_stays_gone(discord, bot, room):
    await bot.settle(room)
    discord.rest.held["channel"] = asyncio.Event()
    thread = discord.thread(room, announced=False)
    gone, kept = [await discord.post(thread, name, URL) for name in ("ana", "ben")]
    await discord.delete(thread, gone)
    await eventually(lambda: len(bot.column("SELECT id FROM inbox")) == 3)
    discord.rest.held.pop("channel").set()
    await bot.settle(room)
    assert bot.posts() == {kept}
    assert discord.rest.count("channel") == 1


async def test_a_post_whose_thread_is_being_looked_up_outlives_a_stop(discord, bot, room):
    discord.rest.held["channel"] = asyncio.Event()
    thread = discord.thread(room, announced=False)
    discord.archived[thread] = LONG_AGO  # so that catch-up does not find it
    post = await discord.post(thread, "ana", f"Confidential {URL}")
    await eventually(lambda: discord.rest.count("channel"))
    await bot.stop()
    assert not any("Confidential" in row for row in bot.column("SELECT event FROM inbox"))
    discord.rest.held.pop("channel").set()
    await bot.start()
    await bot.holds(post)


async def test_a_feeds_links_count_wherever_it_puts_them(discord, bot, room):
    def link(name):
        return f"https://feed.example/{name}"

    def button(name):
        return {"type": 2, "style": 5, "label": "Read", "url": link(name)}

    rich = embed(link("title"), type="rich") | {
        "description": f"[Read]({link('description')})",
        "fields": [{"name": "More", "value": link("field")}],
        "author": {"name": "The feed", "url": link("author")},
        "image": {"url": link("picture")},
    }
    app = {"type": 2, "style": 5, "label": "Open", "url": "discord://-/settings"}
    row = {"type": 1, "components": [button("button"), app]}
    text = {"type": 10, "content": link("text")}
    section = {"type": 9, "components": [text], "accessory": button("accessory")}
    await discord.post(room, "feed", "", bot=True, embeds=[rich], components=[row])
    await discord.post(
        room, "feed", "", bot=True, components=[{"type": 17, "components": [section]}]
    )
    await bot.settle(room)
    names = "title", "description", "field", "button", "text", "accessory"
    assert bot.column("SELECT posted_url FROM sighting ORDER BY id") == [*map(link, names)]


async def test_a_forwarded_feed_post_counts_without_its_signature(discord, bot, room):
    footer = "[Subscribe](https://t.me/harbournews)"
    await discord.forward(room, "ana", footer, embeds=[embed(URL, type="rich")])
    await bot.settle(room)
    assert bot.column("SELECT posted_url FROM sighting") == [URL]


async def test_pinning_an_old_post_is_not_taken_for_a_fast_clock(discord, bot, caplog):
    room = discord.room()
    old = await discord.post(room, "ana", URL, seconds_ago=3600)
    await bot.start()
    await discord.update(room, old, pinned=True)
    await bot.holds(old)
    await bot.settle(room)
    assert "clock" not in caplog.text
