"""A mock records each call as a pair, which tests read by position, by unpacking or by name. All become the last."""

from collections.abc import Iterator

from tree_sitter import Node

from testguard.ecosystems.python.nodes import field
from testguard.source.nodes import text
from testguard.source.shape import Attr, Const, Expr, Op

FIELDS = ("args", "kwargs")
_LAST_OF = {"call_args_list": "call_args", "await_args_list": "await_args"}
_LOOPS = ("for_statement", "for_in_clause")


def is_record(node: Node, *, follows_names: bool = True) -> bool:
    if node.type == "identifier" and follows_names:
        bindings = list(_bindings(node))
        return bool(bindings) and all(binds_record(binding, follows_names=False) for binding in bindings)
    if node.type == "subscript":
        return _is_list(field(node, "value")) and field(node, "subscript").type != "slice"
    return node.type == "attribute" and text(field(node, "attribute")) in _LAST_OF.values()


def binds_record(binding: Node, *, follows_names: bool = True) -> bool:
    """Say whether an assignment or a loop gives a record to its target."""
    source = field(binding, "right")
    if binding.type in _LOOPS:
        return _is_list(source)
    return binding.type == "assignment" and is_record(source, follows_names=follows_names)


def field_of(record: Expr, name: str) -> Expr:
    match record:
        case Op("index", (Attr(mock, calls), Op("neg", (Const(1),)))) if calls in _LAST_OF:
            record = Attr(mock, _LAST_OF[calls])
    return Attr(record, name)


def by_field(target: Expr) -> Expr:
    """Turn a pattern that unpacks a record into one that names its fields."""
    match target:
        case Op("tuple" | "list", (Op("*"), _) | (_, Op("*"))):
            return target
        case Op("tuple" | "list", (args, kwargs)):
            return Op("record", (Const(FIELDS[0]), args, Const(FIELDS[1]), kwargs))
    return target


def _is_list(node: Node) -> bool:
    return node.type == "attribute" and text(field(node, "attribute")) in _LAST_OF


def _bindings(name: Node) -> Iterator[Node]:
    """Yield what holds each use of a name in its function, other than the uses that only pick from it."""
    function = name.parent
    while function and function.type != "function_definition":
        function = function.parent
    pending = [function] if function and b"_args" in (function.text or b"") else []
    while pending:
        parent = pending.pop()
        for child in parent.named_children:
            if child.type != "identifier":
                pending.append(child)
            elif child.text == name.text and _is_bound(child, parent):
                yield parent


def _is_bound(name: Node, parent: Node) -> bool:
    if parent.type.endswith(("parameter", "parameters", "pattern", "pattern_list", "pattern_target")):
        return True
    if parent.type == "named_expression":
        return field(parent, "name") == name
    return parent.type in ("assignment", "augmented_assignment", *_LOOPS) and field(parent, "left") == name
