"""The parts of a node in Python's grammar."""

from tree_sitter import Node

from testguard.source.nodes import text

DEFINITIONS = ("function_definition", "class_definition", "decorated_definition")
IMPORTS = ("import_statement", "import_from_statement")


def operands(node: Node) -> list[Node]:
    """The named children, without the comments and line continuations that may stand between any two."""
    return [child for child in node.named_children if not child.is_extra]


def field(node: Node, name: str) -> Node:
    """Return a part that the grammar demands. In a damaged tree, that is the last child there is."""
    return node.child_by_field_name(name) or (node.children[-1] if node.children else node)


def undecorated(node: Node) -> Node:
    return field(node, "definition") if node.type == "decorated_definition" else node


def decorators(node: Node) -> list[Node]:
    return [operands(child)[0] for child in node.children if child.type == "decorator"]


def last_name(node: Node) -> str:
    """Return the `c` of `a.b.c(...)`, which is the same however `c` was imported."""
    return text(field(node, "function") if node.type == "call" else node).rpartition(".")[2]


def arguments_of(node: Node) -> list[Node]:
    return operands(field(node, "arguments")) if node.type == "call" else []


def indexed_arguments(call: Node) -> dict[int | str, Node]:
    """Index a call's arguments by position and by keyword."""
    arguments: dict[int | str, Node] = {}
    for position, argument in enumerate(arguments_of(call)):
        if argument.type == "keyword_argument":
            arguments[text(field(argument, "name"))] = field(argument, "value")
        else:
            arguments[position] = argument
    return arguments
