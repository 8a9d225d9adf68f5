"""Sends, edits and deletes the bot's messages, and acts on members' posts."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from cachetools import TTLCache
from telegram.error import ChatMigrated

from adapters.telegram import membership, render
from adapters.telegram.api import Api, Json, port_errors, says
from adapters.telegram.messages import Incoming
from adapters.telegram.naming import PLATFORM, chat_of, topic_of
from adapters.telegram.repost import copy_of
from bot.model import HOUR, Channel, Post, now
from bot.ports import Ability, AnswerGone, Caveat, Extras, PostGone, Refused
from bot.text import Message, Text

ABILITIES = (
    Ability.EDIT
    | Ability.DELETE
    | Ability.REACT
    | Ability.REPLACE
    | Ability.SCOPE
    | Ability.BUTTONS
)
INVITED = "added"  # the invitation's parameter; Telegram then sends "/start added" in the group

_REPEAT = {"type": "emoji", "emoji": "👀"}  # 🔁 is not among the reactions that a bot may use
_GONE = ("to edit not found", "to delete not found", "to react not found", "message_id_invalid")
_DELETABLE_FOR = 47 * HOUR  # Telegram allows 48
_RIGHTS_SECONDS = 60  # behind a webhook, news of a promotion may go to another process


class TelegramOutlet(Extras):
    platform = PLATFORM

    def __init__(self, api: Api, me: Json, on_upgraded: Callable[[int, int], object]) -> None:
        """`on_upgraded` hears the old and new id of a group that turns out to be a supergroup."""
        self._api = api
        self._own_id = me["id"]
        self._on_upgraded = on_upgraded
        self._may_delete: TTLCache[int, bool] = TTLCache(1000, _RIGHTS_SECONDS)  # by chat
        if me.get("username") and me.get("can_join_groups", True):
            self.invite_url = f"https://t.me/{me['username']}?startgroup={INVITED}"

    def serves(self, channel: Channel) -> bool:
        return True  # behind a load balancer, any process may get any chat

    def messages_per_minute(self, channel: Channel) -> int:
        return 60 if channel.private else 20

    def fits(self, text: Text) -> bool:
        return render.fits(text)

    def abilities(self, channel: Channel | None) -> Ability:
        lacking = channel and channel.chat and not self._may_delete.get(chat_of(channel), True)
        return ABILITIES & ~Ability.REPLACE if lacking else ABILITIES

    def note_rights(self, chat_id: int, member: Json) -> None:
        """`member` is the bot. In a private chat it may always delete what it is sent."""
        self._may_delete[chat_id] = chat_id > 0 or bool(member.get("can_delete_messages"))

    async def learn_rights(self, channel: Channel) -> None:
        if not channel.private:
            member = await self._call("getChatMember", channel, user_id=self._own_id)
            with port_errors():
                self.note_rights(chat_of(channel), member)

    def reveals_nothing(self, source: Channel, shown_in: Channel) -> bool:
        return source.chat == shown_in.chat  # topics have no permissions of their own

    async def caveats(self, channel: Channel) -> Sequence[Caveat]:
        blind = await membership.is_blind(self._api, chat_of(channel))
        return (Caveat.PRIVACY_MODE,) if blind else ()

    async def is_deleted(self, channel: Channel, message_id: int) -> bool:
        return False  # Telegram neither reports deletions nor lets a bot look

    async def send(self, channel: Channel, text: Text, reply_to: int, nonce: str) -> int:
        # Without message links the answer may reply to the earlier post, and must outlive it.
        # With them it replies to the post itself, and is not wanted if that is known to be gone.
        target = {"message_id": reply_to, "allow_sending_without_reply": not channel.jump_prefix}
        return await self._send(channel, reply_parameters=target, **render.message(Message(text)))

    async def announce(self, channel: Channel, reply: Message) -> None:
        await self._send(channel, **render.message(reply))

    async def reply(self, channel: Channel, command_id: int, reply: Message) -> None:
        # Many groups have a bot that clears commands away at once.
        target = {"message_id": command_id, "allow_sending_without_reply": True}
        await self._send(channel, reply_parameters=target, **render.message(reply))

    async def edit(self, channel: Channel, answer_id: int, text: Text) -> None:
        await self.rewrite(channel, answer_id, Message(text))

    async def rewrite(self, channel: Channel, own_id: int, reply: Message) -> None:
        try:
            await self._call("editMessageText", channel, message_id=own_id, **render.message(reply))
        except Refused as error:
            if says(error.__cause__, *_GONE):
                raise AnswerGone("the answer was deleted") from error
            if not says(error.__cause__, "not modified"):
                raise

    async def delete(self, channel: Channel, answer_id: int) -> None:
        with suppress(PostGone):
            await self.remove(channel, answer_id)

    async def react(self, channel: Channel, message_id: int, nonce: str) -> int:
        await self._on_post("setMessageReaction", channel, message_id, reaction=[_REPEAT])
        return message_id  # a bot has one reaction on a message, with no id of its own

    async def unreact(self, channel: Channel, reaction_id: int) -> None:
        try:
            await self._call("setMessageReaction", channel, message_id=reaction_id, reaction=[])
        except Refused as error:
            if not says(error.__cause__, "reaction_empty", *_GONE):
                raise

    async def repost(self, post: Post, links: Mapping[str, str], byline: Text, nonce: str) -> int:
        if not isinstance(post.body, Incoming) or now() - post.posted_at > _DELETABLE_FOR:
            raise Refused("the post cannot be replaced")
        with port_errors():
            copy = copy_of(post.body, links, byline)
        await self.learn_rights(post.channel)
        if Ability.REPLACE not in self.abilities(post.channel):
            raise Refused("the bot may not delete messages")
        return await self._send(post.channel, **copy)

    async def remove(self, channel: Channel, message_id: int) -> None:
        await self._on_post("deleteMessage", channel, message_id)

    async def _on_post(self, method: str, channel: Channel, message_id: int, **more: Any) -> None:
        try:
            await self._call(method, channel, message_id=message_id, **more)
        except Refused as error:
            if says(error.__cause__, *_GONE):
                raise PostGone("the message was deleted") from error
            raise

    async def _send(self, channel: Channel, **content: Any) -> int:
        where = {"message_thread_id": topic_of(channel), "disable_notification": True}
        message = await self._call("sendMessage", channel, **where, **content)
        with port_errors():
            return int(message["message_id"])

    async def _call(self, method: str, channel: Channel, **parameters: Any) -> Any:
        with port_errors():
            try:
                return await self._api.raw(method, chat_id=chat_of(channel), **parameters)
            except ChatMigrated as error:
                self._on_upgraded(chat_of(channel), error.new_chat_id)
                raise
