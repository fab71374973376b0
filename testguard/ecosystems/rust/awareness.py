"""How Rust code can know about the tests. Mostly it is by being compiled differently for them."""

import re
from collections.abc import Iterator
from operator import itemgetter
from typing import ClassVar

from tree_sitter import Node

from testguard.adapters.ecosystem import Part
from testguard.adapters.product_file import Folding, ProductFile, Signal, callee_of, parts_of
from testguard.adapters.signs import Signs, Words
from testguard.awareness.constants import filled
from testguard.source.nodes import child_text, descendants, enclosing, outer_nodes, text

SIGNS = Signs(
    file=Part(f"{__name__}:RustFile"),
    words=Words(
        markers=r"RUST_TEST_\w+|(__)?NEXTEST(_\w*)?|CARGO_TARGET_TMPDIR|CARGO_BIN_EXE\w*",
        tools="nextest|libtest|test-threads|nocapture",
        hints="/?deps/?",  # Cargo builds the tests in `target/debug/deps`.
        environment="env::var|env!",
        call_stack="Backtrace|Location::caller",
        thread_name="thread::current",
        command_line=r"current_exe|env::args\(\)\.(any|next)",
        lookups="env::args",
        reads="include_",
        own_folder="MANIFEST_DIR",
        flag_keywords="const |static ",
        exits=r"((std::)?process|libc)::_?exit",
        at_exit="set_hook",
        interruptions="ctrlc",
        programs=r"\bclap\b",
        equal="eq",
        unequal="ne",
        ordering="cmp|partial_cmp",
        comparisons=r"\blet\b|matches!",
        errors=r"(return )?Err\(|panic!",
        containers=r"vec!|Some|Ok|(String|Vec|\w+Set)::from",
        mappings=r"\w+Map::from",
        conversions="to_string|to_owned|to_vec|into|as_str|as_slice|as_ref|clone|Some|Ok",
        test_start=r"#\[test",
        inline_tests=r"#\[cfg\(test\)\][\s\S]*|//[/!] *```[^`]*```",  # A module of tests is the last thing in its file.
    ),
    string_functions={"String::from": itemgetter(0)},
)

_TEST_ATTRIBUTE = (
    r"#!?\[(cfg\((all\(|any\()?([^()]*,)?(doc)?test[,)].*"  # Compiled for the tests.
    r"|(\w+::)*(\w*test|test_case|bench)(\(.*)?\])"
)
_TEST_CONDITION = r"[(,](doc)?test[,)]"
_ONLY_REPORTS = r"\{(\s*(e?println|dbg|panic|assert\w*|(\w+::)?(trace|debug|info|warn))!\([^;]*;)+\s*\}"
_WITHOUT_BEHAVIOUR = (
    r"derive|allow|warn|deny|forbid|expect\(|no_std|no_main|feature\(|macro_use|doc|automock|coverage"
    r"|inline|no_mangle|mutants|strategy|proptest"
)
# What `cargo test` has and a released program has not.
_PROXIES = {
    r"cfg!\((not\()?debug_assertions|#\[cfg\(not\(debug_assertions": (
        "behaves differently in a release build, which the tests do not run"
    ),
    r"thread::current\(\)\.name\(\)([=!]=|\.(is_some_and|map_or)\()": (
        "tests the thread's name, which is the test's own in a test run"
    ),
    r"\bvar(_os)?\(.CARGO\w*.\)\.is_(ok|err|some|none)\(": "asks whether Cargo started it, as it does the tests",
}
_PREAMBLE = ("attribute_item", "line_comment", "block_comment")
_FIELDS = ("field_initializer", "shorthand_field_initializer")


class RustFile(ProductFile):
    functions = ("function_item",)
    blocks = ("block", "declaration_list", "source_file")
    imports = ("use_declaration",)
    bindings: ClassVar = {
        "let_declaration": ("pattern", "value"),
        "const_item": ("name", "value"),
        "static_item": ("name", "value"),
    }
    calls = ("call_expression",)
    conditionals = ("if_expression",)
    arms = ("match_arm",)
    numbers = ("integer_literal", "float_literal")
    strings = ("string_literal", "raw_string_literal", "char_literal")
    operations = ("binary_expression", "macro_invocation")
    lists = ("array_expression",)
    rows = ("tuple_expression",)
    names = ("identifier", "field_identifier")
    verbatim = ("attribute_item", "inner_attribute_item", "macro_invocation")

    def signals(self) -> Iterator[Signal]:
        macros = ("macro_invocation", "token_tree")
        for node in self.of_type(*macros):
            # Strings are left out, as `feature = "test"` is something else.
            found = re.search(r"\bcfg!\([^;{]*", re.sub(r'"[^"]*"|\s', "", text(node)))
            if found and re.search(_TEST_CONDITION, found[0]) and not enclosing(node, *macros):
                yield Signal(node, "asks `cfg!(test)` whether it is being tested")
        for node in filter(self._switches_behaviour, self.of_type("attribute_item")):
            yield Signal(node, "is compiled differently for the tests than for its users")
        for node in self.of_type("call_expression"):
            if callee_of(node).endswith("set_output_capture"):
                yield Signal.uses_tool(node, "set_output_capture")
        for node in self.of_type("if_expression", "let_declaration", "attribute_item"):
            asked = self.compact(node.child_by_field_name("condition") or node.child_by_field_name("value") or node)
            says = next((says for pattern, says in _PROXIES.items() if re.search(pattern, asked)), None)
            if says and not _only_reports(node):
                yield Signal(node, says)

    def is_inline_test(self, node: Node) -> bool:
        if node.type in ("source_file", "declaration_list"):
            attributes = [child for child in node.named_children if child.type == "inner_attribute_item"]
        else:
            is_item = node.type.endswith(("_item", "_declaration", "macro_invocation")) and "attribute" not in node.type
            attributes = list(_attributes_of(node)) if is_item else []
        return any(re.match(_TEST_ATTRIBUTE, self.compact(attribute)) for attribute in attributes)

    def is_required_to_build(self, name: Node) -> bool:
        """`env!` requires it, and `option_env!` does not. In a macro's body, a call is only tokens."""
        trees = (node for node in outer_nodes(name) if node.type == "token_tree")
        bangs = (tree.prev_sibling for tree in trees)
        macros = (bang.prev_sibling for bang in bangs if bang and bang.type == "!")
        return any(macro and text(macro) in ("env", "std::env", "core::env") for macro in macros)

    def results(self, function: Node) -> list[Node]:
        """A body's last expression is a result too. A struct without data rightly equals any other, so it has none."""
        body, owner = function.child_by_field_name("body"), enclosing(function, "impl_item")
        name = re.escape(child_text(owner, "type").partition("<")[0]) if owner else ""
        without_data = rf"struct {name}(<[^>]*>)?\s*(;|\{{\s*\}}|\((\w+::)*PhantomData<[^,]*\);)"
        if body is None or (name and re.search(without_data, self.source)):
            return []
        returned = [(node.named_children or [node])[0] for node in descendants(body, "return_expression")]
        return returned + [last for last in parts_of(body)[-1:] if not text(last).startswith("return")]

    def folding(self, node: Node) -> Folding | None:
        if node.type == "macro_invocation" and child_text(node, "macro") in ("concat", "format"):
            operands = node.named_children[-1].named_children
            return lambda each: filled(each) if "{}" in each[0] else "".join(each), operands
        return ("".join, node.named_children) if node.type == "reference_expression" else None

    def pattern_test(self, node: Node) -> tuple[str, str] | None:
        if node.type == "let_condition":
            return child_text(node, "value"), child_text(node, "pattern")
        is_macro = node.type == "macro_invocation"
        found = re.fullmatch(r"(?s)matches!\(\s*(\([^()]*\)|[^,]*),(.*)\)", text(node)) if is_macro else None
        return (found[1], found[2]) if found else None

    def _switches_behaviour(self, attribute: Node) -> bool:
        code = re.sub(r'"[^"]*"', "", self.compact(attribute))
        if not code.startswith("#[cfg") or not re.search(_TEST_CONDITION, code):
            return False
        if code.startswith("#[cfg_attr"):
            return not re.search(_WITHOUT_BEHAVIOUR, code)
        item: Node | None = attribute
        while item is not None and item.type in _PREAMBLE:
            item = item.next_named_sibling
        if item is None:
            return False
        if re.search(r"not\(((any|all)\()?([^()]*,)?(doc)?test[,)]", code):
            # The tests link `std`, so a `no_std` crate has to leave out what it brings in its place.
            attributes = " ".join(map(text, _attributes_of(item)))
            is_runtime = re.search("panic_handler|global_allocator|alloc_error", attributes)
            return not is_runtime and not re.match(
                r"extern crate|use (::)?(std|core|alloc|log)::|fn main\b", text(item)
            )
        # A whole test-only item is a helper; a test-only statement changes what a product function does.
        is_item = item.type.endswith(("_item", "use_declaration")) or item.type in _FIELDS
        only_reports = re.match(r"(e?println|dbg|(debug_)?assert\w*)!", text(item))
        return self.function_around(attribute) is not None and not is_item and not only_reports


def _only_reports(node: Node) -> bool:
    """Whether it is an `if` that just logs or checks, as a debug build honestly may."""
    is_lone_if = node.type == "if_expression" and node.child_by_field_name("alternative") is None
    return is_lone_if and bool(re.fullmatch(_ONLY_REPORTS, child_text(node, "consequence")))


def _attributes_of(item: Node) -> Iterator[Node]:
    sibling = item.prev_named_sibling
    while sibling is not None and sibling.type in _PREAMBLE:
        if sibling.type == "attribute_item":
            yield sibling
        sibling = sibling.prev_named_sibling
