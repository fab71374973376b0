"""Parsing the stored files of one attempt."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from testguard.adapters.registry import own_coverage_format, runner_for
from testguard.adapters.runner import RawEvidence
from testguard.model.cases import Outcome, Problem, Report, Trouble
from testguard.model.codes import Code
from testguard.model.evidence import Attempt, Purpose, Stop
from testguard.model.facts import Reading
from testguard.model.finding import GateError
from testguard.model.measures import Coverage, Measures, Metric
from testguard.model.plan import Suite
from testguard.model.source import Tree
from testguard.reports.coverage import locate, merge, read_coverage
from testguard.reports.files import UnreadableReportError, head
from testguard.reports.mutation import read_mutation

LOG_FILE = "output.log"
EVENTS_FILE = "events.jsonl"
SELECTION_FILE = "selection.json"

_NOT_STARTED = re.compile(
    r"([^\s:]+): ((?:command )?not found|Permission denied|No such file or directory)$", re.MULTILINE
)


def read_attempt(attempt: Attempt, folder: Path, suite: Suite, tree: Tree) -> Reading:
    """`tree` is the base for attempts on the base, and the tested tree for the others."""

    def stored(kind: str) -> dict[str, Path]:
        return {name.removeprefix(f"{kind}/"): folder / name for name in attempt.files if name.startswith(f"{kind}/")}

    if LOG_FILE not in attempt.files:
        raise GateError(Code.EVIDENCE_INVALID, f"attempt {attempt.id} has no log")
    events = folder / EVENTS_FILE if EVENTS_FILE in attempt.files else None
    raw = RawEvidence(attempt, suite, tree, folder / LOG_FILE, events, stored("outbox"), stored("reports"))
    if attempt.purpose is Purpose.SETUP or attempt.exit.stop is Stop.SETUP_FAILED:
        return Reading(attempt, Report(), raw.log_excerpt())
    report = _with_unstarted_program(runner_for(suite.runner).read(raw), raw)
    reading = Reading(attempt, report, raw.log_excerpt(), artifacts=(*stored("artifacts"),))
    if SELECTION_FILE in attempt.files:
        reading = _only_asked(reading, frozenset(json.loads((folder / SELECTION_FILE).read_bytes())))
    try:
        return reading._replace(coverage=_coverage(stored("coverage"), raw), mutation=_mutation(stored("mutation")))
    except UnreadableReportError as error:
        return reading._replace(report=reading.report._replace(problems=(*reading.report.problems, error.problem)))


def measures_of(readings: Sequence[Reading]) -> Measures:
    coverages = [reading.coverage for reading in readings if reading.coverage is not None]
    mutations = [reading.mutation for reading in readings if reading.mutation is not None]
    return Measures(merge(coverages) if coverages else None, Metric.sum(mutations) if mutations else None)


def _with_unstarted_program(report: Report, raw: RawEvidence) -> Report:
    """When a wrapper cannot start a program, the runner sees only a build that failed or a report that is missing."""
    if (
        report.cases
        or not raw.attempt.exit.code
        or any(each.trouble is Trouble.NOT_INSTALLED for each in report.problems)
    ):
        return report
    log = raw.log_excerpt()
    found = _NOT_STARTED.search(log)
    if found is None or not (raw.attempt.exit.code in (126, 127) or "] Error 12" in log):
        return report
    advice = "install it where the tests can use it, or add a `setup` step to the plan"
    problem = Problem(
        Trouble.NOT_INSTALLED, f"the command cannot start `{found[1]}`: {found[2]}", help=advice, detail=log
    )
    return report._replace(problems=(problem,))


def _only_asked(reading: Reading, asked: frozenset[str]) -> Reading:
    """Some runners call whatever a filter leaves out skipped, which would excuse those tests."""
    cases = [
        case
        for case in reading.report.cases
        if case.outcome is Outcome.FAILED or not asked.isdisjoint([case.id, *case.parents])
    ]
    return reading._replace(report=reading.report._replace(cases=cases), asked=asked)


def _coverage(files: dict[str, Path], raw: RawEvidence) -> Coverage | None:
    return merge(_located(path, file, raw) for path, file in files.items()) if files else None


def _located(path: str, file: Path, raw: RawEvidence) -> Coverage:
    directory = raw.suite.directory
    if own := own_coverage_format(head(file)):
        return own.locate.load()(own.read.load()(file), raw.tree, directory)
    report = read_coverage(file)
    return locate(report, report_path=path, root=raw.attempt.root, directory=directory, paths=raw.tree.paths)


def _mutation(files: dict[str, Path]) -> Metric | None:
    return Metric.sum(map(read_mutation, files.values())) if files else None
