"""What became of one test. nextest goes by the exit status of its process, which libtest's own words must bear out."""

from collections.abc import Sequence
from typing import NamedTuple

from testguard.ecosystems.rust.reports.nextest import Try
from testguard.model.cases import Outcome

_EARLY_EXIT = "its process exited with 0 before the test had given a result"
_SILENT = "nothing shows that it ran: a wrapper must start it, and pass neither `--no-capture` nor `--success-output`"


class Verdict(NamedTuple):
    outcome: Outcome
    message: str = ""
    is_false_pass: bool = False


def verdict_of(tries: Sequence[Try], *, uses_libtest: bool, was_stopped: bool) -> Verdict:
    ended = [each for each in tries if not (was_stopped and _is_cut_short(each, uses_libtest))]
    if not ended:
        return Verdict(Outcome.UNFINISHED)
    verdicts = [_of_try(each, uses_libtest) for each in ended]
    failure = next((verdict for verdict in verdicts if verdict.outcome is Outcome.FAILED), None)
    if failure is None:
        return verdicts[-1]
    # In a stress run, a later process is no retry, and makes up for nothing.
    last = ended[-1]
    if verdicts[-1].outcome is Outcome.PASSED and last.is_retry and not last.fails_as_flaky:
        return Verdict(Outcome.FLAKY, failure.message)
    return failure._replace(is_false_pass=any(verdict.is_false_pass for verdict in verdicts))


def _is_cut_short(attempt: Try, uses_libtest: bool) -> bool:
    return attempt.was_killed or (attempt.status == "PASS" and uses_libtest and attempt.totals is None)


def _of_try(attempt: Try, uses_libtest: bool) -> Verdict:
    totals = attempt.totals
    if not attempt.succeeded:
        return Verdict(Outcome.FAILED, attempt.output.strip() or f"nextest gives it the status {attempt.status}")
    if attempt.status == "TIMEOUT-PASS":
        return Verdict(Outcome.SKIPPED, "it timed out, which only nextest's `on-timeout` counts as a pass")
    if totals is None and uses_libtest:
        return Verdict(Outcome.FAILED, _EARLY_EXIT if attempt.has_output else _SILENT)
    if totals is None or (totals.passed and not totals.failed):
        return Verdict(Outcome.PASSED)
    if totals.failed:
        return Verdict(Outcome.FAILED, "it failed, yet its process exited with 0", is_false_pass=True)
    return Verdict(Outcome.SKIPPED, "its process exited with 0 without running the test")
