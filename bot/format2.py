"""What adapters kept in notes up to format 2, as the cursors and inbox rows of format 3.

The migration and the reader of older exports both use it. It spells the rows out, in place of
building events, because it must give format 3 whatever becomes of those classes.
"""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

Json = dict[str, Any]

_COMMANDS_WITH_EFFECT = ("settings", "forget", "start")


class OldEvent(NamedTuple):
    event: Json
    due_at: int | None = None  # None keeps its place in the chat's order


def convert_note(name: str, value: str, dms: Collection[str]) -> tuple[str | None, list[OldEvent]]:
    """The cursor that is left of the note, if any, and its events. `dms` are Discord's."""
    if name == "telegram backlog":
        return None, list(_telegram_backlog(value))
    if name.startswith("discord discord.heard."):
        until, owed = json.loads(value)
        events = [_catch_up(chat, since, chat in dms) for chat, since in owed.items()]
        return str(until), events
    if name.startswith("matrix position of "):
        position = json.loads(value)
        synced = position.get("synced")
        behind = position.get("behind", {}) if synced else {}
        events = [_gap(room, start, synced[0]) for room, start in behind.items()]
        return json.dumps({"synced": synced}), events
    if name.startswith("matrix locked messages of "):
        return None, list(_locked_messages(json.loads(value).get("rooms", {})))
    return value, []


def _telegram_backlog(lines: str) -> Iterator[OldEvent]:
    for line in lines.split("\n"):
        with suppress(ValueError):  # an empty backlog is one empty line
            old = json.loads(line)
            if "request" not in old:
                yield OldEvent(_telegram_event("Post", old))
            elif old["request"]["command"] in _COMMANDS_WITH_EFFECT:
                yield OldEvent(_telegram_event("Command", _command(old)))


def _command(asked: Json) -> Json:
    """Without links: they may be those of the post that it replies to, which is to be erased."""
    request = asked["request"]
    same = ("channel", "author", "argument", "at", "reply_to", "pressed", "language")
    return {
        **{name: request[name] for name in same if name in request},
        "name": request["command"],
        "message_id": asked["message_id"],
        "spoiler": asked.get("spoiler", False),
    }


def _telegram_event(kind: str, old: Json) -> Json:
    channel = {"chat" if name == "space" else name: v for name, v in old["channel"].items()}
    ids = {name: str(old[name]) for name in ("message_id", "reply_to") if old.get(name)}
    return {"kind": kind, **old, "channel": channel, **ids}


def _fetch(platform: str, chat: str, **fields: object) -> Json:
    return {"kind": "Fetch", "channel": {"platform": platform, "id": chat, "chat": chat}, **fields}


def _catch_up(chat: str, since: int, is_dm: bool) -> OldEvent:
    fetch = _fetch("discord", chat, since=since, whole_chat=not is_dm)
    fetch["channel"]["private"] = is_dm
    return OldEvent(fetch, due_at=since)


def _gap(room: str, start: list[Any], until: str) -> OldEvent:
    token, at, member = start
    ref = json.dumps({"start": token, "until": until, "at": at, "member": member})
    return OldEvent(_fetch("matrix", room, ref=ref, in_order=True))


def _locked_messages(rooms: Json) -> Iterator[OldEvent]:
    for room, locked in rooms.items():
        for event_id, (session, at) in locked.items():
            ref = json.dumps({"event": event_id, "session": session, "at": at})
            yield OldEvent(_fetch("matrix", room, ref=ref), due_at=at)
