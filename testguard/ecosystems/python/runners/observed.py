"""What the Python runners share. Each is watched by an observer, which is loaded from outside the project."""

import json
import os
import re
import shutil
import uuid
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from testguard.adapters.packages import Packages, Probe
from testguard.adapters.runner import Invocation, Place, Request, Runner, Tooling
from testguard.ecosystems.python.runners.environment import (
    ENVIRONMENT_FOLDERS,
    INSIDE,
    environment_of,
    installed_paths,
    interpreter,
    own_extensions,
    python_tooling,
)
from testguard.isolation.redaction import MASK_START
from testguard.model.plan import Suite
from testguard.model.source import Tree
from testguard.model.succession import DOCTEST

# tox drops PYTHONPATH, through which the observer is found. One override each for its three kinds of file.
_TOX_OVERRIDES = [f"{table}.pass_env+=PYTHONPATH" for table in ("testenv", "env_run_base", "tool.tox.env_run_base")]
_INSTALLERS = {"tox", "nox", "uv", "hatch"}
_PACKAGE = re.compile(r"(?P<folder>(?:src/|lib/)?)(?P<name>\w+)/__init__\.py|(?P<src>src/)(?P<module>\w+)\.py")


class ObservedRunner(Runner):
    name: str
    lists = True
    shards = True
    traces = True
    stale = (".coverage", ".coverage.*", "*.pyc", ".testmondata", "**/build/lib*/")
    dependencies = ENVIRONMENT_FOLDERS

    def detect(self, tree: Tree) -> Iterator[Suite]:
        from testguard.ecosystems.python.runners.detection import python_suites

        return (suite for suite in python_suites(tree) if suite.runner == self.name)

    def tooling(self, place: Place) -> Tooling:
        return python_tooling(place)

    def installed(self, suite: Suite, checkout: Path) -> Iterable[Path]:
        return installed_paths(suite, checkout)

    def packages(self, place: Place, probe: Probe) -> Packages | None:
        from testguard.ecosystems.python.runners.packages import PythonPackages

        if not _INSTALLERS.isdisjoint(self.command(place, ())):
            return None
        return PythonPackages(interpreter(environment_of(place.suite, place.checkout)), probe)

    def own_extensions(self, suite: Suite, checkout: Path) -> Iterable[tuple[str, int]]:
        return own_extensions(suite, checkout)

    def can_reside(self, place: Place) -> bool:
        """tox and nox test an installed copy, which only a new command would install again."""
        return {"tox", "nox"}.isdisjoint(self.command(place, ()))

    def order(self, place: Place, request: Request) -> object:
        return _selection(request)

    def invocation(self, place: Place, request: Request) -> Invocation:
        # No file of the project can shadow a name that it cannot know.
        observer = request.inbox / f"testguard_{uuid.uuid4().hex[:12]}"
        observer.mkdir()
        for file in INSIDE.glob("*.py"):
            shutil.copyfile(file, observer / file.name)
        (observer / "request.json").write_text(json.dumps(_instructions(place, request)))
        folder, arguments = self.entrance(observer, request)
        argv = self.command(place, arguments)
        if argv[0] == "python" and not place.suite.setup:
            argv = (interpreter(environment_of(place.suite, place.checkout)), *argv[1:])
        paths = os.pathsep.join(filter(None, [str(folder), place.suite.env.get("PYTHONPATH")]))
        overrides = ";".join(filter(None, [place.suite.env.get("TOX_OVERRIDE"), *_TOX_OVERRIDES]))
        return Invocation(argv, env={"PYTHONPATH": paths, "TOX_OVERRIDE": overrides})

    @abstractmethod
    def entrance(self, observer: Path, request: Request) -> tuple[Path, Sequence[str]]:
        """Return the folder for PYTHONPATH and the arguments that make the command load this package."""


def _instructions(place: Place, request: Request) -> dict[str, object]:
    return {
        "events": str(request.events),
        "orders": request.orders and str(request.orders),
        "root": str(place.root),
        "checkout": str(place.checkout),
        "packages": _packages(place.suite, place.tree),
        "installed_by_setup": bool(place.suite.setup),
        "doctest": DOCTEST,
        "listing": request.listing,
        "watched": list(request.watched),
        "shard": request.shard and (request.shard.index, request.shard.count),
        "durations": dict(request.durations) if request.shard else {},
        **_selection(request),
    }


def _selection(request: Request) -> dict[str, object]:
    # Unless files are named, all are collected even for a few tests: importing one can change what another's tests do.
    only, files = request.only, request.files
    if only and any(MASK_START in case.id for case in only):  # A masked id matches no test, so run its whole file.
        files = [case.path for case in only if case.path]
        only = None
    return {
        "only": None if only is None else [case.id for case in only],
        "files": None if files is None else sorted(set(files)),
        "names": sorted({name for case in only for name in case.names}) if only and request.haste else None,
        "haste": request.haste and request.haste._asdict(),
    }


def _packages(suite: Suite, tree: Tree) -> dict[str, str]:
    """Map each top-level package of the project to the folder that it is imported from."""
    prefix = "" if suite.directory == "." else f"{suite.directory}/"
    found = (_PACKAGE.fullmatch(path, len(prefix)) for path in tree.paths if path.startswith(prefix))
    packages = {
        match["name"] or match["module"]: prefix + (match["folder"] or match["src"] or "") for match in found if match
    }
    return {name: folder for name, folder in packages.items() if name not in ("test", "tests", "docs", "examples")}
