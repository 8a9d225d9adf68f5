"""What earlier releases stored, and what they then showed. The files are never made again.

Format 1 was written by commit f644dc3, and format 2 by commit d9bab5a.
"""

import json
import shutil
from pathlib import Path

import psycopg

FORMAT1, FORMAT2 = (Path(__file__).with_name(name) for name in ("format1", "format2"))


def install(folder, database_url):
    if database_url.startswith("sqlite"):
        shutil.copy(folder / "database.sqlite", database_url.removeprefix("sqlite:///"))
    else:
        with psycopg.connect(database_url) as connection:
            connection.execute((folder / "postgres.sql").read_bytes())


def shown_by(folder):
    """By platform, with message ids as text."""
    shown = json.loads((folder / "shown.json").read_text(encoding="utf-8"))
    for seen in shown.values():
        calls = seen["calls about old answers"]
        calls[:] = [[kind, str(message_id)] for kind, message_id in calls]
        for answer in (each for each in seen.values() if isinstance(each, dict)):
            if "reply_to" in answer:
                answer["reply_to"] = str(answer["reply_to"])
    return shown
