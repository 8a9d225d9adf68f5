"""Commands, typed or pressed: the request for the core, and the way back for its reply."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace

from adapters.telegram import membership, render
from adapters.telegram.api import FAILURES, Api, Json
from adapters.telegram.messages import Incoming, Typed, author_of, language_of
from adapters.telegram.naming import chat_of, topic_of
from adapters.telegram.outlet import ABILITIES, TelegramOutlet
from adapters.telegram.tasks import Tasks
from bot.chat.commands import COMMANDS
from bot.model import Request
from bot.ports import Refused, TryLater
from bot.text import Button, Reply, Text

_OURS = {c.name for c in COMMANDS.values() if c.needs is None or c.needs in ABILITIES}


def typed_request(incoming: Incoming, typed: Typed) -> Request | None:
    """None for what is probably another bot's: in a group, an unknown name with no addressee."""
    channel = incoming.channel
    if not (typed.name in _OURS or typed.addressee or channel.private):
        return None
    # The greeting of /start is written for a private chat.
    unknown = typed.name not in COMMANDS or (typed.name == "start" and not channel.private)
    return request_for(incoming, "help" if unknown else typed.name, typed.argument)


def request_for(incoming: Incoming, name: str, argument: str = "") -> Request:
    return Request(
        incoming.channel,
        incoming.author,
        name,
        argument,
        incoming.at,
        reply_to=incoming.reply_to,
        links=incoming.links_asked_about,
        language=incoming.language,
    )


def pressed_request(query: Json, at: int) -> Request:
    message, user = Incoming(query["message"]), query["from"]
    # Of a message that is out of reach, Telegram leaves out the date, and the topic with it.
    # The press might then act on the wrong topic, so it is passed on as an unknown button.
    name, argument = Button.command_in(query["data"] if message.at else "")
    return Request(
        message.channel,
        author_of(user),
        name,
        argument,
        at,
        pressed=True,
        language=language_of(user),
    )


@dataclass
class TelegramResponder:
    api: Api
    outlet: TelegramOutlet
    tasks: Tasks
    request: Request
    message_id: int  # of the command, or of the message whose button was pressed
    press_id: str | None = None
    spoiler: bool = False  # the command had one, so all of the reply is hidden too

    def __post_init__(self) -> None:
        self._channel = self.request.channel
        self.private = self._channel.private
        self._admin: asyncio.Task[bool] | None = None

    def look_ahead(self) -> None:
        """Begin the look-up before the command's turn, so that many take no longer than one."""
        if (command := COMMANDS.get(self.request.command)) and command.for_admins:
            name = self._channel.space, self.request.author.id, command.name
            self._admin = self.tasks.shared(name, self._look_up)

    def fits(self, text: Text) -> bool:
        return render.fits(self._covered(text))

    async def is_admin(self) -> bool:
        return await (asyncio.shield(self._admin) if self._admin else self._look_up())

    async def defer(self) -> None:
        """Show "typing". A button spins by itself, and its one answer is kept for a toast."""
        if not self.press_id:
            where = {
                "chat_id": chat_of(self._channel),
                "message_thread_id": topic_of(self._channel),
            }
            with suppress(*FAILURES):
                await self.api.raw("sendChatAction", action="typing", **where)

    async def reply(self, reply: Reply) -> None:
        covered = replace(reply, text=self._covered(reply.text))
        await self.outlet.reply(self._channel, self.message_id, covered)

    async def replace(self, reply: Reply) -> None:
        try:
            await self.outlet.rewrite(self._channel, self.message_id, reply)
        except (Refused, TryLater):
            await self._answer_press()
            raise
        await self._answer_press()

    async def tell_asker(self, reply: Reply) -> None:
        if self.request.pressed:
            await self._answer_press(render.toast(reply.text))
        else:
            await self.reply(reply)

    async def _look_up(self) -> bool:
        chat_id, asker = chat_of(self._channel), int(self.request.author.id)
        deadline = asyncio.get_running_loop().time() + membership.LOOKUP_SECONDS
        admin = await membership.is_admin(self.api, chat_id, asker)
        if admin and self.request.command == "settings":  # the reply says if the bot lacks a right
            with suppress(Refused, TryLater, TimeoutError):
                async with asyncio.timeout_at(deadline):
                    await self.outlet.learn_rights(self._channel)
        return admin

    async def _answer_press(self, toast: str | None = None) -> None:
        """Stops the button's spinner. A failure is let go: a press expires within seconds."""
        press_id, self.press_id = self.press_id, None
        if press_id:
            with suppress(*FAILURES):
                await self.api.raw("answerCallbackQuery", callback_query_id=press_id, text=toast)

    def _covered(self, text: Text) -> Text:
        return tuple(replace(line, spoiler=True) for line in text) if self.spoiler else text
