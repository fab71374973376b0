"""A result, or a frozen plan, for a person at a terminal."""

import os
import shlex
from collections.abc import Iterable, Iterator
from typing import TextIO

import click

from testguard.model.codes import Level
from testguard.model.finding import Finding
from testguard.model.frozen import FrozenPlan
from testguard.model.mutants import Bug
from testguard.model.result import Decision, Result
from testguard.render import bugs, folding
from testguard.render.experiments import experiment_lines
from testguard.render.overview import what_happened
from testguard.render.phrases import place
from testguard.render.words import counts_line, first_line, headline, next_step, plural, printable

_LEVEL_COLOURS = {Level.ERROR: "magenta", Level.BLOCK: "red", Level.REVIEW: "yellow", Level.NOTE: "cyan"}
_DECISION_COLOURS = {
    Decision.ALLOW: "green",
    Decision.BLOCK: "red",
    Decision.REQUIRE_APPROVAL: "yellow",
    None: "magenta",
}
_SIGN_COLOURS = {"-": "red", "+": "green"}
_MOST_TESTS = 3
_MOST_LINES = 8
_MOST_LINES_OF_A_SIDE = 100
MOST_COLUMNS = 200
_LABEL_WIDTH = 10


def print_result(result: Result, stream: TextIO) -> None:
    # An error that comes before any change was looked at, such as a wrong option, speaks for itself.
    opening = [click.style(what_happened(result), bold=True), ""] if result.binding or result.decision else []
    print_lines([*opening, *_findings(result), *_summary(result)], stream)


def print_plan(frozen: FrozenPlan, commands: dict[str, tuple[str, ...]], stream: TextIO) -> None:
    binding = frozen.binding
    title = "Trial plan on" if binding.trial_plan else "Plan of"
    lines = [
        click.style(f"{title} base {binding.base[:12]}, for candidate {binding.candidate[:12]}", bold=True),
        *field("digest", binding.plan),
        *field("policy", ", ".join(f"{code}: {level}" for code, level in frozen.plan.policy.items()), columns=None),
    ]
    for item in frozen.obligations:
        mark = click.style("in ", fg="green") if item.selected else click.style("out", dim=True)
        lines += ["", f"{mark} {item.kind} {printable(item.name)}", *field("because", item.reason)]
        lines += field("origin", item.origin)
        if item.kind == "requirement":
            lines += field("tests", "\n".join(frozen.plan.requirements[item.name].tests))
        if item.kind == "suite":
            suite = frozen.plan.suites[item.name]
            lines += field("command", shlex.join(commands[item.name]))
            lines += field("folder", suite.directory if suite.directory != "." else "")
            lines += field("runs in", ", ".join(suite.environments))
            lines += field("exclude", "\n".join(suite.exclude))
    print_lines(lines, stream)


def print_lines(lines: Iterable[str], stream: TextIO) -> None:
    click.echo("\n".join(lines), file=stream, color=False if os.environ.get("NO_COLOR") else None)


def _findings(result: Result) -> Iterator[str]:
    advising = folding.first_with_their_help(result.findings)
    for run in folding.runs(result.findings):
        for finding in run.full:
            yield from finding_lines(finding, with_help=finding in advising)
            yield ""
        if run.brief:
            yield f"... and {len(run.brief) + len(run.counted):,} more of {run.brief[0].code}:"
            for finding in run.brief:
                message = first_line(finding.message.removeprefix(f"{finding.path}::"), 2 * MOST_COLUMNS)
                line = "  ".join(filter(None, (place(finding), message)))
                yield "  " + printable(line).replace("\n", " ")
            left_out = f"{len(run.counted):,} are not listed; " if run.counted else ""
            yield click.style(f"  ({left_out}--format json has them all in full)", dim=True) + "\n"


def finding_lines(finding: Finding, *, with_help: bool, most_of_a_side: int = _MOST_LINES_OF_A_SIDE) -> Iterator[str]:
    label = click.style(f"{finding.level}[{finding.code}]", fg=_LEVEL_COLOURS[finding.level], bold=True)
    yield f"{label}: {printable(finding.message)}"
    if not bugs.is_at_its_bug(finding):
        yield from field("at", place(finding))
    yield from field("also in", "\n".join(finding.also_in), _MOST_TESTS)
    if len(finding.tests) > 1 or not all(test in finding.message for test in finding.tests):
        yield from field("tests", "\n".join(finding.tests), _MOST_TESTS)
    for side, text in zip(("before", "after"), folding.sides(finding), strict=True):
        yield from field(side, text, most_of_a_side, columns=None)
    yield from field("detail", finding.detail or "")
    for bug in finding.bugs:
        yield from _bug(bug, finding)
    if with_help:
        yield from field("help", finding.help, columns=None)


def _bug(bug: Bug, finding: Finding) -> Iterator[str]:
    yield from field("bug", bugs.whereabouts(bug))
    for line in bugs.diff_lines(bug):
        yield f"{'':{_LABEL_WIDTH}} {click.style(printable(line), fg=_SIGN_COLOURS[line[0]])}"
    yield from field("", bugs.lesson(bug, finding), columns=None)


def field(label: str, text: str, most: int = _MOST_LINES, columns: int | None = MOST_COLUMNS) -> Iterator[str]:
    lines = printable(text).splitlines()
    if len(lines) > most + 1:
        lines[most:] = [f"... and {len(lines) - most:,} more"]
    for index, line in enumerate(lines):
        start = "" if index or not label else f"{label}:"
        shown = line if columns is None or len(line) <= columns else f"{line[:columns]}..."
        yield f"{click.style(start.rjust(_LABEL_WIDTH), dim=True)} {shown}"


def _summary(result: Result) -> Iterator[str]:
    yield click.style(headline(result), fg=_DECISION_COLOURS[result.decision], bold=True)
    if name := result.trial_plan:
        yield from field("plan", f"{name}, on trial; CI uses the base's plan, and this result cannot be signed")
    if result.jobs:
        yield from field("tests", counts_line(result))
        yield from field(
            "answers", f"execution {result.execution}, behavior {result.behavior}, coverage {result.coverage}"
        )
    for job in result.jobs:
        notes = [f"{job.seconds:.1f} s", *["derived from the base's files"] * job.derived]
        if job.skipped_on_base:
            notes.append(f"the base skips {plural(job.skipped_on_base, 'test')}")
        if job.baseline:
            notes.append(f"signed baseline from {job.baseline.candidate[:12]}")
        yield from field("ran", f"{job.job}: {shlex.join(job.command)} ({'; '.join(notes)})")
    yield from field("tried", "\n".join(experiment_lines(result)))
    yield from field("metrics", "\n".join(f"{name} {metric}" for name, metric in result.metrics.items()), most=12)
    if result.approval:
        yield from field("approved", f"by {result.approval.by}")
    elif result.decision is Decision.REQUIRE_APPROVAL:
        yield from field("digest", result.digest or "")
    if result.bundle:
        isolation = f" ({result.isolation} isolation)" if result.isolation else ""
        yield from field("evidence", result.bundle + isolation, columns=None)
    if result.signer:
        yield from field("signed", f"by key {result.signer.key_id}, trusted by the {result.signer.trusted_by}")
    if result.decision is not Decision.ALLOW and result.binding:
        yield from field("next", next_step(result))
