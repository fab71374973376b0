"""Findings as the entries of a code-scanning tool, each with a place and an identity of its own."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from testguard.model.codes import Level
from testguard.model.finding import Finding
from testguard.model.plan import PLAN_PATH
from testguard.model.result import Result
from testguard.model.wire import digest_of
from testguard.render.phrases import explanation
from testguard.render.words import printable


class Annotation(NamedTuple):
    finding: Finding
    text: str
    path: str
    line: int
    fingerprint: str
    approved: bool


def annotations(result: Result) -> Iterator[Annotation]:
    """The platforms drop an entry that has no place, and merge entries that share a fingerprint."""
    seen: Counter[str] = Counter()
    for finding in result.findings:
        # Without the line, a finding keeps its identity while it moves within its file.
        identity = finding.model_dump_json(include={"code", "message", "path", "tests", "before", "after"})
        seen[identity] += 1
        yield Annotation(
            finding,
            text=printable(explanation(finding)),
            path=finding.path or PLAN_PATH,
            line=max(finding.line or 1, 1),
            fingerprint=digest_of([identity, seen[identity]]).removeprefix("sha256:")[:32],
            approved=finding.level is Level.REVIEW and result.approval is not None,
        )
