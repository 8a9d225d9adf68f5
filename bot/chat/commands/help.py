"""/help: what the bot does, what it stores, and what it lacks here."""

from collections.abc import Sequence

from bot.model import Request
from bot.text import Reply, code, line


def about(request: Request, commands: Sequence[tuple[str, str]]) -> Reply:
    return Reply(
        (
            line(
                "I answer a link with the publisher's own address, without trackers, "
                "and say if that story was already posted here."
            ),
            line(),
            *(line(code(usage), f" · {description}") for usage, description in commands),
            line(),
            line(
                "I store each link, who posted it and when, and the page's title and summary. "
                "I never store message text. ",
                code("/forget me"),
                " erases your posts, and ",
                code("/forget me always"),
                " opts out.",
            ),
            *(row for lack in request.lacking for row in (line(), line(lack))),
        )
    )
