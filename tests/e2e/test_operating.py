"""Starting, stopping and watching the process."""

import asyncio
import signal

import aiohttp
import pytest

from bot import app
from bot.history import rebuild
from bot.settings import load_settings
from tests.support.chat import built_in_rules
from tests.support.damage import overwrite_table
from tests.support.platform import eventually
from tests.support.postgres import free_port

TRACKED = "https://news.example/a?id=7&utm_source=x"


async def says_new_here(platform, room):
    answer = await platform.answer(room, await platform.post(room, "ana", TRACKED))
    return "new here" in answer.text


async def get(port, path):
    async with aiohttp.request("GET", f"http://127.0.0.1:{port}{path}") as response:
        return response.status, await response.text()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT], ids=lambda stop: stop.name)
@pytest.mark.process
async def test_one_process_serves_both_and_stops_cleanly(dejalink, telegram, discord, stop):
    rooms, port = {telegram: telegram.room(), discord: discord.room()}, free_port()
    await dejalink.start(**telegram.env, **discord.env, DEJALINK_HEALTH_LISTEN=str(port))
    for platform, room in rooms.items():
        await platform.connected()
        assert await says_new_here(platform, room)

    assert (await get(port, "/health"))[0] == 200
    assert 'dejalink_posts_total{platform="discord"} 1.0' in (await get(port, "/metrics"))[1]
    assert await dejalink.stop(stop) == 0
    assert "/oauth2/authorize?client_id=" in dejalink.log
    assert dejalink.log.endswith("Stopped.\n") and "Traceback" not in dejalink.log


async def test_one_platform_failing_leaves_the_other_running(dejalink, telegram, discord):
    room, port = telegram.room(), free_port()
    discord.content_intent = False
    await dejalink.start(**telegram.env, **discord.env, DEJALINK_HEALTH_LISTEN=str(port))
    await eventually(lambda: "Message Content Intent" in dejalink.log)
    await telegram.connected()
    assert await says_new_here(telegram, room)
    status, body = await get(port, "/health")
    assert status == 503 and '"discord": false' in body and '"telegram": true' in body


@pytest.mark.process
async def test_a_wrong_token_gets_one_line(dejalink, platform):
    name = next(name for name in platform.env if name.endswith("TOKEN"))
    done = await dejalink.cli(**platform.env | {name: "123:wrong-token"})
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and name in line and "wrong-token" not in line


async def test_posts_from_downtime_are_recorded_and_only_recent_ones_answered(platform, bot, room):
    await bot.dejalink.stop()
    old = await platform.post(room, "ana", TRACKED, seconds_ago=900)
    recent = await platform.post(room, "ben", TRACKED)
    await bot.start()
    await bot.settled(2)
    assert [sent.reply_to for sent in platform.sent] == [recent]
    assert platform.jump(room, old) in platform.sent[0].links


@pytest.mark.process(forked=True)
async def test_a_post_cut_short_by_a_kill_is_finished_on_start(platform, bot, room, web):
    web.redirect("https://bit.ly/slow", TRACKED, delay=(gate := asyncio.Event()))
    post = await platform.post(room, "ana", "https://bit.ly/slow")
    await eventually(lambda: web.requests)
    await bot.dejalink.stop(signal.SIGKILL)
    gate.set()
    await bot.start()
    assert (await platform.answer(room, post)).links == ["https://news.example/a?id=7"]


async def test_doctor_passes_a_good_set_up_and_says_how_to_fix_a_bad_one(
    dejalink, telegram, discord
):
    good = await dejalink.cli("doctor", **telegram.env, **discord.env)
    assert good.returncode == 0 and "FIX" not in good.stdout

    telegram.privacy_mode, discord.content_intent = True, False
    bad = await dejalink.cli("doctor", **telegram.env, **discord.env, DEJALINK_RULES="gone.toml")
    fixes = [line for line in bad.stdout.splitlines() if line.startswith("FIX")]
    assert bad.returncode == 1 and len(fixes) == 3
    for fix, advice in zip(fixes, ("gone.toml", "BotFather", "Message Content"), strict=True):
        assert advice in fix
    assert telegram.token not in bad.stdout + bad.stderr


async def test_links_stored_under_old_rules_are_found_under_new_ones(platform, bot, room, web):
    web.redirect("https://bit.ly/mug", "https://shop.example/mug?via=mail")
    direct = await platform.post(room, "ana", "https://shop.example/hat?via=mail")
    shortened = await platform.post(room, "ana", "https://bit.ly/mug")
    await bot.settled(2)

    rules = bot.dejalink.folder / "rules.toml"
    rules.write_text("[shop]\non = 'shop.example'\nstrip = 'via'\n")
    web.requests.clear()
    await bot.restart(DEJALINK_RULES=str(rules))
    assert "The rules have changed" in bot.dejalink.log and web.requests == []
    for first, link in (
        (direct, "https://shop.example/hat"),
        (shortened, "https://shop.example/mug"),
    ):
        answer = await platform.answer(room, await platform.post(room, "ben", f"{link}?via=ad"))
        assert answer.links == [link, platform.jump(room, first)]


async def test_a_damaged_database_is_reported_and_costs_no_post(dejalink, telegram):
    room, port = telegram.room(), free_port()
    await dejalink.cli("rebuild")
    sound = dejalink.database.read_bytes()
    overwrite_table(dejalink.database, "link")
    await dejalink.start(**telegram.env, DEJALINK_HEALTH_LISTEN=str(port))
    await telegram.connected()
    post = await telegram.post(room, "ana", TRACKED)
    await eventually(lambda: "The database is broken" in dejalink.log)
    status, body = await get(port, "/health")
    assert status == 503 and '"database": false' in body
    assert await dejalink.stop() == 0
    assert dejalink.log.count("malformed") == 1 and "  File " not in dejalink.log
    doctor = await dejalink.cli("doctor", **telegram.env)
    assert doctor.returncode == 1 and "FIX Database" in doctor.stdout

    dejalink.database.write_bytes(sound)
    await dejalink.start(**telegram.env)
    assert (await telegram.answer(room, post)).links == ["https://news.example/a?id=7"]


@pytest.mark.process
async def test_it_serves_during_a_long_rebuild_and_takes_the_keys_back_from_a_command(
    dejalink, telegram, monkeypatch
):
    real, may_finish = rebuild.rebuild, asyncio.Event()

    async def long_rebuild(*arguments):
        await may_finish.wait()
        return await real(*arguments)

    monkeypatch.setattr(rebuild, "rebuild", long_rebuild)
    monkeypatch.setattr(app, "REBUILD_BEFORE_SERVING", 0.01)
    monkeypatch.setattr(app, "CHECK_RULES_EVERY", 0.05)
    monkeypatch.setenv("SSL_CERT_FILE", dejalink.env["SSL_CERT_FILE"])
    room, port = telegram.room(), free_port()
    settings = load_settings(dejalink.env | telegram.env | {"DEJALINK_HEALTH_LISTEN": str(port)})
    serving = asyncio.create_task(app.run(settings, built_in_rules()))
    try:
        await telegram.connected()
        assert await says_new_here(telegram, room)
        assert (await get(port, "/health"))[0] == 200

        may_finish.set()
        (dejalink.folder / "rules.toml").write_text("[news]\non = 'news.example'\nstrip = 'id'\n")
        assert "1 changed" in (await dejalink.cli("rebuild", DEJALINK_RULES="rules.toml")).stdout
        ours = [("https://news.example/a?id=7",)]
        await eventually(lambda: dejalink.query("SELECT url FROM link") == ours)
    finally:
        serving.cancel()
        await serving
