"""Carrying signed evidence over to a queue entry or a push with the same tree, which then runs no tests."""

import itertools
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import testguard
from testguard.ci.attempts import Bundle
from testguard.ci.baselines import need_of
from testguard.evidence.bundle import write_document
from testguard.forges.base import Forge, PinnedChange
from testguard.forges.log import say
from testguard.model.approval import Review
from testguard.model.codes import Code
from testguard.model.evidence import MANIFEST_FILE
from testguard.model.frozen import Binding
from testguard.rules.baselines import unfit_to_carry_over

_MOST_TRIES = 3


@dataclass(frozen=True)
class Carrying:
    forge: Forge
    change: PinnedChange
    binding: Binding
    scratch: Path

    def run_that_suffices(self, stored: Iterable[Bundle]) -> str | None:
        """Name a run whose bundle has all that this change owes. Against another base's tree, none has."""
        for bundle in itertools.islice(self._of_this_change(stored), _MOST_TRIES):
            trial = testguard.judge(
                self._rebound(bundle).folder,
                self.forge.clone.path,
                base=self.change.base,
                candidate=self.change.candidate,
                out=tempfile.mkdtemp(dir=self.scratch),
                review=Review(),
            )
            commit = bundle.manifest.binding.candidate[:12]
            # A pull request is tested by the CI files that it replaces, so its own have not run yet.
            obstacles = (each for each in trial.findings if trial.decision is None or each.code is Code.GATE_CHANGED)
            if obstacle := next(obstacles, None):
                say(f"the evidence of {commit} is not enough for this change: {obstacle.message}")
            else:
                say(f"the signed evidence of {commit} is for this same tree, so no test has to run")
                return bundle.manifest.runs[0].id
        return None

    def with_run(self, stored: Iterable[Bundle], run: str) -> list[Bundle]:
        """Return the newest bundle of that run as evidence for this change, if one is left."""
        found = next((each for each in self._of_this_change(stored) if each.manifest.runs[0].id == run), None)
        return [self._rebound(found)] if found else []

    def _of_this_change(self, stored: Iterable[Bundle]) -> Iterator[Bundle]:
        """A pull request's own head always runs: its history is its author's to choose."""
        change, need = self.change, need_of(self.forge, self.binding)
        commits = {change.candidate, change.pull_request.head if change.pull_request else change.candidate}
        for bundle in () if change.is_head_of_request else stored:
            commit = bundle.manifest.binding.candidate
            is_own = commit in commits or self.forge.clone.contains(change.candidate, commit)
            if reason := unfit_to_carry_over(bundle.manifest, need) if is_own else "it is no part of this change":
                say(f"the evidence of {commit[:12]} is not carried over: {reason}")
            else:
                yield bundle

    def _rebound(self, bundle: Bundle) -> Bundle:
        source, folder = bundle.manifest, Path(tempfile.mkdtemp(dir=self.scratch))
        runs = tuple(run.model_copy(update={"carried_from": run.carried_from or source.binding}) for run in source.runs)
        manifest = source.model_copy(update={"binding": self.binding, "runs": runs})
        shutil.copytree(bundle.folder, folder, dirs_exist_ok=True)
        write_document(folder, MANIFEST_FILE, manifest)
        return Bundle(folder, manifest)
