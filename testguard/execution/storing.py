"""Moving an attempt's raw files into the bundle without the secrets in them."""

from collections.abc import Sequence
from pathlib import Path

from testguard.evidence.bundle import folder_digests
from testguard.evidence.reading import read_attempt
from testguard.isolation.collect import remove
from testguard.isolation.redaction import Redactor, Secret
from testguard.model.evidence import Attempt
from testguard.model.plan import Suite
from testguard.model.source import Tree, text_of

# Masking one of these would leave a report that cannot be read.
_REPORT_WORDS = "testsuites testcase classname properties failures testResults assertionResults collected finished"


def store_redacted(
    attempt: Attempt, raw: Path, folder: Path, suite: Suite, tree: Tree, secrets: Sequence[Secret]
) -> Attempt:
    """The raw files are read first, since only they tell which text belongs to the id of a test."""
    cases = read_attempt(attempt, raw, suite, tree).report.cases
    homes = {case.path for case in cases if case.path and any(secret.text in case.id for secret in secrets)}
    committed = [_REPORT_WORDS, attempt.root, *tree.paths, *(text_of(tree, path) or "" for path in homes)]
    redactor = Redactor(secrets, "\n".join(case.id for case in cases), "\n".join(committed))
    for name in attempt.files:
        target = folder / redactor.text(name)
        target.parent.mkdir(parents=True, exist_ok=True)
        with (raw / name).open("rb") as source, target.open("wb") as copy:
            redactor.copy(source, copy)
    remove(raw.parent, raw.name)
    ended = attempt.exit.model_copy(update={"reason": redactor.text(attempt.exit.reason)})
    new_files = tuple(map(redactor.text, attempt.new_files))
    return attempt.model_copy(update={"exit": ended, "new_files": new_files, "files": folder_digests(folder)})
