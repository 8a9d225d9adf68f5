"""Logging that never holds a token or message text."""

import io
import logging
import sys
import traceback
from collections.abc import Sequence
from typing import Any

OURS = ("bot", "adapters", "storage")


class Discreet(logging.Formatter):
    def __init__(self, pattern: str, secrets: Sequence[str]) -> None:
        super().__init__(pattern, "%Y-%m-%d %H:%M:%S")
        self._secrets = secrets

    def formatException(self, info: Any) -> str:
        """Where it happened and its kind, without its message, which may quote a post."""
        kind, _, trace = info
        return "".join(traceback.format_tb(trace)) + (kind.__name__ if kind else "")

    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        for secret in self._secrets:
            text = text.replace(secret, "[secret]")
        if (link := getattr(record, "qr", None)) and sys.stderr.isatty():
            text = f"{_qr_code(link)}\n{text}"  # the words last, where a small window shows them
        return text


def _qr_code(link: str) -> str:
    import segno

    segno.make_qr(link).terminal(drawing := io.StringIO(), border=2, compact=True)
    # White on black whatever the terminal's own colours, as not every camera reads a negative.
    return "".join(f"\n\x1b[97;40m{row}\x1b[0m" for row in drawing.getvalue().splitlines())


def start_logging(secrets: Sequence[str] = (), *, timestamps: bool = False) -> None:
    handler = logging.StreamHandler()
    pattern = "%(asctime)s %(levelname)s %(message)s" if timestamps else "%(message)s"
    handler.setFormatter(Discreet(pattern, secrets))
    # Below WARNING, the libraries log addresses with tokens in them, and whole messages.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for name in OURS:
        logging.getLogger(name).setLevel(logging.INFO)
