"""The replays that one run owes. Running and judging both work them out from the same evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from testguard.changes.shared_files import SharedFiles, shared_files
from testguard.git.tree import GitTree
from testguard.model.cases import Outcome
from testguard.model.codes import Code
from testguard.model.evidence import Purpose, Shard, Stop
from testguard.model.facts import Reading
from testguard.model.frozen import Job
from testguard.model.replays import OWN, READ_BY_TESTS, paths_with_fates
from testguard.plan.change import Change


@dataclass(frozen=True)
class Replay:
    purpose: Purpose
    subject: str
    tree: GitTree
    files: frozenset[str] | None
    """The test files to run; None for the whole suite."""
    is_split: bool
    """The shards share it out. Otherwise this run does all of it."""
    explained: frozenset[str]
    """Test files in which a failure would be no news."""

    def may_lack_neighbours(self, replayed: Reading, listing: Reading, own: Sequence[Reading]) -> bool:
        """Say whether a test failed or skipped that passes in the whole suite, and the source does not tell why."""
        passed = {case.id for reading in own for case in reading.report.cases if case.outcome is Outcome.PASSED}
        passed -= {case.id for case in listing.report.cases if case.outcome is Outcome.SKIPPED}
        idle = (case for case in replayed.report.cases if case.outcome in (Outcome.FAILED, Outcome.SKIPPED))
        has_other_files = not {case.path for case in listing.report.cases} <= (self.files or set())
        return has_other_files and any(
            case.id in passed and (case.outcome is Outcome.SKIPPED or case.path not in self.explained) for case in idle
        )


class ReplayPlan:
    def __init__(self, change: Change, job: Job, listing: Reading, own: Sequence[Reading], shard: Shard | None) -> None:
        self._change, self._job, self._listing, self._own, self._shard = change, job, listing, own, shard
        self.shared = SharedFiles()
        self.replays: list[Replay] = []
        if not _can_run(own):
            return
        self.shared = shared_files(change.diff, change.delta.roles[job], [each.report for each in (listing, *own)])
        self.replays = [*self._of_base(), *self._of_shared_files(), *self._of_branch()]

    def _of_base(self) -> Iterator[Replay]:
        analysis = self._change.analyses[self._job]
        files, is_split = analysis.replay.targets, True
        if files is not None and (of_suite := self._listing.report.test_files) is not None:
            # Such a runner adds the files that it is given to its own selection. A shard knows only its own.
            moved = {change.new for change in self._change.diff.changes if change.old in of_suite}
            files, is_split = files & (of_suite | moved), self._listing.attempt.shard is None
        if files is None or files:
            tree, explained = self._change.delta.replay_tree(self._job), paths_with_fates(analysis.tests.successions)
            yield Replay(Purpose.REPLAY, OWN, tree, files, is_split, explained)

    def _of_shared_files(self) -> Iterator[Replay]:
        delta, paths = self._change.delta, self.shared.paths
        if paths:
            start = delta.replay_tree(self._job) if delta.analysis(self._job).replay.needed else self._change.tested
            are_tests = paths <= {case.path for case in self._listing.report.cases}
            tree = delta.restored(start, paths)
            yield Replay(Purpose.REPLAY, READ_BY_TESTS, tree, paths if are_tests else None, False, frozenset())

    def _of_branch(self) -> Iterator[Replay]:
        if self._shard and self._shard.index > 1:
            return
        branch = self._change.branch_tests(self._job)
        of_suite = files_of_suite(self._own)
        for version in branch.versions:
            files = version.replay.targets
            # Only the whole suite tells whether such a runner would take a file that it has not shown.
            if files and of_suite is not None and not files <= of_suite:
                files = None
            fates = paths_with_fates(filter(None, version.tests.values())) | version.explained
            yield Replay(Purpose.BRANCH_REPLAY, version.commit, branch.trees[version.commit], files, False, fates)


def files_of_suite(readings: Sequence[Reading]) -> frozenset[str] | None:
    known = [reading.report.test_files for reading in readings]
    return None if None in known else frozenset(path for files in known for path in files or ())


def _can_run(own: Sequence[Reading]) -> bool:
    """If the candidate's run broke, or built nothing, a replay would only say so again."""
    if not own or any(reading.attempt.exit.stop is not Stop.EXITED for reading in own):
        return False
    is_built = not any(problem.code is Code.BUILD_FAILED for each in own for problem in each.report.problems)
    return is_built or any(case.outcome.executed for each in own for case in each.report.cases)
