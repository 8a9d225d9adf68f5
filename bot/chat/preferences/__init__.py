"""A channel's settings: what they can be, and how they are inherited.

Each scope (thread, channel, server, platform) stores only what was set on it, as typed.
"""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from bot.model import DAY, FOREVER, HOUR, Channel, UserError
from bot.store import Store

NAMES = ("mode", "window", "headlines", "fetch", "ignore", "unignore")
INHERIT = "default"
MAX_IGNORED = 200
MODES_REMEMBERED = 100

_PERIOD = re.compile(r"([1-9][0-9]{0,4})([hdw])")
_UNITS = {"h": HOUR, "d": DAY, "w": 7 * DAY}


class Mode(StrEnum):
    AUTO = "auto"
    ALWAYS = "always"
    REPEATS = "repeats"
    OFF = "off"


CHOICES = {"mode": tuple(Mode), "headlines": ("on", "off"), "fetch": ("on", "off")}


def period(text: str) -> int | None:
    """The length of `24h`, `7d`, `2w` or `forever`."""
    if text == "forever":
        return FOREVER
    found = _PERIOD.fullmatch(text)
    return int(found[1]) * _UNITS[found[2]] if found else None


def server_scope(channel: Channel) -> Channel:
    return Channel(channel.platform, f"server:{channel.space}", channel.space)


def platform_scope(platform: str) -> Channel:
    """Remembers when the operator's default mode changed."""
    return Channel(platform, "platform", space="")


@dataclass(frozen=True, slots=True)
class Preferences:
    channel: Channel  # as stored, if it is
    channel_id: int | None
    scopes: tuple[dict[str, Any], ...]  # the nearest first
    earlier_defaults: list[Any]
    default_mode: Mode
    removed_at: int | None  # when the bot was removed from here

    @classmethod
    def load(cls, store: Store, channel: Channel, default_mode: Mode) -> "Preferences":
        names = [name for name in (channel.id, channel.parent, server_scope(channel).id) if name]
        root = platform_scope(channel.platform).id
        found = store.channels.find(channel.platform, [*names, root])
        own = found.get(channel.id)
        return cls(
            own.channel if own else channel,
            own.id if own else None,
            tuple(found[name].settings for name in names if name in found),
            found[root].settings.get("earlier_modes", []) if root in found else [],
            default_mode,
            max((scope.removed_at or 0 for scope in found.values()), default=0) or None,
        )

    def value(self, name: str, default: str) -> str:
        return next((scope[name] for scope in self.scopes if name in scope), default)

    @property
    def mode(self) -> Mode:
        """A private chat always answers, unless it was itself switched off."""
        if self.channel.private:
            return Mode.OFF if self.value("mode", "") == Mode.OFF else Mode.ALWAYS
        return Mode(self.value("mode", self.default_mode))

    @property
    def window_name(self) -> str:
        return self.value("window", "30d")

    @property
    def window(self) -> int:
        return period(self.window_name) or FOREVER

    @property
    def headlines(self) -> bool:
        return self.value("headlines", "on") == "on"

    @property
    def fetch(self) -> bool:
        return self.value("fetch", "on") == "on"

    @property
    def ignored(self) -> list[str]:
        return sorted(domain for domain, ignored in self._domains().items() if ignored)

    def ignores(self, url: str) -> bool:
        """The longest listed domain decides, so a subdomain can be let back in."""
        domains = self._domains()
        host = host_of(url) if domains else ""
        while host and host not in domains:
            host = host.partition(".")[2]
        return domains.get(host, False)

    def _domains(self) -> dict[str, bool]:
        return {
            d: on for scope in reversed(self.scopes) for d, on in scope.get("ignore", {}).items()
        }

    def was_off(self, at: int, *, by_default_too: bool) -> bool:
        """Whether posts from then must not be stored, however late they arrive."""
        for scope in self.scopes:
            if mode := _mode_at(scope.get("earlier_modes", []), at, scope.get("mode")):
                return mode == Mode.OFF
        default = _mode_at(self.earlier_defaults, at, self.default_mode) or self.default_mode
        return by_default_too and default == Mode.OFF and not self.channel.private


def host_of(canonical_url: str) -> str:
    return canonical_url.split("/", 3)[2].rpartition("@")[2].partition(":")[0].rstrip(".")


def _mode_at(earlier: list[Any], at: int, current: str | None) -> str | None:
    return next((mode for until, mode in earlier if at < until), current)


def change(store: Store, scope: Channel, name: str, value: str, at: int) -> None:
    """Set one checked value on one scope."""
    scope_id = store.channels.save(scope)
    settings = store.channels.find(scope.platform, [scope.id])[scope.id].settings
    if name == "mode" and settings.get("mode", INHERIT) != value:
        earlier = [*settings.get("earlier_modes", []), [at, settings.get("mode")]]
        settings["earlier_modes"] = earlier[-MODES_REMEMBERED:]
    if name == "ignore":
        if len(settings.setdefault("ignore", {})) >= MAX_IGNORED:
            raise UserError(f"At most {MAX_IGNORED} domains can be ignored in one place.")
        settings["ignore"][value] = True
    elif name == "unignore":
        settings.setdefault("ignore", {}).pop(value, None)
    elif value == INHERIT:
        settings.pop(name, None)
    else:
        settings[name] = value
    store.channels.set_settings(scope_id, settings)

    if name == "unignore" and Preferences.load(store, scope, Mode.AUTO).ignores(f"http://{value}/"):
        settings["ignore"][value] = False  # overrules a parent scope or a parent domain
        store.channels.set_settings(scope_id, settings)
