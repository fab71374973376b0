"""The harness of a pytest suite."""

from testguard.harness.base import Harness
from testguard.harness.lines import new_exclusions
from testguard.harness.pytest.config import config_or_default
from testguard.harness.pytest.coverage import changed_coverage
from testguard.harness.pytest.hooks import changed_hooks
from testguard.harness.pytest.layout import PytestLayout
from testguard.harness.pytest.options import changed_settings
from testguard.harness.pytest.packaging import changed_packaging, changed_startup
from testguard.harness.pytest.wrappers import changed_pytest_scripts, changed_wrappers
from testguard.model.plan import Suite
from testguard.model.source import Tree


class PytestHarness(Harness):
    layout = PytestLayout
    checks = (
        changed_settings,
        changed_hooks,
        changed_startup,
        changed_packaging,
        changed_wrappers,
        changed_pytest_scripts,
        changed_coverage,
        new_exclusions,
    )

    def runs_doctests(self, suite: Suite, tree: Tree) -> bool:
        arguments = config_or_default(suite, tree).arguments
        return not {"--doctest-modules", "--xdoctest", "--xdoctest-modules", "--doctest-plus"}.isdisjoint(arguments)
