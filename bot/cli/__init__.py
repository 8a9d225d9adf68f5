"""The command line. Each command imports what it needs when it runs, so `clean` starts fast."""

import io
import sys

import click

from bot.cli import chat, clean, history, run, service
from bot.environment import read_environment
from bot.errors import UserError

_SIGN_INS = {
    *("TELEGRAM_BOT_TOKEN", "DISCORD_BOT_TOKEN"),
    *("MATRIX_HOMESERVER", "MATRIX_USER", "MATRIX_PASSWORD", "MATRIX_ACCESS_TOKEN"),
}


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="dejalink")
@click.pass_context
def dejalink(context: click.Context) -> None:
    """Cleans links on Telegram, Discord and Matrix, and says when a story was already posted.

    With no command: run if a bot token or a Matrix account is set. Else offer setup or chat in a
    terminal, and chat in a pipe.
    """
    if context.invoked_subcommand:
        return
    if read_environment().keys() & _SIGN_INS:
        context.invoke(run.command)
        return
    from bot.settings import unknown_variables

    for advice in unknown_variables(read_environment()):  # such as a token under a wrong name
        click.echo(f"dejalink: {advice}", err=True)
    if sys.stdin.isatty() and sys.stdout.isatty():
        context.invoke(setup_command, or_chat=True)
    else:
        context.invoke(chat.command)


for command in (
    *(run.command, chat.command, clean.command, service.command),
    *(history.stories, history.import_, history.export, history.rebuild, history.chats),
):
    dejalink.add_command(command)


@dejalink.command("setup", short_help="Ask for a token, check it, save it and start.")
@click.pass_context
def setup_command(context: click.Context, or_chat: bool = False) -> None:
    """Ask for a token or a Matrix account, check it, save it, and start the bot.

    Run it again to add a platform or to replace a token. Other settings are kept.
    """
    from bot.cli.setup import set_up

    if next_command := set_up(or_chat):
        context.invoke(next_command)


@dejalink.command(short_help="Check the set-up, and say what to fix.")
def doctor() -> None:
    """Check the settings, rules, database and each platform, and say how to fix what is wrong."""
    from bot.cli.diagnosis import findings, show

    healthy = True
    for finding in findings():
        show(finding)
        healthy &= finding.ok
    raise SystemExit(int(not healthy))


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # like the input, whatever the locale
    try:
        dejalink()
    except UserError as error:
        click.echo(f"dejalink: {error}", err=True)
        sys.exit(2)
