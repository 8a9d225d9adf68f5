"""Runs all store work on one thread, where spaces take turns, and waits out database faults."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Coroutine, Sequence
from contextlib import AbstractContextManager, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from bot.model import Channel, UserError
from bot.runtime.backoff import Backoff
from bot.runtime.pace import Pace
from bot.runtime.turns import Rota, current_space
from bot.store import Store, StoreBroken, StoreUnavailable

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")

# No work can be interrupted, so long work is cut into transactions of about this many seconds.
LONGEST_TURN = 0.025
# While several chats are at work, each gets this much of a core for reading and answering.
SHARE_OF_CPU = 0.2
CONTESTED_FOR = 2.0  # seconds after the thread last went from one chat's work to another's
REST = 0.005  # seconds between looks, while all waiting work is past its share
SCRUB_AGAIN_AFTER = 0.25
COMMAND_PATIENCE = 30.0  # seconds that a command in the terminal waits for a fault to pass

_MEND = "Run dejalink doctor."


class _Work(NamedTuple):
    context: Callable[[], AbstractContextManager[None]]
    call: Callable[[], Any]
    result: asyncio.Future[Any]
    space: str
    is_paced: bool


class Database:
    """Each piece of work takes the store first, and must be safe to run again."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: Rota[_Work] = Rota()
        self._lock = threading.Lock()  # for `_waiting`
        self._wake: SimpleQueue[None] = SimpleQueue()
        self._pace = Pace(SHARE_OF_CPU)
        self._last_paced = ""  # the space
        self._contested_until = 0.0
        self._closing = threading.Event()
        self._scrubbing: asyncio.Task[None] | None = None
        self._fault: str | None = None  # what work is waiting for
        self._command: asyncio.Task[Any] | None = None  # set by `impatiently`
        self._gave_up = False
        self._thread = threading.Thread(target=self._work_off, name="store", daemon=True)
        self._thread.start()

    @property
    def healthy(self) -> bool:
        return self._fault is None

    @property
    def is_shared(self) -> bool:
        return self._store.is_shared

    async def read(
        self, work: Callable[Concatenate[Store, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        call = partial(work, self._store, *args, **kwargs)
        return await self._queue(self._store.reading, call, is_paced=True)

    async def write(
        self,
        channel: Channel | None,
        work: Callable[Concatenate[Store, P], T],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> T:
        """Run in one transaction that locks the channel's space or, with None, everything.

        It counts against no share: a platform's stream of events may be waiting for it.
        """
        context = partial(self._store.writing, channel)
        return await self._queue(context, partial(work, self._store, *args, **kwargs))

    async def write_paced(
        self,
        channel: Channel,
        work: Callable[Concatenate[Store, P], T],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> T:
        """Like `write`, within the space's share."""
        context = partial(self._store.writing, channel)
        call = partial(work, self._store, *args, **kwargs)
        return await self._queue(context, call, is_paced=True)

    async def write_progress(
        self,
        channel: Channel,
        work: Callable[Concatenate[Store, P], T],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> T:
        """Like `write_paced`, without waiting for the disk: for what is redone if it is lost."""
        context = partial(self._store.writing, channel, False)
        call = partial(work, self._store, *args, **kwargs)
        return await self._queue(context, call, is_paced=True)

    async def write_each(
        self, channel: Channel | None, work: Callable[[Store, T], R], items: Sequence[T]
    ) -> list[R]:
        """Do the work for each item, in as many transactions as it takes to keep each short."""
        results: list[R] = []

        def some(store: Store) -> list[R]:
            done, deadline = [], time.perf_counter() + LONGEST_TURN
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

        async def finish() -> None:
            while not await self.read(lambda store: store.scrub(going_on=True)):
                await asyncio.sleep(SCRUB_AGAIN_AFTER)

        clear = await self.read(lambda store: store.scrub())
        if not clear and (self._scrubbing is None or self._scrubbing.done()):
            self._scrubbing = asyncio.create_task(finish())
        return clear

    async def impatiently(self, command: Coroutine[Any, Any, T]) -> T:
        """Run a command that a person is waiting for. A fault that does not pass ends it."""
        self._command = task = asyncio.create_task(command)
        try:
            return await task
        except asyncio.CancelledError:
            if self._gave_up:
                raise UserError(f"Cannot use the database: {self._fault}. {_MEND}") from None
            raise

    def _queue(
        self,
        context: Callable[[], AbstractContextManager[None]],
        call: Callable[[], T],
        is_paced: bool = False,
    ) -> asyncio.Future[T]:
        result, space = asyncio.get_running_loop().create_future(), current_space()
        with self._lock:
            self._waiting.put(space, _Work(context, call, result, space, is_paced))
        self._wake.put(None)
        return result

    def _work_off(self) -> None:
        while work := self._next():
            began = time.thread_time()
            try:
                report = partial(work.result.set_result, self._until_done(work))
            except Exception as error:
                report = partial(work.result.set_exception, error)
            if work.is_paced and work.space:
                self._charge(work.space, time.thread_time() - began)
            if self._gave_up:
                report = partial(self._abandon, work)
            if not self._closing.is_set():
                work.result.get_loop().call_soon_threadsafe(_if_awaited, work.result, report)

    def _next(self) -> _Work | None:
        while not self._closing.is_set():
            with self._lock:
                if found := self._waiting.take(lambda space: not self._pace.delay(space)):
                    return found[1]
                timeout = REST if self._waiting else None
            with suppress(Empty):
                self._wake.get(timeout=timeout)
        return None

    def _charge(self, space: str, seconds: float) -> None:
        """Turns alone would leave the thread, and so the interpreter lock, never free. But a chat
        that is alone may have all of it."""
        now = time.monotonic()
        if self._last_paced not in ("", space):
            self._contested_until = now + CONTESTED_FOR
        self._last_paced = space
        if now < self._contested_until:
            self._pace.charge(space, seconds)

    def _until_done(self, work: _Work) -> Any:
        """Retries on the thread itself, so that no later work overtakes."""
        backoff, began = Backoff(first=0.05, longest=5.0), time.monotonic()
        while not (work.result.cancelled() or self._closing.is_set() or self._gave_up):
            try:
                with work.context():
                    result = work.call()
            except StoreUnavailable as error:
                self._note_fault(error, waited=time.monotonic() - began)
                self._closing.wait(backoff.next())
            else:
                if self._fault:
                    log.info("The database is back.")
                self._fault = None
                return result
        raise StoreUnavailable("nobody is waiting for this any more")

    def _note_fault(self, error: StoreUnavailable, waited: float) -> None:
        is_new, self._fault = str(error) != self._fault, str(error)
        broken = isinstance(error, StoreBroken)
        if self._command and (broken or waited >= COMMAND_PATIENCE):
            self._gave_up = True
        elif is_new and broken:
            log.error("The database is broken, and all work waits for it: %s. %s", error, _MEND)
        elif is_new:
            log.warning("Waiting for the database: %s", error)

    def _abandon(self, work: _Work) -> None:
        """Cancelled, not failed, so that the command's background tasks end without a word."""
        work.result.cancel()
        if self._command and not self._command.cancelling():
            self._command.cancel()

    def close(self) -> None:
        self._closing.set()
        if self._scrubbing:
            self._scrubbing.cancel()
        self._wake.put(None)
        self._thread.join()


def _if_awaited(result: asyncio.Future[Any], report: Callable[[], None]) -> None:
    if not result.cancelled():
        report()
