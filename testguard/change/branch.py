"""Tests that a commit of the branch brought, and that a later commit loosened or took over."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import field, replace
from enum import Enum, auto
from functools import cache

from testguard.adapters.registry import language_of
from testguard.change.delta import Delta
from testguard.compare.renames import words
from testguard.compare.tests import inline_tests
from testguard.git.history import Commit
from testguard.git.repository import Repository
from testguard.git.tree import GitTree
from testguard.model.facts import Analysis
from testguard.model.frozen import Job
from testguard.model.observations import DataLoss, DiffObservation, Unexamined
from testguard.model.plan import Suite
from testguard.model.replays import EarlierVersion
from testguard.model.source import Role, RoleOf, text_of
from testguard.model.structs import struct
from testguard.model.succession import Declaration, Fate, Succession

MOST_COMMITS = 200
MOST_REPLAYS = 20

_Name = tuple[str, tuple[str, ...]]


class _Risk(Enum):
    TAKEN_OVER = auto()
    """Another author touched it."""
    LOOSENED = auto()
    IDLE = auto()
    """It checks as much as it did, but no longer runs: it was moved or marked out of the suite."""


@struct(frozen=True)
class _Writing:
    author: str
    declaration: Declaration
    is_new: bool
    """The base has no version of this test."""
    original: tuple[str, Declaration] | None = None
    """The commit and the test as they were before it was first tidied, moved or marked."""


@struct()
class BranchTests:
    versions: list[tuple[EarlierVersion, GitTree]] = field(default_factory=list)
    """Each with the tree to replay."""
    observations: list[DiffObservation] = field(default_factory=list)


class BranchReview:
    """Goes through the commits in order, and keeps track of who wrote each test."""

    def __init__(
        self,
        repository: Repository,
        tested: GitTree,
        job: Job,
        suite: Suite,
        role_of: RoleOf,
        commits: Sequence[Commit],
    ) -> None:
        self._repository, self._job, self._suite, self._role_of = repository, job, suite, role_of
        self._tree = repository.tree
        touched = {path for commit in commits for path in commit.paths}
        self._to_the_end = cache(lambda commit: self._delta(commit, tested, touched))
        self._writings: dict[_Name, _Writing] = {}
        self._data_authors: dict[str, str] = {}
        self._risks: dict[str, dict[Declaration, _Risk]] = defaultdict(dict)
        self._lost_data: dict[str, set[str]] = defaultdict(set)
        """Both are by the commit that still had the earlier version."""
        self._steps = [commit for commit in commits if self._touches_tests(commit)] if len(commits) > 1 else []
        if 1 < len(self._steps) <= MOST_COMMITS:
            self._walk({commit.id for commit in commits})

    @property
    def has_versions(self) -> bool:
        return len(self._steps) > 1

    def to_replay(self, is_idle: Callable[[Declaration], bool]) -> BranchTests:
        """`is_idle` says of a test of the candidate that its run left it out."""
        if len(self._steps) > MOST_COMMITS:
            return _too_many(f"more than {MOST_COMMITS} commits change tests")
        risks = defaultdict(dict, {commit: dict(tests) for commit, tests in self._risks.items()})
        for writing in self._writings.values():
            if writing.is_new and writing.original and is_idle(writing.declaration):
                risks[writing.original[0]].setdefault(writing.original[1], _Risk.IDLE)
        versions = [
            found for commit in sorted({*risks, *self._lost_data}) if (found := self._version(commit, risks[commit]))
        ]
        if len(versions) > MOST_REPLAYS:
            return _too_many(f"more than {MOST_REPLAYS} commits rework tests of earlier ones")
        return BranchTests(versions)

    def _version(self, commit: str, risks: dict[Declaration, _Risk]) -> tuple[EarlierVersion, GitTree] | None:
        """A still later commit may have put things right, so what counts is the way from there to the end."""
        delta = self._to_the_end(commit)
        analysis = delta.analysis(self._job)
        fates = {_name(each.old): each for each in analysis.tests.successions}
        tests: dict[Declaration, Succession | None] = {}
        idle, loosened = set(), []
        for test, risk in risks.items():
            fate = fates.get(_name(test))
            earlier = fate.old if fate else test
            if risk is not _Risk.LOOSENED or (fate and fate.loosened):
                tests[earlier] = fate
            if risk is _Risk.IDLE:
                idle.add(earlier)
            if risk is _Risk.LOOSENED and fate:
                loosened.append(earlier)
        lost = tuple(each for each in _data_losses(analysis) if each.path in self._lost_data.get(commit, ()))
        if not (tests or lost) or not analysis.replay.needed:
            return None
        renamed = frozenset(each.old.path for each in fates.values() if each.follows_rename)
        withdrawn = dict.fromkeys(loosened, self._withdrawn(delta)) if loosened else {}
        version = EarlierVersion(commit, tests, frozenset(idle), withdrawn, lost, analysis.replay, renamed)
        return version, delta.replay_tree(self._job)

    def _withdrawn(self, delta: Delta) -> frozenset[str]:
        diff = delta.diff
        code = [path for path in diff.paths if language_of(path) and delta.role_of(path) is Role.PRODUCT]
        before, after = (
            words(" ".join(f"{path} {text_of(tree, path)}" for path in code if path in tree.paths))
            for tree in (diff.base, diff.head)
        )
        return before - after

    def _walk(self, own: set[str]) -> None:
        for commit in self._steps:
            is_merge = len(commit.parents) > 1
            for parent in (parent for parent in commit.parents if parent in own or not is_merge):
                step = self._delta(parent, self._tree(commit.id), set(commit.paths))
                analysis = step.analysis(self._job)
                for test, risk in self._at_risk(commit, analysis):
                    self._risks[parent][test] = risk
                for loss in _data_losses(analysis):
                    if self._is_protected(loss, commit.author):
                        self._lost_data[parent].add(loss.path)
                if not is_merge:
                    self._note_authors(commit, step)

    def _touches_tests(self, commit: Commit) -> bool:
        def changes_tests(path: str) -> bool:
            role = self._role_of(path)
            if role is not Role.PRODUCT:
                return role is not Role.OTHER
            return inline_tests(self._tree(commit.parents[0]), path) != inline_tests(self._tree(commit.id), path)

        return bool(commit.parents) and any(map(changes_tests, commit.paths))

    def _delta(self, old: str, new: GitTree, paths: set[str]) -> Delta:
        return Delta(self._repository, self._tree(old), new, {self._job: self._suite}, only=paths)

    def _at_risk(self, commit: Commit, step: Analysis) -> Iterator[tuple[Declaration, _Risk]]:
        """An author may correct a test of their own. Nobody may loosen one, or touch another's, to make it pass."""
        affected = {_name(each.old): each for each in step.tests.successions if each.affected}
        for name, writing in self._writings.items():
            # A merge also brings what the base did to its own tests.
            if len(commit.parents) > 1 and not writing.is_new:
                continue
            if writing.author == commit.author:
                if name in affected and affected[name].loosened:
                    yield writing.declaration, _Risk.LOOSENED
            elif name in affected or step.replay.targets is None or name[0] in step.replay.targets:
                yield writing.declaration, _Risk.TAKEN_OVER

    def _is_protected(self, loss: DataLoss, author: str) -> bool:
        """An author may rewrite data of their own, but not drop it."""
        writer = self._data_authors.get(loss.path)
        return writer is not None and (loss.is_removal or writer != author)

    def _note_authors(self, commit: Commit, step: Delta) -> None:
        tests = step.analysis(self._job).tests
        earlier = {_name(each.old): self._writings.get(_name(each.old)) for each in tests.successions}
        for name in earlier:
            self._writings.pop(name, None)
        for succession in tests.successions:
            for new in succession.new:
                if writing := _handed_on(earlier[_name(succession.old)], succession, new, commit):
                    self._writings.setdefault(_name(new), writing)
        self._writings |= {_name(new): _Writing(commit.author, new, is_new=True) for new in tests.added}
        for change in step.diff.changes:
            if change.new and step.roles[self._job](change.new) is Role.TEST:
                self._data_authors[change.new] = commit.author


def _handed_on(writing: _Writing | None, succession: Succession, new: Declaration, commit: Commit) -> _Writing | None:
    if not succession.affected:
        return writing and replace(writing, declaration=new)
    if writing and succession.fate is Fate.KEPT:
        # Tidying or moving a test does not make it one's own.
        return replace(writing, declaration=new, original=writing.original or (commit.parents[0], succession.old))
    return _Writing(commit.author, new, is_new=bool(writing and writing.is_new))


def _data_losses(analysis: Analysis) -> list[DataLoss]:
    return [each for each in analysis.tests.observations if isinstance(each, DataLoss)]


def _name(declaration: Declaration) -> _Name:
    return declaration.path, declaration.names


def _too_many(reason: str) -> BranchTests:
    message = f"{reason}, so the tests that this branch brought were not followed through it"
    advice = "split the change, or ask a reviewer to approve it"
    return BranchTests(observations=[Unexamined(message, advice=advice)])
