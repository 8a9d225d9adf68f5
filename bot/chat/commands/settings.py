"""/settings: shown to all, changed by admins, by typing or with the panel's buttons."""

from bot.chat.answering.scope import leaves_some_out
from bot.chat.commands.call import Call, voice_for
from bot.chat.commands.panel import CLOSE, Panel
from bot.chat.core import Core
from bot.chat.preferences.ignoring import entry_for
from bot.chat.preferences.inheritance import (
    IGNORE,
    UNIGNORE,
    change,
    server_scope,
    set_ignored,
    set_preset,
)
from bot.chat.preferences.table import INHERIT, PRESET, PRESETS, SETTINGS
from bot.model import Channel, Command
from bot.ports import Ability
from bot.text import NOTHING, Message, code, foreign
from bot.wording import settings as words
from bot.wording.phrases import Listing, Phrase, Refusal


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
    core, command, platform = call.core, call.command, call.platform
    name, value = call.text("name").strip().lower(), call.text("value").strip()
    server = call.switch("server") and command.server_admin is not None
    scope = server_scope(command.channel) if server else command.channel
    if (name or value) and name not in names() and not (name == CLOSE and command.pressed):
        raise Refusal(words.NO_SUCH_SETTING(names=Listing([*map(code, names())], "and")))
    # Even a press that only turns a page would change the panel under an admin's hands.
    may_change = command.server_admin if server else command.admin
    if (value or command.pressed) and not may_change:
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
        await _change_ignored(core, command, scope, value, ignored=name == IGNORE)

    prefs = await core.db.read(core.preferences, scope)
    here = await core.db.read(core.preferences, command.channel) if server else prefs
    panel = Panel(
        prefs,
        command,
        voice_for(command, here, platform),
        await _possible(call),
        server,
        await leaves_some_out(core, platform, here),
    )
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
    is_lacking = needs not in call.platform.info(call.command.channel).abilities
    return (
        [choice.advice, *([words.NOT_ALLOWED_YET] if is_lacking else [])] if choice.advice else []
    )


async def _change_ignored(
    core: Core, command: Command, scope: Channel, typed: str, *, ignored: bool
) -> None:
    entries = []
    for word in typed.replace(",", " ").split():
        if not (entry := entry_for(word, core.rules)):
            raise Refusal(words.NOT_A_SITE(text=foreign(word)))
        entries.append(entry)
    await core.db.write(scope, set_ignored, scope, entries, ignored)
