"""Hands slash commands, message menu entries, buttons and mentions to the core as requests."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, cast

import discord
from bot.chat.service import Service

from adapters.discord import internals, permissions, render, replies
from adapters.discord.errors import translated
from adapters.discord.messages import author_of, channel_of, links_of, time_of
from adapters.discord.posts import links_in
from adapters.discord.sending import send_reply
from adapters.discord.shard import Shard
from bot.chat.commands import suggestions
from bot.model import Channel, Post, Request
from bot.ports import Refused, TryLater
from bot.text import Button, Message, Text

MAX_CHOICES = 25
_COMMANDS = (discord.InteractionType.application_command, discord.InteractionType.component)
_EXPIRED_CODES = (10015, 50027)


class _Expired(Refused):
    """An interaction lasts 15 minutes."""


async def handle_interaction(
    service: Service, interaction: discord.Interaction, menu_labels: Mapping[str, str]
) -> None:
    if interaction.type is discord.InteractionType.autocomplete:
        await _suggest(interaction)
    elif interaction.type in _COMMANDS and interaction.channel:
        channel = channel_of(interaction.channel, interaction.guild_id)
        request = _request(interaction, channel, menu_labels)
        await service.command(request, InteractionResponder(interaction, request))


async def give_hint(service: Service, shard: Shard, post: Post) -> None:
    if permissions.can_send(permissions.granted(shard, post.channel), post.channel):
        request = Request(post.channel, post.author, "hint", "", post.posted_at)
        responder = MessageResponder(shard, post.channel, post.message_id, post.channel.private)
        await service.command(request, responder)


def _request(
    interaction: discord.Interaction, channel: Channel, menu_labels: Mapping[str, str]
) -> Request:
    data = cast(Mapping[str, Any], interaction.data)
    request = Request(
        channel,
        author_of(interaction.user),
        data.get("name", ""),
        "",
        at=time_of(interaction.id),
        admin=channel.private or permissions.manages_channel(interaction.permissions),
        server_admin=None
        if channel.private
        else permissions.manages_server(interaction.permissions),
        language=interaction.locale.value,
    )
    if "custom_id" in data:
        command, argument = Button.command_in(data["custom_id"])
        return replace(request, command=command, argument=argument.strip(), pressed=True)
    if target := data.get("target_id"):
        message = internals.message_from(interaction.client, data["resolved"]["messages"][target])
        command = menu_labels.get(data["name"], "")
        return replace(request, command=command, reply_to=message.id, links=links_of(message))
    options = _options(data)
    return replace(request, options=options, links=tuple(links_in(str(options.get("link", "")))))


def _options(data: Mapping[str, Any]) -> dict[str, str | bool]:
    return {option["name"]: option["value"] for option in data.get("options") or ()}


async def _suggest(interaction: discord.Interaction) -> None:
    data = cast(Mapping[str, Any], interaction.data)
    options = _options(data)
    name = next(option["name"] for option in data["options"] if option.get("focused"))
    typed = str(options[name]).strip().casefold()
    values = [v for v in suggestions(data["name"], name, options) if typed in v.casefold()]
    choices = [discord.app_commands.Choice(name=value, value=value) for value in values]
    with suppress(Refused, TryLater), translated():  # the next key press asks again
        await interaction.response.autocomplete(choices[:MAX_CHOICES])


class InteractionResponder:
    private = True

    def __init__(self, interaction: discord.Interaction, request: Request) -> None:
        self._interaction = interaction
        self._request = request
        # A button on a message that all can see, such as the greeting, opens a private one.
        self._replaces = bool(interaction.message and interaction.message.flags.ephemeral)

    def fits(self, text: Text) -> bool:
        return replies.fits(text)

    async def is_admin(self) -> bool:
        return self._request.admin

    async def defer(self) -> None:
        with translated():
            await self._interaction.response.defer(ephemeral=True, thinking=not self._replaces)

    async def reply(self, reply: Message) -> None:
        interaction, message = self._interaction, replies.message_for(reply)
        try:
            with translated(dict.fromkeys(_EXPIRED_CODES, _Expired)):
                if interaction.response.is_done():
                    await interaction.edit_original_response(**message)
                elif self._replaces:
                    await interaction.response.edit_message(**message)
                else:
                    await interaction.response.send_message(**message, ephemeral=True)
        except _Expired:
            # Only a backfill may rightly take that long.
            if self._request.command != "backfill" or not self._request.admin:
                raise
            await send_reply(cast(Shard, interaction.client), await self._report_to(), reply)

    async def _report_to(self) -> Channel:
        """A whole server's figures count posts that not everyone here can read."""
        if not (self._request.options or {}).get("server"):
            return self._request.channel
        with translated():
            return channel_of(await self._interaction.user.create_dm(), None)

    async def replace(self, reply: Message) -> None:
        await self.reply(reply)

    async def tell_asker(self, reply: Message) -> None:
        interaction, content = self._interaction, render.render(reply.text)
        with translated():
            if not interaction.response.is_done():
                await interaction.response.send_message(content, ephemeral=True)
            elif self._replaces:
                await interaction.followup.send(content, ephemeral=True)
            else:
                await interaction.edit_original_response(content=content)


@dataclass
class MessageResponder:
    """Replies to an ordinary message, which has no buttons to press and asks for no admin."""

    shard: Shard
    channel: Channel
    message_id: str | None
    private: bool

    def fits(self, text: Text) -> bool:
        return render.fits(text)

    async def is_admin(self) -> bool:
        return self.channel.private

    async def defer(self) -> None:
        """A message sets no deadline."""

    async def reply(self, reply: Message) -> None:
        await send_reply(self.shard, self.channel, reply, self.message_id)

    replace = tell_asker = reply
