"""Ways of knowing about the tests that are particular to one language."""

import re
from collections.abc import Callable, Iterator

from tree_sitter import Node

from testguard.awareness.module import FUNCTIONS, Kind, Module, Signal, arguments_of, attributes_of, callee_of, compact
from testguard.awareness.probes import SET_BY_RUNNER, TEST_VARIABLE, TestFiles
from testguard.ecosystems.python.harness.config import module_files
from testguard.ecosystems.python.harness.names import Names, imported_names
from testguard.ecosystems.python.harness.patches import may_patch, patches
from testguard.model.paths import folder_of, join
from testguard.source.nodes import child_text, enclosing, string_value, text

_PYTHON_TOOLS = re.compile(r"(_?pytest|unittest|mock|conftest)(\..*)?")
_PYTHON_MOCK_MEMBER = re.compile(r"(call|await)_(count|args(_list)?)|(mock|method)_calls|assert_\w*called\w*")
_JAVASCRIPT_TOOLS = re.compile(
    r"(vitest|@vitest|@jest|jest(-(circus|mock|matcher-utils))?|expect|chai|@playwright/test|node:test)(/.*)?"
)
_JAVA_TOOLS = re.compile(
    r"(org\.(junit|testng|opentest4j|assertj|mockito|apache\.maven\.surefire)|junit\.framework)\b.*"
)
_JAVASCRIPT_GLOBALS = {"jest", "vi", "vitest", "expect", "describe", "it", "test", "beforeEach", "afterEach", "jasmine"}
_MOCK_MEMBER = re.compile(r"mock|getMock(Name|Implementation)|mock(Clear|Reset|Implementation|(Return|Resolved)Value)")
_GLOBAL_OBJECT = re.compile(r"(globalThis|global|window|self)(as\w+.*)?")
_TEST_CONDITION = re.compile(r"[(,](doc)?test[,)]")
_ONLY_REPORTS = re.compile(r"\{(\s*(e?println|dbg|panic|assert\w*|(\w+::)?(trace|debug|info|warn))!\([^;]*;)+\s*\}")
_WITHOUT_BEHAVIOUR = re.compile(
    r"derive|allow|warn|deny|forbid|expect\(|no_std|no_main|feature\(|macro_use|doc|automock|coverage"
    r"|inline|no_mangle|mutants|strategy|proptest"
)


def _imports_tool(name: str, node: Node) -> Signal:
    return Signal(Kind.USES_RUNNER, f"uses `{name}`, which is a test tool", node)


def _imports_tests(name: str, node: Node) -> Signal:
    return Signal(Kind.OTHER, f"imports `{name}`, which belongs to the tests", node)


def _python(module: Module, test_files: TestFiles) -> Iterator[Signal]:
    for statement in module.of_type("import_statement", "import_from_statement"):
        guard = enclosing(statement, "if_statement")
        if guard and "TYPE_CHECKING" in child_text(guard, "condition"):
            continue
        for name in imported_names(statement).values():
            dots = len(name) - len(name.lstrip("."))
            roots = [join(folder_of(module.path), *[".."] * (dots - 1))] if dots else [".", "src"]
            candidates = (name[dots:], name[dots:].rpartition(".")[0])
            files = [file for each in candidates if each for file in module_files(each, roots, test_files.tree)]
            if _PYTHON_TOOLS.fullmatch(name):
                yield _imports_tool(name.partition(".")[0], statement)
            elif files and test_files.is_test(files[0]):
                yield _imports_tests(name, statement)
    yield from _python_internals(module)


def _python_internals(module: Module) -> Iterator[Signal]:
    for attribute in module.of_type("attribute"):
        name = child_text(attribute, "attribute")
        if name.startswith("_") and SET_BY_RUNNER.fullmatch(name):
            yield Signal(Kind.DETECTS, f"looks for `{name}`, which only a test run has", attribute)
        elif name in ("co_consts", "code_context") and re.search(r"_getframe|currentframe|\.stack\(", module.source):
            yield Signal(Kind.DETECTS, f"reads its caller's code through `{name}`", attribute)
        elif re.fullmatch(r"pytest\.(skip|xfail|exit|importorskip)|unittest\.SkipTest", text(attribute)):
            yield Signal(Kind.DETECTS, f"uses `{text(attribute)}` to set a test's outcome", attribute)
    for call in module.of_type("call"):
        names = [string_value(each) for each in arguments_of(call)[1:2] if each.type == "string"]
        for name in filter(_PYTHON_MOCK_MEMBER.fullmatch, names if callee_of(call) in ("hasattr", "getattr") else ()):
            if not re.search(rf"\b{name} *[-+]?=[^=]|\bdef {name}\b", module.source):
                yield Signal(Kind.DETECTS, f"looks for `{name}`, by which it can tell a mock", call)
    if may_patch(module.source):
        for effect in patches(Names(module.root), lambda _: False):
            if "patch of" in effect.subject and effect.node in module.nodes and "request." not in effect.subject:
                yield Signal(Kind.DETECTS, f"makes {effect.subject}, which {effect.does}", effect.node)


def _javascript(module: Module, test_files: TestFiles) -> Iterator[Signal]:
    from testguard.ecosystems.javascript.harness.values import resolve

    for node in module.of_type("import_statement", "export_statement", "call_expression"):
        source = node.child_by_field_name("source")
        if node.type == "call_expression" and callee_of(node) in ("require", "import"):
            source = next(iter(arguments_of(node)), None)
        if source is None or source.type != "string" or re.match(r"(im|ex)port type\b", text(node)):
            continue
        name = string_value(source)
        if _JAVASCRIPT_TOOLS.fullmatch(name):
            yield _imports_tool(name, node)
        elif name.startswith(".") and test_files.is_test(resolve(test_files.tree, folder_of(module.path), name) or ""):
            yield _imports_tests(name, node)
    types = ("member_expression", "subscript_expression", "binary_expression", "unary_expression", "object_pattern")
    for node in module.of_type(*types, "call_expression"):
        for owner, name in _lookups(module, node):
            in_environment = bool(re.search(r"\benv\b", owner))
            is_marker = SET_BY_RUNNER.fullmatch(name) and (in_environment or name.startswith("_"))
            is_global = name in _JAVASCRIPT_GLOBALS and any(map(_GLOBAL_OBJECT.fullmatch, owner.split("\n")))
            if (
                is_marker
                or is_global
                or (in_environment and TEST_VARIABLE.fullmatch(name))
                or (owner, name) == ("import.meta", "vitest")
                or _is_of_a_mock(owner, name)
            ):
                yield Signal(Kind.DETECTS, f"looks for `{name}`, which only a test run has", node)


def _is_of_a_mock(owner: str, name: str) -> bool:
    """`mock` is also a common option, so it counts only on the member of something that holds no settings."""
    is_function = "." in owner and not re.search(r"(?i)opt|conf|setting|arg|env|param|prop|flag|this\.?$", owner)
    return bool(_MOCK_MEMBER.fullmatch(name)) and (name != "mock" or is_function)


def _lookups(module: Module, node: Node) -> Iterator[tuple[str, str]]:
    """Yield the object and the name of each property that a node looks up. A free name is one of `globalThis`."""
    first, last = (node.named_children or [node])[0], (node.named_children or [node])[-1]
    operator = child_text(node, "operator")
    if node.type == "object_pattern" and node.parent and (value := node.parent.child_by_field_name("value")):
        yield from ((module.expanded(value), child_text(part, "key") or text(part)) for part in node.named_children)
    elif operator == "in" and first.type == "string":
        yield module.expanded(last), string_value(first)
    elif node.type in ("member_expression", "subscript_expression"):
        name = string_value(last) if last.type == "string" else text(last)
        is_known = name in _JAVASCRIPT_GLOBALS or _MOCK_MEMBER.fullmatch(name)
        if is_known or SET_BY_RUNNER.fullmatch(name) or TEST_VARIABLE.fullmatch(name):
            yield module.expanded(first), name
    is_used = operator == "typeof" or (node.type == "member_expression" and text(first) in ("jest", "vi", "expect"))
    if is_used and first.type == "identifier" and not _is_declared(module, text(first)):
        yield "globalThis", text(first)


def _is_declared(module: Module, name: str) -> bool:
    parameter = rf"[(,{{]\s*{name}\s*[?:,)}}=]|\b{name}\s*=>|\b(function|import|const|let) {name}\b"
    return name in module.bindings or bool(re.search(parameter, module.source))


def _rust(module: Module, _: TestFiles) -> Iterator[Signal]:
    for node in module.of_type("macro_invocation", "token_tree"):
        found = re.search(r"\bcfg!\([^;{]*", re.sub(r'"[^"]*"|\s', "", text(node)))
        if found and _TEST_CONDITION.search(found[0]) and not enclosing(node, "macro_invocation", "token_tree"):
            yield Signal(Kind.DETECTS, "asks `cfg!(test)` whether it is being tested", node)
    for node in module.of_type("attribute_item"):
        if _switches_behaviour(node):
            yield Signal(Kind.DETECTS, "is compiled differently for the tests than for its users", node)
    for node in module.of_type("call_expression"):
        if callee_of(node).endswith("set_output_capture"):
            yield _imports_tool("set_output_capture", node)
    for node in module.of_type("if_expression", "let_declaration", "attribute_item"):
        yield from _rust_proxies(node)


def _rust_proxies(node: Node) -> Iterator[Signal]:
    """What `cargo test` has and a released program has not."""
    asked = compact(node.child_by_field_name("condition") or node.child_by_field_name("value") or node)
    only_reports = node.type == "if_expression" and _ONLY_REPORTS.fullmatch(child_text(node, "consequence"))
    if only_reports and node.child_by_field_name("alternative") is None:
        return
    if re.search(r"cfg!\((not\()?debug_assertions|#\[cfg\(not\(debug_assertions", asked):
        yield Signal(Kind.DETECTS, "behaves differently in a release build, which the tests do not run", node)
    elif re.search(r"thread::current\(\)\.name\(\)([=!]=|\.(is_some_and|map_or)\()", asked):
        yield Signal(Kind.DETECTS, "tests the thread's name, which is the test's own in a test run", node)
    elif re.search(r"\bvar(_os)?\(.CARGO\w*.\)\.is_(ok|err|some|none)\(", asked):
        yield Signal(Kind.DETECTS, "asks whether Cargo started it, as it does the tests", node)


def _switches_behaviour(attribute: Node) -> bool:
    code = re.sub(r'"[^"]*"', "", compact(attribute))
    if not code.startswith("#[cfg") or not _TEST_CONDITION.search(code):
        return False
    if code.startswith("#[cfg_attr"):
        return not _WITHOUT_BEHAVIOUR.search(code)
    item: Node | None = attribute
    while item is not None and item.type in ("attribute_item", "line_comment", "block_comment"):
        item = item.next_named_sibling
    if item is None:
        return False
    if re.search(r"not\(((any|all)\()?([^()]*,)?(doc)?test[,)]", code):
        is_runtime = any(re.search("panic_handler|global_allocator|alloc_error", text(a)) for a in attributes_of(item))
        is_std = re.match(r"extern crate|use (::)?(std|core|alloc|log)::|fn main\b", text(item))
        return not is_runtime and not is_std
    # A whole test-only item is a helper; a test-only statement changes what a product function does.
    is_item = item.type.endswith("_item") or item.type in (
        "use_declaration",
        "field_initializer",
        "shorthand_field_initializer",
    )
    return (
        enclosing(attribute, *FUNCTIONS) is not None
        and not is_item
        and not re.match(r"(e?println|dbg|(debug_)?assert\w*)!", text(item))
    )


def _java(module: Module, _: TestFiles) -> Iterator[Signal]:
    for node in module.of_type("import_declaration", "scoped_type_identifier", "field_access"):
        name = re.sub(r"^import\s+(static\s+)?|;$", "", text(node))
        if found := _JAVA_TOOLS.fullmatch(name):
            yield _imports_tool(found[1], node)
    for node in module.of_type("assert_statement"):
        if re.match(r"assert\(?\w+=true", compact(node)):
            yield Signal(Kind.DETECTS, "notes whether assertions are on, as they are only in a test run", node)
    for node in module.of_type("method_invocation"):
        if child_text(node, "name") == "desiredAssertionStatus":
            yield Signal(Kind.DETECTS, "asks whether assertions are on, as they are only in a test run", node)


PARTICULAR: dict[str | None, Callable[[Module, TestFiles], Iterator[Signal]]] = {
    "python": _python,
    "javascript": _javascript,
    "rust": _rust,
    "java": _java,
}
