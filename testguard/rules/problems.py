"""The finding for each thing that can go wrong with a run."""

from testguard.model.cases import Problem, Trouble
from testguard.model.codes import Code
from testguard.model.finding import Finding

CODES = {
    Trouble.NOT_BUILT: Code.BUILD_FAILED,
    Trouble.NOT_INSTALLED: Code.TOOL_MISSING,
    Trouble.UNREACHABLE: Code.ENVIRONMENT_FAULT,
    Trouble.NO_REPORT: Code.REPORT_MISSING,
    Trouble.DAMAGED_REPORT: Code.REPORT_UNREADABLE,
    Trouble.CONTRADICTION: Code.REPORT_CONTRADICTED,
    Trouble.FALSE_PASS: Code.HARNESS_RIGGED,
    Trouble.OTHER_CODE: Code.ENVIRONMENT_FAULT,
    Trouble.NOTHING_FOUND: Code.NO_TESTS,
    Trouble.BELOW_OWN_THRESHOLD: Code.COVERAGE_LOW,
}


def problem_finding(problem: Problem) -> Finding:
    return Finding.of(
        CODES[problem.trouble],
        problem.message,
        help=problem.help,
        path=problem.path,
        line=problem.line,
        tests=problem.tests,
        detail=problem.detail,
    )
