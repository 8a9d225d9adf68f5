"""Runs all store work on one thread, and waits out database faults."""

import asyncio
import logging
import sys
import threading
import time
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import partial
from itertools import count
from typing import Any, Concatenate, ParamSpec, TypeVar

from bot.environment import command_line
from bot.errors import UserError
from bot.model import Channel
from bot.runtime.limits import Limit, acting_for
from bot.runtime.retry import pause_after
from bot.store import Store, StoreBroken, StoreUnavailable

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")

# No work can be interrupted, so long work is cut into transactions of about this many seconds.
LONGEST_TRANSACTION = 0.025
LONGEST_PAUSE = 5.0  # seconds between attempts during a fault
SCRUB_AGAIN_AFTER = 0.25
COMMAND_GIVES_UP_AFTER = 30.0  # seconds that a command in the terminal waits for a fault to pass

Context = Callable[[], AbstractContextManager[None]]
Work = Callable[Concatenate[Store, P], T]


class Database:
    """Each piece of work takes the store first, and must be safe to run again."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._thread = ThreadPoolExecutor(1, "store")
        self._one_for_each_chat = Limit(per_chat=1, total=sys.maxsize)
        self._closing = threading.Event()
        self._scrubbing: asyncio.Task[None] | None = None
        self._fault: str | None = None  # what work is waiting for
        self._command: asyncio.Task[Any] | None = None  # set by `run_command`
        self._gave_up = False

    @property
    def healthy(self) -> bool:
        return self._fault is None

    @property
    def is_shared(self) -> bool:
        return self._store.is_shared

    async def read(self, work: Work[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._run(self._store.reading, partial(work, self._store, *args, **kwargs))

    async def write(
        self, channel: Channel | None, work: Work[P, T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run in one transaction that locks the channel's chat or, with None, everything."""
        context = partial(self._store.writing, channel)
        return await self._run(context, partial(work, self._store, *args, **kwargs))

    async def write_progress(
        self, channel: Channel, work: Work[P, T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Like `write`, without waiting for the disk: for what is redone if it is lost."""
        context = partial(self._store.writing, channel, False)
        return await self._run(context, partial(work, self._store, *args, **kwargs))

    async def write_each(
        self, channel: Channel | None, work: Callable[[Store, T], R], items: Sequence[T]
    ) -> list[R]:
        """Do the work for each item, in as many transactions as it takes to keep each short."""
        results: list[R] = []

        def some(store: Store) -> list[R]:
            done, deadline = [], time.perf_counter() + LONGEST_TRANSACTION
            for index in range(len(results), len(items)):
                done.append(work(store, items[index]))
                if time.perf_counter() > deadline:
                    break
            return done

        while len(results) < len(items):
            results += await self.write(channel, some)
        return results

    async def scrub(self) -> bool:
        """Return whether deleted rows have left the files. If not, that is finished later."""
        if not (clear := await self.read(lambda store: store.scrub())):
            self.scrub_soon()
        return clear

    def scrub_soon(self) -> None:
        async def keep_trying() -> None:
            await asyncio.sleep(SCRUB_AGAIN_AFTER)
            while not await self.read(lambda store: store.scrub()):
                await asyncio.sleep(SCRUB_AGAIN_AFTER)

        if self._scrubbing is None or self._scrubbing.done():
            with acting_for(""):
                self._scrubbing = asyncio.create_task(keep_trying())

    async def run_command(self, command: Coroutine[Any, Any, T]) -> T:
        """Run a command that a person is waiting for. A fault that does not pass ends it."""
        self._command = task = asyncio.create_task(command)
        try:
            return await task
        except asyncio.CancelledError:
            if self._gave_up:
                raise UserError(f"Cannot use the database: {self._fault}. {_mend()}") from None
            raise

    def close(self) -> None:
        self._closing.set()
        if self._scrubbing:
            self._scrubbing.cancel()
        self._thread.shutdown(cancel_futures=True)

    async def _run(self, context: Context, call: Callable[[], T]) -> T:
        try:
            async with self._one_for_each_chat.slot():
                loop = asyncio.get_running_loop()
                return await loop.run_in_executor(self._thread, self._until_done, context, call)
        except StoreUnavailable:
            # Cancelled, not failed, so that the command's background tasks end without a word.
            if self._command and not self._command.cancelling():
                self._command.cancel()
            raise asyncio.CancelledError from None

    def _until_done(self, context: Context, call: Callable[[], T]) -> T:
        """Retries on the thread itself, so that no later work overtakes."""
        began, failures = time.monotonic(), count(1)
        while not (self._closing.is_set() or self._gave_up):
            try:
                with context():
                    result = call()
            except StoreUnavailable as error:
                self._note_fault(error, waited=time.monotonic() - began)
                self._closing.wait(min(pause_after(next(failures)), LONGEST_PAUSE))
            else:
                if self._fault:
                    log.info("The database is back.")
                self._fault = None
                return result
        raise StoreUnavailable("nobody is waiting for this any more")

    def _note_fault(self, error: StoreUnavailable, waited: float) -> None:
        is_new, self._fault = str(error) != self._fault, str(error)
        broken = isinstance(error, StoreBroken)
        if self._command and (broken or waited >= COMMAND_GIVES_UP_AFTER):
            self._gave_up = True
        elif is_new and broken:
            log.error("The database is broken, and all work waits for it: %s. %s", error, _mend())
        elif is_new:
            log.warning("Waiting for the database: %s", error)


def _mend() -> str:
    return f"Run {command_line('doctor')}."
