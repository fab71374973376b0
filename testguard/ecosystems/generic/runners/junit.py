"""Any command that writes JUnit XML. It cannot be told what to run, so it always runs everything."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath

from testguard.adapters.runner import Invocation, Place, RawEvidence, Request, Runner, Tooling, number_namesakes
from testguard.adapters.toolchain import known_tools
from testguard.ecosystems.jvm.runners.sources import SOURCE_SUFFIXES
from testguard.ecosystems.python.runners.environment import (
    ENVIRONMENT_FOLDERS,
    environment_of,
    installed_paths,
    python_tooling,
)
from testguard.model.cases import Case, Outcome, Problem, Report, Trouble
from testguard.model.codes import Code
from testguard.model.evidence import Stop
from testguard.model.finding import GateError
from testguard.model.patterns import path_matcher
from testguard.model.plan import Suite
from testguard.model.source import Tree
from testguard.reports.junit import Entry, Owner, read_junit

_ROW = re.compile(r"[(\[].*", re.DOTALL)
_PYTHON_TOOL = re.compile(r"(^|[\s/])(python[\d.]*|pip[\dx]?|uv|poetry|pipenv|pdm|hatch|tox)(\s|$)")
_MODULE_SUFFIXES = (".py", *SOURCE_SUFFIXES)


class JUnit(Runner):
    dependencies = ENVIRONMENT_FOLDERS

    def default_command(self, suite: Suite, tree: Tree) -> tuple[str, ...]:
        raise GateError(Code.PLAN_INVALID, "a suite with `runner: junit` needs `command` and `reports`")

    def tooling(self, place: Place) -> Tooling:
        """A project that shows no sign of Python gets no virtual environment in its copy."""
        installs_python = any(_PYTHON_TOOL.search(" ".join(step)) for step in place.suite.setup)
        return python_tooling(place) if installs_python or environment_of(place.suite, place.checkout) else Tooling()

    def installed(self, suite: Suite, checkout: Path) -> Iterable[Path]:
        return installed_paths(suite, checkout) if environment_of(suite, checkout) else ()

    def invocation(self, place: Place, request: Request) -> Invocation:
        env = {}
        if own := list(dict.fromkeys(_editable_folders(place))):
            env["PYTHONPATH"] = os.pathsep.join(filter(None, [place.suite.env.get("PYTHONPATH"), *own]))
        return Invocation(self.command(place, ()), place.suite.reports, env)

    def read(self, raw: RawEvidence) -> Report:
        origins = _Origins(raw)
        cases: list[Case] = []
        problems = list(_missing_reports(raw)) if raw.attempt.exit.stop is Stop.EXITED else []
        for _, file in sorted(raw.reports.items()):
            report = read_junit(file)
            cases += [origins.case(entry) for entry in report.entries if _is_a_test(entry)]
            problems += report.problems
        return Report(number_namesakes(cases), tuple(problems))


def _editable_folders(place: Place) -> Iterator[str]:
    """An editable install leads to the checkout, whose code is not the commit's. Yield the same folders of the copy."""
    environment = environment_of(place.suite, place.checkout)
    if environment is None or place.root == place.checkout:
        return
    for path in (path for needed_by in known_tools().needed_by for path in needed_by(environment)):
        if path.is_relative_to(place.checkout) and not path.is_relative_to(environment):
            is_module = not path.is_dir() or (path / "__init__.py").exists()
            yield str(place.root / (path.parent if is_module else path).relative_to(place.checkout))


def _is_a_test(entry: Entry) -> bool:
    """A run that is stopped can leave a blank entry, which is no pass."""
    return bool(entry.name or entry.owner.classname) or entry.outcome is not Outcome.PASSED


def _missing_reports(raw: RawEvidence) -> Iterator[Problem]:
    for pattern in raw.suite.reports:
        if not pattern.startswith("!") and not any(map(path_matcher((pattern,)), raw.reports)):
            yield Problem(
                Trouble.NO_REPORT,
                f"the command exited with {raw.attempt.exit.code} and wrote no report at {pattern}",
                help="`reports` are relative to the repository root, and a file from before the run does not count",
                detail=raw.log_excerpt(),
            )


class _Origins:
    """Finds an entry's source: by its `file`, by a class name that is a path, or by a dotted module name."""

    def __init__(self, raw: RawEvidence) -> None:
        self._raw = raw
        self._found: dict[Owner, tuple[str | None, tuple[str, ...]]] = {}

    def case(self, entry: Entry) -> Case:
        if entry.owner not in self._found:
            self._found[entry.owner] = self._find(entry.owner)
        path, classes = self._found[entry.owner]
        own = [_ROW.sub("", entry.name)] if path and path.endswith(_MODULE_SUFFIXES) else entry.name.split(" > ")
        # The copy has another path in each run.
        test_id = entry.id.replace(f"{self._raw.attempt.root}/", "")
        return Case(test_id, entry.outcome, path, (*classes, *own), entry.line, entry.seconds, entry.message)

    @cached_property
    def _modules(self) -> dict[str, list[str]]:
        by_stem = defaultdict(list)
        for path in self._raw.tree.paths:
            if path.endswith(_MODULE_SUFFIXES):
                by_stem[PurePosixPath(path).stem].append(path)
        return by_stem

    def _find(self, owner: Owner) -> tuple[str | None, tuple[str, ...]]:
        parts = re.split(r"[.$]", owner.classname)
        for end in range(len(parts), 0, -1):
            tail = "/" + "/".join(parts[:end])
            found = [
                path for path in self._modules.get(parts[end - 1], ()) if f"/{path}".rpartition(".")[0].endswith(tail)
            ]
            if len(found) == 1:
                # A Python module holds its classes; a JVM file is named after one.
                return found[0], tuple(parts[end if found[0].endswith(".py") else end - 1 :])
        named = [name for name in (owner.file, owner.classname, owner.suite) if name]
        paths = (path for name in named for path in (self._raw.repository_path(name), name))
        return next((path for path in paths if path in self._raw.tree.paths), None), ()


RUNNER = JUnit()
