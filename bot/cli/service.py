"""`dejalink service`: a systemd user unit that runs this installation."""

from pathlib import Path

UNIT = "dejalink.service"


def unit_file() -> Path:
    from platformdirs import user_config_path

    return user_config_path() / "systemd" / "user" / UNIT


def is_installed() -> bool:
    return unit_file().is_file()
