"""Writes out what pytest does to run one test: marks, tables, fixtures, hooks, and the call.

The names that are made up here start with `$`, so that none can clash with a name in the test.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from tree_sitter import Node

from testguard.ecosystems.python.nodes import indexed_arguments, last_name, undecorated
from testguard.ecosystems.python.syntax.cleanups import CLEANUPS, run_cleanups, takes_cleanups
from testguard.ecosystems.python.syntax.fixtures import Fixture, Fixtures, requested
from testguard.ecosystems.python.syntax.lowering import has_yield, is_transparent
from testguard.ecosystems.python.syntax.marks import Mark, Marks
from testguard.ecosystems.python.syntax.outline import Entry, Outline, Outlines
from testguard.model.structs import struct
from testguard.source import shape
from testguard.source.nodes import text
from testguard.source.shape import Attr, Body, Call, Const, Expr, Name, Op

_MODULE_SET_UP = ("setUpModule", "setup_module")
MODULE_HOOKS = ("pytestmark", "pytest_plugins", *_MODULE_SET_UP, "setup_function", "teardown_function")
_PATCHERS = {"monkeypatch": "pytest.monkeypatch", "mocker": "pytest.mocker", "subtests": "pytest.subtests"}
SELF, _TEST = Name("$self"), Name("$test")
_BOUNDS = {"min_value": "<", "max_value": ">", "min_size": "<", "max_size": ">"}
_SHAPING = ("parametrize", "usefixtures", "flaky")
"""Marks that change how the test's body runs. The others can at most skip it or add a check."""


@struct()
class Group:
    """A module, or a class in it, as pytest collects it."""

    outlines: Outlines
    marks: Marks
    outline: Outline
    names: tuple[str, ...]
    members: Mapping[str, Entry]
    classes: tuple[Entry, ...]
    fixtures: Fixtures
    generates: bool
    """Whether a `pytest_generate_tests` hook may fill parameters."""


def program(group: Group, test: Entry) -> Body:
    return Writer(group, test).write()


class Writer:
    running: tuple[str, ...] = (
        "run",
        "__call__",
        "_callTestMethod",
        "_setup_and_call",
        "failureException",
        "__getattribute__",
    )
    """Members of a test case that decide how its tests are run."""
    module_set_up: tuple[str, ...] = _MODULE_SET_UP
    set_up: tuple[str, ...] = ("setUpClass", "setup_class", "setUpTestData", "setUp", "asyncSetUp", "setup_method")
    tear_down: tuple[str, ...] = ("teardown_method", "asyncTearDown", "tearDown", "teardown_class", "tearDownClass")

    def __init__(self, group: Group, test: Entry) -> None:
        self.group, self.test, self.at = group, test, test.at
        self.layers: list[Callable[[Body], Body]] = []
        """From the outermost, each wraps what follows."""
        self.values: dict[str | Fixture, Expr] = {}
        self.indirect: dict[str, Expr] = {}  # What a table hands to a fixture, as `request.param`.

    def write(self) -> Body:
        self._conditions()
        self.then(shape.Assign(self.at, CLEANUPS, Op("list")))
        if self.group.classes:
            self.then(shape.Assign(self.at, SELF, Op("object", (self.group.classes[-1].reference,))))
            self.then(shape.Assign(self.at, Attr(SELF, CLEANUPS.name), CLEANUPS))
        self.prepare()
        used, wrappers = self.group.fixtures.automatic(), []
        for mark in self._marks():
            if self._write_uncertain(mark):
                continue
            if last_name(mark.node) == "usefixtures":
                used += re.findall(r"""["'](\w+)["']""", text(mark.node))
            elif not self._write_mark(mark):
                wrappers.append(mark)
        # An unknown mark may act before the fixtures. A patch wraps only the call, and fills its first parameters.
        patches = [mark for mark in wrappers if self._wraps_only_the_call(mark)]
        for mark in wrappers:
            if mark not in patches:
                self._inside(mark.at, mark.lower(mark.node), None)
        mocks = [Name(f"$mock{n}") for n, mark in enumerate(patches) if _injects(mark.node)][::-1]
        for name in used:
            self._value(name)
        arguments = tuple((name, self._value(name)) for name in requested(self.test)[len(mocks) :])
        self._hooks()
        for n, mark in enumerate(patches):
            self._inside(mark.at, mark.lower(mark.node), Name(f"$mock{n}"))
        self.then(shape.Assign(self.at, _TEST, self._function(self.test)))
        call: Expr = Call(_TEST, tuple(mocks), arguments + _hidden(self.test))
        call = Op("await", (call,)) if self._is_awaited() else call
        # A clean-up may be there to raise, so it counts as a step of the test, wherever it was registered.
        body: Body = (shape.Subject(self.at, (shape.Do(self.at, call), run_cleanups(self.at))),)
        for layer in reversed(self.layers):
            body = layer(body)
        return body

    def prepare(self) -> None:
        """Write what another runner does before the marks and the hooks."""

    def _wraps_only_the_call(self, mark: Mark) -> bool:
        is_override = mark.on is self.test and last_name(mark.node) in ("override_settings", "modify_settings")
        return is_override or bool(re.search(r"\bpatch(\.\w+)?\(", text(mark.node)))

    def _write_uncertain(self, mark: Mark) -> bool:
        """Write that a mark may not apply, or may be anything. Return whether that is all there is to write."""
        if mark.is_unknown:
            self._inside(mark.at, Op("marks", (mark.lower(mark.node), *mark.conditions)), None)
            return True
        if not mark.conditions:
            return False
        condition, name = Op("and", mark.conditions), last_name(mark.node)
        if name in _SHAPING or not re.search(r"\bmark\.", text(mark.node)):
            self._inside(mark.at, Op("marks", (condition,)), None)
            return False
        if name == "filterwarnings" and self._silences_errors(mark):
            return False
        self.then(shape.If(mark.at, condition, (shape.With(mark.at, mark.lower(mark.node), None, ()),)))
        return True

    def _write_mark(self, mark: Mark) -> bool:
        """Write what a mark does, or return False if that is not known."""
        name = last_name(mark.node)
        if name == "parametrize":
            self._table(mark)
        elif name == "filterwarnings" and self._silences_errors(mark):
            self.then(shape.If(mark.at, Op("warned"), (shape.Skip(mark.at),)))
        else:
            return is_transparent(mark.node) or (name == "given" and mark.on is self.test and self._draws(mark))
        return True

    def then(self, statement: shape.Statement) -> None:
        self.layers.append(lambda rest: (statement, *rest))

    def _inside(self, at: shape.Span, manager: Expr, target: Expr | None) -> None:
        self.layers.append(lambda rest: (shape.With(at, manager, target, rest),))

    def _for_each(self, at: shape.Span, target: Expr, rows: Expr) -> None:
        self.layers.append(lambda rest: (shape.For(at, target, rows, rest, table=True),))

    def _is_awaited(self) -> bool:
        """A plain `TestCase` calls an async test and drops the coroutine. Django's, of the same name, awaits it."""
        foreign = self.group.outlines.lineage(self.group.classes[-1])[1] if self.group.classes else []
        is_unresolved = foreign == ["TestCase"] and b"django" not in self.group.outline.source
        return set(foreign) != {"unittest.TestCase"} and not is_unresolved

    def _silences_errors(self, mark: Mark) -> bool:
        """Where warnings are errors, a filter for all of them excuses the test whenever it warns."""
        is_blanket = re.search(r"""["'](?!error)\w+(::Warning)?["']""", text(mark.node))
        return bool(is_blanket) and self.group.outlines.modules.fails_on_warnings(self.group.outline.path)

    def _draws(self, mark: Mark) -> bool:
        """Fill parameters from Hypothesis's strategies. A bound is a skip beyond it, so that it may be widened."""
        strategies, names = indexed_arguments(mark.node), requested(self.test)
        by_position = [strategy for key, strategy in strategies.items() if isinstance(key, int)]
        # Hypothesis fills parameters from the right.
        filled = dict(zip(reversed(names), reversed(by_position), strict=False)) or strategies
        if len(filled) != len(strategies) or "splat" in "".join(node.type for node in strategies.values()):
            return False
        for position, name in enumerate(name for name in names if name in filled):
            alias = self.group.outlines.resolve(mark.on.home, filled[name])
            node = alias.node if alias and alias.kind == "call" and alias.home is mark.on.home else filled[name]
            strategy, target = mark.on.home.lowering.expression(node), Name(f"${name}")
            bounds: dict[str, Expr] = {}
            if isinstance(strategy, Call):
                keywords = dict(strategy.keywords)
                if last_name(node) in ("integers", "floats"):
                    keywords |= dict(zip(_BOUNDS, strategy.args, strict=False))
                    strategy.args = ()
                bounds = {key: keywords.pop(key) for key in _BOUNDS if key in keywords}
                strategy.keywords = tuple(keywords.items())
            self.values[name] = target
            self.then(shape.Assign(mark.at, target, Op("given", (mark.within(strategy), Const(position)))))
            for key, bound in bounds.items():
                measure = Op("len", (target,)) if key.endswith("size") else target
                self.then(shape.If(mark.at, Op(_BOUNDS[key], (measure, mark.within(bound))), (shape.Skip(mark.at),)))
        return bool(filled)

    def _function(self, entry: Entry) -> Expr:
        is_method = entry.owner is not None and self.group.members.get(entry.name) is entry
        return Attr(SELF, entry.name) if is_method else entry.reference

    def _conditions(self) -> None:
        """A test that is defined under an `if` is skipped where that does not hold."""
        for entry in (*self.group.classes, self.test):
            for node, outcome in entry.conditions:
                mark = Mark(node, entry)
                condition = Op("not", (mark.lower(node),)) if outcome else mark.lower(node)
                self.then(shape.If(mark.at, condition, (shape.Skip(mark.at),)))

    def _marks(self) -> Iterator[Mark]:
        marks = self.group.marks
        classes = [kind for entry in self.group.classes for kind in reversed(self.group.outlines.lineage(entry)[0])]
        yield from marks.listed(self.group.outline, None, "pytestmark")
        for kind in classes:
            yield from marks.listed(kind.home, kind, "pytestmark")
        for entry in (*classes, self.test):
            for decorator in entry.decorators:
                yield from marks.expanded(decorator, entry)

    def _table(self, mark: Mark) -> None:
        arguments = indexed_arguments(mark.node)
        header, rows = (arguments.get(n) or arguments.get(name) for n, name in enumerate(("argnames", "argvalues")))
        if header is None or rows is None:
            self._inside(mark.at, Op("table", (mark.lower(mark.node),)), None)
            return
        named = self.group.outlines.resolve(mark.on.home, header) if header.type == "identifier" else None
        spelling = named.text if named else text(header)
        names = re.findall(r"\w+", " ".join(re.findall(r"""["']([^"']*)["']""", spelling)))
        indirect = text(arguments["indirect"]) if "indirect" in arguments else ""
        targets = tuple(Name(f"${name}") for name in names)
        for name, target in zip(names, targets, strict=True):
            if indirect == "True" or name in re.findall(r"\w+", indirect):
                self.indirect[name] = target
            else:
                self.values[name] = target
        is_single = len(names) == 1 and not spelling.startswith(("[", "("))
        self._for_each(mark.at, targets[0] if is_single else Op("tuple", targets), mark.lower(rows))

    def _value(self, name: str, asking: Sequence[Fixture] = ()) -> Expr:
        """Set up each fixture once. One that asks for its own name gets the fixture that it overrides."""
        if name in self.values:
            return self.values[name]
        fixture = next((each for each in self.group.fixtures.definitions(name) if each not in asking), None)
        if fixture is None:
            self.values[name] = self._from_outside(name)
            return self.values[name]
        if fixture not in self.values:
            self.values[fixture] = self._set_up(name, fixture, (*asking, fixture))
        return self.values[fixture]

    def _from_outside(self, name: str) -> Expr:
        """No fixture of the tests has this name, so pytest, a plugin or a `pytest_generate_tests` hook fills it."""
        target = Name(f"${name}")
        if name in _PATCHERS:
            self.then(shape.Assign(self.at, target, shape.External(_PATCHERS[name])))
            return target
        if self.group.generates:
            self._for_each(self.at, Name("$row"), Op("generated"))
        self.then(shape.Assign(self.at, target, Op("given", (Const(name),))))
        if name in ("request", "pytestconfig"):
            self.then(shape.Assign(self.at, target, Op("lasting", (target,))))
        return target

    def _set_up(self, name: str, fixture: Fixture, asking: Sequence[Fixture]) -> Expr:
        entry, target = fixture.entry, Name(f"${name}.{len(asking)}")
        at, parameter = entry.at, self.indirect.get(name)
        if parameter is None and fixture.params:
            parameter = Name(f"${name}.param")
            self._for_each(at, parameter, Mark(fixture.params, entry).lower(fixture.params))
        request = Op("record", (Const("param"), parameter)) if parameter else None
        fill = partial(self._value, asking=asking)
        arguments = tuple((each, request if each == "request" and request else fill(each)) for each in requested(entry))
        call = Call(self._function(entry), (), arguments + _hidden(entry))
        if has_yield(undecorated(entry.node)):
            self._inside(at, call, target)
        else:
            is_async = undecorated(entry.node).children[0].type == "async"
            self.then(shape.Assign(at, target, Op("await", (call,)) if is_async else call))
        if fixture.is_shared:
            self.then(shape.Assign(at, target, Op("lasting", (target,))))
        return target

    def _hooks(self) -> None:
        module = self.group.outlines.visible(self.group.outline.path)
        before, after = (
            (self.set_up, self.tear_down) if self.group.classes else (("setup_function",), ("teardown_function",))
        )
        for name in self.running:
            if self.group.classes and (override := self.group.members.get(name)):
                self._inside(override.at, Op("runner", (override.reference,)), None)
        for statement in self._calls(module, self.module_set_up) + self._calls(self.group.members, before):
            self.then(statement)
        self.layers.append(lambda rest: (*rest, *self._calls(self.group.members, after)))

    def _calls(self, names: Mapping[str, Entry], hooks: Sequence[str]) -> Body:
        entries = [names[hook] for hook in hooks if hook in names and names[hook].kind == "function_definition"]
        calls = (Call(self._function(entry), (), _hidden(entry)) for entry in entries)
        return tuple(shape.Do(self.at, Op("await", (call,))) for call in calls)


def _hidden(function: Entry) -> tuple[tuple[str, Expr], ...]:
    return ((CLEANUPS.name, CLEANUPS),) if takes_cleanups(function.text) else ()


def _injects(patch: Node) -> bool:
    """Say whether a `patch` decorator passes the mock that it makes."""
    arguments, name = indexed_arguments(patch), last_name(patch)
    return name in ("patch", "object") and "new" not in arguments and (1 if name == "patch" else 2) not in arguments
