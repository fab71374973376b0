"""JUnit XML: one suite for each job, and one for the decision, so that the report is green only if the gate is."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from testguard.model.cases import Outcome
from testguard.model.codes import Level
from testguard.model.record import Record
from testguard.model.result import Decision, Result, TestRecord
from testguard.render import phrases
from testguard.render.words import headline, printable

# All that XML forbids and `printable` lets through.
_NOT_XML = str.maketrans("\ufffe\uffff", "\ufffd\ufffd")


def junit(record: Record) -> str:
    result = record.result
    faulted = {test for finding in result.findings if finding.level is Level.BLOCK for test in finding.tests}
    root = Element("testsuites", name="TestGuard")
    _add_suite(root, "testguard", [_decision_case(result)])
    for tests in record.ledger.jobs:
        # The project's own configuration leaves these out, and there can be tens of thousands.
        wanted = (test for test in tests.tests if test.required or test.outcome is not Outcome.DESELECTED)
        _add_suite(root, str(tests.job), [_case(str(tests.job), test, test.id in faulted) for test in wanted])
    _add_totals(root)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _decision_case(result: Result) -> Element:
    case = Element("testcase", classname="testguard", name="decision")
    if result.decision is not Decision.ALLOW:
        reasons = [
            f"{finding.code} {phrases.place(finding)}\n{phrases.explanation(finding)}"
            for finding in result.findings
            if finding.level is not Level.NOTE
        ]
        _add_outcome(case, "failure" if result.decision else "error", "\n\n".join([headline(result), *reasons[:200]]))
    return case


def _case(job: str, test: TestRecord, faulted: bool) -> Element:
    tries = phrases.tries(test)
    seconds = sum(seen.seconds for seen in tries)
    case = Element("testcase", classname=_text(job), name=_text(test.id), time=f"{seconds:.3f}")
    if test.path:
        case.set("file", _text(test.path))
    failures = [seen.message or "failed" for seen in tries if seen.outcome in (Outcome.FAILED, Outcome.FLAKY)]
    # Further attempts are written as Maven Surefire writes them, which most readers know.
    if test.outcome is Outcome.FAILED:
        for index, message in enumerate(failures or ["failed"]):
            _add_outcome(case, "rerunFailure" if index else "failure", message)
    elif test.outcome is Outcome.FLAKY:
        for message in failures or ["failed"]:
            _add_outcome(case, "flakyFailure", message)
    elif test.outcome is not Outcome.PASSED:
        broken = faulted or test.outcome is Outcome.UNFINISHED
        _add_outcome(case, "error" if broken else "skipped", _why_not_run(test))
    return case


def _why_not_run(test: TestRecord) -> str:
    if test.successors:
        return "replaced by " + ", ".join(test.successors)
    reasons = [seen.message for seen in phrases.tries(test) if seen.message]
    return ": ".join([phrases.outcome_word(test.outcome), *reasons[-1:]])


def _add_outcome(case: Element, tag: str, message: str) -> None:
    text = _text(message)
    SubElement(case, tag, message=text.strip().partition("\n")[0][:200]).text = text


def _add_suite(root: Element, name: str, cases: list[Element]) -> None:
    suite = SubElement(root, "testsuite", name=_text(name))
    suite.extend(cases)
    _add_totals(suite)


def _add_totals(parent: Element) -> None:
    for attribute, tag in {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}.items():
        parent.set(attribute, str(sum(1 for _ in parent.iter(tag))))


def _text(text: str) -> str:
    return printable(text).translate(_NOT_XML)
