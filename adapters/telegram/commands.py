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
from bot.model import Channel, Request
from bot.ports import Refused, TryLater
from bot.text import Button, Message, Text

_OURS = {c.name for c in COMMANDS.values() if c.needs is None or c.needs in ABILITIES}


@dataclass(frozen=True, slots=True)
class Asked:
    """A request, and where its reply goes."""

    request: Request
    message_id: int  # of the command, or of the message whose button was pressed
    press_id: str | None = None
    spoiler: bool = False  # the command had one, so all of the reply is hidden too

    @property
    def channel(self) -> Channel:
        return self.request.channel


def typed_request(incoming: Incoming, typed: Typed) -> Request | None:
    """None for what is probably another bot's: in a group, an unknown name with no addressee."""
    channel = incoming.channel
    if not (typed.name in _OURS or typed.addressee or channel.private):
        return None
    # The greeting of /start is written for a private chat.
    unknown = typed.name not in COMMANDS or (typed.name == "start" and not channel.private)
    name = "help" if unknown else typed.name
    # What follows a command that takes nothing is just someone's words, and goes no further.
    return request_for(incoming, name, typed.argument if COMMANDS[name].options else "")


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


class TelegramResponder:
    def __init__(self, api: Api, outlet: TelegramOutlet, tasks: Tasks, asked: Asked) -> None:
        self.private = asked.channel.private
        self._api, self._outlet, self._tasks = api, outlet, tasks
        self._asked, self._channel, self._request = asked, asked.channel, asked.request
        self._press_id = asked.press_id  # until it is answered
        self._admin: asyncio.Task[bool] | None = None

    def look_ahead(self) -> None:
        """Begin the look-up before the command's turn, so that many take no longer than one."""
        if (command := COMMANDS.get(self._request.command)) and command.for_admins:
            name = self._channel.chat, self._request.author.id, command.name
            self._admin = self._tasks.shared(name, self._look_up)

    def fits(self, text: Text) -> bool:
        return render.fits(self._covered(text))

    async def is_admin(self) -> bool:
        return await (asyncio.shield(self._admin) if self._admin else self._look_up())

    async def defer(self) -> None:
        """Show "typing". A button spins by itself, and its one answer is kept for a toast."""
        if not self._press_id:
            where = {
                "chat_id": chat_of(self._channel),
                "message_thread_id": topic_of(self._channel),
            }
            with suppress(*FAILURES):
                await self._api.raw("sendChatAction", action="typing", **where)

    async def reply(self, reply: Message) -> None:
        covered = replace(reply, text=self._covered(reply.text))
        await self._outlet.reply(self._channel, self._asked.message_id, covered)

    async def replace(self, reply: Message) -> None:
        try:
            await self._outlet.rewrite(self._channel, self._asked.message_id, reply)
        except (Refused, TryLater):
            await self._answer_press()
            raise
        await self._answer_press()

    async def tell_asker(self, reply: Message) -> None:
        if self._request.pressed:
            await self._answer_press(render.toast(reply.text))
        else:
            await self.reply(reply)

    async def _look_up(self) -> bool:
        chat_id, asker = chat_of(self._channel), int(self._request.author.id)
        deadline = asyncio.get_running_loop().time() + membership.LOOKUP_SECONDS
        admin = await membership.is_admin(self._api, chat_id, asker)
        if admin and self._request.command == "settings":  # the reply says if the bot lacks a right
            with suppress(Refused, TryLater, TimeoutError):
                async with asyncio.timeout_at(deadline):
                    await self._outlet.learn_rights(self._channel)
        return admin

    async def _answer_press(self, toast: str | None = None) -> None:
        """Stops the button's spinner. A failure is let go: a press expires within seconds."""
        press_id, self._press_id = self._press_id, None
        if press_id:
            with suppress(*FAILURES):
                await self._api.raw("answerCallbackQuery", callback_query_id=press_id, text=toast)

    def _covered(self, text: Text) -> Text:
        return tuple(replace(line, spoiler=True) for line in text) if self._asked.spoiler else text
