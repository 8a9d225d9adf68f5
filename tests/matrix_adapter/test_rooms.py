"""Times, power and redactions, where another server's word cannot be taken."""

import pytest

from adapters.matrix.membership import may_invite
from adapters.matrix.rooms import Room, dated, parse
from bot.settings import load_settings

HOME = "home.example"
BOT, ANA, FAR = f"@bot:{HOME}", f"@ana:{HOME}", "@eve:far.example"


def event(sender=ANA, kind="m.room.message", **fields):
    return parse({"event_id": "$e", "sender": sender, "type": kind, "content": {}} | fields)


TIMES = {
    "honest": ([(ANA, 110), (FAR, 120), (ANA, 130)], [110, 120, 130]),
    "backdated": ([(FAR, 150), (FAR, 5), (ANA, 160), (FAR, -1)], [150, 150, 160, 160]),
    "before the last sync": ([(FAR, 5)], [100]),
    "in the future": ([(FAR, 10**18), (FAR, 120), (ANA, 130), (FAR, 999)], [130, 130, 130, 200]),
    "no number": ([(FAR, "soon")], [100]),
}


@pytest.mark.parametrize(("claims", "times"), TIMES.values(), ids=TIMES)
def test_another_servers_times_are_held_to_the_order_of_arrival(claims, times):
    events = [event(sender, origin_server_ts=at) for sender, at in claims]
    assert [each.at for each in dated(events, HOME, earliest=100, latest=200)] == times


def room(version, levels=None, **create):
    made = Room("!room", BOT)
    made.apply(
        event(ANA, "m.room.create", state_key="", content={"room_version": version} | create)
    )
    if levels is not None:
        made.apply(event(ANA, "m.room.power_levels", state_key="", content=levels))
    return made


ADMINS = {
    "creator, version 12": (room("12", {}), ANA, True),
    "a second creator": (room("12", {}, additional_creators=[FAR]), FAR, True),
    "a creator who stepped down": (room("11", {"users": {}}), ANA, False),
    "creator, no levels": (room("11"), ANA, True),
    "moderator": (room("11", {"users": {FAR: 50}}), FAR, True),
    "as a string": (room("9", {"users": {FAR: "50"}}), FAR, True),
    "a stricter room": (room("11", {"users": {FAR: 50}, "state_default": 100}), FAR, False),
    "a room that anyone may rename": (room("11", {"state_default": 0}), FAR, False),
    "nonsense": (room("1", {"users": [FAR], "users_default": None}), FAR, False),
}


@pytest.mark.parametrize(("made", "user", "admin"), ADMINS.values(), ids=ADMINS)
def test_admins(made, user, admin):
    assert made.is_admin(user) == admin


def test_a_redaction_is_read_from_the_field_that_the_server_checked():
    both = event(FAR, "m.room.redaction", redacts="$outer", content={"redacts": "$inner"})
    assert [room(version).redacted_in(both) for version in ("10", "11")] == ["$outer", "$inner"]


@pytest.mark.parametrize(
    ("unsigned", "until"),
    [
        ({}, None),
        ({"replaces_state": "$old", "prev_content": {"history_visibility": "shared"}}, None),
        ({"replaces_state": "$old"}, 100),
    ],
)
def test_an_earlier_visibility_that_the_server_does_not_name_counts_as_hidden(unsigned, until):
    made = room("12")
    setting = {"content": {"history_visibility": "shared"}, "origin_server_ts": 100}
    made.apply(event(ANA, "m.room.history_visibility", state_key="", unsigned=unsigned, **setting))
    join = {"content": {"membership": "join"}, "origin_server_ts": 200}
    assert made.hidden_until(event(FAR, "m.room.member", state_key=FAR, **join)) == until


def test_encryption_cannot_be_turned_off():
    made = room("12")
    for content in ({"algorithm": "m.megolm.v1.aes-sha2"}, {}):
        made.apply(event(ANA, "m.room.encryption", state_key="", content=content))
        assert made.encrypted


@pytest.mark.parametrize("named", ["!new\0", "!" + "x" * 300, "#alias:far.example", ["!new"]])
def test_only_a_room_id_names_a_successor(named):
    made = room("12")
    made.apply(event(ANA, "m.room.tombstone", state_key="", content={"replacement_room": named}))
    assert made.successor == ""


@pytest.mark.parametrize(
    ("inviters", "allowed"),
    [("", []), ("Far.example", [FAR]), (f"{FAR},{ANA}", [ANA, FAR]), ("example", [])],
)
def test_inviters_are_users_or_whole_servers(inviters, allowed):
    account = {"MATRIX_HOMESERVER": f"https://{HOME}", "MATRIX_USER": BOT, "MATRIX_PASSWORD": "x"}
    settings = load_settings(account | {"DEJALINK_MATRIX_INVITERS": inviters})
    assert [user for user in (ANA, FAR) if may_invite(settings, user)] == allowed
