"""Running the tests of a pinned change."""

import os
import signal
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import testguard
from testguard.analysis.child import Child, ChildDiedError
from testguard.analysis.secrecy import Secrets, held, holding
from testguard.ci.machine import Provision, provided
from testguard.ci.settings import Settings
from testguard.evidence.bundle import RESULT_FILE, write_document
from testguard.forges.base import Forge, PinnedChange
from testguard.model.evidence import Shard
from testguard.model.plan import Isolation
from testguard.model.result import Result
from testguard.render.progress import progress_display
from testguard.rules.decision import undecided


@dataclass(frozen=True)
class Testing:
    forge: Forge
    settings: Settings
    out: Path

    @property
    def shard(self) -> Shard | None:
        shard = self.settings.shard or self.forge.shard
        return shard if shard and shard.count > 1 else None

    def run(self, change: PinnedChange, bundle: Path, baseline: Path | None, *, beside_keys: bool = False) -> Result:
        """If the tests cannot start, the bundle's folder gets only the result, which tells the judge why."""
        clone = self.forge.clone
        try:
            clone.fetch(change.base, change.candidate)
            clone.prepare_to_run(change.base, change.candidate, self.settings.submodule_token)
            with provided(self.settings, change, clone.path) as provision:
                prepared = partial(self._prepared(change, bundle, provision, beside_keys), baseline=baseline)
                result = _without_keys(prepared) if beside_keys else _with_progress(prepared)
        except (Exception, KeyboardInterrupt) as error:
            result = undecided(error)
        if not bundle.exists():
            bundle.mkdir()
            write_document(bundle, RESULT_FILE, result)
        return result

    def _prepared(self, change: PinnedChange, bundle: Path, provision: Provision, beside_keys: bool) -> partial[Result]:
        # Only another uid cannot read a secret from this process.
        holds_secret = beside_keys or self.settings.submodule_token or provision.needs_confinement
        recorded = {name: getattr(provision, name) for name in ("withheld", "docker_socket", "secrets", "services")}
        return partial(
            testguard.run,
            self.forge.clone.path,
            base=change.base,
            candidate=change.candidate,
            out=bundle,
            suites=self.settings.suites,
            environment=self.settings.environment,
            shard=self.shard,
            jobs=self.settings.jobs,
            trigger=self.forge.trigger.model_copy(update=recorded),
            least_isolation=Isolation.USER if holds_secret else None,
            hidden=[self.out],
            cache=False,
        )


def _with_progress(run: partial[Result]) -> Result:
    with progress_display(sys.stderr) as progress:
        return run(progress=progress)


def _without_keys(run: partial[Result]) -> Result:
    """Running also parses the author's files and reports, so it too is left to a process that has no key."""
    child = Child.spawned(os.environ)
    wait: Callable[[], Result] = partial(child.call, _run_in_child, run, held())
    try:
        while True:
            try:
                return wait()
            except KeyboardInterrupt:
                # It ends the tests and keeps their evidence.
                os.kill(child.pid, signal.SIGINT)
                wait = child.answer
    except ChildDiedError as error:
        return undecided(error)
    finally:
        child.stop()


def _run_in_child(run: partial[Result], nearby: Secrets) -> Result:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with holding(nearby):
        return _with_progress(run)
