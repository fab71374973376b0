"""Where `break` and `continue` lead."""

from itertools import takewhile

from tree_sitter import Node

from testguard.source.nodes import child_text, outer_nodes, parts, text, walk

_BREAKABLE = ("for_statement", "expression_switch_statement", "type_switch_statement", "select_statement")


def target_of(jump: Node) -> Node | None:
    kinds = _BREAKABLE if jump.type == "break_statement" else ("for_statement",)
    around = (node for node in outer_nodes(jump) if node.type in kinds)
    labels = [text(label) for label in parts(jump)]
    return next((node for node in around if not labels or child_text(node.parent, "label") in labels), None)


def passed(jump: Node) -> list[Node]:
    """List what a jump leaves on the way to its target, of all that is lowered to a loop. The innermost is first."""
    target = target_of(jump)
    between = takewhile(lambda node: node != target, outer_nodes(jump))
    return [
        node for node in between if node.type == "for_statement" or (node.type in _BREAKABLE and is_left_by_break(node))
    ]


def crossing(loop: Node) -> list[Node]:
    """List the jumps that leave a loop on their way to another."""
    return [jump for jump in _jumps(loop) if loop in passed(jump)]


def is_left_by_break(switch: Node) -> bool:
    """A `break` at the end of a case does nothing."""
    return any(target_of(jump) == switch and not _ends_case(jump) for jump in _jumps(switch))


def _ends_case(jump: Node) -> bool:
    statements = jump.parent or jump
    is_in_case = statements.parent is not None and statements.parent.type.endswith("_case")
    return is_in_case and text(jump) == "break" and parts(statements)[-1] == jump


def _jumps(node: Node) -> list[Node]:
    source = node.text or b""
    inner = walk(node, lambda each: each.type != "func_literal") if b"break" in source or b"continue" in source else ()
    return [each for each in inner if each.type in ("break_statement", "continue_statement")]
