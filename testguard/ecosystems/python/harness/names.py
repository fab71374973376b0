"""What the names in a Python module stand for, so that an alias hides nothing. Scopes are not told apart."""

from functools import cached_property

from tree_sitter import Node

from testguard.ecosystems.python.nodes import DEFINITIONS, IMPORTS, arguments_of, undecorated
from testguard.model.regex import Regex
from testguard.source.nodes import child_text, descendants, normalised, string_value, text

TEST_FLAG = Regex(r"(IS_|IN_|RUNNING_|UNDER_)*(UNIT_?)?TESTS?(_(MODE|RUN|RUNNING|ENV))?|(\w+_)?TESTING(_MODE)?")
"""A setting that says whether tests are being run. `STRIPE_TEST_MODE` is none."""
_IMPORTING = ("__import__", "importlib.import_module", "sys.modules.get", "pytest.importorskip")
_MAX_DEPTH = 12


def imported_names(statement: Node) -> dict[str, str]:
    """Map each name that an import binds to the dotted name of what it imports."""
    module = child_text(statement, "module_name")
    prefix = f"{module}." if module and not module.endswith(".") else module
    names = {"*": f"{prefix}*"} if statement.named_children[-1].type == "wildcard_import" else {}
    for name in statement.children_by_field_name("name"):
        original = child_text(name, "name") or text(name)
        names[child_text(name, "alias") or original] = prefix + original
    return names


class Names:
    def __init__(self, root: Node) -> None:
        self.root = root

    @cached_property
    def imports(self) -> dict[str, str]:
        statements = descendants(self.root, *IMPORTS)
        return {name: target for statement in statements for name, target in imported_names(statement).items()}

    @cached_property
    def values(self) -> dict[str, Node]:
        """The last value assigned to each plain name, in any scope."""
        pairs = (
            (node.named_children[0], node.child_by_field_name("right")) for node in descendants(self.root, "assignment")
        )
        return {text(name): value for name, value in pairs if name.type == "identifier" and value}

    def dotted(self, node: Node | None, depth: int = 0) -> str:
        """Spell an expression as a dotted name, through imports, aliases, `getattr` and `sys.modules`, or as "?"."""
        if node is None or depth > _MAX_DEPTH:
            return "?"
        if node.type == "identifier":
            name = text(node)
            alias = self.values.get(name) if name not in self.imports else None
            through = self.dotted(alias, depth + 1) if alias and alias.type != "string" else "?"
            return self.imports.get(name) or (name if "?" in through else through)
        if node.type == "attribute":
            return f"{self.dotted(node.named_children[0], depth + 1)}.{child_text(node, 'attribute')}"
        if node.type == "string":
            return string_value(node)
        if node.type == "subscript":
            owner, key = self.dotted(node.named_children[0], depth + 1), self._key(node.named_children[-1])
            return key if owner == "sys.modules" else f"{owner.removesuffix('.__dict__')}.{key}"
        return self._result(node, depth + 1) if node.type == "call" else "?"

    def _result(self, call: Node, depth: int) -> str:
        callee, arguments = self.dotted(call.named_children[0], depth), arguments_of(call)
        if callee in _IMPORTING and arguments:
            return self._key(arguments[0])
        if callee in ("getattr", "hasattr") and len(arguments) > 1:
            return f"{self.dotted(arguments[0], depth)}.{self._key(arguments[1])}"
        return self.dotted(arguments[0], depth) if callee in ("vars", "type") and arguments else "?"

    def _key(self, node: Node) -> str:
        """Join a name that was cut into pieces. One that is computed could be any, which is "*"."""
        value = self.values.get(text(node), node)
        if value.type in ("string", "concatenated_string", "binary_operator"):
            return "".join(map(string_value, descendants(value, "string")))
        return "*"

    @cached_property
    def _definitions(self) -> dict[str, list[Node]]:
        found: dict[str, list[Node]] = {}
        for statement in self.root.named_children:
            if statement.type in DEFINITIONS:
                found.setdefault(child_text(undecorated(statement), "name"), []).append(statement)
            elif statement.type not in IMPORTS:
                for name in {text(part) for part in descendants(statement, "identifier")} & self.values.keys():
                    found.setdefault(name, []).append(statement)
        return found

    def with_definitions(self, node: Node, *, classes: bool = True) -> list[Node]:
        """The node, then the module-level statements that define or alter what it uses."""
        reached = [node]
        for part in reached:
            for name in map(text, descendants(part, "identifier")):
                found = (each for each in self._definitions.get(name, ()) if each not in reached)
                reached += [each for each in found if classes or undecorated(each).type != "class_definition"]
        return reached

    def fingerprint(self, node: Node, *, classes: bool = True) -> str:
        """A hook also changes when a list or a helper that it uses does."""
        return "\n".join(map(normalised, self.with_definitions(node, classes=classes)))
