"""What a run must know of the machine and the checkout. Other threads find it out while the change is analysed."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from testguard.adapters.registry import runner_for
from testguard.execution.ignored.folders import Folders
from testguard.execution.ignored.survey import IgnoredItem, digests_of, survey
from testguard.execution.machine import environment_digest
from testguard.git.repository import Repository
from testguard.git.worktree import ignored_paths
from testguard.isolation.sandbox import working_levels
from testguard.model.frozen import Job
from testguard.model.plan import Suite


class Groundwork(NamedTuple):
    ignored: Mapping[Job, Future[list[IgnoredItem]]]
    environments: Mapping[Job, Future[str]]
    """Only the base's attempts wait for these, so the candidate's tests can start first."""


@contextmanager
def laying_groundwork(
    repository: Repository, suites: Mapping[Job, Suite], hidden: Sequence[Path]
) -> Iterator[Groundwork]:
    folders = Folders()
    listed = cache(lambda: ignored_paths(repository.git))

    @cache
    def surveyed(runner: str) -> list[IgnoredItem]:
        return survey(repository.root, listed(), runner_for(runner), hidden, folders)

    def environment(suite: Suite) -> str:
        return environment_digest(suite, repository, digests_of(repository.root, surveyed(suite.runner), folders))

    with ThreadPoolExecutor(1) as prober, ThreadPoolExecutor(1) as reader:
        if suites:
            # The outcome of the trial is remembered, and an error comes again when the level is chosen.
            prober.submit(next, working_levels())
        yield Groundwork(
            {job: reader.submit(surveyed, suite.runner) for job, suite in suites.items()},
            {job: reader.submit(environment, suite) for job, suite in suites.items()},
        )
