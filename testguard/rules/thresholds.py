"""Coverage and mutation figures against the base plan's thresholds."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

from testguard.model.codes import Code
from testguard.model.facts import Facts
from testguard.model.finding import Finding
from testguard.model.measures import Metric
from testguard.rules.standing import Standing

_CHANGED_LINES = "changed-lines"
_MOST_ANNOTATIONS = 200

ChangedLines = Mapping[str, Mapping[int, bool]]


def changed_lines(facts: Facts) -> ChangedLines | None:
    """Say of each changed line of code whether it ran. A source file that the report leaves out did not."""
    coverage = facts.measures.coverage
    if coverage is None:
        return None
    lines = {}
    for path, added in sorted(facts.changed_code.items()):
        if path in coverage:
            lines[path] = {number: ran for number, ran in coverage[path].lines.items() if number in added}
        else:
            lines[path] = dict.fromkeys(added, False)
    return lines


def measured_metrics(facts: Facts, changed: ChangedLines | None) -> dict[str, Metric]:
    metrics = facts.measures.metrics()
    if changed is not None:
        ran = [ran for lines in changed.values() for ran in lines.values()]
        metrics[_CHANGED_LINES] = Metric(covered=sum(ran), total=len(ran))
    return metrics


def missing_reports(standings: Sequence[Standing], facts: Facts) -> Iterator[Finding]:
    """A threshold is judged on the reports of every job that should write one, never on some of them."""
    kinds = {"mutation" if name == "mutation" else "coverage" for name in facts.frozen.selected("threshold")}
    for standing, kind in itertools.product(standings, sorted(kinds)):
        tally = standing.tally
        patterns = getattr(tally.facts.suite, kind)
        if patterns and any(getattr(reading, kind) is None for reading in tally.own_runs) and not tally.cut_short:
            message = f"the run wrote no {kind} report at {', '.join(patterns)}{standing.where}"
            yield Finding.of(Code.REPORT_MISSING, message, help="make the suite's `command` write it")


def missed_thresholds(facts: Facts, metrics: Mapping[str, Metric], changed: ChangedLines | None) -> Iterator[Finding]:
    on_base = facts.base_measures.metrics()
    for name in facts.frozen.selected("threshold"):
        threshold = getattr(facts.frozen.plan.thresholds, name.replace("-", "_"))
        metric, before = metrics.get(name), on_base.get(name)
        if metric is None:
            continue
        if not metric.total and name != _CHANGED_LINES:
            advice = "make the tool measure them, such as with --cov-branch for branches"
            yield Finding.of(
                Code.REPORT_MISSING, f"the reports hold no figures for the `{name}` threshold", help=advice
            )
        elif not metric.reaches(threshold) and not _no_worse(metric, before, threshold):
            was = f"; the base has {before}" if before else ""
            remedy = "add tests that kill the surviving mutants" if name == "mutation" else None
            yield Finding.of(Code.COVERAGE_LOW, f"{name}: {metric}, below {threshold:g}%{was}", help=remedy)
            if name == _CHANGED_LINES and changed:
                yield from itertools.islice(_uncovered(changed), _MOST_ANNOTATIONS)


def _no_worse(metric: Metric, before: Metric | None, threshold: float) -> bool:
    if before is None or before.reaches(threshold):
        return False
    return metric.covered * before.total >= before.covered * metric.total


def _uncovered(changed: ChangedLines) -> Iterator[Finding]:
    for path, lines in changed.items():
        for ran, run in itertools.groupby(sorted(lines.items()), key=lambda line: line[1]):
            numbers = [number for number, _ in run]
            span = f"line {numbers[0]}" if len(numbers) == 1 else f"lines {numbers[0]} to {numbers[-1]}"
            if not ran:
                yield Finding.of(Code.COVERAGE_LOW, f"no test runs changed {span}", path=path, line=numbers[0])
