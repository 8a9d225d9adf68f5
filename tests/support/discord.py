"""A stand-in for Discord on loopback: what people do there."""

import re

from aiohttp import web

from tests.support.discord_markup import parse
from tests.support.discord_permissions import (
    BAN_MEMBERS,
    HISTORY,
    MANAGE_CHANNELS,
    MANAGE_MESSAGES,
    MANAGE_SERVER,
    VIEW,
    VIEW_AUDIT_LOG,
)
from tests.support.discord_rest import SUPPRESS_EMBEDS, Interaction, Rest
from tests.support.discord_servers import Servers, locale_of, timestamp
from tests.support.platform import Platform, eventually

POWERS = {"admin": MANAGE_CHANNELS | MANAGE_SERVER | MANAGE_MESSAGES, "moderator": MANAGE_CHANNELS}
COMMAND, PRESS, AUTOCOMPLETE = 2, 3, 4


class Discord(Servers, Platform):
    """Besides "admin" there is "moderator", who manages channels but not the server."""

    name = "discord"
    token = "stand-in.discord.token"
    features = frozenset(
        {"buttons", "history", "threads apart", "deletions", "joining", "reactions", "scope"}
        | {"permissions", "forwards", "feeds", "replace", "previews", "forums"}
        | {"menus", "suggestions", "languages", "hindrances", "webhooks"}
    )

    def __init__(self):
        super().__init__()
        self.sent = []
        self.content_intent = True
        self.owner = "admin"  # of the application; "admin" also owns each `room`'s server
        self.team = None  # or its members: {person: (role, whether they have accepted)}
        self.owner_has_two_factor = True
        self.shards = 1  # as recommended to the bot
        self.rest = Rest(self)
        self._seen_readies = 0

    async def __aenter__(self):
        app = web.Application()
        app.add_routes([*self.rest.routes(), web.get("/gateway", self.gateway.serve)])
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        address = f"127.0.0.1:{self._runner.addresses[0][1]}"
        self.api_url, self.gateway_url = f"http://{address}/api/v10", f"ws://{address}/gateway"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    @property
    def env(self):
        return {
            "DISCORD_BOT_TOKEN": self.token,
            "DEJALINK_DISCORD_API_URL": self.api_url,
            "DEJALINK_DISCORD_GATEWAY_URL": self.gateway_url,
        }

    async def connected(self):
        await eventually(lambda: self.gateway.readies > self._seen_readies, timeout=60)
        self._seen_readies = self.gateway.readies

    def fail(self, *statuses):
        self.rest.failures.extend(statuses)

    def hinder(self):
        self.usual_permissions &= ~HISTORY
        return "Read Message History"

    def menu_texts(self):
        entries = list(self.rest.commands.values())
        entries += [option for entry in entries for option in entry.get("options", [])]
        return [entry.get("description") or entry["name"] for entry in entries]

    def channel_name(self, room):
        return f"discord:{room.id}"

    def jump(self, room, message_id):
        return f"https://discord.com/channels/{room.guild or '@me'}/{room.id}/{message_id}"

    # Messages

    async def post(self, room, person, text, *, reply_to=None, seconds_ago=0, bot=False, **fields):
        """`fields` go into the message object as they are."""
        message = self.compose(room, self.user(person, bot), text, reply_to, seconds_ago) | fields
        self.publish(room, message)
        return int(message["id"])

    async def mention(self, room, person, text=""):
        return await self.post(room, person, f"<@{self.me['id']}> {text}".strip())

    async def forward(self, room, person, text, *, origin=None, **fields):
        """No channel on Discord is public, so `origin` makes no difference."""
        snapshot = {"type": 0, "content": text, "embeds": [], "attachments": []}
        snapshot |= {"timestamp": timestamp(), "edited_timestamp": None, **fields}
        reference = {"type": 1, "channel_id": str(self.new_id()), "message_id": str(self.new_id())}
        forwarded = {"message_snapshots": [{"message": snapshot}], "message_reference": reference}
        return await self.post(room, person, "", **forwarded)

    async def feed(self, room, url, *, within="embed", reply_to=None):
        button = {"type": 2, "style": 5, "label": "Read", "url": url}
        fields = {
            "embed": {"embeds": [{"type": "rich", "title": "Just in", "url": url}]},
            "button": {"components": [{"type": 1, "components": [button]}]},
        }[within]
        return await self.post(room, "feed", "", reply_to=reply_to, bot=True, **fields)

    async def webhook(self, room, name, text, **fields):
        """A channel has one here. Its messages share its id, whatever name each is sent under."""
        hook = str(room.id + 1)
        author = {
            "id": hook,
            "username": name,
            "discriminator": "0000",
            "avatar": None,
            "bot": True,
        }
        return await self.post(room, name, text, author=author, webhook_id=hook, **fields)

    async def edit(self, room, message_id, text):
        await self.update(room, message_id, content=text, edited_timestamp=timestamp())

    async def update(self, room, message_id, **fields):
        self.amend(room, message_id, fields)

    async def delete(self, room, *message_ids):
        self.remove(room, message_ids)

    async def delete_unheard(self, room, message_id):
        del self.messages[room][message_id]

    async def ban(self, room, person, delete_posts=True, *, reported=True):
        """The documentation does not promise that the deletions are `reported`."""
        user = self.user(person)
        for place in self.guilds[room.guild] if delete_posts else ():
            ids = [id for id, message in self.messages[place].items() if message["author"] == user]
            if ids and reported:
                self.remove(place, ids)
            for id in ids:
                self.messages[place].pop(id, None)
        if self.permissions(room) & (BAN_MEMBERS | VIEW_AUDIT_LOG):
            self.announce(room, "GUILD_BAN_ADD", {"user": user})

    async def unfurl(self, room, message_id, url):
        """A preview that was on its way undoes an earlier hiding (discord-api-docs 4442, 7771)."""
        await self.update(room, message_id, embeds=[{"type": "link", "url": url}], flags=0)

    def reactions(self, room, message_id):
        return sorted(self.rest.reactions[message_id])

    def stands(self, room, message_id):
        return message_id in self.messages[room]

    def shows_preview(self, room, message_id):
        message = self.messages[room][message_id]
        return parse(message["content"]).previews and not message["flags"] & SUPPRESS_EMBEDS

    def compose(self, room, author, text, reply_to=None, seconds_ago=0):
        message = {
            "id": str(self.new_id(seconds_ago)),
            "channel_id": str(room.id),
            "type": 19 if reply_to else 0,
            "author": author,
            "content": text,
            "timestamp": timestamp(seconds_ago),
            "edited_timestamp": None,
            "embeds": [],
            "flags": 0,
        }
        if reply_to:
            message["message_reference"] = {"channel_id": str(room.id), "message_id": str(reply_to)}
        return message

    def publish(self, room, message):
        self.messages[room][int(message["id"])] = message
        self.last_ids[room] = max(int(message["id"]), self.last_ids.get(room, 0))
        self._tell(room, "MESSAGE_CREATE", message)

    def amend(self, room, message_id, fields):
        self.messages[room][message_id].update(fields)
        self._tell(room, "MESSAGE_UPDATE", self.messages[room][message_id])

    def _tell(self, room, event, message):
        """Only the gateway's copy of a message has its author's membership."""
        is_member = room.guild and "webhook_id" not in message
        if self.permissions(room) & VIEW:
            member = is_member and self.member(room.guild, message["author"], room)
            self.announce(room, event, ({"member": member} if member else {}) | message)

    def remove(self, room, message_ids):
        for message_id in message_ids:
            del self.messages[room][message_id]
            if message_id in self.rest.by_id:
                self.rest.by_id[message_id][0].deleted = True
        ids, where = [str(id) for id in message_ids], {"channel_id": str(room.id)}
        if len(ids) == 1:
            self.announce(room, "MESSAGE_DELETE", where | {"id": ids[0]})
        else:
            self.announce(room, "MESSAGE_DELETE_BULK", where | {"ids": ids})

    # Commands

    async def command(self, room, person, text, *, reply_to=None, language=None):
        """A command in reply to a message is that message's menu entry."""
        if reply_to:
            word = "posted before" if text == "/check" else text.removeprefix("/")
            return await self.menu(room, person, word, reply_to, language)
        return await self.reply(await self.begin_command(room, person, text, language))

    async def begin_command(self, room, person, text, language=None):
        name, _, argument = text.removeprefix("/").partition(" ")
        data = await self._filled_in(name, _options(name, argument))
        return self._interact(Interaction(room), person, COMMAND, language, data=data)

    async def suggestions(self, room, person, name, /, **options):
        """What is offered while the last of the options is being typed."""
        data = await self._filled_in(name, options, keep_empty=True)
        (typing, *_), declared = data["options"], self.rest.commands[name]["options"]
        if not any(o["name"] == typing["name"] and o.get("autocomplete") for o in declared):
            return []
        typing["focused"] = True
        interaction = self._interact(Interaction(room), person, AUTOCOMPLETE, None, data=data)
        await eventually(lambda: interaction.callback)
        return [choice["value"] for choice in interaction.choices]

    async def _filled_in(self, name, given, keep_empty=False):
        await eventually(lambda: self.rest.commands)
        declared = {o["name"]: o["type"] for o in self.rest.commands[name].get("options", [])}
        options = [
            {"name": option, "type": declared[option], "value": value}
            for option, value in given.items()
            if value or keep_empty
        ]
        return {"id": "1", "name": name, "type": 1, "options": options[::-1]}  # in any order

    async def menu(self, room, person, word, message_id, language=None):
        """Choose the entry of a message's Apps menu whose English label holds the word."""
        await eventually(lambda: self.rest.commands)
        (name,) = (
            name
            for name, entry in self.rest.commands.items()
            if entry["type"] == 3
            and word in entry.get("name_localizations", {}).get("en-US", name).lower()
        )
        data = {"id": "1", "name": name, "type": 3, "target_id": str(message_id)}
        data["resolved"] = {"messages": {str(message_id): self.messages[room][message_id]}}
        interaction = self._interact(Interaction(room), person, COMMAND, language, data=data)
        return await self.reply(interaction)

    async def press(self, sent, person, label, language=None):
        data = {"custom_id": sent.buttons[label], "component_type": 2}
        fields = {"data": data, "message": self.rest.by_id[sent.id][1]}
        interaction = Interaction(sent.room, sent)
        return await self.reply(self._interact(interaction, person, PRESS, language, **fields))

    async def reply(self, interaction):
        await eventually(lambda: interaction.answered)
        return interaction.sent

    def _interact(self, interaction, person, kind, language, **fields):
        room, id, user = interaction.room, str(self.new_id()), self.user(person)
        self.rest.interactions[f"token{id}"] = interaction
        fields |= {
            "id": id,
            "application_id": self.me["id"],
            "type": kind,
            "token": f"token{id}",
            "version": 1,
            "locale": locale_of(language or self.language or "en"),
            "attachment_size_limit": 1 << 20,
            "channel_id": str(room.id),
            "channel": self.channel(room),
            "app_permissions": str(self.permissions(room)),
        }
        if room.guild:
            powers = str(self.standing(room, user)[1] | POWERS.get(person, 0))
            fields["member"] = self.member(room.guild, user, room) | {"permissions": powers}
            fields["guild_id"] = str(room.guild)
        else:
            fields["user"] = user
        # Also from a server that the bot is not in, if the person has installed the app.
        self.gateway.dispatch(room.guild, "INTERACTION_CREATE", fields)
        return interaction


def _options(command, argument):
    """The fields in which a person would put a typed command's words."""
    pattern = {
        "check": r"(?P<link>.*)",
        "stories": r"(?P<top>top\b)? ?(?P<period>\d+[hd]\b)? ?(?P<words>.*)",
        "settings": r"(?P<server>server\b)? ?(?P<name>\S*) ?(?P<value>.*)",
        "forget": r"(?P<what>.*)",
        "backfill": r"(?P<server>server)?",
    }.get(command, ".*")
    options = re.fullmatch(pattern, argument, re.DOTALL).groupdict()
    return options | {switch: bool(options.get(switch)) for switch in ("server", "top")}
