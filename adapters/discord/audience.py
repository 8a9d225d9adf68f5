"""Works out whether all who can see one channel can read another.

The bot is not told which member holds which role, so the answer has to hold for every mixture of
roles. Threads are not here: they have the permissions of their channel.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations_with_replacement
from typing import NamedTuple

VIEW, HISTORY, CONNECT = 1 << 10, 1 << 16, 1 << 20
READING = VIEW | HISTORY | CONNECT  # the only permissions that bear on it


class Overwrite(NamedTuple):
    allow: int = 0
    deny: int = 0

    def applied_to(self, permissions: int) -> int:
        return permissions & ~self.deny | self.allow

    def beside(self, other: "Overwrite") -> "Overwrite":
        return Overwrite(self.allow | other.allow, self.deny | other.deny)


_NONE = Overwrite()


@dataclass(frozen=True, slots=True)
class ChannelRules:
    needs: int  # to read an earlier post
    veiled: bool  # age-restricted or marked as a spoiler, so that even its readers must opt in
    everyone: Overwrite
    roles: Mapping[int, Overwrite]
    members: Mapping[int, Overwrite]


class _Holding(NamedTuple):
    """What a role, or being a certain member, means for the two channels."""

    granted: int = 0  # throughout the server
    in_source: Overwrite = _NONE
    in_shown: Overwrite = _NONE


@dataclass(frozen=True, slots=True)
class Layout:
    """A server's permissions. Its mappings are in the order of their ids."""

    everyone: int
    roles: Mapping[int, int]  # without administrators' roles, whose holders read everything
    channels: Mapping[int, ChannelRules]

    def reveals_nothing(self, source_id: int, shown_id: int) -> bool:
        source, shown = self.channels.get(source_id), self.channels.get(shown_id)
        if source is None or shown is None or source.veiled:
            return False
        return self._may_read(source, shown)

    def shows_history(self, channel_id: int) -> bool:
        return self._may_read(self.channels[channel_id], self.channels[channel_id])

    def _may_read(self, source: ChannelRules, shown: ChannelRules) -> bool:
        roles = frozenset(
            _Holding(granted, source.roles.get(id, _NONE), shown.roles.get(id, _NONE))
            for id, granted in self.roles.items()
        )
        members = frozenset(
            _Holding(0, source.members.get(id, _NONE), shown.members.get(id, _NONE))
            for id in (*source.members, *shown.members)
        )
        everyone = _Holding(self.everyone, source.everyone, shown.everyone)
        return _nobody_is_shut_out(source.needs, everyone, roles, members)

    def digest(self) -> str:
        return hashlib.blake2b(repr(self).encode(), digest_size=6).hexdigest()


@lru_cache(maxsize=1024)
def _nobody_is_shut_out(
    needs: int, everyone: _Holding, roles: frozenset[_Holding], members: frozenset[_Holding]
) -> bool:
    """Look for someone who sees the one channel and lacks a permission to read the other.

    Pairs of roles are enough. Of all that such a person holds, at most one role is needed to let
    them in here and one to shut them out there, and dropping the rest changes neither. Taken one
    permission at a time, there are at most 64 kinds of role, however many a server has.
    """
    for needed in (VIEW, HISTORY, CONNECT):
        if not needs & needed:
            continue
        kinds_of_role = {_only(needed, role) for role in (*roles, _Holding())}
        kinds_of_member = {_only(needed, member) for member in (*members, _Holding())}
        for one, other in combinations_with_replacement(kinds_of_role, 2):
            granted = everyone.granted | one.granted | other.granted
            here = everyone.in_shown.applied_to(granted)
            here = one.in_shown.beside(other.in_shown).applied_to(here)
            there = everyone.in_source.applied_to(granted)
            there = one.in_source.beside(other.in_source).applied_to(there)
            for member in kinds_of_member:
                # View Channel alone shows an answer as it arrives.
                sees = member.in_shown.applied_to(here) & VIEW
                if sees and not member.in_source.applied_to(there) & needed:
                    return False
    return True


def _only(needed: int, holding: _Holding) -> _Holding:
    granted, source, shown = holding
    return _Holding(
        granted & (VIEW | needed),
        Overwrite(source.allow & needed, source.deny & needed),
        Overwrite(shown.allow & VIEW, shown.deny & VIEW),
    )
