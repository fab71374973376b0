"""`doctor --run`: does the plan work on a machine that has only the toolchains?"""

from collections.abc import Callable, Iterator

from testguard.adapters.first_plan import Folder
from testguard.adapters.provisions import Failure, Lack
from testguard.adapters.registry import runner_for
from testguard.change.change import Change
from testguard.execution.first_run import FirstRun, first_run
from testguard.model.cases import Outcome
from testguard.model.evidence import Stop
from testguard.model.facts import Reading
from testguard.model.frozen import Job
from testguard.model.plan import PLAN_PATH
from testguard.onboarding.bare.lacks import ADD, installer_of, lacks_of, missing_programs, unused_steps
from testguard.onboarding.bare.machine import BareMachine, bare_machine
from testguard.onboarding.checks import Check
from testguard.onboarding.plan_text import key_lines
from testguard.render.words import plural
from testguard.rules.attempts import may_change, trouble

Progress = Callable[[str], None] | None
_MOST_LACKS = 10


def try_plan(change: Change, progress: Progress) -> Iterator[Check]:
    with bare_machine(change.repository.root, change.tested) as machine:
        for job in change.suites:
            yield from _Trial(change, job, machine, progress).checks()


class _Trial:
    def __init__(self, change: Change, job: Job, machine: BareMachine, progress: Progress) -> None:
        self._change, self._job, self._machine, self._progress = change, job, machine, progress
        self._suite = change.suites[job]

    def checks(self) -> Iterator[Check]:
        """A program that no `setup` could install is lent from this machine, so that what comes after it shows too."""
        while True:
            with self._machine.in_place():
                run = first_run(self._change, self._job, self._progress)
            failure = self._failure(run.listing)
            programs = list(filter(self._machine.lacks, missing_programs(failure.output))) if failure else []
            loans = [name for name in programs if self._can_lend(name)]
            if not loans:
                break
            for name in loans:
                self._machine.lend(name)
                detail = f"it needs {name}, which a fresh machine may lack; here it is {self._machine.original(name)}"
                advice = "install it in CI before TestGuard runs, or in `setup`"
                yield Check(area="project", name=str(self._job), status="absent", detail=detail, help=advice)
        yield from self._problems(run.listing, failure, programs) if failure else [self._success(run.listing)]
        yield from self._rewritten(run)

    def _can_lend(self, program: str) -> bool:
        original = self._machine.original(program)
        is_the_projects = original and original.startswith(f"{self._change.repository.root}/")
        return bool(original) and not is_the_projects and not installer_of(program)

    def _failure(self, listing: Reading) -> Failure | None:
        failed = [case for case in listing.report.cases if case.outcome is Outcome.FAILED]
        if listing.sound and _tests(listing) and not failed and not listing.attempt.exit.code:
            return None
        texts = [listing.attempt.exit.reason, *(case.message for case in failed), listing.log_excerpt]
        texts += [f"{problem.message}\n{problem.detail or ''}" for problem in listing.report.problems]
        # The copy's files are named as the suite would name them.
        home = f"{listing.attempt.root}/{self._suite.directory}/".replace("/./", "/")
        folder = Folder(self._change.tested, self._suite.directory, self._change.command(self._job))
        return Failure(self._suite, folder, self._change.repository.root, "\n".join(texts).replace(home, ""))

    def _problems(self, listing: Reading, failure: Failure, programs: list[str]) -> Iterator[Check]:
        lacks = [*map(_missing_program, programs), *lacks_of(failure)]
        steps = [] if listing.attempt.exit.stop is Stop.SETUP_FAILED else unused_steps(failure)
        # Without any `setup`, whatever is missed first is only the first of many.
        if steps and not self._suite.setup and (lacks or not listing.sound):
            what = lacks[0].says if lacks else _what_went_wrong(listing)
            has_plan = PLAN_PATH in self._change.tested.paths
            advice = ADD if has_plan else "run `testguard init`, which writes this"
            lacks = [Lack(f"{what}, and the suite has no `setup`", advice, {"setup": steps})]
        for lack in lacks[:_MOST_LACKS]:
            yield self._problem(lack)
        if not lacks:
            yield self._unexplained(listing, steps)

    def _unexplained(self, listing: Reading, steps: list[list[str]]) -> Check:
        says = _what_went_wrong(listing)
        if steps and not listing.sound:
            lack = Lack(says, "`testguard init` would also have written this", {"setup": steps})
        else:
            advice = next((problem.help for problem in listing.report.problems if problem.help), None)
            lack = Lack(says, advice or "read the output below, and mend the plan or the tests")
        failures = (case.message for case in listing.report.cases if case.outcome is Outcome.FAILED)
        details = (problem.detail for problem in listing.report.problems)
        return self._problem(lack, next(filter(None, (*details, *failures)), listing.log_excerpt))

    def _success(self, listing: Reading) -> Check:
        verb = "lists" if runner_for(self._suite.runner).lists else "runs"
        detail = f"a bare machine {verb} {plural(_tests(listing), 'test')}, at `{listing.attempt.isolation}` isolation"
        return Check(area="project", name=str(self._job), status="ok", detail=detail)

    def _rewritten(self, run: FirstRun) -> Iterator[Check]:
        if paths := [path for path in run.changed_files if not may_change(path)]:
            advice = "commit the result, or give the command an option that leaves them alone"
            yield self._problem(Lack(f"the run changes tracked files: {', '.join(paths[:_MOST_LACKS])}", advice))

    def _problem(self, lack: Lack, output: str | None = None) -> Check:
        name, lines = str(self._job), tuple(key_lines(lack.keys))
        return Check(
            area="project", name=name, status="problem", detail=lack.says, help=lack.advice, lines=lines, output=output
        )


def _tests(listing: Reading) -> int:
    return sum(case.outcome is not Outcome.DESELECTED for case in listing.report.cases)


def _missing_program(name: str) -> Lack:
    says = f"the program {name} is not installed"
    if steps := installer_of(name):
        return Lack(says, f"{ADD}, before the step that needs it", {"setup": steps})
    return Lack(says, "install it in `setup` or, if it is a package of the system, here and in CI")


def _what_went_wrong(listing: Reading) -> str:
    if findings := trouble(listing):
        return findings[0].message
    if failed := [case.id for case in listing.report.cases if case.outcome is Outcome.FAILED]:
        return f"{plural(len(failed), 'test')} failed, the first being {failed[0]}"
    return f"the command exited with {listing.attempt.exit.code}" if _tests(listing) else "the command finds no tests"
