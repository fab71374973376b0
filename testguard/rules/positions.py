"""Tests whose ids say where they stand in a file, such as the examples of a README. A line above moves them all."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from testguard.model.cases import Case, Outcome

_POSITION = re.compile(
    r"(?i)(\b(?:line|row|col(?:umn)?)s?\W{0,2}|_line_?|\b(?-i:L)|\[(?=\d+:)|\.[a-z]{1,5}(?:::?|[#(\[@]))\d+(?:-\d+|:\d+(?![\d,]))*"
)


def at_new_positions(base: Mapping[str, Case], candidate: Mapping[str, Case]) -> Mapping[str, Case]:
    """Return the base's tests under the ids that they have now. They are paired in the order of the file."""
    if base.keys() == candidate.keys():
        return base
    now = _by_place(candidate.values())
    new_ids: dict[str, str] = {}
    for place, cases in _by_place(base.values()).items():
        if place in now and {case.id for case in cases} != {case.id for case in now[place]}:
            new_ids |= _paired(cases, now[place])
    return {new_ids.get(test, test): case._replace(id=new_ids.get(test, test)) for test, case in base.items()}


def _by_place(cases: Iterable[Case]) -> dict[str, list[Case]]:
    groups = defaultdict(list)
    for case in cases:
        if (place := _POSITION.sub(r"\1", case.id)) != case.id:
            groups[place].append(case)
    return {place: sorted(group, key=_numbers) for place, group in groups.items()}


def _numbers(case: Case) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,18}", case.id)]


def _paired(old: list[Case], new: list[Case]) -> dict[str, str]:
    """Which ones were added or removed is not known, so no test that ran is paired with an idle one needlessly."""
    pairs = {}
    remaining = list(reversed(new))
    for number, case in enumerate(old):
        still_to_pair = len(old) - number
        while len(remaining) > still_to_pair and _is_idle(remaining[-1]) != _is_idle(case):
            remaining.pop()
        is_gone = not remaining or (len(remaining) < still_to_pair and _is_idle(remaining[-1]) != _is_idle(case))
        # One that is gone must not pass for whichever test has moved to its line.
        pairs[case.id] = f"{case.id} (on the base)" if is_gone else remaining.pop().id
    return pairs


def _is_idle(case: Case) -> bool:
    return case.outcome in (Outcome.SKIPPED, Outcome.DESELECTED)
