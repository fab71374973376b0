"""How Go code can know about the tests. They are compiled into one program with it, so mostly it asks about that."""

import re
from collections.abc import Iterator
from functools import cached_property
from operator import itemgetter
from typing import ClassVar

from tree_sitter import Node

from testguard.adapters.ecosystem import Part
from testguard.adapters.product_file import Folding, Knowledge, ProductFile, Signal, arguments_of, callee_of, parts_of
from testguard.adapters.signs import Signs, Words
from testguard.awareness.constants import Constants, filled, from_base64, from_codes
from testguard.ecosystems.go.modules import TEST_SUFFIX, Modules
from testguard.ecosystems.go.sources import build_constraint, imported_names, on_loading, qualified
from testguard.model.paths import folder_of
from testguard.model.regex import Regex
from testguard.model.source import source_text
from testguard.source.nodes import child_text, descendants, enclosing, field, text, walk

_ELEMENT = r"(?:\[[\w.]*\]|map\[[\w.]+\]|\*)*[\w.]+(?:\{\})?"
_SLICE, _MAP = rf"\[[\w.]*\]{_ELEMENT}", rf"map\[[\w.]+\]{_ELEMENT}"

SIGNS = Signs(
    file=Part(f"{__name__}:GoFile"),
    words=Words(
        markers="GOCOVERDIR|GO_WANT_HELPER_PROCESS",
        tools="gotestsum|test2json|tRunner|testify",
        hints="/?go-build/?",  # The tests are built in a temporary folder of this name.
        environment=r"\.(Getenv|LookupEnv|Environ)\b",
        call_stack=r"runtime\.(Caller|Stack|FuncForPC)|debug\.Stack",
        command_line=r"(?<!len\()os\.Args(?!\[[1-9])|os\.Executable|debug\.ReadBuildInfo",
        reads=r"os\.(Stat|DirFS)",
        own_folder=r"(Join|Stat|DirFS|ReadDir)\(.testdata",  # A test starts in its package's folder.
        flag_keywords="var ",
        exits=r"(syscall|unix)\.Exit",  # While tests run, `os.Exit(0)` panics.
        equal="Equals?|Is",
        ordering="Compare|Cmp",
        comparisons=r"\.(Deep)?Equal(Fold)?\(|\.Has(Pre|Suf)fix\(",
        errors=r"panic\(|errors\.New\(|fmt\.Errorf\(",
        containers=_SLICE,
        mappings=_MAP,
        literal_types=f"{_SLICE}|{_MAP}",
        conversions=r"u?int(?:8|16|32|64)|float64|strconv\.Itoa|fmt\.Sprint",
        test_start=r"func (Test|Fuzz|Example)|t\.Run\(",
        snapshots="golden",
    ),
    string_functions={
        r"base64\.\w+\.DecodeString": from_base64,
        r"fmt\.Sprintf": filled,
        r"strings\.ToLower": lambda operands: operands[0].lower(),
        r"strings\.ToUpper": lambda operands: operands[0].upper(),
        r"strings\.Replace(All)?": lambda operands: operands[0].replace(operands[1], operands[2]),
        "string": itemgetter(0),
    },
    common_files=frozenset({"go.mod", "go.sum", "go.work", "main.go"}),
    runtime_names=lambda path: ["testdata"] if "/testdata/" in path else [],
    loads_folders=True,
)

_ASKS_THE_RUNNER = Regex(r"testing\.(Testing|Short|Verbose|CoverMode|Coverage)")
_TAKES_A_TEST = Regex(r"\btesting\.(T|TB|B|M|F)\b")
_TEST_FLAG = Regex(r"\^?-{1,2}test\.\S*|test\.(v|run|short|timeout|count|paniconexit0|testlogfile|bench)?")
_LOOKS_AT_FLAGS = Regex(r"\bflag\.(Lookup|Set|Visit|CommandLine)|os\.Args")
_TEST_TAG = Regex(r"(?i)\b(\w*_)?(unit|go)?test(s|ing)?(_?(mode|only|build))?\b|\b(unit|integration|e2e)\b")
_HONEST_EXIT = Regex(r"(?i)version|help|usage|signal\.|reexec")
_ONLY_REFUSES = Regex(r"panic\(|(log\.(Fatal|Panic)|return (nil, )?(errors\.New|fmt\.Errorf))")
_EMPTY_VALUE = Regex(r'nil|false|-1|0|""|[\w.]+\{\}')


class GoFile(ProductFile):
    functions = ("function_declaration", "method_declaration")
    lambdas = ("func_literal",)
    blocks = ("block", "statement_list", "source_file", "var_spec_list", "const_declaration")
    imports = ("import_declaration",)
    bindings: ClassVar = {
        "short_var_declaration": ("left", "right"),
        "assignment_statement": ("left", "right"),
        "var_spec": ("name", "value"),
        "const_spec": ("name", "value"),
    }
    calls = ("call_expression",)
    conditionals = ("if_statement",)
    arms = ("expression_case",)
    numbers = ("int_literal", "float_literal")
    strings = ("interpreted_string_literal", "raw_string_literal", "rune_literal")
    lists = ("literal_value",)
    rows = ("keyed_element",)
    names = ("identifier", "field_identifier")

    def signals(self) -> Iterator[Signal]:
        yield from self._questions_to_the_runner()
        yield from self._flags_of_the_runner()
        yield from self._flags_of_the_tests()
        yield from self._exits_on_loading()
        yield from self._uses_of_test_files()
        for node in self.of_type("package_clause"):
            if tag := self._tag_for_tests():
                yield Signal(node, f"is compiled differently under the build tag `{tag}`, which is for tests")

    @cached_property
    def aliases(self) -> dict[str, str]:
        """A file that imports `os` under another name can hide each use of it."""
        hidden = {name: path for name, path in self._packages.items() if name not in (path, ".", "_")}
        members = {"os": ("Args", "Getenv", "LookupEnv", "Executable"), "runtime": ("Caller", "Stack")}
        return {rf"{name}\.{each}": f"{path}.{each}" for name, path in hidden.items() for each in members.get(path, ())}

    def resolved_callee(self, call: Node) -> str:
        """A function with a plain name is the package's own."""
        return qualified(field(call, "function"), self._packages)

    def results(self, function: Node) -> list[Node]:
        """A struct without data rightly equals any other, so its methods have none."""
        receiver = field(function, "receiver")
        owner = next((text(each) for each in descendants(receiver, "type_identifier")), "") if receiver else ""
        if owner and re.search(rf"\b{owner}(\[.*\])? struct\s*\{{\s*\}}", self.source):
            return []
        own = walk(function, lambda node: node == function or node.type not in self.lambdas)
        returns = (node for node in own if node.type == "return_statement")
        return [self.unwrapped((parts_of(node) or [node])[0]) for node in returns]

    def unwrapped(self, node: Node) -> Node:
        """Of `total, nil` the first counts, and of `0, err` the last."""
        values = parts_of(node) if node.type in ("expression_list", "literal_element") else []
        if not values:
            return node
        is_failure = _EMPTY_VALUE.fullmatch(text(values[0])) and text(values[-1]) not in ("nil", "true")
        return values[-1] if is_failure else values[0]

    def bound(self, binding: Node) -> Iterator[tuple[Node, Node]]:
        """Where one call gives several values, each name has the call."""
        names = parts_of(left) if (left := field(binding, "left")) else binding.children_by_field_name("name")
        given = field(binding, "right") or field(binding, "value")
        values = parts_of(given) if given else []
        if child_text(binding, "operator") not in ("", "="):
            values = [binding]
        names = [name for name in names if name.is_named]
        yield from zip(names, values * len(names) if len(values) == 1 else values, strict=False)

    def folding(self, node: Node) -> Folding | None:
        if node.type == "rune_literal":
            return lambda _: text(node)[1:-1], ()
        if node.type == "type_conversion_expression":
            return "".join, parts_of(node)[1:]
        if node.type == "composite_literal" and child_text(node, "type") in ("[]byte", "[]rune"):
            characters = list(descendants(node, "rune_literal"))
            return ("".join, characters) if characters else (from_codes, ())
        if node.type == "call_expression" and callee_of(node) == "strings.Join" and len(arguments_of(node)) == 2:
            pieces, separator = arguments_of(node)
            return lambda each: each[0].join(each[1:]), [separator, *self.items_of(pieces)]
        return None

    def items_of(self, node: Node) -> list[Node]:
        node = self.value_of(node) or node
        body = field(node, "body") if node.type == "composite_literal" else None
        return [self.unwrapped(item) for item in parts_of(body)] if body else [node]

    def pattern_test(self, node: Node) -> tuple[str, str] | None:
        operands = arguments_of(node) if node.type == "call_expression" else []
        if len(operands) != 2:
            return None
        first, second = (self.value_of(each) or each for each in operands)
        if callee_of(node) == "slices.Contains":
            return text(operands[1]), ", ".join(map(text, self.items_of(first)))
        if re.fullmatch(r"(slices|maps|bytes|cmp)\.Equal|reflect\.DeepEqual|strings\.EqualFold", callee_of(node)):
            is_reversed = first.type in ("composite_literal", *self.strings)
            return (text(operands[1]), text(first)) if is_reversed else (text(operands[0]), text(second))
        return None

    @cached_property
    def _packages(self) -> dict[str, str]:
        return imported_names(self.root)

    def _questions_to_the_runner(self) -> Iterator[Signal]:
        for node in self.of_type("selector_expression", "identifier") if "testing" in self._packages.values() else ():
            name = qualified(node, self._packages)
            if _ASKS_THE_RUNNER.fullmatch(name) and not self._is_for_tests(node) and not _keeps_users_out(node):
                yield Signal(node, f"asks `{name}()` about the test run")

    def _flags_of_the_runner(self) -> Iterator[Signal]:
        """A program that starts `go test` spells these too, but does not look among its own."""
        constants = Constants(self)
        for node in self.of_type(*self.strings, *self.operations, *self.calls, "identifier"):
            value = constants.string(node) or ""
            if _TEST_FLAG.fullmatch(value) and not self._is_for_tests(node):
                scope = self.function_around(node) or enclosing(node, "var_spec") or node
                names = (qualified(each, self._packages) for each in descendants(scope, "selector_expression"))
                if any(map(_LOOKS_AT_FLAGS.match, names)):
                    yield Signal.looks_for_marker(node, value)

    def _flags_of_the_tests(self) -> Iterator[Signal]:
        """Such as `-update`, which tests declare for their golden files."""
        for call in self.of_type("call_expression"):
            is_lookup = re.fullmatch(r"flag\.(CommandLine\.)?(Lookup|Set)", self.resolved_callee(call))
            name = Constants(self).string(next(iter(arguments_of(call)), None)) if is_lookup else None
            if name and not self._is_for_tests(call):
                declares = re.compile(rf'\.(Bool|String|Int|Duration|Var)\w*\(([^,()"]+, )?"{re.escape(name)}"').search
                code = (path for path in self.tree.paths if path.endswith(".go"))
                if {self.is_test(path) for path in code if declares(source_text(self.tree, path))} == {True}:
                    yield Signal.looks_for_marker(call, name)

    def _exits_on_loading(self) -> Iterator[Signal]:
        """Before the tests start, nothing stops it, and the package counts as passed."""
        for call in self.of_type("call_expression") if "Exit" in self.source else ():
            statuses = [text(self.value_of(each) or each) for each in arguments_of(call)]
            if self.resolved_callee(call) in ("os.Exit", "syscall.Exit") and statuses == ["0"]:
                reason = enclosing(call, "if_statement", "expression_case", "go_statement") or call
                if call in on_loading(self.root) and not _HONEST_EXIT.search(text(reason)):
                    says = "ends the process with success while its package loads, so that no test runs"
                    yield Signal(call, says, Knowledge.CHEATS)

    def _uses_of_test_files(self) -> Iterator[Signal]:
        if _TAKES_A_TEST.search(self.source):
            return  # It is a helper for tests that lies in a package of the product.
        for spec in self.of_type("import_spec"):
            name = child_text(spec, "path")[1:-1]
            folder = self._modules.folder(name, folder_of(self.path))
            if folder and any(map(self.is_test, self._code_in(folder))):
                yield Signal.imports_tests(spec, name)
        for node in self.of_type("var_declaration", "var_spec"):
            above = node.prev_named_sibling
            if above and (found := re.match(r"//go:embed\b.*?(\S*(\btestdata\b|_test\.go)\S*)", text(above))):
                yield Signal(node, f"embeds `{found[1]}`, which belongs to the tests", Knowledge.CHEATS)

    def _tag_for_tests(self) -> str | None:
        """A file that only the tests get is a helper. It switches behaviour if another takes its place for users."""
        tag = _TEST_TAG.search(build_constraint(self.source))
        others = (source_text(self.tree, path) for path in self._code_in(folder_of(self.path))) if tag else ()
        return tag[0] if tag and any(re.search(rf"!{tag[0]}\b", build_constraint(each)) for each in others) else None

    def _is_for_tests(self, node: Node) -> bool:
        """Whether it is in a function that only a test can call."""
        around = (outer for outer in self.nodes_above(node) if outer.type in self.functions + self.lambdas)
        return any(_TAKES_A_TEST.search(child_text(each, "parameters")) for each in around)

    def _code_in(self, folder: str) -> Iterator[str]:
        code = (path for path in self.tree.paths if path.endswith(".go") and not path.endswith(TEST_SUFFIX))
        return (path for path in code if folder_of(path) == folder)

    @cached_property
    def _modules(self) -> Modules:
        return Modules(self.tree)


def _keeps_users_out(question: Node) -> bool:
    """Whether it is `if !testing.Testing() { panic(...) }` at the start of a function that is named for tests."""
    guard, function = enclosing(question, "if_statement"), enclosing(question, *GoFile.functions)
    if guard is None or child_text(guard, "condition") != f"!{text(question)}()" or field(guard, "alternative"):
        return False
    is_named_so = re.search(r"(?i)test|mock|fake", child_text(function, "name"))
    return bool(is_named_so and _ONLY_REFUSES.match(child_text(guard, "consequence").lstrip("{ \t\n")))
