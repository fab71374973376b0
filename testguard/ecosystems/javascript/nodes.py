"""The parts of JavaScript's syntax tree that both tests and config files are read by."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from testguard.source.nodes import child_of, child_text, field, outer_nodes, parts, string_value, text

FUNCTIONS = ("arrow_function", "function_expression", "function_declaration", "generator_function")
STRINGS = ("string", "template_string")
VARIABLES = ("lexical_declaration", "variable_declaration")
TYPES = ("interface_declaration", "type_alias_declaration")
WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression")


class Imported(NamedTuple):
    specifier: str
    name: str
    """`*` for the module itself."""

    def spelling(self, local: str) -> str:
        binding = local if local == self.name else f"{self.name} as {local}"
        return f'import {binding if self.name == "*" else f"{{ {binding} }}"} from "{self.specifier}"'


Declared = Node | Imported


def first_part(node: Node | None) -> Node | None:
    return next(iter(parts(node)), None)


def unwrapped(node: Node) -> Node:
    while node.type in WRAPPERS and (inner := first_part(node)):
        node = inner
    return node


def arguments(call: Node) -> list[Node]:
    return parts(field(call, "arguments"))


def receiver_of(call: Node) -> Node | None:
    """The `a` of `a.b()`."""
    return field(field(call, "function"), "object")


def callee_given(argument: Node | None) -> str:
    """Spell the function that a node is handed to. Empty if it is no argument."""
    return child_text(argument.parent.parent if argument and argument.parent else None, "function")


def key_of(entry: Node) -> str:
    """The name of an entry of an object or a pattern: `a: 1`, `"a": 1`, `a() {}`, `a = 1` or plain `a`."""
    key = field(entry, "key") or field(entry, "name") or field(entry, "left") or entry
    return string_value(key) if key.type == "string" else text(key)


def value_of(entry: Node) -> Node:
    """A method or a shorthand is its own value."""
    return field(entry, "value") or entry


def parameters(function: Node) -> list[Node]:
    """TypeScript's `this` parameter only declares a type, and takes no argument."""
    declared = [only] if (only := field(function, "parameter")) else parts(field(function, "parameters"))
    return [parameter for parameter in declared if child_text(parameter, "pattern") != "this"]


def pattern_of(parameter: Node) -> Node:
    """A parameter without its type and default, which the two grammars arrange differently."""
    return field(parameter, "pattern") or field(parameter, "left") or parameter


def is_parameter(name: Node | None) -> bool:
    """Say whether a name is a parameter of a function around it."""
    if name is None or name.type != "identifier":
        return False
    functions = (outer for outer in outer_nodes(name) if outer.type in FUNCTIONS)
    return any(text(pattern_of(each)) == text(name) for function in functions for each in parameters(function))


def default_of(parameter: Node) -> Node | None:
    return field(parameter, "value") or field(parameter, "right")


def specifier_of(statement: Node) -> str:
    """What an `import` or an `export ... from` names. Empty for any other statement."""
    return child_text(statement, "source")[1:-1]


def required(node: Node | None) -> str | None:
    """Return the specifier of `require("x")` or `await import("x")`. In-source tests get Vitest in another way."""
    if node and unwrapped(node).text == b"import.meta.vitest":
        return "vitest"
    if node and node.type == "await_expression":
        node = first_part(node)
    if node is None or node.type != "call_expression" or child_text(node, "function") not in ("require", "import"):
        return None
    return next((text(first)[1:-1] for first in arguments(node)[:1] if first.type == "string"), None)


def imports(statement: Node) -> Iterator[tuple[str, Imported]]:
    """Yield the names that an `import` or an `export ... from` binds. Types do not exist when the code runs."""
    clause = child_of(statement, "import_clause", "import_require_clause") or statement
    specifier = specifier_of(statement) or specifier_of(clause)
    for part in parts(clause) if specifier and not child_of(statement, "type") else ():
        if part.type == "identifier":
            yield text(part), Imported(specifier, "default" if clause.type == "import_clause" else "*")
        elif part.type in ("namespace_import", "namespace_export"):
            yield text(part.children[-1]), Imported(specifier, "*")
        elif part.type in ("named_imports", "export_clause"):
            for entry in (entry for entry in parts(part) if not child_of(entry, "type")):
                yield (
                    child_text(entry, "alias") or child_text(entry, "name"),
                    Imported(specifier, child_text(entry, "name")),
                )


def declarations(block: Node) -> dict[str, Declared]:
    """The value, the function or the import that each name of a block stands for."""
    found: dict[str, Declared] = {}
    for outer in parts(block):
        statement = field(outer, "declaration") or outer
        if statement.type in ("import_statement", "export_statement"):
            found.update(imports(statement))
        elif statement.type == "function_declaration":
            found[child_text(statement, "name")] = statement
        elif statement.type in VARIABLES:
            found.update(pair for declarator in parts(statement) for pair in _declared(declarator))
    return found


def _declared(declarator: Node) -> Iterator[tuple[str, Declared]]:
    name, value = field(declarator, "name"), field(declarator, "value")
    if name is None or value is None:
        return
    specifier = required(value)
    if name.type == "identifier":
        yield text(name), Imported(specifier, "*") if specifier else value
    elif specifier:
        yield from ((text(value_of(entry)), Imported(specifier, key_of(entry))) for entry in parts(name))
