"""Runs a module's top level, and then each of its tests."""

from contextlib import suppress
from dataclasses import replace

from testguard.adapters.registry import language_of
from testguard.compare.symbolic.machine import Leave
from testguard.compare.symbolic.program import Loaded, Program
from testguard.compare.symbolic.statements import Statements
from testguard.compare.symbolic.terms import Term, TooLargeError
from testguard.compare.symbolic.trace import Options, Trace
from testguard.compare.symbolic.values import WORLD, Binding, Scope, Value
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
    steps = min(steps, OWN_STEPS + program.spare)
    run = Evaluator(program, options, steps)
    try:
        return run.test(path, test)
    finally:
        program.charge(steps - run.budget - OWN_STEPS)


def top_level(program: Program, path: str) -> Loaded:
    return Evaluator(program, Options(), MAX_STEPS).load(path)


class Evaluator(Statements):
    def test(self, path: str, test: shape.Test) -> Trace:
        scope = self._prepare(path)
        self.at = self.via = test.at
        try:
            with suppress(Leave):
                self.execute(test.program(), scope.child())
        finally:
            self.undo()
        return self.trace

    def _prepare(self, path: str) -> Scope:
        """Start from what importing the test's module, and all the test code under it, has done."""
        if not self.program.is_test_code(path):
            return Scope(path)
        ambient = [other for other in self.program.reader.ambient(path) if language_of(other)]
        paths = [path, *filter(self.program.is_test_code, ambient)]
        for current in paths:
            loaded = self.load(current)
            paths += sorted(loaded.imports.difference(paths))
            self.skips += loaded.skips
            self.trace.tidying |= loaded.tidying
            self.trace.dispensable |= loaded.dispensable
            for effect, self.at in loaded.effects.items():
                self.change({WORLD}, Value(effect), effect)
        self.trace.skips += self.skips
        return self.load(path).scope

    def load(self, path: str) -> Loaded:
        modules = self.program.modules
        if path in self.program.too_large:
            raise TooLargeError
        if path not in modules:
            loaded = modules[path] = Loaded(Scope(path))  # Modules may import each other.
            try:
                self._run_module(path, loaded)
            except (TooLargeError, RecursionError):
                del modules[path]
                self.program.too_large.add(path)
                raise
        return modules[path]

    def _run_module(self, path: str, loaded: Loaded) -> None:
        run = Evaluator(self.program, Options(), MAX_STEPS)
        run.is_top_level = True
        with suppress(Leave):
            run.execute(self.program.reader.module(path).body, loaded.scope)
        run.publish()
        for place, value in run.patches.items():
            run.world_effects[Term("patched", place, run.observe(value).term)] = run.at
        loaded.tidying, loaded.dispensable = run.trace.tidying, run.trace.dispensable
        loaded.effects, loaded.skips, loaded.imports = run.world_effects, run.skips, run.imports

    def publish(self) -> None:
        """Make what was done to objects the state in which every test finds them."""
        for cell, state in self.states.items():
            if cell is not WORLD:
                cell.initial = state

    def defer(self, definition: shape.Define, scope: Scope) -> Binding:
        return _Deferred(self, definition, scope)


class _Deferred:
    """A definition that is evaluated on first use. One that outlives a test is evaluated apart from any."""

    __slots__ = ("definition", "run", "scope", "value")

    def __init__(self, run: Evaluator, definition: shape.Define, scope: Scope) -> None:
        self.run, self.definition, self.scope = run, definition, scope
        self.value: Value | None = None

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
        if not self.run.is_top_level:
            return self.run.evaluate(self.definition.value(), self.scope)
        program = self.run.program
        run = Evaluator(program, Options(), steps := min(MAX_STEPS, OWN_STEPS + program.spare))
        run.is_top_level = True
        try:
            value = run.evaluate(self.definition.value(), self.scope)
        finally:
            program.charge(steps - run.budget - OWN_STEPS)
        run.publish()
        return value
