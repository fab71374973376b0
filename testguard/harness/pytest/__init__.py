"""The harness of a pytest suite."""

from testguard.harness.base import Harness
from testguard.harness.pytest.config import config_or_default
from testguard.harness.pytest.layout import PytestLayout
from testguard.model.plan import Suite
from testguard.model.source import Tree


class PytestHarness(Harness):
    layout = PytestLayout

    def runs_doctests(self, suite: Suite, tree: Tree) -> bool:
        arguments = config_or_default(suite, tree).arguments
        return not {"--doctest-modules", "--xdoctest", "--xdoctest-modules", "--doctest-plus"}.isdisjoint(arguments)
