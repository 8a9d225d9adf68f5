"""Telegram Desktop's exports are not quite JSON."""

import re
from typing import BinaryIO

# An escaped backslash is matched too, so that the x after one is left alone.
_ESCAPE = re.compile(rb"\\\\|\\x([0-9A-Fa-f]{2})")


class AsJson:
    """Telegram Desktop writes a control character as \\xNN, for which JSON has \\u00NN."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def read(self, size: int) -> bytes:
        parts = [self._file.read(size)]
        while b"\\" in parts[-1][-3:]:  # never stop inside an escape
            parts.append(self._file.read(256))
        data = b"".join(parts)
        if b"\\x" not in data:
            return data
        return _ESCAPE.sub(lambda found: b"\\u00" + found[1] if found[1] else found[0], data)
