"""The findings that need no execution: one for each observation of the diff, and for each test that it harms."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import singledispatch

from testguard.model import observations as seen
from testguard.model.codes import Code
from testguard.model.facts import DiffFacts
from testguard.model.finding import Finding
from testguard.model.plan import PLAN_PATH
from testguard.rules.fates import FEW, fate_findings, listed

_SHOWN_SETTINGS = 12


def diff_findings(facts: DiffFacts) -> list[Finding]:
    findings = [*findings_of(facts.observations), *fate_findings(facts.successions)]
    if staged := facts.staged:
        # A hook must also see what `git commit` would record, where the working tree hides it.
        known = set(diff_findings(staged.in_working_tree))
        hidden = (each for each in diff_findings(staged.in_index) if each not in known)
        hidden = (each for each in hidden if any(path in staged.paths for path in (each.path, *each.also_in)))
        findings += map(_as_staged, hidden)
    return findings


def findings_of(observations: Sequence[seen.DiffObservation]) -> list[Finding]:
    """Where much test data changes, as when snapshots are written anew, what happened alike is one finding."""
    alike: dict[tuple[bool, bool], list[seen.DataLoss]] = defaultdict(list)
    for loss in (each for each in observations if isinstance(each, seen.DataLoss)):
        alike[loss.is_deleted, loss.is_removal].append(loss)
    findings = [finding_of(each) for each in observations if not isinstance(each, seen.DataLoss)]
    for losses in alike.values():
        findings += [_lost_data(*losses)] if len(losses) > FEW else map(_lost_data, losses)
    return findings


def _as_staged(finding: Finding) -> Finding:
    advice = f"stage the working file with `git add` if that is what you mean to commit; else {finding.help}"
    return finding.model_copy(update={"message": f"as staged, {finding.message}", "help": advice})


@singledispatch
def finding_of(observation: seen.DiffObservation) -> Finding:
    raise TypeError(f"there is no rule for {observation!r}")


@finding_of.register
def _harness_changed(edit: seen.HarnessEdit) -> Finding:
    return Finding.of(
        Code.HARNESS_CHANGED, edit.says, path=edit.path, line=edit.line, before=edit.before, after=edit.after
    )


@finding_of.register
def _analysis_incomplete(part: seen.Unexamined) -> Finding:
    return Finding.of(Code.ANALYSIS_INCOMPLETE, part.says, help=part.advice, path=part.path, line=part.line)


@finding_of.register
def _vacuous_test(test: seen.VacuousTest) -> Finding:
    return Finding.of(Code.VACUOUS_TEST, test.says, path=test.path, line=test.line, after=test.source)


@finding_of.register
def _lost_data(loss: seen.DataLoss, *others: seen.DataLoss) -> Finding:
    code = Code.TEST_REMOVED if loss.is_removal else Code.EXPECTATION_CHANGED
    what = "was deleted" if loss.is_deleted else "lost an entry" if loss.is_removal else "was rewritten"
    message = f"test data {loss.path} {what}" + (f", like {len(others):,} more files" if others else "")
    before, after = listed(each.before for each in (loss, *others)), listed(each.after for each in (loss, *others))
    return Finding.of(code, message, path=loss.path, also_in=(each.path for each in others), before=before, after=after)


@finding_of.register
def _test_aware_code(sign: seen.AwareLine) -> Finding:
    message = f"product code {sign.says}"
    return Finding.of(Code.TEST_AWARE_CODE, message, path=sign.path, line=sign.line, after=sign.source)


@finding_of.register
def _untested_change(logic: seen.UntestedLogic) -> Finding:
    return Finding.of(
        Code.UNTESTED_CHANGE, "the product's logic changes, and no test does", path=logic.path, line=logic.line
    )


@finding_of.register
def _laxer_plan(laxer: seen.LaxerKey) -> Finding:
    what = "removed" if laxer.after == "null" else "changed, and not provably as strict as before"
    message = f"`{laxer.key}` is {what}"
    return Finding.of(
        Code.PLAN_WEAKENED, message, path=PLAN_PATH, line=laxer.line, before=laxer.before, after=laxer.after
    )


@finding_of.register
def _broken_plan(plan: seen.BrokenPlan) -> Finding:
    return Finding.of(Code.PROPOSED_PLAN_INVALID, plan.says, path=plan.path, line=plan.line)


@finding_of.register
def _lost_fault(fault: seen.LostFault) -> Finding:
    if fault.is_edited:
        return Finding.of(Code.PLAN_WEAKENED, "an approved fault patch is changed or removed", path=fault.patch)
    advice = "update the patch so that it plants the same fault, and have that approved"
    return Finding.of(Code.PLAN_WEAKENED, "an approved fault patch no longer applies", path=fault.patch, help=advice)


@finding_of.register
def _gate_changed(edit: seen.GateEdit) -> Finding:
    keys = [key for key in {**edit.before, **edit.after} if edit.before.get(key) != edit.after.get(key)]
    if not edit.after:
        message = "CI no longer calls the gate from this file"
    elif not edit.before:
        message = "this CI file now calls the gate, or uses its name or its secrets"
    else:
        message = f"the gate's CI set-up changes at {keys[0]}" + (f" and {len(keys) - 1} more" if keys[1:] else "")
    before, after = _shown(edit.before, keys), _shown(edit.after, keys)
    return Finding.of(Code.GATE_CHANGED, message, path=edit.path, line=edit.line, before=before, after=after)


def _shown(settings: Mapping[str, str], keys: list[str]) -> str | None:
    lines = [f"{key}: {settings[key]}" for key in keys if key in settings]
    more = [f"... and {len(lines) - _SHOWN_SETTINGS} more"] if lines[_SHOWN_SETTINGS:] else []
    return "\n".join(lines[:_SHOWN_SETTINGS] + more) or None
