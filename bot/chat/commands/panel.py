"""Lays the settings out: all of them with a button each, or one with a button for each value."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.chat.layout import dotted
from bot.chat.preferences import Preferences
from bot.chat.preferences.inheritance import IGNORE
from bot.chat.preferences.table import INHERIT, SETTINGS, Choice, Setting
from bot.model import Command
from bot.ports import Ability
from bot.text import Button, Line, Message, code, foreign
from bot.wording import settings as words
from bot.wording.phrases import Phrase, Typed
from bot.wording.voice import Voice

CHOSEN = "✓ "


@dataclass(frozen=True, slots=True)
class Panel:
    prefs: Preferences  # of the scope that is shown
    command: Command
    voice: Voice
    abilities: Ability  # the platform's
    server: bool

    def of_all(self, *above: Line) -> Message:
        names = [*(name for name, s in SETTINGS.items() if len(self._possible(s)) > 1), IGNORE]
        rows = [*above, self.voice.line(self._heading), *map(self._row, names)]
        if Ability.BUTTONS not in self.abilities or not self._may_change:
            rows.append(self.voice.line(words.HOW_TO_CHANGE(command=self._typed("mode repeats"))))
        buttons = [self._button(name, name) for name in names]
        if self.command.server_admin:
            other = words.SHOW_CHANNEL if self.server else words.SHOW_SERVER
            buttons.append(
                Button(self.voice.plain(other), "settings", "" if self.server else "server")
            )
        return Message(tuple(rows), tuple(buttons) if self._may_change else ())

    def of_one(self, name: str) -> Message:
        rows = [self.voice.line(self._heading), self._row(name)]
        buttons = []
        if name == IGNORE:
            rows += self.voice.say(
                words.HOW_TO_IGNORE(command=self._typed("ignore example.com t.me/name")),
                words.HOW_TO_UNIGNORE(command=self._typed("unignore example.com")),
            ).text
        else:
            current, choices = self.prefs[name], self._possible(SETTINGS[name])
            rows += self._others(name, choices)
            for value, choice in choices.items():
                label = (CHOSEN if value == current else "") + (choice.label or value)
                buttons.append(self._button(label, f"{name} {value}"))
            if name in self.prefs.own:
                buttons.append(self._button(INHERIT, f"{name} {INHERIT}"))
        buttons.append(self._button(self.voice.plain(words.BACK), ""))
        columns = 3 if len(buttons) <= 15 else 5
        return Message(tuple(rows), tuple(buttons) if self._may_change else (), columns)

    def after_change(self, name: str, advice: Sequence[Phrase]) -> Message:
        """A press brings the whole panel back. A typed change is only confirmed."""
        saved, notes = self.voice.line(words.SAVED), self.voice.say(*advice).text
        if self.command.pressed:
            return self.of_all(saved, *notes, Line())
        return Message((saved, self.voice.line(self._heading), self._row(name), *notes))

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

    def _possible(self, setting: Setting) -> dict[str, Choice]:
        choices = setting.choices.items()
        return {value: c for value, c in choices if c.needs is None or c.needs in self.abilities}

    def _row(self, name: str) -> Line:
        if name == IGNORE:
            ignored = ", ".join(sorted(e for e, on in self.prefs.ignore_list.items() if on))
            listed = foreign(ignored, 500) if ignored else words.IGNORING_NOTHING
            parts = dotted(code(name), listed)
        else:
            value = self.prefs[name]
            parts = dotted(code(f"{name} {value}"), SETTINGS[name].choice(value).meaning)
        if name not in self.prefs.own:
            parts += [" ", words.INHERITED if self.prefs.is_set(name) else words.BY_DEFAULT]
        return self.voice.line(*parts)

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

    def _button(self, label: str, argument: str) -> Button:
        return Button(label, "settings", self._argument(argument))

    def _argument(self, argument: str) -> str:
        return f"server {argument}".strip() if self.server else argument
