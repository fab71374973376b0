"""Pinning what a run judges, and finding out whether its tests have to run."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import testguard
from testguard.ci import attempts
from testguard.ci.attempts import Bundle
from testguard.ci.baselines import Baselines
from testguard.ci.carrying import Carrying
from testguard.ci.settings import Pin, Settings, words
from testguard.evidence.bundle import read_record
from testguard.forges.base import Forge, NothingToJudgeError, PinnedChange
from testguard.forges.log import say
from testguard.model.codes import Code
from testguard.model.finding import GateError
from testguard.model.frozen import FrozenPlan
from testguard.model.patterns import id_matcher
from testguard.rules.decision import undecided


@dataclass(frozen=True)
class Resolution:
    forge: Forge
    settings: Settings
    scratch: Path

    def pin(self, *, reuse: bool) -> Pin:
        """Return the pin that the job was given, or make one. A failure goes into it, for the judge to post."""
        change = None
        try:
            if self.settings.pin:
                return self.given_pin()
            named = self._in_mode(self.forge.change(self.settings.pull_request))
            change = self._on_listed_base(named)
            if change is None:
                return Pin(change=named, failure=undecided(self._refusal(named)), refused=True)
            return self._of(change, reuse=reuse)
        except NothingToJudgeError as reason:
            say(f"nothing to judge: {reason}")
            return Pin()
        except Exception as error:
            return Pin(change=change, failure=undecided(error), advisory=self.settings.advisory)

    def given_pin(self) -> Pin:
        pin = Pin.parse(self.settings.pin)
        return pin.model_copy(update={"change": pin.change and self._in_mode(pin.change)})

    @property
    def baseline_folder(self) -> Path:
        return self.scratch / "baseline"

    def fetch_baseline(self, change: PinnedChange, frozen: FrozenPlan | None = None) -> bool:
        """Put the signed baseline into its folder, and say whether there is one. Without it, the base runs."""
        try:
            if frozen is None:
                self.forge.clone.fetch(change.base, change.candidate)
                frozen = self._frozen(change)
            excerpt = None if self._is_asked_to_run else Baselines(self.forge, change).newest(frozen, self.scratch)
            if excerpt:
                excerpt.copy_to(self.baseline_folder)
        except Exception as error:
            say(f"cannot look for a signed baseline, so the base runs: {error}")
            return False
        return excerpt is not None

    def _in_mode(self, change: PinnedChange) -> PinnedChange:
        """If either the pin or this job is advisory, nothing may be posted under the required name."""
        return change.model_copy(update={"advisory": change.advisory or self.settings.advisory})

    def _bases(self, change: PinnedChange) -> tuple[str, ...]:
        return words(self.settings.bases) or (change.default_branch,)

    def _on_listed_base(self, change: PinnedChange) -> PinnedChange | None:
        """The author picks the base, and could pick a branch whose plan is their own. A stack ends on a listed one."""
        is_listed = id_matcher(self._bases(change))
        if is_listed(change.branch):
            return change
        trunk = next(filter(is_listed, self._branches_below(change)), None)
        if trunk is None:
            return None
        base = self.forge.clone.tip(f"refs/heads/{trunk}")
        stacked_on = change.stacked_on or change.branch
        return change.model_copy(update={"branch": trunk, "base": base, "stacked_on": stacked_on})

    def _branches_below(self, change: PinnedChange) -> Iterator[str]:
        """Yield the branches that open pull requests lead to from the change's base, nearest first."""
        reached = [change.branch] if change.is_head_of_request else []
        for branch in reached:
            further = self.forge.targets_of(branch).difference(reached)
            for target in sorted(further, key=lambda name: (name != change.default_branch, name)):
                reached.append(target)
                yield target

    def _refusal(self, change: PinnedChange) -> GateError:
        bases = ", ".join(self._bases(change))
        return GateError(
            Code.USAGE_ERROR,
            f"the gate does not judge changes to {change.branch}",
            help=f"target {bases}; or, if that branch is protected, add it to the gate's `bases`",
        )

    def _of(self, change: PinnedChange, *, reuse: bool) -> Pin:
        say(f"judging {change.candidate} against {change.branch} at {change.base}")
        pin = self._with_stored_evidence(change) if reuse else Pin(change=change, execute=True)
        if pin.execute and not self.forge.may_start_tests():
            raise NothingToJudgeError("the tests would have to run, and only a comment by a writer starts them")
        return pin

    def _with_stored_evidence(self, change: PinnedChange) -> Pin:
        self.forge.clone.fetch(change.base, change.candidate)
        try:
            frozen = self._frozen(change)
        except GateError as error:
            say(f"no test can run, which the judge will report: {error}")
            return Pin(change=change)
        if self._is_asked_to_run:
            return Pin(change=change, execute=True)
        key, keys = attempts.evidence_key(frozen.binding), [key.encode() for key in frozen.plan.keys]
        stored = attempts.signed_bundles(self.forge.stored_evidence(change, key), key, keys, self.scratch)
        if current := next((bundle for bundle in stored if bundle.manifest.binding == frozen.binding), None):
            if self._suffices(current, change):
                return Pin(change=change)
        elif run := Carrying(self.forge, change, frozen.binding, self.scratch).run_that_suffices(stored):
            return Pin(change=change, carried=run)
        return Pin(change=change, execute=True, has_baseline=self.fetch_baseline(change, frozen))

    def _suffices(self, stored: Bundle, change: PinnedChange) -> bool:
        if read_record(stored.folder).result.decision is None:
            return False
        if self.settings.trusts(change) and any(run.withheld for run in stored.manifest.runs):
            say("the stored evidence is from a fork's run without secrets, so the tests run again")
            return False
        say("signed evidence for these commits is stored, so no test has to run")
        return True

    @property
    def _is_asked_to_run(self) -> bool:
        """Then the base runs too, so that nobody is stuck with a baseline that they doubt."""
        return self.settings.rerun or self.forge.retried

    def _frozen(self, change: PinnedChange) -> FrozenPlan:
        return testguard.freeze(self.forge.clone.path, base=change.base, candidate=change.candidate)
