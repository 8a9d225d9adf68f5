"""Runs the bot on Discord, and checks its set-up."""

import asyncio
import logging
from contextlib import AsyncExitStack

from bot.chat.service import Backoff, Core, Service

from adapters.discord import connection, login, menu
from adapters.discord.events import Events
from adapters.discord.identifies import Identifies
from adapters.discord.login import Config, Plan
from adapters.discord.outlet import DiscordOutlet
from adapters.discord.permissions import invite_url
from adapters.discord.shard import Shard
from bot.model import Finding, UserError
from bot.ports import TryLater

__all__ = ["Config", "diagnose", "serve"]

log = logging.getLogger(__name__)

DIAGNOSE_SECONDS = 10


async def serve(config: Config, core: Core) -> None:
    login.set_up_library(config)
    backoff = Backoff(4 * connection.FIRST_PAUSE)
    while True:
        try:
            await _log_in_and_run(config, core)
        except TryLater:
            problem = "cannot be reached"
        except connection.TooFewShards:
            if config.shard_count:
                raise
            problem = "asks for more shards"
        log.warning("Discord: %s; trying again in %.0f s.", problem, pause := backoff.next())
        await asyncio.sleep(pause)


async def _log_in_and_run(config: Config, core: Core) -> None:
    async with login.plain_client() as client:
        application = await login.log_in(client, config)
        plan = await login.make_plan(client, config)
        own_id = client.user.id if client.user else application.id
    invite = invite_url(application.id)
    log.info("Discord: to add the bot to a server, open %s", invite)
    if plan.wait_seconds:
        log.warning("Discord: today's sessions are used up; waiting %.0f s.", plan.wait_seconds)
        await asyncio.sleep(plan.wait_seconds)

    def report_health() -> None:
        service.connected(all(shard.live for shard in shards.values()))

    shards = {number: Shard(number, plan.shard_count, report_health) for number in plan.shard_ids}
    service = Service(core, DiscordOutlet(shards, plan.shard_count, invite))
    await service.signed_in(str(own_id))
    async with AsyncExitStack() as stack:
        for shard in shards.values():
            await login.log_in(await stack.enter_async_context(shard), config)
        await stack.enter_async_context(service.running())
        await _run(list(shards.values()), plan, service, core.default_language)


async def _run(shards: list[Shard], plan: Plan, service: Service, language: str) -> None:
    listeners = [Events(shard, service, menu.labels(language)) for shard in shards]
    for events in listeners:
        await events.access.load()
        await events.catch_up.load()
    for events in listeners:
        await events.catch_up.save()
    identifies = Identifies(service, plan.shard_count)
    try:
        async with asyncio.TaskGroup() as tasks:
            for events in listeners:
                tasks.create_task(connection.stay_connected(events.shard, plan.gateway, identifies))
                tasks.create_task(events.catch_up.run())
                tasks.create_task(events.access.run())
                if events.shard.number == 0:
                    tasks.create_task(menu.declare(events.shard, language))
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


async def diagnose(config: Config) -> list[Finding]:
    login.set_up_library(config)
    findings = []
    subject = "Discord token"
    try:
        async with login.plain_client() as client, asyncio.timeout(DIAGNOSE_SECONDS):
            application = await login.log_in(client, config)
            invite = f"To add {client.user} to a server, open {invite_url(application.id)}"
            findings.append(Finding(subject, True, f"Accepted. {invite}"))
            flags = application.flags
            is_on = flags.gateway_message_content or flags.gateway_message_content_limited
            detail = "Turned on." if is_on else login.MISSING_INTENT
            findings.append(Finding("Discord message content intent", is_on, detail))
            if application.interactions_endpoint_url:
                detail = "Clear Interactions Endpoint URL in the developer portal; it diverts them."
                findings.append(Finding("Discord commands", False, detail))
            subject = "Discord gateway"
            if (await login.make_plan(client, config)).wait_seconds:
                raise UserError("Today's sessions are used up. Look for a restart loop, then wait.")
    except UserError as error:
        findings.append(Finding(subject, False, str(error)))
    except (TryLater, TimeoutError):
        detail = "Discord cannot be reached. Check the network and DEJALINK_DISCORD_API_URL."
        findings.append(Finding(subject, False, detail))
    return findings
