"""The bot is added to a chat or removed from it, or a member joins."""

from bot.chat.preferences.inheritance import GREETED, editing, server_scope
from bot.model import Channel, Command, HistoryHidden, Post
from bot.records import Member, StoredChat
from bot.store import Store
from bot.wording.languages import language_for


def knows_of_members(store: Store, chat: Channel) -> bool:
    """Whether anything is stored that needs no channel: tombstones, or when someone joined."""
    place = {"platform": chat.platform, "chat": chat.chat}
    return bool(store.tombstones.of_chat(**place) or store.facts.find(Member, **place))


def set_present(store: Store, chat: Channel, removed_at: int | None) -> None:
    known = store.channels.all(chat.platform, chat.chat)
    if chat.encrypted:  # so that the visits that wait to be made again are not
        store.channels.save(chat)
    is_served = store.facts.find(StoredChat, platform=chat.platform, chat=chat.chat, served=True)
    if removed_at and (known or is_served or knows_of_members(store, chat)):
        with editing(store, server_scope(known[0].channel if known else chat)) as settings:
            settings.pop(GREETED, None)  # whoever adds the bot again should hear if it can see
        hide_history(store, HistoryHidden(chat, user_id="", until=removed_at))  # from the bot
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


def hide_history(store: Store, event: HistoryHidden) -> None:
    platform, chat, until = event.channel.platform, event.channel.chat, event.until
    # Some clocks count whole seconds. A post that came before the join is hidden all the same.
    until += bool(store.posts.latest([c.id for c in store.channels.all(platform, chat)], until, 1))
    earlier = store.facts.find(Member, platform=platform, chat=chat, user_id=event.user_id)
    store.facts.put(max([Member(platform, chat, event.user_id, joined_at=until), *earlier]))


def reads_since(store: Store, event: Post | Command, at: int) -> int:
    """The author cannot read what was posted before this. One whose join went unseen reads all."""
    if not event.sees_history:
        return at + 1
    place = {"platform": event.channel.platform, "chat": event.channel.chat}
    return max(
        (m.joined_at for m in store.facts.find(Member, **place, user_id=event.author.id)), default=0
    )
