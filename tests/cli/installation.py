"""What the tests of the commands that open a database have in common."""

import io
import time

from tests.support.exports import write_discord, write_telegram

URL = "https://news.example/tides?id=7"
HEADLINE = "Harbour tides turn early this winter"
NOW = time.time()
MESSAGES = [
    (11, NOW - 30_000, f"{URL}&utm_source=x&fbclid=y прочитайте"),
    (12, NOW - 20_000, "no link"),
    (13, NOW - 10_000, URL),
    (14, NOW - 9_000, "https://bit.ly/a"),
]
SUMMARY = "Read 4 messages: 3 links added, 2 trackers removed, 1 repeat found.\n"


def exported(write, *place, messages=MESSAGES):
    write(text := io.StringIO(), *place, messages)
    return text.getvalue().encode()


TELEGRAM, DISCORD = exported(write_telegram, -1_000_000_000_055), exported(write_discord, 1, 2)


async def bring_in(dejalink, data, *options, **env):
    (dejalink.folder / "history.json").write_bytes(data)
    return await dejalink.cli("import", "history.json", *options, **env)
