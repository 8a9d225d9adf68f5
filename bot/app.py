"""The wiring: the one place that joins the core to the database, the web and the platforms."""

import asyncio
import gc
import logging
import signal
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import (
    AbstractContextManager,
    AsyncExitStack,
    asynccontextmanager,
    closing,
    suppress,
)
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec

from bot.chat.core import Core
from bot.chat.preferences.inheritance import change, platform_scope
from bot.chat.privacy import retention
from bot.history import rebuild
from bot.links import Rules
from bot.model import DAY, SECOND, Finding, UserError
from bot.pages.reader import Reader
from bot.runtime.database import Database
from bot.runtime.health import serving_health
from bot.runtime.tasks import Tasks, repeat
from bot.settings import NO_TOKEN, Settings, default_data_folder
from bot.store import Store
from storage import connecting
from storage.database import open_store

log = logging.getLogger(__name__)

TIDY_EVERY = 3600.0
CHECK_RULES_EVERY = 60.0  # a command that was run with other rules rebuilds the keys to its own
REBUILD_BEFORE_SERVING = 3.0  # seconds; a longer rebuild goes on beside the chats
RESTART_AFTER_A_BUG = 60.0

Opener = Callable[[str], AbstractContextManager[Store]]


@dataclass(frozen=True, slots=True)
class Platform:
    name: str
    serve: Callable[[Core], Awaitable[None]]
    diagnose: Callable[[], Coroutine[None, None, list[Finding]]]


def _telegram(settings: Settings, token: str) -> Platform:
    from adapters.telegram.plugin import Config, diagnose, serve

    config = Config(
        token,
        settings.telegram_api_url,
        settings.telegram_webhook_url,
        settings.telegram_webhook_secret,
        settings.telegram_webhook_listen,
    )
    return Platform("telegram", partial(serve, config), partial(diagnose, config))


def _discord(settings: Settings, token: str) -> Platform:
    from adapters.discord.plugin import Config, diagnose, serve

    config = Config(
        token,
        settings.discord_api_url,
        settings.discord_gateway_url,
        settings.discord_shard_count,
        settings.discord_shards,
    )
    return Platform("discord", partial(serve, config), partial(diagnose, config))


def _matrix(settings: Settings, _: str) -> Platform:
    if not (find_spec("nio") and find_spec("vodozemac")):
        return _not_installed("matrix")
    from adapters.matrix.plugin import Config, diagnose, serve

    assert settings.matrix_homeserver and settings.matrix_user
    file = connecting.file_of(connecting.parse(settings.database_url))
    config = Config(
        settings.matrix_homeserver,
        settings.matrix_user,
        file.parent if file else default_data_folder(),
        settings.matrix_password,
        settings.matrix_access_token,
        settings.matrix_inviters,
    )
    return Platform("matrix", partial(serve, config), partial(diagnose, config))


def _not_installed(extra: str) -> Platform:
    """A platform whose library is optional and missing. The others go on without it."""
    advice = f"{extra.title()} needs an extra: pipx install --force '.[{extra}]'"

    async def serve(_: Core) -> None:
        raise UserError(advice)

    async def diagnose() -> list[Finding]:
        return [Finding(extra.title(), False, advice)]

    return Platform(extra, serve, diagnose)


def platforms(settings: Settings) -> list[Platform]:
    """Those with a token. A platform's library is loaded only if it is used."""
    known = (
        (_telegram, settings.telegram_bot_token),
        (_discord, settings.discord_bot_token),
        (_matrix, settings.matrix_secret),
    )
    return [wire(settings, token) for wire, token in known if token]


@asynccontextmanager
async def open_core(
    settings: Settings,
    rules: Rules,
    *,
    rekey: bool = True,
    serving: bool = False,
    opener: Opener = open_store,
) -> AsyncIterator[Core]:
    """With `rekey`, stored keys are first brought in line with the rules."""
    with opener(settings.database_url) as store, closing(Database(store)) as db:
        if rekey:
            await rebuild.follow_the_rules(db, rules)
        async with Reader(
            rules,
            proxy=settings.fetch_proxy,
            allow=settings.fetch_allow,
            language=settings.default_language,
        ) as reader:
            if serving:
                reader.warm()
            yield Core(
                db,
                reader,
                rules,
                settings.default_mode,
                default_language=settings.default_language,
                allowed_chats=settings.allowed_chats,
                retention=settings.retention_days and settings.retention_days * DAY,
            )


async def run(settings: Settings, rules: Rules) -> bool:
    """Serve until SIGTERM or Ctrl-C. False if it ended because no platform could go on."""
    if not platforms(settings):
        raise UserError(NO_TOKEN)
    # The libraries are loaded by now. Going through their objects would stall each full collection.
    gc.freeze()
    serving = asyncio.create_task(_serve_all(settings, rules))
    # On Windows, where the loop has no signal handlers, asyncio.run cancels on Ctrl-C itself.
    with suppress(NotImplementedError):
        for stop in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(stop, serving.cancel)
    try:
        await serving
    except asyncio.CancelledError:
        log.info("Stopped.")
        return True
    return False


async def _serve_all(settings: Settings, rules: Rules) -> None:
    async with AsyncExitStack() as stack:
        core = await stack.enter_async_context(
            open_core(settings, rules, rekey=False, serving=True)
        )
        for platform in platforms(settings):
            core.metrics.connected.labels(platform.name).set(0)
        if settings.health_listen:
            await stack.enter_async_context(serving_health(core, *settings.health_listen))
        periodic = Tasks()
        stack.push_async_callback(periodic.stop)
        await _keep_keys_current(core, periodic)
        periodic.start(
            repeat(core.clock, "erase old data", partial(retention.tidy, core), TIDY_EVERY)
        )
        async with asyncio.TaskGroup() as group:
            for platform in platforms(settings):
                group.create_task(_serve(platform, core))


async def _keep_keys_current(core: Core, periodic: Tasks) -> None:
    """Return once they are, or once the chats have waited long enough."""
    current = asyncio.Event()

    async def follow() -> None:
        await rebuild.follow_the_rules(core.db, core.rules)
        current.set()

    periodic.start(repeat(core.clock, "rebuild the keys", follow, CHECK_RULES_EVERY))
    await core.clock.wait(current, REBUILD_BEFORE_SERVING)


async def _serve(platform: Platform, core: Core) -> None:
    """Whatever happens to one platform, the other goes on."""
    scope = platform_scope(platform.name)
    at = core.clock.now() // SECOND * SECOND  # no later than Telegram's date for the next post
    await core.db.write(scope, change, scope, "mode", core.default_mode, at)
    while True:
        try:
            await platform.serve(core)
        except UserError as error:
            log.error("%s", error)
            return
        except Exception:
            log.exception("The %s adapter failed; it will be started again.", platform.name)
        await core.clock.sleep(RESTART_AFTER_A_BUG)
