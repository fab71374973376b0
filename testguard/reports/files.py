"""What every reader shares: the stated limits, and the one way of refusing a report."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from testguard.model.cases import Problem, Trouble
from testguard.model.codes import Code
from testguard.model.finding import GateError

MAX_REPORT_BYTES = 2**30
MAX_JSON_BYTES = 256 * 2**20
"""Lower, because JSON is parsed in memory."""

_HEAD_BYTES = 4096


class UnreadableReportError(GateError):
    def __init__(self, file: Path, reason: str, *, help: str | None = None) -> None:
        super().__init__(Code.REPORT_UNREADABLE, f"{file.name} {reason}", help=help)
        self.problem = Problem(Trouble.DAMAGED_REPORT, str(self), help)


@contextmanager
def opened(file: Path, limit: int = MAX_REPORT_BYTES) -> Iterator[BinaryIO]:
    try:
        size = file.stat().st_size
        if not file.is_file():
            raise UnreadableReportError(file, "is not a regular file", help="name one report file")
        if size == 0:
            raise UnreadableReportError(file, "is empty")
        if size > limit:
            raise UnreadableReportError(
                file,
                f"has {size:,} bytes, and the limit is {limit // 2**20:,} MiB",
                help="split the report, or leave the tests' output out of it",
            )
        with file.open("rb") as stream:
            yield stream
    except OSError as error:
        raise UnreadableReportError(
            file, f"cannot be read: {error.strerror}", help="check its path and permissions"
        ) from error


def head(file: Path) -> str:
    """Return the start of a report, by which its format is told."""
    with opened(file) as stream:
        start = stream.read(_HEAD_BYTES)
    return start.decode(json.detect_encoding(start), errors="replace").lstrip()


def load_json(file: Path) -> Any:
    with opened(file, MAX_JSON_BYTES) as stream:
        try:
            return json.load(stream)
        except (ValueError, RecursionError) as error:
            raise UnreadableReportError(file, f"is cut off or is not JSON: {error}") from error
