"""Random permissions for a stand-in server, and who could read what in it, by brute force."""

from itertools import combinations

from tests.support.discord_permissions import (
    ADMINISTRATOR,
    CONNECT,
    HISTORY,
    MEMBER,
    PERSON,
    ROLE,
    VIEW,
)
from tests.support.discord_servers import (
    FORUM,
    PRIVATE_THREAD,
    SPOILER_CHANNEL,
    TEXT,
    VOICE,
    own_role,
)

ROLES, PEOPLE = (101, 102, 103, 104), (201, 202)
STRANGER = 203  # has no overwrite of their own


class RandomServer:
    """The bot may do everything in it, so that only the members' permissions are in question."""

    def __init__(self, discord, chance):
        self.discord, self.chance = discord, chance
        self.first = first = discord.room()
        discord.set_role(first, own_role(first.guild), ADMINISTRATOR)
        for role in ROLES:
            discord.set_role(first, role, self._some(0.3))
        text, voice, forum = (discord.room(first, kind) for kind in (TEXT, VOICE, FORUM))
        self.channels = [first, text, voice, forum]
        threads = [discord.thread(first), discord.thread(text, private=True), discord.thread(forum)]
        self.rooms = [first, text, voice, *threads]

    def change(self):
        """One thing that an admin might do."""
        discord, chance, guild = self.discord, self.chance, self.first.guild
        channel, roles = chance.choice(self.channels), self._roles()
        match chance.randrange(10):
            case 0:
                discord.set_role(channel, guild, MEMBER & ~self._some(0.3))
            case 1:
                admin = ADMINISTRATOR if chance.random() < 0.3 else 0
                discord.set_role(channel, chance.choice(ROLES), self._some(0.5) | admin)
            case 2 if roles:
                role = chance.choice(roles)
                for each in self.channels:
                    discord.overwrites[each].pop(role, None)
                discord.set_role(channel, role, None)
            case 3:
                veil = chance.choice([{"nsfw": True}, {"flags": SPOILER_CHANNEL}, {}])
                discord.change(channel, **{"nsfw": False, "flags": 0} | veil)
            case 4:
                discord.overwrites[channel] = dict(discord.overwrites[chance.choice(self.channels)])
                discord.change(channel)
            case _:
                target = chance.choice([guild, guild, *roles, *PEOPLE])
                kind, allow = PERSON if target in PEOPLE else ROLE, self._some(0.35)
                discord.overwrite(channel, target, kind, allow, self._some(0.4) & ~allow)

    def may_cite(self, source, shown_in):
        """Whether nobody, whatever their roles, can see the one room and not read the other."""
        if source == shown_in:
            return True
        fields = self.discord.fields[(source.parent or source).id]
        if source.kind == PRIVATE_THREAD or fields.get("nsfw") or fields.get("flags"):
            return False
        needs = VIEW | HISTORY | (CONNECT if source.kind == VOICE else 0)
        roles, permissions_of = self._roles(), self.discord.permissions_of
        return all(
            permissions_of(person, held, source) & needs == needs
            for person in (*PEOPLE, STRANGER)
            for count in range(len(roles) + 1)
            for held in combinations(roles, count)
            if permissions_of(person, held, shown_in) & VIEW
        )

    def _roles(self):
        return [role for role in ROLES if role in self.discord.roles[self.first.guild]]

    def _some(self, share):
        return sum(bit for bit in (VIEW, HISTORY, CONNECT) if self.chance.random() < share)
