"""/forget really deletes, and what is forgotten stays so."""

import pytest

from bot.chat.importing import Importer, Tally
from bot.chat.privacy import forgetting, retention, tombstones
from bot.history import rebuild
from bot.links import load_rules
from bot.model import Author, ChannelDeleted, HistoryHidden, Left, Moved, Reading, now
from bot.ports import OWN_ID
from bot.records import Member, Owner, StoredChat, Upgrade
from bot.stories.keys import digest
from tests.support.chat import BASIC_GROUP, DIRECT, ELSEWHERE, OTHER_ROOM, ROOM, THREAD, open_chat

LINK = "https://news.example/tides"
OTHER = "https://news.example/ferries"
TRACKED = f"{LINK}?utm_source=x"
WIDE = ["author", "author ana confirm", "author ana cancel", "news.example", "news.example confirm"]


async def imported(chat, *posts, **options):
    tally = Tally()
    async with Importer(chat.core, tally, **options) as importer:
        for post in posts:
            await importer.add(post)
    return tally.links


@pytest.mark.parametrize("through", ["post", "answer"])
@pytest.mark.parametrize("asker", ["ana", "admin"])
async def test_forgetting_a_post_drops_it_its_answer_and_citations(chat, through, asker):
    first, second = await chat.post("ana", TRACKED), await chat.post("ben", LINK)
    target = first.message_id if through == "post" else chat.answer_id(first)
    said = await chat.command(asker, "/forget", reply_to=target)
    assert said == ("Forgotten." if through == "post" else "")
    assert chat.answer(first) is chat.answer(second) is None
    await chat.edit(first, f"{TRACKED} {OTHER}")
    assert await imported(chat, first) == 0
    assert await chat.rows("SELECT author_id FROM post") == [("ben",)]


@pytest.mark.parametrize("argument", ["", LINK, "channel", "channel confirm", *WIDE])
async def test_only_a_moderator_erases_other_peoples_posts(chat, argument):
    post = await chat.post("ana", LINK)
    reply = await chat.command("ben", f"/forget {argument}", reply_to=post.message_id)
    assert reply.startswith("Only a moderator")
    assert await chat.count("sighting") == 1


async def test_forget_me_covers_the_server_and_history_not_yet_seen(any_chat):
    chat = any_chat
    unseen = chat.compose("ana", OTHER, hours_ago=5)
    for channel in (THREAD, OTHER_ROOM, ELSEWHERE):
        await chat.post("ana", TRACKED, channel)
    await chat.post("ben", LINK, THREAD)
    assert await chat.command("ana", "/forget me") == "Forgotten: 2 posts of yours."
    assert await imported(chat, unseen) == 0
    assert sorted(await chat.rows("SELECT author_id FROM post")) == [("ana",), ("ben",)]
    assert chat.answer(await chat.post("ana", TRACKED))


async def test_a_post_in_the_same_second_as_the_command_stays_forgotten(chat):
    second = now() // 1000 * 1000
    before = await chat.post("ana", TRACKED, posted_at=second)
    await chat.command("ana", "/forget me", at=second)
    after = await chat.post("ana", TRACKED, posted_at=second)
    await chat.edit(before, TRACKED)
    assert await chat.rows("SELECT message_id FROM post") == [(after.message_id,)]


async def test_opting_out_and_back_in(chat):
    await chat.command("ana", "/forget me always")
    await chat.command("ana", "/forget me")
    while_out = await chat.post("ana", TRACKED)
    assert (chat.answer(while_out), await chat.count("post")) == (None, 0)
    await chat.command("ana", "/forget me resume", at=while_out.posted_at + 1)
    await chat.edit(while_out, TRACKED)
    assert await chat.count("post") == 0
    assert chat.answer(await chat.post("ana", TRACKED, posted_at=while_out.posted_at + 1))


@pytest.mark.parametrize("given", [TRACKED, "news.example/tides", "https://bit.ly/a"])
async def test_forgetting_a_link_leaves_a_posts_other_links(any_chat, given):
    chat = any_chat
    chat.web.readings["https://bit.ly/a"] = Reading(LINK)
    both = await chat.post("ana", f"{TRACKED} {OTHER}?fbclid=1")
    short = await chat.post("ben", "https://bit.ly/a")
    await chat.post("cy", LINK, OTHER_ROOM)
    assert await chat.command("admin", f"/forget {given}") == "Forgotten: that link, in 2 posts."
    assert (chat.answer(both), chat.answer(short)) == (
        f"{OTHER} · trackers removed · new here",
        None,
    )
    await chat.edit(both, f"again {TRACKED} {OTHER}?fbclid=1")
    assert await imported(chat, short, chat.compose("dan", LINK, hours_ago=9)) == 0
    assert await chat.count("sighting") == 2
    assert chat.answer(await chat.post("ben", TRACKED)) == f"{LINK} · trackers removed · new here"


async def test_forgetting_a_link_in_several_steps_corrects_answers_elsewhere(chat, monkeypatch):
    monkeypatch.setattr(forgetting, "COPIES_AT_ONCE", 2)
    await chat.command("admin", "/settings scope server", OTHER_ROOM)
    for number in range(5):
        await chat.post(f"member{number}", TRACKED)
    elsewhere = await chat.post("ben", LINK, OTHER_ROOM)
    assert chat.answer(elsewhere)
    assert await chat.command("admin", f"/forget {LINK}") == "Forgotten: that link, in 5 posts."
    assert chat.platform.messages == {}


@pytest.mark.slow
async def test_forgetting_a_link_takes_the_same_work_for_each_copy(chat, monkeypatch):
    monkeypatch.setattr(forgetting, "COPIES_AT_ONCE", 1)  # so that a few copies stand for many

    async def steps_to_forget(copies):
        """As SQLite counts them."""
        link, steps = f"{LINK}/{copies}", []
        await imported(chat, *(chat.compose("ana", link, hours_ago=1 + n) for n in range(copies)))
        sqlite = await chat.core.db.read(lambda store: store.session.cursor().connection)
        sqlite.set_progress_handler(lambda: steps.append(1), 100)
        assert f"in {copies} posts" in await chat.command("admin", f"/forget {link}")
        sqlite.set_progress_handler(None, 0)
        return len(steps)

    assert await steps_to_forget(100) < 5 * await steps_to_forget(25)


async def test_a_chat_that_the_bot_left_is_erased_whole_but_its_owner_stays(chat):
    await chat.post("ana", LINK, BASIC_GROUP)
    owner, served = Owner("test", "ana"), StoredChat("test", BASIC_GROUP.chat, True, "Harbour")
    for fact in owner, served, Member("test", ROOM.chat, "ben", 1):
        await chat.core.db.write(None, lambda store, fact=fact: store.facts.add(fact))

    def facts(store):
        return [f for kind in (Owner, StoredChat, Upgrade, Member) for f in store.facts.find(kind)]

    await chat.accept(Moved(ROOM, BASIC_GROUP.chat), Left(ROOM))
    assert served._replace(chat=ROOM.chat) in await chat.core.db.read(facts)
    chat.clock.advance(31 * 24 * 3600)
    await retention.tidy(chat.core)
    assert await chat.core.db.read(facts) == [owner]


async def test_an_upgraded_chat_that_holds_nothing_still_takes_the_old_ones_export(chat):
    await chat.accept(Moved(ROOM, BASIC_GROUP.chat))
    await retention.tidy(chat.core)
    await imported(chat, chat.compose("ana", LINK, BASIC_GROUP))
    assert await chat.chats() == {ROOM.chat}


async def test_forgetting_a_channel_is_confirmed_first(any_chat, monkeypatch):
    chat = any_chat
    monkeypatch.setattr(forgetting, "BATCH", 2)
    posts = [await chat.post("ana", f"{LINK}/{n}", wait=False, hours_ago=1) for n in range(5)]
    await chat.post("ana", TRACKED)
    await chat.post("ana", OTHER, THREAD)
    button, _ = (await chat.reply("admin", "/forget channel")).buttons
    assert await chat.count("post") == 7
    reply = await chat.command("admin", f"/{button.command} {button.argument}")
    assert reply == "Forgotten: 6 posts."
    assert await imported(chat, *posts) == 0
    assert await chat.rows("SELECT url FROM link") == [(OTHER,)]
    assert chat.platform.messages == {}


async def test_an_export_with_other_ids_does_not_bring_a_post_back(chat):
    post = await chat.post("ana", LINK, BASIC_GROUP)
    exported = chat.compose("ana", LINK, BASIC_GROUP, message_id=None, posted_at=post.posted_at)
    assert await imported(chat, exported) == 0
    await chat.command("ana", "/forget", BASIC_GROUP, reply_to=post.message_id)
    assert await imported(chat, exported) == 0


async def test_nothing_forgotten_is_left_in_the_databases_files(chat, tmp_path):
    chat.web.page("https://secret.example/plans", "A confidential headline", summary="Hush hush")
    await chat.post(
        "Anastasia", "https://secret.example/plans?utm_source=x", author=Author("7", "Anastasia")
    )
    await chat.command("7", "/forget me")
    stored = b"".join(file.read_bytes() for file in tmp_path.iterdir())
    assert not [
        w for w in (b"secret.example", b"confidential", b"Hush", b"Anastasia") if w in stored
    ]


async def test_a_bare_or_mistyped_forget_explains_itself(chat):
    assert "/forget me always" in await chat.command("ana", "/forget")
    assert "/forget me always" in await chat.command("admin", "/forget chanel")
    assert (
        await chat.command("ana", "/forget", reply_to="9")
        == "Nothing is stored about that message."
    )


async def test_forget_me_delivered_again_spares_later_posts(chat):
    at = now()
    await chat.post("ana", LINK, posted_at=at + 1000)
    await chat.command("ana", "/forget me", at=at)
    assert await chat.count("sighting") == 1


@pytest.mark.parametrize("command", [f"/forget {LINK}", "/settings ignore news.example"])
@pytest.mark.parametrize("live", [True, False], ids=["live", "imported"])
async def test_a_shortener_does_not_bring_in_what_is_kept_out(chat, command, live):
    chat.web.readings["https://bit.ly/a"] = Reading(resolved_url=LINK)
    await chat.command("admin", command)
    post = chat.compose("ben", "https://bit.ly/a", posted_at=now() - 5000)
    await (chat.deliver(post) if live else imported(chat, post, resolve=True))
    assert (await chat.count("link"), chat.answer(post)) == (0, None)


async def test_an_export_from_before_an_upgrade_does_not_undo_an_opt_out(chat):
    post = await chat.post("ana", LINK, BASIC_GROUP)
    await chat.command("ana", "/forget me always", BASIC_GROUP)
    await chat.accept(Moved(ELSEWHERE, BASIC_GROUP.chat))
    assert await imported(chat, post) == 0


async def test_an_import_leaves_out_the_bots_own_answers(chat):
    await chat.inbox.accept([], {OWN_ID: "dejalink"})
    assert await imported(chat, chat.compose("ana", LINK), chat.compose("dejalink", LINK)) == 1


async def test_opting_out_in_a_private_chat_holds_in_every_chat_once_confirmed(any_chat):
    chat = any_chat
    for name, channel in ("ana", ROOM), ("ana", ELSEWHERE), ("ana", DIRECT), ("ben", ROOM):
        await chat.post(name, TRACKED, channel)
    confirm, cancel = (await chat.reply("ana", "/forget me always", DIRECT)).buttons
    assert await chat.command("ana", f"/forget {cancel.argument}", DIRECT) == "Nothing was erased."
    assert (await chat.count("post"), await chat.count("tombstone")) == (4, 0)
    assert "3 posts of yours" in await chat.command("ana", f"/forget {confirm.argument}", DIRECT)
    assert "in a private chat" in await chat.command("ana", "/forget me resume")
    await chat.command("ana", "/forget me always", ELSEWHERE)
    await retention.tidy(chat.core)
    await chat.post("ana", TRACKED, BASIC_GROUP)
    assert await chat.rows("SELECT author_id FROM post") == [("ben",)]
    await chat.command("ana", "/forget me resume", DIRECT)
    assert chat.answer(await chat.post("ana", TRACKED))
    assert not chat.answer(await chat.post("ana", TRACKED, ELSEWHERE))


@pytest.fixture
def stricter(tmp_path):
    (file := tmp_path / "rules.toml").write_text("[news]\non = 'news.example'\nstrip = 'via'\n")
    return load_rules([file])


@pytest.mark.parametrize("loosened", [False, True])
async def test_a_forgotten_link_stays_out_under_other_rules(url, stricter, loosened):
    link, (first, then) = f"{LINK}?via=mail", (stricter, None) if loosened else (None, stricter)
    async with open_chat(url, rules=first) as chat:
        await chat.post("ana", f"{link}&fbclid=1")
        await chat.command("admin", f"/forget {link}")
    async with open_chat(url, rules=then) as chat:
        spellings = link, f"{link}&fbclid=1", LINK if loosened else f"{LINK}?utm_source=x&via=mail"
        unseen = (chat.compose("ben", each, hours_ago=9, message_id=None) for each in spellings)
        assert await imported(chat, *unseen) == 0
        assert await imported(chat, chat.compose("ben", f"{LINK}?id=2&via=mail", hours_ago=9)) == 1


@pytest.mark.parametrize("old_key", ["ddinstagram.com/reel/Cx1", "post.example/2031/05/knots.html"])
async def test_a_link_stays_out_when_its_site_is_listed_later(chat, old_key):
    for subject in tombstones.SOME_ADDRESS, tombstones.address(digest(f"address {old_key}")):
        await chat.core.db.write(None, tombstones.put, ROOM, subject, chat.core.clock.now())
    links = f"https://www.{old_key}?fbclid=1", f"https://{old_key.replace('.', '2.', 1)}"
    for link, stored in zip(links, (0, 1), strict=True):
        assert await imported(chat, chat.compose("ben", link, hours_ago=9)) == stored


async def test_a_link_is_forgotten_while_its_keys_wait_to_be_rebuilt(url, stricter):
    async with open_chat(url) as chat:
        await rebuild.follow_the_rules(chat.core.db, chat.core.rules)
        await chat.post("ana", f"{LINK}?via=mail {OTHER}")
        await chat.post("ben", f"{LINK}?via=feed")
    async with open_chat(url, rules=stricter) as chat:
        assert await chat.command("admin", f"/forget {LINK}") == "Forgotten: that link, in 2 posts."
        assert await chat.rows("SELECT url FROM link") == [(OTHER,)]


async def test_a_list_loses_the_posts_of_a_deleted_channel(chat):
    await chat.command("admin", "/settings server scope server")
    await chat.post("ana", LINK, OTHER_ROOM)
    await chat.post("ana", OTHER)
    assert LINK in await chat.command("ben", "/stories")
    await chat.accept(ChannelDeleted(OTHER_ROOM))
    await chat.asked()
    shown = " ".join(chat.platform.lists.values())
    assert OTHER in shown and LINK not in shown


async def test_forget_me_unnames_ones_lists_but_does_not_open_hidden_history(chat):
    await chat.post("ana", LINK, hours_ago=1)
    await chat.accept(HistoryHidden(ROOM, "ben", now()))
    await chat.post("ana", OTHER)
    await chat.command("ben", "/stories")
    await chat.command("ben", "/forget me")
    assert await chat.rows("SELECT reader_id FROM sent_list") == [(None,)]
    assert LINK not in await chat.command("ben", "/stories")
    await chat.deliver(ChannelDeleted(ROOM))
    assert await chat.count("sent_list") == await chat.count("list_entry") == 0


async def test_a_chat_of_which_only_a_join_is_known_is_erased_too(chat):
    await chat.accept(HistoryHidden(ROOM, "ben", now()), Left(ROOM))
    for _ in range(2):
        await retention.tidy(chat.core)
        chat.clock.advance(31 * 24 * 3600)
    assert await chat.count("member") == 0
