"""Sentences that every format shares, and the author's text made safe for a terminal or a CI log."""

import re

from testguard.model.codes import Code, Level
from testguard.model.regex import Regex
from testguard.model.result import Decision, Result

_ESCAPES = Regex(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?)")
_CONTROLS = Regex(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LEADING_COMMAND = Regex(r"^(\s*):(?=:)", re.MULTILINE)
_LEGACY_COMMAND = Regex(r"##(?=\[|vso\[)")
_ASK_FOR_TESTS = {Code.THIN_TEST, Code.MUTANT_SURVIVED, Code.UNTESTED_CHANGE, Code.UNPROVEN_CHANGE}


def printable(text: str) -> str:
    """Drop terminal escapes, and break what a CI runner would read as a workflow command."""
    text = _CONTROLS.sub("\ufffd", _ESCAPES.sub("", text).replace("\r\n", "\n"))
    return _LEGACY_COMMAND.sub("## ", _LEADING_COMMAND.sub(r"\1\\:", text))


def first_line(message: str, limit: int = 200) -> str:
    return message.strip().partition("\n")[0][:limit]


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def headline(result: Result) -> str:
    """One line in TestGuard's own words, with none of the author's."""
    return _verdict(result) + (" (trial plan)" if result.trial_plan else "")


def _verdict(result: Result) -> str:
    if result.decision is Decision.ALLOW:
        if result.approval:
            return "Allowed with the author's own approval" if result.approval.by_author else "Allowed with approval"
        if result.behavior == "not-applicable":
            return "Allowed: no test had to run"
        return "Allowed: nothing stands in the way" if not result.counts.executed else "Allowed: the required tests ran"
    if result.execution == "running":
        return "No decision: the run has not finished"
    level, verdict = {
        Decision.BLOCK: (Level.BLOCK, "Blocked"),
        Decision.REQUIRE_APPROVAL: (Level.REVIEW, "Needs approval"),
        None: (Level.ERROR, "No decision"),
    }[result.decision]
    codes = list(dict.fromkeys(finding.code for finding in result.findings if finding.level is level))
    return f"{verdict}: {', '.join(codes[:4]) or 'the evidence has not been judged'}{', ...' * (len(codes) > 4)}"


def next_step(result: Result) -> str:
    """What to do now, in TestGuard's own words."""
    if result.decision is Decision.ALLOW:
        return "Nothing more is needed from TestGuard."
    if result.decision is Decision.BLOCK:
        return "Fix the blocking findings; approval cannot lift them."
    if result.decision is Decision.REQUIRE_APPROVAL:
        subject = "these findings" if result.pull_request else "the pull request"
        if all(finding.code in _ASK_FOR_TESTS for finding in result.findings if finding.level is Level.REVIEW):
            return f"Add the missing tests or, if none is needed, have a reviewer approve {subject}."
        return f"Undo what is flagged or, if it is intended, have a reviewer approve {subject}."
    if any(finding.level is Level.ERROR for finding in result.findings):
        return "Fix the errors and run again; what could not be checked is never a pass."
    return "Judge the evidence with `testguard judge`."


def counts_line(result: Result) -> str:
    counts = result.counts
    rest = {
        "failed": counts.failed,
        "flaky": counts.flaky,
        "skipped": counts.skipped,
        "timed out": counts.timed_out,
        "missing": counts.missing,
    }
    parts = [f"{counts.passed:,} passed", *(f"{count:,} {word}" for word, count in rest.items() if count)]
    return f"{counts.required:,} required, {counts.executed:,} executed: {', '.join(parts)}"
