"""Puts the parts together, and runs a module's top level and then each of its tests."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from testguard.adapters.registry import language_of
from testguard.compare.symbolic import assignments, expressions, functions, primitives, statements
from testguard.compare.symbolic.control import Leave
from testguard.compare.symbolic.machine import Machine
from testguard.compare.symbolic.program import Loaded, Program
from testguard.compare.symbolic.terms import Term, TooLargeError
from testguard.compare.symbolic.trace import Options, Trace
from testguard.compare.symbolic.values import WORLD, Binding, Scope, Value
from testguard.model.structs import struct
from testguard.source import shape

UNROLLED_STEPS = 20_000
"""A test that takes more steps with its loops and tables written out is run again without."""
MAX_STEPS = 80_000
OWN_STEPS = 3_000
"""What every test may take. Any more comes out of `Program.spare`, so that the whole work is bounded too."""


def trace(program: Program, path: str, test: shape.Test, options: Options) -> Trace:
    """Raise `TooLargeError` or `RecursionError` for a test that cannot be followed."""
    if options.unroll:
        with suppress(TooLargeError):
            return _within(UNROLLED_STEPS, program, path, test, options)
    return _within(MAX_STEPS, program, path, test, replace(options, unroll=False))


def _within(steps: int, program: Program, path: str, test: shape.Test, options: Options) -> Trace:
    scale = program.reader.dialect.wordiness
    steps = min(steps, OWN_STEPS + program.spare)
    run = Evaluator(program, options, steps * scale)
    try:
        scope = run.prepare(path)
        run.control.at = run.control.via = test.at
        with suppress(Leave):
            run.execute(test.program(), scope.child())
    finally:
        run.control.undo()
        program.charge(steps - run.control.budget // scale - OWN_STEPS)
    run.recorder.finish()
    return run.trace


def top_level(program: Program, path: str) -> Loaded:
    if path in program.too_large:
        raise TooLargeError
    if path not in program.modules:
        try:
            try:
                _load(program, path, Options())
            except TooLargeError:
                _load(program, path, Options(unroll=False))
        except (TooLargeError, RecursionError):
            del program.modules[path]
            program.too_large.add(path)
            raise
    return program.modules[path]


def _load(program: Program, path: str, options: Options) -> None:
    loaded = program.modules[path] = Loaded(Scope(path))  # Modules may import each other.
    steps = MAX_STEPS * program.reader.dialect.wordiness
    Evaluator(program, options, steps, is_top_level=True).run_module(path, loaded)


class Evaluator(Machine):
    def evaluate(self, node: shape.Expr, scope: Scope, *, dropped: bool = False) -> Value:
        return expressions.evaluate(self, node, scope, dropped)

    def execute(self, body: shape.Body, scope: Scope) -> None:
        statements.execute(self, body, scope)

    def assign(self, target: shape.Target, value: Value, scope: Scope) -> None:
        assignments.assign(self, target, value, scope)

    def apply(self, op: str, operands: Sequence[Value], *, dropped: bool = False) -> Value:
        return primitives.apply(self, op, operands, dropped)

    def settle(self, value: Value) -> Value:
        return functions.settle(self, value)

    def defer(self, definition: shape.Define, scope: Scope) -> Binding:
        return _Deferred(self, definition, scope)

    def load(self, path: str) -> Loaded:
        return top_level(self.program, path)

    def prepare(self, path: str) -> Scope:
        """Start from what importing the test's module, and all the test code under it, has done."""
        if not self.program.is_test_code(path):
            return Scope(path)
        ambient = [other for other in self.program.reader.ambient(path) if language_of(other)]
        paths = self.trace.modules = [path, *filter(self.program.is_test_code, ambient)]
        for current in paths:
            loaded = self.load(current)
            paths += sorted(loaded.imports.difference(paths))
            self.control.skips += loaded.skips
            for term, effect in loaded.effects.items():
                self.control.at = effect.at
                self.heap.change({WORLD}, Value(term), term, effect.kind)
        self.trace.skips += self.control.skips
        return self.load(path).scope

    def run_module(self, path: str, loaded: Loaded) -> None:
        with suppress(Leave):
            self.execute(self.program.reader.module(path).body, loaded.scope)
        self.publish()
        for place, value in self.heap.patches.items():
            seen = Term("patched", place, self.heap.observe(value).term)
            self.heap.world_effects[seen] = self.heap.note(seen)
        loaded.effects, loaded.skips, loaded.imports = self.heap.world_effects, self.control.skips, self.imports

    def publish(self) -> None:
        """Make what was done to objects the state in which every test finds them."""
        for cell, state in self.heap.states.items():
            if cell is not WORLD:
                cell.initial = state


@struct(slots=True, eq=False)
class _Deferred:
    """A definition that is evaluated on first use. One that outlives a test is evaluated apart from any."""

    run: Evaluator
    definition: shape.Define
    scope: Scope
    value: Value | None = None

    def __call__(self) -> Value:
        if self.value is None:
            self.value = Value(Term("recursion"))
            try:
                self.value = self._evaluate()
            except (TooLargeError, RecursionError):
                self.value = None
                raise
        return self.value

    def _evaluate(self) -> Value:
        if not self.run.control.is_top_level:
            return self.run.evaluate(self.definition.value(), self.scope)
        program = self.run.program
        steps, scale = min(MAX_STEPS, OWN_STEPS + program.spare), program.reader.dialect.wordiness
        run = Evaluator(program, Options(), steps * scale, is_top_level=True)
        try:
            value = run.evaluate(self.definition.value(), self.scope)
        finally:
            program.charge(steps - run.control.budget // scale - OWN_STEPS)
        run.publish()
        return value
