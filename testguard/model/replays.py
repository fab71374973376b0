"""Runs of older tests on the candidate's code."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from testguard.model.evidence import Purpose
from testguard.model.observations import DiffObservation
from testguard.model.source import Overlay
from testguard.model.succession import Declaration, Succession

OWN = ""
"""The subject of the replay that restores what the diff shows to be tests."""
READ_BY_TESTS = "read-by-tests"
"""The subject of the replay that also restores other files, which the tests name, open or come from."""
AS_COMMITTED = "as-committed"
"""The subject of the branch replay that undoes edits which git was told to overlook."""


class EarlierVersion(NamedTuple):
    """Tests that the branch itself brought, as they were before a later commit touched them."""

    commit: str
    tests: Mapping[Declaration, Succession | None]
    """Each with what became of it, unless only the code around it changed."""
    seemingly_idle: frozenset[Declaration]
    """Those that are protected only if the candidate no longer runs them."""
    withdrawn: Mapping[Declaration, frozenset[str]]
    """For a test that its own author loosened or removed: the names that the branch's product had then and lost."""
    data: tuple[DiffObservation, ...]
    """What was lost from test data that the branch brought."""
    replay: Overlay
    explained: frozenset[str]
    """Test files that are bound to fail, since they follow a rename in the product."""


class Replay(NamedTuple):
    purpose: Purpose
    subject: str
    commit: str
    """Holds the tree to run."""
    files: frozenset[str] | None
    """The test files to run; None for the whole suite."""
    is_split: bool = False
    """The shards share it out. Otherwise this run does all of it."""
    explained: frozenset[str] = frozenset()
    """Test files in which a failure would be no news."""


def paths_with_fates(successions: Iterable[Succession]) -> frozenset[str]:
    """The files in which the comparison already accounts for a failing old test."""
    return frozenset(each.old.path for each in successions if not each.fate.keeps_checks or each.follows_rename)
