"""The harness of a Cargo suite."""

from contextlib import suppress

from testguard.harness.base import Harness
from testguard.harness.cargo.layout import CargoLayout
from testguard.harness.files import join, read_toml, table
from testguard.model.finding import GateError
from testguard.model.plan import Suite
from testguard.model.source import Tree

_WITHOUT_DOCTESTS = {"nextest", "--lib", "--bin", "--bins", "--test", "--tests", "--all-targets", "--examples"}


class CargoHarness(Harness):
    layout = CargoLayout

    def runs_doctests(self, suite: Suite, tree: Tree) -> bool:
        if not _WITHOUT_DOCTESTS.isdisjoint(suite.command or ()):
            return False
        with suppress(GateError):
            manifest = read_toml(tree, join(suite.directory, "Cargo.toml"))
            return "workspace" in manifest or table(manifest, "lib").get("doctest") is not False
        return True
