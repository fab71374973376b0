"""Finding the signed evidence of the base's tree, among that of the changes that really made the base."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from testguard.ci import attempts
from testguard.ci.attempts import Bundle
from testguard.evidence.excerpt import Excerpt, open_excerpt
from testguard.forges.base import Forge, PinnedChange
from testguard.forges.log import say
from testguard.git.process import Git
from testguard.model.codes import Code
from testguard.model.finding import GateError
from testguard.model.frozen import Binding, FrozenPlan
from testguard.model.version import VERSION
from testguard.rules.baselines import Need, unfit_as_baseline

BASELINE_FILE = "baseline.zip"


def need_of(forge: Forge, binding: Binding) -> Need:
    base_tree = Git(forge.clone.path).line("rev-parse", f"{binding.base}^{{tree}}")
    return Need(binding, base_tree, VERSION, datetime.now(UTC), forge.trigger)


@dataclass(frozen=True)
class Baselines:
    forge: Forge
    change: PinnedChange

    def newest(self, frozen: FrozenPlan, scratch: Path) -> Excerpt | None:
        """Whether it also fits the machine is for the job that runs the tests to say."""
        if not frozen.plan.keys or not frozen.jobs():
            return None
        need = need_of(self.forge, frozen.binding)
        key = attempts.evidence_key(frozen.binding.model_copy(update={"tree": need.base_tree}))
        downloads = self.forge.stored_evidence(self._making_of_base, key)
        for bundle in attempts.each_signed(downloads, key, [each.encode() for each in frozen.plan.keys], scratch):
            excerpt, commit = open_excerpt(bundle.folder, frozen.plan.keys), bundle.manifest.binding.candidate
            reason = (
                unfit_as_baseline(excerpt.signed, need) if self._made_the_base(commit) else "it did not make the base"
            )
            if reason is None:
                return excerpt
            say(f"the evidence of {commit[:12]} is no baseline: {reason}")
        say("no signed baseline is stored for the base's tree, so the base runs")
        return None

    def demand_origin(self, bundles: Iterable[Bundle]) -> None:
        """Anyone can open a pull request with the base's tree, and with a history of their own."""
        for run in (run for bundle in bundles for run in bundle.manifest.runs):
            if run.baseline and not self._made_the_base(commit := run.baseline.binding.candidate):
                message = f"run {run.id} relies on the evidence of {commit[:12]}, which did not make the base"
                raise GateError(Code.EVIDENCE_INVALID, message, help="run all jobs again")

    def _made_the_base(self, commit: str) -> bool:
        """A push and a queue entry are judged as the base's own commit."""
        if commit == self.change.base:
            return True
        request = self._making_of_base.pull_request
        return request is not None and request.head == commit

    @cached_property
    def _making_of_base(self) -> PinnedChange:
        base = self.change.base
        return self.change.model_copy(
            update={"candidate": base, "pull_request": self.forge.merged_as(base), "pushed": True}
        )
