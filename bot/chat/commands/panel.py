"""Lays the settings out: all of them with a button each, or one with a button for each value."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil

from bot.chat.layout import dotted
from bot.chat.preferences import Mode, Preferences
from bot.chat.preferences.inheritance import IGNORE, UNIGNORE
from bot.chat.preferences.table import INHERIT, PRESET, PRESETS, SETTINGS, Choice
from bot.model import Command
from bot.ports import Ability
from bot.text import Button, Line, Message, code, foreign
from bot.wording import languages
from bot.wording import settings as words
from bot.wording.commands import SOME_LEFT_OUT
from bot.wording.phrases import Phrase, Typed
from bot.wording.voice import Voice

CHOSEN = "✓ "
CLOSE = "close"


def label(voice: Voice, typed: str, *, chosen: bool = False) -> str:
    """For the button that types this word."""
    name = voice.plain(words.LABELS[typed]) if typed in words.LABELS else languages.NAMES.get(typed)
    return CHOSEN * chosen + (name or typed)


def preset_buttons(prefs: Preferences, voice: Voice, command: str, start: str = "") -> list[Button]:
    def holds(preset: str) -> bool:
        return all(prefs[n] == (value or prefs.default(n)) for n, value in PRESETS[preset].items())

    return [Button(label(voice, p, chosen=holds(p)), command, start + p) for p in PRESETS]


def about_presets(*, buttons: bool, start: str = PRESET) -> Phrase:
    names = {p: words.LABELS[p] if buttons else Typed(f"settings {start} {p}") for p in PRESETS}
    return words.PRESETS(**names)


@dataclass(frozen=True, slots=True)
class Panel:
    prefs: Preferences  # of the scope that is shown
    command: Command
    voice: Voice
    abilities: Ability  # those that the bot has, or could be given, in such a chat
    server: bool
    leaves_some_out: bool  # of the channels, under `scope server`

    def of_all(self, *above: Line) -> Message:
        names = [*filter(self._applies, SETTINGS), IGNORE]
        rows = [*above, self.voice.line(self._heading), *self._rows(names)]
        can_press = Ability.BUTTONS in self.abilities and self._may_change
        if not can_press:
            rows.append(self.voice.line(words.HOW_TO_CHANGE(command=self._typed("mode repeats"))))
        presets, start = [], self._argument(PRESET)
        if not self.prefs.channel.private:
            rows.append(self.voice.line(about_presets(buttons=can_press, start=start)))
            presets = preset_buttons(self.prefs, self.voice, "settings", f"{start} ")
        buttons = [self._button(label(self.voice, name), name) for name in names]
        if self.command.server_admin:
            other = self.voice.plain(words.SHOW_CHANNEL if self.server else words.SHOW_SERVER)
            buttons.append(Button(other, "settings", "" if self.server else "server"))
        buttons.append(self._button(self.voice.plain(words.CLOSE), CLOSE))
        return self._message(rows, buttons, presets)

    def of_one(self, name: str) -> Message:
        rows = [self.voice.line(self._heading), *self._rows([name])]
        buttons = []
        if name == IGNORE:
            rows += self.voice.say(
                words.HOW_TO_IGNORE(command=self._typed("ignore example.com t.me/name")),
                words.HOW_TO_UNIGNORE(command=self._typed("unignore example.com")),
            ).text
        else:
            choices = self._possible(name)
            rows += self._others(name, choices)
            for value in [*choices, INHERIT] if name in self.prefs.own else choices:
                shown = label(self.voice, value, chosen=value == self.prefs[name].split()[0])
                buttons.append(self._button(shown, f"{name} {value}"))
        return self._message(rows, [*buttons, self._button(self.voice.plain(words.BACK), "")], [])

    def after_change(self, names: Iterable[str], advice: Iterable[Phrase]) -> Message:
        """A press on the panel brings all of it back. Any other change is only confirmed."""
        saved, notes = self.voice.line(words.SAVED), self.voice.say(*advice).text
        if self.command.pressed and self.command.name != PRESET:
            return self.of_all(saved, *notes, Line())
        return Message((saved, self.voice.line(self._heading), *self._rows(names), *notes))

    def _message(self, rows: list[Line], buttons: list[Button], top: list[Button]) -> Message:
        """As few columns as five rows allow, since a phone cuts long labels short."""
        columns = max(2, ceil(len(buttons) / (4 if top else 5)))
        return Message(tuple(rows), (*top, *buttons) if self._may_change else (), columns, len(top))

    @property
    def _may_change(self) -> bool:
        return bool(self.command.server_admin if self.server else self.command.admin)

    @property
    def _heading(self) -> Phrase:
        if self.server:
            return words.FOR_SERVER
        if self.prefs.channel.parent:
            return words.FOR_THREAD
        return words.FOR_CHAT if self.command.server_admin is None else words.FOR_CHANNEL

    def _applies(self, name: str) -> bool:
        if self.prefs.mode is Mode.OFF:
            return name in ("mode", "language")
        if name == "bots" and self.prefs.channel.private:
            return False
        return len(self._possible(name)) > 1 and self.prefs.mode not in SETTINGS[name].idle_in

    def _possible(self, name: str) -> dict[str, Choice]:
        choices = SETTINGS[name].choices.items()
        return {value: c for value, c in choices if c.needs is None or c.needs in self.abilities}

    def _rows(self, names: Iterable[str]) -> Iterable[Line]:
        for name in names:
            if name == IGNORE:
                ignored = self.prefs.entries(ignored=True)
                parts = dotted(
                    code(name), foreign(ignored, 400) if ignored else words.IGNORING_NOTHING
                )
            else:
                value = self.prefs[name]
                parts = dotted(code(f"{name} {value}"), SETTINGS[name].choice(value).meaning)
            if name not in self.prefs.own:
                parts += [" ", words.INHERITED if self.prefs.is_set(name) else words.BY_DEFAULT]
            yield self.voice.line(*parts)
            if name == "scope" and self.leaves_some_out:
                yield self.voice.line(SOME_LEFT_OUT)
            if name == IGNORE and (let_in := self.prefs.entries(ignored=False)):
                yield self.voice.line(*dotted(code(UNIGNORE), foreign(let_in, 200)))

    def _others(self, name: str, choices: dict[str, Choice]) -> list[Line]:
        """What else it could be. Values that mean the same, such as lengths, share a line."""
        others = {value: c for value, c in choices.items() if value != self.prefs[name]}
        if all(
            c.meaning == SETTINGS[name].choice(self.prefs[name]).meaning for c in others.values()
        ):
            return [self.voice.line(*dotted(*(code(value) for value in others)))] if others else []
        return [self.voice.line(code(f"{name} {v}"), " · ", c.meaning) for v, c in others.items()]

    def _typed(self, argument: str) -> Typed:
        return Typed(f"settings {self._argument(argument)}")

    def _button(self, shown: str, argument: str) -> Button:
        return Button(shown, "settings", self._argument(argument))

    def _argument(self, argument: str) -> str:
        return f"server {argument}".strip() if self.server else argument
