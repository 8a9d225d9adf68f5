"""The default settings: the owner's chats are served, and a stranger's cause no visit."""

import re

import pytest

from bot.chat.inbox import strangers
from tests.support.discord import Discord
from tests.support.discord_permissions import MANAGE_CHANNELS, MANAGE_SERVER
from tests.support.matrix import Matrix
from tests.support.platform import eventually
from tests.support.telegram import Telegram

URL = "https://news.example/tides"
CLEAN = "https://unwanted.example/a"
UNWANTED = f"{CLEAN}?utm_source=x"
DEFAULT = {"DEJALINK_ALLOWED_CHATS": "", "DEJALINK_MATRIX_INVITERS": ""}
OWNER_LINK = r"https://t\.me/\w+\?start\S+"


@pytest.fixture(autouse=True)
async def nothing_unwanted(dejalink, web, monkeypatch):
    monkeypatch.setattr(strangers, "GRACE", 0.3)
    monkeypatch.setattr(strangers, "PAUSE", 0)
    web.page(URL, "Tides turn early")
    yield
    assert set(web.requests) == {URL}
    assert not any(b"unwanted" in file.read_bytes() for file in dejalink.folder.glob("*.db*"))
    assert "Traceback" not in dejalink.log


async def start(dejalink, platform, **env):
    await dejalink.start(**platform.env | DEFAULT | env)
    await platform.connected()


def said(platform, room):
    return [sent.text for sent in platform.sent if sent.room == room]


async def greeted(platform, room):
    await eventually(lambda: any("forget me always" in text for text in said(platform, room)))
    return room


async def is_served(platform, room):
    answer = await platform.answer(room, await platform.post(room, "ana", f"{URL}?utm_source=x"))
    return answer.links[0] == URL


async def is_turned_away(platform, room):
    await eventually(lambda: said(platform, room))
    await platform.post(room, "eve", UNWANTED)
    return all("private" in text for text in said(platform, room))


async def owner_link(dejalink, number=0):
    return (await eventually(lambda: re.findall(OWNER_LINK, dejalink.log)[number:]))[0]


@pytest.mark.parametrize("kind", [Telegram, Discord], ids=lambda kind: kind.name)
async def test_a_strangers_group_is_told_once_and_served_when_the_owner_allows_it(kind, dejalink):
    async with kind() as platform, dejalink:  # the bot stops first
        named = {"DEJALINK_OWNERS": f"telegram:{platform.user('admin')['id']}"}
        await start(dejalink, platform, **named)
        room, private = await platform.add_bot("eve"), platform.private_room("eve")
        assert await is_turned_away(platform, room)
        cleaned = await platform.answer(private, await platform.post(private, "eve", UNWANTED))
        assert cleaned.links == [CLEAN] and len(said(platform, room)) == 1
        for text in ("/allow", f"/help {UNWANTED}"):
            assert "private" in (await platform.command(room, "eve", text)).text
        assert await is_served(platform, await greeted(platform, await platform.add_bot("admin")))
        await platform.command(room, "admin", "/allow")
        assert await is_served(platform, room)


async def test_the_link_names_one_owner_and_a_guessed_or_used_code_nobody(telegram, dejalink):
    telegram.privacy_mode = True
    await start(dejalink, telegram)
    link = await owner_link(dejalink)
    guessed = await telegram.tap(re.sub(r"group=[^&]+", f"group={'x' * 32}", link), "eve")
    assert await is_turned_away(telegram, guessed)
    room = await greeted(telegram, await telegram.tap(link, "olga"))
    assert await is_turned_away(telegram, await telegram.tap(link, "eve"))
    (result,) = (await telegram.inline("eve", UNWANTED))["results"]
    assert result["description"] == CLEAN
    assert len(said(telegram, room)) == 1 and await is_served(telegram, room)
    assert dejalink.query("SELECT user_id FROM owner") == [(str(telegram.user("olga")["id"]),)]
    assert "Privacy mode" not in dejalink.log + said(telegram, room)[0]


async def test_an_anonymous_admin_gets_the_group_served_and_then_a_private_link(telegram, dejalink):
    await start(dejalink, telegram)
    room = await telegram.tap(await owner_link(dejalink), "olga", anonymous=True)
    assert await is_served(telegram, await greeted(telegram, room)) and not dejalink.count("owner")
    await greeted(telegram, await telegram.tap(await owner_link(dejalink, 1), "olga"))
    assert dejalink.count("owner") == 1


async def test_the_notice_spells_allow_so_that_privacy_mode_lets_it_through(telegram, dejalink):
    telegram.privacy_mode = True
    await start(dejalink, telegram, DEJALINK_OWNERS=f"telegram:{telegram.user('olga')['id']}")
    channel, room = await telegram.add_bot("eve", kind="channel"), await telegram.add_bot("eve")
    await telegram.post(channel, "eve", UNWANTED)
    await telegram.join(room, "ben")
    (notice,) = await eventually(lambda: said(telegram, room))
    assert not any(telegram.calls[name] for name in ("getChat", "getChatMember"))
    await telegram.post(room, "another", "Hello", bot=True)
    await telegram.command(room, "olga", re.search(r"/allow\S*", notice)[0])
    await telegram.let_moderate(room)
    assert await is_served(telegram, room) and not said(telegram, channel)


async def test_a_server_is_served_if_a_member_of_the_team_manages_it(discord, dejalink):
    discord.team = {"olga": ("admin", True), "eve": ("developer", False)}
    await start(dejalink, discord)
    lesser = await discord.add_bot("eve", members={"olga": MANAGE_CHANNELS})
    managed = await discord.add_bot("ben", members={"olga": MANAGE_SERVER})
    assert await is_turned_away(discord, lesser)
    assert await is_served(discord, await greeted(discord, managed))

    await dejalink.stop()
    missed = await discord.post(managed, "ben", URL)
    await discord.post(lesser, "eve", UNWANTED)
    await start(dejalink, discord)
    await discord.answer(managed, missed)
    assert not any(str(lesser.id) in ids for name, ids, _ in discord.rest.calls if name != "send")
    assert discord.rest.count("member") == 2 and len(said(discord, lesser)) == 1


async def test_only_an_owners_or_inviters_invitation_is_answered(dejalink):
    async with Matrix() as matrix, dejalink:  # the bot stops first
        olga, ben = map(matrix.server.member, ("olga", "ben"))
        direct = matrix.create("eve", is_direct=True, invite=[matrix.user])
        await start(
            dejalink, matrix, DEJALINK_OWNERS=f"matrix:{olga}", DEJALINK_MATRIX_INVITERS=ben
        )
        matrix.invite_bot(group := matrix.create("eve", name="Eve's"))
        for room in (direct, group):
            await matrix.post(room, "eve", UNWANTED)
        for person in ("olga", "ben"):
            assert await is_served(matrix, await greeted(matrix, await matrix.add_bot(person)))
        assert not matrix.has_bot(direct) and not matrix.has_bot(group)
        assert f"accepts that from {olga}, {ben}" in dejalink.log

        await eventually(lambda: f'Turned away "Eve\'s" (matrix:{group.id})' in dejalink.log)
        dejalink.change("UPDATE chat SET served = 1 WHERE title IS NOT NULL")  # as `chats allow`
        while not matrix.has_bot(group):  # any news ends the sync's wait
            await matrix.post(next(iter(matrix.sent)).room, "ana", "Hello")
        assert await is_served(matrix, await greeted(matrix, group))


@pytest.mark.parametrize("preset", ["public_chat", "private_chat"])
async def test_a_room_stays_served_whoever_upgrades_it(dejalink, preset):
    async with Matrix() as matrix, dejalink:  # the bot stops first
        await start(dejalink, matrix, DEJALINK_OWNERS=f"matrix:{matrix.server.member('olga')}")
        room = matrix.create("ana", preset=preset, invite=[matrix.server.member("olga")])
        matrix.set_power(room, matrix.server.member("olga"), 50)
        matrix.call(room, "olga", "POST", "invite", body={"user_id": matrix.user})
        assert await is_served(matrix, await greeted(matrix, room))
        upgraded = matrix.as_owner(room, "POST", "upgrade", body={"new_version": "12"})
        new = matrix.adopt(upgraded["replacement_room"], "ana")
        if preset == "private_chat":
            matrix.invite_bot(new)
        await eventually(lambda: not matrix.has_bot(room))
        assert await is_served(matrix, new)
