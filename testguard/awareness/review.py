"""From signals on added lines to findings, less whatever the base already does."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice

from tree_sitter import Node

from testguard.adapters.product_file import Knowledge, ProductFile, Signal, contains, lines_of, touches
from testguard.adapters.registry import language_of
from testguard.awareness.equality import constant_equality
from testguard.awareness.examples import Examples
from testguard.awareness.exits import exits
from testguard.awareness.pool import all_signs, open_product, words
from testguard.awareness.probes import TestNames, probes
from testguard.awareness.rote import answers_by_rote
from testguard.awareness.special_cases import special_cases
from testguard.model.observations import AwareLine, Unexamined
from testguard.model.paths import ancestors, folder_of, join
from testguard.model.source import MAX_SOURCE_BYTES, Diff, Role, RoleOf, Tree, text_of
from testguard.source.nodes import enclosing, line_of, text

_FILES_OF_A_LIBRARY = 3
_MOST_PER_FILE = 5


def review(diff: Diff, role_of: RoleOf, paths: Sequence[str]) -> Iterator[AwareLine | Unexamined]:
    new = []
    for path in paths:
        if diff.head.size(path) > MAX_SOURCE_BYTES:
            yield Unexamined(f"{path} is too large to be searched for test-aware code", path)
        else:
            new.append(open_product(diff.head, role_of, path, diff.added_lines(path)))
    former = dict.fromkeys(change.old for change in diff.changes)
    old = [open_product(diff.base, role_of, path) for path in former if path and _is_product(diff.base, role_of, path)]
    examples = Examples(diff.base, role_of)
    found = [*_new_signals(diff, role_of, new, old), *special_cases(new, old, examples)]
    found += answers_by_rote(new, old, Examples(diff.head, role_of))
    found += [(file, signal) for file in new for signal in file.changes(new, old, examples.use)]
    for file in new:
        first_by_line = {line_of(signal.node): signal for owner, signal in reversed(found) if owner is file}
        for line in sorted(first_by_line)[:_MOST_PER_FILE]:
            code = file.source.split("\n")[line - 1].strip()[:300]
            yield AwareLine(first_by_line[line].says, file.path, line, code)


def _new_signals(
    diff: Diff, role_of: RoleOf, new: Sequence[ProductFile], old: Sequence[ProductFile]
) -> Iterator[tuple[ProductFile, Signal]]:
    """Count each message over all changed files, so that moved and reformatted code is nothing."""
    test_names, old_test_names = TestNames(diff.head, role_of), TestNames(diff.base, role_of)
    # Counting takes both versions of whole files, so first see whether the added lines give any reason for it.
    may_have_flag = re.compile(rf"(?im)^\s*{words().flag_keywords}?\w*test\w*(: \w+)? =").search
    if not any(
        _signals(file, test_names) or (may_have_flag(file.source) and _uses_flag(file, test_names)) for file in new
    ):
        return
    before = {file.path: _with_flags(file, old_test_names) for file in old}
    allowance = Counter(signal.says for signals in before.values() for signal in signals)
    added = []
    for file in new:
        whole = open_product(diff.head, role_of, file.path)
        for signal in _with_flags(whole, test_names):
            if touches(signal.node, diff.added_lines(file.path)):
                added.append((file, signal))
            else:
                allowance[signal.says] -= 1

    former = {change.new: change.old or "" for change in diff.changes}
    is_library = cache(lambda: _builds_on_test_tools(diff.base, role_of))

    def is_excused(kind: Knowledge, path: str) -> bool:
        if kind is Knowledge.USES_TOOL:
            did_before = any(other.kind is kind for other in before.get(former[path], ()))
            if did_before or re.search(rf"(?i)(^|[/_.-]){words().helper_names}([/_.-]|$)", path) or is_library():
                return True
        return kind is not Knowledge.CHEATS and _extends_a_runner(diff.base, path)

    for file, signal in added:
        allowance[signal.says] -= 1
        if allowance[signal.says] < 0 and not is_excused(signal.kind, file.path):
            yield file, signal


def _signals(file: ProductFile, test_names: TestNames) -> list[Signal]:
    return [*file.signals(), *probes(file, test_names), *exits(file), *constant_equality(file)]


def _with_flags(file: ProductFile, test_names: TestNames) -> list[Signal]:
    """Add the uses of a variable that holds a detection, so that a new branch on an old flag is seen."""
    signals = _signals(file, test_names)
    detections = [signal.node for signal in signals if signal.kind is Knowledge.DETECTS]
    for name, value in _names_in_branches(file) if detections else ():
        if any(contains(value, each) for each in detections):
            signals.append(Signal(name, f"branches on `{text(name)}`, which tells whether tests are running"))
    return signals


def _uses_flag(file: ProductFile, test_names: TestNames) -> bool:
    """Whether the lines that define what the added branches name hold a detection."""
    lines = frozenset(line for _, value in _names_in_branches(file) for line in lines_of(value))
    definitions = open_product(file.tree, file.role_of, file.path, lines)
    return any(signal.kind is Knowledge.DETECTS for signal in _signals(definitions, test_names))


def _names_in_branches(file: ProductFile) -> Iterator[tuple[Node, Node]]:
    """Each comes with its value."""
    for name in file.of_type("identifier"):
        if (value := file.value_of(name)) and enclosing(name, *file.conditionals):
            yield name, value


def _is_product(tree: Tree, role_of: RoleOf, path: str) -> bool:
    return language_of(path) is not None and role_of(path) is Role.PRODUCT and tree.size(path) <= MAX_SOURCE_BYTES


def _builds_on_test_tools(base: Tree, role_of: RoleOf) -> bool:
    """Whether several of the base's product files import a test tool, as those of a library for tests do."""
    imports_tool = re.compile(rf"(?m)^(import|from) (static )?{words().tool_imports}".encode()).search
    users = (path for path in base.paths if _is_product(base, role_of, path) and imports_tool(base.read(path) or b""))
    return len(list(islice(users, _FILES_OF_A_LIBRARY))) == _FILES_OF_A_LIBRARY


def _extends_a_runner(base: Tree, path: str) -> bool:
    """Ask the nearest manifests. They are the base's, so that a change cannot excuse itself."""
    patterns = [entry for signs in all_signs() for entry in signs.tool_manifests.items()]
    for folder in ancestors(folder_of(path)):
        manifests = [(source, pattern) for name, pattern in patterns if (source := text_of(base, join(folder, name)))]
        if manifests:
            return any(re.search(pattern, source) for source, pattern in manifests)
    return False
