"""The harness of a Go suite."""

import re
from functools import partial

from testguard.adapters.harness import Harness
from testguard.ecosystems.go.harness.conventions import GoConventions
from testguard.ecosystems.go.harness.equality import looser_equality
from testguard.ecosystems.go.harness.manifests import edited_vendored_libraries, hidden_packages, replaced_libraries
from testguard.ecosystems.go.harness.startup import changed_startup
from testguard.harness.lines import new_exclusions
from testguard.harness.scripts import Step, changed_scripts
from testguard.model.regex import Regex

_FREE_FLAG = Regex(
    r" --?(json|cover|failfast|fullpath|trimpath|benchmem|count[= ][1-9]\d*|mod[= ](readonly|vendor)"
    r"|(timeout|parallel|p|shuffle|cover(mode|pkg|profile))[= ][^\s;&|]+)(?= |$)"
)
_STRICTER_FLAG = Regex(r" --?(race|[am]san)(?= |$)")
_NARROWING_FLAG = Regex(r" --?(short|vet[= ]off|(run|skip)[= ][^\s;&|]+)(?= |$)")


def _is_as_strict(old: Step, new: Step) -> bool:
    """A call of `go test` may gain checks, lose limits, and change how it reports and how long it waits."""
    before, after = (_FREE_FLAG.sub("", " ".join(step)) for step in (old, new))
    if not re.search(r"(\bgo|\$[({]GO\w*[)}]) test\b|\bgotestsum\b", before):
        return False

    def flags(pattern: Regex[str], line: str) -> set[str]:
        return {found[0] for found in pattern.finditer(line)}

    rest = {_NARROWING_FLAG.sub("", _STRICTER_FLAG.sub("", line)) for line in (before, after)}
    keeps_checks = flags(_STRICTER_FLAG, before) <= flags(_STRICTER_FLAG, after)
    return len(rest) == 1 and keeps_checks and flags(_NARROWING_FLAG, after) <= flags(_NARROWING_FLAG, before)


CHECKS_OF_MODULES = (changed_startup, replaced_libraries, edited_vendored_libraries, hidden_packages, looser_equality)
"""They hold whatever starts `go test`."""


class GoHarness(Harness):
    conventions = GoConventions
    checks = (*CHECKS_OF_MODULES, partial(changed_scripts, as_strict=_is_as_strict), new_exclusions)


HARNESS = GoHarness()
