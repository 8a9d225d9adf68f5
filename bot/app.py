"""The wiring: the one place that joins the core to the database, the web and the platforms."""

import asyncio
import gc
import logging
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import (
    AbstractContextManager,
    AsyncExitStack,
    asynccontextmanager,
    closing,
    suppress,
)
from functools import partial
from importlib.util import find_spec

from bot.chat.core import Core
from bot.chat.inbox.serving import serve
from bot.chat.preferences.inheritance import change, platform_scope
from bot.chat.privacy import retention
from bot.errors import UserError
from bot.history import rebuild
from bot.links import Rules
from bot.model import DAY, SECOND
from bot.pages.reader import Reader
from bot.ports import Platform
from bot.runtime.database import Database
from bot.runtime.health import serving_health
from bot.runtime.tasks import Tasks, repeat
from bot.settings import Settings, default_data_folder
from bot.silence import unserved
from bot.store import Store
from storage import connecting
from storage.database import open_store

log = logging.getLogger(__name__)

TIDY_EVERY = 3600.0
CHECK_RULES_EVERY = 60.0  # a command that was run with other rules rebuilds the keys to its own
REBUILD_BEFORE_SERVING = 3.0  # seconds; a longer rebuild goes on beside the chats

Opener = Callable[[str], AbstractContextManager[Store]]


def platforms(settings: Settings) -> list[Platform]:
    """Those with a token. A platform's library is loaded only if it is used."""
    found: list[Platform] = []
    if settings.telegram_bot_token:
        from adapters.telegram.platform import TelegramPlatform

        found.append(TelegramPlatform(settings))
    if settings.discord_bot_token:
        from adapters.discord.platform import DiscordPlatform

        found.append(DiscordPlatform(settings))
    if settings.matrix_secret and has_matrix_extra():
        from adapters.matrix.platform import MatrixPlatform

        file = connecting.file_of(connecting.parse(settings.database_url))
        found.append(MatrixPlatform(settings, file.parent if file else default_data_folder()))
    return found


def has_matrix_extra() -> bool:
    return bool(find_spec("nio") and find_spec("vodozemac"))


@asynccontextmanager
async def open_core(
    settings: Settings,
    rules: Rules,
    *,
    serving: bool = False,
    opener: Opener = open_store,
) -> AsyncIterator[Core]:
    with opener(settings.database_url) as store, closing(Database(store)) as db:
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
                owners=settings.owners,
                retention=settings.retention_days and settings.retention_days * DAY,
            )


async def run(settings: Settings, rules: Rules) -> bool:
    """Serve until SIGTERM or Ctrl-C. False if it ended because no platform could go on."""
    if not (configured := platforms(settings)):
        return False
    # The libraries are loaded by now. Going through their objects would stall each full collection.
    gc.freeze()
    serving = asyncio.create_task(_serve_all(settings, rules, configured))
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


async def _serve_all(settings: Settings, rules: Rules, configured: list[Platform]) -> None:
    as_the_only_bot = partial(open_store, serving=True)
    async with AsyncExitStack() as stack:
        core = await stack.enter_async_context(
            open_core(settings, rules, serving=True, opener=as_the_only_bot)
        )
        for platform in configured:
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
            for platform in configured:
                group.create_task(_serve(platform, core, settings.names_an_owner(platform.name)))


async def _keep_keys_current(core: Core, periodic: Tasks) -> None:
    """Return once they are, or once the chats have waited long enough."""
    current = asyncio.Event()

    async def follow() -> None:
        await rebuild.follow_the_rules(core.db, core.rules)
        current.set()

    periodic.start(repeat(core.clock, "rebuild the keys", follow, CHECK_RULES_EVERY))
    await core.clock.wait(current, REBUILD_BEFORE_SERVING)


async def _serve(platform: Platform, core: Core, is_owned: bool) -> None:
    """Whatever happens to one platform, the others go on."""
    scope = platform_scope(platform.name)
    at = core.clock.now() // SECOND * SECOND  # no later than Telegram's date for the next post
    await core.db.write(scope, change, scope, "mode", core.default_mode, at)
    for finding in await core.db.read(unserved, platform.name, core.allowed_chats, is_owned):
        if core.allowed_chats is not None:  # or else the door and the adapter print an invitation
            log.warning("%s: %s", finding.subject, finding.detail)
    try:
        await serve(core, platform)
    except UserError as error:
        log.error("%s", error)
