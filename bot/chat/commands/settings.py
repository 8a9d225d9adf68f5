"""/settings: shown to all, changed by admins."""

from bot.chat.preferences import (
    CHOICES,
    INHERIT,
    NAMES,
    Mode,
    Preferences,
    change,
    host_of,
    period,
    server_scope,
)
from bot.chat.service import Service
from bot.links import LinkError, Rules
from bot.model import Request, UserError
from bot.text import Reply, code, foreign, line

MODES = {
    Mode.AUTO: "I answer when I cleaned a link or found a repeat",
    Mode.ALWAYS: "I answer every link",
    Mode.REPEATS: "I answer only repeats",
    Mode.OFF: "I store nothing and answer nothing",
}


async def run(service: Service, request: Request) -> Reply:
    core = service.core
    words = request.argument.lower().split()
    scope, allowed, where = request.channel, request.admin, "here"
    if words[:1] == ["server"] and request.server_admin is not None:
        words.pop(0)
        scope, allowed, where = server_scope(scope), request.server_admin, "for this server"

    heading = f"Settings {where}"
    if words:
        if not allowed:
            raise UserError(f"Only an admin can change the settings {where}.")
        name, value = words[0], _checked(words[0], " ".join(words[1:]), core.rules)
        await core.db.write(scope, change, scope, name, value, request.at)
        heading = f"Saved. {heading}"
    return _show(heading, await core.db.read(Preferences.load, scope, core.default_mode))


def _checked(name: str, value: str, rules: Rules) -> str:
    if name not in NAMES:
        raise UserError(f"There is no such setting. The settings are {_either(NAMES, 'and')}.")
    if name in ("ignore", "unignore"):
        try:
            return host_of(rules.clean(value.removeprefix("*.")).url).removeprefix("www.")
        except LinkError:
            raise UserError(f"{name} takes one domain name, or a link to it.") from None
    if name == "window":
        if value != INHERIT and not period(value):
            raise UserError("window can be a length such as 12h, 7d or 4w, forever, or default.")
    elif value not in (choices := (*CHOICES[name], INHERIT)):
        raise UserError(f"{name} can be {_either(choices, 'or')}.")
    return value


def _either(words: tuple[str, ...], conjunction: str) -> str:
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}"


def _show(heading: str, prefs: Preferences) -> Reply:
    def switch(name: str, on: bool, does: str) -> tuple[str, str]:
        return (f"{name} on", f"I {does}") if on else (f"{name} off", f"I don't {does}")

    rows = (
        (f"mode {prefs.mode}", MODES[prefs.mode]),
        (f"window {prefs.window_name}", "how far back a repeat counts"),
        switch("headlines", prefs.headlines, "match stories by headline"),
        switch("fetch", prefs.fetch, "read pages and follow shorteners"),
    )
    return Reply(
        (
            line(heading),
            *(line(code(setting), f" · {meaning}") for setting, meaning in rows),
            line(code("ignore"), " · ", foreign(", ".join(prefs.ignored) or "no domains", 600)),
            line("Admins change one with ", code("/settings NAME VALUE"), "."),
        )
    )
