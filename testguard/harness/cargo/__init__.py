"""The harness of a Cargo suite."""

import re
from collections.abc import Iterator
from contextlib import suppress

from testguard.harness.base import Change, Harness
from testguard.harness.cargo.equality import looser_equality
from testguard.harness.cargo.layout import CargoLayout
from testguard.harness.cargo.manifests import changed_build_scripts, changed_manifests
from testguard.harness.files import join, read_toml, table
from testguard.harness.lines import new_exclusions, new_lines
from testguard.harness.scripts import changed_scripts
from testguard.model.finding import Finding, GateError
from testguard.model.plan import Suite
from testguard.model.source import Role, Tree

_SHADOWED_MACRO = re.compile(r"^\s*(macro_rules!|(pub )?use .* as) assert(_eq|_ne)?\b")
_WITHOUT_DOCTESTS = {"nextest", "--lib", "--bin", "--bins", "--test", "--tests", "--all-targets", "--examples"}


def _changed_scripts(change: Change) -> Iterator[Finding]:
    return changed_scripts(change, skip=lambda path: path.endswith(".toml"))


def _shadowed_macros(change: Change) -> Iterator[Finding]:
    files = [file for file in change.files(Role.TEST, Role.PRODUCT) if file.paths[-1].endswith(".rs")]
    message = "this takes the name of a standard assertion macro, so old checks now mean something else"
    return new_lines(change.diff, files, _SHADOWED_MACRO, message)


class CargoHarness(Harness):
    layout = CargoLayout
    checks = (
        changed_manifests,
        changed_build_scripts,
        _shadowed_macros,
        looser_equality,
        _changed_scripts,
        new_exclusions,
    )

    def runs_doctests(self, suite: Suite, tree: Tree) -> bool:
        if not _WITHOUT_DOCTESTS.isdisjoint(suite.command or ()):
            return False
        with suppress(GateError):
            manifest = read_toml(tree, join(suite.directory, "Cargo.toml"))
            return "workspace" in manifest or table(manifest, "lib").get("doctest") is not False
        return True
