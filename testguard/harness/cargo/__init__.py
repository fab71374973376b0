"""The harness of a Cargo suite."""

from collections.abc import Iterator
from contextlib import suppress

from testguard.harness.base import Change, Harness
from testguard.harness.cargo.layout import CargoLayout
from testguard.harness.cargo.manifests import changed_build_scripts, changed_manifests
from testguard.harness.exclusions import new_exclusions
from testguard.harness.files import join, read_toml, table
from testguard.harness.scripts import changed_scripts
from testguard.model.finding import Finding, GateError
from testguard.model.plan import Suite
from testguard.model.source import Tree

_WITHOUT_DOCTESTS = {"nextest", "--lib", "--bin", "--bins", "--test", "--tests", "--all-targets", "--examples"}


def _changed_scripts(change: Change) -> Iterator[Finding]:
    return changed_scripts(change, skip=lambda path: path.endswith(".toml"))


class CargoHarness(Harness):
    layout = CargoLayout
    checks = (changed_manifests, changed_build_scripts, _changed_scripts, new_exclusions)

    def runs_doctests(self, suite: Suite, tree: Tree) -> bool:
        if not _WITHOUT_DOCTESTS.isdisjoint(suite.command or ()):
            return False
        with suppress(GateError):
            manifest = read_toml(tree, join(suite.directory, "Cargo.toml"))
            return "workspace" in manifest or table(manifest, "lib").get("doctest") is not False
        return True
