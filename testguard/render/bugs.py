"""What every format says about a planted bug. It is plain text: escape it."""

from testguard.model.codes import Code
from testguard.model.finding import Finding
from testguard.model.mutants import Bug

_MOST_LINES = 4
_MOST_COLUMNS = 160
_MOST_SHARED_LINES = 2
_MOST_SHARED_COLUMNS = 100
_MOST_WORDING = 400
# Under any other code, a bug is the witness that an edited test got weaker.
_ABOUT_SURVIVORS = {Code.THIN_TEST, Code.MUTANT_SURVIVED, Code.ANALYSIS_INCOMPLETE}


def is_witnessed(finding: Finding) -> bool:
    return bool(finding.bugs) and finding.code not in _ABOUT_SURVIVORS


def description(bug: Bug, finding: Finding) -> str:
    """The whole bug, for formats that have one field for it."""
    return "\n".join([f"Bug planted at {whereabouts(bug)}:", *diff_lines(bug), sentence(lesson(bug, finding))])


def place(bug: Bug) -> str:
    return f"{bug.path}:{bug.line}"


def whereabouts(bug: Bug) -> str:
    return place(bug) + (f", in {_clipped(bug.function, _MOST_COLUMNS)}" if bug.function else "")


def lesson(bug: Bug, finding: Finding) -> str:
    if finding.code in _ABOUT_SURVIVORS:
        return f"add a test {_clipped(bug.advice, _MOST_WORDING) or 'that fails on this bug'}"
    return "the base's version of the test catches this bug, and the tests now let it through"


def sentence(words: str) -> str:
    return f"{words[:1].upper()}{words[1:]}."


def remark(finding: Finding) -> str:
    """Beside survivors, a finding's `detail` is a sentence about the experiment, and not the output of a test."""
    return (finding.detail or "") if finding.bugs and finding.code in _ABOUT_SURVIVORS else ""


def is_at_its_bug(finding: Finding) -> bool:
    return any((bug.path, bug.line) == (finding.path, finding.line) for bug in finding.bugs[:1])


def diff_lines(bug: Bug) -> list[str]:
    before, after = excerpts(bug)
    return [*(f"- {line}" for line in before), *(f"+ {line}" for line in after)]


def excerpts(bug: Bug) -> tuple[list[str], list[str]]:
    """A few short lines of each side, in which the first difference shows however long the statement is."""
    before, after = (text.replace("\r\n", "\n") for text in (bug.before, bug.after))
    differences = (index for index, (old, new) in enumerate(zip(before, after, strict=False)) if old != new)
    shared = before[: next(differences, min(len(before), len(after)))]
    lead = "\n".join(shared[-_MOST_SHARED_COLUMNS:].split("\n")[-_MOST_SHARED_LINES - 1 :])
    start = len(shared) - len(lead)
    return _excerpt(before, start), _excerpt(after, start)


def _excerpt(text: str, start: int) -> list[str]:
    if not text.strip():
        return []
    lines = (f"…{text[start:]}" if start else text).rstrip().split("\n")
    if len(lines) > _MOST_LINES + 1:
        lines[_MOST_LINES:] = [f"… and {len(lines) - _MOST_LINES:,} more lines"]
    return [_clipped(line, _MOST_COLUMNS) for line in lines]


def _clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}…"
