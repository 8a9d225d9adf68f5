"""Finding one's way in and out at the terminal."""


async def test_quit_ends_the_chat(dejalink):
    lines = "ana: https://a.example/?fbclid=x\n/quit\nana: https://b.example/?fbclid=x\n"
    done = await dejalink.cli("chat", stdin=lines)
    assert done.returncode == 0 and "a.example" in done.stdout and "b.example" not in done.stdout


async def test_no_commands_description_is_cut_short(dejalink):
    listed = (await dejalink.cli("--help")).stdout.partition("Commands:\n")[2].splitlines()
    assert len(listed) >= 8
    assert all(row.endswith(".") and not row.endswith("...") for row in listed)
