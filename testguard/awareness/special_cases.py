"""Product code that answers a test's input with the value that the test expects."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from tree_sitter import Node

from testguard.adapters.registry import language_of
from testguard.awareness.branches import Branch, BranchReader, Literal
from testguard.awareness.constants import NUMBERS, TEXTS, number_of, unescaped
from testguard.awareness.module import BINDINGS, CALLS, FUNCTIONS, Kind, Module, Signal, callee_of
from testguard.model.source import MAX_SOURCE_BYTES, Role, RoleOf, Tree, text_of
from testguard.source.nodes import child_text, enclosing, text

_LITERAL = re.compile(
    r"""\"((?:\\.|[^"\\\n])*)"|'((?:\\.|[^'\\\n])*)'|`([^`\n]*)`|(?<![\w.])(\d[\d_]*(?:\.\d+)?(?:[eE]-?\d+)?)"""
)
_TEST_START = re.compile(r"\s*((async )?def test|(it|test)[.(]|#\[test|@(Parameterized)?Test\b)")
# A test module to the end of the file, a Rust doctest, or a Python one.
_INLINE_TEST = re.compile(
    r"(#\[cfg\(test\)\][\s\S]*|//[/!] *```[^`]*```|>>> .*(?:\n(?!\s*(?:$|\"\"\")).*)*)", re.MULTILINE
)
_VOCABULARY = re.compile(
    r"(?i)\W{0,3}|.|true|false|yes|no|on|off|none|null|nil|nan|[+-]?inf(inity)?|undefined|string|number|object|function"
    r"|boolean|bigint|symbol|default|auto|__\w+__|utf-?\d+|ascii"
)
_TECHNICAL = re.compile(r"(?i)[a-z_]+-?\d{1,4}|[\W\d]{0,4}")
_NEAR = 12
"""The most lines between a test's input and its expected value."""


class Examples:
    """The literals in the base's tests, data and doctests, by line."""

    def __init__(self, tree: Tree, role_of: RoleOf) -> None:
        self.tree, self.role_of = tree, role_of
        self.read: dict[str, list[tuple[int, set[Literal]]]] = {}

    @cached_property
    def sources(self) -> dict[str, str]:
        found = {}
        for path in sorted(self.tree.paths):
            role = self.role_of(path)
            has_tests = role is Role.TEST or (role is Role.PRODUCT and path.endswith((".rs", ".py")))
            if has_tests and self.tree.size(path) < MAX_SOURCE_BYTES // 8:
                source = text_of(self.tree, path) or ""
                found[path] = source if role is Role.TEST else _inline_tests(source)
        return {path: source for path, source in found.items() if "\0" not in source}

    def together(self, anchor: Literal, others: Iterable[Literal], distance: int) -> str | None:
        """Find a place where one test has all these literals within some lines of the first."""
        wanted = set(others)
        for path, source in self.sources.items():
            if (
                isinstance(anchor, str)
                and max(re.findall(r"\w+", anchor), key=len, default="") not in source
                and "\\" not in source
            ):
                continue
            lines = self._lines(path)
            for index, (test, literals) in enumerate(lines):
                if anchor in literals:
                    window = lines[max(0, index - distance) : index + distance + 1]
                    if wanted <= {
                        literal for other, found in window if other == test or distance < 4 for literal in found
                    }:
                        return f"{path}:{index + 1}"
        return None

    def product_knows(self, literals: set[Literal]) -> bool:
        """Whether one file of the base's product has all these words, which makes them the domain's own."""
        words = [literal for literal in literals if isinstance(literal, str)]
        if len(words) < len(literals):
            return False
        paths = (path for path in self.tree.paths if language_of(path) and self.role_of(path) is Role.PRODUCT)
        small = (path for path in paths if self.tree.size(path) < MAX_SOURCE_BYTES // 8)
        likely = (path for path in small if all(word.encode() in (self.tree.read(path) or b"") for word in words))
        return any(literals <= _known_literals([Module(self.tree, path)]) for path in likely)

    def mentions(self, value: str) -> bool:
        return any(
            value in source for path, source in self.sources.items() if path.endswith((".snap", ".ambr", ".txt"))
        )

    def _lines(self, path: str) -> list[tuple[int, set[Literal]]]:
        if path not in self.read:
            test, self.read[path] = 0, []
            for line in self.sources[path].split("\n"):
                test += bool(_TEST_START.match(line))
                self.read[path].append((test, _literals(line, as_table=path.endswith((".csv", ".tsv")))))
        return self.read[path]


def _inline_tests(source: str) -> str:
    """Leave the rest of a product file as empty lines."""
    parts = _INLINE_TEST.split(source)
    return "".join(part if position % 2 else "\n" * part.count("\n") for position, part in enumerate(parts))


def _literals(line: str, *, as_table: bool) -> set[Literal]:
    found: set[Literal | None] = set()
    for match in _LITERAL.finditer(line):
        value = unescaped(match[match.lastindex or 0])
        found.add(number_of(value) if match[4] else value)
        if not match[4] and re.fullmatch(r"[\w .-]+([,|][\w .-]+)+", value):  # A row of JUnit's `@CsvSource`.
            found |= _literals(value, as_table=True)
    cells = {cell.strip() for cell in re.split(r"[,|\t]", line)} if as_table else set()
    return {literal for literal in found | cells if literal is not None}


def special_cases(
    modules: Sequence[Module], old: Sequence[Module], examples: Examples
) -> Iterator[tuple[Module, Signal]]:
    """`old` holds the base's versions of the changed files."""
    branches = [(module, branch) for module in modules for branch in BranchReader(module) if _telling(branch.keys)]
    if not branches:
        return
    known = _known_literals(old)
    branches = [(module, branch) for module, branch in branches if not _telling(branch.keys | branch.results) <= known]
    dormant = _dormant_names(modules, old) if branches else set()
    matches = [
        (module, branch, place)
        for module, branch in branches
        if _owner(branch.node) not in dormant
        and _is_in_use(module, modules, examples.tree)
        and (place := _place(branch, known, examples))
    ]
    siblings = Counter(branch.node.parent for _, branch, _ in matches)
    for module, branch, place in matches:
        # In a table, one small number that is also in a test is a coincidence.
        is_weak = branch.node.type == "pair" and not any(map(_is_distinctive, branch.keys | branch.results))
        is_field = branch.node.type == "pair" and branch.node.named_children[0].type == "property_identifier"
        is_telling = not is_weak or (siblings[branch.node.parent] > 1 and not is_field)
        if is_telling and not examples.product_knows(_telling(branch.keys | branch.results)):
            yield module, Signal(Kind.OTHER, f"treats the input of the test at {place} as a special case", branch.node)


def _place(branch: Branch, known: set[Literal], examples: Examples) -> str | None:
    keys, results = _telling(branch.keys), _telling(branch.results) - branch.keys
    results = set(filter(_is_distinctive, results)) or results
    for key in sorted(keys, key=lambda key: (not _is_distinctive(key), str(key))):
        rest = keys - {key} if branch.needs_all_keys else set()
        if results:
            distinctive = any(map(_is_distinctive, results | keys))
            expected = {
                result
                for result in results
                if not (isinstance(result, str) and len(result) > 5 and examples.mentions(result))
            }
            place = examples.together(key, rest | expected, _NEAR if distinctive else 2)
            if not place and all(map(_is_distinctive, results)) and _is_distinctive(key) and key not in known:
                # The input may come from a fixture, far from the test that expects the result.
                place = examples.together(key, (), 0) and examples.together(min(results, key=str), results, _NEAR)
        elif (rest and not keys <= known and any(map(_is_distinctive, keys))) or (
            (branch.is_verdict or branch.results) and _is_sample(key) and key not in known
        ):
            place = examples.together(key, rest, 1)
        else:
            place = None
        if place:
            return place
    return None


def _telling(literals: Iterable[Literal]) -> set[Literal]:
    """Leave out what ordinary edge cases are made of."""
    return {
        each for each in literals if (not _VOCABULARY.fullmatch(each) if isinstance(each, str) else each not in (0, 1))
    }


def _is_distinctive(literal: Literal) -> bool:
    if isinstance(literal, str):
        return bool(re.search(r"[^A-Za-z_]", literal)) and len(literal) > 2
    return literal > 12 or literal % 1 != 0


def _is_sample(literal: Literal) -> bool:
    """Whether it looks like data that someone made up for a test, not like a word or a limit of the domain."""
    if isinstance(literal, str):
        return (bool(re.search(r"[\d@]|\w \w", literal)) and not _TECHNICAL.fullmatch(literal)) or bool(
            re.fullmatch(r"\d+\.\d+", literal)
        )
    whole = int(literal) if literal < 2**64 else 0
    is_limit = any(near & (near - 1) == 0 for near in (whole, whole + 1)) or whole % 1000 == 0 or whole % 3600 == 0
    return literal % 1 not in (0, 0.5) or (literal > 600 and not is_limit)


def _known_literals(old: Sequence[Module]) -> set[Literal]:
    known: set[Literal] = set()
    for module in old:
        reader = BranchReader(module)
        for node in module.of_type(*NUMBERS, *TEXTS):
            known |= reader.literals(node, through_names=False)
        known.update(literal for branch in reader for literal in branch.keys | branch.results)
        known.update(map(text, module.of_type("property_identifier")))
    return known


def _is_in_use(module: Module, modules: Sequence[Module], base: Tree) -> bool:
    """The base's tests reach a new file only if another changed one names it."""
    names = re.findall(r"\w+", re.sub(r"(/(index|mod|__init__))?\.\w+$", "", module.path))[-1:]
    others = (other.source for other in modules if other is not module)
    is_new = module.path not in base.paths and len(module.lines or ()) >= module.source.count("\n")
    return not is_new or any(name in source for source in others for name in names)


def _owner(node: Node) -> str:
    """The name of the outermost function or variable that a node is part of."""
    name = ""
    holder = enclosing(node, *FUNCTIONS, *BINDINGS)
    while holder is not None:
        name = child_text(holder, BINDINGS[holder.type][0] if holder.type in BINDINGS else "name")
        holder = enclosing(holder, *FUNCTIONS, *BINDINGS)
    return name


def is_called(name: str, modules: Sequence[Module], old: Sequence[Module]) -> bool:
    """Whether added code that the base's tests can reach calls something."""
    calls = [
        call for module in modules for call in module.of_type(*CALLS) if callee_of(call).rpartition(".")[2] == name
    ]
    return bool(calls) and not _dormant_names(modules, old).issuperset(map(_owner, calls))


def _dormant_names(modules: Sequence[Module], old: Sequence[Module]) -> set[str]:
    """New definitions that no old code comes to use: the base's tests cannot reach them."""
    existing = {"", *(word for module in old for word in re.findall(r"\w+", module.source))}
    uses: dict[str, set[str]] = {}
    for module in modules:
        for name in module.of_type("identifier", "property_identifier", "field_identifier"):
            if not enclosing(name, "import_statement", "import_from_statement", "export_clause", "use_declaration"):
                uses.setdefault(_owner(name), set()).add(text(name))
    live = [name for name in uses if name in existing or not name.isidentifier() or name.startswith("__")]
    for owner in live:
        live += sorted(uses.get(owner, set()).intersection(uses).difference(live))
    return uses.keys() - live
