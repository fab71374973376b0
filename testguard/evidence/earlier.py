"""Finding a checkout's earlier attempts at the same tree and plan, so that running again erases no failure."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from testguard.adapters.toolchain import any_of, known_tools
from testguard.evidence.bundle import RESULT_FILE, RUNS_FOLDER, read_document
from testguard.evidence.merging import open_evidence
from testguard.model.codes import Code
from testguard.model.evidence import MANIFEST_FILE, Manifest
from testguard.model.finding import GateError
from testguard.model.frozen import Binding
from testguard.model.result import Result
from testguard.model.wire import digest_of

_FAILURES = {
    *(Code.TEST_FAILED, Code.FLAKY, Code.ALREADY_FAILING, Code.EXPECTATION_CHANGED),
    *(Code.BUILD_FAILED, Code.TIMEOUT, Code.LIMIT_EXCEEDED),
}
_MACHINE_FAULTS = {Code.ENVIRONMENT_FAULT, Code.TOOL_MISSING}
_START_BYTES = 1024


class Attempts:
    def __init__(self, checkout: Path, store: Path, binding: Binding) -> None:
        self._runs = checkout / RUNS_FOLDER
        self._binding = binding
        key = digest_of([str(checkout), binding.tree, binding.plan]).removeprefix("sha256:")
        self._elsewhere = store / "attempts" / key
        """Lists the bundles that `--out` put in other places."""

    def remember(self, bundle: Path) -> None:
        with suppress(OSError):  # The repository may be read-only.
            if bundle.parent != self._runs:
                for folder in reversed(self._elsewhere.parents[:2]):
                    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                with self._elsewhere.open("ab") as listing:
                    listing.write(bytes(bundle) + b"\0")

    def with_failures(self) -> list[tuple[Path, Manifest]]:
        """Each is copied into the new bundle, so one that shows no further failure is passed over."""
        found = []
        known: set[str] = set()
        for bundle in self._bundles():
            # A bundle that is damaged, or is for something else, is no more than one that was deleted.
            with suppress(GateError, OSError):
                failures = _failures(read_document(bundle, RESULT_FILE, Result), bundle)
                if failures <= known:
                    continue
                manifest = open_evidence(bundle, self._binding, as_earlier=True)
                if _MACHINE_FAULTS.isdisjoint(error.code for run in manifest.runs for error in run.errors):
                    known |= failures
                    found.append((bundle, manifest))
        return found

    def _bundles(self) -> list[Path]:
        listed = []
        with suppress(OSError):
            listed = [Path(name) for name in os.fsdecode(self._elsewhere.read_bytes()).split("\0")[:-1]]
        own = (bundle for _, bundle in sorted(self._of_this_tree()))
        return list(dict.fromkeys([*own, *listed]))

    def _of_this_tree(self) -> Iterator[tuple[int, Path]]:
        """Give each bundle with its time, which its name tells only to the second."""
        for manifest in self._runs.glob(f"*/{MANIFEST_FILE}"):
            with suppress(OSError), manifest.open("rb") as file:
                if self._binding.tree.encode() in file.read(_START_BYTES):
                    yield manifest.stat().st_mtime_ns, manifest.parent


def _failures(result: Result, bundle: Path) -> set[str]:
    """A bundle that was never judged may hold any failure."""
    if not result.jobs:
        return {str(bundle)}
    not_set_up = any_of(known_tools().not_set_up)
    found = (each for each in result.findings if each.code in _FAILURES and not not_set_up.search(each.detail or ""))
    return {name for finding in found for name in finding.tests or filter(None, [finding.path])}
