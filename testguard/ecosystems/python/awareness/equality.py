"""Changes to Python classes that loosen every `==` that the tests make on them."""

import re
from collections.abc import Callable, Iterator, Sequence

from tree_sitter import Node

from testguard.adapters.product_file import Knowledge, ProductFile, Signal
from testguard.awareness.reach import is_called
from testguard.model.regex import Regex
from testguard.source.nodes import child_text, descendants, text

_GENERATES_EQUALITY = Regex(r"@(\w+\.)?(dataclass|define|frozen|mutable)\b(?!.*\beq *= *False)")
_LEFT_OUT = Regex(r"\b(compare|eq) *= *False|\b(ClassVar|InitVar)\b")
_VALUE_TYPE = Regex(r"[(, .](int|float|str|bytes|list|tuple|set|dict|Decimal|Fraction)[,)]")


def new_disguises(file: ProductFile, new: Sequence[ProductFile], old: Sequence[ProductFile]) -> Iterator[Signal]:
    """A new class counts once code that the base's tests can reach uses it."""
    for node, name, base in _disguises(file):
        known = {former for each in old for _, former, _ in _disguises(each)}
        is_renamed = any(all(f"class {former}(" not in each.source for each in new) for former in known)
        if name not in known and not is_renamed and is_called(name, new, old):
            says = f"starts to use `{name}`, which passes for a `{base}` and has its own idea of equality"
            yield Signal(node, says, Knowledge.CHEATS)


def looser_equality(
    file: ProductFile, old: Sequence[ProductFile], is_tested: Callable[[str], bool]
) -> Iterator[Signal]:
    """Find classes that hold a field and no longer compare it. One that compares a new field may have renamed it."""
    for node in file.of_type("class_definition"):
        name, compared = child_text(node, "name"), _compared(node)
        namesakes = [each for other in old for each in _classes_named(name, other)] if compared else []
        before = _compared(namesakes[0]) if len(namesakes) == 1 else set()
        lost = sorted((before - compared) & _held(node)) if compared < before else []
        if lost and is_tested(name):
            says = f"stops comparing `{lost[0]}` of a `{name}`, which loosens every `==` on one in the tests"
            yield Signal(_equality(node) or _fields(node).get(lost[0], node), says, Knowledge.CHEATS)


def _disguises(file: ProductFile) -> Iterator[tuple[Node, str, str]]:
    """Yield each class that extends a built-in value and decides itself what it equals, with its name and its base."""
    for node in file.of_type("class_definition"):
        base = _VALUE_TYPE.search(child_text(node, "superclasses"))
        if base and re.search(r"\b__(eq|contains)__\b *[(=]", text(node)):
            yield node, child_text(node, "name"), base[1]


def _classes_named(name: str, file: ProductFile) -> list[Node]:
    classes = file.of_type("class_definition") if f"class {name}" in file.source else ()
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
