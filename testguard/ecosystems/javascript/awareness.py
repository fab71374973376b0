"""How JavaScript and TypeScript code can know about the tests."""

import re
from collections.abc import Iterator
from operator import itemgetter
from typing import ClassVar

from tree_sitter import Node

from testguard.adapters.ecosystem import Part
from testguard.adapters.product_file import Folding, ProductFile, Signal, arguments_of, callee_of
from testguard.adapters.signs import Signs, Words
from testguard.awareness.constants import from_base64, from_codes
from testguard.awareness.pool import words
from testguard.awareness.probes import TEST_VARIABLE
from testguard.model.paths import folder_of
from testguard.source.nodes import child_text, string_value, text

SIGNS = Signs(
    file=Part(f"{__name__}:JavaScriptFile"),
    words=Words(
        markers=r"VITEST(_\w*)?|JEST_\w*|TEST_(WORKER|PARALLEL)_INDEX|PW_TEST\w*|PLAYWRIGHT_TEST\w*"
        r"|NODE_TEST_(CONTEXT|WORKER_ID)|MOCHA_\w+|__vitest_\w+|\$\$jest-[\w-]+|_isMockFunction",
        tools="jest|vitest|jasmine|mocha",
        environment=r"process\.env|import\.meta\.env",
        call_stack=r"\.stack\b",
        loaded_modules=r"require\.(cache|main)|module\.parent",
        command_line=r"execArgv|process\.argv\[1\]",
        lookups=r"globalThis|global\b|require[(.]|import\(|constructor\.name|userAgent|Symbol\.for",
        reads=r"require\(",
        own_folder=r"__dirname|import\.meta",
        flag_keywords="export (const |static )?|const ",
        exits=r"(\w+\.)?process\.(exit|reallyExit)",
        clean_exits=r"process\.(exitCode=0|(exit|reallyExit)=.*)",
        at_exit=r"[\"'](exit|beforeExit|uncaughtException|unhandledRejection)[\"']",
        main_guard=r"require\.main",
        programs=r"\b(commander|yargs|cac|citty)\b",
        equal="equals|isEqual|asymmetricMatch",
        is_instance=r"\w+instanceof\w+",
        type_tests="instanceof|null|this ==",
        fields=r"this\.\w+\s*=[^=]|^\s+\w+: \w",
        containers=r"new Set(<.*>)?|Object\.freeze|JSON\.stringify",
        mappings="new Map(<.*>)?",
        conversions=r"JSON\.stringify|String|Number|Boolean|toString|join|toLowerCase|trim",
        test_start=r"(it|test)[.(]",
        tool_imports=r".* from .(vitest|@jest/|@playwright/test|node:test|mocha|chai)",
    ),
    string_functions={
        r"(.*\.)?atob": from_base64,
        r"Buffer\.from": lambda each: bytes.fromhex(each[0]).decode() if each[1:] == ["hex"] else from_base64(each),
        r"String\.fromCharCode": from_codes,
        "String": itemgetter(0),
    },
    tool_manifests={
        "package.json": r'"(peerD|d)ependencies"\s*:\s*\{[^}]*"'
        r'(@?(jest|vitest|playwright)[^"]*|mocha|chai|sinon|expect)"'
        r'|\A\{\s*"name": "[^"]*\b(jest|vitest|mocha|chai)\b'
    },
    common_files=frozenset({"package.json", "index.js", "index.ts"}),
    skipped=(".d.ts", ".min.js"),
)

_TOOLS = (
    r"(vitest|@vitest|@jest|jest(-(circus|mock|matcher-utils))?|expect|chai|mocha|sinon|@playwright/test|node:test)"
    r"(/.*)?"
)
_GLOBALS = {"jest", "vi", "vitest", "expect", "describe", "it", "test", "beforeEach", "afterEach", "jasmine"}
_GLOBALS |= {"mocha", "specify", "xit", "xdescribe", "suiteSetup"}
_GLOBAL_OBJECT = r"(?m)^(globalThis|global|window|self)(as\w+.*)?$"
_MOCK_MEMBER = r"mock|isSinonProxy|getMock(Name|Implementation)|mock(Clear|Reset|Implementation|(Return|Resolved)Value)"
_MEMBERS = ("member_expression", "subscript_expression")


class JavaScriptFile(ProductFile):
    functions = ("function_declaration", "method_definition")
    lambdas = ("arrow_function", "function_expression")
    classes = ("class_declaration",)
    blocks = ("statement_block", "class_body", "module", "program")
    imports = ("import_statement", "export_clause")
    bindings: ClassVar = {"variable_declarator": ("name", "value")}
    destructuring = ("object_pattern",)
    calls = ("call_expression",)
    conditionals = ("if_statement", "ternary_expression")
    arms = ("switch_case",)
    numbers = ("number",)
    strings = ("string", "template_string", "regex")
    interpolations = ("template_substitution",)
    lists = rows = ("array",)
    names = ("identifier", "property_identifier")
    keys = ("property_identifier",)

    def signals(self) -> Iterator[Signal]:
        yield from self._imports()
        for node in self.of_type(*_MEMBERS, "binary_expression", "unary_expression", "object_pattern"):
            yield from (
                Signal.looks_for_marker(node, name) for owner, name in self._lookups(node) if _is_marker(owner, name)
            )

    def is_inline_test(self, node: Node) -> bool:
        """Vitest's in-source tests. With an `else`, or in a function, the same condition changes the product."""
        if node.type != "if_statement" or node.parent != self.root or node.child_by_field_name("alternative"):
            return False
        return self.compact(node).startswith("ifimport.meta.vitest{") and "expect" in text(node)

    def folding(self, node: Node) -> Folding | None:
        """A regular expression stands for the text that it looks for."""
        return (lambda _: re.sub(r"\\b|[\\^$]", "", child_text(node, "pattern")), ()) if node.type == "regex" else None

    def _imports(self) -> Iterator[Signal]:
        from testguard.ecosystems.javascript.harness.values import resolve

        for node in self.of_type("import_statement", "export_statement", "call_expression"):
            source = node.child_by_field_name("source")
            if node.type == "call_expression" and callee_of(node) in ("require", "import"):
                source = next(iter(arguments_of(node)), None)
            if source is None or source.type != "string" or re.match(r"(im|ex)port type\b", text(node)):
                continue
            name = string_value(source)
            if re.fullmatch(_TOOLS, name):
                yield Signal.uses_tool(node, name)
            elif name.startswith(".") and self.is_test(resolve(self.tree, folder_of(self.path), name) or ""):
                yield Signal.imports_tests(node, name)

    def _lookups(self, node: Node) -> Iterator[tuple[str, str]]:
        """Yield the object and the name of each property that a node looks up. A free name is one of `globalThis`."""
        parts = node.named_children or [node]
        first, last, operator = parts[0], parts[-1], child_text(node, "operator")
        if node.type == "object_pattern" and node.parent and (value := node.parent.child_by_field_name("value")):
            yield from ((self.expanded(value), child_text(part, "key") or text(part)) for part in node.named_children)
        elif operator == "in" and first.type == "string":
            yield self.expanded(last), string_value(first)
        elif node.type in _MEMBERS:
            name = string_value(last) if last.type == "string" else text(last)
            # Spelling out the object is slow, and most names are of no interest.
            if name in _GLOBALS or re.fullmatch(f"{_MOCK_MEMBER}|{words().markers}|{TEST_VARIABLE.pattern}", name):
                yield self.expanded(first), name
        is_used = operator == "typeof" or (node.type == "member_expression" and text(first) in ("jest", "vi", "expect"))
        is_name = is_used and first.type == "identifier"
        if is_name and _is_marker("globalThis", text(first)) and not self._declares(text(first)):
            yield "globalThis", text(first)

    def _declares(self, name: str) -> bool:
        parameter = rf"[(,{{]\s*{name}\s*[?:,)}}=]|\b{name}\s*=>"
        return self.assigns(name) or bool(
            re.search(rf"{parameter}|\b(function|import|const|let) {name}\b", self.source)
        )


def _is_marker(owner: str, name: str) -> bool:
    in_environment = re.search(r"\benv\b", owner)
    # `mock` is also a common option, so it counts only on the member of something that holds no settings.
    is_function = "." in owner and not re.search(r"(?i)opt|conf|setting|arg|env|param|prop|flag|this\.?$", owner)
    return bool(
        (re.fullmatch(words().markers, name) and (in_environment or name.startswith("_")))
        or (TEST_VARIABLE.fullmatch(name) and in_environment)
        or (name in _GLOBALS and re.search(_GLOBAL_OBJECT, owner))
        or (owner, name) == ("import.meta", "vitest")
        or (re.fullmatch(_MOCK_MEMBER, name) and (name != "mock" or is_function))
    )
