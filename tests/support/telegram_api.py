"""The bot's side of the stand-in Telegram: a strict Bot API server on loopback.

Its checks and error texts follow Client.cpp in tdlib/telegram-bot-api. Ephemeral messages follow
the documentation of version 10.3, which gives no error texts, so those are made up.
"""

import asyncio
import itertools
import json
import re
import time
from collections import defaultdict, deque

from aiohttp import web

from tests.support.telegram_chats import BOT, ApiError, Chats, refuse_unless

TOKEN = "4242:stand-in-token_AAAAAAAAAAAAAAAAAAAAAA"
_WRITES = ("sendMessage", "editMessageText", "deleteMessage", "setMessageReaction")
_AS_TEXT = (
    *("text", "url", "secret_token", "parse_mode", "callback_query_id", "inline_query_id"),
    *("language_code", "action"),
)
_FAILURES = {
    403: ("Forbidden: not enough rights to send text messages to the chat", {}),
    429: ("Too Many Requests: retry after 1", {"retry_after": 1}),
}


class BotApi(Chats):
    def __init__(self):
        super().__init__()
        self.calls = defaultdict(list)  # method: the parameters of each call
        self.users = {}  # by id
        self.updates = deque()  # unconfirmed, for polling
        self.webhook = {}  # the parameters of setWebhook
        self.allowed_updates = ()  # as last given
        self.menus = {}  # language code, or "": {command: description}
        self.ephemeral_commands = set()  # as the menus declare them
        self.starts = 0  # how many bot processes have begun to listen

        # Switches for tests.
        self.token = TOKEN
        self.privacy_mode = False
        self.long_polling = True
        self.broken = {}  # method: the ApiError that it always gives
        self.held = {}  # (method, chat id): an asyncio.Event that the call waits for
        self.throttled = set()  # ids of chats whose writes get a 429

        self._failures = deque()
        self._deliveries = set()  # to the webhook, until it confirms them
        self._greeted = False
        self._waiting_poll = None  # a future; its result is a conflict that ends the poll, or None
        self._previous_poll = (None, 0)  # its offset, and when it began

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
        self.allowed_updates = given.get("allowed_updates", self.allowed_updates)
        failing = self._failures and given.get("reaction") != []  # which shows nothing
        if method in _WRITES and (failing or given["chat_id"] in self.throttled):
            status = 429 if given["chat_id"] in self.throttled else self._failures.popleft()
            description, parameters = _FAILURES.get(status, ("Internal Server Error", {}))
            raise ApiError(status, description, **parameters)
        handler = getattr(self, "_api_" + re.sub("([A-Z])", r"_\1", method).lower(), None)
        if not handler:
            raise ApiError(404, "Not Found")
        return await handler(**given)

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
        refuse_unless(url.startswith("https://"), "bad webhook: An HTTPS URL must be provided")
        refuse_unless(re.fullmatch(r"[\w-]{1,256}", secret_token), "secret token is invalid")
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
        pending = len(self.updates) + len(self._deliveries)
        info = {"url": "", "has_custom_certificate": False, "pending_update_count": pending}
        return info | {k: v for k, v in self.webhook.items() if k != "secret_token"}

    async def _api_set_my_commands(self, commands, language_code=""):
        refuse_unless(re.fullmatch("([a-z]{2})?", language_code), "invalid language code specified")
        for entry in commands:
            refuse_unless(re.fullmatch("[a-z0-9_]{1,32}", entry["command"]), "BOT_COMMAND_INVALID")
            refuse_unless(0 < len(entry["description"]) <= 256, "description is invalid")
        self.menus[language_code] = {entry["command"]: entry["description"] for entry in commands}
        self.ephemeral_commands = {e["command"] for e in commands if e.get("is_ephemeral")}
        return True

    async def _api_get_chat_member(self, chat_id, user_id):
        chat = self._chat(chat_id, only_reading=user_id == BOT["id"])
        if user_id == BOT["id"]:
            return self._own_membership(chat)
        user = self.users[user_id]
        is_anonymous = user["first_name"] in chat.anonymous
        member = {"status": "member", "user": user, "is_anonymous": is_anonymous}
        if (may_delete := chat.administrators.get(user["first_name"])) is not None:
            return member | {"status": "administrator", "can_delete_messages": may_delete}
        return member | {"status": "creator"} if user["first_name"] == "admin" else member

    def _own_membership(self, chat):
        member = {"status": chat.bot_status, "user": BOT}
        if chat.bot_status == "administrator":
            member["can_delete_messages"] = chat.bot_may_delete
        return member

    async def _api_get_chat_administrators(self, chat_id):
        self._chat(chat_id)
        refuse_unless(chat_id < 0, "there are no administrators in the private chat")
        members = [await self._api_get_chat_member(chat_id, user_id) for user_id in self.users]
        return [member for member in members if member["status"] != "member"]
