"""Standard input as lines of text."""

import sys
from collections.abc import Iterator

from bot.errors import UserError

MAX_LINE = 1 << 20


def input_lines(verbatim: bool = False) -> Iterator[str]:
    """Unless `verbatim`, they end in "\\n" whatever they ended in, and lose a byte order mark."""
    encoding, newline = ("utf-8", "") if verbatim else ("utf-8-sig", None)
    try:
        with open(sys.stdin.fileno(), encoding=encoding, newline=newline, closefd=False) as stdin:
            while line := stdin.readline(MAX_LINE + 1):
                if len(line) > MAX_LINE:
                    raise UserError(f"A line of input is longer than {MAX_LINE:,} characters.")
                yield line
    except UnicodeError:
        raise UserError("The input is not UTF-8 text. Save or convert it as UTF-8.") from None
