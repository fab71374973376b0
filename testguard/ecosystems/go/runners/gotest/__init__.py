"""`go test -json`: the tests, examples and fuzz seeds of a module or a workspace."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from testguard.adapters.runner import Invocation, Place, RawEvidence, Request, Runner, Tooling
from testguard.ecosystems.go.modules import WORKSPACE
from testguard.ecosystems.go.runners.gotest.command import GoCommand, parse
from testguard.ecosystems.go.runners.gotest.detection import is_outside_its_workspace, tested_folders, usual_command
from testguard.ecosystems.go.runners.gotest.reading import read_run
from testguard.ecosystems.go.runners.gotest.selection import NO_TEST, is_idle_shard, with_names, with_packages
from testguard.ecosystems.go.runners.gotest.sources import SourceFile
from testguard.model.cases import Case, Report
from testguard.model.paths import folder_of, join
from testguard.model.plan import Suite
from testguard.model.source import Overlay, Tree

_CANARY = """\
package {package}

import {name} "testing"

func Test_{name}(t *{name}.T) {{
	t.Fatal("1 is not 2")
}}
"""


class GoTest(Runner):
    shards = True
    stale = (WORKSPACE, f"{WORKSPACE}.sum")  # An ignored one is a developer's own, and leads to other checkouts.
    programs = ("go",)
    homes = ("GOROOT", "GOMODCACHE")

    def detect(self, tree: Tree) -> Iterator[Suite]:
        for folder in tested_folders(tree):
            yield Suite(runner="go", directory=folder, command=usual_command(tree, folder))

    def default_command(self, suite: Suite, tree: Tree) -> tuple[str, ...]:
        return usual_command(tree, suite.directory, with_own_flags=False)

    def only_fetches(self, step: Sequence[str], command: Sequence[str]) -> bool:
        return tuple(step[:2]) == ("go", "list")

    def tooling(self, place: Place) -> Tooling:
        return Tooling(env={"GOWORK": "off"} if is_outside_its_workspace(place.tree, place.suite.directory) else {})

    def installed(self, suite: Suite, checkout: Path) -> Iterable[Path]:
        """The commit pins the modules. The settings can choose another version of Go."""
        programs = filter(None, map(shutil.which, ("go", "gcc", "clang")))
        return [*(Path(program).resolve() for program in programs), Path.home() / ".config/go/env"]

    def canary(self, name: str, suite: Suite, tree: Tree, ran: Sequence[Case]) -> Overlay | None:
        files = {case.path: SourceFile(tree, case.path) for case in ran if case.path}
        if not files:
            return None
        # Only a `TestMain` stands between a test and its result.
        mains = (
            path for path in tree.paths if path.endswith("_test.go") and b"func TestMain(" in (tree.read(path) or b"")
        )
        chosen = {folder_of(path): file for path, file in sorted(files.items())}
        folders = chosen.keys() & set(map(folder_of, mains)) or {min(chosen)}
        written = {
            join(folder, f"{name}_test.go"): _CANARY.format(package=chosen[folder].package, name=name).encode()
            for folder in folders
        }
        return Overlay(written, frozenset(written))

    def invocation(self, place: Place, request: Request) -> Invocation:
        given = place.suite.command or self.default_command(place.suite, place.tree)
        env = {} if place.suite.network else {"GOPROXY": "off", "GONOPROXY": "none"}
        if command := parse(given, str(request.events)):
            return Invocation(_completed(command, place, request).argv, env=env)
        # What a wrapper adds is unknown, so it gets no selection.
        flags = ["-json", "-count=1", "-failfast=false", *([f"-run={NO_TEST}"] if is_idle_shard(request) else [])]
        argv = tuple(word.replace("{args}", " ".join(flags)) for word in given)
        is_inside_a_word = argv != given and "{args}" not in given
        env["GOTESTSUM_JSONFILE"] = str(request.events)
        return Invocation(argv if is_inside_a_word else self.command(place, flags), env=env)

    def read(self, raw: RawEvidence) -> Report:
        return read_run(raw)


def _completed(command: GoCommand, place: Place, request: Request) -> GoCommand:
    ambient = _goflags(place.suite, command)
    stops_early = request.haste is not None and request.haste.stops_early
    command = command.with_flag("json").with_flag("failfast", str(stops_early).lower())
    # Any count keeps Go from answering with a cached result.
    if command.value("count") is None and "count=" not in ambient:
        command = command.with_flag("count", "1")
    if request.haste:
        command = command.with_flag("vet", "off")
    if request.only and "run=" not in ambient:
        command = with_names(command, request.only)
    return with_packages(command, place, request)


def _goflags(suite: Suite, command: GoCommand) -> str:
    """Gather all that the plan may put into GOFLAGS. A flag on the command line would replace one there."""
    words = (word for argv in (command.start, *suite.setup) for word in argv if word.startswith("GOFLAGS="))
    passed = os.environ.get("GOFLAGS", "") if "GOFLAGS" in suite.pass_env else ""
    return " ".join([suite.env.get("GOFLAGS", passed), *words])


RUNNER = GoTest()
