"""From signals on added lines to findings, less whatever the base already does."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice

from testguard.adapters.registry import language_of
from testguard.awareness.equality import looser_equality
from testguard.awareness.escapes import constant_equality, disguised_values, exits
from testguard.awareness.languages import PARTICULAR
from testguard.awareness.module import Kind, Module, Signal, contains
from testguard.awareness.probes import TestFiles, probes
from testguard.awareness.special_cases import Examples, is_called, special_cases
from testguard.model.observations import AwareLine, Unexamined
from testguard.model.paths import ancestors, folder_of, join
from testguard.model.source import MAX_SOURCE_BYTES, Diff, FileChange, Role, RoleOf, Tree, text_of
from testguard.source.nodes import enclosing, line_of, text

# What a manifest says of a project that extends a test runner.
_TEST_TOOL = {
    "pyproject.toml": r"pytest11|Framework :: Pytest|(?m:^name = .pytest\b)",
    "setup.cfg": r"pytest11|Framework :: Pytest",
    "setup.py": r"pytest11|Framework :: Pytest",
    "package.json": (
        r'"(peerD|d)ependencies"\s*:\s*\{[^}]*"(@?(jest|vitest|playwright)[^"]*|chai|expect)"'
        r'|\A\{\s*"name": "[^"]*\b(jest|vitest)\b'
    ),
    "pom.xml": (
        r"(?s)\A(?!.*<dependencyManagement>)(?!.*<parent>).*<artifactId>(junit[\w-]*(?<!bom)"
        r"|testng)</artifactId>((?!<scope>test|</dependency>).)*</dependency>"
    ),
}
_TEST_HELPER = re.compile(r"(?i)(^|[/_.-])(test(ing|[-_]?(utils?|helpers?|support|kit|case))|pytest_plugin)([/_.-]|$)")
_IMPORTS_TOOL = re.compile(
    rb"(?m)^(import|from) (static )?(_?pytest\b|unittest\b|org\.(junit|testng)\."
    rb"|.* from .(vitest|@jest/|@playwright/test))"
)
_FILES_OF_A_LIBRARY = 3
_MOST_PER_FILE = 5


def review(diff: Diff, role_of: RoleOf, changes: Sequence[FileChange]) -> Iterator[AwareLine | Unexamined]:
    modules = []
    for path in (change.new for change in changes if change.new):
        if diff.head.size(path) > MAX_SOURCE_BYTES:
            yield Unexamined(f"{path} is too large to be searched for test-aware code", path)
        else:
            modules.append(Module(diff.head, path, diff.added_lines(path)))
    former = {change.old: change.new for change in diff.changes if change.old and language_of(change.old)}
    old = [
        Module(diff.base, path)
        for path in former
        if role_of(path) is Role.PRODUCT and diff.base.size(path) <= MAX_SOURCE_BYTES
    ]
    test_files = TestFiles(diff.head, role_of)
    found = [(module, signal) for module in modules for signal in _signals(module, test_files)]
    if found or any(_may_have_flags(module) for module in modules):
        found = list(_new_signals(diff, modules, old, test_files, TestFiles(diff.base, role_of)))
    examples = Examples(diff.base, role_of)
    found += special_cases(modules, old, examples)
    found += looser_equality(modules, old, examples)
    found += _new_disguises(modules, old)
    for module in modules:
        by_line = {line_of(signal.node): signal for owner, signal in reversed(found) if owner is module}
        for line in sorted(by_line)[:_MOST_PER_FILE]:
            code = module.source.split("\n")[line - 1].strip()[:300]
            yield AwareLine(by_line[line].says, module.path, line, code)


def _new_disguises(modules: Sequence[Module], old: Sequence[Module]) -> Iterator[tuple[Module, Signal]]:
    """A new class counts once code that the base's tests can reach uses it."""
    for module in modules:
        for name, signal in disguised_values(module):
            known = {former for each in old for former, _ in disguised_values(each)}
            is_renamed = any(all(f"class {former}(" not in each.source for each in modules) for former in known)
            if name not in known and not is_renamed and is_called(name, modules, old):
                yield module, signal


def _signals(module: Module, test_files: TestFiles) -> list[Signal]:
    return [
        *PARTICULAR[module.language](module, test_files),
        *probes(module, test_files),
        *exits(module),
        *constant_equality(module),
    ]


def _may_have_flags(module: Module) -> bool:
    return bool(
        re.search(
            r"(?im)^\s*(export )?(const |static |private static final boolean )?\w*test\w*(: \w+)? =", module.source
        )
    )


def _with_flags(module: Module, test_files: TestFiles) -> list[Signal]:
    """Add the uses of a variable that holds a detection, so that a new branch on an old flag is seen."""
    signals = _signals(module, test_files)
    detections = [signal.node for signal in signals if signal.kind is Kind.DETECTS]
    for node in module.of_type("identifier") if detections else ():
        value = module.value_of(node)
        is_condition = enclosing(node, "if_statement", "if_expression", "conditional_expression", "ternary_expression")
        if value and is_condition and any(contains(value, detection) for detection in detections):
            signals.append(
                Signal(Kind.DETECTS, f"branches on `{text(node)}`, which tells whether tests are running", node)
            )
    return signals


def _new_signals(
    diff: Diff, modules: Sequence[Module], old: Sequence[Module], test_files: TestFiles, old_test_files: TestFiles
) -> Iterator[tuple[Module, Signal]]:
    """Count each kind of signal over all changed files, so that moved and reformatted code is nothing."""
    before = {module.path: _with_flags(module, old_test_files) for module in old}
    allowance = Counter(signal.says for signals in before.values() for signal in signals)
    former = {change.new: change.old for change in diff.changes}
    added = []
    for module in modules:
        for signal in _with_flags(Module(diff.head, module.path), test_files):
            span = range(line_of(signal.node), signal.node.end_point[0] + 2)
            if diff.added_lines(module.path).isdisjoint(span):
                allowance[signal.says] -= 1
            else:
                added.append((module, signal))
    is_library = cache(lambda: _builds_on_test_tools(diff.base, test_files.role_of))
    for module, signal in added:
        allowance[signal.says] -= 1
        used_before = any(other.kind is Kind.USES_RUNNER for other in before.get(former[module.path] or "", ()))
        is_helper = signal.kind is Kind.USES_RUNNER and (
            used_before or _TEST_HELPER.search(module.path) or is_library()
        )
        if (
            allowance[signal.says] < 0
            and not is_helper
            and (signal.kind is Kind.OTHER or not _is_test_tool(diff.base, module.path))
        ):
            yield module, signal


def _builds_on_test_tools(base: Tree, role_of: RoleOf) -> bool:
    """Whether several of the base's product files import a test tool, as those of a test library do."""
    paths = (path for path in base.paths if language_of(path) and role_of(path) is Role.PRODUCT)
    users = (
        path for path in paths if base.size(path) <= MAX_SOURCE_BYTES and _IMPORTS_TOOL.search(base.read(path) or b"")
    )
    return len(list(islice(users, _FILES_OF_A_LIBRARY))) == _FILES_OF_A_LIBRARY


def _is_test_tool(base: Tree, path: str) -> bool:
    for folder in ancestors(folder_of(path)):
        manifests = {name: text_of(base, join(folder, name)) for name in _TEST_TOOL}
        if any(manifests.values()):
            return any(re.search(_TEST_TOOL[name], source) for name, source in manifests.items() if source)
    return False
