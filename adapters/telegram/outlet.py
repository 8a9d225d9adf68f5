"""Sends, edits and deletes the bot's messages."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from telegram import (
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    LinkPreviewOptions,
    ReplyParameters,
)
from telegram.constants import ParseMode
from telegram.error import BadRequest, ChatMigrated

from adapters.telegram import render
from adapters.telegram.api import Api, port_errors, says
from adapters.telegram.naming import PLATFORM, chat_of, topic_of
from bot.model import Channel
from bot.ports import AnswerGone, Refused
from bot.text import Button, Text, line

_NO_PREVIEW = LinkPreviewOptions(is_disabled=True)
_WITHDRAWN = (line("Answer removed."),)
_GONE = ("to edit not found", "to delete not found", "message_id_invalid")


class TelegramOutlet:
    platform = PLATFORM

    def __init__(self, api: Api, on_upgraded: Callable[[int, int], object]) -> None:
        """`on_upgraded` hears the old and new id of a group that turns out to be a supergroup."""
        self._api = api
        self._on_upgraded = on_upgraded

    def serves(self, channel: Channel) -> bool:
        return True  # behind a load balancer, any process may get any chat

    def messages_per_minute(self, channel: Channel) -> int:
        return 60 if channel.private else 20

    def fits(self, text: Text) -> bool:
        return render.fits(text)

    async def send(self, channel: Channel, text: Text, reply_to: int, nonce: str) -> int:
        # Without message links the answer may reply to the earlier post, and must outlive it.
        # With them it replies to the post itself; if that was deleted, its link stays unsaid.
        target = ReplyParameters(reply_to, allow_sending_without_reply=not channel.jump_prefix)
        return await self._send(channel, text, target)

    async def reply(
        self, channel: Channel, text: Text, command_id: int, buttons: Sequence[Button]
    ) -> None:
        # Many groups have a bot that clears commands away at once.
        target = ReplyParameters(command_id, allow_sending_without_reply=True)
        await self._send(channel, text, target, buttons)

    async def edit(
        self, channel: Channel, answer_id: int, text: Text, buttons: Sequence[Button] = ()
    ) -> None:
        with self._errors(channel):
            try:
                await self._api.edit_message_text(
                    render.html(text),
                    chat_of(channel),
                    answer_id,
                    parse_mode=ParseMode.HTML,
                    link_preview_options=_NO_PREVIEW,
                    reply_markup=_keyboard(buttons),
                )
            except BadRequest as error:
                if not says(error, "not modified"):
                    raise

    async def delete(self, channel: Channel, answer_id: int) -> None:
        try:
            with self._errors(channel):
                await self._api.delete_message(chat_of(channel), answer_id)
        except AnswerGone:
            pass
        except Refused:  # a bot cannot delete after 48 hours, but it can still edit
            await self.edit(channel, answer_id, _WITHDRAWN)

    async def is_deleted(self, channel: Channel, message_id: int) -> bool:
        return False  # Telegram neither reports deletions nor lets a bot look

    async def _send(
        self, channel: Channel, text: Text, target: ReplyParameters, buttons: Sequence[Button] = ()
    ) -> int:
        with self._errors(channel):
            message = await self._api.send_message(
                chat_of(channel),
                render.html(text),
                parse_mode=ParseMode.HTML,
                message_thread_id=topic_of(channel),
                reply_parameters=target,
                disable_notification=True,
                link_preview_options=_NO_PREVIEW,
                reply_markup=_keyboard(buttons),
            )
            return message.message_id

    @contextmanager
    def _errors(self, channel: Channel) -> Iterator[None]:
        with port_errors():
            try:
                yield
            except ChatMigrated as error:
                self._on_upgraded(chat_of(channel), error.new_chat_id)
                raise
            except BadRequest as error:
                if says(error, *_GONE):
                    raise AnswerGone("the answer was deleted") from error
                raise


def _keyboard(buttons: Sequence[Button]) -> InlineKeyboardMarkup | None:
    row = [
        InlineKeyboardButton(button.label, callback_data=data)
        for button in buttons
        if len((data := f"{button.command} {button.argument}").encode())
        <= InlineKeyboardButton.MAX_CALLBACK_DATA
    ]
    return InlineKeyboardMarkup([row]) if row else None
