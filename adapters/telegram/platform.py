"""Telegram as the core sees it: signs in, takes updates, and makes the calls."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

from telegram.constants import ChatAction
from telegram.error import ChatMigrated, InvalidToken, NetworkError, RetryAfter

from adapters.telegram import asking, membership, render, updates
from adapters.telegram.api import FAILURES, Api, Json, NotSent, port_errors, says, try_later
from adapters.telegram.commands import ABILITIES, declare_menus
from adapters.telegram.doctor import diagnose
from adapters.telegram.events import Receiver
from adapters.telegram.messages import Incoming, ephemeral_id
from adapters.telegram.naming import PLATFORM, chat_of, topic_of
from bot.model import HOUR, Channel, Command, Fetch, Finding, Post, now
from bot.ports import (
    OWN_ID,
    Ability,
    Caveat,
    ChannelInfo,
    Fetched,
    Gone,
    Inbox,
    InDoubt,
    Platform,
    Probe,
    Refused,
    Target,
    TryLater,
)
from bot.runtime.tasks import Tasks, contained
from bot.settings import Settings
from bot.text import Message, Text

log = logging.getLogger(__name__)

_GONE = ("to edit not found", "to delete not found", "to be replied not found", *asking.GONE)
_DELETABLE_FOR = 47 * HOUR  # Telegram allows 48


class TelegramPlatform(Platform):
    name = PLATFORM
    abilities = ABILITIES
    reports_deletions = False

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._api = Api(settings)
        self._poller = updates.Poller(self._api)
        self._members = membership.Members(self._api)
        self._questions = asking.Questions(self._api)
        self._tasks = Tasks()
        self._username = ""
        self._receiver: Receiver | None = None  # once it has signed in

    async def run(self, inbox: Inbox) -> None:
        self._receiver = self._receiver or await self._sign_in(inbox)
        if self._settings.telegram_webhook_url:
            await updates.listen(self._api, inbox, self._receiver, self._settings)
        else:
            await self._poller.run(inbox, self._receiver)

    async def close(self) -> None:
        await self._tasks.stop()
        await self._api.close()

    async def doctor(self) -> list[Finding]:
        return await diagnose(self._api, self._settings)

    def info(self, channel: Channel) -> ChannelInfo:
        lacking = channel.chat and not self._members.bot_may_delete(chat_of(channel))
        return ChannelInfo(
            abilities=ABILITIES & ~Ability.REPLACE if lacking else ABILITIES,
            messages_per_minute=60 if channel.private else 20,
        )

    def fits(self, to: Target, text: Text) -> bool:
        return render.fits(text)

    def may_cite(self, source: Channel, shown_in: Channel) -> bool:
        return source.chat == shown_in.chat  # topics have no permissions of their own

    async def is_admin(self, channel: Channel, user_id: str) -> bool:
        deadline = asyncio.get_running_loop().time() + membership.LOOKUP_SECONDS
        if admin := await self._members.is_admin(chat_of(channel), int(user_id)):
            with suppress(*FAILURES):  # the reply to /settings says if the bot lacks a right
                async with asyncio.timeout_at(deadline):
                    await self._members.learn_rights(chat_of(channel))
        return admin

    async def moderated(self, command: Command, known: Sequence[Channel]) -> Sequence[Channel]:
        ids = chat_of(command.channel), int(command.author.id)
        return known if await self._members.has_right(*ids, membership.may_delete) else ()

    def owner_link(self, code: str, *, private: bool) -> str | None:
        """An admin sees every message, whatever the privacy mode."""
        if not self._username:
            return None
        query = f"startgroup={code}&admin=delete_messages"
        return f"https://t.me/{self._username}?{f'start={code}' if private else query}"

    async def caveats(self, channel: Channel) -> Sequence[Caveat]:
        blind = await self._members.is_blind(chat_of(channel))
        return (Caveat.PRIVACY_MODE,) if blind else ()

    async def acknowledge(self, command: Command) -> None:
        """Show "typing", which all see. A button spins by itself."""
        if not (command.pressed or ephemeral_id(command)):
            async with self._calling(command.channel) as chat_id:
                topic = topic_of(command.channel)
                await self._api.bot.send_chat_action(chat_id, ChatAction.TYPING, topic)

    async def exists(self, channel: Channel, probe: Probe) -> bool:
        return await self._questions.exists(chat_of(channel), probe)

    async def is_current(self, post: Post) -> bool:
        chat_id, message_id = chat_of(post.channel), int(post.message_id or 0)
        webhook_url = self._settings.telegram_webhook_url

        def taken() -> int:
            return self._receiver.updates_taken if self._receiver else 0

        with suppress(TimeoutError):
            async with asyncio.timeout(membership.LOOKUP_SECONDS):
                return (
                    not self._questions.is_unsettled(chat_id, str(message_id))
                    and await asking.is_unpinned(self._api, chat_id, message_id)
                    and await asking.is_all_heard(self._api, webhook_url, post.posted_at, taken)
                    and self._poller.rival_seen_at < post.posted_at
                    and not (self._receiver and (chat_id, message_id) in self._receiver.pinned)
                )
        return False

    async def fetch(self, fetch: Fetch) -> Fetched:
        return Fetched(await self._members.hidden_from(fetch))

    async def send(self, to: Target, message: Message, nonce: str) -> str:
        command, content = to.command, render.message(message)
        if command and command.pressed:
            toast = render.toast(message.text) if to.toast else None
            async with self._answering_press(command, toast):
                if ephemeral_id(command) and not toast:
                    await self._change_ephemeral("editEphemeralMessageText", command, **content)
                elif command.message_id and not toast:
                    await self.edit(to.channel, command.message_id, message)
                    return command.message_id
            return ""
        if command and ephemeral_id(command):
            return await self._reply_to_ephemeral(command, content)
        return await self._send(to.channel, reply_parameters=_reply_target(to), **content)

    async def dismiss(self, command: Command) -> None:
        if command.pressed and command.message_id:
            async with self._answering_press(command):
                if ephemeral_id(command):
                    await self._change_ephemeral("deleteEphemeralMessage", command)
                else:
                    await self.delete(command.channel, command.message_id)

    async def edit(self, channel: Channel, message_id: str, message: Message) -> None:
        content = render.message(message) | {"message_id": int(message_id)}
        async with self._calling(channel, harmless="not modified") as chat_id:
            await self._api.json("editMessageText", chat_id=chat_id, **content)

    async def delete(self, channel: Channel, message_id: str) -> None:
        async with self._calling(channel) as chat_id:
            self._questions.drop_witness(chat_id, message_id)
            await self._api.bot.delete_message(chat_id, int(message_id))

    async def react(self, channel: Channel, message_id: str, nonce: str) -> str:
        async with self._calling(channel) as chat_id:
            self._questions.drop_witness(chat_id, message_id)  # asking would clear the reaction
            await self._api.bot.set_message_reaction(chat_id, int(message_id), asking.REPEAT)
        return message_id  # a bot has one reaction on a message, with no id of its own

    async def unreact(self, channel: Channel, reaction_id: str) -> None:
        with suppress(Gone):
            async with self._calling(channel, harmless="reaction_empty") as chat_id:
                await self._api.bot.set_message_reaction(chat_id, int(reaction_id), [])

    async def repost(self, post: Post, links: Mapping[str, str], byline: Text, nonce: str) -> str:
        if not isinstance(post.handle, Incoming) or now() - post.posted_at > _DELETABLE_FOR:
            raise Refused("the post cannot be replaced")
        async with self._calling(post.channel) as chat_id:
            copy = render.copy_of(post.handle, links, byline)
            await self._members.learn_rights(chat_id)
        if not self._members.bot_may_delete(chat_id):
            raise Refused("the bot may not delete messages")
        return await self._send(post.channel, again_after_5xx=False, **copy)

    async def _sign_in(self, inbox: Inbox) -> Receiver:
        api = self._api
        try:
            me = await api.me()
        except InvalidToken:
            raise api.rejected_token() from None
        except FAILURES as error:
            raise try_later(error) from None
        log.info("Signed in to Telegram as @%s (%s).", me.username, me.id)
        self._username = me.username or ""
        # In privacy mode a bare command reaches only the bot that last wrote in the group.
        self.command_suffix = f"@{me.username}"
        if membership.in_privacy_mode(me) and self._settings.allowed_chats is not None:
            log.warning("Telegram: %s", membership.PRIVACY_MODE)
        if me.username and me.can_join_groups is not False:
            self.invite_url = f"https://t.me/{me.username}?startgroup={membership.INVITED}"
        await inbox.accept([], {OWN_ID: str(me.id)})
        declaring = declare_menus(api, inbox, self._settings.default_language)
        self._tasks.start(contained(declaring, "declare Telegram's menus"))
        self._tasks.start(contained(self._members.roll_call(inbox), "check Telegram's groups"))
        return Receiver(api, inbox, me, self._members, self._tasks)

    async def _send(self, channel: Channel, *, again_after_5xx: bool = True, **content: Any) -> str:
        where = {"message_thread_id": topic_of(channel), "disable_notification": True}
        try:
            async with self._calling(channel) as chat_id:
                sent = await self._api.json("sendMessage", chat_id=chat_id, **where, **content)
                message_id = int(sent["message_id"])
        except TryLater as error:
            cause = type(error.__cause__)
            if cause in (RetryAfter, NotSent) or (cause is NetworkError and again_after_5xx):
                raise
            raise InDoubt(str(error)) from error
        if not message_id:  # it is ephemeral
            return ""
        self._questions.add_witness(chat_id, str(message_id))
        return str(message_id)

    async def _reply_to_ephemeral(self, command: Command, content: Json) -> str:
        """Any bot may reply in kind for 15 seconds, and an admin may write to a member later too.

        The next way is tried only if nothing can have arrived, so there are never two replies.
        """
        receiver = {"receiver_user_id": int(command.author.id)}
        # A server of version 10.2 reads the receiver outside, and ignores what it does not know.
        alone = content | receiver | {"ephemeral_message_parameters": receiver}
        for target in {"ephemeral_message_id": ephemeral_id(command)}, None:
            try:
                return await self._send(
                    command.channel, again_after_5xx=False, reply_parameters=target, **alone
                )
            except InDoubt:
                raise
            except Refused:
                continue
        if command.name == "check" and command.argument:
            raise Refused("too late to reply alone, about a link that the group has not seen")
        return await self._send(command.channel, **content)

    async def _change_ephemeral(self, method: str, press: Command, **content: Any) -> None:
        """Only its receiver can press its buttons."""
        content |= {"receiver_user_id": int(press.author.id)}
        content |= {"ephemeral_message_id": ephemeral_id(press)}
        async with self._calling(press.channel, harmless="not modified") as chat_id:
            await self._api.json(method, chat_id=chat_id, **content)

    @asynccontextmanager
    async def _answering_press(
        self, press: Command, toast: str | None = None
    ) -> AsyncIterator[None]:
        """Stops the button's spinner afterwards. A failure is let go: a press soon expires."""
        try:
            yield
        finally:
            if isinstance(press.handle, str):
                with suppress(*FAILURES):
                    await self._api.bot.answer_callback_query(press.handle, toast)

    @asynccontextmanager
    async def _calling(self, channel: Channel, harmless: str | None = None) -> AsyncIterator[int]:
        """Gives the chat's id, and raises the core's errors, but none that says `harmless`."""
        try:
            with port_errors():
                yield chat_of(channel)
        except Refused as error:
            if isinstance(error.__cause__, ChatMigrated) and self._receiver:
                await self._receiver.follow_upgrade(chat_of(channel), error.__cause__.new_chat_id)
            if says(error, *_GONE):
                raise Gone("the message was deleted") from error
            if not (harmless and says(error, harmless)):
                raise


def _reply_target(to: Target) -> Json | None:
    if not (message_id := to.command.message_id if to.command else to.reply_to):
        return None
    # Many groups have a bot that clears commands away at once. And without message links an answer
    # may reply to the earlier post, and must outlive it. With them it replies to the post itself,
    # and is not wanted if that is known to be gone.
    outlives_it = bool(to.command) or not to.channel.jump_prefix
    return {"message_id": int(message_id), "allow_sending_without_reply": outlives_it}
