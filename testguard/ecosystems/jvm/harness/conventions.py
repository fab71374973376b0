"""Roles in a Maven or Gradle build."""

import re
from contextlib import suppress
from functools import cached_property

from testguard.adapters.conventions import Conventions
from testguard.ecosystems.jvm import ECOSYSTEM
from testguard.ecosystems.jvm.poms import moved_test_folders
from testguard.model.finding import GateError
from testguard.model.paths import extension, is_within, join, name_of
from testguard.model.regex import Regex
from testguard.source.config_files import read_text

JUNIT_CONFIG = Regex(
    r"(^|/)(junit-platform\.properties|testng[\w-]*\.xml|META-INF/services/org\.(junit|testng"
    r"|apache\.maven\.surefire)\..*)$"
)
FRAMEWORK_CLASS = Regex(r"(^|/)src/\w+/(java|kotlin|groovy)/(org/(junit|opentest4j|testng|assertj|hamcrest)|junit)/")
_TEST_SOURCE_SET = Regex(r"(^|/)src/(test\w*|\w+Tests?|it|\w+-test)/")
_IMPORTS_CHECKS = Regex(r"(?m)^import (static )?org\.(junit|testng)\.([\w.]*\.)?(Assert\w*|\w*Test|\*)[.;\s]")
_MAY_BE_INHERITED = Regex(r"Test|Spec|Contract|T[cC][kK]|Suite|^Abstract")


class JvmConventions(Conventions):
    sources = ECOSYSTEM.sources
    # A class of the same package needs no import.
    loading = r"^(?!\s*(//|/?\*)).*\b{module}\b"
    declares_tests = Regex(r"(?m)^\s*@([\w.]+\.)?(\w*Test|TestFactory|TestTemplate)\b")
    build_files: Regex[str]

    def is_config(self, path: str) -> bool:
        return bool(self.build_files.search(path))

    def is_loaded(self, path: str) -> bool:
        return is_within(path, self.suite.directory) and bool(JUNIT_CONFIG.search(path) or self.shadows(path))

    def shadows(self, path: str) -> bool:
        """A class in a test framework's own package comes first on the class path, unless this is that framework."""
        return bool(FRAMEWORK_CLASS.search(path)) and not self._is_framework

    def is_test_file(self, path: str) -> bool:
        return extension(path) in ECOSYSTEM.sources and (self.is_support(path) or self._has_shared_tests(path))

    def makes_checks(self, path: str, source: str) -> bool:
        return bool(_IMPORTS_CHECKS.search(source))

    def _has_shared_tests(self, path: str) -> bool:
        """Tests that several modules inherit are often kept among the main sources."""
        if not _MAY_BE_INHERITED.search(name_of(path)):
            return False
        with suppress(GateError):  # The comparison reports a file that cannot be read.
            source = read_text(self.tree, path)
            return bool(self.makes_checks(path, source) and self.declares_tests.search(source))
        return False

    def is_support(self, path: str) -> bool:
        # A sample project among the test resources has a `src/main` too, and that is test data.
        if "/src/main/" in f"/{path}" and not _TEST_SOURCE_SET.search(path.partition("src/main/")[0]):
            return False
        if re.match(r"(.*/)?(buildSrc|build-logic)/", path):  # The code of the build itself.
            return False
        return bool(_TEST_SOURCE_SET.search(path)) or any(is_within(path, folder) for folder in self._named_folders)

    @cached_property
    def _is_framework(self) -> bool:
        """Replacing an assertion takes a class or two. Only the framework itself has dozens."""
        return sum(bool(FRAMEWORK_CLASS.search(path)) for path in self.tree.paths) > 20

    @cached_property
    def _named_folders(self) -> list[str]:
        return [join(self.suite.directory, name) for name in ("test", "tests")] + moved_test_folders(self.tree)


class MavenConventions(JvmConventions):
    build_files = Regex(r"(^|/)(pom\.xml|mvnw(\.cmd)?|\.mvn/.*)$")


class GradleConventions(JvmConventions):
    build_files = Regex(
        r"\.gradle(\.kts)?$|(^|/)(gradle\.(properties|lockfile)|gradlew(\.bat)?)$|(^|/)(buildSrc|build-logic)/"
        r"|^(?!.*src/)(.*/)?gradle/"
    )
