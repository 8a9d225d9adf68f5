"""Getting in: the token, the addresses of the API and the gateway, and how many shards to run."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import discord
from yarl import URL

from adapters.discord import internals
from adapters.discord.calls import translated
from adapters.discord.internals import DISCORD_GATEWAY
from adapters.discord.permissions import ASKED, NO_TWO_FACTOR, invite_url
from bot.errors import UserError
from bot.model import Finding
from bot.ports import Refused, TryLater
from bot.settings import Settings
from bot.text import printable

DISCORD_API = "https://discord.com/api/v10"
ADVICE_SECONDS = 60
DOCTOR_SECONDS = 10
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


async def doctor(settings: Settings) -> list[Finding]:
    """Take the same steps for `dejalink doctor`, short of using up a gateway session."""
    findings = []
    subject = "Discord token"
    try:
        async with plain_client(settings) as client, asyncio.timeout(DOCTOR_SECONDS):
            application = await log_in(client, settings)
            findings.append(Finding(subject, True, f"Signed in as {client.user}."))
            invite = f"To add the bot to a server, open {invite_url(application.id)}"
            findings.append(Finding("Discord invitation", True, invite))
            page = f"https://discord.com/developers/applications/{application.id}"
            flags = application.flags
            is_on = flags.gateway_message_content or flags.gateway_message_content_limited
            fix = f"The bot can't read posts. Turn on Message Content Intent and save: {page}/bot"
            detail = "Turned on." if is_on else fix
            findings.append(Finding("Discord message content intent", is_on, detail))
            if application.interactions_endpoint_url:
                detail = f"Clear Interactions Endpoint URL, which diverts them: {page}/information"
                findings.append(Finding("Discord commands", False, detail))
            findings += await _permissions(client)
            if client.user and not client.user.mfa_enabled:  # no fault in most servers
                findings.append(Finding("Discord two-factor", True, NO_TWO_FACTOR))
            subject = "Discord gateway"
            if (await make_plan(client, settings)).wait_seconds:
                raise UserError("Today's sessions are used up. Look for a restart loop, then wait.")
    except UserError as error:
        findings.append(Finding(subject, False, str(error)))
    except (TryLater, TimeoutError) as error:
        advice = "Check the network, HTTPS_PROXY and DEJALINK_DISCORD_API_URL."
        detail = f"Discord cannot be reached ({str(error) or 'no answer in time'}). {advice}"
        findings.append(Finding(subject, False, detail))
    return findings


async def _permissions(client: discord.Client) -> list[Finding]:
    """No fault, as a server may grant them channel by channel."""
    findings = []
    with suppress(discord.HTTPException, OSError):
        for server in await internals.own_servers(client):
            has = discord.Permissions(int(server.get("permissions", 0)))
            if not has.administrator and (lacks := [name for name, on in ASKED & ~has if on]):
                names = ", ".join(lacks).replace("read_messages", "view_channel")
                detail = (
                    f'In "{printable(server["name"], 100)}" its roles lack '
                    f"{names.replace('_', ' ').title()}. If it is silent there, grant that."
                )
                findings.append(Finding("Discord permissions", True, detail))
    return findings
