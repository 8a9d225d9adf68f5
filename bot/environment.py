"""The process's variables, with those of `.env` beneath them. Light: `dejalink clean` needs it."""

import os
import re
from pathlib import Path

from bot.errors import UserError
from bot.links import Rules, RulesError, load_rules

DOTENV = Path(".env")


def read_environment() -> dict[str, str]:
    """A variable that is set but empty counts as not set."""
    layers = (_read_dotenv() if DOTENV.is_file() else {}), os.environ
    return {name: text for layer in layers for name, v in layer.items() if (text := v.strip())}


def _read_dotenv() -> dict[str, str]:
    from dotenv.parser import parse_stream

    try:
        with DOTENV.open(encoding="utf-8-sig") as file:
            bindings = list(parse_stream(file))
    except OSError as error:
        raise UserError(f"{DOTENV}: {error.strerror}.") from None
    except UnicodeError:
        raise UserError(f"{DOTENV}: save it as UTF-8 text.") from None
    for binding in bindings:
        if binding.error or (binding.key and binding.value is None):
            text = binding.original.string
            number = binding.original.line + text[: len(text) - len(text.lstrip())].count("\n")
            raise UserError(f"{DOTENV}: line {number} is not of the form NAME=value.")
    return {binding.key: binding.value or "" for binding in bindings if binding.key}


def configured_rules(environment: dict[str, str]) -> Rules:
    names = re.split(f"[,{os.pathsep}]", environment.get("DEJALINK_RULES", ""))
    try:
        return load_rules([Path(name.strip()).expanduser() for name in names if name.strip()])
    except RulesError as error:
        raise UserError(f"DEJALINK_RULES: {error}") from None
