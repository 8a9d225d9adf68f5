"""`dejalink chats`: which chats the bot serves."""

import re

import click

from bot.chat.core import Core
from bot.cli.opening import with_core, with_snapshot
from bot.environment import command_line, read_sources
from bot.errors import UserError
from bot.records import StoredChat
from bot.store import Store
from bot.text import printable


def list_chats() -> None:
    chats = with_snapshot(lambda core: core.db.read(_known), missing_ok=True)
    click.echo("\n".join(map(_line, chats)) or "No chats yet. Add the bot to a group.")
    if not all(chat.served for chat in chats):
        click.echo(f"To serve one: {command_line('chats', 'allow', 'NAME')}", err=True)
    _tell_of_an_override()


def decide(name: str, *, served: bool) -> None:
    async def change(core: Core) -> StoredChat:
        chat = _named(await core.db.read(_known), name)
        chat = chat._replace(served=served, denied=not served, decided_at=core.clock.now())
        await core.db.write(None, lambda store: store.facts.put(chat))
        return chat

    click.echo(_line(with_core(change, rekey=False)))
    _tell_of_an_override()


def _known(store: Store) -> list[StoredChat]:
    """A chat that was upgraded, imported or served by a setting has only its channels' titles."""
    titles: dict[tuple[str, str], list[str]] = {}
    for channel in (stored.channel for stored in store.channels.all() if stored.channel.chat):
        found = titles.setdefault((channel.platform, channel.chat), [])
        if channel.title and not channel.parent:
            found.append(channel.title)
    chats = {key: StoredChat(*key, served=False) for key in titles}
    chats |= {(chat.platform, chat.chat): chat for chat in store.facts.find(StoredChat)}
    named = (
        chat._replace(title=chat.title or ", ".join(titles.get(key, [])[:3]) or None)
        for key, chat in chats.items()
        if chat.platform != "terminal"  # which is always served
    )
    return sorted(named, key=lambda chat: (not chat.served, not chat.denied, chat[:2]))


def _named(chats: list[StoredChat], name: str) -> StoredChat:
    """An id comes first, as a stranger can give a chat any title. A full one may be new."""
    found = [chat for chat in chats if name in (f"{chat.platform}:{chat.chat}", chat.chat)]
    if not found and re.fullmatch(r"telegram:-?[0-9]+|discord:[0-9]+|matrix:![!-~]{1,254}", name):
        platform, _, chat_id = name.partition(":")
        return StoredChat(platform, chat_id, served=False)
    title = printable(name, 100).casefold()
    found = found or [c for c in chats if c.title and printable(c.title, 100).casefold() == title]
    if not found:
        raise UserError(f'No chat is named "{printable(name, 100)}". See {command_line("chats")}.')
    if len(found) > 1:
        lines = "\n".join(map(_line, found))
        raise UserError(f"Several chats have that name. Give an id:\n{lines}")
    return found[0]


def _line(chat: StoredChat) -> str:
    """The title comes last, so that it cannot pass for an id."""
    state = "served" if chat.served else "denied" if chat.denied else "turned away"
    name = printable(f"{chat.platform}:{chat.chat}", 300)
    return f"{state:<11}  {name:<28}  {printable(chat.title or '', 100)}".rstrip()


def _tell_of_an_override() -> None:
    if setting := read_sources().get("DEJALINK_ALLOWED_CHATS"):
        click.echo(
            f"This has no effect while DEJALINK_ALLOWED_CHATS={setting[0]} is set in {setting[1]}: "
            "that alone says which chats are served.",
            err=True,
        )
