"""The text of a check, a job's page or a note: the result, under what a reader must know of this run."""

from collections.abc import Sequence

from testguard.forges.base import PinnedChange
from testguard.model.result import Ledger, Result
from testguard.render.markdown import markdown
from testguard.render.markup import prose

# GitHub drops a job summary over 1 MiB.
_MAX_BYTES = 1_000_000
ADVISORY = "This check is advisory. It shows what the gate would decide, and neither blocks nor allows a merge."


def remarks_on(change: PinnedChange) -> list[str]:
    remarks = [ADVISORY] if change.advisory else []
    if change.stacked_on:
        remarks.append(
            f"This change is stacked on `{change.stacked_on}`. "
            f"It is judged together with the changes below it, against `{change.branch}`."
        )
    return remarks


def summary(
    result: Result, ledger: Ledger | None = None, remarks: Sequence[str] = (), max_bytes: int = _MAX_BYTES
) -> str:
    if source := result.carried_from:
        remarks = [
            *remarks,
            f"No test ran again: this is the signed evidence of `{source.candidate[:12]}`, which has the same tree.",
        ]
    preface = "".join(f"<blockquote>{prose(remark)}</blockquote>\n\n" for remark in remarks)
    return preface + markdown(result, max_bytes=max_bytes - len(preface.encode()), ledger=ledger)
