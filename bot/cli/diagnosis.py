"""The checks of `dejalink doctor`. One that fails does not stop those that can still run."""

import asyncio
from collections.abc import Iterator

import click

from bot import silence
from bot.app import has_matrix_extra, platforms
from bot.chat.preferences import Mode
from bot.environment import command_line, configured_rules, needs_extra, read_sources
from bot.errors import UserError
from bot.model import Finding
from bot.ports import Platform
from bot.runtime.logs import start_logging
from bot.settings import VARIABLES, Settings, load_settings, unknown_variables
from bot.store import StoreUnavailable
from storage.database import open_snapshot
from storage.examining import examine
from storage.sharing import is_running


def findings() -> Iterator[Finding]:
    environment: dict[str, str] = {}
    settings = None
    try:
        sources = read_sources()
        environment = {name: value for name, (value, _) in sources.items()}
        yield from _origins(sources)
        settings = load_settings(environment)
    except UserError as error:
        yield Finding("Settings", False, str(error))
    else:
        yield Finding("Settings", True, f"the default mode is {settings.default_mode}")
        yield from without_network(environment, settings)

    try:
        configured_rules(environment)
    except UserError as error:
        yield Finding("Rules", False, str(error))
    else:
        extra = environment.get("DEJALINK_RULES")
        yield Finding("Rules", True, f"built in, and {extra}" if extra else "built in")

    if settings:
        configured = platforms(settings)
        yield from _database(settings, [platform.name for platform in configured])
        if configured and settings.database_url.startswith("sqlite"):
            start = f"not running. To start it: {command_line('run')}"
            yield Finding(
                "The bot", True, "running" if is_running(settings.database_url) else start
            )
        start_logging(settings.secrets)
        for platform in configured:
            yield from asyncio.run(examine_platform(platform))


def without_network(environment: dict[str, str], settings: Settings) -> Iterator[Finding]:
    """`run` warns of these too. It meets faults of the rules and database by opening them."""
    for advice in unknown_variables(environment):
        yield Finding("Settings", False, advice)
    if settings.default_mode == Mode.OFF:
        detail = "DEJALINK_DEFAULT_MODE is off, so a channel is silent until an admin sets a mode."
        yield Finding("Settings", True, detail)
    if settings.matrix_secret and not has_matrix_extra():
        yield Finding("Matrix", False, needs_extra("matrix"))
    if not settings.has_account:
        detail = (
            f"No token is set. Run {command_line('setup')}, or set TELEGRAM_BOT_TOKEN (from "
            "@BotFather), DISCORD_BOT_TOKEN, or MATRIX_HOMESERVER, MATRIX_USER and MATRIX_PASSWORD."
        )
        yield Finding("Tokens", False, detail)


def _origins(sources: dict[str, tuple[str, str]]) -> Iterator[Finding]:
    """Names only: a value may be a secret, also one that was put under the wrong name."""
    names: dict[str, list[str]] = {}
    for name in (*VARIABLES, "SSL_CERT_FILE"):
        if name in sources:
            names.setdefault(sources[name][1], []).append(name)
    return (Finding(f"From {source}", True, ", ".join(each)) for source, each in names.items())


async def examine_platform(platform: Platform) -> list[Finding]:
    try:
        return await platform.doctor()
    finally:
        await platform.close()


def _database(settings: Settings, names: list[str]) -> Iterator[Finding]:
    allowed = settings.allowed_chats
    try:
        yield Finding("Database", True, examine(settings.database_url))
        with open_snapshot(settings.database_url, missing_ok=True) as store, store.reading():
            for name in names:
                yield from silence.unserved(store, name, allowed, settings.names_an_owner(name))
            yield from silence.chosen(store, allowed)
    except (UserError, StoreUnavailable) as error:
        yield Finding("Database", False, str(error))


def show(finding: Finding) -> None:
    mark = click.style("ok ", fg="green") if finding.ok else click.style("FIX", fg="red")
    click.echo(f"{mark} {finding.subject}: {finding.detail}")
