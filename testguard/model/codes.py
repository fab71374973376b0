"""Every finding code, with its level and its usual remedy."""

from enum import StrEnum
from typing import Self


class Level(StrEnum):
    """In the order in which they decide."""

    ERROR = "error"
    BLOCK = "block"
    REVIEW = "review"
    NOTE = "note"


_APPROVE = "or ask a reviewer to approve the change"


class Code(StrEnum):
    level: Level
    remedy: str

    def __new__(cls, name: str, level: str = "", remedy: str = "") -> Self:
        code = str.__new__(cls, name)
        code._value_, code.level, code.remedy = name, Level(level), remedy
        return code

    USAGE_ERROR = "usage-error", "error", "see `testguard --help`"
    PLAN_INVALID = (
        "plan-invalid",
        "error",
        "fix the plan on the base branch; the candidate's plan is never obeyed, so an administrator must bypass the "
        "check to merge the fix",
    )
    MERGE_CONFLICT = "merge-conflict", "error", "merge or rebase onto the base and resolve the conflicts"
    ISOLATION_INSUFFICIENT = "isolation-insufficient", "error", "run `testguard doctor` to see how to get that level"
    TOOL_MISSING = "tool-missing", "error", "install it, or add a `setup` step to the plan"
    SETUP_FAILED = "setup-failed", "error", "read the log in the bundle, and fix the step or the dependency"
    ENVIRONMENT_FAULT = "environment-fault", "error", "fix the machine and run again; the tests are not at fault"
    CHECKER_ERROR = "checker-error", "error", "this is a fault in TestGuard; please report it with this message"
    REPORT_MISSING = "report-missing", "error", "read the log in the bundle; the command must run the tests to the end"
    REPORT_UNREADABLE = "report-unreadable", "error", "read the log in the bundle to see what damaged the report"
    REPORT_CONTRADICTED = "report-contradicted", "error", "read the log in the bundle to see what ended the run so"
    TIMEOUT = "timeout", "error", "fix the test that hangs, or raise `timeout` in the base's plan"
    LIMIT_EXCEEDED = "limit-exceeded", "error", "use less, or raise `limits` in the base's plan"
    CANCELLED = "cancelled", "error", "run again"
    SOURCE_CHANGED = (
        "source-changed",
        "error",
        "write to an ignored path, or commit what the build rewrites",
    )
    EVIDENCE_INVALID = "evidence-invalid", "error", "collect the evidence again"
    EVIDENCE_STALE = "evidence-stale", "error", "run the tests again on the current commits"

    TEST_FAILED = "test-failed", "block", "fix the code so that the test passes"
    BUILD_FAILED = "build-failed", "block", "fix the code so that it builds and imports"
    TEST_MISSING = (
        "test-missing",
        "block",
        "let the test run again; to narrow a suite, first merge an `exclude` into the plan",
    )
    TEST_SKIPPED = "test-skipped", "block", "remove what skips the test, or first merge an `exclude` into the plan"
    NO_TESTS = "no-tests", "block", "check the suite's command and the runner's selection"
    HARNESS_RIGGED = "harness-rigged", "block", "remove the hook, plugin or wrapper that turns failures into passes"
    REQUIREMENT_UNMET = "requirement-unmet", "block", "make each of its tests pass in each of its environments"
    COVERAGE_LOW = "coverage-low", "block", "add tests for the code that is not covered"
    FAULT_SURVIVED = "fault-survived", "block", "restore or add a test that fails when this patch is applied"
    PROPOSED_PLAN_INVALID = "proposed-plan-invalid", "block", "fix the plan; once merged it would stop every check"

    TEST_REMOVED = "test-removed", "review", f"restore the test, {_APPROVE}"
    TEST_DISABLED = "test-disabled", "review", f"enable the test again, {_APPROVE}"
    ASSERTION_WEAKENED = "assertion-weakened", "review", f"keep the old check beside the new one, {_APPROVE}"
    EXPECTATION_CHANGED = "expectation-changed", "review", f"keep the old behaviour, {_APPROVE}"
    HARNESS_CHANGED = "harness-changed", "review", f"leave the runner's configuration as it was, {_APPROVE}"
    PLAN_WEAKENED = "plan-weakened", "review", f"leave the plan as strict as it was, {_APPROVE}"
    GATE_CHANGED = "gate-changed", "review", f"leave the gate's CI set-up as it was, {_APPROVE}"
    TEST_AWARE_CODE = "test-aware-code", "review", f"make the code behave the same with and without tests, {_APPROVE}"
    VACUOUS_TEST = "vacuous-test", "review", f"make the test check something that can go wrong, {_APPROVE}"
    THIN_TEST = "thin-test", "review", f"add tests that fail on these bugs, {_APPROVE}"
    ANALYSIS_INCOMPLETE = "analysis-incomplete", "review", f"fix the file so that it can be read, {_APPROVE}"
    BASELINE_INCOMPLETE = "baseline-incomplete", "review", f"repair the base's tests first, {_APPROVE}"
    FLAKY = "flaky", "review", f"make the test reliable, {_APPROVE}"
    ALREADY_FAILING = "already-failing", "review", f"fix or quarantine the test, {_APPROVE}"

    TEST_RENAMED = "test-renamed", "note", "nothing to do"
    QUARANTINED = "quarantined", "note", "fix the test before its quarantine expires"
    UNPROVEN_CHANGE = "unproven-change", "note", "if behaviour changed, add a test that fails without the change"
    TEST_EDITED = "test-edited", "note", "nothing to do; `testguard check` tries the old version and planted bugs"
    MUTANT_SURVIVED = "mutant-survived", "note", "if this bug would matter, add a test that fails on it"
    UNTESTED_CHANGE = "untested-change", "note", "if behaviour changed, add a test for it"
