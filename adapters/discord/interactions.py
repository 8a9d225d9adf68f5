"""Runs slash commands, message menu entries and buttons, and delivers their replies."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import discord

from adapters.discord import permissions
from adapters.discord.errors import translated
from adapters.discord.inbox import contained
from adapters.discord.menu import BACKFILL, CLEAN, as_typed, view_of
from adapters.discord.messages import author_of, channel_of, history, links_of, time_of
from adapters.discord.render import render
from bot.chat.commands import COMMANDS, Commands
from bot.model import Post, Request
from bot.ports import Refused, TryLater
from bot.runtime.backoff import patiently
from bot.text import Reply, code, say

if TYPE_CHECKING:
    from adapters.discord.shard import Shard

log = logging.getLogger(__name__)

QUICK_SECONDS = 1  # Discord wants a first response within three
HOLD_SECONDS = 0.2
MAX_RUNNING = 500
_HANDLED = (discord.InteractionType.application_command, discord.InteractionType.component)


class Interactions:
    def __init__(self, shard: "Shard") -> None:
        self._shard = shard
        self._commands = Commands(shard.service)
        self._running: set[asyncio.Task[Any] | None] = set()
        self._backfilling: set[str] = set()

    async def handle(self, interaction: discord.Interaction) -> None:
        """discord.py runs each call in a task of its own."""
        if interaction.type not in _HANDLED or len(self._running) >= MAX_RUNNING:
            return
        self._running.add(asyncio.current_task())
        try:
            await self._respond(interaction, self._request(interaction))
        except (Refused, TryLater) as error:
            log.warning("Discord: a reply could not be delivered (%s).", type(error).__name__)
        finally:
            self._running.discard(asyncio.current_task())

    def stop(self) -> None:
        for task in filter(None, self._running):
            task.cancel()

    def _request(self, interaction: discord.Interaction) -> Request:
        data = cast(Mapping[str, Any], interaction.data)
        if interaction.channel is None:
            raise Refused("no channel")
        channel = channel_of(interaction.channel, interaction.guild_id)
        powers = interaction.permissions
        return Request(
            channel,
            author_of(interaction.user),
            *as_typed(data),
            at=time_of(interaction.id),
            admin=channel.private or permissions.manages_channel(powers),
            server_admin=None if channel.private else permissions.manages_server(powers),
            reply_to=int(data["target_id"]) if "target_id" in data else None,
            lacking=permissions.lacking(permissions.granted(self._shard, channel), channel),
        )

    async def _respond(self, interaction: discord.Interaction, request: Request) -> None:
        command = COMMANDS.get(request.command)
        if command and not command.slow:
            result = self._in_turn(request)
            await asyncio.wait([result], timeout=QUICK_SECONDS)
            if not result.done():
                await _defer(interaction)
            reply = await result
        else:
            earlier_events = self._shard.inbox.passed()
            await _defer(interaction)
            await earlier_events
            reply = await contained(self._run_slowly(interaction, request))
        reply = reply or say("That did not work. Please try again.")
        try:
            await patiently(partial(_deliver, interaction, reply))
        except Refused:
            # An interaction lasts 15 minutes, and a backfill may take longer.
            if request.command != BACKFILL or not request.admin:
                raise
            await patiently(partial(self._announce, request, reply))

    def _in_turn(self, request: Request) -> asyncio.Task[Reply | None]:
        """It starts in order with the shard's events. If it erases much, they go on beside it."""
        turn = asyncio.Event()

        async def run() -> Reply | None:
            await turn.wait()
            return await contained(self._commands.run(request))

        async def hold_events() -> None:
            turn.set()
            await asyncio.wait([result], timeout=HOLD_SECONDS)

        result = asyncio.create_task(run())
        self._running.add(result)
        result.add_done_callback(self._running.discard)
        self._shard.inbox.put(hold_events)
        return result

    async def _run_slowly(self, interaction: discord.Interaction, request: Request) -> Reply:
        if request.command == BACKFILL:
            return await self._backfill(request)
        if request.command == CLEAN:
            resolved = cast(Mapping[str, Any], interaction.data)["resolved"]["messages"]
            message = discord.Message(
                state=interaction._state,
                channel=self._shard.get_partial_messageable(int(request.channel.id)),
                data=resolved[str(request.reply_to)],
            )
            return await self._commands.clean_reply(links_of(message))
        return await self._commands.run(request)

    async def _backfill(self, request: Request) -> Reply:
        channel, shard = request.channel, self._shard

        async def posts(since: int) -> AsyncIterator[Post]:
            with translated():
                async for post in history(shard, channel, since):
                    if not shard.has_changed(post):
                        yield post

        # Without the permission, Discord gives an empty history and no error.
        if not permissions.can_read(permissions.granted(shard, channel)):
            return say("I need the View Channel and Read Message History permissions here.")
        if channel.id in self._backfilling:
            return say("I am already reading this channel's history.")
        self._backfilling.add(channel.id)
        try:
            return await self._commands.backfill(request, posts)
        except (Refused, TryLater):
            advice = "Discord stopped giving this channel's history. What I read is kept; run "
            return say(advice, code("/backfill"), " again for the rest.")
        finally:
            self._backfilling.discard(channel.id)

    async def _announce(self, request: Request, reply: Reply) -> None:
        channel = request.channel
        if permissions.can_send(permissions.granted(self._shard, channel), channel):
            place = self._shard.get_partial_messageable(int(channel.id))
            with translated():
                await place.send(render(reply.text), silent=True, suppress_embeds=True)


async def _defer(interaction: discord.Interaction) -> None:
    with translated():
        await interaction.response.defer(ephemeral=True)


async def _deliver(interaction: discord.Interaction, reply: Reply) -> None:
    content, view = render(reply.text), view_of(reply.buttons)
    with translated():
        if interaction.response.is_done():
            await interaction.edit_original_response(content=content, view=view)
        elif interaction.type is discord.InteractionType.component:
            await interaction.response.edit_message(content=content, view=view)
        else:
            await interaction.response.send_message(
                content, view=view, ephemeral=True, silent=True, suppress_embeds=True
            )
