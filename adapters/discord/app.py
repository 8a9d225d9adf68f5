"""Runs the bot on Discord, and checks its set-up."""

import asyncio
import itertools
import logging
from contextlib import AsyncExitStack, suppress

from adapters.discord import access, menu
from adapters.discord.access import Config, Plan
from adapters.discord.connection import pause, stay_connected
from adapters.discord.identifies import Identifies
from adapters.discord.outlet import DiscordOutlet
from adapters.discord.permissions import invite_url
from adapters.discord.shard import Shard
from bot.chat.core import Core
from bot.chat.service import Service
from bot.model import Finding, UserError
from bot.ports import TryLater

__all__ = ["Config", "diagnose", "serve"]

log = logging.getLogger(__name__)

DRAIN_SECONDS = 3
DIAGNOSE_SECONDS = 10


async def serve(config: Config, core: Core) -> None:
    access.set_up_library(config)
    for failures in itertools.count(2):
        try:
            await _log_in_and_run(config, core)
        except TryLater:
            log.warning("Discord: cannot be reached; trying again in %.0f s.", pause(failures))
            await asyncio.sleep(pause(failures))


async def _log_in_and_run(config: Config, core: Core) -> None:
    async with access.plain_client() as client:
        application = await access.log_in(client, config)
        plan = await access.make_plan(client, config)
        own_id = client.user.id if client.user else application.id
    log.info("Discord: to add the bot to a server, open %s", invite_url(application.id))
    if plan.wait_seconds:
        log.warning("Discord: today's sessions are used up; waiting %.0f s.", plan.wait_seconds)
        await asyncio.sleep(plan.wait_seconds)

    shards: dict[int, Shard] = {}
    service = Service(core, DiscordOutlet(shards, plan.shard_count))
    await service.signed_in(str(own_id))

    def report_health() -> None:
        service.connected(all(shard.live for shard in shards.values()))

    async with AsyncExitStack() as stack:
        for number in plan.shard_ids:
            shards[number] = Shard(number, plan.shard_count, service, report_health)
            await access.log_in(await stack.enter_async_context(shards[number]), config)
        await stack.enter_async_context(service.running())
        for shard in shards.values():
            await shard.catch_up.load()
            stack.push_async_callback(_finish, shard, asyncio.create_task(shard.inbox.run()))
        await _run(list(shards.values()), plan, service, application.id)


async def _run(shards: list[Shard], plan: Plan, service: Service, application_id: int) -> None:
    for shard in shards:
        await shard.catch_up.save()
    identifies = Identifies(service, plan.shard_count)
    try:
        async with asyncio.TaskGroup() as tasks:
            for shard in shards:
                tasks.create_task(stay_connected(shard, plan.gateway, identifies))
                tasks.create_task(shard.catch_up.run())
                if shard.number == 0:
                    tasks.create_task(menu.declare(shard, application_id))
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


async def _finish(shard: Shard, inbox_task: asyncio.Task[None]) -> None:
    """History would bring back the posts that are still waiting, but not the deletions."""
    shard.interactions.stop()
    try:
        await asyncio.wait([shard.inbox.passed()], timeout=DRAIN_SECONDS)
    finally:
        inbox_task.cancel()
        with suppress(asyncio.CancelledError):
            await inbox_task


async def diagnose(config: Config) -> list[Finding]:
    access.set_up_library(config)
    findings = []
    subject = "Discord token"
    try:
        async with access.plain_client() as client, asyncio.timeout(DIAGNOSE_SECONDS):
            application = await access.log_in(client, config)
            invite = f"To add {client.user} to a server, open {invite_url(application.id)}"
            findings.append(Finding(subject, True, f"Accepted. {invite}"))
            flags = application.flags
            is_on = flags.gateway_message_content or flags.gateway_message_content_limited
            detail = "Turned on." if is_on else access.MISSING_INTENT
            findings.append(Finding("Discord message content intent", is_on, detail))
            if application.interactions_endpoint_url:
                detail = "Clear Interactions Endpoint URL in the developer portal; it diverts them."
                findings.append(Finding("Discord commands", False, detail))
            subject = "Discord gateway"
            if (await access.make_plan(client, config)).wait_seconds:
                raise UserError("Today's sessions are used up. Look for a restart loop, then wait.")
    except UserError as error:
        findings.append(Finding(subject, False, str(error)))
    except (TryLater, TimeoutError):
        detail = "Discord cannot be reached. Check the network and DEJALINK_DISCORD_API_URL."
        findings.append(Finding(subject, False, detail))
    return findings
