"""How the files in `format1/` were made. It runs only on commit f644dc3: never make them again.

In a checkout of that commit with this folder in it: python -m tests.released.make_format1
"""

import asyncio
import json
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from bot.chat import forgetting, preferences
from bot.model import DAY, HOUR, MINUTE, Author, Post, PostedLink, now
from tests.released import observing as o
from tests.released.adapter import connected
from tests.released.observing import START, link
from tests.support.postgres import Postgres, find_binaries
from tests.support.process import Dejalink
from tests.support.web import Web

FOLDER = Path(__file__).with_name("format1")
HEADLINE = "Tides turn early in the harbour this year"


class Clock:
    """Stands still in March 2025, so that the fixtures show the same on any later day."""

    at = START

    def time_ns(self):
        return self.at * 1_000_000


def publish(web):
    web.page("https://news.example/", "Harbour News")
    picture = "https://news.example/tides.jpg"
    web.page(link("tides"), HEADLINE, site_name="Harbour News", summary=o.SUMMARY, picture=picture)
    web.page("https://wire.example/tides-early", HEADLINE)
    web.page(link("landed"), "A new crane has landed on the eastern quay")
    web.redirect(link("p/81234"), link("landed"))
    web.redirect(o.SHORTENER, f"{link('tides')}?utm_source=short")


async def on_discord(bot, clock, web):
    async def post(*args, **more):
        await bot.post(*args, **more)
        await bot.service.scheduler.idle()

    await bot.service.signed_in("999")
    await bot.service.set_note("cursor", "41")
    for channel, setting in (
        (o.GENERAL, "server window forever"),
        (o.GENERAL, "server ignore memes.example"),
        (o.GENERAL, "unignore ok.memes.example"),
        (o.GENERAL, "ignore ads.example"),
        (o.THREAD, "headlines off"),
        (o.BRIEF, "window 7d"),
        (o.BRIEF, "mode always"),
        (o.BRIEF, "fetch off"),
        (o.SILENT, "mode off"),
    ):
        await bot.command(channel, "admin", f"/settings {setting}")
    for forgotten in o.FORGOTTEN[:4] + o.FORGOTTEN[5:6]:
        await post(*forgotten)
    clock.at += HOUR
    await post(o.GENERAL, 30, "ana", f"{link('tides')}?utm_source=feed#noon")
    clock.at += HOUR
    await post(o.GENERAL, 31, "ben", o.SHORTENER)
    await post(o.GENERAL, 32, "cho", "https://wire.example/tides-early")
    await post(o.GENERAL, 33, "ben", link("p/81234"), reply_to=30)
    await post(o.GENERAL, 34, "cho", f"||{link('ending')}?fbclid=1||\n> {link('quoted')}")
    await post(o.GENERAL, 35, "feed", link("by-a-bot"), automated=True)
    previewed = PostedLink(link("ferry"), preview_title="The night ferry gets a second deck")
    await bot.service.post(Post(o.THREAD, 36, Author("id-Аня", "Аня"), now(), (previewed,)))
    await post(o.THREAD, 37, "ben", link("typo"))
    await post(o.THREAD, 37, "ben", link("edited"), edited_at=now() + 1)
    await post(o.THREAD, 38, "ben", " ".join([link("many")] * 52))
    await post(o.BRIEF, 39, "ana", link("old"))
    await post(o.LEFT, 1, "ana", link("left"))
    await bot.service.presence(o.LEFT.space, False)

    await bot.service.deleted(o.GENERAL, [20])
    await bot.command(o.GENERAL, "dev", "/forget me always")
    await bot.command(o.GENERAL, "eva", "/forget me")
    await bot.command(o.GENERAL, "admin", f"/forget {link('banned')}")
    await bot.command(o.WIPED, "admin", "/forget channel confirm")
    clock.at += 2 * DAY
    await bot.command(o.SILENT, "admin", "/settings mode repeats")

    # Three posts are left unsettled: answered while its page was slow, unanswered, and erased.
    await post(o.GENERAL, 40, "cho", f"{link('erased')}?fbclid=1")
    web.page(link("slow"), "Never read", delay=asyncio.Event())
    await bot.answered(o.GENERAL, 41, "ben", f"{link('slow')}?fbclid=1")
    await asyncio.sleep(0.5)
    await bot.post(o.THREAD, 42, "ana", f"{link('slow')}?fbclid=1")
    await bot.service.core.db.write(o.GENERAL, forgetting.messages_deleted, o.GENERAL, [40])


async def on_telegram(bot, clock):
    async def post(*args):
        await bot.post(*args)
        await bot.service.scheduler.idle()

    for channel in o.BASIC, o.BEFORE_UPGRADE, o.PRIVATE:
        await bot.command(channel, "admin", "/settings window forever")
    await post(o.BASIC, 10, "ana", f"{link('basic')}?utm_source=x")
    await post(o.BEFORE_UPGRADE, 10, "ana", f"{link('before-upgrade')}?utm_source=x")
    await post(o.PRIVATE, 10, "ana", link("private"))
    clock.at += 2 * MINUTE
    await post(o.BASIC, 11, "ben", link("regretted"))
    await post(o.BEFORE_UPGRADE, 11, "ben", link("before-upgrade"))
    await bot.command(o.BASIC, "ben", "/forget", reply_to=11)
    await bot.command(o.BEFORE_UPGRADE, "fay", "/forget me always")
    await bot.service.moved(o.BEFORE_UPGRADE.space, o.UPGRADED)
    clock.at += HOUR
    await post(o.UPGRADED, 10, "cho", link("after-upgrade"))
    await post(o.TOPIC, 12, "cho", link("topic"))
    scope = preferences.platform_scope("telegram")  # as `dejalink run` does at its start
    await bot.service.core.db.write(scope, preferences.change, scope, "mode", "auto", START)


def write_telegram_exports():
    def message(number, name, user, url, at):
        return {
            "id": number,
            "type": "message",
            "date_unixtime": str(at // 1000),
            "from": name,
            "from_id": user,
            "text_entities": [{"type": "link", "text": url}],
        }

    basic = [
        message(5001, "Аня", "user7", link("exported"), START - DAY),
        message(5002, "ana", "id-ana", f"{link('basic')}?utm_source=x", START),
        message(5003, "ben", "id-ben", link("regretted"), START + 2 * MINUTE),
    ]
    upgraded = [
        message(-999_994_000, "Аня", "user7", link("exported-before-upgrade"), START - DAY),
        message(-999_993_999, "ana", "id-ana", f"{link('before-upgrade')}?utm_source=x", START),
        message(3, "Аня", "user7", link("exported-after-upgrade"), START + 10 * MINUTE),
    ]
    for name, chat in (
        ("basic_group", {"type": "private_group", "id": 41, "messages": basic}),
        ("supergroup", {"type": "private_supergroup", "id": 43, "messages": upgraded}),
    ):
        text = json.dumps({"name": name} | chat, indent=1, ensure_ascii=False)
        (FOLDER / f"{name}.json").write_text(text + "\n")


async def fill(installation, web):
    clock, environment = Clock(), installation.env
    with patch.object(time, "time_ns", clock.time_ns):
        async with connected(environment, "telegram", first_id=500) as bot:
            await on_telegram(bot, clock)
        async with connected(environment, "terminal", first_id=600) as bot:
            await bot.command(o.TERMINAL, "admin", "/settings window forever")
            await bot.answered(o.TERMINAL, 0, "ana", link("typed"))
        clock.at = START
        async with connected(environment, "discord", first_id=700) as bot:
            await on_discord(bot, clock, web)
    done = await installation.cli("import", FOLDER / "basic_group.json", FOLDER / "supergroup.json")
    assert done.returncode == 0, done.stderr


async def observe(installation):
    async with Web() as nothing:
        environment = installation.env | nothing.env
        return {p: await o.observe(environment, p) for p in ("discord", "telegram", "terminal")}


async def main(folder, postgres):
    write_telegram_exports()
    server = postgres.new_database()
    async with Web() as web:
        publish(web)
        on_sqlite = Dejalink(folder, **web.env)
        on_postgres = Dejalink(folder, **web.env, DEJALINK_DATABASE_URL=server)
        await fill(on_sqlite, web)
        await fill(on_postgres, web)
        await on_sqlite.cli("export", "-o", FOLDER / "export.jsonl")
    shutil.copy(on_sqlite.database, FOLDER / "database.sqlite")
    dump = [find_binaries() / "pg_dump", "--inserts", "--no-owner", server]
    lines = subprocess.run(dump, check=True, capture_output=True, text=True).stdout.splitlines()
    statements = [line for line in lines if line and not line.startswith(("--", "\\"))]
    (FOLDER / "postgres.sql").write_text("\n".join(statements) + "\n")

    restored = Dejalink(folder, DEJALINK_DATABASE_URL=f"sqlite:///{folder}/restored.db")
    await restored.cli("import", FOLDER / "export.jsonl")
    shown = await observe(on_sqlite)
    (FOLDER / "shown.json").write_text(json.dumps(shown, indent=1, ensure_ascii=False) + "\n")
    assert shown == await observe(on_postgres)
    assert shown == await observe(restored)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Postgres(find_binaries()) as running:
        asyncio.run(main(scratch, running))
