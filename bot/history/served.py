"""Which chats are served after an import. The order of the files makes no difference."""

from bot.chat.moving import successor
from bot.model import Channel
from bot.records import StoredChat
from bot.store import Store


def merge(store: Store, new: StoredChat) -> StoredChat:
    """The latest choice wins, and an undated one is the oldest. Return what then holds.

    Turning a chat away is nobody's choice: a bot that starts before its backup is in does that.
    """
    both = [*store.facts.find(StoredChat, platform=new.platform, chat=new.chat), new]
    both.sort(key=lambda c: (c.served or c.denied, c.decided_at or 0, c.denied))
    winner = both[-1]._replace(title=both[-1].title or both[0].title)
    store.facts.put(winner)
    return winner


def serve_imported(store: Store, channel: Channel) -> StoredChat:
    channel = successor(store, channel) or channel
    return merge(store, StoredChat(channel.platform, channel.chat, served=True))
