"""What every reader shares: the stated limits, the text of a report, and the one way of refusing it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import webencodings

from testguard.model.cases import Problem, Trouble
from testguard.model.codes import Code
from testguard.model.finding import GateError

MAX_REPORT_BYTES = 2**30
MAX_JSON_BYTES = 256 * 2**20
"""Lower, because JSON is parsed in memory."""

ENCODING_HELP = "write the report as UTF-8"

_CHUNK_BYTES = 2**20
_HEAD_CHARACTERS = 4096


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


@contextmanager
def decoded(file: Path, errors: str, limit: int = MAX_REPORT_BYTES) -> Iterator[tuple[Iterator[str], str]]:
    """Give a report's text in chunks, and its encoding: UTF-8, unless a byte order mark names another."""
    with opened(file, limit) as stream:
        try:
            chunks, encoding = webencodings.iter_decode(iter(lambda: stream.read(_CHUNK_BYTES), b""), "utf-8", errors)
            first = next(chunks, "")
            if "\0" in first[:2]:
                reason = "starts with zero bytes, as UTF-32 does, or UTF-16 without a byte order mark"
                raise UnreadableReportError(file, reason, help=ENCODING_HELP)
            yield chain([first], chunks), encoding.name
        except UnicodeDecodeError as error:
            reason = f"is cut off or is not {error.encoding.upper()}: {error.reason}"
            raise UnreadableReportError(file, reason, help=ENCODING_HELP) from error


def head(file: Path) -> str:
    """Return the start of a report, by which its format is told."""
    with decoded(file, "replace") as (chunks, _):
        return next(chunks)[:_HEAD_CHARACTERS].lstrip()


def load_json(file: Path) -> Any:
    with decoded(file, "surrogatepass", MAX_JSON_BYTES) as (chunks, _):
        text = "".join(chunks)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UnreadableReportError(file, f"is cut off or is not JSON: {error}") from error
