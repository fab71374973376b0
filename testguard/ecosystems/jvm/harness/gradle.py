"""Gradle's build scripts, read as statements within named blocks. They are programs, so this goes by what they name."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from testguard.adapters.harness import SuiteDiff
from testguard.ecosystems.jvm.harness.platform import JUNIT_RULES, MEDDLING_LIBRARIES, jvm_options_harmless
from testguard.harness.settings import FREE, Rule, Site, compare_settings, is_off, rises
from testguard.model.observations import HarnessEdit
from testguard.model.paths import name_of
from testguard.model.source import Tree
from testguard.source.config_files import UnreadableFileError, read_properties, read_text

_TOKEN = re.compile(
    r'''(?s)//[^\n]*|/\*.*?\*/|""".*?"""|\'\'\'.*?\'\'\'|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[\w.$]+|\S|\n'''
)
_ABOUT_TESTS = re.compile(
    r"\b(test|check|Test|\w+Test|\w*TestJava\b.*\b(enabled|exclude|include|onlyIf|source)|testing"
    r"|jacocoTest\w+|kover|pitest|startParameter|taskGraph\.(whenReady|beforeTask|allTasks))\b"
)
_EVERY_TASK = re.compile(
    r"\btasks\b.*\b(all|each|configureEach|whenTaskAdded|matching)\b.*\b(enabled|onlyIf|ignoreFailures|actions)\b"
)
_DEPENDENCY_BLOCK = re.compile(r"\b(dependencies|repositories|publishing|plugins|pluginManagement)\b")
_SUBSTITUTES = re.compile(r"(exclude|substitute|files|fileTree|useTarget).*\b(junit|testng|opentest4j)\b")
_DISPLAY = re.compile(
    r".*\b(testLogging|reports|javaLauncher|logger|println)\b.*|.* > (maxParallelForks|forkEvery"
    r"|m(ax|in)HeapSize|failFast|finalizedBy"
    r"|dependsOn|(should|must)RunAfter|description|group|timeout|defaultCharacterEncoding|outputs|toolVersion)\b.*"
    r"|[^>]*\.(finalizedBy|dependsOn) [\w.' ]*|.*\bsystemProperty '(file\.encoding|user\.\w+"
    r"|junit\.jupiter\.execution\.parallel)\b.*"
)
_OWN_TASK = re.compile(r"(^|> )((tasks\.)?(register|create)|task|val \w+ by (tasks\.)?(registering|creating))\b")
_STRICT = re.compile(
    r".*\b((ignoreFailures|maxRetries) (false|0)|(failOn\w+|enabled) true|(\w+\.)?srcDir \S+"
    r"|useJUnitPlatform|useJUnitJupiter.*)"
)
_LAX = re.compile(
    r"\b(exclude\w*|ignoreFailures|onlyIf|enabled false|retry|maxRetries|includeT\w+|includeCategories)\b"
)
_PROPERTIES = {
    r"org\.gradle\.jvmargs": Rule("passes options to the JVM", jvm_options_harmless),
    **{rf"systemProp\.({pattern})": rule for pattern, rule in JUNIT_RULES.items()},
    r"(?i:.*(skip.*test|test.*skip|ignore.*fail|dry.?run|test.*retr).*)": Rule(
        "can skip tests or excuse their failures", is_off
    ),
}


class _Statement(NamedTuple):
    code: str
    """The headers of the blocks around it and its own words, joined by " > "."""
    line: int


def changed_builds(change: SuiteDiff) -> Iterator[HarnessEdit]:
    diff = change.diff
    for path in change.harness_paths(lambda path: name_of(path) == "gradle.properties"):
        old_values, new_values = read_properties(diff.base, path), read_properties(diff.head, path)
        yield from compare_settings(Site(diff, path), old_values, new_values, _PROPERTIES, FREE)
    paths = change.harness_paths(lambda path: path.endswith((".gradle", ".kts", ".kt", ".groovy", ".java")))
    old, new = ({path: _relevant(tree, path) for path in paths} for tree in (diff.base, diff.head))
    # A statement may move into a shared script or change dialect, but not spread from one module to another.
    lost = {each.code for path in paths for each in old[path]} - {each.code for path in paths for each in new[path]}
    left = {each.code for path in paths for each in old[path] if each.code not in {other.code for other in new[path]}}
    for path in paths:
        site, own = Site(diff, path), {each.code for each in old[path]}
        is_new_module = name_of(path).startswith("build.") and not any(
            p.startswith(path.removesuffix(name_of(path))) for p in diff.base.paths
        )
        for code, line in [] if is_new_module and not re.match("buildSrc|build-logic", path) else new[path]:
            if code in own | left:
                continue
            setting = code.rpartition(" ")[0]
            before = next((other for other in sorted(lost) if other.rpartition(" ")[0] == setting != "include"), None)
            lost.discard(before or "")
            if not _may_be_added(code, before):
                message = "the build's test settings changed in a way that can alter selection or outcomes"
                yield site.edit(message, before, code, line)
        for code in sorted(own & lost):
            if path in diff.head.paths and not _LAX.search(code) and not re.search(r"\bjvmArgs\b", code):
                yield site.edit("a test setting was removed from the build, so less may run or be checked", code, None)


def _may_be_added(code: str, before: str | None) -> bool:
    last = code.rpartition(" > ")[2]
    if last.startswith("minimum "):
        return rises(re.findall(r"[\d.]*\d", before or "")[-1:], re.findall(r"[\d.]*\d", last)[-1:])
    if last.startswith("jvmArgs"):
        return jvm_options_harmless("", " ".join(re.findall(r"'([^']*)'", last)))
    is_own_task = _OWN_TASK.search(code) and not re.search(r"(^|> )test\b", code)
    adds_rule = "violationRules" in code and not _LAX.search(code) and "false" not in last
    return bool(_STRICT.fullmatch(code) or code.startswith("include ") or adds_rule or is_own_task)


def _relevant(tree: Tree, path: str) -> list[_Statement]:
    found = []
    for statement in _statements(tree, path):
        code = statement.code
        if name_of(path).startswith("settings.") and code.startswith("include "):
            found += [
                _Statement(f"include {name.strip(':')}", statement.line) for name in re.findall(r"'([^']*)'", code)
            ]
        elif _DEPENDENCY_BLOCK.search(code.rpartition(" > ")[0]):
            if re.search(MEDDLING_LIBRARIES, code) or _SUBSTITUTES.search(code):
                found.append(statement._replace(code=re.sub(r"\d[\w.-]*", "", code)))
        elif (
            _ABOUT_TESTS.search(code)
            or _EVERY_TASK.search(code)
            or _SUBSTITUTES.search(code)
            or re.match("apply (from|.*retry)", code)
        ) and (not code.startswith(("import ", "package ")) and (not _DISPLAY.fullmatch(code) or _LAX.search(code))):
            found.append(statement)
    return found


def _statements(tree: Tree, path: str) -> Iterator[_Statement]:
    source = read_text(tree, path)
    blocks: list[tuple[str, int]] = []
    words: list[str] = []
    depth, line, previous = 0, 1, ""
    for found in _TOKEN.finditer(source):
        token = found[0]
        if token == "{":
            blocks.append((_spelled(words), depth))
            words, depth = [], 0
        elif token in ("}", ";") or (token == "\n" and depth == 0 and previous not in (",", "=", "+")):
            if words:
                yield _Statement(" > ".join([*(header for header, _ in blocks), _spelled(words)]), line)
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
        yield _Statement(_spelled(words), line)


def _spelled(words: list[str]) -> str:
    """Spell the many ways of naming the test task, in Groovy and Kotlin, alike."""
    code = " ".join(words).replace(" .", ".")
    code = re.sub(
        r"^tasks\.(test|(named|getByName)( Test)? 'test'( Test)?|withType Test(\.configureEach| : : class\S*)?)$",
        "test",
        code,
    )
    return re.sub(r"\bis(Enabled|IgnoreFailures)\b", lambda found: found[1][0].lower() + found[1][1:], code)
