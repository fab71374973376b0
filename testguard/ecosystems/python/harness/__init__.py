"""The harness of a pytest suite. That of unittest and Django shares its parts, and is in `unittest`."""

from testguard.adapters.harness import Harness
from testguard.ecosystems.python.harness.config import config_or_default
from testguard.ecosystems.python.harness.conventions import PytestConventions
from testguard.ecosystems.python.harness.coverage import changed_coverage
from testguard.ecosystems.python.harness.hooks import changed_hooks
from testguard.ecosystems.python.harness.options import changed_settings
from testguard.ecosystems.python.harness.packaging import changed_packaging, changed_startup
from testguard.ecosystems.python.harness.wrappers import changed_test_scripts, changed_wrappers
from testguard.harness.lines import new_exclusions
from testguard.model.plan import Suite
from testguard.model.source import Tree


class PytestHarness(Harness):
    conventions = PytestConventions
    checks = (
        changed_settings,
        changed_hooks,
        changed_startup,
        changed_packaging,
        changed_wrappers,
        changed_test_scripts,
        changed_coverage,
        new_exclusions,
    )

    def runs_doctests(self, suite: Suite, tree: Tree) -> bool:
        arguments = config_or_default(suite, tree).arguments
        return not {"--doctest-modules", "--xdoctest", "--xdoctest-modules", "--doctest-plus"}.isdisjoint(arguments)


HARNESS = PytestHarness()
