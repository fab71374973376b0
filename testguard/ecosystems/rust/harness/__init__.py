"""The harness of a Cargo or nextest suite."""

from collections.abc import Iterator

from testguard.adapters.harness import Harness, SuiteDiff
from testguard.ecosystems.rust.harness.conventions import CargoConventions, is_doctest_suite
from testguard.ecosystems.rust.harness.equality import looser_equality
from testguard.ecosystems.rust.harness.manifests import changed_build_scripts, changed_manifests
from testguard.ecosystems.rust.harness.nextest import changed_nextest_config, with_nextest_scripts
from testguard.ecosystems.rust.manifests import manifest_in
from testguard.harness.lines import new_exclusions, new_lines
from testguard.harness.scripts import changed_scripts
from testguard.model.observations import HarnessEdit
from testguard.model.plan import Suite
from testguard.model.regex import Regex
from testguard.model.source import Role, Tree
from testguard.source.config_files import table

_SHADOWED_MACRO = Regex(r"^\s*(macro_rules!|(pub )?use .* as) assert(_eq|_ne)?\b")
_WITHOUT_DOCTESTS = {"nextest", "--lib", "--bin", "--bins", "--test", "--tests", "--all-targets", "--examples"}


def _shadowed_macros(change: SuiteDiff) -> Iterator[HarnessEdit]:
    files = [file for file in change.files(Role.TEST, Role.PRODUCT) if file.paths[-1].endswith(".rs")]
    message = "this takes the name of a standard assertion macro, so old checks now mean something else"
    return new_lines(change.diff, files, _SHADOWED_MACRO, message)


def _changed_scripts(change: SuiteDiff) -> Iterator[HarnessEdit]:
    suite = with_nextest_scripts(change.suite, change.diff.base, change.diff.head)
    return changed_scripts(change._replace(suite=suite), skip=lambda path: path.endswith(".toml"))


class CargoHarness(Harness):
    conventions = CargoConventions
    checks = (
        changed_manifests,
        changed_build_scripts,
        _shadowed_macros,
        looser_equality,
        changed_nextest_config,
        _changed_scripts,
        new_exclusions,
    )

    def runs_doctests(self, suite: Suite, tree: Tree) -> bool:
        if not _WITHOUT_DOCTESTS.isdisjoint((suite.runner, *(suite.command or ()))):
            return False
        manifest = manifest_in(tree, suite.directory)
        return "workspace" in manifest or table(manifest, "lib").get("doctest") is not False

    def runs_only_doctests(self, suite: Suite) -> bool:
        return is_doctest_suite(suite)


HARNESS = CargoHarness()
