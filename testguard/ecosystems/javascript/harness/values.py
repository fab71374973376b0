"""The value that a JavaScript config file exports, as far as it can be known without running it."""

import re
from collections.abc import Iterator
from functools import reduce

from tree_sitter import Node

from testguard.adapters.parsing import syntax_of
from testguard.adapters.registry import language_of
from testguard.ecosystems.javascript import nodes
from testguard.ecosystems.javascript.imports import file_at
from testguard.model.paths import folder_of, join
from testguard.model.regex import Regex
from testguard.model.source import Tree
from testguard.model.structs import struct
from testguard.source.config_files import Table, UnreadableFileError, listed, read_json, read_text, table
from testguard.source.nodes import (
    child_of,
    child_text,
    descendants,
    field,
    is_prose,
    normalised,
    parts,
    string_value,
    text,
)

STATEMENTS = "(statements)"
"""The key under which a config's code with side effects is kept."""

_INERT = (*nodes.TYPES, "empty_statement", "hash_bang_line")
_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": None}
_MUTATES = Regex(r"\.(push|splice|pop|assign|exit)\(|[^=!<>]=[^=>]")
# A function near the top makes the config. One in an object is a hook, whose code is its value.
_FACTORY_DEPTH = 4
_MAX_DEPTH = 40
_MAX_STEPS = 50_000


@struct(frozen=True)
class Opaque:
    """An expression that only running it would evaluate, with the definitions that it uses."""

    code: str
    uses: tuple[str, ...] = ()
    """So that an edit to a constant or a helper is an edit to each setting that depends on it."""
    strings: tuple[str, ...] = ()
    """Those in all that code, and last the modules that it draws on. Any may name a file that gets loaded."""

    def __str__(self) -> str:
        return re.sub(r" (?=[.)\]:(])|(?<=[.(\[!]) ", "", self.code)


def literals(value: object) -> Iterator[str]:
    """Every string in a value, also in its computed parts."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Opaque):
        yield from value.strings
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from literals(item)


def resolve(tree: Tree, folder: str, specifier: str) -> str | None:
    """Find the file that a relative import or a setting names."""
    return file_at(tree, join(folder, specifier.replace("<rootDir>", ".")))


def exported(tree: Tree, path: str) -> Table:
    """A list is one of projects. What is neither list nor object gets a key that no rule knows as harmless."""
    if path.endswith((".yml", ".yaml")):
        return _read_yaml(tree, path)
    if language_of(path) is None or path not in tree.paths:
        return read_json(tree, path)
    module = _Module(tree, path, iter(range(_MAX_STEPS)))
    value = module.export("default", 0)
    settings = value if isinstance(value, dict) else {"projects" if isinstance(value, list) else "(export)": value}
    return settings | {STATEMENTS: module.effects}


def _read_yaml(tree: Tree, path: str) -> Table:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        return table(YAML(typ="safe").load(read_text(tree, path)))
    except (YAMLError, RecursionError) as error:
        raise UnreadableFileError(path, error) from error


class _Module:
    """All modules of one config draw on the same `steps`, as definitions that use each other can multiply."""

    def __init__(self, tree: Tree, path: str, steps: Iterator[int]) -> None:
        self.tree, self.path, self.steps = tree, path, steps
        self.names: dict[str, Node] = {}
        self.imports: dict[str, nodes.Imported] = {}
        self.statements: list[Node] = []
        self.imported_effects: list[Opaque] = []
        for statement in syntax_of(tree, path).named_children:
            self._declare(statement)

    @property
    def effects(self) -> list[Opaque]:
        return [self._opaque(statement) for statement in self.statements] + self.imported_effects

    def export(self, name: str, depth: int) -> object:
        if name in self.names:
            return self.value(self.names[name], depth)
        # In CommonJS, the named exports are the members of the default one.
        return None if name == "default" else table(self.export("default", depth)).get(name)

    def value(self, node: Node | None, depth: int) -> object:
        if node is None:
            return None
        if depth > _MAX_DEPTH or next(self.steps, None) is None:
            raise UnreadableFileError(self.path, "its definitions are circular or nested too deeply")
        inner = parts(node)
        if node.type in (*nodes.WRAPPERS, "await_expression"):
            return self.value(inner[0], depth + 1)
        if node.type == "object":
            return self._object(inner, depth + 1)
        if node.type == "array":
            return [item for element in inner for item in self._elements(element, depth + 1)]
        if node.type in ("identifier", "shorthand_property_identifier"):
            return self._named(node, depth + 1)
        if node.type == "call_expression":
            return self._call(node, depth + 1)
        if node.type in nodes.FUNCTIONS and depth < _FACTORY_DEPTH:
            return self._returned(node, depth + 1)
        return self._literal(node)

    def _literal(self, node: Node) -> object:
        if node.type in nodes.STRINGS and "${" not in text(node):
            return string_value(node)
        if re.fullmatch(r"-?\d[\d_]*(\.\d+)?", text(node)):
            digits = text(node).replace("_", "")
            return float(digits) if "." in digits else int(digits)
        return _CONSTANTS[node.type] if node.type in _CONSTANTS else self._opaque(node)

    def _declare(self, statement: Node) -> None:
        """Whatever is not plainly a definition could change one, as `skip.push("a")` does, and is kept as an effect."""
        first = statement.named_children[0] if statement.named_children else statement
        if statement.type == "import_statement" and first.type == "import_clause":
            self.imports.update(nodes.imports(statement))
        elif statement.type == "export_statement" and statement.named_children:
            if child_of(statement, "default", "="):
                self.names["default"] = statement.named_children[-1]
            else:
                self._declare(statement.named_children[-1])
        elif statement.type in nodes.VARIABLES:
            for declarator in statement.named_children:
                self._declare_variable(declarator)
        elif first.type == "assignment_expression" and child_text(first, "left") == "module.exports":
            self.names["default"] = first.named_children[-1]
        elif statement.type == "function_declaration":
            self.names[child_text(statement, "name")] = statement
        elif statement.type not in _INERT and not is_prose(statement):
            self.statements.append(statement)

    def _declare_variable(self, declarator: Node) -> None:
        name, value = field(declarator, "name"), field(declarator, "value")
        if name and value:
            # Each name in a pattern stands for the whole value, so that any edit to it shows.
            bound = (part for part in descendants(name) if "identifier" in part.type)
            self.names |= dict.fromkeys(map(text, bound), value)
            if value.type != "object" and _MUTATES.search(text(value)):
                self.statements.append(declarator)

    def _object(self, members: list[Node], depth: int) -> Table:
        result: Table = {}
        for member in members:
            if member.type == "spread_element":
                result |= _spread(self.value(member.named_children[0], depth))
            else:
                result[nodes.key_of(member)] = self.value(nodes.value_of(member), depth + _FACTORY_DEPTH)
        return result

    def _elements(self, node: Node, depth: int) -> list[object]:
        if node.type == "spread_element":
            return listed(self.value(node.named_children[0], depth))
        return [self.value(node, depth)]

    def _named(self, node: Node, depth: int) -> object:
        name = text(node)
        if name in self.names:
            return self.value(self.names[name], depth)
        return self._imported(*self.imports[name], node, depth) if name in self.imports else self._literal(node)

    def _imported(self, specifier: str, name: str, node: Node, depth: int) -> object:
        path = resolve(self.tree, folder_of(self.path), specifier) if specifier.startswith(".") else None
        if path is None or not path.endswith((".json", "js", "ts")):
            return self._opaque(node)
        name = "default" if name == "*" else name
        if path.endswith(".json"):
            document = read_json(self.tree, path)
            return document if name == "default" else document.get(name)
        module = _Module(self.tree, path, self.steps)
        value = module.export(name, depth)
        self.imported_effects += module.effects
        return value

    def _call(self, node: Node, depth: int) -> object:
        callee, given = child_text(node, "function"), parts(node.named_children[-1])
        if callee == "require" and given and given[0].type == "string":
            return self._imported(string_value(given[0]), "default", node, depth)
        # The runners' helpers only return or merge their arguments. A namesake in this file could do anything.
        if re.fullmatch(r"define\w+|mergeConfig|create\w*Config", callee) and callee not in self.names:
            return reduce(_merged, [self.value(argument, depth) for argument in given] or [None])
        if re.fullmatch(r"create\w*Config", callee) and len(given) == 1:  # A framework's wrapper, as in Next.js.
            return table(self.value(given[0], depth)) | {"(wrapper)": self._opaque(node.named_children[0])}
        return self._opaque(node)

    def _returned(self, function: Node, depth: int) -> object:
        """Only a function with one `return`, under no condition, has a value that can be known."""
        body = field(function, "body")
        if body is None or body.type != "statement_block":
            return self.value(body, depth)
        returns = list(descendants(body, "return_statement"))
        if len(returns) != 1 or returns[0].parent != body or not returns[0].named_children:
            return self._opaque(function)
        for statement in body.named_children:
            if statement != returns[0]:
                self._declare(statement)
        return self.value(returns[0].named_children[0], depth)

    def _opaque(self, node: Node) -> Opaque:
        reached, seen, sources = [node], set(), []
        for part in reached:
            for name in map(text, descendants(part, "identifier", "shorthand_property_identifier")):
                if name not in seen:
                    seen.add(name)
                    reached += [self.names[name]] if name in self.names else []
                    sources += [self.imports[name].specifier] if name in self.imports else []
        strings = [string_value(string) for part in reached for string in descendants(part, "string")]
        return Opaque(normalised(node), (*map(normalised, reached[1:]), *sources), (*strings, *sources))


def _spread(value: object) -> Table:
    """Entries that cannot be known are kept as one, so that a change to them shows."""
    return value if isinstance(value, dict) else {f"...{value}": value}


def _merged(first: object, second: object) -> object:
    """As Vite's `mergeConfig` does it: objects at every depth, and lists end to end."""
    if isinstance(first, dict) and isinstance(second, dict):
        return first | {key: _merged(first.get(key), value) for key, value in second.items()}
    if isinstance(first, list) and isinstance(second, list):
        return first + second
    if {type(first), type(second)} == {dict, Opaque}:
        return _spread(first) | _spread(second)
    return second
