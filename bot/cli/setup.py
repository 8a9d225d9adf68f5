"""`dejalink setup`: from a pasted token to a running bot. It saves after the last answer."""

import asyncio
import re
import sys

import click
from prompt_toolkit import PromptSession
from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys

from bot.app import has_matrix_extra, platforms
from bot.cli import chat, run
from bot.cli.diagnosis import examine_platform, show
from bot.cli.service import RESTART, is_installed, own_settings
from bot.environment import (
    command_line,
    needs_extra,
    read_environment,
    read_sources,
    save_settings,
    user_file,
)
from bot.errors import UserError
from bot.model import Finding
from bot.runtime.logs import start_logging
from bot.settings import load_settings
from storage.sharing import is_running

Changes = dict[str, str | None]

TOKENS = {
    "telegram": re.compile(r"(?<!\d)\d+:[\w-]{30,}", re.ASCII),
    "discord": re.compile(r"(?<![\w-])[\w-]{23,}\.[\w-]{6,}\.[\w-]{27,}", re.ASCII),
}
ANYWAY = "anyway"
_MATRIX_ID = re.compile(r"@[!-9;-~]+:((?:[\w-]+\.)*[\w-]+|\[[\da-fA-F:.]+\])(:\d+)?", re.ASCII)
_SIGNS_IN = {
    "Telegram": "TELEGRAM_BOT_TOKEN",
    "Discord": "DISCORD_BOT_TOKEN",
    "Matrix": "MATRIX_USER",
}
_OR_CHAT = "Or press Enter alone, to try it here in a terminal chat."
_WELCOME = """\
To put dejalink in a group, give it an account on one of these:

  Telegram  Send /newbot to https://t.me/BotFather, and copy its whole answer.
  Discord   At https://discord.com/developers/applications, choose
            New Application, then Bot, then Reset Token, and copy the token.
  Matrix    Make an account for the bot. Its id looks like @bot:example.org.
"""


def set_up(or_chat: bool) -> click.Command | None:
    """Return the command to go on with, if any."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UserError("setup needs a terminal. Without one, set the variables in .env.example.")
    click.echo(_WELCOME)
    before = read_environment()
    known = [name for name, variable in _SIGNS_IN.items() if variable in before]
    if known:
        click.echo(f"Already set up: {', '.join(known)}. What you do not replace is kept.")
    enter_alone = _OR_CHAT if or_chat else "Enter alone changes nothing."
    click.echo(f"Paste, then press Enter. {enter_alone}\n")
    try:
        answer = ask("Paste the token or the id")
        if not answer:
            return chat.command if or_chat else None
        changes = _working_account(answer)
    except (KeyboardInterrupt, EOFError):
        click.echo("\nStopped. No setting was changed.")
        sys.exit(130)
    save_settings(changes)
    click.echo(f"Saved in {user_file()}")
    if step := _step_before_starting(changes):
        click.echo(step)
        return None
    click.echo(f"Starting. Ctrl-C stops the bot, and `{command_line('run')}` starts it again.\n")
    return run.command


def _working_account(answer: str) -> Changes:
    platform, changes = _account(answer, {})
    while True:
        first, *others = _findings(platform, changes)
        faults = [finding for finding in (first, *others) if not finding.ok]
        for finding in ([first] if first.ok else []) + faults:
            show(finding)
        if not faults:
            return changes
        click.echo("Put that right, then press Enter to check again. Or paste another token or id.")
        if first.ok:  # it signs in, and some faults can be lived with or pass once it runs
            click.echo(f'To go on as it is, type "{ANYWAY}".')
        # Giving a Matrix id again leads to its password, which is the likely fault.
        answer = ask("Check again", "" if first.ok else changes.get("MATRIX_USER") or "")
        if first.ok and answer == ANYWAY:
            return changes
        if answer:
            platform, changes = _account(answer, changes)


def _account(answer: str, earlier: Changes) -> tuple[str, Changes]:
    """The platform that an answer is for, and its variables."""
    while True:
        for platform, pattern in TOKENS.items():
            if token := pattern.search(answer):
                return platform, {f"{platform.upper()}_BOT_TOKEN": token[0]}
        if user := _MATRIX_ID.fullmatch(answer):
            return "matrix", _matrix_account(user[0], {**read_environment(), **earlier})
        click.echo(
            "That holds no token. Telegram's is digits, a colon and 35 characters. Discord's has\n"
            "two dots, and is not the Client Secret. A Matrix id looks like @bot:example.org."
        )
        answer = ask("Paste the token or the id")


def _matrix_account(user: str, known: Changes) -> Changes:
    if not has_matrix_extra():
        raise UserError(needs_extra("matrix"))
    from adapters.matrix.doctor import find_homeserver

    server = user.partition(":")[2]
    if homeserver := asyncio.run(find_homeserver(server)):
        click.echo(f"Its homeserver is {homeserver}")
    else:
        click.echo(f"{server} did not say where its homeserver is. Your Matrix app shows that.")
        last = known.get("MATRIX_HOMESERVER") if known.get("MATRIX_USER") == user else None
        homeserver = ask("The homeserver's address", last or f"https://{server}")
    return {
        "MATRIX_HOMESERVER": homeserver,
        "MATRIX_USER": user,
        "MATRIX_PASSWORD": ask("The bot's password", secret=True),
        "MATRIX_ACCESS_TOKEN": None,  # it would be used in place of the password
        "DEJALINK_OWNERS": _with_matrix_owner(known.get("DEJALINK_OWNERS") or "", user),
    }


def _with_matrix_owner(listed: str, bot: str) -> str:
    """The answer takes the place of the owner that the question offers. The others stay."""
    owners = re.findall(r"[^,;\s]+", listed)
    offered = next((owner for owner in owners if owner.lower().startswith("matrix:")), "")
    click.echo("The bot joins only the rooms that its owner invites it to.")
    while True:
        user = ask("Your own Matrix id", offered.partition(":")[2])
        if _MATRIX_ID.fullmatch(user) and user != bot:
            return ",".join([*(owner for owner in owners if owner != offered), f"matrix:{user}"])
        click.echo("Give the account that you chat from, in full, such as @ana:example.org.")


def _findings(platform: str, changes: Changes) -> list[Finding]:
    """The doctor's, as if the changes were saved. The first is about signing in."""
    before = read_environment()
    try:
        settings = load_settings({k: v for k, v in {**before, **changes}.items() if v})
        start_logging(settings.secrets)
        (chosen,) = (each for each in platforms(settings) if each.name == platform)
    except UserError as error:
        return [Finding("Settings", False, str(error))]
    if platform == "matrix" and before.get("MATRIX_USER") == settings.matrix_user:
        from adapters.matrix.doctor import rejects_password

        if asyncio.run(rejects_password(settings)):
            return [Finding("Matrix account", False, "The homeserver rejected that password.")]
    return asyncio.run(examine_platform(chosen))


def _step_before_starting(changes: Changes) -> str | None:
    steps = [
        f"But {name} is also set in {source}, which wins. Remove it there."
        for name, (value, source) in read_sources().items()
        if name in changes and value != changes[name]
    ]
    if is_installed():
        steps += [
            f"But the service has {name} from {file}, which wins. Remove it there."
            for name, file in own_settings().items()
            if name in changes
        ]
        steps.append(f"The bot is a service. Restart it: `{RESTART}`.")
    elif is_running(load_settings(read_environment()).database_url):
        steps.append(
            "The bot is already running, and reads its settings only as it starts. "
            f"Stop it, then run `{command_line('run')}`."
        )
    elif steps:
        steps.append(f"Then run `{command_line('run')}`.")
    return "\n".join(steps)


_keys = KeyBindings()


@_keys.add("enter")
@_keys.add("c-j")
def _enter(event: KeyPressEvent) -> None:
    """Not every terminal marks a paste. There, a line break with more behind it is part of one."""
    if any(not isinstance(press.key, Keys) for press in event.key_processor.input_queue):
        event.current_buffer.insert_text(" ")
    else:
        event.current_buffer.validate_and_handle()


def ask(question: str, default: str = "", *, secret: bool = False) -> str:
    """It shows only what can't be a secret."""

    def is_hidden() -> bool:
        text = session.default_buffer.text
        is_plain = re.fullmatch(r"(@|https?://)\S*", text) or ANYWAY.startswith(text)
        return secret or not is_plain or any(token.search(text) for token in TOKENS.values())

    session: PromptSession[str] = PromptSession(
        is_password=Condition(is_hidden), key_bindings=_keys, erase_when_done=True
    )
    answer = session.prompt(f"{question}: ", default=default)
    print(f"{question}: {'********' if answer and is_hidden() else answer}")
    return answer.strip("\r\n") if secret else answer.strip()
