"""Where variables come from, and how this installation is run. Light: `dejalink clean` needs it."""

import io
import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING

from platformdirs import user_config_path

from bot.errors import UserError
from bot.links import Rules, RulesError, load_rules

if TYPE_CHECKING:
    from dotenv.parser import Binding

DOTENV = Path(".env")
ENVIRONMENT = "the environment"
# " #" starts a comment, but may be part of these values, which would then be cut unnoticed.
_FREE_TEXT = {"MATRIX_PASSWORD", "DEJALINK_DATABASE_URL"}


def user_file() -> Path:
    return user_config_path("dejalink", appauthor=False) / "settings.env"


def read_sources() -> dict[str, tuple[str, str]]:
    """Each variable's value, and where it is from. An empty one is not set, and cancels nothing."""
    found = {}
    for file in user_file(), DOTENV.absolute():
        for line in _lines(file):
            if value := _value(line, file):
                found[str(line.key)] = value, str(file)
    return found | {name: (v.strip(), ENVIRONMENT) for name, v in os.environ.items() if v.strip()}


def read_environment() -> dict[str, str]:
    return {name: value for name, (value, _) in read_sources().items()}


def save_settings(changes: Mapping[str, str | None]) -> None:
    """Set these in the user's file, all or none. None removes one, and every other line stays."""
    file, text = user_file().resolve(), ""
    for line in _lines(file):
        text += _blank_before(line) if line.key in changes else line.original.string
    if text and not text.endswith("\n"):
        text += "\n"
    for name, value in changes.items():
        if value:
            escaped = re.sub(r"[\\']", r"\\\g<0>", value)
            text += f"{name}='{escaped}'\n"
    try:
        user_file().parent.mkdir(parents=True, exist_ok=True)
        user_file().parent.chmod(0o700)
        with replacing(file, "utf-8") as out:
            out.write(text)
    except OSError as error:
        raise UserError(f"{file}: {error.strerror}.") from None
    except UnicodeError:
        raise UserError(f"{file}: only UTF-8 text can be saved.") from None


@contextmanager
def replacing(target: Path, encoding: str) -> Iterator[IO[str]]:
    """Written beside the target, readable by its owner alone, and renamed once it is on disk."""
    import tempfile

    descriptor, partial = tempfile.mkstemp(".partial", f".{target.name}.", target.parent)
    try:
        with os.fdopen(descriptor, "w", encoding=encoding, newline="") as out:
            yield out
            out.flush()
            os.fsync(descriptor)
        Path(partial).replace(target)
    finally:
        Path(partial).unlink(missing_ok=True)


def _lines(file: Path) -> list["Binding"]:
    if not os.path.isfile(file):  # noqa: PTH113 (Path.is_file raises if the home is another's)
        return []
    from dotenv.parser import parse_stream

    try:
        return list(parse_stream(io.StringIO(file.read_bytes().decode("utf-8-sig"))))
    except OSError as error:
        raise UserError(f"{file}: {error.strerror}.") from None
    except UnicodeError:
        raise UserError(f"{file}: save it as UTF-8 text.") from None


def _blank_before(line: "Binding") -> str:
    """The parser counts empty lines as the start of the line after them."""
    return line.original.string.removesuffix(line.original.string.lstrip())


def _value(line: "Binding", file: Path) -> str | None:
    """The messages never quote the line, which may hold a secret."""
    where = f"{file}: line " + str(line.original.line + _blank_before(line).count("\n"))
    if line.error or (line.key and line.value is None):
        raise UserError(f"{where} is not of the form NAME=value.")
    if line.key in _FREE_TEXT and re.match(r"[^=]*=\s*[^'\"\s].*\s#", line.original.string):
        raise UserError(
            f"{where}: put the value of {line.key} in 'single quotes', "
            "to show whether the # is part of it."
        )
    if file == user_file() and re.match(r"sqlite:///(?![/~]|\w:|file:/)", line.value or ""):
        raise UserError(f"{where}: give the database's full path, to find it from any folder.")
    return line.value


def program() -> Path:
    """This installation's `dejalink`."""
    return Path(shutil.which("dejalink", path=sysconfig.get_path("scripts")) or sys.argv[0])


def command_line(*words: str) -> str:
    """A `dejalink` command as it works in this folder, for this installation."""
    on_path = shutil.which("dejalink")
    is_on_path = on_path and Path(on_path).resolve() == program().resolve()
    return shlex.join(["dejalink" if is_on_path else _short(program()), *words])


def needs_extra(extra: str) -> str:
    """Says how to add an extra's packages to this installation, wherever that came from."""
    from importlib.metadata import requires
    from importlib.util import find_spec

    wanted = (each.partition(";") for each in requires("dejalink") or ())
    packages = [name.strip() for name, _, marker in wanted if extra in re.split("['\"]", marker)]
    python = _short(Path(sys.executable))
    pip, uv = [python, "-m", "pip", "install"], ["uv", "pip", "install", "--python", python]
    command = shlex.join([*(pip if find_spec("pip") else uv), *packages])
    return f"The {extra} extra is not installed. Run: {command}"


def _short(file: Path) -> str:
    return str(file.relative_to(Path.cwd()) if Path.cwd() in file.parent.parents else file)


def configured_rules(environment: dict[str, str]) -> Rules:
    names = re.split(f"[,{os.pathsep}]", environment.get("DEJALINK_RULES", ""))
    try:
        return load_rules([Path(name.strip()).expanduser() for name in names if name.strip()])
    except RulesError as error:
        raise UserError(f"DEJALINK_RULES: {error}") from None
