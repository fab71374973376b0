"""The harness of a suite that unittest runs, by itself or as `manage.py test`. Django only adds to unittest."""

from functools import partial

from testguard.adapters.harness import Harness
from testguard.ecosystems.python.harness.coverage import changed_coverage
from testguard.ecosystems.python.harness.packaging import changed_packaging, changed_startup
from testguard.ecosystems.python.harness.unittest.commands import CALLS
from testguard.ecosystems.python.harness.unittest.conventions import UnittestConventions
from testguard.ecosystems.python.harness.wrappers import changed_test_scripts, changed_wrappers
from testguard.harness.lines import new_exclusions
from testguard.model.plan import Suite
from testguard.model.source import Tree


class UnittestHarness(Harness):
    conventions = UnittestConventions
    checks = (
        changed_startup,
        partial(changed_packaging, has_pytest=False),
        partial(changed_wrappers, calls=CALLS),
        partial(changed_test_scripts, calls=CALLS),
        changed_coverage,
        new_exclusions,
    )

    def runs_doctests(self, suite: Suite, tree: Tree) -> bool:
        return UnittestConventions(suite, tree).loads_doctests
