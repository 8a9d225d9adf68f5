"""The wheel holds the translations, and a bot that speaks English does not pay for them."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
POSTS = "/settings fetch off\nana: https://a.example/b?utm_source=c\nben: https://a.example/b\n"
CHAT = """
import sys
from babel import localedata
from bot.chat.commands import LANGUAGES, menu
from bot.cli import main
from bot.ports import Ability
from bot.wording.grammar import grammar_of

for language in LANGUAGES:
    menu(language, ~Ability(0))
try:
    main()
finally:
    print(sys.modules["bot"].__file__, len(localedata._cache), grammar_of.cache_info().currsize)
"""


def chat(folder, **variables):
    """Returns what it printed, where `bot` came from, and what was loaded for languages."""
    variables |= {"DEJALINK_DATABASE_URL": f"sqlite:///{folder}/a.db", "PATH": os.environ["PATH"]}
    command = [sys.executable, "-c", CHAT, "chat"]
    done = subprocess.run(
        command, input=POSTS, cwd=folder, env=variables, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
    said, _, last = done.stdout.rstrip().rpartition("\n")
    return said, *last.rsplit(" ", 2)


def test_installed_from_the_wheel_it_answers_in_spanish(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site := tmp_path / "site")
    said, source, *_ = chat(tmp_path, PYTHONPATH=str(site), DEJALINK_DEFAULT_LANGUAGE="es")
    assert Path(source).is_relative_to(site)
    assert "rastreadores eliminados" in said and "mensaje de ana" in said


def test_an_english_bot_loads_no_locale_data_and_keeps_no_translations(tmp_path):
    said, _, locales_loaded, languages_kept = chat(tmp_path)
    assert "Same link as ana's post" in said
    assert (locales_loaded, languages_kept) == ("0", "1")
