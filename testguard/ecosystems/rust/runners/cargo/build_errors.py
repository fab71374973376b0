"""Why Cargo could not build the tests, from what it printed."""

import re
from collections.abc import Iterator

from testguard.adapters.runner import RawEvidence
from testguard.ecosystems.rust.manifests import workspace_root
from testguard.model.cases import MAX_MESSAGE_CHARACTERS, Problem, Trouble
from testguard.model.paths import join

MOST_BUILD_LINES = 20_000

_ERROR = re.compile(r"^error(?:\[\w+\])?: .*\n +--> (?P<path>.+):(?P<line>\d{1,9}):\d+\n(?:.+\n)*", re.MULTILINE)
_NOT_FETCHED = re.compile(r"--offline|offline mode|failed to download")
_NO_TOOLCHAIN = re.compile(
    r"toolchain '.*' is not installed|rustup could not choose|linker `.*` not found|no such command"
)


def end_of(words: str) -> str:
    return words[-MAX_MESSAGE_CHARACTERS:].strip()


def build_problems(raw: RawEvidence, words: str, *, has_compiled: bool) -> Iterator[Problem]:
    tail = end_of(words)
    workspace = workspace_root(raw.tree, raw.suite.directory)
    # Reversed, so that the first error of each file is the one kept.
    errors = {join(workspace, error["path"]): error for error in reversed(list(_ERROR.finditer(words)))}
    if not has_compiled and _NOT_FETCHED.search(tail):
        advice = "run `cargo fetch`, or add `setup: [[cargo, fetch]]` to the suite"
        yield Problem(
            Trouble.NOT_INSTALLED, "the crate's dependencies are not on this machine", help=advice, detail=tail
        )
    elif not errors and _NO_TOOLCHAIN.search(tail):
        yield Problem(Trouble.NOT_INSTALLED, "a part of the Rust toolchain is missing", detail=tail)
    elif located := sorted(errors.keys() & raw.tree.paths):
        for path in located:
            line, detail = int(errors[path]["line"]), errors[path][0][:MAX_MESSAGE_CHARACTERS].strip()
            yield Problem(Trouble.NOT_BUILT, f"{path} does not compile", path=path, line=line, detail=detail)
    else:
        yield Problem(Trouble.NOT_BUILT, "Cargo cannot build the tests", detail=tail)
