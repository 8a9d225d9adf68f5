"""The settings. One row gives a setting its command, its place in the panel, and its backup."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum

from bot.chat.preferences import timetable
from bot.model import DAY, FOREVER, HOUR
from bot.ports import Ability
from bot.wording import languages, shelf
from bot.wording import settings as words
from bot.wording.phrases import Phrase, Typed

INHERIT = "default"  # typed in place of a value
PRESET = "preset"  # typed in place of a name

_PERIOD = re.compile(r"([1-9][0-9]{0,4})([hdw])")
_UNITS = {"h": HOUR, "d": DAY, "w": 7 * DAY}
_SPELLED = {
    "hour": (1, "h"),
    "day": (1, "d"),
    "week": (1, "w"),
    "month": (30, "d"),
    "year": (52, "w"),
}


class Mode(StrEnum):
    AUTO = "auto"
    ALWAYS = "always"
    REPEATS = "repeats"
    OFF = "off"
    CLEAN = "clean"


def period(text: str) -> int | None:
    """The length of `24h`, `7d`, `2w` or `forever`."""
    if text == "forever":
        return FOREVER
    found = _PERIOD.fullmatch(text)
    return int(found[1]) * _UNITS[found[2]] if found else None


def _window(typed: str) -> str | None:
    """Also takes a length in words, such as `1 week`."""
    if found := re.fullmatch(rf"([0-9]{{1,5}}|an?|) *({'|'.join(_SPELLED)})s?", typed):
        times, unit = _SPELLED[found[2]]
        typed = f"{times * (int(found[1]) if found[1].isdigit() else 1)}{unit}"
    typed = re.sub(" +(?=[hdw]$)", "", typed)
    return typed if period(typed) else None


@dataclass(frozen=True, slots=True)
class Choice:
    meaning: Phrase
    needs: Ability | None = None
    advice: Phrase | None = None  # said when it is chosen


@dataclass(frozen=True, slots=True)
class Setting:
    name: str
    default: str
    choices: Mapping[str, Choice]
    # Gives the value for what was typed, where that need not be one of the choices.
    parser: Callable[[str], str | None] | None = None
    examples: tuple[str, ...] = ()  # of those, for a refusal
    idle_in: tuple[Mode, ...] = ()  # modes whose answers ignore it

    def parse(self, typed: str) -> str | None:
        typed = typed.lower()
        return typed if typed in self.choices else self.parser(typed) if self.parser else None

    def choice(self, value: str) -> Choice:
        """A value that is not listed means what the default means, as any window does."""
        return self.choices.get(value.partition(" ")[0]) or self.choices[self.default]


_DIGEST_TIME = shelf.DIGEST_TIME(command=Typed(f"settings digest {timetable.EXAMPLE}"))
_ROWS = (
    Setting(
        "mode",
        Mode.AUTO,
        {
            Mode.AUTO: Choice(words.MODE_AUTO),
            Mode.ALWAYS: Choice(words.MODE_ALWAYS),
            Mode.REPEATS: Choice(words.MODE_REPEATS),
            Mode.CLEAN: Choice(words.MODE_CLEAN),
            Mode.OFF: Choice(words.MODE_OFF),
        },
    ),
    Setting(
        "notice",
        "reply",
        {
            "reply": Choice(words.NOTICE_REPLY),
            "react": Choice(words.NOTICE_REACT, Ability.REACT, words.REACT_NEEDS),
        },
        idle_in=(Mode.ALWAYS, Mode.CLEAN),
    ),
    Setting(
        "window",
        "30d",
        dict.fromkeys(("24h", "7d", "30d", "52w", "forever"), Choice(words.WINDOW)),
        parser=_window,
        idle_in=(Mode.CLEAN,),
    ),
    Setting(
        "scope",
        "channel",
        {
            "channel": Choice(words.SCOPE_CHANNEL),
            "server": Choice(words.SCOPE_SERVER, Ability.SCOPE),
        },
        idle_in=(Mode.CLEAN,),
    ),
    Setting(
        "headlines",
        "on",
        {"on": Choice(words.HEADLINES_ON), "off": Choice(words.HEADLINES_OFF)},
        idle_in=(Mode.CLEAN,),
    ),
    Setting("fetch", "on", {"on": Choice(words.FETCH_ON), "off": Choice(words.FETCH_OFF)}),
    Setting(
        "bots",
        "record",
        {
            "record": Choice(words.BOTS_RECORD),
            "answer": Choice(words.BOTS_ANSWER),
            "skip": Choice(words.BOTS_SKIP),
        },
    ),
    Setting(
        "original",
        "keep",
        {
            "keep": Choice(words.ORIGINAL_KEEP),
            "no-preview": Choice(
                words.ORIGINAL_NO_PREVIEW, Ability.HIDE_PREVIEW, words.NO_PREVIEW_NEEDS
            ),
            "replace": Choice(
                words.ORIGINAL_REPLACE,
                Ability.REPLACE,
                words.REPLACE_NEEDS(command=Typed("forget")),
            ),
        },
        idle_in=(Mode.REPEATS,),
    ),
    Setting(
        "digest",
        "off",
        {
            "off": Choice(shelf.DIGEST_OFF),
            "daily": Choice(shelf.DIGEST_DAILY, advice=_DIGEST_TIME),
            "weekly": Choice(shelf.DIGEST_WEEKLY, advice=_DIGEST_TIME),
        },
        parser=timetable.parse,
        examples=(timetable.EXAMPLE,),
    ),
    Setting(
        "language",
        languages.ENGLISH,
        dict.fromkeys(languages.NAMES, Choice(words.LANGUAGE)),
        parser=languages.language_for,
    ),
)
SETTINGS = {setting.name: setting for setting in _ROWS}

# None is the default where it is chosen, so that no preset turns visits on in an encrypted room.
PRESETS: dict[str, dict[str, str | None]] = {
    "normal": {"mode": Mode.AUTO, "notice": "reply", "fetch": None, "digest": "off"},
    "quiet": {"mode": Mode.REPEATS, "notice": "react", "fetch": None, "digest": "weekly"},
    "private": {"mode": Mode.CLEAN, "fetch": "off", "digest": "off"},
}
