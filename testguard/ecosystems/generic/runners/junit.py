"""Any command that writes JUnit XML. It cannot be told what to run, so it always runs everything."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath

from testguard.adapters.runner import Invocation, Place, RawEvidence, Request, Runner, number_namesakes
from testguard.ecosystems.jvm.runners.sources import SOURCE_SUFFIXES
from testguard.model.cases import Case, Outcome, Problem, Report, Trouble
from testguard.model.codes import Code
from testguard.model.evidence import Stop
from testguard.model.finding import GateError
from testguard.model.patterns import path_matcher
from testguard.model.plan import Suite
from testguard.model.source import Tree
from testguard.reports.junit import Entry, Owner, read_junit

_ROW = re.compile(r"[(\[].*", re.DOTALL)
_MODULE_SUFFIXES = (".py", *SOURCE_SUFFIXES)


class JUnit(Runner):
    def default_command(self, suite: Suite, tree: Tree) -> tuple[str, ...]:
        raise GateError(Code.PLAN_INVALID, "a suite with `runner: junit` needs `command` and `reports`")

    def invocation(self, place: Place, request: Request) -> Invocation:
        return Invocation(self.command(place, ()), place.suite.reports)

    def read(self, raw: RawEvidence) -> Report:
        origins = _Origins(raw)
        cases: list[Case] = []
        problems = list(_missing_reports(raw)) if raw.attempt.exit.stop is Stop.EXITED else []
        for _, file in sorted(raw.reports.items()):
            report = read_junit(file)
            cases += [origins.case(entry) for entry in report.entries if _is_a_test(entry)]
            problems += report.problems
        return Report(number_namesakes(cases), tuple(problems))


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
