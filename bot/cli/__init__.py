"""The command line. Each command imports what it needs when it runs, so `clean` starts fast."""

import io
import sys

import click

from bot.cli import chat, clean, history, run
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

    With no command: run if a bot token or a Matrix account is set, else chat.
    """
    if context.invoked_subcommand is None:
        has_token = read_environment().keys() & _SIGN_INS
        context.invoke(run.command if has_token else chat.command)


for command in (run.command, chat.command, clean.command):
    dejalink.add_command(command)
for command in (history.stories, history.import_, history.export, history.rebuild):
    dejalink.add_command(command)


@dejalink.command(short_help="Check the set-up, and say what to fix.")
def doctor() -> None:
    """Check the settings, rules, database and each platform, and say how to fix what is wrong."""
    from bot.cli.diagnosis import findings

    healthy = True
    for finding in findings():
        mark = click.style("ok ", fg="green") if finding.ok else click.style("FIX", fg="red")
        click.echo(f"{mark} {finding.subject}: {finding.detail}")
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
