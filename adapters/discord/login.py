"""Getting in: the token, the addresses of the API and the gateway, and how many shards to run."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import discord
from yarl import URL

from adapters.discord import internals
from adapters.discord.errors import translated
from adapters.discord.internals import DISCORD_GATEWAY
from bot.model import UserError
from bot.ports import Refused, TryLater
from bot.settings import Settings

DISCORD_API = "https://discord.com/api/v10"
ADVICE_SECONDS = 60
SPARE_IDENTIFIES = 10

WRONG_TOKEN = (
    "Discord refused DISCORD_BOT_TOKEN. Make a new one at "
    "https://discord.com/developers/applications, under your application > Bot > Reset Token."
)
MISSING_INTENT = (
    "Discord does not let the bot read messages. Turn on Message Content Intent at "
    "https://discord.com/developers/applications, under your application > Bot > Privileged "
    "Gateway Intents, then start again."
)


@dataclass(frozen=True, slots=True)
class Plan:
    gateway: URL
    shard_count: int
    shard_ids: tuple[int, ...]
    wait_seconds: float  # until Discord allows new sessions again


def plain_client(settings: Settings) -> discord.Client:
    """One that only makes requests. It comes before any shard, so it sets the library up."""
    internals.set_up(settings.discord_api_url or DISCORD_API)
    return discord.Client(intents=discord.Intents(guilds=True))


async def log_in(client: discord.Client, settings: Settings) -> discord.AppInfo:
    """Raises TryLater or UserError."""
    internals.use_proxy(client)
    try:
        with translated():
            await client.login(settings.discord_bot_token or "")
    except discord.LoginFailure:
        raise UserError(WRONG_TOKEN) from None
    except (Refused, KeyError, TypeError, ValueError):
        raise UserError(
            "The address of Discord's API did not answer as Discord does. "
            "DEJALINK_DISCORD_API_URL must be unset or end in /api/v10."
        ) from None
    assert client.application
    return client.application


def owners_of(application: discord.AppInfo) -> frozenset[str]:
    """A team's application has a made-up owner, and its members include those only invited."""
    if not application.team:
        return frozenset({str(application.owner.id)})
    accepted = discord.TeamMembershipState.accepted
    return frozenset(str(m.id) for m in application.team.members if m.membership_state is accepted)


async def make_plan(client: discord.Client, settings: Settings) -> Plan:
    """Discord's advice on the gateway and the shards is taken if it can be had.

    Without it, one shard is tried. If that is too few, the gateway says so and we ask again.
    """
    advice: Mapping[str, Any] = {}
    try:
        with suppress(Refused), translated():
            async with asyncio.timeout(ADVICE_SECONDS):
                answer = await internals.gateway_advice(client)
            advice = answer if isinstance(answer, dict) else {}
    except TryLater:
        if settings.discord_api_url and not settings.discord_gateway_url:
            raise  # nothing else says where the gateway is
    count = settings.discord_shard_count or advice.get("shards") or 1
    ids = settings.discord_shards or tuple(range(count))
    limit = advice.get("session_start_limit") or {}
    used_up = limit.get("remaining", float("inf")) < len(ids) + SPARE_IDENTIFIES
    wait = limit.get("reset_after", 0) / 1000 if used_up else 0
    return Plan(choose_gateway(settings, advice.get("url")), count, ids, wait_seconds=wait)


def choose_gateway(settings: Settings, advised: str | None) -> URL:
    if settings.discord_gateway_url:
        return URL(settings.discord_gateway_url)
    if not settings.discord_api_url:
        return DISCORD_GATEWAY
    # Whoever set another API may not mean the token to reach Discord at all.
    if advised and not is_discords_own(URL(advised)):
        return URL(advised)
    raise UserError(
        "DEJALINK_DISCORD_API_URL is set, so set DEJALINK_DISCORD_GATEWAY_URL too "
        f"({DISCORD_GATEWAY} for Discord's own gateway)."
    )


def is_discords_own(gateway: URL) -> bool:
    return (gateway.host or "").rstrip(".").endswith(".discord.gg")
