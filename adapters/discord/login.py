"""Getting in: the token, the addresses of the API and the gateway, and how many shards to run."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import discord
from yarl import URL

from adapters.discord import internals
from adapters.discord.errors import translated
from adapters.discord.internals import DISCORD_GATEWAY
from bot.model import UserError
from bot.ports import Refused, TryLater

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
class Config:
    token: str = field(repr=False)
    api_url: str | None = None
    gateway_url: str | None = None
    shard_count: int | None = None
    shard_ids: tuple[int, ...] | None = None


@dataclass(frozen=True, slots=True)
class Plan:
    gateway: URL
    shard_count: int
    shard_ids: tuple[int, ...]
    wait_seconds: float  # until Discord allows new sessions again


def set_up_library(config: Config) -> None:
    internals.set_up(config.api_url or DISCORD_API)


def plain_client() -> discord.Client:
    return discord.Client(intents=discord.Intents(guilds=True))


async def log_in(client: discord.Client, config: Config) -> discord.AppInfo:
    """Raises TryLater or UserError."""
    if not (config.token.isascii() and config.token.strip().isprintable()):
        raise UserError(WRONG_TOKEN)
    try:
        with translated():
            await client.login(config.token)
    except discord.LoginFailure:
        raise UserError(WRONG_TOKEN) from None
    except (Refused, KeyError, TypeError, ValueError):
        raise UserError(
            "The address of Discord's API did not answer as Discord does. "
            "DEJALINK_DISCORD_API_URL must be unset or end in /api/v10."
        ) from None
    assert client.application
    return client.application


async def make_plan(client: discord.Client, config: Config) -> Plan:
    """Discord's advice on the gateway and the shards is taken if it can be had.

    Without it, one shard is tried. If that is too few, the gateway says so and we ask again.
    """
    advice: Mapping[str, Any] = {}
    try:
        with suppress(Refused), translated():
            async with asyncio.timeout(ADVICE_SECONDS):
                answer = await internals.call(client, "GET", "/gateway/bot")
            advice = answer if isinstance(answer, dict) else {}
    except TryLater:
        if config.api_url and not config.gateway_url:
            raise  # nothing else says where the gateway is
    count = config.shard_count or advice.get("shards") or 1
    ids = config.shard_ids or tuple(range(count))
    if (config.shard_ids and not config.shard_count) or max(ids) >= count:
        raise UserError(
            "DEJALINK_DISCORD_SHARDS needs a DEJALINK_DISCORD_SHARD_COUNT above its highest shard."
        )
    limit = advice.get("session_start_limit") or {}
    used_up = limit.get("remaining", float("inf")) < len(ids) + SPARE_IDENTIFIES
    wait = limit.get("reset_after", 0) / 1000 if used_up else 0
    return Plan(choose_gateway(config, advice.get("url")), count, ids, wait)


def choose_gateway(config: Config, advised: str | None) -> URL:
    if config.gateway_url:
        return URL(config.gateway_url)
    if not config.api_url:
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
