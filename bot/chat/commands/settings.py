"""/settings: shown to all, changed by admins, by typing or with the panel's buttons."""

from collections.abc import Callable

from bot.chat.commands.panel import Panel
from bot.chat.core import Core
from bot.chat.preferences import Preferences
from bot.chat.preferences.ignoring import entry_for
from bot.chat.preferences.inheritance import IGNORE, change, server_scope, set_ignored
from bot.chat.preferences.table import INHERIT, SETTINGS
from bot.model import Channel, Request
from bot.ports import Ability, Extras
from bot.text import Reply, code, foreign
from bot.wording import settings as words
from bot.wording.phrases import Listing, Phrase, Refusal
from bot.wording.voice import Voice

UNIGNORE = "unignore"


def names() -> list[str]:
    return [*SETTINGS, IGNORE, UNIGNORE]


def values_of(name: str) -> list[str]:
    return [*map(str, SETTINGS[name].choices), INHERIT] if name in SETTINGS else []


def parse(typed: str) -> dict[str, str | bool]:
    parts = typed.split()
    server = bool(parts) and parts[0].lower() == "server"
    name, *value = parts[server:] or [""]
    return {"server": server, "name": name, "value": " ".join(value)}


async def settings(
    core: Core,
    extras: Extras,
    request: Request,
    voice_after: Callable[[Preferences], Voice],
    name: str = "",
    value: str = "",
    server: bool = False,
) -> Reply:
    name, value, server = (
        name.strip().lower(),
        value.strip(),
        server and request.server_admin is not None,
    )
    scope = server_scope(request.channel) if server else request.channel
    if (name or value) and name not in names():
        raise Refusal(words.NO_SUCH_SETTING(names=Listing([*map(code, names())], "and")))
    # Even a press that only turns a page would change the panel under an admin's hands.
    may_change = request.server_admin if server else request.admin
    if (value or request.pressed) and not may_change:
        raise Refusal(words.ONLY_ADMINS)

    advice: list[Phrase] = []
    if value and name in SETTINGS:
        advice = await _change(core, extras, request, scope, name, value)
    elif value:
        await _change_ignored(core, request, scope, value, ignored=name == IGNORE)

    prefs = await core.db.read(core.preferences, scope)
    here = await core.db.read(core.preferences, request.channel) if server else prefs
    panel = Panel(prefs, request, voice_after(here), extras.abilities(None), server)
    name = IGNORE if name == UNIGNORE else name
    if value:
        return panel.after_change(name, advice)
    return panel.of_one(name) if name else panel.of_all()


async def _change(
    core: Core, extras: Extras, request: Request, scope: Channel, name: str, typed: str
) -> list[Phrase]:
    """Return what the admin should know about the new value."""
    setting = SETTINGS[name]
    value = INHERIT if typed.lower() == INHERIT else setting.parse(typed)
    if value is None:
        values = Listing([*map(code, values_of(name))], "or")
        raise Refusal(words.CAN_BE(name=code(name), values=values))
    choice = setting.choice(value)
    needs = choice.needs or Ability(0)
    if needs not in extras.abilities(None):
        raise Refusal(words.NOT_ON_THIS_PLATFORM(setting=code(f"{name} {value}")))
    await core.db.write(scope, change, scope, name, value, request.at)
    is_lacking = needs not in extras.abilities(request.channel)
    return (
        [choice.advice, *([words.NOT_ALLOWED_YET] if is_lacking else [])] if choice.advice else []
    )


async def _change_ignored(
    core: Core, request: Request, scope: Channel, typed: str, *, ignored: bool
) -> None:
    entries = []
    for word in typed.replace(",", " ").split():
        if not (entry := entry_for(word, core.rules)):
            raise Refusal(words.NOT_A_SITE(text=foreign(word)))
        entries.append(entry)
    await core.db.write(scope, set_ignored, scope, entries, ignored)
