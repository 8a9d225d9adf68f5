"""Which value holds in a channel, and changing one.

Each scope (thread, channel, server, platform) stores only what was set on it. Besides the
settings of the table, it may hold the keys named here.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from bot.chat.preferences.ignoring import MAX_ENTRIES, is_ignored
from bot.chat.preferences.table import INHERIT, PRESETS, SETTINGS, Mode, period
from bot.model import FOREVER, Channel
from bot.store import Store
from bot.text import foreign
from bot.wording import settings as words
from bot.wording.phrases import Refusal

IGNORE, UNIGNORE = "ignore", "unignore"
EARLIER_MODES = "earlier_modes"  # pairs of a time and the mode that was set until then
GREETED = "greeted"
MODES_REMEMBERED = 100


def server_scope(channel: Channel) -> Channel:
    """Also stands for the chat as a whole, on every platform."""
    name = f"server:{channel.chat}"
    return Channel(channel.platform, name, channel.chat, private=channel.private)


def platform_scope(platform: str) -> Channel:
    """Remembers when the operator's default mode changed."""
    return Channel(platform, "platform", chat="")


@dataclass(frozen=True)
class Preferences:
    channel: Channel  # as stored, if it is
    channel_id: int | None
    own: Mapping[str, Any]
    scopes: tuple[Mapping[str, Any], ...]  # its own and those it inherits from, the nearest first
    defaults: Mapping[str, str]  # the operator's
    earlier_defaults: list[Any]
    removed_at: int | None  # when the bot was removed from here

    @classmethod
    def load(
        cls, store: Store, channel: Channel, defaults: Mapping[str, str] | None = None
    ) -> "Preferences":
        nearest_first = channel.id, channel.parent, server_scope(channel).id
        names = [name for name in dict.fromkeys(nearest_first) if name]
        root = platform_scope(channel.platform).id
        found = store.channels.find(channel.platform, [*names, root])
        own = found.get(channel.id)
        if own and own.channel.parent and not channel.parent:  # the adapter could not tell
            return cls.load(store, own.channel, defaults)
        defaults = dict(defaults or {})
        if channel.private:
            defaults["mode"] = Mode.ALWAYS
        if channel.encrypted or (own and own.channel.encrypted):
            defaults["fetch"] = "off"  # a visit tells the site what was said there
        return cls(
            own.channel if own else channel,
            own.id if own else None,
            own.settings if own else {},
            tuple(found[name].settings for name in names if name in found),
            defaults,
            found[root].settings.get(EARLIER_MODES, []) if root in found else [],
            max((scope.removed_at or 0 for scope in found.values()), default=0) or None,
        )

    def __getitem__(self, name: str) -> str:
        return next((scope[name] for scope in self.scopes if name in scope), self.default(name))

    def default(self, name: str) -> str:
        return self.defaults.get(name) or SETTINGS[name].default

    def is_set(self, name: str) -> bool:
        """Here, or on a scope that it inherits from."""
        return any(name in scope for scope in self.scopes)

    @property
    def mode(self) -> Mode:
        return Mode(self["mode"])

    @property
    def window(self) -> int:
        return period(self["window"]) or FOREVER

    @property
    def headlines(self) -> bool:
        return self["headlines"] == "on"

    @property
    def fetch(self) -> bool:
        return self["fetch"] == "on"

    @cached_property
    def ignore_list(self) -> dict[str, bool]:
        return _ignore_list(self.scopes)

    def entries(self, *, ignored: bool) -> str:
        """Those of the list that are ignored, or else those that are let back in."""
        return ", ".join(sorted(entry for entry, on in self.ignore_list.items() if on == ignored))

    def ignores(self, url: str) -> bool:
        return is_ignored(url, self.ignore_list)

    def was_off(self, at: int, *, by_default_too: bool) -> bool:
        """Whether posts from then must not be stored, however late they arrive."""
        for scope in self.scopes:
            if mode := _mode_at(scope.get(EARLIER_MODES, []), at, scope.get("mode")):
                return mode == Mode.OFF
        default = _mode_at(self.earlier_defaults, at, None) or self.defaults.get("mode")
        return by_default_too and default == Mode.OFF and not self.channel.private


def _ignore_list(scopes: Sequence[Mapping[str, Any]]) -> dict[str, bool]:
    """Where several scopes list one entry, the nearest decides."""
    return {e: on for scope in reversed(scopes) for e, on in scope.get(IGNORE, {}).items()}


def _mode_at(earlier: list[Any], at: int, current: str | None) -> str | None:
    return next((mode for until, mode in earlier if at < until), current)


@contextmanager
def editing(store: Store, scope: Channel) -> Iterator[dict[str, Any]]:
    """What is set on one scope, to be changed in place."""
    scope_id = store.channels.save(scope)
    settings = store.channels.find(scope.platform, [scope.id])[scope.id].settings
    yield settings
    store.channels.set_settings(scope_id, settings)


def change(store: Store, scope: Channel, name: str, value: str, at: int) -> None:
    """Set one parsed value on one scope."""
    with editing(store, scope) as settings:
        if name == "mode" and settings.get("mode", INHERIT) != value:
            earlier = [*settings.get(EARLIER_MODES, []), [at, settings.get("mode")]]
            settings[EARLIER_MODES] = earlier[-MODES_REMEMBERED:]
        if value == INHERIT:
            settings.pop(name, None)
        else:
            settings[name] = value


def set_preset(store: Store, scope: Channel, preset: str, at: int) -> None:
    for name, value in PRESETS[preset].items():
        change(store, scope, name, value or INHERIT, at)
        prefs = Preferences.load(store, scope)
        if value is None and prefs[name] != prefs.default(name):  # a wider scope says otherwise
            change(store, scope, name, prefs.default(name), at)


def set_ignored(store: Store, scope: Channel, entries: Sequence[str], ignored: bool) -> None:
    """All of them or, after a refusal, none."""
    prefs = Preferences.load(store, scope)
    inherited = _ignore_list(prefs.scopes[1:] if prefs.channel_id else prefs.scopes)
    with editing(store, scope) as settings:
        own = settings.pop(IGNORE, {})
        size_before = len(own)
        for entry in entries:
            url = f"http://{entry}"
            if not (ignored or own.get(entry) or is_ignored(url, inherited | own)):
                raise Refusal(words.NOT_IGNORED(site=foreign(entry)))
            own.pop(entry, None)
            if ignored or is_ignored(url, inherited | own):
                own[entry] = ignored
            if len(own) > max(MAX_ENTRIES, size_before):
                raise Refusal(words.TOO_MANY_IGNORED(count=MAX_ENTRIES))
        settings.update({IGNORE: own} if own else {})
