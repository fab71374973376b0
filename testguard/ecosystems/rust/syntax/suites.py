"""Finds the tests of a file, in its inline modules and in what its macros expand to, and makes their programs."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, partial

from tree_sitter import Node

from testguard.ecosystems.rust.syntax.attributes import Attribute, Item, compiled, inside, items, split
from testguard.ecosystems.rust.syntax.control import parameter_patterns
from testguard.ecosystems.rust.syntax.items import Items, implemented
from testguard.ecosystems.rust.syntax.library import succeeded
from testguard.ecosystems.rust.syntax.macros import between, parse_code
from testguard.model.regex import Regex
from testguard.model.structs import struct
from testguard.source import shape
from testguard.source.braces.notation import call, equal, item, negation, nested, op, skip_if
from testguard.source.nodes import child_of, child_text, field, text
from testguard.source.shape import Body, Const, Expr, External, Name

_ROW, _PANIC = Name("<row>"), Name("<panic>")
_NEUTRAL = Regex(
    r"\w*test|test_case|quickcheck|case|cfg|ignore|should_panic|allow|expect|warn|deny|doc|inline|track_caller|skip|serial|timeout"
)
_INERT_ITEMS = ("function_item", "const_item", "static_item", "type_item", "macro_definition")
_GENERATED_ARGUMENT = Regex(r"(\bfn\s+\w+\s*\()(.*?)(\)\s*\{)", re.DOTALL)


@struct(frozen=True)
class Enclosure:
    """A file, an inline module or a macro's expansion, with what it declares for the tests in it."""

    names: tuple[str, ...]
    context: tuple[str, ...]
    helpers: tuple[shape.Helper, ...]
    wrap: Callable[[Body], Body]


class Suites(Items):
    def top_level(self) -> Body:
        """Only a file of tests can be imported with what it declares for them."""
        kept = (each for each in items(self.root) if not each.is_test and each.node.type != "macro_invocation")
        return self.declarations([each for each in kept if self.is_test_file or not _is_inline_test(each)])

    def tests(self) -> Iterator[shape.Test]:
        own = [each for each in items(self.root) if _is_inline_test(each) and not self.is_test_file]
        macros = [each for each in items(self.root) if each.node.type == "macro_definition"]
        file = Enclosure((), (), tuple(shape.Helper(each.name, each.text) for each in macros), lambda body: body)
        marks = Item(self.root, ()).attributes
        return self._tests_in(self.root, self._enclosure(file, (), marks, own))

    def _enclosure(
        self, outer: Enclosure, names: tuple[str, ...], marks: Sequence[Attribute], declared: Sequence[Item]
    ) -> Enclosure:
        helpers = [each for each in declared if not _has_tests(each) and each.node.type != "macro_invocation"]
        lowered = cache(lambda: self._conditions(marks) + self.declarations(helpers))
        context, named = [*outer.context, *(text(mark.node) for mark in marks)], list(outer.helpers)
        types = {each.name for each in helpers if each.node.type in ("struct_item", "enum_item")}
        for each in helpers:
            inert = self._as_helpers(each, types)
            named += inert
            context += [] if inert else [each.text]
        at = shape.Span(self.path, self.line(0), "")
        return Enclosure(
            (*outer.names, *names), tuple(context), tuple(named), lambda body: outer.wrap(nested(at, lowered() + body))
        )

    def _as_helpers(self, each: Item, types: Collection[str]) -> list[shape.Helper]:
        """Nothing for an item that may act on a test that does not name it, such as a `#[ctor]` or a wildcard."""
        kind = each.node.type
        if kind == "use_declaration":
            lowered = self.stmt_use_declaration(each.node)
            marks = each.text.removesuffix(text(each.node))
            named = [shape.Helper(use.name, marks + use.at.text) for use in lowered if isinstance(use, shape.Define)]
            return named if len(named) == len(lowered) and " as _" not in each.text else []
        if kind == "impl_item":
            return [shape.Helper(implemented(each.node), each.text)] if implemented(each.node) in types else []
        is_plain = all(_NEUTRAL.fullmatch(mark.name) or mark.name == "fixture" for mark in each.attributes)
        is_inert = each.name in types or (is_plain and kind in _INERT_ITEMS)
        return [shape.Helper(each.name, each.text)] if is_inert else []

    def _conditions(self, marks: Sequence[Attribute]) -> Body:
        conditions = ((mark, compiled([mark])) for mark in marks)
        skips = [skip_if(self.span(mark.node), negation(condition)) for mark, condition in conditions if condition]
        skips += [skip_if(self.span(mark.node), mark.condition) for mark in marks if mark.name == "ignore"]
        return sum(skips, ())

    def _tests_in(self, container: Node | None, enclosure: Enclosure) -> Iterator[shape.Test]:
        for each in items(container):
            if each.is_test:
                yield self._declared_test(each, enclosure)
            elif body := each.module_body:
                is_among_tests = enclosure.names or self.site or self.is_test_file
                is_test_code = is_among_tests or each.is_test_only or each.holds_tests
                # What a module of the product declares is under test, and must not be inlined as a helper.
                declared = [inner for inner in items(body) if is_test_code or _is_inline_test(inner)]
                yield from self._tests_in(body, self._enclosure(enclosure, (each.name,), each.attributes, declared))
            elif each.node.type == "macro_invocation" and (tree := child_of(each.node, "token_tree")):
                yield from self._generated(each, tree, enclosure)

    def _generated(self, invocation: Item, tree: Node, enclosure: Enclosure) -> Iterator[shape.Test]:
        expansion = self.expansion(invocation.node)
        lowering = self.apart(tree, has_lines=expansion is None, is_expansion=True)
        if expansion is None:
            # Macros such as proptest! hold plain tests, but for parameters like `n in 0..9`.
            expansion = _GENERATED_ARGUMENT.sub(_with_strategies, text(tree)[1:-1]) if "#[test]" in text(tree) else ""
        if expansion:
            root = parse_code(expansion)
            inner = lowering._enclosure(enclosure, (), invocation.attributes, list(items(root)))
            yield from lowering._tests_in(root, inner)

    def _declared_test(self, test: Item, enclosure: Enclosure) -> shape.Test:
        at = shape.Span(self.path, self.line(test.first.start_point.row), test.text)
        program = cache(partial(self._program, test, at, enclosure))
        end = self.line(test.node.end_point.row)
        return shape.Test((*enclosure.names, test.name), at, end, program, enclosure.context, None, enclosure.helpers)

    def _program(self, test: Item, at: shape.Span, enclosure: Enclosure) -> Body:
        marks, function = test.attributes, self.function(test.node)
        given, tables = self._arguments(test)
        result = op("await", call(function, *given)) if function.deferred else call(function, *given)
        run: Body = (shape.Do(at, result),)
        # The result is itself a check: against a row's `=> expected`, or as a property, or as a `Result`.
        if any(mark.name == "test_case" and any(token.type == "=>" for token in mark.tokens) for mark in marks):
            run = (shape.Check(at, equal(result, item(_ROW, -1))),)
        elif returned := child_text(test.node, "return_type"):
            run = (shape.Check(at, result if returned == "bool" else succeeded(result)),)
        for mark in marks:
            run = self._marked(mark, run)
        body: Body = (shape.Subject(at, run),)
        for name, rows in tables:
            body = (shape.For(at, name, rows, body, table=True),)
        return enclosure.wrap(self._conditions(marks) + body)

    def _marked(self, mark: Attribute, run: Body) -> Body:
        at = self.span(mark.node)
        if mark.name == "should_panic":
            expected = self.expressions(token for token in mark.tokens if token.type.endswith("string_literal"))
            checks = (shape.Check(at, op("in", message, op("str", _PANIC))) for message in expected)
            return (shape.If(at, mark.condition, (shape.Raises(at, run, None, _PANIC), *checks), run),)
        if _NEUTRAL.fullmatch(mark.path.partition("::")[0]) or _NEUTRAL.fullmatch(mark.name):
            return run
        # An attribute of unknown meaning is a macro, which can do anything to the test.
        unknown = call(External(f"attribute.{mark.name}"), *map(Const, map(text, mark.tokens)))
        return (shape.With(at, unknown, None, run),)

    def _arguments(self, test: Item) -> tuple[list[Expr], list[tuple[Name, Expr]]]:
        """Return what a test's parameters get, and the tables that this comes from: rstest's and test-case's."""
        cases = [mark for mark in test.attributes if mark.name == "test_case" or mark.path.partition("::")[0] == "case"]
        tables: list[tuple[Name, Expr]] = [(_ROW, op("list", *map(self._row, cases)))] if cases else []
        given: list[Expr] = []
        taken = 0
        parameters = items(field(test.node, "parameters"))
        for parameter, pattern in zip(parameters, parameter_patterns(test.node), strict=False):
            marks = {mark.name: self._values(mark, mark.tokens) for mark in parameter.attributes}
            if "case" in marks or any(case.name == "test_case" for case in cases):
                given.append(item(_ROW, taken))
                taken += 1
            elif "values" in marks:
                given.append(name := Name(f"<{text(pattern)}>"))
                tables.append((name, op("list", *marks["values"])))
            elif any(mark.name == "rstest" for mark in test.attributes):  # The fixture of the parameter's name.
                given.append(call(Name(text(pattern)), *marks.get("with", ())))
            else:  # A property test, whose values come from a strategy or else from their type.
                source = marks.get("strategy", [Const(child_text(parameter.node, "type"))])
                given.append(call(External("generator.value"), Const(len(given)), *source))
        return given, tables

    def _row(self, mark: Attribute) -> Expr:
        values = split(next(iter(split(mark.tokens, ";")), []), "=>")  # After `;` comes the row's title.
        return op("tuple", *(value for tokens in values for value in self._values(mark, tokens)))

    def _values(self, mark: Attribute, tokens: Sequence[Node]) -> tuple[Expr, ...]:
        return self.parsed_arguments(between(mark.node, tokens), mark.node)[0]


def _with_strategies(signature: re.Match[str]) -> str:
    """Spell `n in 0..9` as `#[strategy(0..9)] n: _`, which the grammar can parse."""
    root = parse_code(f"m!({signature[2]});")
    tree = child_of(next(iter(items(root))).node, "token_tree")
    if tree is None or not re.search(r"\bin\b", signature[2]):
        return signature[0]
    pairs = (re.split(r"\s+in\s+", between(tree, tokens), maxsplit=1) for tokens in split(inside(tree)))
    return signature[1] + ", ".join(f"#[strategy({pair[-1]})] {pair[0]}: _" for pair in pairs) + signature[3]


def _has_tests(each: Item) -> bool:
    return each.is_test or (each.node.type == "mod_item" and bool(re.search(r"test\w*[\](]", text(each.node))))


def _is_inline_test(each: Item) -> bool:
    """A module in a file of its own can be named from other files too."""
    is_file = each.node.type == "mod_item" and field(each.node, "body") is None
    return bool(each.preamble or each.node.type == "mod_item") and each.is_test_only and not is_file
