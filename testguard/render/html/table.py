"""The tests, as compact data from which the page's script draws one screenful at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from testguard.model.cases import Outcome
from testguard.model.frozen import Job
from testguard.model.record import Record
from testguard.model.result import Observation, TestRecord
from testguard.render.phrases import outcome_word
from testguard.render.words import first_line, printable

# Each state with its colour, in the order of the table: what needs a look comes first.
STATES = {
    "failed": "bad",
    "unfinished": "bad",
    "missing": "bad",
    "not run": "bad",
    "flaky": "warn",
    "replaced": "info",
    "skipped": "idle",
    "passed": "good",
    "deselected": "idle",
    "absent": "idle",
}
_ORDER = {state: index for index, state in enumerate(STATES)}
# Past this much failure text, only first lines go into the page, so that a browser can still open it.
_FULL_MESSAGE_CHARACTERS = 8 * 2**20
_SHORT_MESSAGE_CHARACTERS = 160


class Slice(NamedTuple):
    state: str
    tone: str
    tests: int
    start: float
    width: float


class Tally(NamedTuple):
    """Required against executed, for one job."""

    job: Job
    required: int
    executed: int
    extra: int
    """Executed without being required, which makes up for nothing."""
    slices: list[Slice]


def state_of(test: TestRecord) -> str:
    if test.outcome is None and test.successors:
        return "replaced"
    return "absent" if test.outcome is None and not test.required else outcome_word(test.outcome)


class TestTable:
    def __init__(self, record: Record) -> None:
        self._jobs = record.ledger.jobs
        rows = [(number, test) for number, group in enumerate(self._jobs) for test in group.tests]
        self._rows = sorted(rows, key=lambda row: (_ORDER[state_of(row[1])], not row[1].required))
        self._rows_of: dict[str, list[int]] = defaultdict(list)
        for index, (_, test) in enumerate(self._rows):
            self._rows_of[test.id].append(index)
        runs = [(run, True) for run in record.manifest.earlier] + [(run, False) for run in record.manifest.runs]
        self._attempts = {attempt.id: (attempt, earlier) for run, earlier in runs for attempt in run.attempts}
        self._groups: list[tuple[str, list[int]]] = []
        self._sources: dict[tuple[str, str], int] = {}
        self._texts: dict[str, int] = {"": 0}
        self._room = _FULL_MESSAGE_CHARACTERS

    def group(self, label: str, tests: Iterable[str], job: Job | None = None) -> int | None:
        """Name some tests, so that a button can narrow the table to them. None if the table has none of them."""
        rows = {index for test in tests for index in self._rows_of.get(test, ())}
        chosen = sorted(index for index in rows if job in (None, self._jobs[self._rows[index][0]].job))
        if not chosen:
            return None
        self._groups.append((printable(label), chosen))
        return len(self._groups) - 1

    def tallies(self) -> list[Tally]:
        return [_tally(group.job, group.tests) for group in self._jobs]

    def data(self) -> dict[str, object]:
        """`page.js` names the positions in each row."""
        tests = [self._row(job, test) for job, test in self._rows]
        return {
            "states": list(STATES.items()),
            "jobs": [printable(str(group.job)) for group in self._jobs],
            "attempts": [self._attempt(*source) for source in self._sources],
            "texts": list(map(printable, self._texts)),
            "groups": self._groups,
            "tests": tests,
        }

    def _row(self, job: int, test: TestRecord) -> list[object]:
        return [
            printable(test.id),
            job,
            _ORDER[state_of(test)],
            int(test.required),
            self._text(test.path or ""),
            test.line or 0,
            self._text("\n".join(test.successors)),
            [self._observation(seen) for seen in test.history],
        ]

    def _observation(self, seen: Observation) -> list[int]:
        source = self._sources.setdefault((seen.attempt, seen.purpose), len(self._sources))
        message = seen.message
        if self._room <= 0 and message not in self._texts:
            message = f"{first_line(message, _SHORT_MESSAGE_CHARACTERS)} … (the rest is in tests.json)"
        state = _ORDER[outcome_word(seen.outcome)] if seen.outcome is not Outcome.LISTED else -1
        return [source, state, round(seen.seconds * 1000), self._text(message)]

    def _attempt(self, name: str, purpose: str) -> dict[str, object]:
        attempt, earlier = self._attempts.get(name, (None, False))
        files = list(map(printable, attempt.files)) if attempt else []
        return {
            "purpose": purpose,
            "earlier": earlier,
            "folder": printable(f"attempts/{name}/"),
            "files": files[:8],
            "moreFiles": len(files[8:]),
        }

    def _text(self, text: str) -> int:
        if text not in self._texts:
            self._texts[text] = len(self._texts)
            self._room -= len(text)
        return self._texts[text]


def _tally(job: Job, tests: tuple[TestRecord, ...]) -> Tally:
    states = Counter(state_of(test) for test in tests if test.required)
    executed = Counter(test.required for test in tests if test.outcome and test.outcome.executed)
    # One failure among 100,000 passes must still show.
    widths = {state: max(states[state] / states.total(), 0.01) for state in reversed(STATES) if states[state]}
    slices, start = [], 0.0
    for state, share in widths.items():
        width = 100 * share / sum(widths.values())
        slices.append(Slice(state, STATES[state], states[state], start, width))
        start += width
    return Tally(job, states.total(), executed[True], executed[False], slices)
