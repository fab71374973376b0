"""The harness of a Go suite."""

from testguard.adapters.harness import Harness
from testguard.ecosystems.go.harness.conventions import GoConventions
from testguard.harness.lines import new_exclusions
from testguard.harness.scripts import changed_scripts


class GoHarness(Harness):
    conventions = GoConventions
    checks = (changed_scripts, new_exclusions)


HARNESS = GoHarness()
