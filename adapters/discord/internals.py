"""All that the adapter takes from discord.py beyond its documented interface.

tests/discord_adapter/test_internals.py fails when an upgrade changes any of it.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import discord
from discord.gateway import DiscordWebSocket, ReconnectWebSocket
from discord.http import Route
from yarl import URL

Socket = DiscordWebSocket
Reconnect = ReconnectWebSocket
DISCORD_GATEWAY = DiscordWebSocket.DEFAULT_GATEWAY


def set_up(api_url: str) -> None:
    """discord.py keeps these for the whole process."""
    Route.BASE = api_url.rstrip("/")
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False


async def call(
    client: discord.Client, method: str, path: str, ids: Mapping[str, Any] = {}, **request: Any
) -> Any:
    """A request that has no method of its own, within the library's rate limits.

    `ids` fill the braces in the path, and `request` goes on to aiohttp.
    """
    return await client.http.request(Route(method, path, **ids), **request)


async def open_socket(client: discord.Client, gateway: URL, resumed: Socket | None) -> Socket:
    """Start a session, or go on with that of an earlier socket."""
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


def skip_own_messages(client: discord.Client) -> None:
    """Every answer comes back as an event, which is not worth building a message from."""
    parsers = client._connection.parsers
    parse = parsers["MESSAGE_CREATE"]

    def unless_own(data: Any) -> None:
        if not (client.user and int(data["author"]["id"]) == client.user.id):
            parse(data)

    parsers["MESSAGE_CREATE"] = unless_own


def message_from(client: discord.Client, data: Any) -> discord.Message:
    place = client.get_partial_messageable(int(data["channel_id"]))
    return discord.Message(state=client._connection, channel=place, data=data)
