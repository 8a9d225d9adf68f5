"""Fails when an upgrade of discord.py changes a private name that internals.py relies on."""

import inspect
import re
from pathlib import Path

import discord as library
from discord.gateway import DiscordWebSocket
from discord.http import HTTPClient, Route

from adapters.discord import internals, login
from tests.discord_adapter.conftest import settings_for
from tests.support.discord_permissions import PERSON, ROLE, SEND, VIEW
from tests.support.discord_servers import SPOILER_CHANNEL


def test_the_signatures():
    opening = {"initial", "gateway", "shard_id", "resume", "session", "sequence"}
    assert opening <= inspect.signature(DiscordWebSocket.from_client).parameters.keys()
    assert "kwargs" in inspect.signature(HTTPClient.request).parameters
    assert Route("GET", "/a/{b}", b=1).url == f"{Route.BASE}/a/1"
    assert login.is_discords_own(internals.DISCORD_GATEWAY)
    assert issubclass(internals.Reconnect, Exception)


async def test_each_use_against_the_stand_in(discord):
    room = discord.room(flags=SPOILER_CHANNEL)
    discord.overwrite(room, 7, PERSON, allow=VIEW)
    discord.overwrite(room, room.guild, ROLE, deny=SEND)
    post = await discord.post(room, "ana", "hello")
    seen = {}
    async with login.plain_client(settings_for(discord)) as client:
        internals.watch_channels(client, seen.__setitem__)
        await login.log_in(client, settings_for(discord))
        advice = await internals.gateway_advice(client)
        gateway = internals.URL(advice["url"])
        socket = await internals.open_socket(client, gateway, None)
        while not client.get_channel(room.id):
            await internals.dispatch_next_event(socket)
        assert internals.session_of(socket) == (gateway, None)
        assert seen[room.id]["flags"] == SPOILER_CHANNEL
        assert set(internals.overwrites_of(client.get_channel(room.id))) == {
            (7, False, VIEW, 0),
            (room.guild, True, 0, SEND),
        }
        message = internals.message_from(client, discord.messages[room][post])
        assert isinstance(message, library.Message) and message.content == "hello"
        await socket.close()


def test_no_other_file_uses_a_private_name():
    private = re.compile(r"from discord\.(http|gateway|state)|\.http\b|(?<!self)\._[a-z]")
    files = Path(internals.__file__).parent.glob("*.py")
    assert [file.name for file in files if private.search(file.read_text())] == ["internals.py"]
