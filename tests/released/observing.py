"""What members see of the history in `format1/`, as facts that do not depend on the wording."""

from datetime import UTC, datetime

from bot.model import DAY, MINUTE, Channel
from bot.text import Style
from tests.released.adapter import connected, hrefs, styled, until, urls, words

START = int(datetime(2025, 3, 3, 9, tzinfo=UTC).timestamp() * 1000)


def _discord(channel_id, parent=None):
    jump_prefix = f"https://discord.com/channels/100/{channel_id}/"
    return Channel("discord", channel_id, "100", parent, jump_prefix=jump_prefix)


GENERAL, BRIEF, WIPED, SILENT = map(_discord, ("101", "103", "104", "105"))
THREAD = _discord("102", parent=GENERAL.id)
LEFT = Channel("discord", "201", "200", jump_prefix="https://discord.com/channels/200/201/")
BASIC = Channel("telegram", "-41", "-41")
BEFORE_UPGRADE = Channel("telegram", "-42", "-42")
UPGRADED = Channel("telegram", "-1000000000043", "-1000000000043", jump_prefix="https://t.me/c/43/")
TOPIC = Channel(
    "telegram", f"{UPGRADED.id}/5", UPGRADED.space, UPGRADED.id, jump_prefix="https://t.me/c/43/5/"
)
PRIVATE = Channel("telegram", "7", "7", private=True)
TERMINAL = Channel("terminal", "chat", "chat", private=True)
CHANNELS = GENERAL, THREAD, BRIEF, WIPED, SILENT, LEFT, BASIC, UPGRADED, TOPIC, PRIVATE, TERMINAL

NAMES = "ana", "ben", "cho", "dev", "eva", "fay", "Аня"
SUMMARY = "The harbour master expects high water at noon."
IGNORED = "memes.example", "ads.example"
SHORTENER = "https://bit.ly/3tides"


def link(name):
    return f"https://news.example/{name}"


# Posts delivered again, which a mark of each kind must keep out: (channel, id, author, text, time).
FORGOTTEN = (
    (GENERAL, 20, "cho", link("deleted"), START),
    (GENERAL, 21, "dev", link("by-dev"), START),
    (GENERAL, 22, "eva", link("by-eva"), START),
    (GENERAL, 23, "ana", f"{link('kept')} {link('banned')}", START),
    (GENERAL, 90, "ben", link("banned"), START + MINUTE),
    (WIPED, 1, "ana", link("wiped"), START),
    (SILENT, 1, "ana", link("while-off"), START + DAY),
    (BASIC, -77, "ben", link("regretted"), START + 2 * MINUTE),
)
# New posts. Those by members who opted out, and of ignored sites, must not reach the shelf.
NEW = (
    (GENERAL, 1001, "dev", link("dev-again")),
    (THREAD, 1002, "dev", link("dev-in-thread")),
    (GENERAL, 1003, "eva", link("eva-again")),
    (GENERAL, 1004, "ana", "https://memes.example/1 https://ok.memes.example/1"),
    (UPGRADED, 1005, "fay", link("fay-again")),
)
REPEATS = (
    (GENERAL, link("tides")),
    (GENERAL, SHORTENER),
    (GENERAL, link("landed")),
    (GENERAL, link("kept")),
    (THREAD, link("ferry")),
    (BRIEF, link("old")),
    (BASIC, link("basic")),
    (BASIC, link("exported")),
    (UPGRADED, link("before-upgrade")),
    (UPGRADED, link("exported-before-upgrade")),
    (UPGRADED, link("exported-after-upgrade")),
    (TOPIC, link("topic")),
    (PRIVATE, link("private")),
    (TERMINAL, link("typed")),
)


def facts(text):
    said = words(text)
    return {
        "urls": sorted(urls(text)),
        "jumps": sorted(href for href in hrefs(text) if "example" not in href),
        "titles": sorted(styled(text, Style.TITLE)),
        "mentions": [each for each in (*NAMES, SUMMARY) if _mentions(said, each)],
    }


def _mentions(said, name):
    return name in said if " " in name else name in said.replace("'", " ").replace(",", " ").split()


async def _settings(adapter, channel, command):
    said = words(await adapter.command(channel, "admin", command))
    pairs = (row.split()[:2] for row in said.splitlines())
    known = "mode", "window", "headlines", "fetch"
    shown = {pair[0]: pair[1] for pair in pairs if pair and pair[0] in known}
    return shown | {"ignore": [domain for domain in IGNORED if domain in said]}


async def observe(environment, platform):
    """Start the bot on the database, use it, and return what it showed."""
    seen = {}
    async with connected(environment, platform) as adapter:
        board = adapter.board
        if platform == "discord":  # an erased post's answer is still to be deleted
            await until(lambda: board.calls)
            seen["server settings"] = await _settings(adapter, GENERAL, "/settings server")
            seen["note"] = await adapter.service.note("cursor")
        seen["spaces"] = sorted(await adapter.service.spaces())

        for post in FORGOTTEN + NEW:
            if post[0].platform == platform:
                await adapter.post(*post, automated=True)
        for channel in CHANNELS:
            if channel.platform == platform:
                shelf = await adapter.command(channel, f"in {channel.id}", "/stories forever")
                seen[f"shelf of {channel.name}"] = facts(shelf)
                seen[f"settings of {channel.name}"] = await _settings(adapter, channel, "/settings")
        for number, (channel, url) in enumerate(REPEATS, 2000):
            if channel.platform == platform:
                answer_id = await adapter.answered(channel, number, f"guest{number}", url)
                answer = board.answers[answer_id]
                shown = facts(answer.text) | {"reply_to": answer.reply_to}
                seen[f"repeat of {url} in {channel.name}"] = shown
    old = [list(call) for call in board.calls if call[1] < 900_000]
    sent = sum(kind == "send" for kind, _ in board.calls)
    return seen | {"calls about old answers": old, "answers sent": sent}
