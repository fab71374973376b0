"""One report as `testguard inspect` shows it to a person."""

from collections.abc import Iterator
from typing import TextIO

import click

from testguard.model.finding import Finding
from testguard.model.inspection import Inspection
from testguard.render.phrases import metric_value
from testguard.render.terminal import MOST_COLUMNS, print_lines
from testguard.render.words import printable

_MOST_FINDINGS = 20
_VERDICTS = {0: ("Clean", "green"), 2: ("Red", "red"), 3: ("Flaky", "yellow"), 4: ("Unreadable", "magenta")}


def print_inspection(found: Inspection, stream: TextIO) -> None:
    print_lines(_lines(found), stream)


def _lines(found: Inspection) -> Iterator[str]:
    shown = found.findings[:_MOST_FINDINGS]
    for finding in shown:
        yield from _finding(finding)
    if len(found.findings) > len(shown):
        yield "... and more; --format json lists them"
    if shown:
        yield f"help: {printable(shown[0].help)}\n"
    word, colour = _VERDICTS[found.exit_code]
    verdict = "Readable" if found.metrics else word
    yield click.style(" ".join(filter(None, (verdict, found.format, "report"))), fg=colour, bold=True)
    if found.counts:
        yield "  " + ", ".join(f"{name} {count:,}" for name, count in found.counts)
    for name, metric in found.metrics.items():
        yield f"  {name} {metric_value(metric)}"


def _finding(finding: Finding) -> Iterator[str]:
    yield f"{click.style(finding.code, bold=True)}: {printable(finding.message)}"
    for line in printable(finding.detail or "").splitlines()[:2]:
        yield f"    {line[:MOST_COLUMNS]}"
