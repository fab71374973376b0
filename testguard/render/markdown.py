"""The summary for a check run, a job page or a merge request note."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from testguard.model.cases import Outcome
from testguard.model.codes import Level
from testguard.model.finding import Finding
from testguard.model.result import Decision, Ledger, RequirementStatus, Result, TestRecord
from testguard.render import bugs, folding, phrases
from testguard.render.experiments import experiment_lines
from testguard.render.markup import block, code, folded, paragraph, prose, table
from testguard.render.overview import what_happened
from testguard.render.words import first_line, headline, next_step

# GitHub drops a job summary over 1 MiB, and GitLab refuses a note over a million characters.
_MAX_BYTES = 1_000_000
_MAX_ROWS = 40
_MAX_TESTS_NAMED = 10
_FINDINGS_KEPT_FIRST = 10
_MAX_SIDE_CHARACTERS = 8000
_MARKS = {Decision.ALLOW: "✅", Decision.BLOCK: "❌", Decision.REQUIRE_APPROVAL: "✋", None: "⚠️"}
_SECTIONS = {Level.ERROR: "Errors", Level.BLOCK: "Blocking", Level.REVIEW: "For review", Level.NOTE: "Notes"}


class _Rank(IntEnum):
    """What stays when there is not room for all, from first to last."""

    DECISION = auto()
    FIRST_FINDINGS = auto()
    FIGURES = auto()
    FIRST_EVIDENCE = auto()
    FINDINGS = auto()
    TABLES = auto()
    EVIDENCE = auto()
    FOLDED_EVIDENCE = auto()
    NOTES = auto()


class _Part(NamedTuple):
    rank: _Rank
    text: str
    findings: Sequence[Finding] = ()


def markdown(result: Result, *, max_bytes: int = _MAX_BYTES, ledger: Ledger | None = None) -> str:
    """Return at most `max_bytes` of UTF-8. Parts go whole, the least serious first, and the summary says so."""
    parts = [
        *(_Part(_Rank.DECISION, text) for text in _decision(result)),
        *_findings(result.findings),
        *(_Part(_Rank.FIGURES, text) for text in _figures(result)),
        *(_Part(_Rank.TABLES, text) for text in (*_requirements(result.requirements), *_repeats(ledger))),
        *(_Part(_Rank.FIGURES, text) for text in _provenance(result)),
    ]
    whole = "\n\n".join(part.text for part in parts) + "\n"
    return whole if len(whole.encode()) <= max_bytes else _shortened(parts, max_bytes)


def _shortened(parts: Sequence[_Part], max_bytes: int) -> str:
    room = max_bytes - len(_cut_notice(parts).encode()) - 1
    kept = set()
    for index in sorted(range(len(parts)), key=lambda index: parts[index].rank):
        room -= len(parts[index].text.encode()) + 2
        if room < 0:
            break
        kept.add(index)
    if not kept:
        return parts[0].text if len(parts[0].text.encode()) <= max_bytes else ""
    dropped = [part for index, part in enumerate(parts) if index not in kept]
    return "\n\n".join([*(parts[index].text for index in sorted(kept)), _cut_notice(dropped)]) + "\n"


def _cut_notice(dropped: Sequence[_Part]) -> str:
    levels = Counter(finding.level for part in dropped for finding in part.findings)
    missing = ", ".join(f"{levels[level]} {level}" for level in Level if levels[level])
    return (
        "**This summary was cut to fit.** "
        + (f"Findings not shown: {missing}. " if missing else "")
        + ("An approval covers those for review too. " if levels[Level.REVIEW] else "")
        + "The evidence has everything."
    )


def _decision(result: Result) -> Iterator[str]:
    yield f"## {_MARKS[result.decision]} {headline(result)}"
    yield what_happened(result)
    yield f"**TestGuard: {result.decision or 'no decision'}.** {next_step(result)}"
    for caveat in phrases.caveats(result):
        yield f"<blockquote>⚠️ {prose(caveat)}</blockquote>"
    if approval := result.approval:
        yield paragraph(f"Approved by {code(approval.by)} in a {approval.via}, for digest {code(approval.digest)}.")
    elif result.digest:
        blocked = result.decision is not Decision.REQUIRE_APPROVAL
        limit = " That lifts no error and no blocking finding." if blocked else ""
        comment = block(f"testguard approve {result.digest}")
        yield paragraph(f"To accept the findings for review, an approver posts this comment.{limit}") + comment


def _findings(findings: Sequence[Finding]) -> Iterator[_Part]:
    position, advising = itertools.count(), folding.first_with_their_help(findings)
    for level, title in _SECTIONS.items():
        group = [finding for finding in findings if finding.level is level]
        if level is Level.NOTE and group:
            yield _Part(_Rank.NOTES, folded(f"{title} ({len(group):,})", "".join(_notes(group))), group)
            continue
        heading = f"### {title} ({len(group):,})\n\n"
        for run in folding.runs(group):
            for finding in run.full:
                first = next(position) < _FINDINGS_KEPT_FIRST
                statement = heading + _statement(finding, with_help=finding in advising)
                yield _Part(_Rank.FIRST_FINDINGS if first else _Rank.FINDINGS, statement, [finding])
                if evidence := "".join(_evidence(finding)):
                    yield _Part(_Rank.FIRST_EVIDENCE if first else _Rank.EVIDENCE, evidence)
                heading = ""
            yield from _folded_findings(run)


def _folded_findings(run: folding.Run) -> Iterator[_Part]:
    for finding in run.brief:
        yield _Part(_Rank.FINDINGS, _one_line(finding), [finding])
    shown = (_one_line(finding) + evidence for finding in run.brief if (evidence := "".join(_evidence(finding))))
    if details := "".join(shown):
        yield _Part(_Rank.FOLDED_EVIDENCE, folded(f"Details of the last {len(run.brief):,}", details))
    if run.counted:
        covered = " An approval covers those too." if run.counted[0].level is Level.REVIEW else ""
        text = paragraph(f"And {len(run.counted):,} more of this kind, in the evidence.{covered}")
        yield _Part(_Rank.FINDINGS, text, run.counted)


def _notes(notes: Sequence[Finding]) -> Iterator[str]:
    for run in folding.runs(notes):
        for finding in run.full:
            yield _statement(finding, with_help=False)
            yield from _evidence(finding)
        yield from map(_one_line, run.brief)
        yield _more(len(run.counted), 0)


def _statement(finding: Finding, *, with_help: bool) -> str:
    remedy = f"<br><i>Next:</i> {prose(finding.help)}" if with_help else ""
    return paragraph(f"{_label(finding)}<br>{prose(finding.message, finding.tests)}{remedy}")


def _one_line(finding: Finding) -> str:
    return paragraph(f"{_label(finding)}: {prose(finding.message, finding.tests)}")


def _label(finding: Finding) -> str:
    return f"<b>{finding.code}</b>" + (f" in {code(phrases.place(finding))}" if finding.path else "")


def _evidence(finding: Finding) -> Iterator[str]:
    if finding.before or finding.after:
        sides = [block(text, _MAX_SIDE_CHARACTERS) if text else "<i>nothing</i>" for text in folding.sides(finding)]
        yield table(["Before", "After"], [sides])
    if remark := bugs.remark(finding):
        yield paragraph(prose(remark))
    for bug in finding.bugs:
        function = f", in {code(bug.function)}" if bug.function else ""
        yield paragraph(f"Bug planted at {code(bugs.place(bug))}{function}:")
        yield block("\n".join(bugs.diff_lines(bug)))
        yield paragraph(prose(bugs.sentence(bugs.lesson(bug, finding))))
    if finding.also_in:
        yield _folded_names("Other files", finding.also_in)
    if any(test not in finding.message for test in finding.tests):
        yield _folded_names("Tests", finding.tests)
    if finding.detail and not remark:
        yield folded("Output", block(finding.detail))


def _folded_names(title: str, names: Sequence[str]) -> str:
    items = "".join(f"<li>{code(name)}</li>" for name in names[:_MAX_TESTS_NAMED])
    return folded(f"{title} ({len(names)})", f"<ul>{items}</ul>{_more(len(names), _MAX_TESTS_NAMED)}")


def _figures(result: Result) -> Iterator[str]:
    if result.jobs or any(result.counts.model_dump().values()):
        counts = {name.replace("_", " ").capitalize(): f"{n:,}" for name, n in result.counts.model_dump().items()}
        answers = f"Execution: {result.execution} · Behaviour: {result.behavior} · Required set: {result.coverage}"
        yield f"### Tests\n\n{table(list(counts), [list(counts.values())])}\n\n{answers}"
    if lines := experiment_lines(result):
        items = "".join(f"<li>{prose(line)}</li>" for line in lines[:_MAX_ROWS])
        yield f"### Experiments\n\n<ul>{items}</ul>{_more(len(lines), _MAX_ROWS)}"
    if result.metrics:
        rows = [(prose(phrases.metric_name(key)), phrases.metric_value(value)) for key, value in result.metrics.items()]
        yield f"### Metrics\n\n{table(['Metric', 'Value'], rows)}"


def _requirements(requirements: Sequence[RequirementStatus]) -> Iterator[str]:
    if not requirements:
        return
    rows = [
        (
            f"{code(item.id)} {prose(item.title)}",
            "✅ met" if item.met else f"❌ unmet<br>{_first_gap(item)}",
            f"{sum(proof.outcome is Outcome.PASSED for proof in item.proofs)} of {len(item.proofs)}",
        )
        for item in sorted(requirements, key=lambda item: item.met)[:_MAX_ROWS]
    ]
    listing = table(["Requirement", "State", "Tests passed"], rows) + _more(len(requirements), _MAX_ROWS)
    yield f"### Requirements\n\n{listing}"


def _first_gap(item: RequirementStatus) -> str:
    first = "".join(prose(gap, [proof.test for proof in item.proofs]) for gap in item.gaps[:1])
    return first + (f", and {len(item.gaps) - 1:,} more" if item.gaps[1:] else "")


def _repeats(ledger: Ledger | None) -> Iterator[str]:
    jobs = ledger.jobs if ledger else ()
    repeated = [(tests.job, test) for tests in jobs for test in tests.tests if phrases.was_repeated(test)]
    if repeated:
        rows = [(code(test.id), code(str(job)), _attempts(test)) for job, test in repeated[:_MAX_ROWS]]
        listing = table(["Test", "Suite", "Attempts, oldest first"], rows) + _more(len(repeated), _MAX_ROWS)
        yield f"### Flaky and retried tests\n\n{listing}"


def _attempts(test: TestRecord) -> str:
    lines = []
    for number, seen in enumerate(phrases.tries(test), 1):
        retried = seen.outcome is Outcome.FLAKY
        word = "passed on the runner's own retry" if retried else phrases.outcome_word(seen.outcome)
        reason = first_line(seen.message, 120)
        lines.append(f"{number}. {word}" + (f": {code(reason)}" if reason else ""))
    return "<br>".join(lines)


def _provenance(result: Result) -> Iterator[str]:
    if binding := result.binding:
        isolation = f", isolation {result.isolation}" if result.isolation else ""
        tested = f"Candidate {code(binding.candidate[:12])} on base {code(binding.base[:12])}{isolation}."
        yield paragraph(f"<sub>{tested} {prose(phrases.origin(result))}</sub>")


def _more(total: int, shown: int) -> str:
    return paragraph(f"And {total - shown:,} more, in the evidence.") if total > shown else ""
