"""The text that a build tool prints, line by line."""

import io
import re
from collections.abc import Iterator
from typing import BinaryIO

LONGEST_LINE = 4096
"""Tests can print anything, so patterns are tried on no more of a line than this."""

# A terminal's own reset, which libtest prints, also selects the character set.
COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|\x1b\(B")


def plain_lines(log: BinaryIO) -> Iterator[str]:
    """Yield each line without its colours and its end."""
    for line in io.TextIOWrapper(log, encoding="utf-8-sig", errors="replace"):
        yield COLOUR.sub("", line).rstrip()
