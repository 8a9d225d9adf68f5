import logging
import signal
import sys
import time

import click

from bot.errors import DatabaseDown, UserError


@click.command("run")
@click.option(
    "--hold-on-error",
    is_flag=True,
    help="After a wrong setting or token, wait to be stopped. For Docker, which restarts any exit.",
)
def command(hold_on_error: bool) -> None:
    """Serve each platform that has a token."""
    try:
        if _serve():
            return
    except UserError as error:
        click.echo(f"dejalink: {error}", err=True)
        if isinstance(error, DatabaseDown):
            sys.exit(1)  # not 2, after which a supervisor gives up
    if hold_on_error:
        _wait_to_be_stopped()
    sys.exit(2)


def _wait_to_be_stopped() -> None:
    received: list[int] = []
    # The first process of a container ignores any signal that it has no handler for.
    signal.signal(signal.SIGTERM, lambda number, _: received.append(number))
    click.echo("dejalink: Waiting to be stopped. Put this right, then start again.", err=True)
    while not received:
        # Briefly: a signal does not end a sleep if it comes just before it, or to another thread.
        time.sleep(0.2)


def _serve() -> bool:
    """Return whether it ended because it was asked to."""
    if sys.platform == "win32":
        from asyncio import run as run_loop
    else:
        from uvloop import run as run_loop

    from bot.app import run
    from bot.cli.diagnosis import without_network
    from bot.environment import configured_rules, read_environment
    from bot.runtime.logs import start_logging
    from bot.settings import load_settings

    environment = read_environment()
    settings = load_settings(environment)
    start_logging(settings.secrets, timestamps=True)
    for finding in without_network(environment, settings):
        logging.getLogger(__name__).warning("%s", finding.detail)
    # The loop needs the interpreter lock back after each system call, also while a thread is busy.
    sys.setswitchinterval(0.0005)
    return run_loop(run(settings, configured_rules(environment)))
