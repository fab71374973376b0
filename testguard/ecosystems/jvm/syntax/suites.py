"""Finds the tests of a file, and makes the program of each for every class that runs it.

A class's members, and those that it inherits, are declared side by side in the test's scope, so a call reaches the
method that overrides.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from tree_sitter import Node

from testguard.ecosystems.jvm.syntax import tables
from testguard.ecosystems.jvm.syntax.classpath import TYPES, ClassPath, Type
from testguard.ecosystems.jvm.syntax.declarations import (
    FIELDS,
    INERT_ANNOTATIONS,
    METHODS,
    TEST_ANNOTATIONS,
    Declarations,
    Method,
    all_annotations,
    annotations,
    has_modifier,
    overloaded,
    signature,
)
from testguard.ecosystems.jvm.syntax.expressions import parameters
from testguard.ecosystems.jvm.syntax.library import run_dynamic
from testguard.model.regex import Regex
from testguard.source import shape
from testguard.source.braces.notation import ERROR, TRUE, call, item, negation, nested, op, skip_if
from testguard.source.nodes import child_of, child_text, text
from testguard.source.shape import Body, Const, Expr, External, Name

_ROW = Name("<row>")
_BEFORE = ({"BeforeAll", "BeforeClass"}, {"BeforeEach", "Before", "BeforeMethod"})
_AFTER = ({"AfterEach", "After", "AfterMethod"}, {"AfterAll", "AfterClass"})
_NEUTRAL = Regex(
    r"\w+Source|DisplayName\w*|Nested|Tags?|Category|Timeout|Order|Test(Method|Class)Order|FixMethodOrder|TestInstance"
    r"|Execution|Isolated|ResourceLock|Issue|Description"
)


class Suites:
    def __init__(self, classes: ClassPath, lowering: Callable[[str], Declarations]) -> None:
        self._classes, self._lowering = classes, lowering
        self._lineage, self._context, self._set_up = cache(classes.lineage), cache(self._texts), cache(self._members)
        # Each test of a class asks, and the answer takes a look at all of its members.
        self._hooks = cache(lambda level, kind: list(self._find_hooks(level, kind)))
        self._providers = cache(self._find_providers)

    def tests(self, path: str) -> Iterator[shape.Test]:
        known = [kind for file in (path, *self._classes.heirs(path)) for kind in self._classes.unit(file).types]
        for kind in self._classes.unit(path).types:
            methods = [node for node in kind.members if self._is_test(kind, node)]
            if not methods:
                continue
            # The tests of an abstract class or an interface run in its heirs, and not at all if it has none.
            runners = [kind] if _is_concrete(kind) else [heir for heir in known if kind in self._lineage(heir)]
            for runner in filter(_is_run, runners):
                inherited = (node for node in methods if not self._is_overridden(runner, kind, node))
                yield from (self._test(runner, kind, node) for node in inherited)

    def _test(self, runner: Type, owner: Type, node: Node) -> shape.Test:
        method, names = Method(self._lowering(owner.path), node), [each.name for each in (*owner.enclosing, owner)]
        at, program = method.lowering.span(node), cache(partial(self._program, runner, method))
        files = self._classes.tables(owner.path) if "CsvFileSource" in at.text else []
        shared, helpers = self._context(runner)
        context = (*shared, *map(self._classes.text, files))
        end = node.end_point.row + 1
        return shape.Test(
            (*names, child_text(node, "name")), at, end, program, context, _pattern(method, names), helpers
        )

    def _is_test(self, kind: Type, node: Node) -> bool:
        """JUnit silently passes over a method that is private or static, or a `@Test` that returns a value."""
        if node.type != "method_declaration" or has_modifier(node, "private", "static", "abstract"):
            return False
        marks = annotations(node)
        if "Test" in marks and child_text(node, "type") != "void":
            return False
        if not TEST_ANNOTATIONS.isdisjoint(marks) or any(self._is_composed_test(kind.path, name) for name in marks):
            return True
        if marks or not has_modifier(node, "public") or child_text(node, "type") != "void":
            return False
        # TestNG runs every such method of an annotated class, and JUnit 3 goes by the name.
        return "Test" in annotations(kind.node) or (
            child_text(node, "name").startswith("test") and self._is_junit3(kind)
        )

    def _is_composed_test(self, user: str, name: str) -> bool:
        home = None if name in INERT_ANNOTATIONS else self._classes.resource(user, f"{name}.java")
        return bool(home and re.search(rb"@(Parameterized)?Test\b.*@interface", self._classes.source(home), re.DOTALL))

    def _is_junit3(self, kind: Type) -> bool:
        return any(name.rpartition(".")[2] == "TestCase" for each in self._lineage(kind) for name in each.supertypes)

    def _is_overridden(self, runner: Type, owner: Type, method: Node) -> bool:
        line = self._lineage(runner)
        nearer = (node for kind in line[: line.index(owner)] for node in kind.members if node.type in METHODS)
        return any(
            child_text(node, "name") == child_text(method, "name") and signature(node) == signature(method)
            for node in nearer
        )

    def _helpers(self, kind: Type) -> list[Node]:
        """List a class's members but its tests and nested tests. A test that another one calls is a helper too."""
        source = self._lowering(kind.path).source
        called = (
            node
            for node in kind.members
            if not self._is_test(kind, node) or source.count(f"{child_text(node, 'name')}(") > 1
        )
        return [node for node in called if node.type not in TYPES or "Nested" not in annotations(node)]

    def _texts(self, runner: Type) -> tuple[tuple[str, ...], tuple[shape.Helper, ...]]:
        """Return a test's `context` and `helpers`. The classes' own names are left out, as they stand for all of it."""
        kinds = [kind for level in (*runner.enclosing, runner) for kind in self._lineage(level)]
        own_names = re.compile(rf"\b(?:{'|'.join(re.escape(kind.name) for kind in kinds)})\b(?!\.(?!class\b))")
        # A class that is not seen here may call any method that it can override.
        is_closed = all(self._classes.find(kind.path, name) in kinds for kind in kinds for name in kind.supertypes)
        context, helpers = [], []
        for kind in kinds:
            context.append(own_names.sub("", kind.header))
            for node in self._helpers(kind):
                if name := _inert_name(node, is_closed):
                    helpers.append(shape.Helper(name, text(node)))
                else:
                    context.append(own_names.sub("", text(node)))
            for each in self._classes.unit(kind.path).imports if len(self._lineage(runner)) > 1 else ():
                if each.is_wildcard:
                    context.append(each.name)
                else:
                    helpers.append(shape.Helper(each.name.rpartition(".")[2], each.name))
        return tuple(context), tuple(helpers)

    # Programs

    def _program(self, runner: Type, method: Method) -> Body:
        """From the outside in: each class around the test, its annotations, its rows, and the hooks around its body."""
        lowering, node = method
        at, levels = lowering.span(node), [*runner.enclosing, runner]
        hooks = [hook for level in levels for kind in self._lineage(level)[::-1] for hook in self._hooks(level, kind)]

        def run(stages: Sequence[set[str]], order: Sequence[tuple[Method, set[str]]]) -> Body:
            staged = (hook for stage in stages for hook, marks in order if marks & stage)
            return tuple(shape.Do(hook.lowering.span(hook.node), call(_name_of(hook))) for hook in staged)

        rows = list(tables.sources(lowering, node))
        subject = shape.Subject(at, _invocation(method, has_rows=bool(rows)))
        body: Body = (*run(_BEFORE, hooks), subject, *run(_AFTER, hooks[::-1]))
        if rows:
            body = tuple(shape.For(at, _ROW, each, body, table=True) for each in rows)
        body = _annotated(method, body)
        for level in reversed(levels):
            body = nested(at, self._within(level, body))
        return body

    def _find_hooks(self, level: Type, kind: Type) -> Iterator[tuple[Method, set[str]]]:
        by_name = {"setUp": {"Before"}, "tearDown": {"After"}} if self._is_junit3(level) else {}
        for node in (node for node in kind.members if node.type == "method_declaration"):
            marks = by_name.get(child_text(node, "name")) or set(annotations(node))
            if any(marks & stage for stage in (*_BEFORE, *_AFTER)) and not self._is_overridden(level, kind, node):
                yield Method(self._lowering(kind.path), node), marks

    def _find_providers(self, level: Type) -> list[Node]:
        return [node for kind in self._lineage(level) for node in kind.members if "Parameters" in annotations(node)]

    def _within(self, level: Type, body: Body) -> Body:
        declared, constructor = self._set_up(level)
        at = self._lowering(level.path).span(level.node)._replace(text=level.header)
        line, providers = self._lineage(level), self._providers(level)
        if constructor:
            given = [item(_ROW, n) for n in range(len(constructor.parameters))] if providers else []
            body = (shape.Do(at, call(constructor, *given)), *body)
        if providers:  # JUnit 4's `Parameterized` runner makes an instance for each row.
            body = (shape.For(at, _ROW, call(Name(child_text(providers[0], "name"))), body, table=True),)
        for kind in line:
            body = _annotated(Method(self._lowering(kind.path), kind.node), body, is_inherited=kind != level)
        return declared + body

    def _members(self, level: Type) -> tuple[Body, shape.Function | None]:
        """Return what a class declares or inherits, and its constructor."""
        line = self._lineage(level)
        helpers = (Method(self._lowering(kind.path), node) for kind in line for node in self._helpers(kind))
        methods = [each for each in helpers if each.node.type == "method_declaration"]
        body: list[shape.Statement] = []
        if self._is_junit3(level):  # `TestCase` hands down the assertions.
            body.append(shape.ImportAll(self._lowering(level.path).span(level.node), External("junit4")))
        if len(line) > 1:  # Inherited code needs the imports of its own file.
            body += (each for kind in reversed(line) for each in self._lowering(kind.path).imports())
        body += overloaded(methods)
        body += overloaded([each for each in methods if each.node not in level.members], "super.")
        for kind in reversed(line):
            body += self._initialised(kind)
            body += (
                shape.Assign(hook.lowering.span(hook.node), _name_of(hook), hook.lowering.function(hook.node))
                for hook, _ in self._hooks(level, kind)
            )
        constructor = next((node for node in level.members if node.type == "constructor_declaration"), None)
        return tuple(body), self._lowering(level.path).function(constructor) if constructor else None

    def _initialised(self, kind: Type) -> Iterator[shape.Statement]:
        lowering = self._lowering(kind.path)
        for node in self._helpers(kind):
            if node.type in FIELDS:
                for each in lowering.fields(node):
                    yield shape.Assign(each.at, Name(each.name), each.value())
                    # A rule or an extension wraps every test. `ExpectedException` is read where it is used.
                    is_rule = "Rule" in annotations(node) and "ExpectedException" not in each.at.text
                    if is_rule or "RegisterExtension" in annotations(node):
                        yield shape.Do(each.at, call(External("framework.extend"), op("str", Name(each.name))))
            elif node.type in (*TYPES, "block", "static_initializer"):
                yield from lowering.statement(child_of(node, "block") if node.type == "static_initializer" else node)


def _inert_name(member: Node, is_closed: bool) -> str:
    """Return the name of a member that does nothing unless it is named."""
    if annotations(member).keys() - {"SuppressWarnings", "SafeVarargs"}:
        return ""
    if member.type in FIELDS:
        declared = member.children_by_field_name("declarator")
        return child_text(declared[0], "name") if len(declared) == 1 and "(" not in text(member) else ""
    is_method = member.type == "method_declaration" and (is_closed or has_modifier(member, "private"))
    return child_text(member, "name") if is_method or member.type in TYPES else ""


def _is_concrete(kind: Type) -> bool:
    return kind.node.type == "class_declaration" and not has_modifier(kind.node, "abstract")


def _is_run(kind: Type) -> bool:
    """JUnit leaves out an inner class that is neither static nor `@Nested`."""
    is_inner = bool(kind.enclosing) and not has_modifier(kind.node, "static")
    return _is_concrete(kind) and (not is_inner or "Nested" in annotations(kind.node))


def _name_of(hook: Method) -> Name:
    return Name(f"<hook {hook.lowering.path} {hook.node.start_byte}>")


def _invocation(method: Method, *, has_rows: bool) -> Body:
    lowering, node = method
    at, declared, marks = lowering.span(node), parameters(node), annotations(node)
    settings = lowering.settings(marks.get("Test"))
    given: list[Expr]
    if not has_rows:
        given = [
            call(External("framework.inject"), Const(child_text(p, "type")), Const(n)) for n, p in enumerate(declared)
        ]
    elif len(declared) == 1 and "dataProvider" not in settings:  # TestNG's rows are arrays, even of one value.
        given = [_ROW]
    else:
        given = [item(_ROW, n) for n in range(len(declared))]
    result = call(lowering.function(node), *given)
    body = run_dynamic(result) if "TestFactory" in marks else (shape.Do(at, result),)
    if expected := settings.get("expected") or settings.get("expectedExceptions"):
        body = (shape.Raises(at, body, expected, ERROR),)
        if pattern := settings.get("expectedExceptionsMessageRegExp"):
            body += (
                shape.Check(at, op("matches", op("message", ERROR), op("concat", Const("^"), pattern, Const("$")))),
            )
    return body


def _annotated(declaration: Method, body: Body, *, is_inherited: bool = False) -> Body:
    """Apply the annotations of a test or a class. One of unknown meaning may change anything."""
    lowering, node = declaration
    for name, mark in all_annotations(node):
        at, settings = lowering.span(mark), lowering.settings(mark)
        if name in ("Disabled", "Ignore"):
            body = body if is_inherited else (shape.Skip(at), *body)
        elif name.startswith(("Disabled", "Enabled")):
            body = skip_if(at, lowering.annotation(mark)) + body
        elif name == "Test":
            lenient = [value for key, value in settings.items() if key in ("retryAnalyzer", "successPercentage")]
            body = (shape.With(at, op("lenient", *lenient), None, body),) if lenient else body
            body = skip_if(at, negation(settings.get("enabled", TRUE))) + body
        elif name not in TEST_ANNOTATIONS | INERT_ANNOTATIONS and not _NEUTRAL.fullmatch(name):
            body = (shape.With(at, lowering.annotation(mark), None, body),)
    return body


def _pattern(method: Method, names: Sequence[str]) -> str | None:
    """Gradle may report a test under its display name."""
    shown = method.lowering.settings(annotations(method.node).get("DisplayName")).get("value")
    return re.escape(" > ".join((*names, str(shown.value)))) if isinstance(shown, Const) else None
