"""What was put to each release, on its own data, to get its `shown.json`."""

from datetime import UTC, datetime
from typing import NamedTuple

from bot.model import DAY, MINUTE, Channel
from tests.released.fixtures import FORMAT1, FORMAT2

MARCH, SEPTEMBER = (
    int(datetime(2025, month, day, 9, tzinfo=UTC).timestamp() * 1000)
    for month, day in ((3, 3), (9, 1))
)


def _discord(channel_id, server="100", **fields):
    jump_prefix = f"https://discord.com/channels/{server}/{channel_id}/"
    return Channel("discord", channel_id, server, jump_prefix=jump_prefix, **fields)


GENERAL, OTHER, WIPED, SILENT = map(_discord, ("101", "103", "104", "105"))
TIDY, PREVIEWS = map(_discord, ("106", "107"))
THREAD = _discord("102", parent=GENERAL.id)
LEFT = _discord("201", server="200")
DM = Channel(
    "discord", "77", "77", private=True, jump_prefix="https://discord.com/channels/@me/77/"
)
BASIC = Channel("telegram", "-41", "-41")
UPGRADED = Channel("telegram", "-1000000000043", "-1000000000043", jump_prefix="https://t.me/c/43/")
TOPIC = Channel(
    "telegram", f"{UPGRADED.id}/5", UPGRADED.chat, UPGRADED.id, jump_prefix="https://t.me/c/43/5/"
)
PRIVATE = Channel("telegram", "7", "7", private=True)
ROOM, BEHIND = (Channel("matrix", id, id) for id in ("!third:example.org", "!behind:example.org"))
TERMINAL = Channel("terminal", "chat", "chat", private=True)


def link(name):
    return f"https://news.example/{name}"


class Probes(NamedTuple):
    channels: tuple  # whose shelves and settings are looked at
    settings: tuple
    # Each is (channel, id, author, text, time). Tombstones, opt-outs and ignore lists keep most
    # of them off the shelves.
    posts: tuple
    repeats: tuple  # each a channel and a link


def _forgotten(start):
    return (
        (GENERAL, "20", "cho", link("deleted"), start),
        (GENERAL, "21", "dev", link("by-dev"), start),
        (GENERAL, "22", "eva", link("by-eva"), start),
        (GENERAL, "23", "ana", f"{link('kept')} {link('banned')}", start),
        (GENERAL, "90", "ben", link("banned"), start + MINUTE),
        (WIPED, "1", "ana", link("wiped"), start),
        (SILENT, "1", "ana", link("while-off"), start + DAY),
        (BASIC, None, "ben", link("regretted"), start + 2 * MINUTE),
    )


_NEW = (
    (GENERAL, "1001", "dev", link("dev-again"), None),
    (THREAD, "1002", "dev", link("dev-in-thread"), None),
    (GENERAL, "1003", "eva", link("eva-again"), None),
    (GENERAL, "1004", "ana", "https://memes.example/1 https://ok.memes.example/1", None),
    (UPGRADED, "1005", "fay", link("fay-again"), None),
)
_ON_TELEGRAM = (
    (BASIC, link("basic")),
    (BASIC, link("exported")),
    (UPGRADED, link("before-upgrade")),
    (UPGRADED, link("exported-before-upgrade")),
    (UPGRADED, link("exported-after-upgrade")),
)
_CHANNELS = GENERAL, THREAD, OTHER, WIPED, SILENT, LEFT, BASIC, UPGRADED, TOPIC, PRIVATE, TERMINAL
_SETTINGS = "mode", "window", "headlines", "fetch"

PROBES = {
    FORMAT1: Probes(
        channels=_CHANNELS,
        settings=_SETTINGS,
        posts=(*_forgotten(MARCH), *_NEW),
        repeats=(
            (GENERAL, link("tides")),
            (GENERAL, "https://bit.ly/3tides"),
            (GENERAL, link("landed")),
            (GENERAL, link("kept")),
            (THREAD, link("ferry")),
            (OTHER, link("old")),
            *_ON_TELEGRAM,
            (TOPIC, link("topic")),
            (PRIVATE, link("private")),
            (TERMINAL, link("typed")),
        ),
    ),
    FORMAT2: Probes(
        channels=(*_CHANNELS, TIDY, PREVIEWS, DM, ROOM, BEHIND),
        settings=(*_SETTINGS, "notice", "scope", "bots", "original"),
        posts=(
            *_forgotten(SEPTEMBER),
            (BEHIND, "$redacted", "cho", link("redacted"), SEPTEMBER),
            (TERMINAL, None, "ben", link("instead"), SEPTEMBER - DAY + 6 * MINUTE),
            (TOPIC, "21", "cho", link("album-forgotten-2"), SEPTEMBER + 62 * MINUTE),
            *_NEW,
            (ROOM, "$new", "fay", link("fay-in-room"), None),
        ),
        repeats=(
            (GENERAL, link("tides")),
            (GENERAL, "https://bit.ly/3tides"),
            (GENERAL, link("landed")),
            (GENERAL, link("declared?edition=late")),
            (GENERAL, link("kept")),
            (GENERAL, link("only-in-news")),
            (THREAD, link("ferry")),
            (TIDY, link("reposted")),
            (DM, link("direct")),
            *_ON_TELEGRAM,
            (TOPIC, link("album-2")),
            (PRIVATE, link("private")),
            (ROOM, link("first-room")),
            (ROOM, link("reposted")),
            (BEHIND, link("behind")),
            (TERMINAL, link("typed")),
            (TERMINAL, link("number-id")),
            (TERMINAL, link("zero-id")),
        ),
    ),
}
