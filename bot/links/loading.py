"""Reads the built-in rule files and an operator's."""

import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path

from bot.links.cleaner import Rules
from bot.links.rule import Rule, refuse_slips

MAX_FILE_BYTES = 2 << 20
BUILT_IN = Path(__file__).with_name("rules")


class RulesError(ValueError):
    """A rule file can't be used. The message is one line that names the file and the rule."""


def load_rules(extra_files: Sequence[Path] = ()) -> Rules:
    """The built-in rules and those of each extra file: our TOML, or a ClearURLs catalog."""
    rules: list[Rule] = []
    catalogs = []
    sources = []
    built_in = sorted(path for path in BUILT_IN.iterdir() if path.suffix == ".toml")
    for path in [*built_in, *extra_files]:
        try:
            text = _read(path)
            if text.lstrip().startswith("{"):
                from bot.links.catalog import Catalog

                catalogs.append(Catalog(text))
            else:
                rules += rules_in(text, trusted=path in built_in)
        except OSError as error:
            raise RulesError(f"{path}: {error.strerror}") from None
        except UnicodeError:
            raise RulesError(f"{path}: save it as UTF-8 text") from None
        except RecursionError:
            raise RulesError(f"{path}: it is nested too deep") from None
        except ValueError as error:
            raise RulesError(f"{path}: {error}") from None
        sources.append(text)
    return Rules(rules, catalogs, sources)


def rules_in(text: str, *, trusted: bool = True) -> Iterator[Rule]:
    earlier: dict[str, Rule] = {}
    for name, table in tomllib.loads(text).items():
        try:
            earlier[name] = Rule(name, table, earlier)
            if not trusted:
                refuse_slips(table)
            yield earlier[name]
        except ValueError as error:
            raise ValueError(f"rule {name!r}: {error}") from None


def _read(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise ValueError(f"it is larger than {MAX_FILE_BYTES >> 20} MiB")
    return data.decode("utf-8-sig").replace("\r\n", "\n")
