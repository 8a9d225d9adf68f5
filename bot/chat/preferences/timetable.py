"""When a digest is due: `daily` or `weekly`, as in `weekly sun 18:00 Europe/Berlin`."""

import re
from datetime import datetime, time, timedelta
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

from bot.model import SECOND

EXAMPLE = "weekly fri 9:00 Europe/Berlin"
_DAYS = "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"
_DAY = "|".join(f"{day}|{day[:3]}" for day in _DAYS)
_TIMETABLE = re.compile(
    rf"(daily|weekly(?: (?:{_DAY}))?)(?: ((?:[01]?[0-9]|2[0-3]):[0-5][0-9]))?(?: (\S+))?"
)


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() - {"localtime"}}


def parse(typed: str) -> str | None:
    """The value to store, for what was typed in lower case."""
    if not (found := _TIMETABLE.fullmatch(" ".join(typed.split()))):
        return None
    days, at, zone = found.groups()
    if zone and zone not in _zones():
        return None
    return " ".join(filter(None, (days, at, zone and _zones()[zone])))


@lru_cache(4096)
def last_period(value: str, now: int) -> tuple[int, int] | None:
    """The start and end of the latest whole one. Each ends once, whatever summer time does."""
    found = _TIMETABLE.fullmatch(value)
    if not found or (found[3] and found[3].lower() not in _zones()):
        return None
    every, _, weekday = found[1].partition(" ")
    zone, at = ZoneInfo(found[3] or "UTC"), time.fromisoformat((found[2] or "18:00").zfill(5))
    today = datetime.fromtimestamp(now // SECOND, zone).date()
    days = [today - timedelta(back) for back in range(15)]
    if every == "weekly":
        days = [day for day in days if _DAYS[day.weekday()].startswith(weekday or "sun")]
    ends = (int(datetime.combine(day, at, zone).timestamp()) * SECOND for day in days)
    end, start, *_ = (end for end in ends if end <= now)
    return start, end
