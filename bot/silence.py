"""What the database can tell an operator about why the bot says nothing."""

from collections.abc import Collection

from bot.chat.core import EVERY_CHAT
from bot.chat.inbox.door import label
from bot.chat.owners import ownership
from bot.chat.preferences import Mode
from bot.chat.preferences.inheritance import IGNORE
from bot.chat.privacy import tombstones
from bot.environment import command_line
from bot.model import FOREVER, Channel, Finding, whole_chat
from bot.records import StoredChat
from bot.store import Store
from bot.text import printable

MOST_NAMED = 10
_FIRST_OWNER = {
    "telegram": "Open the link that the bot prints when it starts.",
    "matrix": "Set DEJALINK_OWNERS=matrix:@you:example.org, and invite the bot from that account.",
}


def unserved(
    store: Store, platform: str, allowed: Collection[str] | None, is_owned: bool
) -> list[Finding]:
    """A fault, if no chat of the platform is served. `is_owned` is what the settings say."""
    stored = ownership(store, platform)
    if allowed is not None:
        if any(name.partition(":")[0] in (platform, EVERY_CHAT) for name in allowed):
            return []
        detail = "DEJALINK_ALLOWED_CHATS lists none. Add one, or remove that setting."
    elif is_owned or stored.owners or platform not in _FIRST_OWNER:  # Discord names its own
        if stored.served:
            return []
        detail = "None is served yet. As its owner, add the bot to one, or send /allow there."
    else:
        detail = f"The bot has no owner yet. {_FIRST_OWNER[platform]}"
    # Without an owner, the chats from before an upgrade are still served.
    return [Finding(f"{platform.title()} chats", bool(allowed is None and stored.served), detail)]


def chosen(store: Store, allowed: Collection[str] | None) -> list[Finding]:
    """Silence that somebody asked for, which is no fault."""
    scopes = [stored for stored in store.channels.all() if not stored.removed_at]
    strangers = store.facts.find(StoredChat, served=False) if allowed is None else []
    strangers.sort(key=lambda chat: -(chat.decided_at or 0))
    turned_away = [label(whole_chat(c.platform, c.chat), c.title or "") for c in strangers]
    off = [s.channel for s in scopes if s.channel.chat and s.settings.get("mode") == Mode.OFF]
    ignored = [
        f"{printable(site, 100)} in {_name(scope.channel)}"
        for scope in scopes
        for site, is_ignored in scope.settings.get(IGNORE, {}).items()
        if is_ignored
    ]
    allow = command_line("chats", "allow", "NAME")
    found = [
        Finding(subject, True, f"{_some(names)}. {advice}")
        for subject, names, advice in (
            ("Turned away", turned_away, f"To serve one, send /allow there, or run: {allow}"),
            ("Mode off", [*map(_name, off)], "An admin can send /settings mode auto there."),
            ("Ignored sites", ignored, "An admin can send /settings unignore SITE there."),
        )
        if names
    ]
    if opted_out := {
        (each.platform, each.subject)
        for each in store.tombstones.all()
        if each.until == FOREVER and each.subject.startswith(tombstones.author(""))
    }:
        detail = f"{len(opted_out):,}. Their posts are not stored, and so are never repeats."
        found.append(Finding("Opt-outs", True, detail))
    return found


def _name(scope: Channel) -> str:
    return label(whole_chat(scope.platform, scope.id.removeprefix("server:")), scope.title or "")


def _some(names: list[str]) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
