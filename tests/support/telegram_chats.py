"""The stand-in Telegram's chats, and the Bot API methods that show something in them."""

import itertools
import time
from dataclasses import dataclass, field
from typing import NamedTuple

from tests.support import telegram_markup as markup
from tests.support.platform import Sent

BOT = {"id": 4242, "is_bot": True, "first_name": "dejalink", "username": "dejalink_bot"}
_REACTIONS = "👍👀🤔👌🥱"  # a few of Telegram's fixed set
_LIVE = ("mention", "text_mention", "bot_command", "hashtag", "cashtag", "phone_number")


class Room(NamedTuple):
    chat_id: int
    topic: int | None = None


@dataclass
class Chat:
    info: dict
    bot_status: str = "member"
    bot_may_delete: bool = False
    administrators: dict = field(default_factory=dict)  # by name: whether they may delete
    anonymous: set = field(default_factory=set)  # the admins who write as the group
    allows_reactions: bool = True
    hides_history: bool = False
    moved_to: int | None = None
    pinned: set = field(default_factory=set)
    messages: dict = field(default_factory=dict)  # by id, as the Bot API shows them
    cached: set = field(default_factory=set)  # deleted ids that the server has not yet dropped
    reactions: dict = field(default_factory=dict)  # the bot's, by message id
    ephemeral: list = field(default_factory=list)  # such messages: their ids count from 1
    ids: itertools.count = field(default_factory=lambda: itertools.count(2))


class ApiError(Exception):
    def __init__(self, status, description, **parameters):
        self.status, self.description, self.parameters = status, description, parameters


def refuse_unless(condition, description):
    if not condition:
        raise ApiError(400, f"Bad Request: {description}")


class Chats:
    def __init__(self):
        self.sent = []
        self.chats = {}
        self.version = 10, 3  # of the Bot API
        self._by_id = {}
        self._last_shown = {}
        self._presses = {}  # callback query id: its room, until it is answered

    def _chat(self, chat_id, only_reading=False):
        chat = self.chats.get(chat_id)
        refuse_unless(chat, "chat not found")
        if only_reading and chat.info["type"] == "group":
            return chat
        if chat.moved_to:
            upgraded = "Bad Request: group chat was upgraded to a supergroup chat"
            raise ApiError(400, upgraded, migrate_to_chat_id=chat.moved_to)
        if chat.bot_status == "kicked":
            raise ApiError(403, f"Forbidden: bot was kicked from the {chat.info['type']} chat")
        return chat

    async def _api_get_chat(self, chat_id):
        chat = self._chat(chat_id, only_reading=True)
        info = dict(chat.info)
        if info["type"] in ("supergroup", "channel") and not chat.hides_history:
            info["has_visible_history"] = True  # never false, and never for a basic group
        if pinned := chat.pinned & chat.messages.keys():
            info["pinned_message"] = chat.messages[max(pinned)]
        return info

    async def _api_answer_callback_query(self, callback_query_id, text=""):
        refuse_unless(len(text) <= 200, "MESSAGE_TOO_LONG")
        room = self._presses.pop(callback_query_id, None)
        refuse_unless(room, "query is too old and response timeout expired or query ID is invalid")
        if text:  # a toast: plain text that only the presser sees
            toast = Sent(-int(callback_query_id), room, None, text, [], [], [], True, False, True)
            self.sent.append(toast)
        return True

    async def _api_send_chat_action(self, chat_id, action, message_thread_id=None):
        self._chat(chat_id)
        return True

    async def _api_set_message_reaction(self, chat_id, message_id, reaction=()):
        chat = self._chat(chat_id, only_reading=True)
        refuse_unless(chat.bot_status not in ("left", "kicked"), "message to react not found")
        refuse_unless(message_id not in chat.cached, "MESSAGE_ID_INVALID")
        refuse_unless(message_id in chat.messages, "message to react not found")
        if album := chat.messages[message_id].get("media_group_id"):
            message_id = min(
                n for n, m in chat.messages.items() if m.get("media_group_id") == album
            )
        emoji = [each["emoji"] for each in reaction]
        allowed = _REACTIONS if chat.allows_reactions else ""
        refuse_unless(all(each in allowed for each in emoji), "REACTION_INVALID")
        refuse_unless(len(emoji) <= 1, "REACTIONS_TOO_MANY")
        refuse_unless(emoji or chat.reactions.get(message_id), "REACTION_EMPTY")
        chat.reactions[message_id] = emoji
        return True

    async def _api_answer_inline_query(self, inline_query_id, results, **_):
        refuse_unless(len(results) <= 50, "RESULTS_TOO_MUCH")
        refuse_unless(len({r["id"] for r in results}) == len(results), "RESULT_ID_DUPLICATE")
        refuse_unless(all(r["title"] for r in results), "ARTICLE_TITLE_EMPTY")
        return True

    async def _api_send_message(
        self,
        chat_id,
        message_thread_id=None,
        reply_parameters=None,
        disable_notification=False,
        ephemeral_message_parameters=None,
        receiver_user_id=None,
        **content,
    ):
        chat = self._chat(chat_id)
        if message_thread_id:
            opening = chat.messages.get(message_thread_id, {})
            refuse_unless("forum_topic_created" in opening, "message thread not found")
        room = Room(chat_id, message_thread_id)
        shown, entities = _shown(**content)
        fields = {"from": BOT, "text": shown["text"], "entities": entities}
        if self.version >= (10, 3):  # a server ignores the parameters of other versions
            receiver_user_id = (ephemeral_message_parameters or {}).get("receiver_user_id")
        if receiver_user_id:
            asked = (reply_parameters or {}).get("ephemeral_message_id")
            self._check_ephemeral(chat, receiver_user_id, asked)
            message = self._keep_ephemeral(room, fields, self.users[receiver_user_id])
            key = "ephemeral", message["ephemeral_message_id"]
            self._show(Sent(key, room, None, silent=disable_notification, private=True, **shown))
            return message
        reply_to = reply_parameters and reply_parameters.get("message_id")
        refuse_unless(reply_to or not reply_parameters, "the reply must be ephemeral too")
        if reply_parameters and reply_to not in chat.messages:
            allowed = reply_parameters.get("allow_sending_without_reply")
            refuse_unless(allowed or reply_to in chat.cached, "message to be replied not found")
            reply_to = None
        sent = Sent(next(chat.ids), room, reply_to, silent=disable_notification, **shown)
        self._show(sent)
        self._last_shown[chat_id, sent.id] = shown
        return self._keep(room, sent.id, fields)

    def _show(self, sent):
        self.sent.append(sent)
        self._by_id[sent.room.chat_id, sent.id] = sent

    def _check_ephemeral(self, chat, receiver_id, replied_id):
        """Only an admin may write other than in reply, which takes 15 seconds at most."""
        refuse_unless(chat.info["type"] in ("group", "supergroup"), "not a group")
        refuse_unless(receiver_id in self.users, "user not found")
        if replied_id:
            replied = chat.ephemeral[replied_id - 1]
            is_fresh = replied["from"]["id"] == receiver_id and time.time() < replied["date"] + 15
            refuse_unless(is_fresh, "message to be replied not found")
        else:
            refuse_unless(chat.bot_status == "administrator", "not enough rights")

    def _keep_ephemeral(self, room, fields, receiver):
        chat = self.chats[room.chat_id]
        self._keep(room, 0, fields | {"receiver_user": receiver})
        chat.ephemeral.append(message := chat.messages.pop(0))
        message["ephemeral_message_id"] = len(chat.ephemeral)
        return message

    def _own_ephemeral(self, chat_id, receiver_id, number):
        sent = self._by_id.get((chat_id, ("ephemeral", number)))
        refuse_unless(sent and not sent.deleted, "message not found")
        receiver = self._chat(chat_id).ephemeral[number - 1]["receiver_user"]
        refuse_unless(receiver["id"] == receiver_id, "message not found")
        return sent

    async def _api_edit_ephemeral_message_text(
        self, chat_id, receiver_user_id, ephemeral_message_id, **content
    ):
        sent = self._own_ephemeral(chat_id, receiver_user_id, ephemeral_message_id)
        sent.show(**_shown(**content)[0], edits=sent.edits + 1)
        return True

    async def _api_delete_ephemeral_message(self, chat_id, receiver_user_id, ephemeral_message_id):
        self._own_ephemeral(chat_id, receiver_user_id, ephemeral_message_id).deleted = True
        return True

    async def _api_edit_message_text(self, chat_id, message_id, **content):
        chat = self._chat(chat_id)
        refuse_unless(message_id not in chat.cached, "MESSAGE_ID_INVALID")
        message = chat.messages.get(message_id)
        refuse_unless(message, "message to edit not found")
        sent = self._by_id.get((chat_id, message_id))
        refuse_unless(sent, "message can't be edited")
        shown, entities = _shown(**content)
        changed = shown != self._last_shown[chat_id, message_id]
        refuse_unless(changed, "message is not modified: new content is exactly the same")
        self._last_shown[chat_id, message_id] = shown
        sent.show(**shown, edits=sent.edits + 1)
        message.update(text=shown["text"], entities=entities, edit_date=int(time.time()))
        return message

    async def _api_delete_message(self, chat_id, message_id):
        chat = self._chat(chat_id)
        if message_id in chat.cached:
            chat.cached.remove(message_id)
            return True
        message = chat.messages.get(message_id)
        refuse_unless(message, "message to delete not found")
        allowed = message.get("from") == BOT or chat_id > 0 or chat.bot_may_delete
        refuse_unless(allowed, "message can't be deleted")
        young = time.time() - message["date"] < 48 * 3600
        refuse_unless(young, "message can't be deleted for everyone")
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
    refuse_unless(len(text.encode()) <= 32768, "text is too long")
    try:
        if parse_mode == "HTML":
            text, marks = markup.parse_html(text)
        else:
            marks = markup.parse_entities(text, entities)
    except ValueError as error:
        raise ApiError(400, f"Bad Request: can't parse entities: {error}") from None
    refuse_unless(text.strip(), "message text is empty")
    refuse_unless(markup.units(text) <= 4096, "message is too long")
    refuse_unless(markup.entity_bytes(marks) <= markup.MAX_ENTITY_BYTES, "ENTITIES_TOO_LONG")
    rows = (reply_markup or {}).get("inline_keyboard", [])
    buttons = {}
    for button in itertools.chain(*rows):
        buttons[button["text"]] = data = button.get("url") or button["callback_data"]
        refuse_unless("url" in button or 0 < len(data.encode()) <= 64, "BUTTON_DATA_INVALID")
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
