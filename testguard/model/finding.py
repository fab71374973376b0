"""One thing that TestGuard has to say, and the error that carries one."""

from collections.abc import Iterable
from typing import Self

from testguard.model.codes import Code, Level
from testguard.model.mutants import Bug
from testguard.model.wire import Printable, Wire


class Finding(Wire):
    """Every text field can hold the author's words: escape it wherever it is shown."""

    code: Code
    level: Level
    message: Printable
    help: Printable
    path: Printable | None = None
    line: int | None = None
    also_in: tuple[Printable, ...] = ()
    """The other files of a finding that stands for edits to several."""
    tests: tuple[Printable, ...] = ()
    before: Printable | None = None
    """The old check or setting, to show beside `after`."""
    after: Printable | None = None
    detail: Printable | None = None
    """A failure or an excerpt of a log. It can differ between runs, so approvals do not cover it."""
    bugs: tuple[Bug, ...] = ()
    """Planted bugs that the candidate's tests let through. Approvals do not cover these either."""

    @classmethod
    def of(
        cls,
        code: Code,
        message: str,
        *,
        help: str | None = None,
        path: str | None = None,
        line: int | None = None,
        also_in: Iterable[str] = (),
        tests: Iterable[str] = (),
        before: str | None = None,
        after: str | None = None,
        detail: str | None = None,
        bugs: Iterable[Bug] = (),
    ) -> Self:
        """Make a finding with its code's level and, unless given, its code's remedy."""
        return cls(
            code=code,
            level=code.level,
            message=message,
            help=help or code.remedy,
            path=path,
            line=line,
            also_in=tuple(sorted(set(also_in) - {path})),
            tests=tuple(tests),
            before=before,
            after=after,
            detail=detail or None,
            bugs=tuple(bugs),
        )


class GateError(Exception):
    """Something could not be checked. The finding says what, where and what to do next."""

    def __init__(
        self,
        code: Code,
        message: str,
        *,
        help: str | None = None,
        path: str | None = None,
        line: int | None = None,
        detail: str | None = None,
    ) -> None:
        super().__init__(message)
        self.finding = Finding.of(code, message, help=help, path=path, line=line, detail=detail)
