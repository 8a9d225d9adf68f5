"""/settings: shown to all, changed by admins, by typing or with the panel's buttons."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil

from bot.chat.answering.scope import leaves_some_out
from bot.chat.commands.call import Call
from bot.chat.layout import dotted
from bot.chat.preferences import Mode, Preferences
from bot.chat.preferences.ignoring import entry_for
from bot.chat.preferences.inheritance import (
    IGNORE,
    UNIGNORE,
    change,
    server_scope,
    set_ignored,
    set_preset,
)
from bot.chat.preferences.table import INHERIT, PRESET, PRESETS, SETTINGS, Choice
from bot.model import Channel
from bot.ports import Ability
from bot.text import NOTHING, Button, Line, Message, code, foreign
from bot.wording import languages
from bot.wording import settings as words
from bot.wording.commands import SOME_LEFT_OUT
from bot.wording.phrases import Listing, Phrase, Refusal, Typed
from bot.wording.voice import Voice

CHOSEN = "✓ "
CLOSE = "close"


def names() -> list[str]:
    return [PRESET, *SETTINGS, IGNORE, UNIGNORE]


def values_of(name: str) -> list[str]:
    if name == PRESET:
        return [*PRESETS]
    return [*map(str, SETTINGS[name].choices), INHERIT] if name in SETTINGS else []


def parse(typed: str) -> dict[str, str | bool]:
    parts = typed.split()
    server = bool(parts) and parts[0].lower() == "server"
    name, *value = parts[server:] or [""]
    return {"server": server, "name": name, "value": " ".join(value)}


async def settings(call: Call) -> Message:
    core, command = call.core, call.command
    name, value = call.text("name").strip().lower(), call.text("value").strip()
    scope = server_scope(command.channel) if call.for_server else command.channel
    if (name or value) and name not in names() and not (name == CLOSE and command.pressed):
        raise Refusal(words.NO_SUCH_SETTING(names=Listing([*map(code, names())], "and")))
    # Even a press that only turns a page would change the panel under an admin's hands.
    if (value or command.pressed) and not call.by_admin:
        raise Refusal(words.ONLY_ADMINS)
    if name == CLOSE:
        return NOTHING

    advice: list[Phrase] = []
    if value and name == PRESET:
        if (value := value.lower()) not in PRESETS:
            raise _can_be(name)
        await core.db.write(scope, set_preset, scope, value, command.at)
    elif value and name in SETTINGS:
        advice = await _change(call, scope, name, value)
    elif value:
        entries = [_entry(word, call) for word in value.replace(",", " ").split()]
        await core.db.write(scope, set_ignored, scope, entries, name == IGNORE)

    call = await call.refreshed()
    prefs = await core.db.read(core.preferences, scope) if call.for_server else call.prefs
    is_partial = await leaves_some_out(core, call.platform, call.prefs)
    panel = Panel(call, call.voice, prefs, await _possible(call), is_partial)
    name = IGNORE if name == UNIGNORE else name
    if value:
        return panel.after_change(PRESETS[value] if name == PRESET else [name], advice)
    return panel.of_all() if name in ("", PRESET) else panel.of_one(name)


async def _possible(call: Call) -> Ability:
    """In a private chat no right can be granted, and without topics there is only one channel."""
    here, platform = call.command.channel, call.platform
    able = platform.info(here).abilities if here.private else platform.abilities
    if here.parent or call.command.server_admin is not None:
        return able
    known = await call.core.db.read(lambda store: store.channels.all(here.platform, here.chat))
    return able if any(each.channel.parent for each in known) else able & ~Ability.SCOPE


def _can_be(name: str) -> Refusal:
    values = [*values_of(name), *(SETTINGS[name].examples if name in SETTINGS else ())]
    return Refusal(words.CAN_BE(name=code(name), values=Listing([*map(code, values)], "or")))


async def _change(call: Call, scope: Channel, name: str, typed: str) -> list[Phrase]:
    """Return what the admin should know about the new value."""
    setting = SETTINGS[name]
    value = INHERIT if typed.lower() == INHERIT else setting.parse(typed)
    if value is None:
        raise _can_be(name)
    choice = setting.choice(value)
    needs = choice.needs or Ability.NONE
    if needs not in call.platform.abilities:
        raise Refusal(words.NOT_ON_THIS_PLATFORM(setting=code(f"{name} {value}")))
    await call.core.db.write(scope, change, scope, name, value, call.command.at)
    if choice.advice and needs not in call.platform.info(call.command.channel).abilities:
        return [choice.advice, words.NOT_ALLOWED_YET]
    return [choice.advice] if choice.advice else []


def _entry(word: str, call: Call) -> str:
    if not (entry := entry_for(word, call.core.rules)):
        raise Refusal(words.NOT_A_SITE(text=foreign(word)))
    return entry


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
    """Lays them out: all of them with a button each, or one with a button for each value."""

    call: Call
    voice: Voice
    prefs: Preferences  # of the scope that is shown
    abilities: Ability  # those that the bot has, or could be given, in such a chat
    leaves_some_out: bool  # of the channels, under `scope server`

    def of_all(self, *above: Line) -> Message:
        names = [*filter(self._applies, SETTINGS), IGNORE]
        rows = [*above, self.voice.line(self._heading), *self._rows(names)]
        can_press = Ability.BUTTONS in self.abilities and self.call.by_admin
        if not can_press:
            rows.append(self.voice.line(words.HOW_TO_CHANGE(command=self._typed("mode repeats"))))
        presets, start = [], self._argument(PRESET)
        if not self.prefs.channel.private:
            rows.append(self.voice.line(about_presets(buttons=can_press, start=start)))
            presets = preset_buttons(self.prefs, self.voice, "settings", f"{start} ")
        buttons = [self._button(label(self.voice, name), name) for name in names]
        if self.call.command.server_admin and self.call.for_server:
            buttons.append(Button(self.voice.plain(words.SHOW_CHANNEL), "settings", ""))
        elif self.call.command.server_admin:
            buttons.append(Button(self.voice.plain(words.SHOW_SERVER), "settings", "server"))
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
        if self.call.command.pressed and self.call.command.name != PRESET:
            return self.of_all(saved, *notes, Line())
        return Message((saved, self.voice.line(self._heading), *self._rows(names), *notes))

    def _message(self, rows: list[Line], buttons: list[Button], top: list[Button]) -> Message:
        """As few columns as five rows allow, since a phone cuts long labels short."""
        columns = max(2, ceil(len(buttons) / (4 if top else 5)))
        offered = (*top, *buttons) if self.call.by_admin else ()
        return Message(tuple(rows), offered, columns, len(top))

    @property
    def _heading(self) -> Phrase:
        if self.call.for_server:
            return words.FOR_SERVER
        if self.prefs.channel.parent:
            return words.FOR_THREAD
        return words.FOR_CHAT if self.call.command.server_admin is None else words.FOR_CHANNEL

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
                listed = foreign(ignored, 400) if ignored else words.IGNORING_NOTHING
                parts = dotted(code(name), listed)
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
        current = SETTINGS[name].choice(self.prefs[name])
        if all(other.meaning == current.meaning for other in others.values()):
            return [self.voice.line(*dotted(*(code(value) for value in others)))] if others else []
        return [self.voice.line(code(f"{name} {v}"), " · ", c.meaning) for v, c in others.items()]

    def _typed(self, argument: str) -> Typed:
        return Typed(f"settings {self._argument(argument)}")

    def _button(self, shown: str, argument: str) -> Button:
        return Button(shown, "settings", self._argument(argument))

    def _argument(self, argument: str) -> str:
        return f"server {argument}".strip() if self.call.for_server else argument
