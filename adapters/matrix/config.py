"""What the operator sets."""

from dataclasses import dataclass, field
from pathlib import Path


def server_of(user: str) -> str:
    return user.partition(":")[2]


@dataclass(frozen=True, slots=True)
class Config:
    homeserver: str
    user: str
    data_folder: Path
    password: str | None = field(default=None, repr=False)
    access_token: str | None = field(default=None, repr=False)
    inviters: tuple[str, ...] = ()  # users and servers; with none, the bot's own server

    def may_invite(self, user: str) -> bool:
        allowed = {each.lower() for each in self.inviters or [server_of(self.user)]}
        return not allowed.isdisjoint({user.lower(), server_of(user).lower(), "*"})
