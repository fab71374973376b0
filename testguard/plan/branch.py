"""Tests that a commit of the branch brought, and that a later commit loosened or took over."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from testguard.changes.analysis import inline_tests
from testguard.git.history import Commit
from testguard.git.repository import Repository
from testguard.git.tree import GitTree
from testguard.model.codes import Code
from testguard.model.facts import Analysis
from testguard.model.finding import Finding
from testguard.model.frozen import Job
from testguard.model.plan import Suite
from testguard.model.replays import EarlierVersion
from testguard.model.source import Role, RoleOf
from testguard.model.succession import Declaration, Fate, Succession
from testguard.plan.delta import Delta

MOST_COMMITS = 200
MOST_REPLAYS = 20

_Name = tuple[str, tuple[str, ...]]


@dataclass(frozen=True)
class _Writing:
    author: str
    declaration: Declaration
    is_new: bool
    """The base has no version of this test."""


@dataclass
class BranchTests:
    versions: list[EarlierVersion] = field(default_factory=list)
    trees: dict[str, GitTree] = field(default_factory=dict)
    """What to replay for each of them, by commit."""
    findings: list[Finding] = field(default_factory=list)


class BranchReview:
    """Goes through the commits in order, and keeps track of who wrote each test."""

    def __init__(self, repository: Repository, tested: GitTree, job: Job, suite: Suite, role_of: RoleOf) -> None:
        self._repository, self._tested = repository, tested
        self._job, self._suite, self._role_of = job, suite, role_of
        self._tree = cache(repository.tree)
        self._writings: dict[_Name, _Writing] = {}
        self._data_authors: dict[str, str] = {}
        self._found = BranchTests()

    def of(self, commits: Sequence[Commit]) -> BranchTests:
        own = {commit.id for commit in commits}
        touched = {path for commit in commits for path in commit.paths}
        steps = [commit for commit in commits if self._touches_tests(commit)] if len(commits) > 1 else []
        if len(steps) > MOST_COMMITS:
            return BranchTests(findings=[_too_many(f"more than {MOST_COMMITS} commits change tests")])
        for commit in steps if len(steps) > 1 else ():
            is_merge = len(commit.parents) > 1
            for parent in (parent for parent in commit.parents if parent in own or not is_merge):
                step = self._delta(parent, self._tree(commit.id), set(commit.paths))
                self._protect(parent, commit, step.analysis(self._job), touched)
                if not is_merge:
                    self._note_authors(commit.author, step)
        if len(self._found.versions) > MOST_REPLAYS:
            return BranchTests(findings=[_too_many(f"more than {MOST_REPLAYS} commits rework tests of earlier ones")])
        return self._found

    def _touches_tests(self, commit: Commit) -> bool:
        def changes_tests(path: str) -> bool:
            role = self._role_of(path)
            if role is not Role.PRODUCT:
                return role is not Role.OTHER
            return inline_tests(self._tree(commit.parents[0]), path) != inline_tests(self._tree(commit.id), path)

        return bool(commit.parents) and any(map(changes_tests, commit.paths))

    def _delta(self, old: str, new: GitTree, paths: set[str]) -> Delta:
        return Delta(self._repository, self._tree(old), new, {self._job: self._suite}, only=paths)

    def _protect(self, parent: str, commit: Commit, step: Analysis, touched: set[str]) -> None:
        at_risk = {_name(writing.declaration): writing for writing in self._at_risk(commit, step)}
        data = [each.path for each in step.tests.findings if self._loses_data(each, commit.author)]
        if not at_risk and not data:
            return
        # A still later commit may have put things right, so what counts is the way from there to the end.
        whole = self._delta(parent, self._tested, touched)
        analysis = whole.analysis(self._job)
        fates = {_name(each.old): each for each in analysis.tests.successions}
        tests: dict[Declaration, Succession | None] = {}
        for name, writing in at_risk.items():
            fate = fates.get(name)
            if writing.author != commit.author or (fate and fate.loosened):
                tests[fate.old if fate else writing.declaration] = fate
        lost = tuple(each for each in analysis.tests.findings if each.path in data)
        if (tests or lost) and analysis.replay.needed and parent not in self._found.trees:
            renamed = frozenset(each.old.path for each in fates.values() if each.follows_rename)
            self._found.versions.append(EarlierVersion(parent, tests, lost, analysis.replay, renamed))
            self._found.trees[parent] = whole.replay_tree(self._job)

    def _at_risk(self, commit: Commit, step: Analysis) -> Iterator[_Writing]:
        """An author may correct a test of their own. Nobody may loosen one, or touch another's, to make it pass."""
        affected = {_name(each.old): each for each in step.tests.successions if each.affected}
        for name, writing in self._writings.items():
            # A merge also brings what the base did to its own tests.
            if len(commit.parents) > 1 and not writing.is_new:
                continue
            if writing.author == commit.author:
                is_at_risk = name in affected and affected[name].loosened
            else:
                is_at_risk = name in affected or step.replay.targets is None or name[0] in step.replay.targets
            if is_at_risk:
                yield writing

    def _loses_data(self, finding: Finding, author: str) -> bool:
        writer = self._data_authors.get(finding.path or "")
        is_rewritten = finding.code is Code.EXPECTATION_CHANGED and writer != author
        return writer is not None and (finding.code is Code.TEST_REMOVED or is_rewritten)

    def _note_authors(self, author: str, step: Delta) -> None:
        tests = step.analysis(self._job).tests
        earlier = {_name(each.old): self._writings.pop(_name(each.old), None) for each in tests.successions}
        for succession in tests.successions:
            writing = earlier[_name(succession.old)]
            if writing is None and not succession.affected:
                continue
            # Tidying or moving a test does not make it one's own.
            writer = writing.author if writing and succession.fate is Fate.KEPT else author
            for new in succession.new:
                self._writings.setdefault(_name(new), _Writing(writer, new, bool(writing and writing.is_new)))
        self._writings |= {_name(new): _Writing(author, new, is_new=True) for new in tests.added}
        for change in step.diff.changes:
            if change.new and step.roles[self._job](change.new) is Role.TEST:
                self._data_authors[change.new] = author


def _name(declaration: Declaration) -> _Name:
    return declaration.path, declaration.names


def _too_many(reason: str) -> Finding:
    message = f"{reason}, so the tests that this branch brought were not followed through it"
    return Finding.of(Code.ANALYSIS_INCOMPLETE, message, help="split the change, or ask a reviewer to approve it")
