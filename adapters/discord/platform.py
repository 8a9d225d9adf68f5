"""The bot on Discord: it runs the shards, and makes the calls that the core asks for."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack, suppress

import discord

from adapters.discord import access, commands, internals, login, permissions, render, sending
from adapters.discord.calls import GONE, NEEDS_TWO_FACTOR, Spacing, translated, within
from adapters.discord.events import Listener
from adapters.discord.gateway import Connection, Identifies, TooFewShards
from adapters.discord.history import Deletions, History
from adapters.discord.messages import Body, channel_of, is_only_text
from adapters.discord.permissions import granted
from adapters.discord.posts import PLATFORM, with_links
from adapters.discord.shard import Shard, shard_for
from bot.model import Channel, Command, Fetch, Finding, Post
from bot.ports import (
    OWN_ID,
    Ability,
    Caveat,
    ChannelInfo,
    Fetched,
    Gone,
    Inbox,
    Platform,
    Probe,
    Refused,
    Target,
    TryLater,
)
from bot.settings import Settings
from bot.text import Message, Text

log = logging.getLogger(__name__)

REPEAT = "🔁"
HIDE_AGAIN = 3  # times, at most
IS_CURRENT_WAIT = 10  # seconds
MEMBER_SPACING = 0.1  # seconds; of Discord's 50 calls a second, new servers get 10


class _NeedsTwoFactor(Refused):
    """The bot's owner has turned it off since the session began."""


class DiscordPlatform(Platform):
    """Permissions are checked first: Discord blocks an address that collects many refusals."""

    name = PLATFORM
    abilities = permissions.ALL_ABILITIES
    nonce_lasts = 120.0  # "a few minutes", says Discord

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._shards: dict[int, Shard] = {}  # this process's, by number
        self._shard_count = 1
        self._clients = AsyncExitStack()
        self._history = History()
        self._deletions = Deletions()
        self._member_spacing = Spacing(MEMBER_SPACING)

    # Running

    async def run(self, inbox: Inbox) -> None:
        plan, language = await self._log_in(inbox), self._settings.default_language
        listeners = [Listener(shard, inbox, language) for shard in self._shards.values()]
        for listener in listeners:
            await listener.access.load()
            await listener.catch_up.load()
        # Only now, or on the very first start a shard would take up shard 0's cursor.
        for listener in listeners:
            await listener.catch_up.save()
        identifies = Identifies(inbox, plan.shard_count)
        try:
            async with asyncio.TaskGroup() as tasks:
                for listener in listeners:
                    tasks.create_task(Connection(listener.shard, plan.gateway, identifies).run())
                    tasks.create_task(listener.catch_up.run())
                if 0 in self._shards:
                    tasks.create_task(commands.declare(self._shards[0], language))
        except ExceptionGroup as errors:
            error = errors.exceptions[0]
            if isinstance(error, TooFewShards) and not self._settings.discord_shard_count:
                raise TryLater("the gateway asks for more shards") from None
            raise error from None

    async def close(self) -> None:
        await self._clients.aclose()

    async def doctor(self) -> list[Finding]:
        return await login.doctor(self._settings)

    async def _log_in(self, inbox: Inbox) -> login.Plan:
        """Ask how many shards to run, and put them in the place of any from an earlier `run`."""

        def report_health() -> None:
            live = [shard.live for shard in self._shards.values()]
            if any(live):
                inbox.listening()  # the work left from before must not wait for the last shard
            inbox.listening(all(live))

        async with login.plain_client(self._settings) as client:
            application = await login.log_in(client, self._settings)
            plan = await login.make_plan(client, self._settings)
            await inbox.accept([], {OWN_ID: str((client.user or application).id)})
        self.invite_url = permissions.invite_url(application.id)
        self.owners = login.owners_of(application)
        is_in_use = any(not c.private and inbox.serves(c.chat) for c in await inbox.chats())
        extra = {} if is_in_use else {"qr": self.invite_url}
        log.info("Discord: to add the bot to a server, open %s", self.invite_url, extra=extra)
        if plan.wait_seconds:
            log.warning("Discord: today's sessions are used up; waiting %.0f s.", plan.wait_seconds)
            await asyncio.sleep(plan.wait_seconds)

        shards = {n: Shard(n, plan.shard_count, report_health) for n in plan.shard_ids}
        async with AsyncExitStack() as stack:
            for shard in shards.values():
                await login.log_in(await stack.enter_async_context(shard), self._settings)
            earlier, self._clients = self._clients, stack.pop_all()
        self._shards, self._shard_count = shards, plan.shard_count
        await earlier.aclose()
        return plan

    # What the core may ask

    def info(self, channel: Channel) -> ChannelInfo:
        if not (shard := self._our_shard(channel)):
            return ChannelInfo(abilities=self.abilities, is_ours=False)
        return ChannelInfo(abilities=permissions.abilities(granted(shard, channel), channel))

    def fits(self, to: Target, text: Text) -> bool:
        """Only an interaction's reply is sure to be allowed embeds."""
        if to.command and to.command.handle:
            return render.in_embeds(render.render(text)) is not None
        return render.fits(text)

    async def manages(self, chat: Channel, owner_id: str) -> bool:
        guild = self._shard(chat).guild_of(chat.chat)
        if not (guild and owner_id.isdecimal()):
            return False
        if guild.owner_id == int(owner_id):
            return True
        await self._member_spacing.wait()
        with translated():  # refused if they are no member
            member = await guild.fetch_member(int(owner_id))
        return permissions.manages_server(member.guild_permissions)

    async def moderated(self, command: Command, known: Sequence[Channel]) -> Sequence[Channel]:
        here = [command.channel] if command.moderator else []
        if not (guild := self._shard(command.channel).guild_of(command.channel.chat)):
            return here
        if not isinstance(member := getattr(command.handle, "user", None), discord.Member):
            with translated():  # the command has outlived its process
                member = await guild.fetch_member(int(command.author.id))
        channels = *known, *(channel_of(c, guild.id) for c in (*guild.channels, *guild.threads))
        others = (c for c in channels if c.id != command.channel.id)
        return here + [c for c in others if permissions.moderates(member, c)]

    async def caveats(self, channel: Channel) -> Sequence[Caveat]:
        return permissions.caveats(self._shard(channel), channel)

    def all_see_history(self, channel: Channel) -> bool:
        if not channel.private:
            self._shard(channel).described(channel)  # after a start, its permissions come late
        return access.all_see_history(self._shard(channel), channel)

    def may_cite(self, source: Channel, shown_in: Channel) -> bool:
        shard = self._our_shard(source)
        return shard is not None and access.may_cite(shard, source, shown_in)

    async def exists(self, channel: Channel, probe: Probe) -> bool:
        shard = self._our_shard(channel)
        return shard is None or await self._deletions.exists(shard, channel, probe.message_id)

    async def is_current(self, post: Post) -> bool:
        """The gateway may not have told of a pin or an edit yet, so the message is read again."""
        shard = self._able(post.channel, Ability.REPLACE)
        if post.message_id and isinstance(post.handle, Body):
            with suppress(Refused):
                read = shard.message(post.channel, post.message_id).fetch()
                message = await within(IS_CURRENT_WAIT, read)
                return is_only_text(message) and message.content == post.handle.content
        return False

    async def fetch(self, fetch: Fetch) -> Fetched:
        return await self._history.fetch(self._shard(fetch.channel), fetch)

    # The bot's own messages

    async def acknowledge(self, command: Command) -> None:
        if isinstance(command.handle, discord.Interaction):
            await commands.defer(command.handle)

    async def dismiss(self, command: Command) -> None:
        if isinstance(command.handle, discord.Interaction):
            await commands.dismiss(command.handle)

    async def send(self, to: Target, message: Message, nonce: str) -> str:
        shard, command = self._shard(to.channel), to.command
        if command and isinstance(command.handle, discord.Interaction):
            return await commands.reply(shard, command, command.handle, message, toast=to.toast)
        if command and not command.message_id:
            raise Refused("the interaction did not outlive the process that heard it")
        reply_to = command.message_id if command else to.reply_to
        return await sending.send(shard, to.channel, sending.lay_out(message), nonce, reply_to)

    async def edit(self, channel: Channel, message_id: str, message: Message) -> None:
        try:
            await sending.edit(self._message(channel, message_id), sending.lay_out(message))
        except sending.Archived:
            # Left as it is, it could name someone who was forgotten, or a channel now hidden.
            await self.delete(channel, message_id)
            raise Gone("it could not be edited in an archived thread") from None

    async def delete(self, channel: Channel, message_id: str) -> None:
        shard, refusals = self._shard(channel), {**GONE, NEEDS_TWO_FACTOR: _NeedsTwoFactor}
        try:
            with shard.copies.deleting(channel.id, message_id), translated(refusals):
                await internals.delete_once(shard, self._message(channel, message_id))
        except _NeedsTwoFactor:
            assert shard.user
            shard.user.mfa_enabled = False
            raise

    # Members' posts

    async def react(self, channel: Channel, message_id: str, nonce: str) -> str:
        with translated(GONE):
            await self._message(channel, message_id, Ability.REACT).add_reaction(REPEAT)
        return message_id

    async def unreact(self, channel: Channel, reaction_id: str) -> None:
        post, me = self._message(channel, reaction_id), self._shard(channel).user
        assert me
        with suppress(Gone), translated(GONE):
            await post.remove_reaction(REPEAT, me)

    async def hide_preview(self, channel: Channel, message_id: str) -> None:
        post = self._message(channel, message_id, Ability.HIDE_PREVIEW)
        self._shard(channel).hidden_previews[post.id] = HIDE_AGAIN
        with translated(GONE):
            await internals.hide_embeds(self._shard(channel), post)

    async def repost(self, post: Post, links: Mapping[str, str], byline: Text, nonce: str) -> str:
        shard, body = self._able(post.channel, Ability.REPLACE), post.handle
        if not isinstance(body, Body) or not (words := with_links(body.content, links)):
            raise Refused("the post cannot be written again as it was")
        content = f"{render.render(byline)}\n{words}".strip()
        if render.length(content) > render.MAX_LENGTH:
            raise Refused("the post is too long to be written again")
        copy = sending.Outgoing(content, previews=body.previews)
        return await sending.send(
            shard, post.channel, copy, nonce, post.reply_to, needs_target=False
        )

    # Finding the shard

    def _our_shard(self, channel: Channel) -> Shard | None:
        return self._shards.get(shard_for(channel, self._shard_count))

    def _shard(self, channel: Channel) -> Shard:
        if not (shard := self._our_shard(channel)):
            raise Refused("the channel is on another process's shard")
        return shard

    def _able(self, channel: Channel, ability: Ability = Ability.NONE) -> Shard:
        """The channel's shard, if the bot can view the channel and has this ability there."""
        allowed = granted(shard := self._shard(channel), channel)
        if not (allowed.view_channel and ability in permissions.abilities(allowed, channel)):
            raise Refused("a permission is missing")
        return shard

    def _message(
        self, channel: Channel, message_id: str, ability: Ability = Ability.NONE
    ) -> discord.PartialMessage:
        return self._able(channel, ability).message(channel, message_id)
