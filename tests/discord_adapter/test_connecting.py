import logging
import os
import time
from urllib.parse import parse_qs, urlsplit

import pytest

from adapters.discord import gateway
from adapters.discord.login import DISCORD_GATEWAY, choose_gateway
from adapters.discord.platform import DiscordPlatform
from adapters.discord.posts import channel_at
from bot.errors import UserError
from bot.model import DAY, SECOND, Fetch
from bot.settings import load_settings
from tests.discord_adapter.conftest import TRACKED, URL, settings_for
from tests.support.discord import Discord
from tests.support.discord_permissions import CONNECT, MEMBER
from tests.support.platform import eventually


async def test_the_invite_asks_for_the_least(discord, bot, caplog):
    caplog.set_level(logging.INFO, "adapters")
    await bot.start()
    (url,) = (word for word in caplog.text.split() if "oauth2/authorize" in word)
    assert parse_qs(urlsplit(url).query) == {
        "client_id": [discord.me["id"]],
        "scope": ["bot applications.commands"],
        "permissions": [str(MEMBER & ~CONNECT)],
    }


async def test_a_wrong_api_address(discord, bot):
    with pytest.raises(UserError, match="/api/v10"):
        await bot.launch(api_url=discord.api_url.removesuffix("/v10"))


async def test_a_missing_intent_says_where_to_turn_it_on(discord, bot):
    discord.content_intent = False
    with pytest.raises(UserError, match=r"Message Content Intent.*Privileged Gateway Intents"):
        await bot.launch()
    assert discord.gateway.identifies == 1


async def test_another_api_names_its_gateway(discord, bot):
    room = discord.room()
    await bot.start(gateway_url=None)
    await discord.answer(room, await discord.post(room, "ana", TRACKED))


@pytest.mark.parametrize("advised", [None, "wss://gateway.discord.gg", "wss://EU.Discord.gg./"])
def test_another_api_never_leads_to_the_real_gateway(advised):
    assert choose_gateway(load_settings({}), advised) == DISCORD_GATEWAY
    proxied = load_settings({"DEJALINK_DISCORD_API_URL": "http://proxy.example/api/v10"})
    with pytest.raises(UserError, match="DEJALINK_DISCORD_GATEWAY_URL"):
        choose_gateway(proxied, advised)


async def test_a_session_is_not_resumed_around_a_gateway_proxy(discord, bot):
    async with Discord() as behind_the_proxy:
        discord.gateway.resume_url = behind_the_proxy.gateway_url
        await bot.start()
        await bot.settle(discord.room())
        discord.gateway.disconnect(resumable=True)
        await eventually(lambda: discord.gateway.resumes or behind_the_proxy.gateway.connections)
        assert behind_the_proxy.gateway.connections == 0


@pytest.fixture
def environment(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return monkeypatch.setenv


@pytest.mark.parametrize("gateway_is_exempt", [False, True])
async def test_the_proxy_variables_are_honoured(discord, bot, environment, gateway_is_exempt):
    """The stand-in plays the proxy too: it answers whatever host a request names."""
    room = discord.room()
    environment("HTTP_PROXY", discord.api_url.removesuffix("/api/v10"))
    async with Discord() as direct:
        if gateway_is_exempt:
            environment("NO_PROXY", urlsplit(direct.gateway_url).netloc)
            bot.launch(gateway_url=direct.gateway_url)
            await direct.connected()
        else:
            await bot.start(api_url=direct.api_url, gateway_url=direct.gateway_url)
            await discord.answer(room, await discord.post(room, "ana", TRACKED))
            await bot.settle(room)
        assert (direct.rest.calls, direct.gateway.connections) == ([], gateway_is_exempt)
        await bot.stop()


@pytest.mark.parametrize("setting", ["api_url", "gateway_url"])
async def test_a_bad_certificate_is_named(discord, bot, web, environment, caplog, setting):
    """Only by way of the proxy does that address have a certificate at all."""
    environment("HTTPS_PROXY", web.proxy)
    secure = {setting: getattr(discord, setting).replace("://", "s://")}
    bot.launch(**secure)
    await eventually(lambda: "certificate is not trusted" in caplog.text)
    if setting == "api_url":
        (finding,) = await DiscordPlatform(settings_for(discord, **secure)).doctor()
        assert not finding.ok and "SSL_CERT_FILE" in finding.detail


@pytest.mark.parametrize("status", [404, 503])
async def test_optional_calls_may_fail(discord, bot, room, status):
    await bot.stop()
    discord.rest.broken = dict.fromkeys(["gateway_bot", "sync", "history", "channel"], status)
    await bot.start()
    await discord.answer(room, await discord.post(room, "ana", TRACKED))


async def test_an_unreachable_api_and_gateway_are_waited_for(discord, bot, caplog):
    discord.rest.broken["user"] = 503
    discord.gateway.open = False
    room = discord.room()
    bot.launch()
    await eventually(lambda: "answered 503" in caplog.text)
    discord.rest.broken.clear()
    await eventually(lambda: "no gateway connection" in caplog.text)
    discord.gateway.open = True
    await discord.connected()
    await discord.answer(room, await discord.post(room, "ana", TRACKED))


async def test_all_the_advised_shards_are_run(discord, bot):
    discord.shards = 2
    rooms = [discord.room(), discord.room(), discord.private_room("ana")]
    bot.launch()
    await eventually(lambda: discord.gateway.readies == 2)
    for room in rooms:
        await discord.answer(room, await discord.post(room, "ana", TRACKED))


async def test_a_shard_range_leaves_other_servers_alone(discord, bot, room):
    ours = discord.room()
    posts = [await discord.post(each, "ana", URL) for each in (room, ours)]
    await bot.holds(*posts)
    await bot.stop()
    await discord.post(room, "ben", URL)
    missed = await discord.post(ours, "ben", URL)
    await bot.start(shard_count=2, shards=(1,))
    await discord.answer(ours, missed)
    assert bot.posts() == {*posts, missed}
    assert bot.column("SELECT id FROM channel WHERE removed_at IS NOT NULL") == []


async def test_work_goes_on_while_one_shard_cannot_connect(discord, bot, monkeypatch):
    direct = discord.private_room("ana")
    missed = await discord.post(direct, "ana", TRACKED)
    await bot.leave_for_later(Fetch(channel_at(None, direct.id)))
    monkeypatch.setattr(gateway, "SPACING_SECONDS", 3600)
    await bot.start(shard_count=2)
    await discord.answer(direct, missed)
    assert (
        bot.core.metrics.registry.get_sample_value("dejalink_connected", {"platform": "discord"})
        == 0
    )


@pytest.mark.parametrize("shards", [1, 4, 100])
def test_no_loop_reaches_the_daily_limit(shards):
    start = at = paid_until = 1000 * DAY
    times = []
    while at < start + 3 * DAY:
        at, paid_until = gateway.ration(paid_until, at + SECOND, shards)
        times.append(at)
    assert all(b - a > DAY for a, b in zip(times, times[1000 // shards - 1 :], strict=False))


def test_quick_restarts_do_not_wait():
    paid_until = 0
    for at in range(DAY, DAY + 50 * SECOND, SECOND):
        allowed_at, paid_until = gateway.ration(paid_until, at, 1)
        assert allowed_at == at


async def test_the_ration_stops_a_loop_and_outlives_the_process(discord, bot, monkeypatch, caplog):
    monkeypatch.setattr(gateway, "BURST", 3)
    discord.gateway.close_on_identify = 4000
    for _ in range(2):
        caplog.clear()
        bot.launch()
        await eventually(lambda: "too many new sessions" in caplog.text)
        await bot.stop()
        assert discord.gateway.identifies == 3


async def test_discords_own_count_is_respected(discord, bot, caplog):
    discord.rest.identifies_left, discord.rest.reset_after = 2, 200
    started = time.monotonic()
    await bot.start()
    assert "used up" in caplog.text
    assert time.monotonic() - started >= 0.2


async def test_too_few_shards_are_planned_again_unless_they_were_set(discord, bot):
    discord.shards = discord.gateway.fewest_shards = 2
    with pytest.raises(UserError, match="SHARD_COUNT"):
        await bot.launch(shard_count=1)
    discord.rest.broken["gateway_bot"] = 503
    bot.launch()
    await eventually(lambda: discord.gateway.identifies > 1)
    discord.rest.broken.clear()
    await eventually(lambda: discord.gateway.readies == 2)


async def test_doctor(discord):
    async def problems(token=discord.token):
        findings = await DiscordPlatform(settings_for(discord, bot_token=token)).doctor()
        return [finding.detail for finding in findings if not finding.ok]

    assert await problems() == []
    assert "Reset Token" in (await problems("wrong"))[0]
    discord.owner_has_two_factor = False
    assert "two-factor" in (await DiscordPlatform(settings_for(discord)).doctor())[-1].detail
    discord.content_intent = False
    assert "Message Content Intent" in (await problems())[0]
    discord.rest.broken["user"] = 503
    assert "cannot be reached" in (await problems())[0]
    assert discord.gateway.identifies == discord.rest.count("sync") == 0
