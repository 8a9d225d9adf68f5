"""`dejalink chats`, and which chats are served after an import."""

import asyncio
import json
from itertools import permutations

import pytest

from tests.cli.installation import DISCORD, TELEGRAM, URL, bring_in

GROUP = "telegram:-1000000000055"


@pytest.fixture(autouse=True)
def _by_default(dejalink):
    dejalink.env["DEJALINK_ALLOWED_CHATS"] = ""


def backup(*lines, version=3):
    whole = {"type": "dejalink", "version": version}, *lines, {"type": "end"}
    return "\n".join(map(json.dumps, whole)).encode()


def chat(space, served, **more):
    return {"type": "chat", "platform": "discord", "space": space, "served": served, **more}


def channel(space, **more):
    return {"type": "channel", "platform": "discord", "space": space, "id": f"{space}0", **more}


async def listed(dejalink, **env):
    return [
        " ".join(line.split()) for line in (await dejalink.cli("chats", **env)).stdout.splitlines()
    ]


async def test_imported_chats_are_served_unless_they_were_denied(dejalink):
    await bring_in(dejalink, backup(chat("1", False, decided_at=5)))  # only turned away
    for data in DISCORD, TELEGRAM:
        await bring_in(dejalink, data)
    assert dejalink.query("SELECT served FROM chat") == [(1,), (1,)]
    assert (await dejalink.cli("chats", "deny", "-1000000000055")).returncode == 0
    assert f"chats allow {GROUP}" in (await bring_in(dejalink, TELEGRAM)).stderr
    assert (await listed(dejalink))[1].startswith(f"denied {GROUP}")


async def test_one_channels_export_brings_what_was_chosen_for_its_chat(dejalink):
    await bring_in(dejalink, backup(channel("1"), channel("2"), chat("2", False, denied=True)))
    other = {"DEJALINK_DATABASE_URL": "sqlite:///other.db"}
    for name in "10", "20":
        await bring_in(
            dejalink, (await dejalink.cli("export", "--channel", name)).stdout.encode(), **other
        )
    assert await listed(dejalink, **other) == ["served discord:1", "denied discord:2"]


@pytest.mark.slow
async def test_the_latest_choice_and_every_owner_survive_in_any_order(dejalink):
    owner = {"type": "owner", "platform": "telegram", "user_id": "7"}
    files = (
        backup(channel("1"), channel("2"), channel("3"), version=2),
        backup(chat("1", True, decided_at=1), chat("2", False, denied=True, decided_at=1), owner),
        backup(
            chat("1", False, denied=True, decided_at=2),
            chat("2", True, decided_at=2),
            chat("3", False, decided_at=2),
        ),
    )
    for number, order in enumerate(permutations(files)):
        env = {"DEJALINK_DATABASE_URL": f"sqlite:///{number}.db"}
        for data in order:
            await bring_in(dejalink, data, **env)
        expected = ["served discord:2", "served discord:3", "denied discord:1"]
        assert await listed(dejalink, **env) == expected
        assert '"user_id":"7"' in (await dejalink.cli("export", **env)).stdout


async def test_a_name_is_foreign_text_and_never_hides_an_id(dejalink):
    titles = {"2": "discord:1", "3": "Harbour", "4": "Tides\u202e\u2028served"}
    strangers = (chat(space, False, title=title) for space, title in titles.items())
    await bring_in(dejalink, backup(channel("1", title="harbour"), *strangers))
    done = await dejalink.cli("chats", "allow", "HARBOUR")
    assert done.returncode == 2 and "discord:1" in done.stderr and "discord:3" in done.stderr
    assert (await dejalink.cli("chats", "allow", "nowhere")).returncode == 2
    for name in "discord:1", "tides served", "discord:9":
        await dejalink.cli("chats", "allow", name)
    assert await listed(dejalink) == [
        "served discord:1 harbour",
        "served discord:4 Tides served",
        "served discord:9",
        "turned away discord:2 discord:1",
        "turned away discord:3 Harbour",
    ]


async def test_it_says_when_the_setting_overrides_it(dejalink):
    for words in ("allow", GROUP), ():
        assert "no effect" not in (await dejalink.cli("chats", *words)).stderr
        done = await dejalink.cli("chats", *words, DEJALINK_ALLOWED_CHATS="*")
        assert "no effect while DEJALINK_ALLOWED_CHATS=*" in done.stderr


@pytest.mark.process
async def test_a_running_bot_follows(dejalink, telegram):
    room = telegram.room()
    await dejalink.start(**telegram.env)
    await telegram.connected()

    async def is_answered():
        post = await telegram.post(room, "ana", f"{URL}&utm_source=x")
        await telegram.confirmed()
        await dejalink.settled()
        return bool(dejalink.query("SELECT 1 FROM post WHERE message_id = ?", str(post)))

    for word, expected in ("allow", True), ("deny", False):
        await dejalink.cli("chats", word, telegram.channel_name(room))
        async with asyncio.timeout(20):
            while await is_answered() != expected:
                await asyncio.sleep(0.2)
    assert any("trackers removed" in sent.text for sent in telegram.sent)
