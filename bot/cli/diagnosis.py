"""The checks of `dejalink doctor`. One that fails does not stop those that can still run."""

import asyncio
from collections.abc import Iterator

from bot.app import NO_MATRIX_EXTRA, has_matrix_extra, platforms
from bot.environment import configured_rules, read_environment
from bot.model import Finding, UserError
from bot.ports import Platform
from bot.runtime.logs import start_logging
from bot.settings import NO_TOKEN, Settings, load_settings, unknown_variables
from storage.examining import examine


def findings() -> Iterator[Finding]:
    environment: dict[str, str] = {}
    settings = None
    try:
        environment = read_environment()
        settings = load_settings(environment)
    except UserError as error:
        yield Finding("Settings", False, str(error))
    else:
        yield Finding("Settings", True, f"the default mode is {settings.default_mode}")
    for advice in unknown_variables(environment):
        yield Finding("Settings", False, advice)

    try:
        configured_rules(environment)
    except UserError as error:
        yield Finding("Rules", False, str(error))
    else:
        extra = environment.get("DEJALINK_RULES")
        yield Finding("Rules", True, f"built in, and {extra}" if extra else "built in")

    if settings:
        start_logging(settings.secrets)
        yield _database(settings)
        for platform in (configured := platforms(settings)):
            yield from asyncio.run(_examine(platform))
        if settings.matrix_secret and not has_matrix_extra():
            yield Finding("Matrix", False, NO_MATRIX_EXTRA)
        elif not configured:
            yield Finding("Tokens", False, NO_TOKEN)


async def _examine(platform: Platform) -> list[Finding]:
    try:
        return await platform.doctor()
    finally:
        await platform.close()


def _database(settings: Settings) -> Finding:
    try:
        return Finding("Database", True, examine(settings.database_url))
    except UserError as error:
        return Finding("Database", False, str(error))
