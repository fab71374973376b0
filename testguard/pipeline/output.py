"""The result of a stage, whichever way the stage ends, and its copy in the bundle."""

import tempfile
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Self

from testguard.adapters.registry import harness_for, runner_for
from testguard.analysis.analyst import Analyst
from testguard.analysis.questions import frozen_plan
from testguard.change.change import Change
from testguard.evidence.bundle import (
    LEDGER_FILE,
    PATCH_FILE,
    PLAN_FILE,
    RESULT_FILE,
    REVIEW_FILE,
    create_bundle,
    write_document,
)
from testguard.evidence.earlier import Attempts
from testguard.execution.cache import cache_folder
from testguard.git.patches import write_patch
from testguard.isolation.redaction import Redactor, secrets_of
from testguard.model.approval import Review, ReviewRecord
from testguard.model.result import Ledger, Result
from testguard.pipeline.static import StrPath
from testguard.rules.decision import undecided


class Output:
    """Turns any exception of its block into a result without a decision."""

    def __init__(self) -> None:
        self.result = Result(execution="running")
        self._bundle: Path | None = None

    def start(self, analyst: Analyst, out: StrPath | None) -> Path:
        """Make the bundle. If the process is killed from here on, its result reads `running`."""
        change = analyst.change
        bundle = self._bundle = create_bundle(change.repository.root, None if out is None else Path(out))
        attempts_at(change).remember(bundle)
        self.finish(Result(execution="running", binding=change.binding))
        # Both processes need these. Loaded now, they are in the analysis process too if it starts as a copy.
        for suite in change.suites.values():
            harness_for(suite.runner)
            runner_for(suite.runner)
        # The first question starts the analysis process, which may be locked out of folders that are made later.
        write_document(bundle, PLAN_FILE, analyst.ask(frozen_plan))
        if change.candidate.commit != change.committed.commit:
            _store_patch(change, bundle / PATCH_FILE)
        return bundle

    def finish(self, result: Result, ledger: Ledger | None = None, review: Review | None = None) -> None:
        self.result = result
        if self._bundle is None:
            return
        self.result = result.model_copy(update={"bundle": str(self._bundle)})
        if ledger is not None:
            write_document(self._bundle, LEDGER_FILE, ledger)
        if review is not None:
            record = ReviewRecord(pull_request=review.pull_request, approval=result.approval, findings=review.findings)
            write_document(self._bundle, REVIEW_FILE, record)
        # Last, so that a decision is never stored beside half of its evidence.
        write_document(self._bundle, RESULT_FILE, self.result)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> bool:
        if not isinstance(error, Exception | KeyboardInterrupt):
            return False
        with suppress(OSError):  # The disk may be full; the stored result then still reads `running`.
            self.finish(undecided(error).model_copy(update={"binding": self.result.binding}))
        return True


def attempts_at(change: Change) -> Attempts:
    return Attempts(change.repository.root, cache_folder(change.repository.git_dir), change.binding)


def _store_patch(change: Change, file: Path) -> None:
    repository = change.repository
    secrets = secrets_of({name for suite in change.suites.values() for name in suite.pass_env})
    with tempfile.TemporaryFile() as patch, file.open("wb") as target:
        write_patch(repository.git, change.committed, change.candidate, patch, repository.snapshot.concealed)
        patch.seek(0)
        Redactor([secret for secret in secrets if secret.is_credential]).copy(patch, target)
