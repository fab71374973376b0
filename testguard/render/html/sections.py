"""The findings, metrics and requirements, arranged as the page shows them."""

from collections import Counter, defaultdict
from typing import NamedTuple

from testguard.model.cases import Outcome
from testguard.model.finding import Finding
from testguard.model.frozen import Job
from testguard.model.measures import Metric
from testguard.model.record import Record
from testguard.model.result import Proof, RequirementStatus, Result
from testguard.render import folding
from testguard.render.html.table import TestTable
from testguard.render.phrases import metric_name

MAX_FINDINGS_OF_A_CODE = 300


class Card(NamedTuple):
    finding: Finding
    group: int | None
    is_folded: bool
    has_help: bool


class Gauge(NamedTuple):
    name: str
    metric: Metric
    threshold: float | None
    tone: str


class Cell(NamedTuple):
    passed: int
    total: int
    group: int | None


class Matrix(NamedTuple):
    jobs: list[Job]
    rows: list[tuple[RequirementStatus, list[Cell | None]]]


def findings(result: Result, table: TestTable) -> tuple[list[Card], dict[str, int]]:
    """Also return how many of each code are left out. The limit is per code, so that a flood hides no other kind."""
    seen: Counter[str] = Counter()
    in_full = {finding for run in folding.runs(result.findings) for finding in run.full}
    advising = folding.first_with_their_help(result.findings)
    cards = []
    for finding in result.findings:
        seen[finding.code] += 1
        if seen[finding.code] <= MAX_FINDINGS_OF_A_CODE:
            group = table.group(finding.code, finding.tests)
            cards.append(Card(finding, group, finding not in in_full, finding in advising))
    return cards, {code: n - MAX_FINDINGS_OF_A_CODE for code, n in seen.items() if n > MAX_FINDINGS_OF_A_CODE}


def metrics(record: Record) -> list[Gauge]:
    thresholds = record.plan.plan.thresholds.model_dump()
    gauges = []
    for key, metric in record.result.metrics.items():
        # Requirements and faults take no threshold: the plan demands every one.
        goal = thresholds.get(key, 100)
        tone = "info" if goal is None or metric.percent is None else "good" if metric.percent >= goal else "bad"
        gauges.append(Gauge(metric_name(key), metric, thresholds.get(key), tone))
    return gauges


def requirement_matrix(record: Record, table: TestTable) -> Matrix:
    statuses = sorted(record.result.requirements, key=lambda status: status.met)
    jobs = list(dict.fromkeys(proof.job for status in record.result.requirements for proof in status.proofs))
    rows = []
    for status in statuses:
        proofs = defaultdict(list)
        for proof in status.proofs:
            proofs[proof.job].append(proof)
        rows.append((status, [_cell(status.id, job, proofs[job], table) for job in jobs]))
    return Matrix(jobs, rows)


def _cell(requirement: str, job: Job, proofs: list[Proof], table: TestTable) -> Cell | None:
    if not proofs:
        return None
    passed = sum(proof.outcome is Outcome.PASSED for proof in proofs)
    return Cell(passed, len(proofs), table.group(f"{requirement} in {job}", (proof.test for proof in proofs), job))
