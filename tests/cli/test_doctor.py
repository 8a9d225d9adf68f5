"""`doctor` on where settings are from and why a bot is silent, and what `run` shares of it."""

from bot.chat import owners
from bot.chat.preferences.inheritance import change, server_scope, set_ignored
from bot.chat.privacy import tombstones
from bot.model import FOREVER, Channel, whole_chat
from storage.database import open_store
from tests.support.platform import eventually

PRIVATE = {"DEJALINK_ALLOWED_CHATS": ""}


def line_about(subject, done):
    (line,) = [line for line in done.stdout.splitlines() if line[4:].startswith(f"{subject}:")]
    return line


async def test_it_says_where_each_value_is_from_and_shows_no_token(dejalink, telegram):
    saved = dejalink.folder / ".config/dejalink/settings.env"
    saved.parent.mkdir(parents=True)
    saved.write_text("".join(f"{name}={value}\n" for name, value in telegram.env.items()))
    (dejalink.folder / ".env").write_text("DEJALINK_DEFAULT_MODE=always\nOTHER=1\n")
    done = await dejalink.cli("doctor")
    assert "TELEGRAM_BOT_TOKEN" in line_about(f"From {saved}", done)
    assert line_about(f"From {dejalink.folder}/.env", done).endswith(": DEJALINK_DEFAULT_MODE")
    assert "DEJALINK_DATABASE_URL" in line_about("From the environment", done)
    assert done.returncode == 0 and telegram.token not in done.stdout + done.stderr


async def test_it_names_what_people_chose_to_silence(dejalink, telegram):
    news = Channel("telegram", "-1", "-1", title="News")
    with open_store(dejalink.env["DEJALINK_DATABASE_URL"]) as store, store.writing(None):
        owners.decide(store, news, True, 1)
        owners.decide(store, whole_chat("telegram", "-2"), False, 1, "Chess\x1b[2J club")
        change(store, news, "mode", "off", 1)
        set_ignored(store, server_scope(news), ["memes.example"], True)
        for user, until in ("7", FOREVER), ("8", FOREVER), ("9", 5):
            tombstones.put(store, news, tombstones.author(user), until)
    done = await dejalink.cli("doctor", **telegram.env, **PRIVATE, DEJALINK_OWNERS="telegram:7")
    assert 'club" (telegram:-2)' in line_about("Turned away", done)
    assert '"News" (telegram:-1)' in line_about("Mode off", done)
    assert "memes.example" in line_about("Ignored sites", done)
    assert "Opt-outs: 2." in done.stdout
    assert done.returncode == 0 and "\x1b" not in done.stdout


async def test_a_bot_that_serves_no_chat_is_a_fault(dejalink, telegram):
    for settings, advice in (
        (PRIVATE, "no owner"),
        (PRIVATE | {"DEJALINK_OWNERS": "telegram:7"}, "/allow"),
        ({"DEJALINK_ALLOWED_CHATS": "discord:1"}, "DEJALINK_ALLOWED_CHATS"),
    ):
        done = await dejalink.cli("doctor", **telegram.env, **settings)
        assert done.returncode == 1 and advice in line_about("Telegram chats", done)
    assert not dejalink.database.exists()


async def test_run_says_so_too(dejalink, telegram):
    await dejalink.start(**telegram.env, DEJALINK_ALLOWED_CHATS="discord:1")
    await eventually(lambda: "DEJALINK_ALLOWED_CHATS lists none" in dejalink.log)


async def test_run_and_doctor_name_a_token_under_a_wrong_name(dejalink):
    for command in "run", "doctor":
        done = await dejalink.cli(command, TELEGRAM_TOKEN="1:secret")
        said = done.stdout + done.stderr
        assert done.returncode and "mean TELEGRAM_BOT_TOKEN?" in said and "secret" not in said
