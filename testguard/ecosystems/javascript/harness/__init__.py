"""The harness of a suite of any JavaScript runner."""

from collections.abc import Iterator

from testguard.adapters.harness import Harness, SuiteDiff
from testguard.ecosystems.javascript.config_names import is_config_name
from testguard.ecosystems.javascript.harness.comparison import changed_config
from testguard.ecosystems.javascript.harness.conventions import JavaScriptConventions
from testguard.ecosystems.javascript.harness.package_scripts import changed_package_scripts
from testguard.ecosystems.javascript.harness.packaging import changed_packaging
from testguard.ecosystems.javascript.harness.resolution import own_environments, shadowed_modules
from testguard.ecosystems.javascript.harness.setup import changed_setup
from testguard.harness.lines import new_exclusions
from testguard.harness.scripts import changed_scripts
from testguard.model.observations import HarnessEdit


def _changed_scripts(change: SuiteDiff) -> Iterator[HarnessEdit]:
    """A command names config and setup files too, but those are compared by their settings and their effects."""
    sides = [JavaScriptConventions(change.suite, tree) for tree in (change.diff.base, change.diff.head)]

    def is_understood(path: str) -> bool:
        is_config = is_config_name(change.suite.runner, path) or "tsconfig" in path
        return is_config or any(path in side.loaded or path == side.config.path for side in sides)

    return changed_scripts(change, skip=is_understood)


class JavaScriptHarness(Harness):
    conventions = JavaScriptConventions
    checks = (
        changed_config,
        changed_setup,
        changed_package_scripts,
        changed_packaging,
        shadowed_modules,
        own_environments,
        _changed_scripts,
        new_exclusions,
    )


HARNESS = JavaScriptHarness()
