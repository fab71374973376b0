"""The harness of a suite that unittest runs, by itself or as `manage.py test`. Django only adds to unittest."""

from functools import partial

from testguard.adapters.harness import Harness
from testguard.ecosystems.python.harness.coverage import changed_coverage
from testguard.ecosystems.python.harness.packaging import changed_packaging, changed_startup
from testguard.ecosystems.python.harness.unittest.commands import CALLS
from testguard.ecosystems.python.harness.unittest.conventions import UnittestConventions
from testguard.ecosystems.python.harness.unittest.hooks import changed_hooks
from testguard.ecosystems.python.harness.unittest.programs import changed_programs
from testguard.ecosystems.python.harness.unittest.project import LAUNCHERS
from testguard.ecosystems.python.harness.unittest.selection import lost_packages
from testguard.ecosystems.python.harness.unittest.settings import changed_django_settings
from testguard.ecosystems.python.harness.wrappers import changed_test_scripts, changed_wrappers
from testguard.harness.lines import new_exclusions
from testguard.model.plan import Suite
from testguard.model.source import Tree


class UnittestHarness(Harness):
    conventions = UnittestConventions
    checks = (
        changed_django_settings,
        changed_programs,
        changed_hooks,
        lost_packages,
        changed_startup,
        partial(changed_packaging, has_pytest=False),
        partial(changed_wrappers, calls=CALLS),
        partial(changed_test_scripts, calls=CALLS, own=LAUNCHERS),
        changed_coverage,
        new_exclusions,
    )

    def runs_doctests(self, suite: Suite, tree: Tree) -> bool:
        return UnittestConventions(suite, tree).loads_doctests


HARNESS = UnittestHarness()
