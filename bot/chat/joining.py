"""The bot is added to a chat, or removed from it."""

from bot.chat.preferences.inheritance import GREETED, editing, server_scope
from bot.model import Channel
from bot.store import Store
from bot.wording.languages import language_for


def set_present(store: Store, space: Channel, removed_at: int | None) -> None:
    known = store.channels.all(space.platform, space.space)
    if removed_at and (known or store.marks.of_space(space.platform, space.space)):
        with editing(store, server_scope(known[0].channel if known else space)) as settings:
            settings.pop(GREETED, None)  # whoever adds the bot again should hear if it can see
    store.channels.set_removed(space.platform, space.space, removed_at)


def arrive(store: Store, channel: Channel, language: str | None) -> bool:
    """Return whether to greet. Only a chat that is new to the bot takes its language from this."""
    is_new = not store.channels.all(channel.platform, channel.space)
    store.channels.set_removed(channel.platform, channel.space, None)
    with editing(store, server_scope(channel)) as settings:
        if is_new and (tag := language_for(language)):
            settings["language"] = tag
        greeted = settings.get(GREETED, False)
        settings[GREETED] = True
    return not greeted
