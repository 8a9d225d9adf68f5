import pytest

URL = "https://news.example/a?id=7"
EXCHANGE = f"ana: {URL}&utm_source=x\nben: {URL}&fbclid=y\n"


@pytest.mark.process
async def test_without_a_token_dejalink_is_a_chat_in_the_terminal(dejalink):
    done = await dejalink.cli(stdin=EXCHANGE)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == [
        f"bot: {URL} · trackers removed · new here",
        f"bot: {URL} · trackers removed · Same link as ana's post, moments ago",
    ]


async def test_the_default_database_needs_no_set_up_and_is_kept(dejalink):
    del dejalink.env["DEJALINK_DATABASE_URL"]
    await dejalink.cli("chat", stdin=f"{URL}\n")
    assert "your post" in (await dejalink.cli("chat", stdin=f"see {URL}")).stdout
    assert list(dejalink.folder.rglob("dejalink.db"))


@pytest.mark.process
async def test_answers_are_utf_8_in_any_locale(dejalink):
    done = await dejalink.cli("chat", stdin=f"Аня: {URL}\n{URL}\n", PYTHONIOENCODING="ascii")
    assert "Same link as Аня's post" in done.stdout


async def test_a_link_needs_no_scheme(dejalink):
    lines = "ana: look (v.example/ID?fbclid=a)\nv.example/ID?fbclid=b:c\nis it main.py?\n"
    printed = (await dejalink.cli("chat", stdin=lines)).stdout
    assert "https://v.example/ID " in printed
    assert "ana's post" in printed
    assert dejalink.query("SELECT author_name FROM post") == [("ana",), ("me",)]


async def test_commands(dejalink):
    lines = f"{EXCHANGE}/stories\nana: /forget me\n/check {URL}\n/nonsense\n/quit\n{URL}\n"
    printed = (await dejalink.cli("chat", stdin=lines)).stdout
    for expected in ("posted 2 times", "1 post of yours", "Same link as ben", "send /help"):
        assert expected in printed
    assert dejalink.query("SELECT author_name FROM post") == [("ben",)]
