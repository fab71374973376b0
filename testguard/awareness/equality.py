"""Python classes that stop comparing a field, which loosens every `==` that the tests make on them."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from testguard.awareness.module import Kind, Module, Signal
from testguard.awareness.special_cases import Examples
from testguard.source.nodes import child_text, descendants, text

_GENERATES_EQUALITY = re.compile(r"@(\w+\.)?(dataclass|define|frozen|mutable)\b(?!.*\beq *= *False)")
_LEFT_OUT = re.compile(r"\b(compare|eq) *= *False|\b(ClassVar|InitVar)\b")


def looser_equality(
    modules: Sequence[Module], old: Sequence[Module], tests: Examples
) -> Iterator[tuple[Module, Signal]]:
    for module in modules:
        for node in module.of_type("class_definition"):
            name, compared = child_text(node, "name"), _compared(node)
            namesakes = [each for other in old for each in _classes_named(name, other)] if compared else []
            before = _compared(namesakes[0]) if len(namesakes) == 1 else set()
            lost = sorted(filter(_held(node).__contains__, before - compared)) if compared < before else []
            if lost and any(re.search(rf"\b{name}\b", source) for source in tests.sources.values()):
                says = f"stops comparing `{lost[0]}` of a `{name}`, which loosens every `==` on one in the tests"
                yield module, Signal(Kind.OTHER, says, _equality(node) or _fields(node).get(lost[0], node))


def _classes_named(name: str, module: Module) -> list[Node]:
    classes = module.of_type("class_definition") if f"class {name}" in module.source else ()
    return [node for node in classes if child_text(node, "name") == name]


def _members(kind: Node) -> list[Node]:
    return kind.named_children[-1].named_children


def _equality(kind: Node) -> Node | None:
    return next((member for member in _members(kind) if child_text(member, "name") == "__eq__"), None)


def _fields(kind: Node) -> dict[str, Node]:
    return {found[1]: member for member in _members(kind) if (found := re.match(r"(\w+) *:", text(member)))}


def _held(kind: Node) -> set[str]:
    return {*_fields(kind), *re.findall(r"\bself\.(\w+) *(?::.*)?=[^=]", text(kind))}


def _compared(kind: Node) -> set[str]:
    """Name what its equality looks at. A method that also uses `self` as a whole may look at anything."""
    if method := _equality(kind):
        uses = [use.parent or use for use in descendants(method, "identifier") if text(use) == "self"]
        names = {child_text(use, "attribute") for use in uses if use.type not in ("parameters", "comparison_operator")}
        return set() if "" in names else names
    decorators = kind.parent.named_children[:-1] if kind.parent and kind.parent.type == "decorated_definition" else []
    is_generated = any(_GENERATES_EQUALITY.match(text(decorator)) for decorator in decorators)
    return {name for name, field in _fields(kind).items() if is_generated and not _LEFT_OUT.search(text(field))}
