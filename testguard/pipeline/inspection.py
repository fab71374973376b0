"""What TestGuard reads in one report, of any format that it knows."""

import re
from pathlib import Path

from testguard.adapters.ecosystem import ReportFormat
from testguard.adapters.registry import own_coverage_format, runners
from testguard.model.inspection import Inspection
from testguard.model.measures import Measures
from testguard.reports.coverage import coverage_format, read_coverage
from testguard.reports.files import UnreadableReportError, head, load_json
from testguard.reports.junit import read_junit
from testguard.reports.mutation import mutation_format, read_mutation
from testguard.reports.xml_stream import root_tag
from testguard.rules.inspection import inspected_tests, unreadable_report


def inspect_report(file: Path) -> Inspection:
    name = None
    try:
        name = _format_of(file)
        return _inspect(file, name)
    except UnreadableReportError as error:
        return unreadable_report(name, error.problem)


def _own_formats() -> dict[str, ReportFormat]:
    return {entry.report.name: entry.report for entry in runners().values() if entry.report}


def _format_of(file: Path) -> str:
    start, own = head(file), _own_formats().values()
    name = coverage.name if (coverage := own_coverage_format(start)) else coverage_format(file)
    if name is None and not start.startswith("<"):
        name = next((each.name for each in own if each.start and re.search(f"(?m)^({each.start})", start)), None)
    if name is None and start.startswith("<"):
        name = "pit" if root_tag(file) == "mutations" else "junit"
    elif name is None and start.startswith("{"):
        document = load_json(file)
        name = mutation_format(document) or next((each.name for each in own if each.key in document), None)
    if name is None:
        raise UnreadableReportError(
            file,
            "is not a test, coverage or mutation report that TestGuard knows",
            help="see `testguard inspect --help` for the formats",
        )
    return name


def _inspect(file: Path, name: str) -> Inspection:
    if name == "junit":
        junit = read_junit(file)
        return inspected_tests(name, junit.entries, junit.problems)
    if own := _own_formats().get(name):
        report = own.read.load()(file)
        return inspected_tests(name, report.cases, report.problems)
    own_coverage = own_coverage_format(head(file))
    if own_coverage is None and name not in ("cobertura", "jacoco", "lcov"):
        return Inspection(format=name, metrics={"mutation": read_mutation(file)})
    read = own_coverage.read.load() if own_coverage else read_coverage
    coverage = {str(path): lines for path, lines in read(file).files.items()}
    return Inspection(format=name, metrics=Measures(coverage).metrics())
