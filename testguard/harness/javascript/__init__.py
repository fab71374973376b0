"""The harness of a Vitest, Jest or Playwright suite."""

from collections.abc import Iterator

from testguard.harness.base import Change, Harness
from testguard.harness.javascript.config import is_config_name
from testguard.harness.javascript.layout import JavaScriptLayout
from testguard.harness.javascript.options import changed_config
from testguard.harness.javascript.packaging import changed_packaging
from testguard.harness.javascript.resolution import own_environments, shadowed_modules
from testguard.harness.javascript.setup import changed_setup
from testguard.harness.lines import new_exclusions
from testguard.harness.package_scripts import changed_package_scripts
from testguard.harness.scripts import changed_scripts
from testguard.model.finding import Finding


def _changed_scripts(change: Change) -> Iterator[Finding]:
    return changed_scripts(change, skip=lambda path: is_config_name(change.suite.runner, path) or "tsconfig" in path)


class JavaScriptHarness(Harness):
    layout = JavaScriptLayout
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
