"""What a member may do in a channel, by the steps that Discord's documentation lists."""

ADMINISTRATOR, MANAGE_CHANNELS, MANAGE_SERVER, REACT = 1 << 3, 1 << 4, 1 << 5, 1 << 6
BAN_MEMBERS, VIEW_AUDIT_LOG = 1 << 2, 1 << 7
VIEW, SEND, MANAGE_MESSAGES, EMBED, HISTORY = 1 << 10, 1 << 11, 1 << 13, 1 << 14, 1 << 16
CONNECT, SEND_IN_THREADS = 1 << 20, 1 << 38
EVERYTHING = (1 << 53) - 1
MEMBER = VIEW | SEND | HISTORY | SEND_IN_THREADS | EMBED | REACT | CONNECT  # in a new server

ROLE, PERSON = 0, 1  # whom an overwrite is for


def permissions_of(member, held, guild, roles, overwrites):
    """`held`: the member's roles. `roles`: id to bits. `overwrites`: id to (kind, allow, deny).

    The role that everyone has bears the server's id.
    """
    bits = 0
    for role in (guild, *held):
        bits |= roles[role]
    if bits & ADMINISTRATOR:
        return EVERYTHING
    for step in ([guild], held, [member]):
        applying = [overwrites[id] for id in step if id in overwrites]
        for _, _, deny in applying:
            bits &= ~deny
        for _, allow, _ in applying:
            bits |= allow
    return bits if bits & VIEW else 0
