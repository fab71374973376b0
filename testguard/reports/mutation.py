"""Mutation scores from Stryker, PIT, cargo-mutants and mutmut: mutants caught, of those that could be."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from testguard.model.measures import Metric
from testguard.reports.files import UnreadableReportError, head, load_json
from testguard.reports.xml_stream import Attributes, XmlReader, root_tag


@dataclass(frozen=True)
class _Statuses:
    """One tool's words. Any other status is a mutant that was never tried."""

    caught: tuple[str, ...]
    missed: tuple[str, ...]
    excluded: tuple[str, ...]


_STATUSES = {
    "stryker": _Statuses(
        ("Killed", "Timeout"), ("Survived", "NoCoverage"), ("CompileError", "RuntimeError", "Ignored")
    ),
    "pit": _Statuses(
        ("KILLED", "TIMED_OUT", "MEMORY_ERROR"), ("SURVIVED", "NO_COVERAGE"), ("NON_VIABLE", "RUN_ERROR", "EQUIVALENT")
    ),
    "cargo-mutants": _Statuses(("CaughtMutant", "Timeout"), ("MissedMutant",), ("Unviable",)),
    "mutmut": _Statuses(("killed", "timeout", "segfault"), ("survived", "no_tests", "suspicious"), ("skipped",)),
}
_JSON_KEYS = {
    "stryker": {"schemaVersion", "files"},
    "cargo-mutants": {"outcomes", "total_mutants"},
    "mutmut": {"killed", "survived", "total"},
}


def mutation_format(document: object) -> str | None:
    """Name the tool that wrote a JSON document."""
    keys = document.keys() if isinstance(document, dict) else set()
    return next((name for name, needed in _JSON_KEYS.items() if needed <= keys), None)


def read_mutation(file: Path) -> Metric:
    """Raises `GateError`, also for a run that did not try every mutant."""
    start = head(file)
    if start.startswith("<") and root_tag(file) == "mutations":
        reader = _PitReader(file)
        reader.parse()
        return _score(file, _STATUSES["pit"], reader.counts)
    document = load_json(file) if start.startswith("{") else None
    tool = mutation_format(document)
    if tool is None:
        raise UnreadableReportError(
            file,
            "is not a mutation report",
            help="name Stryker's mutation.json, PIT's mutations.xml, cargo-mutants' outcomes.json or mutmut's "
            "mutmut-cicd-stats.json",
        )
    try:
        counts = {"stryker": _stryker, "cargo-mutants": _cargo_mutants, "mutmut": _mutmut}[tool](document)
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError) as error:
        raise UnreadableReportError(file, f"is not a complete report of {tool}: {error}") from error
    return _score(file, _STATUSES[tool], counts)


def _score(file: Path, statuses: _Statuses, counts: Mapping[str, int]) -> Metric:
    groups = statuses.caught, statuses.missed, statuses.excluded
    caught, missed, excluded = (sum(counts.get(status, 0) for status in group) for group in groups)
    if untried := sum(counts.values()) - caught - missed - excluded:
        raise UnreadableReportError(
            file, f"has no result for {untried:,} of its mutants", help="let the mutation run finish"
        )
    return Metric(covered=caught, total=caught + missed, excluded=excluded)


class _PitReader(XmlReader):
    def __init__(self, file: Path) -> None:
        super().__init__(file)
        self.counts: Counter[str] = Counter()

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag == "mutation":
            self.counts[attributes["status"]] += 1


def _stryker(document: Any) -> Mapping[str, int]:
    return Counter(mutant["status"] for file in document["files"].values() for mutant in file["mutants"])


def _cargo_mutants(document: Any) -> Mapping[str, int]:
    # The file is rewritten after each mutant; recent versions add the time when the last is done.
    if "end_time" in document and document["end_time"] is None:
        raise ValueError("the run did not finish")
    outcomes = document["outcomes"]
    if any(outcome["scenario"] == "Baseline" and outcome["summary"] != "Success" for outcome in outcomes):
        raise ValueError("the tests fail without any mutant")
    return Counter(outcome["summary"] for outcome in outcomes if outcome["scenario"] != "Baseline")


def _mutmut(document: Any) -> Mapping[str, int]:
    statuses = _STATUSES["mutmut"]
    counts = {status: int(document.get(status, 0)) for status in statuses.caught + statuses.missed + statuses.excluded}
    if document.get("check_was_interrupted_by_user"):
        raise ValueError("the run was interrupted")
    # The rest were never tried or fell to the type checker. The file does not say which, so none counts as caught.
    rest = int(document["total"]) - sum(counts.values())
    if min(rest, *counts.values()) < 0:
        raise ValueError("its counts do not add up")
    return counts | {"survived": counts["survived"] + rest}
