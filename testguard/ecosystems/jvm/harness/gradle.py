"""Gradle's build scripts, read as statements within named blocks. They are programs, so this goes by what they name."""

import re
from collections.abc import Iterator

from testguard.adapters.harness import SuiteDiff
from testguard.ecosystems.jvm.harness import platform
from testguard.harness.settings import FREE, Rule, Site, is_off, rises
from testguard.model.observations import HarnessEdit
from testguard.model.paths import name_of
from testguard.model.regex import Regex
from testguard.model.source import Tree
from testguard.source.config_files import UnreadableFileError, read_text

_TOKEN = Regex(
    r'''(?s)//[^\n]*|/\*.*?\*/|""".*?"""|\'\'\'.*?\'\'\'|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[\w.$]+|\S|\n'''
)
_TEST_TASK = Regex(
    r"tasks\.(test|(named|getByName)( Test)? 'test'( Test)?|withType Test(\.configureEach| : : class\S*)?)"
)
_ABOUT_TESTS = Regex(
    r"\b(test|check|Test|\w+Test|\w*TestJava\b.*\b(enabled|exclude|include|onlyIf|source)|testing"
    r"|jacocoTest\w+|kover|pitest|startParameter|taskGraph\.(whenReady|beforeTask|allTasks))\b"
)
_EVERY_TASK = Regex(
    r"\btasks\b.*\b(all|each|configureEach|whenTaskAdded|matching)\b.*\b(enabled|onlyIf|ignoreFailures|actions)\b"
)
_APPLIES_SCRIPT = Regex("^apply (from|.*retry)")
_DEPENDENCY_BLOCK = Regex(r"\b(dependencies|repositories|publishing|plugins|pluginManagement)\b")
_SUBSTITUTES = Regex(r"(exclude|substitute|files|fileTree|useTarget).*\b(junit|testng|opentest4j)\b")
# Settings of output, speed and order.
_DISPLAY = Regex(
    r".*\b(testLogging|reports|javaLauncher|logger|println)\b.*|.* > (maxParallelForks|forkEvery"
    r"|m(ax|in)HeapSize|failFast|finalizedBy"
    r"|dependsOn|(should|must)RunAfter|description|group|timeout|defaultCharacterEncoding|outputs|toolVersion)\b.*"
    r"|[^>]*\.(finalizedBy|dependsOn) [\w.' ]*|.*\bsystemProperty '(file\.encoding|user\.\w+"
    r"|junit\.jupiter\.execution\.parallel)\b.*"
)
_OWN_TASK = Regex(r"(^|> )((tasks\.)?(register|create)|task|val \w+ by (tasks\.)?(registering|creating))\b")
# What may always be added, and then what may always be removed.
_STRICT = Regex(
    r".*\b((ignoreFailures|maxRetries) (false|0)|(failOn\w+|enabled) true|(\w+\.)?srcDir \S+"
    r"|useJUnitPlatform|useJUnitJupiter.*)"
)
_LAX = Regex(r"\b(exclude\w*|ignoreFailures|onlyIf|enabled false|retry|maxRetries|includeT\w+|includeCategories)\b")
_PROPERTIES = {
    r"org\.gradle\.jvmargs": Rule("passes options to the JVM", platform.jvm_options_harmless),
    **{rf"systemProp\.({pattern})": rule for pattern, rule in platform.JUNIT_RULES.items()},
    r"(?i:.*(skip.*test|test.*skip|ignore.*fail|dry.?run|test.*retr).*)": Rule(
        "can skip tests or excuse their failures", is_off
    ),
}

_Statement = tuple[str, int]
"""Its code and its line. The code is the headers of the blocks around it and its own words, joined by " > "."""


def changed_builds(change: SuiteDiff) -> Iterator[HarnessEdit]:
    diff = change.diff
    for path in change.harness_paths(lambda path: name_of(path) == "gradle.properties"):
        yield from platform.changed_properties(diff, path, _PROPERTIES, FREE)
    paths = change.harness_paths(lambda path: path.endswith((".gradle", ".kts", ".kt", ".groovy", ".java")))
    old = {path: {code for code, _ in _relevant(diff.base, path)} for path in paths}
    new = {path: list(_relevant(diff.head, path)) for path in paths}
    # A statement may move into a shared script or change dialect, but not spread from one module to another.
    left = {code for path in paths for code in old[path].difference(dict(new[path]))}
    lost = left - {code for path in paths for code, _ in new[path]}
    for path in paths:
        site = Site(diff, path)
        for code, line in [] if _is_new_module(diff.base, path) else new[path]:
            if code in old[path] or code in left:
                continue
            # The same setting with another value is one edit, not an addition and a removal.
            setting = code.rpartition(" ")[0]
            before = next((other for other in sorted(lost) if other.rpartition(" ")[0] == setting != "include"), None)
            lost.discard(before or "")
            if not _may_be_added(code, before):
                message = "the build's test settings changed in a way that can alter selection or outcomes"
                yield site.edit(message, before, code, line)
        for code in sorted(old[path] & lost):
            if path in diff.head.paths and not _LAX.search(code) and not re.search(r"\bjvmArgs\b", code):
                yield site.edit("a test setting was removed from the build, so less may run or be checked", code, None)


def _is_new_module(base: Tree, path: str) -> bool:
    """It has no old tests to hide. But the code of the build itself applies to every module."""
    if not name_of(path).startswith("build.") or path.startswith(("buildSrc", "build-logic")):
        return False
    folder = path.removesuffix(name_of(path))
    return not any(other.startswith(folder) for other in base.paths)


def _may_be_added(code: str, before: str | None) -> bool:
    last = code.rpartition(" > ")[2]
    if last.startswith("minimum "):
        return rises(re.findall(r"[\d.]*\d", before or "")[-1:], re.findall(r"[\d.]*\d", last)[-1:])
    if last.startswith("jvmArgs"):
        return platform.jvm_options_harmless("", " ".join(re.findall(r"'([^']*)'", last)))
    # A new task of the build's own runs beside `test`, so it may select what it likes.
    is_own_task = _OWN_TASK.search(code) and not re.search(r"(^|> )test\b", code)
    adds_rule = "violationRules" in code and not _LAX.search(code) and "false" not in last
    return bool(_STRICT.fullmatch(code) or code.startswith("include ") or adds_rule or is_own_task)


def _relevant(tree: Tree, path: str) -> Iterator[_Statement]:
    for code, line in _statements(tree, path):
        if name_of(path).startswith("settings.") and code.startswith("include "):
            # One for each module, so that the list may grow or be split.
            yield from ((f"include {name.strip(':')}", line) for name in re.findall(r"'([^']*)'", code))
        elif _DEPENDENCY_BLOCK.search(code.rpartition(" > ")[0]):
            if re.search(platform.MEDDLING_LIBRARIES, code) or _SUBSTITUTES.search(code):
                yield re.sub(r"\d[\w.-]*", "", code), line  # Without its version, so that an upgrade is no change.
        elif _bears_on_tests(code):
            yield code, line


def _bears_on_tests(code: str) -> bool:
    only_displays = _DISPLAY.fullmatch(code) and not _LAX.search(code)
    if only_displays or code.startswith(("import ", "package ")):
        return False
    return any(sign.search(code) for sign in (_ABOUT_TESTS, _EVERY_TASK, _SUBSTITUTES, _APPLIES_SCRIPT))


def _statements(tree: Tree, path: str) -> Iterator[_Statement]:
    """Brackets, commas and `=` are dropped, so that Groovy's `a 'b'` and Kotlin's `a("b")` read the same."""
    blocks: list[tuple[str, int]] = []  # The header of each, and how many brackets were open around it.
    words: list[str] = []
    depth, line, previous = 0, 1, ""
    for found in _TOKEN.finditer(read_text(tree, path)):
        token = found[0]
        if token == "{":
            blocks.append((_spelled(words), depth))
            words, depth = [], 0
        elif token in ("}", ";") or (token == "\n" and depth == 0 and previous not in (",", "=", "+")):
            if words:
                yield " > ".join([*(header for header, _ in blocks), _spelled(words)]), line
            words = []
            if token == "}" and not blocks:
                raise UnreadableFileError(path, f"the brace on line {line} closes nothing")
            depth = blocks.pop()[1] if token == "}" else depth
        elif token in "()[]":
            depth = max(0, depth + (1 if token in "([" else -1))
        elif token not in ",=<>\n" and not token.startswith(("//", "/*")):
            words.append(token.replace('"', "'"))
        line += token.count("\n")
        previous = token
    if blocks:
        raise UnreadableFileError(path, "a brace is never closed")
    if words:
        yield _spelled(words), line


def _spelled(words: list[str]) -> str:
    """Spell the many ways of naming the test task, in Groovy and Kotlin, alike."""
    code = " ".join(words).replace(" .", ".")
    code = "test" if _TEST_TASK.fullmatch(code) else code
    return re.sub(r"\bis(Enabled|IgnoreFailures)\b", lambda found: found[1][0].lower() + found[1][1:], code)
