"""Finds the tests that unittest and Django take from a file: the methods of its `TestCase` classes, and no others."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, partial

from testguard.ecosystems.python.harness.unittest.discovery import Discovery
from testguard.ecosystems.python.nodes import arguments_of, last_name, undecorated
from testguard.ecosystems.python.syntax import doctests
from testguard.ecosystems.python.syntax.collection import TEST_CASE_NAMES, class_helpers, declared, surroundings
from testguard.ecosystems.python.syntax.fixtures import Fixtures
from testguard.ecosystems.python.syntax.lowering import has_yield
from testguard.ecosystems.python.syntax.marks import Mark, Marks
from testguard.ecosystems.python.syntax.outline import Entry, Outline, Outlines
from testguard.ecosystems.python.syntax.program import SELF, Group, Writer
from testguard.model.regex import Regex
from testguard.source import shape
from testguard.source.shape import Attr, Body, Call, Const, Expr, Name, Op

_NO_TEST_CASE = Regex(r"object|(\w+\.)?(ABC|Generic|Protocol|\w*(Exception|Error))|metaclass\b.*")
_NOT_CALLABLE = ("property", "cached_property")
_DJANGO_CLIENTS = {"client": "django.test.Client", "async_client": "django.test.async_client"}


def collect(outlines: Outlines, outline: Outline, discovery: Discovery) -> tuple[shape.Test, ...]:
    """A file that discovery passes over keeps its tests, as skipped ones, since other code may load it."""
    found = list(doctests.tests(outline))
    names = outlines.visible(outline.path)
    module = Group(outlines, Marks(outlines), outline, (), names, (), Fixtures([]), generates=False)
    for name, entry in names.items():
        # An imported class is one of its own module's, if that is loaded too.
        if entry.kind == "class_definition" and (entry.home is outline or discovery.obstacles(entry.home.path)):
            found += _class_tests(module, name, entry, discovery)
    return tuple(found)


def _class_tests(module: Group, name: str, kind: Entry, discovery: Discovery) -> Iterator[shape.Test]:
    line, foreign = module.outlines.lineage(kind)
    unknown = [base for base in foreign if not _NO_TEST_CASE.fullmatch(base)]
    if not unknown:
        return
    is_certain = any(base.endswith(TEST_CASE_NAMES) for base in unknown)
    doubts = [] if is_certain else [f"{base} is no test case" for base in unknown]
    members = {key: member for each in reversed(line) for key, member in each.members.items()}
    group = replace(module, names=(name,), members=members, classes=(kind,))
    context, helpers = ("setUpModule tearDownModule", surroundings(kind)), class_helpers(group.classes)
    for method, entry in _test_methods(members).items():
        obstacles = [*doubts, *sorted(discovery.obstacles(module.outline.path, (name, method)))]
        program = cache(partial(_program, group, entry, obstacles, discovery))
        yield replace(declared(group, method, entry, context), program=program, helpers=helpers)


def _test_methods(members: Mapping[str, Entry]) -> dict[str, Entry]:
    methods = {
        name: entry
        for name, entry in members.items()
        if entry.kind == "function_definition"
        and not any(last_name(each) in _NOT_CALLABLE for each in entry.decorators)
    }
    tests = {name: entry for name, entry in methods.items() if name.startswith("test")}
    return tests or {name: entry for name, entry in methods.items() if name == "runTest"}


def _program(group: Group, test: Entry, obstacles: list[str], discovery: Discovery) -> Body:
    return _CaseWriter(group, test, obstacles, discovery).write()


class _CaseWriter(Writer):
    running = (*Writer.running, "__init__", "__new__", "__init_subclass__")
    module_set_up = ("setUpModule",)
    set_up = ("setUpClass", "setUpTestData", "setUp", "asyncSetUp")
    tear_down = ("asyncTearDown", "tearDown", "tearDownClass")

    def __init__(self, group: Group, test: Entry, obstacles: list[str], discovery: Discovery) -> None:
        super().__init__(group, test)
        self._obstacles, self._discovery = obstacles, discovery
        self._line, self._foreign = group.outlines.lineage(group.classes[-1])

    def prepare(self) -> None:
        for obstacle in self._obstacles:
            self._skip_if(Op("left out", (Const(obstacle),)))
        if has_yield(undecorated(self.test.node)):
            self.then(shape.Skip(self.at))  # The runner makes a generator, and never starts it.
        self._filter_by_tags()
        self._opt_outs()
        if self._discovery.project.uses_django and any(not base.startswith("unittest.") for base in self._foreign):
            self._as_django_does()

    def _skip_if(self, condition: Expr) -> None:
        self.then(shape.If(self.at, condition, (shape.Skip(self.at),)))

    def _opt_outs(self) -> None:
        """The attributes that `skip` and `expectedFailure` set can be set by hand."""
        for flag in ("__unittest_skip__", "__unittest_expecting_failure__"):
            for name in (flag, f"{self.test.name}.{flag}"):
                if entry := self.group.members.get(name):
                    self._skip_if(self._value_of(entry))

    def _filter_by_tags(self) -> None:
        excluded, required = self._discovery.excluded_tags, self._discovery.required_tags
        if not (excluded or required):
            return
        tags = Name("$tags")
        self.then(shape.Assign(self.at, tags, Op("tuple", (*self._class_tags(self._line), *self._method_tags()))))
        for tag in excluded:
            self._skip_if(Op("and", (Op("in", (Const(tag), tags)), Op("left out", (Const(f"tagged {tag}"),)))))
        for choice in map(sorted, required):
            missing = (Op("not in", (Const(tag), tags)) for tag in choice)
            self._skip_if(Op("and", (*missing, Op("left out", (Const(f"not tagged {choice}"),)))))

    def _class_tags(self, line: list[Entry]) -> list[Expr]:
        """`tag` adds to the attribute `tags`, which a class inherits like any other."""
        kind, *ancestors = line
        if own := kind.members.get("tags"):
            return [*self._decorated_tags(kind), Op("*", (self._value_of(own),))]
        inherited = (self._class_tags(self.group.outlines.lineage(each)[0]) for each in ancestors)
        return [*self._decorated_tags(kind), *next(filter(None, inherited), [])]

    def _method_tags(self) -> list[Expr]:
        by_hand = self.group.members.get(f"{self.test.name}.tags")
        return [Op("*", (self._value_of(by_hand),))] if by_hand else self._decorated_tags(self.test)

    def _decorated_tags(self, entry: Entry) -> list[Expr]:
        marks = (mark for decorator in entry.decorators for mark in self.group.marks.expanded(decorator, entry))
        tags: list[Expr] = []
        for mark in (mark for mark in marks if self._spelling(mark) == "tag"):
            names = Op("tuple", tuple(map(mark.on.home.lowering.expression, arguments_of(mark.node))))
            applies = Op("and", (Const(True), *mark.conditions))
            tags.append(Op("*", (Op("if", (applies, mark.within(names), Op("tuple"))),)))
        return tags

    @staticmethod
    def _spelling(mark: Mark) -> str:
        """The decorator's own name, if it was imported under another."""
        imported = mark.on.home.names.get(last_name(mark.node))
        return imported.imported.name if imported and isinstance(imported.imported, Attr) else last_name(mark.node)

    def _as_django_does(self) -> None:
        """Every test gets a client, through which it calls the product, and the rows of its class's fixtures."""
        for name, default in _DJANGO_CLIENTS.items():
            own = self.group.members.get(f"{name}_class")
            client = Call(Attr(SELF, own.name) if own else shape.External(default))
            if name not in self.group.members:
                self.then(shape.Assign(self.at, Attr(SELF, name), client))
        if fixtures := self.group.members.get("fixtures"):
            load = Call(shape.External("django.test.load_fixtures"), (Attr(SELF, "fixtures"),))
            self.then(shape.Do(fixtures.at, load))

    @staticmethod
    def _value_of(entry: Entry) -> Expr:
        return Mark(entry.node, entry).lower(entry.node)
