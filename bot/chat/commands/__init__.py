"""The chat commands, written once. Adapters offer them natively and deliver the replies."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass

from bot.chat.commands import backfill, check, forget, settings, stories
from bot.chat.commands.help import about
from bot.chat.service import Service
from bot.model import Post, PostedLink, Request, UserError
from bot.text import Reply, code, say


@dataclass(frozen=True, slots=True)
class Command:
    name: str
    usage: str
    description: str
    handler: Callable[[Service, Request], Awaitable[Reply]]
    slow: bool = False  # it may fetch or read much, so it must not hold up other events


async def _help(service: Service, request: Request) -> Reply:
    return about(request, [(command.usage, command.description) for command in COMMANDS.values()])


COMMANDS = {
    command.name: command
    for command in (
        Command(
            "check",
            "/check LINK",
            "Clean a link and see if it was posted here",
            check.run,
            slow=True,
        ),
        Command(
            "stories",
            "/stories [24h|7d] [words]",
            "The stories posted here, each once",
            stories.run,
            slow=True,
        ),
        Command("settings", "/settings [name value]", "Show or change settings", settings.run),
        Command("forget", "/forget [me|LINK|channel]", "Erase what is stored", forget.run),
        Command("help", "/help", "What this bot does and stores", _help),
    )
}


class Commands:
    def __init__(self, service: Service) -> None:
        self._service = service

    async def run(self, request: Request) -> Reply:
        command = COMMANDS.get(request.command)
        if command is None:
            return say("The commands are ", code(" ".join(f"/{name}" for name in COMMANDS)), ".")
        try:
            return await command.handler(self._service, request)
        except UserError as error:
            return say(str(error))

    async def clean(self, links: Sequence[PostedLink]) -> list[tuple[PostedLink, str, str | None]]:
        """Each link that can be cleaned, with its canonical URL and title. Stores nothing."""
        return await check.clean(self._service.core, links)

    async def clean_reply(self, links: Sequence[PostedLink]) -> Reply:
        return await check.clean_reply(self._service, links)

    async def backfill(
        self, request: Request, history: Callable[[int], AsyncIterator[Post]]
    ) -> Reply:
        """`history(since)` yields the channel's messages from that time on."""
        return await backfill.run(self._service.core, request, history)
