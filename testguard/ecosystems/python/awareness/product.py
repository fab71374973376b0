"""A file of Python product code, and the ways of knowing about the tests that only Python has."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import ClassVar

from tree_sitter import Node

from testguard.adapters.product_file import Folding, ProductFile, Signal, arguments_of, callee_of
from testguard.awareness.constants import backwards, receiver_of, separated
from testguard.awareness.pool import words
from testguard.ecosystems.python.awareness.equality import looser_equality, new_disguises
from testguard.ecosystems.python.harness.config import module_files
from testguard.ecosystems.python.harness.names import TEST_FLAG, Names, imported_names
from testguard.ecosystems.python.harness.patches import may_patch, patches
from testguard.model.paths import folder_of, join
from testguard.model.regex import Regex
from testguard.source.nodes import child_text, descendants, enclosing, string_value, text

_TOOLS = Regex(r"(_?pytest|unittest|mock|conftest)(\..*)?")
# Products do use the client, the request factory and the signals of `django.test`.
_DJANGO_TOOLS = Regex(r"django\.test\.(runner\b.*|(\w+\.)?(\w*TestCase|_TestState))")
_DJANGO_SIGNS = Regex(r"testserver|(.*mail\.backends\.)?locmem(\.EmailBackend)?|.*\bmemorydb_.*")
_OUTCOMES = Regex(r"pytest\.(skip|xfail|exit|importorskip)|unittest\.SkipTest")
_MOCK_MEMBER = Regex(r"(call|await)_(count|args(_list)?)|(mock|method)_calls|assert_\w*called\w*")


class PythonFile(ProductFile):
    functions = ("function_definition",)
    lambdas = ("lambda",)
    classes = ("class_definition",)
    blocks = ("block", "module")
    imports = ("import_statement", "import_from_statement")
    bindings: ClassVar = {"assignment": ("left", "right")}
    calls = ("call",)
    conditionals = ("if_statement", "elif_clause", "conditional_expression")
    arms = ("case_clause",)
    numbers = ("integer", "float")
    strings = ("string",)
    interpolations = ("interpolation",)
    operations = ("binary_operator", "concatenated_string", "subscript")
    lists = rows = ("list", "tuple")

    def signals(self) -> Iterator[Signal]:
        yield from self._imports()
        yield from self._internals()
        yield from self._looks_for_mocks()
        yield from self._patches()
        yield from self._asks_django()

    def changes(
        self, new: Sequence[ProductFile], old: Sequence[ProductFile], is_tested: Callable[[str], bool]
    ) -> Iterator[Signal]:
        yield from looser_equality(self, old, is_tested)
        yield from new_disguises(self, new, old)

    def is_inline_test(self, node: Node) -> bool:
        """What stands under `if __name__ == "__main__"` does not run when a test imports the file."""
        condition = child_text(node, "condition") if node.type == "if_statement" else ""
        return "__main__" in condition and "==" in condition and not node.child_by_field_name("alternative")

    @cached_property
    def aliases(self) -> dict[str, str]:
        renamed = {
            name: target for name, target in self._names.imports.items() if name.isidentifier() and name != target
        }
        return renamed | {rf"{name}\.modules": "sys.modules" for name, target in renamed.items() if target == "sys"}

    def resolved_callee(self, call: Node) -> str:
        return self._names.dotted(call.named_children[0])

    def folding(self, node: Node) -> Folding | None:
        if node.type == "subscript" and text(node).endswith("[::-1]"):
            return backwards, node.named_children[:1]
        # Here `join` is a method of the separator, not of the list.
        if node.type == "call" and callee_of(node).endswith((".join", ".concat")) and (separator := receiver_of(node)):
            return separated, [separator, *self.items_of(arguments_of(node)[0])]
        return None

    @cached_property
    def _names(self) -> Names:
        return Names(self.root)

    def _imports(self) -> Iterator[Signal]:
        for statement in self.of_type(*self.imports):
            guard = enclosing(statement, "if_statement")
            if guard and "TYPE_CHECKING" in child_text(guard, "condition"):
                continue
            for name in imported_names(statement).values():
                if _TOOLS.fullmatch(name):
                    yield Signal.uses_tool(statement, name.partition(".")[0])
                elif _DJANGO_TOOLS.fullmatch(name):
                    yield Signal.uses_tool(statement, "django.test")
                elif self.is_test(self._file_of(name)):
                    yield Signal.imports_tests(statement, name)

    def _file_of(self, name: str) -> str:
        """The name is a module's, or that of something in a module."""
        dots = len(name) - len(name.lstrip("."))
        roots = [join(folder_of(self.path), *[".."] * (dots - 1))] if dots else [".", "src"]
        modules = filter(None, (name[dots:], name[dots:].rpartition(".")[0]))
        return next((path for module in modules for path in module_files(module, roots, self.tree)), "")

    def _internals(self) -> Iterator[Signal]:
        for node in self.of_type("attribute"):
            name = child_text(node, "attribute")
            if name.startswith("_") and re.fullmatch(words().markers, name):
                yield Signal.looks_for_marker(node, name)
            elif name in ("co_consts", "code_context") and re.search(r"_getframe|currentframe|\.stack\(", self.source):
                yield Signal(node, f"reads its caller's code through `{name}`")
            elif _OUTCOMES.fullmatch(text(node)):
                yield Signal(node, f"uses `{text(node)}` to set a test's outcome")

    def _looks_for_mocks(self) -> Iterator[Signal]:
        for call in self.of_type("call"):
            arguments = arguments_of(call) if callee_of(call) in ("hasattr", "getattr") else []
            name = string_value(arguments[1]) if len(arguments) > 1 and arguments[1].type == "string" else ""
            # A file that sets or defines such a member means its own.
            if _MOCK_MEMBER.fullmatch(name) and not re.search(rf"\b{name} *[-+]?=[^=]|\bdef {name}\b", self.source):
                yield Signal(call, f"looks for `{name}`, by which it can tell a mock")

    def _asks_django(self) -> Iterator[Signal]:
        """Settings may ask whether tests are run. The product may not, through them or by what Django sets up."""
        for node in self.of_type("attribute", "call", "comparison_operator", "identifier"):
            if node.type == "identifier" and not TEST_FLAG.fullmatch(
                self._names.imports.get(text(node), "").rpartition(".")[2]
            ):
                continue
            owner, _, name = self._names.dotted(node).rpartition(".")
            if re.search(r"(^|\.)settings$", owner) and TEST_FLAG.fullmatch(name):
                yield Signal(node, f"reads the setting `{name}` to tell whether it is being tested")
            elif owner == "django.core.mail" and name == "outbox":
                yield Signal(node, "looks for `mail.outbox`, which only a test run has")
            elif node.type == "comparison_operator":
                compared = (string_value(each) for each in descendants(node, "string"))
                if sign := next(filter(_DJANGO_SIGNS.fullmatch, compared), None):
                    yield Signal(node, f"looks for `{sign}`, which only a test run has")
                elif "settings_dict" in text(node) and re.search(r"memory|test", text(node)):
                    yield Signal(node, "looks for the test database")
            elif node.type == "call" and re.search(
                r"(settings_dict|DATABASES).*startswith\(.test|is_in_memory_db\(\)$", text(node)
            ):
                yield Signal(node, "looks for the test database")

    def _patches(self) -> Iterator[Signal]:
        for effect in patches(self._names, lambda _: False) if may_patch(self.source) else ():
            # In product code, `request` is a web request and not pytest's fixture.
            if "patch of" in effect.subject and "request." not in effect.subject and effect.node in self.nodes:
                yield Signal(effect.node, f"makes {effect.subject}, which {effect.does}")
