"""`dejalink setup` in a real pseudo-terminal, from an empty home folder."""

import json
import re

import pytest

from tests.support.platform import eventually
from tests.support.process import COMMAND
from tests.support.synapse import PASSWORD
from tests.support.terminal import BOTFATHER, Terminal

pytestmark = pytest.mark.process

FIRST = "Paste the token or the id"
AGAIN = "Check again"
CTRL_C = "\x03"
DISCORD_TOKEN = f"{'M' * 26}.Gabcde.{'x-_9' * 9}"
WRONG_TOKEN = f"4242:{'w' * 35}"
WELL_KNOWN = "https://localhost/.well-known/matrix/client"
OLD = f"# mine\nDEJALINK_DEFAULT_MODE=clean\nTELEGRAM_BOT_TOKEN=4242:{'o' * 35}\n"


class Home:
    """Its environment says only where the stand-ins are."""

    def __init__(self, folder, web, telegram):
        self.folder = folder
        self.file = folder / ".config/dejalink/settings.env"
        self.env = web.env | {"HOME": str(folder), "PATH": "/usr/bin", "HTTPS_PROXY": web.proxy}
        self.env["DEJALINK_TELEGRAM_API_URL"] = telegram.url

    def run(self, *words):
        return Terminal([COMMAND, *words], self.folder, self.env)

    def had(self, settings):
        self.file.parent.mkdir(parents=True)
        self.file.write_text(settings)


@pytest.fixture
def home(tmp_path, web, telegram):
    return Home(tmp_path, web, telegram)


async def first_answer(terminal, platform, room, secret):
    await terminal.shows("To try it, post one link there twice.")
    post = await platform.post(room, "ana", "https://news.example/tides?utm_source=x")
    assert (await platform.answer(room, post)).links[0] == "https://news.example/tides"
    assert secret.encode() not in terminal.raw
    terminal.type(CTRL_C)
    assert await terminal.ended() == 0


async def test_telegram_takes_one_paste_and_one_tap(home, telegram):
    telegram.privacy_mode = True
    async with home.run() as terminal:
        await terminal.answer(FIRST, BOTFATHER.format(telegram.token))
        await terminal.shows("█▀")
        room = await telegram.tap(
            re.search(r"https://t.me/\S+startgroup\S+", terminal.text)[0], "ana"
        )
        await first_answer(terminal, telegram, room, telegram.token)
    assert "FIX" not in terminal.text and "Privacy" not in terminal.text


async def test_discord_waits_for_the_intent(home, discord):
    discord.token, discord.content_intent = DISCORD_TOKEN, False
    home.env |= {name: url for name, url in discord.env.items() if name.endswith("_URL")}
    async with home.run("setup") as terminal:
        await terminal.answer(FIRST, DISCORD_TOKEN)
        await terminal.asks(AGAIN)
        assert f"/developers/applications/{discord.me['id']}/bot" in terminal.text
        discord.content_intent = True
        terminal.type("\r")
        await discord.connected()
        await terminal.shows("/oauth2/authorize")
        await terminal.shows("█▀")
        await first_answer(terminal, discord, await discord.add_bot(), DISCORD_TOKEN)


async def test_matrix_finds_its_server_and_later_takes_no_wrong_password(home, matrix, web):
    web.document(WELL_KNOWN, json.dumps({"m.homeserver": {"base_url": f"{matrix.relay.url}/"}}))
    owner = matrix.server.member("admin")
    async with home.run("setup") as terminal:
        await terminal.answer(FIRST, matrix.user)
        await terminal.answer("password", PASSWORD)
        await terminal.answer("Your own Matrix id", matrix.user)
        await terminal.answer("Your own Matrix id", owner, times=2)
        await matrix.connected()
        await first_answer(terminal, matrix, await matrix.add_bot(), PASSWORD)
    assert f"DEJALINK_OWNERS='matrix:{owner}'" in (saved := home.file.read_text())

    async with home.run("setup") as terminal:
        await terminal.answer(FIRST, matrix.user)
        await terminal.answer("password", "mistyped")
        await terminal.answer("Your own Matrix id", "")
        await terminal.shows("rejected that password")
        await terminal.answer(AGAIN, "")
        await terminal.asks("password", times=2)
        terminal.type(CTRL_C)
        assert await terminal.ended() == 130
    assert home.file.read_text() == saved


@pytest.mark.parametrize("answered", range(5))
async def test_ctrl_c_at_a_question_changes_nothing(home, web, answered):
    home.had(OLD)
    # Anyone on the way could have written an answer that came without TLS.
    web.redirect(WELL_KNOWN, "http://chat.example/client")
    web.document(
        "http://chat.example/client", '{"m.homeserver": {"base_url": "https://a.example"}}'
    )
    steps = [(FIRST, "@bot:localhost"), ("address", ""), ("password", "secret")]
    steps += [("Your own Matrix id", "@ana:localhost"), (AGAIN, "")]
    async with home.run("setup") as terminal:
        for question, answer in steps[:answered]:
            await terminal.answer(question, answer)
        await terminal.asks(steps[answered][0])
        terminal.type(CTRL_C)
        assert await terminal.ended() == 130
    assert terminal.text.endswith("No setting was changed.") and home.file.read_text() == OLD


async def test_a_wrong_paste_and_no_network_change_nothing(home, telegram):
    home.had(OLD)
    async with home.run("setup") as terminal:
        await terminal.answer(FIRST, "some-client-secret")
        await terminal.shows("That holds no token")
        await terminal.answer(FIRST, f"https://api.telegram.org/bot{WRONG_TOKEN}/getMe", times=2)
        await terminal.shows("Get the token again from @BotFather")
        await telegram.close()
        await terminal.answer(AGAIN, telegram.token)
        await terminal.shows("Could not reach Telegram")
        await terminal.answer(AGAIN, "anyway", times=2)  # only for an account that signs in
        await terminal.asks(FIRST, times=3)
        terminal.type(CTRL_C)
        assert await terminal.ended() == 130
    assert home.file.read_text() == OLD
    assert not re.search(rb"client-secret|wwww|stand-in-token", terminal.raw)


async def test_again_it_replaces_a_token_and_says_what_stands_in_the_way(home, telegram):
    home.had(OLD)
    async with home.run("setup") as running:
        await running.asks(FIRST)
        running.type(BOTFATHER.format(telegram.token).replace("\n", "\r") + "\r")  # not marked
        await running.shows("startgroup")
        assert "holds no token" not in running.text
        assert home.file.read_text() == (
            f"# mine\nDEJALINK_DEFAULT_MODE=clean\nTELEGRAM_BOT_TOKEN='{telegram.token}'\n"
        )
        (home.folder / ".env").write_text(f"TELEGRAM_BOT_TOKEN={WRONG_TOKEN}")
        home.env["DEJALINK_ALLOWED_CHATS"] = "*"  # so no invitation makes it an admin
        telegram.privacy_mode = True
        async with home.run("setup") as terminal:
            await terminal.answer(FIRST, telegram.token)
            await terminal.shows("FIX Telegram privacy mode")
            await terminal.answer(AGAIN, "anyway")
            assert await terminal.ended() == 0
    assert f"TELEGRAM_BOT_TOKEN is also set in {home.folder}/.env" in terminal.text
    assert "already running" in terminal.text


async def test_enter_alone_gives_the_terminal_chat(home):
    async with home.run() as terminal:
        await terminal.answer(FIRST, "")
        await terminal.shows(f"{FIRST}:\n")
        terminal.type("https://news.example/a\r")
        await terminal.shows("new here")
    assert not home.file.exists()


async def test_a_pipe_gets_no_questions_and_a_log_no_qr_code(dejalink, telegram):
    assert "new here" in (await dejalink.cli(stdin="https://news.example/a\n")).stdout
    refused = await dejalink.cli("setup")
    assert refused.returncode == 2 and "needs a terminal" in refused.stderr
    await dejalink.start(**telegram.env, DEJALINK_ALLOWED_CHATS="")
    try:
        await eventually(lambda: "startgroup" in dejalink.log)
    finally:
        print(dejalink.process.returncode, dejalink.log)  # shown if it fails
    assert "█" not in dejalink.log


async def test_the_doctor_names_a_permission_that_a_server_withholds(dejalink, discord):
    discord.room()
    permission = discord.hinder()
    discord.room()
    report = (await dejalink.cli("doctor", **discord.env)).stdout
    assert report.count("Discord permissions") == 1 and f"lack {permission}." in report
