"""Takes erased posts out of the lists that the bot has sent."""

from collections.abc import Callable
from contextlib import suppress

from bot.chat import lists
from bot.chat.answering.deliver import withdraw
from bot.chat.commands import digest
from bot.chat.commands.call import no_row
from bot.chat.commands.dispatch import Dispatcher
from bot.chat.core import Core
from bot.model import Author, Channel, Command
from bot.ports import Platform, Refused, TryLater
from bot.records import SentList
from bot.runtime.retry import pause_after
from bot.runtime.tasks import Tasks, contained
from bot.store import Store
from bot.wording.voice import Voice


class ListCorrector:
    def __init__(self, core: Core, platform: Platform, dispatcher: Dispatcher) -> None:
        self._core = core
        self._platform = platform
        self._dispatcher = dispatcher
        self.tasks = Tasks()

    async def sweep(self, serves: Callable[[Channel], bool]) -> None:
        """One list of each chat at a time."""
        for channel, sent in await self._core.db.read(_due, self._platform.name):
            if not self.tasks.count(channel.chat_name) and serves(channel):
                work = contained(self._correct(channel, sent), "correct a list")
                self.tasks.start(work, chat=channel.chat_name)

    async def _correct(self, channel: Channel, sent: SentList) -> None:
        db = self._core.db
        try:
            with suppress(Refused):
                if listed := await self._show_again(channel, sent):
                    await db.write_progress(channel, self._dispatcher.note_list, sent, listed)
                    return
            await db.write_progress(channel, lists.forget_list, sent)
        except TryLater as error:
            await self._core.clock.sleep(pause_after(5, error.seconds))

    async def _show_again(self, channel: Channel, sent: SentList) -> lists.PostList | None:
        """None if it was deleted instead."""
        can_edit = sent.request and not self._platform.keeps_first_text
        result = await self._made_again(channel, sent) if can_edit else None
        if isinstance(result, lists.PostList):
            await self._platform.edit(channel, sent.message_id, result)
            return result
        prefs = await self._core.db.read(self._core.preferences, channel)
        await withdraw(self._platform, channel, Voice(prefs["language"]), sent.message_id)
        return None

    async def _made_again(self, channel: Channel, sent: SentList) -> object:
        if sent.request.startswith(digest.REQUEST):
            start, end = map(int, sent.request.split()[1:])
            return await digest.digest_of(self._core, self._platform, channel, start, end)
        reader = Author(sent.reader_id or "", "")
        command = Command(channel, reader, "stories", sent.request, self._core.clock.now())
        return await self._dispatcher.result_of(command, no_row)


def _due(store: Store, platform: str) -> list[tuple[Channel, SentList]]:
    def channel_of(sent: SentList) -> Channel:
        bare = Channel(platform, sent.channel, sent.chat)
        return stored.channel if (stored := store.channels.get(bare)) else bare

    return [(channel_of(sent), sent) for sent in store.lists.due(platform)]
