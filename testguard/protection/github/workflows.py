"""Whether the default branch has workflows that run the gate, at a fixed commit, as the App."""

from collections.abc import Iterator
from functools import cached_property

from testguard.model.codes import Code
from testguard.model.finding import GateError
from testguard.model.patterns import id_matcher
from testguard.onboarding.ci_files import SOURCE_PLACEHOLDER, Source
from testguard.protection.files import FirstFiles, first_ci_files, has_placeholder
from testguard.protection.github.caller import GATE_PATH, REUSABLE_PATH, SIGNAL_PATH, Call, Workflow, parse_workflow
from testguard.protection.github.commit import Commit, added
from testguard.protection.github.copy import Copy
from testguard.protection.github.obstacle import Obstacle
from testguard.protection.github.repository import Repository
from testguard.protection.github.rules import BranchRules
from testguard.protection.setting import Request, Setting


class Workflows:
    def __init__(self, repository: Repository, commit: Commit, rules: BranchRules, request: Request) -> None:
        self._repository, self._commit, self._rules, self._request = repository, commit, rules, request

    @cached_property
    def call(self) -> Call:
        if call := self._parsed(GATE_PATH).call:
            return call
        advice = "delete the file, and `testguard setup github` writes a new one"
        raise GateError(Code.USAGE_ERROR, f"no job of {GATE_PATH} calls {REUSABLE_PATH}", help=advice)

    @cached_property
    def copy(self) -> Copy | None:
        """None if none is named, or if the repository is that copy."""
        source = Source.parse(self._request.source) if self._request.source else self.call.source
        is_named = source is not None and not has_placeholder("@".join(source).encode())
        return Copy(self._repository, source) if source and is_named else None

    def copy_settings(self) -> Iterator[Setting]:
        if self.copy:
            yield from self.copy.settings()
        elif self.call.source:
            lacks_file = self._repository.file(GATE_PATH) is None
            found = "no workflow names one" if lacks_file else f"{GATE_PATH} has the placeholder {SOURCE_PLACEHOLDER}"
            remedy = (
                f"push a copy of TestGuard to {self._repository.owner}, "
                "and run `testguard setup github --source OWNER/REPOSITORY@COMMIT`"
            )
            yield Setting("copy of TestGuard", found, remedy, blocks=True)

    def settings(self) -> Iterator[Setting]:
        branch = self._repository.default_branch
        if missing := [path for path in (GATE_PATH, SIGNAL_PATH) if self._repository.file(path) is None]:
            found = f"{branch} lacks {' and '.join(missing)}"
            edits = {path: added(self._first_files[path]) for path in missing}
            yield self._commit.setting("workflows", found, f"add {self._first_files.described(missing)}", edits)
        elif not self._faults:
            found = f"{branch} has both, and they hand the keys to the judge"
            if "push" not in self._parsed(GATE_PATH).events:
                found += f"; if {GATE_PATH} also ran on push, fewer pull requests would have to run the base"
            yield Setting("workflows", found)
        yield from (Obstacle("workflows", found, remedy) for found, remedy in self._faults)
        if self.call.is_advisory:
            found = "the gate only advises, and never posts the check that a rule could require"
            remedy = f"when the gate is to bind, set `advisory: false` in {GATE_PATH} and run `testguard setup github`"
            yield Obstacle("advisory", found, remedy)
        if self.copy:
            yield self._pin(self.copy)

    @cached_property
    def _faults(self) -> list[tuple[str, str]]:
        gate, signal, branch = self._parsed(GATE_PATH), self._parsed(SIGNAL_PATH), self._repository.default_branch
        faults = [
            (f"{GATE_PATH} lacks `{line}`", "add it to the job that calls the gate") for line in self.call.lacking
        ]
        if not gate.follows(signal):
            faults.append((f"{GATE_PATH} does not follow the signal", "name the signal under `on.workflow_run`"))
        # Without reviews and comments, an approval is neither seen nor withdrawn.
        events = [(SIGNAL_PATH, "pull_request"), (SIGNAL_PATH, "pull_request_review"), (GATE_PATH, "issue_comment")]
        if self._rules.of_type("merge_queue"):
            events.append((SIGNAL_PATH, "merge_group"))
        for path, event in events:
            if event not in self._parsed(path).events:
                faults.append((f"{path} does not run on {event}", f"add {event} under `on`"))
        if self.call.bases and not id_matcher(self.call.bases)(branch):
            faults.append((f"the gate does not judge changes to {branch}", f"add {branch} to `bases` in {GATE_PATH}"))
        return faults

    def _pin(self, copy: Copy) -> Setting:
        name, old, new = "pinned commit", self.call.uses, f"{copy.source.repository}/{REUSABLE_PATH}@{copy.commit}"
        if old == new:
            return Setting(name, f"the gate is {copy.source.repository} at {copy.commit[:12]}")
        can_move = self.call.source == copy.source
        found = f"{GATE_PATH} calls {old}" + (", which can be moved to other code" if can_move else "")
        edits = {GATE_PATH: lambda text: (text or b"").replace(old.encode(), new.encode())}
        return self._commit.setting(name, found, f"pin the gate to {copy.source.repository}@{copy.commit}", edits)

    def _parsed(self, path: str) -> Workflow:
        """The file of the default branch, else the one that is to be added."""
        text = self._repository.file(path)
        return parse_workflow(self._first_files[path] if text is None else text, path)

    @cached_property
    def _first_files(self) -> FirstFiles:
        return first_ci_files(self._request.path, "github", self._repository.default_branch, self._request.source)
