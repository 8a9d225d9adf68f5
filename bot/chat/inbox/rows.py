"""An event as a row of the inbox: JSON, with the name of its class as `kind`."""

import json
from functools import cache
from typing import get_args

from pydantic import TypeAdapter

from bot.model import Event

_KINDS = {kind.__name__: kind for kind in get_args(Event)}


@cache
def _codec(kind: str) -> TypeAdapter[Event]:
    return TypeAdapter(_KINDS[kind])


def encode(event: Event) -> str:
    """Without its handle, which may hold a message's text."""
    kind = type(event).__name__
    fields = _codec(kind).dump_python(event, exclude={"handle"}, exclude_defaults=True)
    return json.dumps({"kind": kind, **fields})


def decode(row: str) -> Event:
    fields = json.loads(row)
    return _codec(fields.pop("kind")).validate_python(fields)
