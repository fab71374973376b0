"""Which files of a JavaScript or TypeScript project are its tests, their support, and its harness."""

import re
from contextlib import suppress
from functools import cache, cached_property

from testguard.adapters.conventions import Conventions
from testguard.ecosystems.javascript import ECOSYSTEM
from testguard.ecosystems.javascript.config_names import is_config_name
from testguard.ecosystems.javascript.globs import Matcher, any_of, regex_matcher, wide_matcher
from testguard.ecosystems.javascript.harness.arguments import command_options, takes_options
from testguard.ecosystems.javascript.harness.config import SETUP_KEYS, Config, effective_config
from testguard.ecosystems.javascript.harness.selection import tests_selected
from testguard.ecosystems.javascript.harness.values import resolve
from testguard.ecosystems.javascript.imports import RELATIVE_IMPORT
from testguard.ecosystems.javascript.manifest import MANAGER_OF_LOCK
from testguard.ecosystems.javascript.recognition import DECLARES_TESTS
from testguard.model.finding import GateError
from testguard.model.paths import extension, folder_of, is_within, join, name_of
from testguard.model.regex import Regex
from testguard.model.source import text_of
from testguard.source.config_files import read_text

_CONFIGS = Regex(
    r"package\.json|pnpm-workspace\.yaml|\.pnpmfile\.cjs|\.npmrc|\.yarnrc(\.yml)?"
    r"|[tj]sconfig[\w.-]*\.json|babel\.config\.\w+|\.babelrc(\.\w+)?|\.swcrc|\.env\.test[\w.]*"
    r"|\.(nyc|c8)rc(\.(json|ya?ml))?|nyc\.config\.[cm]?js"
)
_TEST_NAME = Regex(r"(^|[./])(test|spec)(-d)?\.[cm]?[jt]sx?$")
_SUPPORT_NAME = Regex(
    r"\.snap(shot)?$|(^|/)(setupTests|test[-_.]?(setup|helpers?)|(vitest|jest)[.-]setup)\.[cm]?[jt]sx?$"
)
_HELPERS = Regex(r"(?:src/)?((?i:test[-_]?(?:utils?|helpers?|support)))(?=[/.])")
_EXPECTS = Regex(r"(?m)(^[ \t]*|=> \{? ?)(await |return )?expect(\.\w+)?\(.*\)\s*\.(to|not|resolves|rejects)")
_RUNS_AS_TEST = Regex(rf"""{DECLARES_TESTS.pattern}|["']node:test["']""")
_OTHER_TOOL = Regex(r"[\w.-]+\.config\.[cm]?[jt]s")


class JavaScriptConventions(Conventions):
    sources = ECOSYSTEM.sources
    loading = r"""(from|import|require)\s*\(?\s*["'][^"']*\b{module}(/index)?(\.\w+)?["']"""
    inline_tests = Regex(r"import\.meta\.vitest")
    declares_tests = DECLARES_TESTS

    @cached_property
    def config(self) -> Config:
        with suppress(GateError):  # The comparison reports a file that cannot be read.
            options = command_options(self.suite, self.tree)
            return effective_config(self.suite, self.tree, self.suite.directory, options)
        return Config(join(self.suite.directory, "package.json"))

    def is_config(self, path: str) -> bool:
        name = name_of(path)
        return name in MANAGER_OF_LOCK or bool(_CONFIGS.fullmatch(name)) or is_config_name(self.suite.runner, path)

    def is_loaded(self, path: str) -> bool:
        return path in self.loaded or path in self.imported or self.replaces_runner(path)

    def makes_checks(self, path: str, source: str) -> bool:
        return bool(_EXPECTS.search(source)) and "import.meta.vitest" not in source

    def is_always_test(self, path: str) -> bool:
        return path.endswith((".snap", ".snapshot")) or "/__mocks__/" in f"/{path}"

    def is_test_file(self, path: str) -> bool:
        if extension(path) not in ECOSYSTEM.sources:
            return False
        return bool(_TEST_NAME.search(path)) or (self._matches(path) and not self.is_config(path))

    def is_support(self, path: str) -> bool:
        return bool(_SUPPORT_NAME.search(path)) or super().is_support(path) or self._is_private_helper(path)

    def _is_private_helper(self, path: str) -> bool:
        """`test-utils` is for the project's own tests, unless its manifest offers it to others."""
        folder = self.suite.directory
        found = _HELPERS.match(path.removeprefix(f"{folder}/"))
        if found is None or join(folder, found[0], "package.json") in self.tree.paths:
            return False
        return found[1].encode() not in (self.tree.read(join(folder, "package.json")) or b"")

    def is_aside(self, path: str) -> bool:
        """`eslint.config.js` beside a manifest is a tool's. Among the sources, `app.config.ts` is the product's."""
        beside_manifest = join(folder_of(path), "package.json") in self.tree.paths
        other_tool = beside_manifest and bool(_OTHER_TOOL.fullmatch(name_of(path))) and not self.is_config(path)
        return other_tool or super().is_aside(path)

    def is_foreign(self, path: str) -> bool:
        """Browser tests and unit tests often share a repository, and each runner leaves the other's alone."""
        if self.suite.runner == "playwright" and _TEST_NAME.search(path):
            folders = [join(self.config.folder, folder) for folder in self.config.under("testDir")]
            return bool(folders) and not any(is_within(path, folder) for folder in folders)
        return super().is_foreign(path)

    def replaces_runner(self, path: str) -> bool:
        """A committed package or a patch that stands in for the runner or its assertions."""
        names = r"(@?(vitest|jest|playwright)|expect|chai|_?mocha)\b"
        return bool(re.search(rf"(^|/)(node_modules/(\.bin/)?|patches/){names}", path))

    @cached_property
    def setup_files(self) -> set[str]:
        """Mocha's `file` may also name tests that are to run first."""
        named = self.config.files(self.tree, self.config.under(*SETUP_KEYS))
        return {path for path in named if not self._holds_tests(path)}

    @cached_property
    def loaded(self) -> frozenset[str]:
        """Setup files, reporters and the like, which the config names."""
        return frozenset(
            path for path in self.config.loaded(self.tree) if not (self._is_source(path) or self._holds_tests(path))
        )

    @cached_property
    def imported(self) -> frozenset[str]:
        """The config and what it imports, short of the product."""
        found, pending = set(), [self.config.path]
        while pending:
            path = pending.pop()
            if path in found or self._is_source(path):
                continue
            found.add(path)
            with suppress(GateError):
                specifiers = RELATIVE_IMPORT.findall(read_text(self.tree, path))
                pending += filter(None, (resolve(self.tree, folder_of(path), name) for name in specifiers))
        return frozenset(found)

    def _holds_tests(self, path: str) -> bool:
        return self.suite.runner == "mocha" and bool(DECLARES_TESTS.search(text_of(self.tree, path) or ""))

    def _is_source(self, path: str) -> bool:
        """A plugin or preset that tests itself loads its own product."""
        return bool(re.search(r"(^|/)(src|lib)/", path)) and not re.search(r"(?i)test|setup|mock|jest", path)

    @cached_property
    def _matches(self) -> Matcher:
        """What the config takes for tests. All in a `testDir` is test code, unless the product lies there too."""
        if takes_options(self.suite.runner):
            return self._matches_spec()
        folders = [name for name in self.config.under("testDir") if name_of(join(name)) not in (".", "src", "..")]
        globs = [glob for glob in self.config.under("include", "testMatch") if not glob.startswith("!")]
        matches = any_of([*map(wide_matcher, globs + folders), *map(regex_matcher, self.config.under("testRegex"))])
        return lambda path: matches(path.removeprefix(f"{self.config.folder}/"))

    def _matches_spec(self) -> Matcher:
        """A spec such as `src/**/*.js` takes in the product too, so a file must also look like a test."""
        settings = {key: value for key, value in self.config.values.items() if key != "ignore"}
        selects = tests_selected(self.suite.runner, self.config.folder, settings)

        @cache
        def matches(path: str) -> bool:
            if selects and not selects(path):
                return False
            return bool(_RUNS_AS_TEST.search(text_of(self.tree, path) or ""))

        return matches
