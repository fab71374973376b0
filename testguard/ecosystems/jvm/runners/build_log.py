"""Why a build failed, from its log."""

import re
from collections.abc import Iterator
from pathlib import Path

from testguard.adapters.runner import RawEvidence
from testguard.model.cases import Problem, Trouble
from testguard.reports.logs import LONGEST_LINE, plain_lines

_MOST_FILES = 20
_MOST_ERRORS = 10
_COMPILER_ERROR = re.compile(
    r"(?:\[ERROR\] (?:file://)?|e: (?:file://)?|\s*(?=/.*: error: ))"
    r"(?P<path>/.+?\.(?:java|kt|groovy|scala)):\s?[\[(]?(?P<line>\d+)(?:[,:] ?\d+)?[\])]?:? (?:error: )?(?P<text>.*)"
)
_MORE_OF_THE_ERROR = re.compile(r"(?:\[ERROR\])?\s+((?:symbol|location|required|found|reason):.*)")
_NO_JDK = re.compile(
    r"JAVA_HOME .*(?:not set|not defined|invalid)|invalid (?:target|source) release|release version \d+ not supported"
    r"|No compiler is provided|Cannot find (?:a Java installation|matching toolchain)|No matching toolchains"
    r"|Unsupported class file major version|Gradle requires JVM|compiled by a more recent version of the Java Runtime"
    r"|Detected (?:JDK|Maven) [Vv]ersion"
)


def log_lines(log: Path) -> Iterator[str]:
    with log.open("rb") as stream:
        yield from (line[:LONGEST_LINE] for line in plain_lines(stream))


def not_installed(detail: str, offline: re.Pattern[str], setup: str) -> Problem | None:
    """Recognise a failure that is the machine's and not the change's. `offline` is how the tool says "not cached"."""
    if offline.search(detail):
        message = "the build's plugins or dependencies are not on this machine, and tests run offline"
        advice = f"run the tests once yourself to download them, or add `setup: [{setup}]` to the suite"
    elif _NO_JDK.search(detail):
        message = "the build needs another version of Java or of its build tool"
        advice = "install that version, and put it on PATH or name it in JAVA_HOME"
    else:
        return None
    return Problem(Trouble.NOT_INSTALLED, message, help=advice, detail=detail)


def compile_errors(raw: RawEvidence) -> list[Problem]:
    """One problem for each file that does not compile."""
    errors: dict[str, dict[tuple[int, str], list[str]]] = {}
    more: list[str] = []
    for line in log_lines(raw.log):
        if found := _COMPILER_ERROR.match(line):
            # Both tools print each error twice.
            more = errors.setdefault(raw.repository_path(found["path"]), {})[int(found["line"]), found["text"]] = []
        elif found := _MORE_OF_THE_ERROR.match(line):
            more.append(f"  {found[1]}")
    problems = []
    for path, places in list(errors.items())[:_MOST_FILES]:
        shown = sorted(places.items())[:_MOST_ERRORS]
        detail = "\n".join(row for (line, text), notes in shown for row in (f"line {line}: {text}", *notes[:3]))
        file = path if path in raw.tree.paths else None  # It may be a generated one.
        message = f"{path} does not compile"
        problems.append(Problem(Trouble.NOT_BUILT, message, path=file, line=min(places)[0], detail=detail))
    return problems
