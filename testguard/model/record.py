"""All that a judged bundle says, for reports."""

from dataclasses import dataclass

from testguard.model.evidence import Manifest
from testguard.model.frozen import FrozenPlan
from testguard.model.result import Ledger, Result


@dataclass(frozen=True)
class Record:
    result: Result
    plan: FrozenPlan
    manifest: Manifest
    ledger: Ledger
    signed_by: tuple[str, ...] = ()
    """The key ids that its attestation claims. Only `result.signer` says that one was checked."""
