"""The harness of a `junit` or `scenario` suite: the scripts that its commands run, in any language."""

import re

from testguard.harness.base import Harness
from testguard.harness.files import name_of
from testguard.harness.layout import SOURCES, Layout

_MANIFESTS = re.compile(
    r"go\.(mod|sum)|Gemfile(\.lock)?|composer\.(json|lock)|package(-lock)?\.json|yarn\.lock|pnpm-lock\.yaml"
    r"|pyproject\.toml|requirements[\w.-]*\.txt|Cargo\.(toml|lock)|pom\.xml|CMakeLists\.txt|\w+\.csproj"
)
RUNNER_CONFIGS = re.compile(
    r"\.rspec|phpunit\.xml(\.dist)?|\.mocharc\.\w+|karma\.conf\.js|\w*\.runsettings|pytest\.ini"
)
_TEST_NAME = re.compile(
    r"(test_.+|.+[_.-](test|spec)|.+[a-z]Tests?|tests?|conftest)\.(?!md|txt|ya?ml|json|xml)\w+|.+\.(bats|t)"
)


class GenericLayout(Layout):
    sources = SOURCES

    def is_config(self, path: str) -> bool:
        return bool(_MANIFESTS.fullmatch(name_of(path)) or RUNNER_CONFIGS.fullmatch(name_of(path)))

    def is_test_file(self, path: str) -> bool:
        # A script such as `run_test.sh` or `test.py` drives the tests; it is not one.
        driver = re.match(r"run|tests?\.(sh|bash)", name_of(path))
        return bool(_TEST_NAME.fullmatch(name_of(path))) and not driver


class GenericHarness(Harness):
    layout = GenericLayout
