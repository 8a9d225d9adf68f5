"""Recomputes identities and keys from stored facts, offline, so that new rules lose no history."""

from collections.abc import Callable

from bot.links import Rules
from bot.runtime.database import Database
from bot.store import Store
from bot.stories import version
from bot.stories.keys import derive

# Holds the fingerprint that stored keys follow; during a rebuild, also how far it has come.
NOTE = "keys"
BATCH = 500


def _fingerprint(rules: Rules) -> str:
    return f"{rules.fingerprint}/{version.fingerprint()}"


def is_current(store: Store, rules: Rules) -> bool:
    return store.notes.get(NOTE) == _fingerprint(rules)


async def rebuild(db: Database, rules: Rules, advance: Callable[[int], object]) -> int:
    """Return how many sightings changed. One that was interrupted goes on where it stopped."""
    changed = 0
    while True:
        seen, changed_now = await db.write(None, _next_batch, rules)
        changed += changed_now
        advance(seen)
        if seen < BATCH:
            return changed


def _next_batch(store: Store, rules: Rules) -> tuple[int, int]:
    fingerprint = _fingerprint(rules)
    begun_for, _, after = (store.notes.get(NOTE) or "").partition(" after ")
    copies = store.sightings.batch(int(after or 0) if begun_for == fingerprint else 0, BATCH)
    changed = 0
    for copy in copies:
        new = derive(copy.sighting, rules)
        if new and new != copy.sighting:  # a link that the new rules refuse stays as it is
            store.sightings.replace(copy, new)
            changed += 1
    more = len(copies) == BATCH
    store.notes.put(NOTE, f"{fingerprint} after {copies[-1].id}" if more else fingerprint)
    return len(copies), changed
