"""Base tests that the diff removes, disables, weakens or rewrites. One edit is one finding, whatever it reaches."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher

from testguard.model.codes import Code
from testguard.model.finding import Finding
from testguard.model.succession import Edit, Fate, Succession, worst

HARMFUL = {
    Fate.WEAKENED: Code.ASSERTION_WEAKENED,
    Fate.CHANGED: Code.EXPECTATION_CHANGED,
    Fate.DISABLED: Code.TEST_DISABLED,
    Fate.REMOVED: Code.TEST_REMOVED,
}
_TOKEN = re.compile(r"\w+|[^\s,;]")
FEW, _MOST_EDITS_SHOWN = 3, 200

_Reach = dict[Succession, list[Edit]]
_Ids = Callable[[Succession], Sequence[str]]


def fate_findings(successions: Iterable[Succession], ids_of: _Ids = lambda _: ()) -> Iterator[Finding]:
    """A test that did not run goes by the name that the source gives it."""
    alike: dict[Hashable, _Reach] = defaultdict(lambda: defaultdict(list))
    for test in successions:
        own = [edit for edit in test.edits if not edit.is_shared]
        for edits in filter(None, (own, *([edit] for edit in test.edits if edit.is_shared))):
            alike[_kind(test, edits)][test] += edits
    # Edits that reach the very same tests are read together, and so are those of one file in a large change.
    groups = _merged(alike.values(), frozenset)
    if len(groups) > FEW:
        # Each note stays apart, since an experiment has to settle each.
        notes = [reach for reach in groups if _worst(reach) is Fate.EDITED]
        losses = (reach for reach in groups if _worst(reach) is not Fate.EDITED)
        groups = [*_merged(losses, lambda reach: (_worst(reach), _edits(reach)[0][1].path)), *notes]
    return (_finding(reach, ids_of) for reach in groups)


def _merged(groups: Iterable[_Reach], key: Callable[[_Reach], Hashable]) -> list[_Reach]:
    merged: dict[Hashable, _Reach] = defaultdict(lambda: defaultdict(list))
    # What is done to many tests alike, such as a rename, must not hide what is done to one.
    for reach in sorted(groups, key=len):
        into = merged[key(reach)]
        for test, edits in reach.items():
            into[test] += edits
    return list(merged.values())


def _worst(reach: _Reach) -> Fate:
    return worst(edit.fate for edits in reach.values() for edit in edits)


def _edits(reach: _Reach) -> list[tuple[Succession, Edit]]:
    """List the worst first."""
    fate, pairs = _worst(reach), ((test, edit) for test, edits in reach.items() for edit in edits)
    return sorted(pairs, key=lambda pair: pair[1].fate is not fate)


def _kind(test: Succession, edits: Sequence[Edit]) -> Hashable:
    """Edits are alike if they replace the same words by the same words, as a rename does in every test."""
    if not test.new:
        return test.old.path
    return worst(edit.fate for edit in edits) is Fate.EDITED, frozenset(
        pair for edit in edits for pair in _replaced(edit)
    )


def _replaced(edit: Edit) -> Iterator[tuple[str, str]]:
    before, after = (_TOKEN.findall(side or "") for side in (edit.before, edit.after))
    for change, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if change != "equal":
            yield " ".join(before[start:end]), " ".join(after[new_start:new_end])


def _finding(reach: _Reach, ids_of: _Ids) -> Finding:
    pairs = _edits(reach)
    test, main = pairs[0]
    message = f"{test.old} {main.reason}"
    if others := len(reach) - 1:
        is_one_edit = len({_kind(each, edits) for each, edits in reach.items()}) == 1
        how = "the same edit reaches" if is_one_edit else "edits like it reach"
        message += f"; {how} {others:,} more {'test' if others == 1 else 'tests'}"
    before, after = listed(edit.before for _, edit in pairs), listed(edit.after for _, edit in pairs)
    tests = [name for each in reach for name in ids_of(each) or [str(each.old)]]
    code = HARMFUL.get(main.fate, Code.TEST_EDITED)
    paths = (edit.path for _, edit in pairs)
    return Finding.of(
        code, message, path=main.path, line=main.line, also_in=paths, tests=tests, before=before, after=after
    )


def listed(sides: Iterable[str | None]) -> str | None:
    sources = list({side.rstrip(";"): side for side in sides if side}.values())
    more = [f"... and {len(sources) - _MOST_EDITS_SHOWN:,} more"] if sources[_MOST_EDITS_SHOWN:] else []
    return "\n".join([*sources[:_MOST_EDITS_SHOWN], *more]) or None
