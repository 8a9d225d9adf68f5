"""The bot's side of the stand-in Telegram: a strict Bot API server on loopback.

Its checks and error texts follow Client.cpp in tdlib/telegram-bot-api.
"""

import asyncio
import itertools
import json
import re
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import NamedTuple

from aiohttp import web

from tests.support import telegram_markup as markup
from tests.support.platform import Sent

TOKEN = "4242:stand-in-token_AAAAAAAAAAAAAAAAAAAAAA"
BOT = {"id": 4242, "is_bot": True, "first_name": "dejalink", "username": "dejalink_bot"}
_WRITES = ("sendMessage", "editMessageText", "deleteMessage", "setMessageReaction")
_AS_TEXT = (
    *("text", "url", "secret_token", "parse_mode", "callback_query_id", "inline_query_id"),
    *("language_code", "action"),
)
_REACTIONS = "👍👀🤔👌🥱"  # a few of Telegram's fixed set
_LIVE = ("mention", "text_mention", "bot_command", "hashtag", "cashtag", "phone_number")
_FAILURES = {
    403: ("Forbidden: not enough rights to send text messages to the chat", {}),
    429: ("Too Many Requests: retry after 1", {"retry_after": 1}),
}


class Room(NamedTuple):
    chat_id: int
    topic: int | None = None


@dataclass
class Chat:
    info: dict
    bot_status: str = "member"
    bot_may_delete: bool = False
    allows_reactions: bool = True
    moved_to: int | None = None
    messages: dict = field(default_factory=dict)  # by id, as the Bot API shows them
    cached: set = field(default_factory=set)  # deleted ids that the server has not yet dropped
    reactions: dict = field(default_factory=dict)  # the bot's, by message id
    ids: itertools.count = field(default_factory=lambda: itertools.count(2))


class ApiError(Exception):
    def __init__(self, status, description, **parameters):
        self.status, self.description, self.parameters = status, description, parameters


def _refuse_unless(condition, description):
    if not condition:
        raise ApiError(400, f"Bad Request: {description}")


class BotApi:
    def __init__(self):
        self.sent = []
        self.calls = defaultdict(list)  # method: the parameters of each call
        self.chats = {}
        self.users = {}  # by id
        self.updates = deque()  # unconfirmed, for polling
        self.webhook = {}  # the parameters of setWebhook
        self.menus = {}  # language code, or "": {command: description}
        self.short_batches = 0  # polls that got one update of several, for coming too soon
        self.starts = 0  # how many bot processes have begun to listen

        # Switches for tests.
        self.token = TOKEN
        self.privacy_mode = False
        self.long_polling = True
        self.broken = {}  # method: the ApiError that it always gives
        self.held = {}  # (method, chat id): an asyncio.Event that the call waits for
        self.throttled = set()  # ids of chats whose writes get a 429

        self._failures = deque()
        self._by_id = {}
        self._greeted = False
        self._waiting_poll = None  # a future; its result is a conflict that ends the poll, or None
        self._previous_poll = (None, 0)  # its offset, and when it began
        self._presses = {}  # callback query id: its room, until it is answered

    async def open(self, port=0):
        self._server = web.Server(self._handle, handler_cancellation=True, access_log=None)
        loop = asyncio.get_running_loop()
        self._listener = await loop.create_server(self._server, "127.0.0.1", port, backlog=1024)
        self.port = self._listener.sockets[0].getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    async def close(self):
        self._listener.close()
        await self._server.shutdown(0.01)

    def fail(self, *statuses):
        self._failures.extend(statuses)

    async def _handle(self, request):
        token, _, method = request.path.removeprefix("/bot").partition("/")
        form = await request.post()
        given = {k: v if k in _AS_TEXT else json.loads(v) for k, v in form.items()}
        try:
            return web.json_response({"ok": True, "result": await self._call(token, method, given)})
        except ApiError as error:
            if error.status == 502:  # comes from a proxy, and is not JSON
                return web.Response(status=502, text=f"<h1>Bad Gateway</h1> {request.path}")
            body = {"ok": False, "error_code": error.status, "description": error.description}
            return web.json_response(body | {"parameters": error.parameters}, status=error.status)

    async def _call(self, token, method, given):
        if token != self.token:
            raise ApiError(401, "Unauthorized")
        self.calls[method].append(given)
        if gate := self.held.get((method, given.get("chat_id"))):
            await gate.wait()
        if error := self.broken.get(method):
            raise ApiError(error.status, error.description, **error.parameters)
        if method in _WRITES and (self._failures or given["chat_id"] in self.throttled):
            status = 429 if given["chat_id"] in self.throttled else self._failures.popleft()
            description, parameters = _FAILURES.get(status, ("Internal Server Error", {}))
            raise ApiError(status, description, **parameters)
        handler = getattr(self, "_api_" + re.sub("([A-Z])", r"_\1", method).lower(), None)
        if not handler:
            raise ApiError(404, "Not Found")
        return await handler(**given)

    def _chat(self, chat_id, only_reading=False):
        chat = self.chats.get(chat_id)
        _refuse_unless(chat, "chat not found")
        if only_reading and chat.info["type"] == "group":
            return chat
        if chat.moved_to:
            upgraded = "Bad Request: group chat was upgraded to a supergroup chat"
            raise ApiError(400, upgraded, migrate_to_chat_id=chat.moved_to)
        if chat.bot_status == "kicked":
            raise ApiError(403, f"Forbidden: bot was kicked from the {chat.info['type']} chat")
        return chat

    async def _api_get_me(self):
        self._greeted = True
        reads = not self.privacy_mode
        return BOT | {"can_read_all_group_messages": reads, "supports_inline_queries": True}

    async def _api_get_updates(self, offset=0, timeout=0, limit=100, allowed_updates=None):
        if self.webhook:
            raise ApiError(409, "Conflict: can't use getUpdates method while webhook is active")
        self.starts += self._greeted and not offset
        self._greeted = False
        while self.updates and self.updates[0]["update_id"] < offset:
            self.updates.popleft()
        previous_offset, began = self._previous_poll
        self._previous_poll = offset, time.monotonic()
        if offset == previous_offset and time.monotonic() < began + 0.5:
            limit = 1
            self.short_batches += len(self.updates) > 1
        if not self.updates and timeout and self.long_polling:
            self._end_poll("terminated by other getUpdates request")
            waiting = self._waiting_poll = asyncio.get_running_loop().create_future()
            await asyncio.wait([waiting], timeout=timeout)
            if waiting.done() and waiting.result():
                raise ApiError(409, f"Conflict: {waiting.result()}")
        return list(itertools.islice(self.updates, limit))

    def _end_poll(self, conflict=None):
        if self._waiting_poll:
            self._waiting_poll.set_result(conflict)
            self._waiting_poll = None

    async def _api_set_webhook(self, url, secret_token, **more):
        _refuse_unless(url.startswith("https://"), "bad webhook: An HTTPS URL must be provided")
        _refuse_unless(re.fullmatch(r"[\w-]{1,256}", secret_token), "secret token is invalid")
        self.set_webhook(url, secret_token=secret_token, **more)
        self.starts += 1
        return True

    def set_webhook(self, url, **more):
        self.webhook = {"url": url, **more}
        self._end_poll("terminated by setWebhook request")

    async def _api_delete_webhook(self):
        self.webhook = {}
        return True

    async def _api_get_webhook_info(self):
        info = {"url": "", "has_custom_certificate": False, "pending_update_count": 0}
        return info | {k: v for k, v in self.webhook.items() if k != "secret_token"}

    async def _api_set_my_commands(self, commands, language_code=""):
        _refuse_unless(
            re.fullmatch("([a-z]{2})?", language_code), "invalid language code specified"
        )
        for entry in commands:
            _refuse_unless(re.fullmatch("[a-z0-9_]{1,32}", entry["command"]), "BOT_COMMAND_INVALID")
            _refuse_unless(0 < len(entry["description"]) <= 256, "description is invalid")
        self.menus[language_code] = {entry["command"]: entry["description"] for entry in commands}
        return True

    async def _api_get_chat_member(self, chat_id, user_id):
        chat = self._chat(chat_id, only_reading=user_id == BOT["id"])
        if user_id == BOT["id"]:
            return self._own_membership(chat)
        user = self.users[user_id]
        status = "creator" if user["first_name"] == "admin" else "member"
        return {"status": status, "user": user, "is_anonymous": False}

    def _own_membership(self, chat):
        member = {"status": chat.bot_status, "user": BOT}
        if chat.bot_status == "administrator":
            member["can_delete_messages"] = chat.bot_may_delete
        return member

    async def _api_get_chat_administrators(self, chat_id):
        self._chat(chat_id)
        _refuse_unless(chat_id < 0, "there are no administrators in the private chat")
        members = [await self._api_get_chat_member(chat_id, user_id) for user_id in self.users]
        return [member for member in members if member["status"] == "creator"]

    async def _api_answer_callback_query(self, callback_query_id, text=""):
        _refuse_unless(len(text) <= 200, "MESSAGE_TOO_LONG")
        room = self._presses.pop(callback_query_id, None)
        _refuse_unless(room, "query is too old and response timeout expired or query ID is invalid")
        if text:  # a toast: plain text that only the presser sees
            toast = Sent(-int(callback_query_id), room, None, text, [], [], [], True, False, True)
            self.sent.append(toast)
        return True

    async def _api_send_chat_action(self, chat_id, action, message_thread_id=None):
        self._chat(chat_id)
        return True

    async def _api_set_message_reaction(self, chat_id, message_id, reaction=()):
        chat = self._chat(chat_id)
        _refuse_unless(message_id not in chat.cached, "MESSAGE_ID_INVALID")
        _refuse_unless(message_id in chat.messages, "message to react not found")
        emoji = [each["emoji"] for each in reaction]
        allowed = _REACTIONS if chat.allows_reactions else ""
        _refuse_unless(all(each in allowed for each in emoji), "REACTION_INVALID")
        _refuse_unless(len(emoji) <= 1, "REACTIONS_TOO_MANY")
        _refuse_unless(emoji or chat.reactions.get(message_id), "REACTION_EMPTY")
        chat.reactions[message_id] = emoji
        return True

    async def _api_answer_inline_query(self, inline_query_id, results, **_):
        _refuse_unless(len(results) <= 50, "RESULTS_TOO_MUCH")
        _refuse_unless(len({r["id"] for r in results}) == len(results), "RESULT_ID_DUPLICATE")
        _refuse_unless(all(r["title"] for r in results), "ARTICLE_TITLE_EMPTY")
        return True

    async def _api_send_message(
        self,
        chat_id,
        message_thread_id=None,
        reply_parameters=None,
        disable_notification=False,
        **content,
    ):
        chat = self._chat(chat_id)
        if message_thread_id:
            opening = chat.messages.get(message_thread_id, {})
            _refuse_unless("forum_topic_created" in opening, "message thread not found")
        reply_to = reply_parameters and reply_parameters["message_id"]
        if reply_parameters and reply_to not in chat.messages:
            allowed = reply_parameters.get("allow_sending_without_reply")
            _refuse_unless(allowed or reply_to in chat.cached, "message to be replied not found")
            reply_to = None
        room = Room(chat_id, message_thread_id)
        shown, entities = _shown(**content)
        sent = Sent(next(chat.ids), room, reply_to, silent=disable_notification, **shown)
        self.sent.append(sent)
        self._by_id[chat_id, sent.id] = sent
        return self._keep(room, sent.id, {"from": BOT, "text": sent.text, "entities": entities})

    async def _api_edit_message_text(self, chat_id, message_id, **content):
        chat = self._chat(chat_id)
        _refuse_unless(message_id not in chat.cached, "MESSAGE_ID_INVALID")
        message = chat.messages.get(message_id)
        _refuse_unless(message, "message to edit not found")
        sent = self._by_id.get((chat_id, message_id))
        _refuse_unless(sent, "message can't be edited")
        shown, entities = _shown(**content)
        changed = any(getattr(sent, name) != value for name, value in shown.items())
        _refuse_unless(changed, "message is not modified: new content is exactly the same")
        vars(sent).update(shown, edits=sent.edits + 1)
        message.update(text=sent.text, entities=entities, edit_date=int(time.time()))
        return message

    async def _api_delete_message(self, chat_id, message_id):
        chat = self._chat(chat_id)
        if message_id in chat.cached:
            chat.cached.remove(message_id)
            return True
        message = chat.messages.get(message_id)
        _refuse_unless(message, "message to delete not found")
        allowed = message.get("from") == BOT or chat_id > 0 or chat.bot_may_delete
        _refuse_unless(allowed, "message can't be deleted")
        young = time.time() - message["date"] < 48 * 3600
        _refuse_unless(young, "message can't be deleted for everyone")
        self.remove(Room(chat_id), message_id, cached=False)
        return True

    def remove(self, room, message_id, cached=True):
        """Delete any message. The bot is not told, and nor is the Bot API server.

        That goes on finding the message in its cache for half an hour: until not `cached`.
        """
        del self.chats[room.chat_id].messages[message_id]
        if cached:
            self.chats[room.chat_id].cached.add(message_id)
        if sent := self._by_id.get((room.chat_id, message_id)):
            sent.deleted = True

    def _keep(self, room, message_id, fields):
        chat = self.chats[room.chat_id]
        message = {"message_id": message_id, "date": int(time.time()), "chat": chat.info, **fields}
        if room.topic:
            message |= {"is_topic_message": True, "message_thread_id": room.topic}
        chat.messages[message_id] = message
        return message


def _shown(text, parse_mode=None, entities=(), link_preview_options=None, reply_markup=None):
    _refuse_unless(len(text.encode()) <= 32768, "text is too long")
    try:
        if parse_mode == "HTML":
            text, marks = markup.parse_html(text)
        else:
            marks = markup.parse_entities(text, entities)
    except ValueError as error:
        raise ApiError(400, f"Bad Request: can't parse entities: {error}") from None
    _refuse_unless(text.strip(), "message text is empty")
    _refuse_unless(markup.units(text) <= 4096, "message is too long")
    _refuse_unless(markup.entity_bytes(marks) <= markup.MAX_ENTITY_BYTES, "ENTITIES_TOO_LONG")
    rows = (reply_markup or {}).get("inline_keyboard", [])
    buttons = {}
    for button in itertools.chain(*rows):
        buttons[button["text"]] = data = button.get("url") or button["callback_data"]
        _refuse_unless("url" in button or 0 < len(data.encode()) <= 64, "BUTTON_DATA_INVALID")
    marks = sorted(markup.with_automatic(text, marks), key=lambda m: m.start)
    tappable = [m for m in marks if m.type in ("url", "email", "text_link")]
    shown = {
        "text": text,
        "links": [m.url or text[m.start : m.end] for m in tappable],
        "spoilers": markup.hidden(text, marks),
        "active": [text[m.start : m.end] for m in marks if m.type in _LIVE],
        "previews": not (link_preview_options or {}).get("is_disabled"),
        "buttons": buttons,
    }
    return shown, markup.entities(text, marks)
