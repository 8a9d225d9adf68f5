"""Numbers, ages and lists as each language writes them, from Unicode's CLDR by way of Babel."""

import math
from functools import cache
from typing import Any, cast

from babel import Locale
from babel.dates import format_timedelta
from babel.lists import format_list
from babel.numbers import format_decimal

_locale = cache(Locale.parse)

# Babel writes a numbering system's separators, but always with the digits 0 to 9.
_DIGITS = {"arabext": str.maketrans("0123456789", "۰۱۲۳۴۵۶۷۸۹")}


def number(value: int, locale: str) -> str:
    system = _locale(locale).default_numbering_system
    written = format_decimal(value, locale=_locale(locale), numbering_system=system)
    return _in_own_digits(written, locale)


def age(seconds: int, unit: str, locale: str) -> str:
    """In exactly that unit. Left to itself, Babel would round 21 hours up to a day."""
    written = format_timedelta(
        -seconds, cast(Any, unit), threshold=math.inf, add_direction=True, locale=_locale(locale)
    )
    return _in_own_digits(written, locale)


def listing(items: list[str], joined_by: str, locale: str) -> str:
    if joined_by == "commas":
        comma: str = _locale(locale).list_patterns["standard"]["middle"].format("", "")
        return comma.join(items)
    return format_list(items, "or" if joined_by == "or" else "standard", _locale(locale))


def _in_own_digits(text: str, locale: str) -> str:
    return text.translate(_DIGITS.get(_locale(locale).default_numbering_system, {}))
