import sys

import click

from bot.cli.streams import input_lines


@click.command("chat")
def command() -> None:
    """A channel in the terminal. Lines are `name: text` or `text`, typed or piped."""
    from adapters.terminal.plugin import chat
    from bot.cli.opening import with_core

    with_core(lambda core: chat(core, input_lines(), sys.stdout, typed=sys.stdin.isatty()))
