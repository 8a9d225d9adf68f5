"""`dejalink service`: a systemd user unit that runs this installation."""

import glob
import os
import re
import sys
from pathlib import Path

import click
from platformdirs import user_config_path, user_data_path

from bot.cli.streams import writing_to
from bot.environment import (
    DOTENV,
    command_line,
    configured_rules,
    program,
    read_environment,
    user_file,
)
from bot.errors import UserError

UNIT = "dejalink.service"
RESTART = "systemctl --user restart dejalink"
TEMPLATE = """\
# Written by `dejalink service install`. To add to it: systemctl --user edit dejalink
[Unit]
Description=dejalink, a bot that cleans links and reports repeats

[Service]
ExecStart="{program}" run
WorkingDirectory={folder}/
EnvironmentFile={variables}
NoNewPrivileges=yes
Restart=always
RestartSec=10
# Exit code 2 is a wrong setting or token, which no restart will mend.
RestartPreventExitStatus=2

[Install]
WantedBy=default.target
"""
# The variables that we read, and those that our libraries do.
_MATTERS = re.compile(
    r"(DEJALINK|MATRIX|SSL_CERT)_\w+|(TELEGRAM|DISCORD)_BOT_TOKEN|PG[A-Z]+"
    r"|(?i:(https?|all|no)_proxy)",
    re.ASCII,
)
_MAY_BE_RELATIVE = {"DEJALINK_DATABASE_URL", "DEJALINK_RULES", "SSL_CERT_FILE"}


def unit_file() -> Path:
    return user_config_path() / "systemd" / "user" / UNIT


def is_installed() -> bool:
    return unit_file().is_file()


def _variables_file() -> Path:
    return user_file().with_name("service.env")


@click.group("service", short_help="Keep the bot running, with systemd.")
def command() -> None:
    """Run the bot in the background, also after logging out or rebooting."""


@command.command()
def install() -> None:
    """Start the bot as `run` would run here. Given again, it restarts the bot."""
    import getpass

    from bot.settings import load_settings
    from storage.examining import examine
    from storage.sharing import is_running

    _require_systemd()
    from_shell = {name: v for name, v in os.environ.items() if _MATTERS.fullmatch(name) and v}
    environment = read_environment()
    settings = load_settings(environment)
    configured_rules(environment)
    if not settings.has_account:
        raise UserError(f"No token is set. Run {command_line('setup')} first.")
    database = examine(settings.database_url)
    # Only a folder that is needed: any other might be deleted one day.
    is_needed = DOTENV.is_file() or environment.keys() & _MAY_BE_RELATIVE
    folder = Path.cwd() if is_needed else user_file().parent
    unit = _unit(folder)
    _refuse_to_lose_settings(unit, from_shell)
    # systemd has an environment of its own, in which these may differ.
    homes = {"XDG_CONFIG_HOME": user_config_path(), "XDG_DATA_HOME": user_data_path()}
    escaped = {n: re.sub(r'["\\`$]', r"\\\g<0>", str(v)) for n, v in (homes | from_shell).items()}
    _write(_variables_file(), "".join(f'{name}="{value}"\n' for name, value in escaped.items()))
    _write(unit_file(), unit)
    _systemctl("enable", str(unit_file()))  # which also reloads it
    _systemctl("stop", UNIT)
    is_taken = is_running(settings.database_url)
    _systemctl("start", UNIT)
    click.echo(f"Started the service in {folder}. Its database: {database}.")
    if from_shell:
        click.echo(f"Kept for it in {_variables_file()}: {', '.join(sorted(from_shell))}.")
    if is_taken:
        click.echo("The bot is also running elsewhere. Stop that one, and the service takes over.")
    click.echo(f"To see how it is doing: {command_line('service', 'status')}")
    if refusal := _failure_of("loginctl", "enable-linger"):
        raise UserError(
            f"It will stop when you log out ({refusal}). "
            f"To keep it running: sudo loginctl enable-linger {getpass.getuser()}"
        )


@command.command()
def status() -> None:
    """Say whether it is running, with the end of its log."""
    import subprocess

    _require_systemd()
    if not is_installed():
        click.echo(f"It is not installed. To install it: {command_line('service', 'install')}")
        sys.exit(1)
    shown = subprocess.run(["systemctl", "--user", "status", "--no-pager", "--full", UNIT])
    sys.exit(int(shown.returncode != 0))


@command.command()
def remove() -> None:
    """Stop the service and remove it. The settings and the database stay."""
    if not is_installed():
        click.echo("It is not installed.")
        return
    _require_systemd()
    _systemctl("disable", "--now", UNIT)
    for file in unit_file(), _variables_file():
        file.unlink(missing_ok=True)
    _systemctl("daemon-reload")
    click.echo("Stopped and removed the service. The settings and the database stay.")


def own_settings() -> dict[str, Path]:
    """The variables that the installed service has over the user's settings, with their files."""
    from dotenv import dotenv_values

    files = [_variables_file()]
    if folder := _folder_in(unit_file().read_text(encoding="utf-8")):
        files.insert(0, folder / DOTENV)
    found = {name: file for file in files for name, v in dotenv_values(file).items() if v}
    return {name: file for name, file in found.items() if _MATTERS.fullmatch(name)}


def _folder_in(unit: str) -> Path | None:
    found = re.search("(?m)^WorkingDirectory=(.+)", unit)
    return Path(found[1].replace("%%", "%")) if found else None


def _refuse_to_lose_settings(unit: str, from_shell: dict[str, str]) -> None:
    kept = _variables_file(), Path(_folder_in(unit) or "") / DOTENV
    for name, file in own_settings().items() if is_installed() else ():
        if file not in kept or (file == kept[0] and name not in from_shell):
            raise UserError(
                f"The installed service has {name} from {file}, which it would lose. To restart "
                f"it: {RESTART}. To replace it, first run {command_line('service', 'remove')}."
            )


def _unit(folder: Path) -> str:
    paths = {
        "program": str(program().absolute()),
        "folder": str(folder),
        "variables": glob.escape(str(_variables_file())),  # systemd reads it as a pattern
    }
    for role, path in paths.items():
        if not path.isprintable() or (role == "program" and re.search(r"[\"'\\]", path)):
            raise UserError(f"systemd cannot use {path!r}. Move it to a plainer path.")
    return TEMPLATE.format_map({role: path.replace("%", "%%") for role, path in paths.items()})


def _write(file: Path, text: str) -> None:
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Cannot write {file}: {error.strerror}.") from None
    with writing_to(str(file), "utf-8") as out:
        out.write(text)


def _require_systemd() -> None:
    if _failure_of("systemctl", "--user", "show-environment"):
        raise UserError(
            f"No systemd runs for this user. Use Docker, or have your system start "
            f"{command_line('run')} at boot. If it has systemd, log in without su or sudo."
        )


def _systemctl(*words: str) -> None:
    if failure := _failure_of("systemctl", "--user", *words):
        raise UserError(f"systemctl --user {words[0]} failed: {failure}")


def _failure_of(*words: str) -> str | None:
    import subprocess

    try:
        done = subprocess.run(words, capture_output=True, errors="replace")
    except OSError as error:
        return f"{words[0]}: {error.strerror}"
    return (done.stderr.strip() or f"exit code {done.returncode}") if done.returncode else None
