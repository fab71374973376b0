"""Turns each registered test into a program: declarations, tables, hooks and its own body."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial

from tree_sitter import Node

from testguard.ecosystems.javascript import nodes
from testguard.ecosystems.javascript.syntax import callbacks, snapshots
from testguard.ecosystems.javascript.syntax.fixtures import Fixtures
from testguard.ecosystems.javascript.syntax.outline import Level, Outline
from testguard.ecosystems.javascript.syntax.project import Project
from testguard.ecosystems.javascript.syntax.registrars import HOOKS, KNOWN_NAMES, Registrars, is_subtest
from testguard.model.regex import Regex
from testguard.source import shape
from testguard.source.braces.notation import FALSE, NONE, call, item, negation, nested, op, record, skip_if
from testguard.source.nodes import child_text, field, parts, text
from testguard.source.shape import Body, Const, Expr, External, Name

_ROW = Name("<row>")
_FIRST_NAME = Regex(r"\w*")


class Suites(Fixtures):
    def __init__(self, path: str, root: Node, project: Project) -> None:
        super().__init__(path, root, project)
        self._registrars = Registrars(project, self.expression)
        self._outline = Outline(path, project, self._registrars)
        self._file = Level(root)
        self._outline.read(self._file, parts(root))

    def top_level(self) -> Body:
        hoisted = sorted(self._file.declarations, key=lambda statement: statement.type != "import_statement")
        return tuple(lowered for statement in hoisted for lowered in self.module_statement(statement))

    def tests(self) -> tuple[shape.Test, ...]:
        found = self._outline.tests
        focus = next((level.node for test in found for level in test.line if level.is_focused), None)
        stored = self._snapshots(found)
        return tuple(self._test(test, focus, stored.get(test, [])) for test in found)

    def _test(self, test: Level, focus: Node | None, stored: Sequence[str]) -> shape.Test:
        def program() -> Body:
            # An `.only` anywhere in the file skips every test that is not under one.
            skips = (shape.Skip(self.span(focus)),) if focus and not any(each.is_focused for each in test.line) else ()
            return skips + self._program(test, self._unplaced(test, stored))

        context = (*(piece for level in test.line for piece in level.context), *stored, *([".only"] if focus else []))
        names, end = tuple(level.name for level in _titled(test)), self.line(test.node.end_point.row)
        helpers = tuple(helper for level in test.line for helper in level.helpers)
        return shape.Test(names, self.span(test.node), end, cache(program), context, _pattern(test), helpers)

    def expr_call_expression(self, node: Node) -> Expr:
        """Within a function, tests are registered when it is called: run them there, each as a case of its own."""
        callee = child_text(node, "function")
        if callee.endswith(".extend") and self._registrars.of(self.path, node):
            return self.fixtures(node)
        first = _FIRST_NAME.match(callee)
        known = KNOWN_NAMES.get(first[0]) if first else None
        if (known and known.kind not in HOOKS) or is_subtest(field(node, "function") or node):
            outline = Outline(self.path, self.project, self._registrars)
            if outline.read(Level(node), [node]):
                once = op("tuple", NONE)
                programs = (self._program(test, ()) for test in outline.tests)
                return shape.Block(tuple(shape.For(self.span(node), _ROW, once, body, table=True) for body in programs))
        return super().expr_call_expression(node)

    # Programs

    def _program(self, test: Level, last: Body) -> Body:
        """Build it from the inside out: the body between its hooks, then each level around that."""
        hooks = [hook for level in test.line for hook in level.hooks]
        at = self.span(test.node)

        def run(ordered: Sequence[tuple[str, Node]], *kinds: str) -> Iterator[shape.Statement]:
            for hook in (hook for wanted in kinds for kind, hook in ordered if kind == wanted):
                yield shape.Do(
                    self.span(hook), op("await", call(_name_of(hook), self.context(test, hook, 0), External("context")))
                )

        if test.callback and callbacks.waits_for_checks(test.callback):
            last = (*last, shape.Check(at, call(External("runner.waitsForCallback"))))
        subject = shape.Subject(at, (shape.Do(at, op("await", self._invocation(test))), *last))
        before, after = run(hooks, "beforeAll", "beforeEach"), run(hooks[::-1], "afterEach", "afterAll")
        body = self.with_fixtures(test, (*before, subject, *after))
        for level in reversed(test.line):
            declared = self.statements(level.declarations) if level.parent else ()
            # A hook is bound where it is written, so that it sees the variables of its own group.
            declared += tuple(shape.Assign(self.span(h), _name_of(h), self.expression(h)) for _, h in level.hooks)
            body = self._within(level, declared + body, is_test=level is test)
            body = nested(at, body) if level.parent and level is not test else body
        return body

    def _within(self, level: Level, body: Body, *, is_test: bool) -> Body:
        node, registrar, at = level.node, level.registrar, self.span(level.node)
        if level.branch:
            condition = self.expression(field(node, "condition"))
            return skip_if(at, negation(condition) if level.branch == field(node, "consequence") else condition) + body
        if node.type.startswith("for_"):
            return self.loop(node, body, table=True)
        if registrar is None and level.callback:  # A table by `rows.forEach((row, index) => ...)`.
            items = self.expression(nodes.receiver_of(node))
            if len(nodes.parameters(level.callback)) < 2:
                return (shape.For(at, _ROW, items, self._bound(level.callback, [_ROW]) + body, table=True),)
            unpacked = self._bound(level.callback, [item(_ROW, 1), item(_ROW, 0)])
            return (shape.For(at, _ROW, op("enumerate", items), unpacked + body, table=True),)
        if registrar is None:
            return body
        if retries := level.option("retry") or level.retries:
            body = (shape.With(at, call(External("test.retry"), self.expression(retries)), None, body),)
        if registrar.rows:
            unpacked = self._bound(level.callback, self._row(level)) if level.callback and not is_test else ()
            body = (shape.For(at, _ROW, self._rows(registrar.rows), unpacked + body, table=True),)
        options = filter(None, map(level.option, ("skip", "todo", "fails", "expectFailure")))
        conditions = (registrar.skipped, *self.expressions(options))
        return tuple(skip for each in conditions if each != FALSE for skip in skip_if(at, each)) + body

    def _bound(self, function: Node, values: Sequence[Expr]) -> Body:
        pairs = zip(nodes.parameters(function), values, strict=False)
        return sum((self.bind(self.span(node), nodes.pattern_of(node), value) for node, value in pairs), ())

    def _invocation(self, test: Level) -> Expr:
        if test.registrar and test.registrar.kind == "shared":
            return self.expression(test.node)
        if test.callback is None:  # A test without a body is a to-do.
            return shape.Block((shape.Skip(self.span(test.node)),))
        row = self._row(test) if test.registrar and test.registrar.rows else []
        # Node gives the context, and then `done`.
        given = [self.context(test, test.callback, len(row)), External("context")]
        return call(self.expression(test.callback), *row, *given)

    # Tables

    def _rows(self, table: Node) -> Expr:
        """A table may be a template: a line of names between bars, then the cells as `${...}`."""
        if table.type != "template_string":
            return self.expression(table)
        heading = [name.strip() for name in text(table)[1:].partition("${")[0].split("|")]
        cells = [self.inner(cell) for cell in parts(table) if cell.type == "template_substitution"]
        starts = range(0, len(cells), len(heading))
        return op("list", *(record(dict(zip(heading, cells[start:], strict=False))) for start in starts))

    def _row(self, level: Level) -> list[Expr]:
        """`each` spreads a row that is an array over the parameters, and passes any other whole."""
        registrar = level.registrar
        if not (registrar and registrar.rows and registrar.spreads_rows and level.callback):
            return [_ROW]
        function, table = self.project.value(level.callback), self.project.value(registrar.rows)
        declared = nodes.parameters(function) if function.type in nodes.FUNCTIONS else []
        kinds = {nodes.unwrapped(row).type for row in parts(table)} if table.type == "array" else set()
        is_whole = table.type == "template_string" or not kinds.isdisjoint(("object", "string", "number"))
        # Where the rows are not written out, only the number of parameters tells.
        if "array" not in kinds and (is_whole or len(declared) < 2):
            return [_ROW]
        if not declared or nodes.pattern_of(declared[-1]).type == "rest_pattern":
            return [op("*", _ROW)]
        cells = declared[:-1] if text(nodes.pattern_of(declared[-1])) == "done" else declared
        return [self._cell(parameter, position) for position, parameter in enumerate(cells)]

    def _cell(self, parameter: Node, position: int) -> Expr:
        cell, default = item(_ROW, position), nodes.default_of(parameter)
        return op("if", op("<", Const(position), op("len", _ROW)), cell, self.expression(default)) if default else cell

    # Snapshots

    def _snapshots(self, tests: Sequence[Level]) -> dict[Level, list[str]]:
        """Give each stored entry to the test whose title it has, else to those whose title it may be."""
        titles = {snapshots.spaced(" ".join(level.name for level in _titled(test))): test for test in tests}
        patterns = {test: re.compile(f"{p}.*", re.DOTALL) for test in tests if (p := _pattern(test, " "))}
        found: dict[Level, list[str]] = {}
        stored = snapshots.entries(self.project.source(snapshots.snapshot_file(self.path)))
        for title, contents in stored.items() if stored and self._takes_snapshots() else ():
            # `toMatchSnapshot("hint")` adds to the title, so the last resort is its longest start that names a test.
            unhinted = (title[: space.start()] for space in reversed(list(re.finditer(":? ", title))))
            exact = titles.get(title)
            owners = [exact] if exact else [test for test, pattern in patterns.items() if pattern.fullmatch(title)]
            owners = [test for test in owners if any(_snapshot_calls(test.node))] or owners
            for owner in owners or [titles[start] for start in unhinted if start in titles][:1]:
                found.setdefault(owner, []).extend(contents)
        return found

    def _takes_snapshots(self) -> bool:
        """Entries are obsolete if neither the file nor anything that it imports compares with them."""
        declared = self.project.declarations(self.root).values()
        imported = [each.specifier for each in declared if isinstance(each, nodes.Imported)]
        files = [self.project.resolve(self.path, specifier) for specifier in imported]
        sources = (self.project.source(path) for path in (self.path, *files) if path)
        return any(re.search(rb"(?<!Inline)Snapshot", source) for source in sources)

    def _unplaced(self, test: Level, stored: Sequence[str]) -> Body:
        """Put each entry at the call that takes it. Where that is not plain, the test just has to keep them all."""
        calls = list(_snapshot_calls(test.node)) if stored else []
        if len(calls) == len(stored) and (len(calls) < 2 or not any(map(nodes.arguments, calls))):
            self.stored.update(zip(calls, stored, strict=True))
            return ()
        keeps = partial(shape.Check, self.span(test.node))
        taken = call(External("runner.snapshots"))
        return tuple(keeps(op("in", op("entry", Const(entry.strip())), taken)) for entry in stored)


def _name_of(hook: Node) -> Name:
    return Name(f"<hook {hook.start_byte}>")


def _titled(test: Level) -> list[Level]:
    return [level for level in test.line if level.title or level is test]


def _pattern(test: Level, separator: str = " > ") -> str | None:
    levels = _titled(test)
    patterns = [level.pattern for level in levels]
    if not any(patterns):
        return None
    return separator.join(pattern or re.escape(level.name) for pattern, level in zip(patterns, levels, strict=True))


def _snapshot_calls(node: Node) -> Iterator[Node]:
    if child_text(field(node, "function"), "property") in ("toMatchSnapshot", "toThrowErrorMatchingSnapshot"):
        yield node
    elif b"Snapshot" in (node.text or b""):
        for child in parts(node):
            yield from _snapshot_calls(child)
