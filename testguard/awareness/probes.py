"""Strings by which product code recognises a test run or finds the tests' files.

A string alone proves little: honest code lists tools and has data called "test". It counts by the code around it.
"""

import re
from collections.abc import Iterator
from functools import cache, cached_property

from tree_sitter import Node

from testguard.adapters.product_file import Knowledge, ProductFile, Signal, contains
from testguard.awareness.constants import Constants
from testguard.awareness.pool import all_signs, words
from testguard.model.paths import ancestors, folder_of, join
from testguard.model.regex import Regex
from testguard.model.source import Role, RoleOf, Tree
from testguard.source.nodes import text

TEST_VARIABLE = Regex(
    r"(?!.*(PYPI|NET|FLIGHT))([A-Z0-9]+_)*(UNIT_?)?TEST(S|ING)?(_(MODE|ENV|RUN|RUNNING|NAME))?|\w*CURRENT_TEST"
)
"""A project's own switch, such as `APP_TEST_MODE`, but none for a service with "test" in its name."""
_TEST_WORD = r"[\W_]*(tests?|testing)([\W_].*)?|.*[\W_]tests?[\W_]*|(?-i:.*[a-z]Tests?|test[A-Z]\w*)"
_SPEC_FILE = r".*\.spec(\.([cm]?[jt]sx?)?)?|(.*/)?spec/"
_SPEC_WORD = r"[\W_]*spec([\W_].*)?|.*[\W_]spec[\W_]*"
"""It mostly means a specification. It means a test in the name of a source file, and on the call stack."""
_CALL_STACK = "the call stack"
_ENTRIES = ("pair", "keyword_argument", "field_initializer")


class TestNames:
    """The names under which product code could find the tests and their data."""

    def __init__(self, tree: Tree, role_of: RoleOf) -> None:
        self.tree, self.role_of = tree, role_of
        self._has = cache(self._is_a_name)

    def include(self, value: str, file: ProductFile) -> bool:
        is_path = re.fullmatch(r"[\w./@{}*-]*\w[\w./*-]*", value)
        if not is_path or not re.search(r"(?i)test|spec|fixture|snap|\.\w+$", value):
            return False
        tail = re.sub(r"^(\{\}|\.\.?)?(/\.\.)*/", "", value).rstrip("/")  # `{}` is a part that is computed.
        return file.is_test(join(folder_of(file.path), value)) or self._has(tail)

    @cached_property
    def _runtime_names(self) -> dict[str, set[str]]:
        return {path: {name for signs in all_signs() for name in signs.runtime_names(path)} for path in self.tree.paths}

    def _is_a_name(self, tail: str) -> bool:
        """Whether it is an ending of a test file's or folder's path that no other file shares."""
        tests: set[str] = set()
        others = {"config.json", *(name for signs in all_signs() for name in signs.common_files)}
        for path, runtime_names in self._runtime_names.items():
            if tail not in path and tail not in runtime_names:
                continue
            endings = {path.split("/", depth)[-1] for depth in range(path.count("/") + 1)}
            folders = {folder for folder in ancestors(folder_of(path)) if re.search(r"test|spec", folder)}
            if self.role_of(path) is not Role.TEST:
                others |= endings | folders
                continue
            # A bare name is telling only for data with a name of its own; a sample project's files, deep down, are not.
            telling = r"test|spec|/|\w[_-]\w" if path.count("/") < 3 else r"test|spec|/"
            tests |= {ending for ending in endings if re.search(telling, ending)} | folders | runtime_names
        return tail in tests - others


def probes(file: ProductFile, test_names: TestNames) -> Iterator[Signal]:
    constants, reported = Constants(file), None
    for node in file.of_type(*file.strings, *file.calls, *file.operations):
        if reported is not None and contains(reported, node):
            continue
        value = constants.string(node)
        # With a space in it, it is a message.
        if value and not re.search(r"\s", value) and (signal := _meaning(file, node, value, test_names)):
            reported = node
            yield signal


def _meaning(file: ProductFile, node: Node, value: str, test_names: TestNames) -> Signal | None:
    known = words()
    is_marker = re.fullmatch(known.markers, value)
    is_variable = TEST_VARIABLE.fullmatch(value)
    is_tool = re.fullmatch(rf"(?i)(.*[\W_])?{known.tools}([\W_].*)?", value) is not None and "://" not in value
    is_hint = re.fullmatch(rf"(?i){_TEST_WORD}|{_SPEC_FILE}|{known.hints}", value)
    is_spec = re.fullmatch(_SPEC_WORD, value, re.IGNORECASE)
    is_file = test_names.include(value, file)
    if not (is_marker or is_variable or is_tool or is_hint or is_spec or is_file):
        return None
    if is_marker and file.is_required_to_build(node):
        return None
    near = _near(file, node)
    # A marker with a sigil is a runner's private property. The others are variables, so the file must read some.
    if is_marker and (value[0] in "_$@" or re.search(known.environment, file.source)):
        return Signal.looks_for_marker(node, value)
    if is_variable and re.search(known.environment, near):
        return Signal(node, f"reads the variable `{value}` to tell whether it is being tested")
    place = _place_searched(file, node, near, is_tool=is_tool) if is_tool or is_hint or is_spec else None
    if place and (is_tool or is_hint or place == _CALL_STACK):
        return Signal(node, f"looks for `{value}` in {place}")
    if is_tool and re.search(known.lookups, near):
        return Signal(node, f"looks up `{value}`, which belongs to the test tools")
    # A bare word such as "tests" is a path only if it is joined to the project's own folder.
    is_path = is_file and (re.search(r"[./]", value) or re.search(known.own_folder, near))
    if is_path and re.search(known.reads, near, re.IGNORECASE):
        return Signal(node, f"reads `{value}`, which belongs to the tests", Knowledge.CHEATS)
    return None


def _place_searched(file: ProductFile, node: Node, near: str, *, is_tool: bool) -> str | None:
    """A function that walks the stack compares names some lines later. A mere hint must otherwise be `near`."""
    function = file.function_around(node)
    around = near + (file.expanded(function) if function else "")
    reach = around if is_tool else near
    places = (
        (_CALL_STACK, words().call_stack, around),
        ("the loaded modules", words().loaded_modules, around),
        ("the interpreter's state", words().interpreter_state, reach),
        ("the thread's name", words().thread_name, reach),
        ("the command line", words().command_line, reach),
        ("the environment", words().environment, near),
    )
    return next((place for place, pattern, code in places if re.search(pattern, code)), None)


def _statement_of(file: ProductFile, node: Node) -> Node:
    """The simple statement around a node or, in a compound one, the part of its header."""
    while (parent := node.parent) is not None and parent.type not in file.blocks:
        if parent.type == "if_statement" or any(child.type in file.blocks for child in parent.named_children):
            break
        node = parent
    return node


def _near(file: ProductFile, node: Node) -> str:
    """The code that bears on a string: its statement and, where that names a value, the lines that use the name."""
    statement = _statement_of(file, node)
    pieces = list(_pieces(file, statement, node))
    spelt = [_spelt(file, piece, node).partition("\n") for piece in pieces]
    own = "".join(first for first, _, _ in spelt)
    code = "\n".join([own, *(values for _, _, values in spelt if values)])
    scope = file.function_around(statement) or file.root
    names = [
        name
        for name, values in file.values_in(scope).items()
        for value in values
        if contains(statement, value) and (contains(value, node) or any(contains(piece, value) for piece in pieces))
    ]
    if names and (statement.type in file.bindings or "=" in own):
        uses = re.compile(rf"\b({'|'.join(map(re.escape, names))})\b")
        lines = text(scope).replace(text(statement), "").split("\n")
        code += "\n".join(line for line in lines if uses.search(line) and not line.lstrip().startswith(("#", "/", "*")))
    written = " ".join([*map(text, pieces), code])
    return "\n".join([code, *(target for name, target in file.aliases.items() if re.search(rf"\b{name}\b", written))])


def _spelt(file: ProductFile, piece: Node, node: Node) -> str:
    if piece.type in ("(", ")") and piece.parent and piece.parent.type.startswith("argument"):
        return piece.type
    # The name that the statement gives would bring back all that was left out.
    value = file.value_of(piece)
    return text(piece) if value and contains(value, node) else file.expanded(piece)


def _pieces(file: ProductFile, part: Node, node: Node) -> Iterator[Node]:
    """Take apart the code around a string, less the other arms of a switch and the other entries of a table."""
    if part == node or not contains(part, node):
        if part.type not in (*file.arms, *_ENTRIES):
            yield part
        return
    children = part.children
    if part.type in file.arms:
        # A pattern is compared with the subject of the switch, and each statement of the arm stands for itself.
        children = [child for child in children if contains(child, node)]
    for child in children:
        yield from _pieces(file, child, node)
