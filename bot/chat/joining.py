"""The bot is added to a chat, or removed from it."""

from bot.chat.preferences.inheritance import GREETED, editing, server_scope
from bot.model import Channel
from bot.store import Store
from bot.wording.languages import language_for


def set_present(store: Store, chat: Channel, removed_at: int | None) -> None:
    known = store.channels.all(chat.platform, chat.chat)
    if removed_at and (known or store.tombstones.of_chat(chat.platform, chat.chat)):
        with editing(store, server_scope(known[0].channel if known else chat)) as settings:
            settings.pop(GREETED, None)  # whoever adds the bot again should hear if it can see
    store.channels.set_removed(chat.platform, chat.chat, removed_at)


def arrive(store: Store, channel: Channel, language: str | None) -> bool:
    """Return whether to greet. Only a chat that is new to the bot takes its language from this."""
    is_new = not store.channels.all(channel.platform, channel.chat)
    store.channels.set_removed(channel.platform, channel.chat, None)
    with editing(store, server_scope(channel)) as settings:
        if is_new and (tag := language_for(language)):
            settings["language"] = tag
        greeted = settings.get(GREETED, False)
        settings[GREETED] = True
    return not greeted
