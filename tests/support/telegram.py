"""A stand-in Telegram: what people do in chats, and how the updates reach the bot."""

import asyncio
import itertools
import re
import socket
import time
from contextlib import suppress
from urllib.parse import parse_qs, urlsplit

import aiohttp

from tests.support import telegram_markup as markup
from tests.support.platform import Platform, eventually
from tests.support.telegram_api import TOKEN, BotApi
from tests.support.telegram_chats import BOT, Chat, Room

SECRET = "stand-in-secret"
SECRET_HEADER = "X-Telegram-Bot-Api-Secret-Token"
WEBHOOK_URL = "https://bot.example/telegram"  # only announced: deliveries go to `listeners`
_SUPERGROUPS = -1_000_000_000_000


class Telegram(BotApi, Platform):
    """Serves polling, until `webhook_env` makes it a load balancer in front of bot processes."""

    name = "telegram"
    features = frozenset(
        {"buttons", "joining", "reactions", "scope", "forwards", "albums", "feeds", "replace"}
        | {"channel forwards", "start", "menus", "languages", "hindrances"}
    )

    def __init__(self):
        super().__init__()
        self.listeners = []  # the processes' own addresses, which take updates in turn
        self.in_order = True  # False delivers one chat's updates all at once, to make races
        self.twice = False  # True delivers each update again, to the next process
        self.last_update = None
        self._numbers = itertools.count(1001)
        self._update_ids = itertools.count(1)
        self._turns = itertools.count()
        self._people = {}
        self._origins = {}  # public channels that posts are forwarded from, by username
        self._known_starts = 0
        self._last_delivery = {}

    async def __aenter__(self):
        await self.open()
        self._client = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=40))
        return self

    async def __aexit__(self, *_):
        for delivery in self._deliveries:
            delivery.cancel()
        await asyncio.gather(*self._deliveries, return_exceptions=True)
        await self._client.close()
        await self.close()

    @property
    def env(self):
        return {"TELEGRAM_BOT_TOKEN": TOKEN, "DEJALINK_TELEGRAM_API_URL": self.url}

    def webhook_env(self):
        """The variables for one more process behind the load balancer."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = f"127.0.0.1:{free.getsockname()[1]}"
        self.listeners.append(f"http://{address}/telegram")
        return self.env | {
            "DEJALINK_TELEGRAM_WEBHOOK_URL": WEBHOOK_URL,
            "DEJALINK_TELEGRAM_WEBHOOK_SECRET": SECRET,
            "DEJALINK_TELEGRAM_WEBHOOK_LISTEN": address,
        }

    async def connected(self, processes=1):
        await eventually(lambda: self.starts >= self._known_starts + processes, 60)
        self._known_starts = self.starts

    async def confirmed(self, timeout=30):
        """Wait until the bot has confirmed every update."""
        await eventually(lambda: not self.updates and not self._deliveries, timeout)

    # Chats and people

    def room(self, kind="supergroup", **info):
        """Also a "group" or a "channel"; a `username` makes it public."""
        number = next(self._numbers)
        chat_id = -number if kind == "group" else _SUPERGROUPS - number
        self.chats[chat_id] = Chat({"id": chat_id, "type": kind, "title": f"Room {number}", **info})
        return Room(chat_id)

    def thread(self, room, title="Topic"):
        chat = self.chats[room.chat_id]
        chat.info["is_forum"] = True
        topic = Room(room.chat_id, next(chat.ids))
        self._keep(topic, topic.topic, {"forum_topic_created": {"name": title, "icon_color": 0}})
        return topic

    def sibling(self, room, title, *, restricted=False):
        assert not restricted, "every member of a group can read all of its topics"
        return self.thread(room, title)

    def private_room(self, person):
        user_id = self.user(person)["id"]
        info = {"id": user_id, "type": "private", "first_name": person}
        self.chats.setdefault(user_id, Chat(info))
        return Room(user_id)

    def user(self, person, bot=False, language=None):
        if person not in self._people:
            user = {"id": next(self._numbers), "is_bot": bot, "first_name": person}
            self._people[person] = self.users[user["id"]] = user
        spoken = {"language_code": language.lower()} if language else {}
        return self._people[person] | {"is_bot": bot} | spoken

    def anonymously(self, room, sender=None):
        """Fields for a message by an anonymous admin, or by a person as the channel `sender`."""
        fake = {"id": 136817688 if sender else 1087968824, "is_bot": True, "first_name": "Group"}
        return {"from": fake, "sender_chat": self.chats[(sender or room).chat_id].info}

    def channel_name(self, room):
        return f"telegram:{room.chat_id}" + (f"/{room.topic}" if room.topic else "")

    def jump(self, room, message_id):
        chat = self.chats[room.chat_id].info.get("username") or f"c/{_SUPERGROUPS - room.chat_id}"
        return f"https://t.me/{chat}/" + (f"{room.topic}/" if room.topic else "") + str(message_id)

    def hinder(self):
        self.privacy_mode = True
        return "Privacy mode"

    def menu_texts(self):
        return list(self.menus.get("", {}).values())

    def reactions(self, room, message_id):
        return self.chats[room.chat_id].reactions.get(message_id, [])

    def stands(self, room, message_id):
        return message_id in self.chats[room.chat_id].messages

    # What people do

    async def post(self, room, person, text, *, reply_to=None, seconds_ago=0, bot=False, **fields):
        """`fields` go into the message. With a `photo`, the text is its caption. It may be None."""
        chat = self.chats[room.chat_id]
        broadcast = chat.info["type"] == "channel"
        sender = {"sender_chat": chat.info} if broadcast else {"from": self.user(person, bot)}
        message = self._keep(room, next(chat.ids), sender | fields)
        message["date"] -= int(seconds_ago)
        if text:
            _write(message, text)
        if replied := chat.messages.get(reply_to or room.topic):
            message["reply_to_message"] = {
                k: v for k, v in replied.items() if k != "reply_to_message"
            }
            if chat.info["type"] == "supergroup" and not chat.info.get("is_forum"):
                message["message_thread_id"] = replied.get("message_thread_id", reply_to)
        self._announce(chat, "channel_post" if broadcast else "message", message)
        return message["message_id"]

    async def edit(self, room, message_id, text):
        chat = self.chats[room.chat_id]
        message = chat.messages[message_id]
        _write(message, text)
        message["edit_date"] = int(time.time())
        kind = "edited_channel_post" if chat.info["type"] == "channel" else "edited_message"
        self._announce(chat, kind, message)

    async def delete_unheard(self, room, message_id):
        self.remove(room, message_id)

    async def pin(self, room, message_id):
        chat = self.chats[room.chat_id]
        chat.pinned.add(message_id)
        await self.post(room, "admin", None, pinned_message=dict(chat.messages[message_id]))

    async def ban(self, room, person, delete_posts=True):
        user = self.user(person)
        for message_id, message in list(self.chats[room.chat_id].messages.items()):
            if delete_posts and message.get("from", {}).get("id") == user["id"]:
                self.remove(room, message_id)
        self.set_status(room, person, "member", "kicked")
        await self.post(Room(room.chat_id), "admin", None, left_chat_member=user)

    async def hide_history(self, room, person):
        self.chats[room.chat_id].hides_history = True
        await self.join(room, person)

    async def join(self, room, person):
        self.set_status(room, person, "left", "member")
        await self.post(Room(room.chat_id), person, None, new_chat_members=[self.user(person)])

    def set_status(self, room, person, old, new):
        """Only an admin that has asked for it hears of this. Large groups show no line about it."""
        chat, user = self.chats[room.chat_id], self.user(person)
        change = {"chat": chat.info, "from": self.user("admin"), "date": int(time.time())}
        change["old_chat_member"] = {"status": old, "user": user}
        change["new_chat_member"] = {"status": new, "user": user}
        if chat.bot_status == "administrator" and "chat_member" in self.allowed_updates:
            self.push({"chat_member": change}, room.chat_id)

    async def mention(self, room, person, text=""):
        return await self.post(room, person, f"@{BOT['username']} {text}".strip())

    async def forward(self, room, person, text, *, origin=None):
        source = {"type": "hidden_user", "sender_user_name": "Someone"}
        if origin:
            username, message_id = origin
            if username not in self._origins:
                self._origins[username] = self.room("channel", username=username)
            channel = self.chats[self._origins[username].chat_id].info
            source = {"type": "channel", "chat": channel, "message_id": message_id}
        return await self.post(room, person, text, forward_origin=source | {"date": 1})

    async def album(self, room, person, captions):
        item = {"media_group_id": str(next(self._numbers)), "photo": []}
        return [await self.post(room, person, caption, **item) for caption in captions]

    async def feed(self, room, url, *, within="embed", reply_to=None):
        """The nearest thing to an embed is a preview of a link that is not in the text."""
        fields = {
            "embed": {"link_preview_options": {"url": url}},
            "button": {"reply_markup": {"inline_keyboard": [[{"text": "Read", "url": url}]]}},
        }[within]
        return await self.post(room, "feed", "Just in", reply_to=reply_to, bot=True, **fields)

    async def command(self, room, person, text, *, reply_to=None, language=None, **fields):
        fields = {"from": self.user(person, language=language)} | fields
        return await self.answer(
            room, await self.post(room, person, text, reply_to=reply_to, **fields)
        )

    async def from_menu(self, room, person, text, *, reply_to=None, seconds_ago=0, language=None):
        """As an app that knows ephemeral commands sends one. `command` is an app that does not."""
        await eventually(lambda: self.menus)
        if text.split()[0][1:] not in self.ephemeral_commands or room.chat_id > 0:
            await self.post(room, person, text, reply_to=reply_to, seconds_ago=seconds_ago)
            return
        message = self._keep_ephemeral(room, {"from": self.user(person, language=language)}, BOT)
        message["date"] -= seconds_ago
        _write(message, text)
        if reply_to:
            message["reply_to_message"] = self.chats[room.chat_id].messages[reply_to]
        self.push({"message": dict(message)}, room.chat_id)

    async def press(self, sent, person, label, language=None):
        chat = self.chats[sent.room.chat_id]
        message = chat.ephemeral[sent.id[1] - 1] if sent.private else chat.messages[sent.id]
        return await self.tap_button(message, person, sent.buttons[label], language) or sent

    async def tap_button(self, message, person, data, language=None):
        """Wait until the button stops spinning. Return the toast, if there is one."""
        number, chat_id = next(self._numbers), message["chat"]["id"]
        self._presses[str(number)] = Room(chat_id, message.get("message_thread_id"))
        query = {"id": str(number), "from": self.user(person, language=language), "data": data}
        query |= {"chat_instance": "1", "message": dict(message)}
        self.push({"callback_query": query}, chat_id)
        await eventually(lambda: str(number) not in self._presses)
        return next((sent for sent in self.sent if sent.id == -number), None)

    async def inline(self, person, text):
        """Type `@bot text`; return the parameters of the bot's answer."""
        query_id = str(next(self._numbers))
        query = {"id": query_id, "from": self.user(person), "query": text[:256], "offset": ""}
        self.push({"inline_query": query})
        answers = self.calls["answerInlineQuery"]
        (answer,) = await eventually(
            lambda: [a for a in answers if a["inline_query_id"] == query_id]
        )
        return answer

    def upgrade(self, room, announce=True):
        """Make a basic group a supergroup, and return its new room.

        The bot hears that it joined the supergroup, as in issue 266 of tdlib/telegram-bot-api.
        """
        new = self.room()
        self.chats[room.chat_id].moved_to = new.chat_id
        if announce:
            self.chats[new.chat_id].bot_status = "left"
            self.set_bot_status(new, self.chats[room.chat_id].bot_status)
        for where, fields in (
            (room, {"migrate_to_chat_id": new.chat_id}),
            (new, {"migrate_from_chat_id": room.chat_id}),
        ):
            message = self._keep(where, next(self.chats[where.chat_id].ids), fields)
            if announce:
                self.push({"message": message | {"from": self.user("admin")}}, where.chat_id)
        return new

    async def add_bot(self, person="admin", language=None, kind="supergroup", announced=True):
        """If not `announced`, the chat shows no line that says who was added."""
        room, adder = self.room(kind), self.user(person, language=language)
        self.chats[room.chat_id].bot_status = "left"
        self.set_bot_status(room, "administrator" if kind == "channel" else "member", by=adder)
        if announced and kind != "channel":
            await self.post(room, person, None, new_chat_members=[BOT], **{"from": adder})
        return room

    async def tap(self, link, person, anonymous=False):
        """Open a link to the bot, and pick a new group if it asks for one. Return the room."""
        address = urlsplit(link)
        assert (address.netloc, address.path) == ("t.me", f"/{BOT['username']}")
        query = {name: value for name, (value,) in parse_qs(address.query).items()}
        code = query.get("startgroup") or query["start"]
        assert re.fullmatch(r"[\w-]{1,64}", code, re.ASCII)
        if "start" in query:
            await self.post(room := self.private_room(person), person, f"/start {code}")
            return room
        room, rights = self.room(), query.get("admin", "").split()
        sender = self.anonymously(room) if anonymous else {"from": self.user(person)}
        self.chats[room.chat_id].bot_status = "left"
        status = "administrator" if rights else "member"
        self.set_bot_status(room, status, sender["from"], "delete_messages" in rights)
        await self.post(room, person, None, new_chat_members=[BOT], **sender)
        await self.post(room, person, f"/start@{BOT['username']} {code}", **sender)
        return room

    async def appoint(self, room, person, may_delete=True):
        self.chats[room.chat_id].administrators[person] = may_delete

    async def let_moderate(self, room):
        self.set_bot_status(room, "administrator", may_delete=True)

    def set_bot_status(self, room, status, by=None, may_delete=False):
        """To "member", "administrator" or "kicked"."""
        chat = self.chats[room.chat_id]
        change = {"chat": chat.info, "from": by or self.user("admin"), "date": int(time.time())}
        change["old_chat_member"] = self._own_membership(chat)
        chat.bot_status, chat.bot_may_delete = status, may_delete
        change["new_chat_member"] = self._own_membership(chat)
        self.push({"my_chat_member": change}, room.chat_id)

    # Delivery

    def _announce(self, chat, kind, message):
        group = chat.info["type"] in ("group", "supergroup")
        blind = self.privacy_mode and group and chat.bot_status != "administrator"
        is_notice = message.keys() & {"new_chat_members", "left_chat_member", "pinned_message"}
        if not blind or is_notice or _is_the_bots_command(chat, message.get("text", "")):
            self.push({kind: dict(message)}, chat.info["id"])

    def restart_update_ids(self):
        """As after a week without updates, when Telegram picks the next id at random."""
        self._update_ids = itertools.count(1)

    def push(self, update, chat_id=None):
        """Deliver any update, well formed or not."""
        update = {"update_id": next(self._update_ids), **update}
        self.last_update = update  # pushing it again delivers it again
        if not self.listeners:
            self.updates.append(update)
            self._end_poll()
            return
        after = self._last_delivery.get(chat_id) if self.in_order else None
        delivery = self._last_delivery[chat_id] = asyncio.create_task(self._deliver(update, after))
        self._deliveries.add(delivery)
        delivery.add_done_callback(self._deliveries.discard)

    async def _deliver(self, update, after):
        if after:
            await after
        for _ in range(1 + self.twice):
            while not await self._offer(update):
                await asyncio.sleep(0.05)

    async def _offer(self, update):
        if self.webhook:
            url = self.listeners[next(self._turns) % len(self.listeners)]
            headers = {SECRET_HEADER: self.webhook["secret_token"]}
            with suppress(aiohttp.ClientError):
                async with self._client.post(url, json=update, headers=headers) as response:
                    return response.status == 200
        return False


def _is_the_bots_command(chat, text):
    """One that names no bot goes to the bot that last wrote in the group."""
    name, _, addressee = text.partition(" ")[0].partition("@")
    bots = [m["from"] for m in chat.messages.values() if m.get("from", {}).get("is_bot")]
    is_ours = addressee == BOT["username"] if addressee else bots[-1:] in ([], [BOT])
    return name.startswith("/") and is_ours


def _write(message, typed):
    text, marks = markup.parse_typed(typed)
    names = ("caption", "caption_entities") if "photo" in message else ("text", "entities")
    values = (text, markup.entities(text, markup.with_automatic(text, marks)))
    message.update(zip(names, values, strict=True))
