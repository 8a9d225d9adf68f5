"""Checks the set-up for `dejalink doctor`, without using up a gateway session."""

import asyncio
from contextlib import suppress

import discord

from adapters.discord import internals, login
from adapters.discord.permissions import ASKED, NO_TWO_FACTOR, invite_url
from bot.model import Finding, UserError
from bot.ports import TryLater
from bot.settings import Settings
from bot.text import printable

SECONDS = 10


async def check(settings: Settings) -> list[Finding]:
    findings = []
    subject = "Discord token"
    try:
        async with login.plain_client(settings) as client, asyncio.timeout(SECONDS):
            application = await login.log_in(client, settings)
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
            if (await login.make_plan(client, settings)).wait_seconds:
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
