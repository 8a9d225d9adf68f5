"""All that the adapter takes from discord.py beyond its documented interface.

tests/discord_adapter/test_internals.py fails when an upgrade changes any of it.
"""

import copy
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import aiohttp
import discord
from discord.gateway import DiscordWebSocket, ReconnectWebSocket
from discord.http import HTTPClient, Route
from yarl import URL

from adapters.discord.calls import translated
from adapters.proxies import proxy_for
from bot.ports import TryLater

Socket = DiscordWebSocket
Reconnect = ReconnectWebSocket
DISCORD_GATEWAY = DiscordWebSocket.DEFAULT_GATEWAY
_MESSAGE = "/channels/{channel_id}/messages/{message_id}"


def set_up(api_url: str) -> None:
    """discord.py keeps these for the whole process."""
    Route.BASE = api_url.rstrip("/")
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False


def use_proxy(client: discord.Client) -> None:
    client.http.proxy = proxy_for(Route.BASE, "Discord")


# Requests, which stay within the library's rate limits


async def gateway_advice(client: discord.Client) -> Any:
    """The documented call leaves out the gateway's address and the number of shards."""
    return await client.http.request(Route("GET", "/gateway/bot"))


async def own_servers(client: discord.Client) -> Any:
    """As many as one request gives, each with the bot's permissions, which `Guild` drops."""
    return await client.http.get_guilds(200)


async def declare_commands(client: discord.Client, commands: list[dict[str, Any]]) -> None:
    """A `CommandTree` could declare them, but would also take over their handling."""
    route = Route("PUT", f"/applications/{client.application_id}/commands")
    await client.http.request(route, json=commands)


async def hide_embeds(client: discord.Client, message: discord.PartialMessage) -> None:
    """The documented way fetches the message first, which needs one more permission."""
    flags = discord.MessageFlags(suppress_embeds=True).value
    await client.http.request(_route_to(message, "PATCH"), json={"flags": flags})


async def delete_once(client: discord.Client, message: discord.PartialMessage) -> None:
    """A second attempt could find the message gone by our own doing, and blame someone else.

    discord.py would make one after a server error, and aiohttp after a lost connection.
    """

    async def give_up_in_doubt(
        request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        with translated():
            response = await send(request)
        if response.status >= 500:
            response.close()
            raise TryLater(f"the API answered {response.status}")
        return response

    await client.http.request(_route_to(message, "DELETE"), middlewares=[give_up_in_doubt])


def _route_to(message: discord.PartialMessage, method: str) -> Route:
    return Route(method, _MESSAGE, channel_id=message.channel.id, message_id=message.id)


# The gateway


async def open_socket(client: discord.Client, gateway: URL, resumed: Socket | None) -> Socket:
    """Start a session, or go on with that of an earlier socket."""
    # The library has one proxy for the API and the gateway, but NO_PROXY may name only one.
    http = copy.copy(client.http)
    http.proxy = proxy_for(str(gateway).replace("ws", "http", 1), "Discord")
    client.http.ws_connect = partial(HTTPClient.ws_connect, http)  # type: ignore[method-assign]
    return await DiscordWebSocket.from_client(
        client,
        initial=True,  # or the library would wait five seconds of its own
        gateway=gateway,
        shard_id=client.shard_id,
        resume=resumed is not None,
        session=resumed.session_id if resumed else None,
        sequence=resumed.sequence if resumed else None,
    )


def session_of(socket: Socket) -> tuple[URL | None, int | None]:
    """Where its session can be resumed, unless Discord ended that, and the code it closed with."""
    return (socket.gateway if socket.session_id else None), socket.socket.close_code


async def dispatch_next_event(socket: Socket) -> None:
    await socket.poll_event()


# What the library's objects leave out


def overwrites_of(place: discord.abc.GuildChannel) -> Iterator[tuple[int, bool, int, int]]:
    """Each one's id, whether that is a role's, and the bits allowed and denied.

    The documented property sets some fifty attributes for each.
    """
    return ((each.id, each.is_role(), each.allow, each.deny) for each in place._overwrites)


def watch_channels(client: discord.Client, seen: Callable[[int, dict[str, Any]], None]) -> None:
    """Report each channel's id and fields before the library takes the event, and drops some."""

    def watching(parse: Callable[[Any], None]) -> Callable[[Any], None]:
        def watch(data: Any) -> None:
            for channel in [*data.get("channels", [data]), *data.get("threads", ())]:
                seen(int(channel["id"]), channel)
            parse(data)

        return watch

    parsers = client._connection.parsers
    for event in ("GUILD_CREATE", "CHANNEL_CREATE", "CHANNEL_UPDATE"):
        parsers[event] = watching(parsers[event])


def message_from(client: discord.Client, data: Any) -> discord.Message:
    """The one that a menu entry was chosen on. The library builds it only for a `CommandTree`."""
    place = client.get_partial_messageable(int(data["channel_id"]))
    return discord.Message(state=client._connection, channel=place, data=data)
