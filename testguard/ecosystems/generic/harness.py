"""The harness of a `junit` or `scenario` suite: the scripts that its commands run, in any language."""

from collections.abc import Iterator
from functools import cached_property

from testguard.adapters.conventions import Conventions
from testguard.adapters.harness import Harness, SuiteDiff
from testguard.adapters.registry import source_extensions
from testguard.ecosystems.go.harness import CHECKS_OF_MODULES
from testguard.ecosystems.go.harness.conventions import GoConventions
from testguard.ecosystems.go.modules import MANIFEST
from testguard.ecosystems.javascript.harness.package_scripts import changed_package_scripts
from testguard.harness.lines import new_exclusions
from testguard.harness.scripts import changed_program, changed_scripts
from testguard.harness.settings import Site
from testguard.model.observations import HarnessEdit
from testguard.model.paths import extension, name_of
from testguard.model.regex import Regex

_MANIFESTS = Regex(
    r"go\.(mod|sum|work(\.sum)?)|Gemfile(\.lock)?|composer\.(json|lock)|package(-lock)?\.json|yarn\.lock|pnpm-lock\.yaml"
    r"|pyproject\.toml|requirements[\w.-]*\.txt|Cargo\.(toml|lock)|pom\.xml|CMakeLists\.txt|\w+\.csproj"
)
_RUNNER_CONFIGS = Regex(r"\.rspec|phpunit\.xml(\.dist)?|\.mocharc\.\w+|karma\.conf\.js|\w*\.runsettings|pytest\.ini")
_TEST_NAME = Regex(
    r"(test_.+|.+[_.-](test|spec)|.+[a-z]Tests?|tests?|conftest)\.(?!md|txt|ya?ml|json|xml)\w+|.+\.(bats|t)"
)
# A script such as `run_tests.py` or `test.sh` drives the tests; it is not one.
_DRIVER = Regex(r"(?i:run[_.-](\w+[_.-])?|run)[Tt]ests?\.(sh|bash|py|[cm]?js|pl|rb|php)|tests?\.(sh|bash)")


class GenericConventions(Conventions):
    sources = source_extensions()

    def is_config(self, path: str) -> bool:
        return bool(_MANIFESTS.fullmatch(name_of(path)) or _RUNNER_CONFIGS.fullmatch(name_of(path)))

    def is_test_file(self, path: str) -> bool:
        return bool(_TEST_NAME.fullmatch(name_of(path))) and not _DRIVER.fullmatch(name_of(path))

    def is_loaded(self, path: str) -> bool:
        return self._go is not None and self._go.is_loaded(path)

    def is_support(self, path: str) -> bool:
        if self._go and extension(path) == ".go":
            return self._go.is_support(path)
        return super().is_support(path) or bool(self._go and self._go.is_support(path))

    @cached_property
    def _go(self) -> GoConventions | None:
        """Go gives its files their roles whatever starts it."""
        has_module = any(name_of(path) == MANIFEST for path in self.tree.paths)
        return GoConventions(self.suite, self.tree) if has_module else None


def _changed_runner_configs(change: SuiteDiff) -> Iterator[HarnessEdit]:
    for path in change.harness_paths(lambda path: _RUNNER_CONFIGS.fullmatch(name_of(path))):
        yield from changed_program(Site(change.diff, path), "configures the runner that writes the report")


class GenericHarness(Harness):
    conventions = GenericConventions
    checks = (changed_scripts, _changed_runner_configs, changed_package_scripts, *CHECKS_OF_MODULES, new_exclusions)


HARNESS = GenericHarness()
