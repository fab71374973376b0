"""Base tests that the diff removes, disables, weakens or rewrites."""

from collections.abc import Iterable, Iterator

from testguard.model.codes import Code
from testguard.model.finding import Finding
from testguard.model.succession import Fate, Succession

HARMFUL = {
    Fate.WEAKENED: (Code.ASSERTION_WEAKENED, "checks less than before"),
    Fate.CHANGED: (Code.EXPECTATION_CHANGED, "expects something else"),
    Fate.DISABLED: (Code.TEST_DISABLED, "is disabled"),
    Fate.REMOVED: (Code.TEST_REMOVED, "is removed"),
}


def fate_findings(successions: Iterable[Succession]) -> Iterator[Finding]:
    """Without a run, a test goes by the name that the source gives it."""
    return (fate_finding(succession, [str(succession.old)]) for succession in successions if succession.fate in HARMFUL)


def fate_finding(succession: Succession, tests: list[str]) -> Finding:
    code, predicate = HARMFUL[succession.fate]
    now = succession.new[0] if succession.new else succession.old
    return Finding.of(
        code,
        f"{succession.old} {succession.reason or predicate}",
        path=succession.path or now.path,
        line=succession.line or (None if succession.path else now.line),
        tests=tests,
        before=succession.before,
        after=succession.after,
    )
