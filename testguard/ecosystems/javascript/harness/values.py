"""The value that a JavaScript config file exports, as far as it can be known without running it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from testguard.adapters.parsing import syntax_of
from testguard.adapters.registry import language_of
from testguard.model.paths import folder_of, join
from testguard.model.source import Tree
from testguard.source.config_files import Table, UnreadableFileError, listed, read_json, table
from testguard.source.nodes import child_text, descendants, is_prose, normalised, string_value, text

STATEMENTS = "(statements)"
"""The key under which a config's code with side effects is kept."""

_EXTENSIONS = ("", ".ts", ".js", ".mts", ".mjs", ".cts", ".cjs", ".tsx", ".jsx", ".json", "/index.ts", "/index.js")
_TRANSPARENT = {"parenthesized_expression", "as_expression", "satisfies_expression", "await_expression"}
_FUNCTIONS = {"arrow_function", "function_expression", "function_declaration"}
_DECLARATIONS = {"lexical_declaration", "variable_declaration"}
_INERT = {
    "function_declaration",
    "type_alias_declaration",
    "interface_declaration",
    "empty_statement",
    "hash_bang_line",
}
_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": None}
_MAX_DEPTH = 40
_MAX_STEPS = 50_000


@dataclass(frozen=True)
class Opaque:
    """An expression that only running it would evaluate, with the definitions that it uses."""

    code: str
    uses: tuple[str, ...] = ()
    strings: tuple[str, ...] = ()

    def __str__(self) -> str:
        return re.sub(r" (?=[.)\]:(])|(?<=[.(\[!]) ", "", self.code)


def resolve(tree: Tree, folder: str, specifier: str) -> str | None:
    """Find the file that an import or a setting names."""
    stem = join(folder, specifier.replace("<rootDir>", "."))
    candidates = [stem + extension for extension in _EXTENSIONS] + [re.sub(r"\.([cm]?)js$", r".\1ts", stem)]
    return next((path for path in candidates if path in tree.paths), None)


def exported(tree: Tree, path: str) -> Table:
    if language_of(path) is None:
        return read_json(tree, path)
    module = _Module(tree, path, iter(range(_MAX_STEPS)))
    value = module.export("default", 0)
    settings = value if isinstance(value, dict) else {"projects" if isinstance(value, list) else "(export)": value}
    return settings | {STATEMENTS: module.effects}


class _Module:
    def __init__(self, tree: Tree, path: str, steps: Iterator[int]) -> None:
        self.tree, self.path, self.steps = tree, path, steps
        self.names: dict[str, Node] = {}
        self.imports: dict[str, tuple[str, str]] = {}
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
        return None if name == "default" else table(self.export("default", depth)).get(name)

    def value(self, node: Node | None, depth: int) -> object:
        if node is None:
            return None
        if depth > _MAX_DEPTH or next(self.steps, None) is None:
            raise UnreadableFileError(self.path, "its definitions are circular or nested too deeply")
        inner = [child for child in node.named_children if child.type != "comment"]
        if node.type in _TRANSPARENT:
            return self.value(inner[0], depth + 1)
        if node.type == "object":
            return self._object(inner, depth + 1)
        if node.type == "array":
            return [item for element in inner for item in self._elements(element, depth + 1)]
        if node.type in ("identifier", "shorthand_property_identifier"):
            return self._named(node, depth + 1)
        if node.type == "call_expression":
            return self._call(node, depth + 1)
        if node.type in _FUNCTIONS and depth < 4:
            return self._returned(node, depth + 1)
        return self._literal(node)

    def _literal(self, node: Node) -> object:
        if node.type in ("string", "template_string") and "${" not in text(node):
            return string_value(node)
        if re.fullmatch(r"-?\d[\d_]*(\.\d+)?", text(node)):
            return float(text(node).replace("_", "")) if "." in text(node) else int(text(node).replace("_", ""))
        return _CONSTANTS[node.type] if node.type in _CONSTANTS else self._opaque(node)

    def _declare(self, statement: Node) -> None:
        first = statement.named_children[0] if statement.named_children else statement
        if statement.type == "import_statement" and first.type == "import_clause":
            source = child_text(statement, "source")[1:-1]
            for name in descendants(first, "identifier"):
                parent = name.parent or name
                original = child_text(parent, "name") if parent.type == "import_specifier" else "default"
                self.imports[text(name)] = (source, original)
        elif statement.type == "export_statement" and statement.named_children:
            if any(child.type in ("default", "=") for child in statement.children):
                self.names["default"] = statement.named_children[-1]
            else:
                self._declare(statement.named_children[-1])
        elif statement.type in _DECLARATIONS:
            self._declare_variables(statement)
        elif first.type == "assignment_expression" and child_text(first, "left") == "module.exports":
            self.names["default"] = first.named_children[-1]
        elif statement.type == "function_declaration":
            self.names[child_text(statement, "name")] = statement
        elif statement.type not in _INERT and not is_prose(statement):
            self.statements.append(statement)

    def _declare_variables(self, statement: Node) -> None:
        for declarator in statement.named_children:
            name, value = declarator.child_by_field_name("name"), declarator.child_by_field_name("value")
            if name and value:
                self.names |= {text(part): value for part in descendants(name) if part.type.endswith(("er", "pattern"))}
                if (
                    re.search(r"\.(push|splice|pop|assign|exit)\(|[^=!<>]=[^=>]", text(value))
                    and value.type != "object"
                ):
                    self.statements.append(declarator)

    def _object(self, members: list[Node], depth: int) -> Table:
        result: Table = {}
        for member in members:
            key = member.child_by_field_name("key") or member.child_by_field_name("name") or member
            if member.type == "spread_element":
                spread = self.value(member.named_children[0], depth)
                result |= spread if isinstance(spread, dict) else {f"...{spread}": spread}
            else:
                name = string_value(key) if key.type == "string" else text(key)
                result[name] = self.value(member.child_by_field_name("value") or member, depth + 4)
        return result

    def _elements(self, node: Node, depth: int) -> list[object]:
        return (
            listed(self.value(node.named_children[0], depth))
            if node.type == "spread_element"
            else [self.value(node, depth)]
        )

    def _named(self, node: Node, depth: int) -> object:
        name = text(node)
        if name in self.names:
            return self.value(self.names[name], depth)
        return self._imported(*self.imports[name], node, depth) if name in self.imports else self._literal(node)

    def _imported(self, specifier: str, name: str, node: Node, depth: int) -> object:
        path = resolve(self.tree, folder_of(self.path), specifier) if specifier.startswith(".") else None
        if path is None or not path.endswith((".json", "js", "ts")):
            return self._opaque(node)
        if path.endswith(".json"):
            document = read_json(self.tree, path)
            return document if name == "default" else document.get(name)
        module = _Module(self.tree, path, self.steps)
        value = module.export(name, depth)
        self.imported_effects += module.effects
        return value

    def _call(self, node: Node, depth: int) -> object:
        callee = child_text(node, "function")
        arguments = [child for child in node.named_children[-1].named_children if child.type != "comment"]
        if callee == "require" and arguments and arguments[0].type == "string":
            return self._imported(string_value(arguments[0]), "default", node, depth)
        if not re.fullmatch(r"define\w+|mergeConfig|create\w*Config", callee) or callee in self.names:
            if len(arguments) == 1 and re.fullmatch(
                r"create\w*Config", callee
            ):  # A framework's wrapper, as in Next.js.
                return table(self.value(arguments[0], depth)) | {"(wrapper)": self._opaque(node.named_children[0])}
            return self._opaque(node)
        merged: object = None
        for argument in arguments:
            merged = _merged(merged, self.value(argument, depth))
        return merged

    def _returned(self, function: Node, depth: int) -> object:
        body = function.child_by_field_name("body")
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
                    sources += [self.imports[name][0]] if name in self.imports else []
        literals = [string_value(string) for part in reached for string in descendants(part, "string")]
        return Opaque(normalised(node), (*map(normalised, reached[1:]), *sources), (*literals, *sources))


def _merged(first: object, second: object) -> object:
    if isinstance(first, dict) and isinstance(second, dict):
        return first | {key: _merged(first.get(key), value) for key, value in second.items()}
    if isinstance(first, list) and isinstance(second, list):
        return first + second
    if isinstance(first, Opaque) and isinstance(second, dict):
        return {f"...{first}": first} | second
    if isinstance(first, dict) and isinstance(second, Opaque):
        return first | {f"...{second}": second}
    return second
