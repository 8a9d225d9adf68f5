"""What release 0.1.0 stored, and what it then showed. `make_format1.py` says what is in it."""

import json
import shutil
from pathlib import Path

import psycopg

FORMAT1 = Path(__file__).with_name("format1")
SHOWN = json.loads((FORMAT1 / "shown.json").read_text(encoding="utf-8"))


def install(database_url):
    if database_url.startswith("sqlite"):
        shutil.copy(FORMAT1 / "database.sqlite", database_url.removeprefix("sqlite:///"))
    else:
        with psycopg.connect(database_url) as connection:
            connection.execute((FORMAT1 / "postgres.sql").read_bytes())
