"""Recomputes identities and keys from stored facts, offline, so that new rules lose no history.

It works from the newest sighting back, in short transactions, so that a bot can serve meanwhile
and finds recent repeats again first.
"""

import logging
import time
from collections.abc import Callable
from typing import NamedTuple

from bot.chat.core import KEYS_CURSOR, keys_fingerprint
from bot.links import Rules
from bot.model import FOREVER
from bot.runtime.database import LONGEST_TRANSACTION, Database
from bot.store import Store
from bot.stories import keys

log = logging.getLogger(__name__)

BATCH = 250


class _Step(NamedTuple):
    seen: int
    changed: int
    last: bool


def is_current(store: Store, rules: Rules) -> bool:
    return store.cursors.get(KEYS_CURSOR) == keys_fingerprint(rules)


async def follow_the_rules(db: Database, rules: Rules) -> None:
    """Rebuild if the stored keys were made under other rules."""
    if await db.read(is_current, rules):
        return
    if stored := await db.read(lambda store: store.sightings.count()):
        log.info("The rules have changed: updating %s stored links.", f"{stored:,}")
    await rebuild(db, rules, lambda _: None)
    if stored and await db.read(is_current, rules):
        log.info("The stored links are up to date.")


async def rebuild(db: Database, rules: Rules, advance: Callable[[int], object]) -> int:
    """Return how many sightings changed. One that was interrupted goes on where it stopped."""
    changed, begun = 0, False
    while True:
        step = await db.write(None, _next_step, rules, begun)
        changed, begun = changed + step.changed, True
        advance(step.seen)
        if step.last:
            return changed


def _next_step(store: Store, rules: Rules, begun: bool) -> _Step:
    fingerprint = keys_fingerprint(rules)
    begun_for, _, before = (store.cursors.get(KEYS_CURSOR) or "").partition(" before ")
    if begun and begun_for != fingerprint:
        # Starting again would have the two undo each other's work without end.
        log.warning("A process with other rules is rebuilding this database; this one gives way.")
        return _Step(0, 0, last=True)
    if begun and not before:  # another process with the same rules has finished it
        return _Step(0, 0, last=True)

    resumes = begun_for == fingerprint and before
    copies = store.sightings.batch(int(before) if resumes else FOREVER, BATCH)
    seen, changed, deadline = 0, 0, time.perf_counter() + LONGEST_TRANSACTION
    for copy in copies:
        seen += 1
        new = keys.derive(copy.sighting, rules)
        if new and new != copy.sighting:  # a link that the new rules refuse stays as it is
            store.sightings.replace(copy, new)
            changed += 1
        if time.perf_counter() > deadline:
            break
    last = seen == len(copies) < BATCH
    store.cursors.put(
        KEYS_CURSOR, fingerprint if last else f"{fingerprint} before {copies[seen - 1].id}"
    )
    return _Step(seen, changed, last)
