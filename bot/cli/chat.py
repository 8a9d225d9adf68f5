import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from bot.cli.streams import input_lines


@click.command("chat")
def command() -> None:
    """A channel in the terminal. Lines are `name: text` or `text`, typed or piped."""
    from adapters.terminal.platform import TerminalPlatform
    from bot.chat.core import Core
    from bot.chat.inbox.serving import open_inbox
    from bot.cli.opening import with_core

    async def chat(core: Core) -> None:
        terminal = TerminalPlatform(lines, sys.stdout, typed=sys.stdin.isatty())
        async with open_inbox(core, terminal) as inbox:
            await terminal.run(inbox)

    with _lines() as lines:
        with_core(chat)


@contextmanager
def _lines() -> Iterator[Iterator[str]]:
    """In a terminal, with the arrow keys for editing and for earlier lines."""
    if sys.platform == "win32" or not (sys.stdin.isatty() and sys.stdout.isatty()):
        yield input_lines()  # the Windows console has those keys by itself
        return
    import termios

    with suppress(ImportError):
        import readline  # noqa: F401 - importing it is what gives `input` those keys

    # Ctrl-C ends the program while another thread is reading, and so has echo switched off.
    modes = termios.tcgetattr(sys.stdin)
    try:
        yield _typed()
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, modes)


def _typed() -> Iterator[str]:
    with suppress(EOFError):
        while True:
            yield input().encode(errors="replace").decode() + "\n"
