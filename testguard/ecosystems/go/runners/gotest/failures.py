"""Why Go built no test program: a fault of the code, or of the machine."""

import re
from collections.abc import Iterator, Sequence

from testguard.adapters.runner import RawEvidence
from testguard.model.cases import MAX_MESSAGE_CHARACTERS, Problem, Trouble

_ERROR = re.compile(r"(?:vet: )?(?P<path>[^:]+\.(?:go|mod|work|[chs])):(?P<line>\d{1,9})(?::\d+)?: ")
_NO_TOOLCHAIN = re.compile(r"requires go >= [\w.]+ \(running go [\w.]+|download go1[\w.]+|cannot find \"go1[\w.]+\"")
_MACHINE_FAULTS = {
    r"module lookup disabled by GOPROXY=off": (
        "the module's dependencies are not on this machine",
        "run `go mod download`, or add `setup: [[go, mod, download]]` to the suite",
    ),
    r'C compiler "\S+" not found|exec: "(gcc|g\+\+|cc|clang|pkg-config)": executable file not found|requires cgo': (
        "the tests need cgo, and a part of the C toolchain is missing",
        "install a C compiler, and pkg-config if the project uses it",
    ),
}
_NO_PACKAGES = "no packages to test"


def build_problems(raw: RawEvidence, words: Sequence[str], unbuilt: Sequence[str]) -> Iterator[Problem]:
    text = "\n".join(words).strip()
    tail = text[-MAX_MESSAGE_CHARACTERS:]
    if found := _NO_TOOLCHAIN.search(text):
        wanted = re.search(r"1[\w.]+", found[0])
        advice = "install it; or let the plan's `setup` fetch it, with `env: {GOTOOLCHAIN: auto}`"
        message = f"the project needs Go {wanted and wanted[0]}, and this machine has an older one"
        yield Problem(Trouble.NOT_INSTALLED, message, help=advice, detail=tail)
    elif fault := next((fault for pattern, fault in _MACHINE_FAULTS.items() if re.search(pattern, text)), None):
        yield Problem(Trouble.NOT_INSTALLED, *fault, detail=tail)
    elif errors := _errors_by_file(raw, words):
        for path, (line, lines) in sorted(errors.items()):
            detail = "\n".join(lines)[:MAX_MESSAGE_CHARACTERS]
            yield Problem(Trouble.NOT_BUILT, f"{path} does not build", path=path, line=line, detail=detail)
    elif unbuilt:
        yield Problem(Trouble.NOT_BUILT, f"Go cannot build the tests of {unbuilt[0]}", detail=tail)
    elif _NO_PACKAGES not in words:
        yield _no_events(raw, tail)


def _errors_by_file(raw: RawEvidence, words: Sequence[str]) -> dict[str, tuple[int, list[str]]]:
    """Return each file's first line with an error, and all that was said of the file."""
    errors: dict[str, tuple[int, list[str]]] = {}
    said: list[str] = []
    for text in words:
        error = _ERROR.match(text)
        # The file of a replay need not be in the tree.
        if error and not (path := raw.repository_path(error["path"])).startswith("../"):
            said = errors.setdefault(path, (int(error["line"]), []))[1]
        elif not text.startswith("\t"):
            said = []
        said.append(text)
    return errors


def _no_events(raw: RawEvidence, tail: str) -> Problem:
    if raw.attempt.exit.code and re.search(r"(?m)^go: (?!downloading)", tail):
        return Problem(Trouble.NOT_BUILT, "Go cannot build the tests", detail=tail)
    advice = (
        'make the command pass its arguments on to `go test`, or mark their place with "{args}", '
        'as in `[make, test, "TESTFLAGS={args}"]`'
    )
    return Problem(Trouble.NO_REPORT, "the command printed no events of `go test -json`", help=advice, detail=tail)
