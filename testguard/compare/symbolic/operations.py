"""Operators and containers. Items keep their identity, so that a row taken from a table is the value written there."""

import csv
import io
import posixpath
from abc import ABC
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from testguard.compare.formats import parsed
from testguard.compare.symbolic.folding import EQUALITIES, TESTS, build, literal
from testguard.compare.symbolic.machine import Machine
from testguard.compare.symbolic.terms import CONTAINERS, FALSE, MAPPINGS, SEQUENCES, TRUE, Term, const, string
from testguard.compare.symbolic.values import Cell, Collection, Joined, State, Value, derived, tick

MAX_RANGE = 2000


def constant(value: bool | int | float | str | bytes | None) -> Value:
    return Value(const(value))


class Operations(Machine, ABC):
    def collect(self, kind: str, items: Sequence[Value], cell: Cell | None = None) -> Collection:
        self.spend(len(items) // 8)
        seen = [self.observe(item) for item in items]
        whole = derived(build(kind, *(item.term for item in seen)), seen)
        cell = cell or Cell(is_literal=True)
        cell.is_lasting |= self.is_top_level
        own = frozenset() if kind in ("tuple", "row") else frozenset({cell})
        writes = own or whole.writes
        return Collection(whole.term, whole.reads | own, writes, whole.views | own, whole.born, items=items, cell=cell)

    def lift(self, term: Term) -> Value:
        """Make a value of a literal term."""
        return self.collect(term.op, [self.lift(arg) for arg in term.args]) if term.op in CONTAINERS else Value(term)

    def known(self, value: Value) -> Collection | None:
        """Return a container whose items are still the ones that the test put in."""
        value = self.current(value)
        return value if isinstance(value, Collection) and self.state(value.cell).time <= value.born else None

    def items_of(self, value: Value) -> Sequence[Value] | None:
        """List what iterating over a value gives, if that is known."""
        if (text := string(value.term)) is not None and len(text) <= MAX_RANGE:
            return [constant(character) for character in text]
        if (container := self.known(value)) is None or (not container.items and container.cell in self.shared):
            return None
        items = container.items[::2] if container.term.op in MAPPINGS else container.items
        return [self._taken(item, container) for item in items]

    def _taken(self, item: Value, container: Collection) -> Value:
        if container.cell not in self.shared or type(item) is not Value:
            return item
        own = frozenset({container.cell})
        return Value(item.term, item.reads | own, item.writes, item.views | own, item.born, item.kind)

    def entry(self, value: Value, key: Term) -> Value | None:
        if (container := self.known(value)) is None:
            return None
        items = container.items
        if container.term.op in MAPPINGS:
            found = [item for name, item in zip(items[::2], items[1::2], strict=True) if name.term == key]
            return self._taken(found[-1], container) if found else None
        if container.term.op != "set" and type(key.value) is int and -len(items) <= key.value < len(items):
            return self._taken(items[key.value], container)
        return None

    def append(self, value: Value, items: Sequence[Value] | None) -> bool:
        container = self._private(value, "list")
        return container is not None and items is not None and self._refill(container, [*container.items, *items])

    def set_entry(self, value: Value, key: Term, item: Value) -> bool:
        container = self._private(value, "dict")
        if container is None or not all(each.literal for each in (key, *container.term.args[::2])):
            return False
        entries = _entries(container) | {key: item}
        pairs = [(Value(name), each) for name, each in entries.items() if each.term.op != "deleted"]
        return self._refill(container, [part for pair in pairs for part in pair])

    def _private(self, value: Value, kind: str) -> Collection | None:
        """Return a container that only this test has seen, if it is certain that control gets here."""
        container = self.known(value)
        if not container or container.term.op != kind or container.cell in self.shared or self.guards or self.exits:
            return None
        return container if self.is_top_level or not container.cell.is_lasting else None

    def _refill(self, container: Collection, items: Sequence[Value]) -> bool:
        time = tick()
        contents = self.collect(container.term.op, items, container.cell)
        self.states[container.cell] = State(time, term=contents.term, contents=contents)
        return True

    def operate(self, op: str, operands: Sequence[Value]) -> Value:
        if op in CONTAINERS or op == "row":
            return self.collect(op, operands)
        if operands and (result := self._on_items(op, operands) or self._on_files(op, operands)):
            return result
        seen = [self.observe(operand) for operand in operands]
        terms = [operand.term for operand in seen]
        result = derived(TRUE, seen)
        op, terms = self._in_dialect(op, terms)
        if op in EQUALITIES and len(terms) == 2 and terms[0] == terms[1] and _same_object(*seen) and terms[0].args:
            result.term = Term("reflexive" if seen[0].kind else "itself", terms[0])
        elif (op in TESTS or op in ("!=", "not in", "len")) and self._may_have_changed(seen):
            result.term = build(op, *(self._unknown(operand) for operand in seen))
        else:
            result.term = build(op, *terms)
        if op == "==" and len(seen) == 2 and (agreed := [*self._components(*seen), *self._components(*seen[::-1])]):
            result.term = build("and", result.term, *agreed)
        if op == "+" and any(isinstance(operand, Collection | Joined) for operand in operands):
            return Joined(result.term, result.reads, result.writes, result.views, result.born, pieces=operands)
        if op in ("open list", "open tuple", "spread"):
            pieces = [
                item if op == "spread" or isinstance(item, Joined) else self.collect("tuple", [item])
                for item in operands
            ]
            return Joined(result.term, result.reads, result.writes, result.views, result.born, pieces=pieces)
        return result

    def _components(self, actual: Value, expected: Value) -> list[Term]:
        """List what being equal to a freshly made instance of a value class says about each component."""
        if self.checking and expected.kind and (fields := getattr(expected.kind.node, "fields", ())):
            call = expected.term.args[0] if expected.term.op == "after" else expected.term
            given = zip(fields, call.args[1:] if call.op == "call" else (), strict=False)
            return [build("==", Term("attr", actual.term, value=name), value) for name, value in given if value.literal]
        names = getattr(expected.kind.node, "components", ()) if expected.kind and self.checking else ()
        if expected.term.op != "call" or len(names) != len(expected.term.args) - 1:
            return []
        getters = (self.in_world(Term("call", Term("attr", actual.term, value=name))) for name in names)
        return [build("==", getter, value) for getter, value in zip(getters, expected.term.args[1:], strict=True)]

    def _in_dialect(self, op: str, terms: list[Term]) -> tuple[str, list[Term]]:
        if self.dialect.empty_is_true and op == "not" and terms[0].op in CONTAINERS:
            return op, [TRUE]
        if op not in (*EQUALITIES, "!=", "is not") or len(terms) != 2:
            return op, terms
        for actual, expected in (terms, terms[::-1]):
            if self.dialect.strict_booleans and expected in (TRUE, FALSE):
                return "and" if (expected == TRUE) == (op in EQUALITIES) else "not", [actual]
            if self.dialect.strict_scalars and expected.op == "const":
                return "==" if op in EQUALITIES else "!=", terms
        return op, terms

    def _may_have_changed(self, operands: Sequence[Value]) -> bool:
        """A literal that a call has had is compared to learn whether the call changed it, so that is not computed."""
        is_written_out = all(each.term.literal or each.term.op in CONTAINERS for each in operands)
        return is_written_out and any(each.views & self.shared for each in operands)

    def _unknown(self, operand: Value) -> Term:
        return Term("shared", operand.term) if operand.views & self.shared else operand.term

    def _on_items(self, op: str, operands: Sequence[Value]) -> Value | None:
        first = operands[0]
        if op in ("is file", "is text"):
            return constant(first.term.op == "file" if op == "is file" else string(first.term) is not None)
        if op == "index" and len(operands) == 2:
            return self._sliced(first, operands[1].term) or self.entry(first, operands[1].term)
        if op == "named tuple" and (names := self.items_of(first)) and (values := self.items_of(operands[-1])):
            return replace(self.collect("tuple", values), names=[name.term.value for name in names])
        if op == "range":
            return self._range([operand.term.value for operand in operands])
        if op in ("items", "keys", "values") and (mapping := self.known(first)) and mapping.term.op in MAPPINGS:
            keys, values = mapping.items[::2], mapping.items[1::2]
            pairs = [self.collect("tuple", pair) for pair in zip(keys, values, strict=True)] if op == "items" else None
            return self.collect("list", pairs or (keys if op == "keys" else values))
        if op in ("|", "as dict", "as record"):
            return self._merged(op, operands)
        if op in ("+", "*") and first.term.op in ("list", "tuple") and len(operands) == 2:
            return self._extended(op, first, operands[1])
        if op not in _ON_SEQUENCES:
            return None
        sequences = [self.items_of(operand) for operand in operands]
        known = [items for items in sequences if items is not None]
        return self._on_sequences(op, known) if len(known) == len(sequences) else None

    def _merged(self, op: str, operands: Sequence[Value]) -> Value | None:
        entries: dict[Term, Value] = {}
        for operand in operands:
            if (mapping := self.known(operand)) and mapping.term.op == "dict":
                entries |= _entries(mapping)
            elif op == "as dict" and (rows := self.items_of(operand)) is not None:
                pairs = [pair for pair in map(self.items_of, rows) if pair and len(pair) == 2]
                if len(pairs) < len(rows):
                    return None
                entries |= {key.term: value for key, value in pairs}
            else:
                return None
        items = [part for key, value in entries.items() for part in (Value(key), value)]
        return (
            self.collect("record" if op == "as record" else "dict", items) if all(k.literal for k in entries) else None
        )

    def _range(self, bounds: Sequence[object]) -> Value | None:
        whole = [bound for bound in bounds if type(bound) is int and abs(bound) < 2**60]
        if len(whole) != len(bounds) or len(whole) > 3 or whole[2:] == [0] or len(range(*whole)) > MAX_RANGE:
            return None
        span = range(*whole)
        term = Term("range", const(span.start), const(span.stop), const(span.step))
        return Collection(term, born=tick(), items=[constant(each) for each in span], cell=Cell(is_literal=True))

    def _sliced(self, value: Value, key: Term) -> Value | None:
        bounds: list[Any] = [arg.value for arg in key.args]
        if key.op != "slice" or value.term.op not in ("list", "tuple") or (items := self.items_of(value)) is None:
            return None
        if not all(arg.op == "const" and isinstance(arg.value, int | None) for arg in key.args) or bounds[2:] == [0]:
            return None
        return self.collect(value.term.op, items[slice(*bounds)])

    def _extended(self, op: str, first: Value, second: Value) -> Value | None:
        items, more, times = self.items_of(first), self.items_of(second), second.term.value
        if items is not None and op == "+" and more is not None and second.term.op == first.term.op:
            return self.collect(first.term.op, [*items, *more])
        if items is not None and op == "*" and type(times) is int and 0 <= len(items) * times <= MAX_RANGE >= times:
            return self.collect(first.term.op, [*items] * times)
        return None

    def _on_sequences(self, op: str, sequences: Sequence[Sequence[Value]]) -> Value | None:
        items = sequences[0]
        if op == "zip":
            return self.collect("list", [self.collect("tuple", row) for row in zip(*sequences, strict=False)])
        if len(sequences) > 1:
            return None
        if op == "enumerate":
            return self.collect("list", [self.collect("tuple", (constant(n), item)) for n, item in enumerate(items)])
        if op in ("all", "any"):
            return self.operate("and" if op == "all" else "or", items)
        if op == "flatten":
            inner = [self.items_of(item) for item in items]
            return None if None in inner else self.collect("list", [item for part in inner for item in part or ()])
        if op == "sorted":
            kinds = {type(item.term.value) if item.term.op == "const" else None for item in items}
            is_sortable = kinds <= {int, float} or kinds == {str}
            return self.collect("list", sorted(items, key=_by_value)) if is_sortable else None
        return self.collect("list", items[::-1]) if op == "reversed" else self.collect(op.removeprefix("as "), items)

    def _on_files(self, op: str, operands: Sequence[Value]) -> Value | None:
        first = operands[0].term
        if op in ("json", "toml", "yaml", "csv", "csv records") and (text := string(first)) is not None:
            return self._parsed(op, text)
        if op == "path" or (op == "/" and first.op == "file"):
            return self._path([operand.term for operand in operands])
        if op == "parent" and first.op == "file":
            return Value(Term("file", value=posixpath.normpath(f"{first.value!s}/..")))
        if op == "read" and (file := self._path([first])) and (content := self.program.read(str(file.term.value))):
            return Value(content)
        return None

    def _path(self, pieces: Sequence[Term]) -> Value | None:
        if pieces[0].op == "concat" and pieces[0].args[0].op == "file":
            pieces = [pieces[0].args[0], *(const((string(arg) or "\0").lstrip("/")) for arg in pieces[0].args[1:])]
        names = [piece.value for piece in pieces if piece.op in ("file", "const") and isinstance(piece.value, str)]
        if len(names) != len(pieces) or "\0" in names:
            return None
        path = posixpath.normpath(posixpath.join(*names))
        is_file = pieces[0].op == "file" or path in self.program.reader.tree.paths
        return Value(Term("file", value=self.program.moves.get(path, path))) if is_file else None

    def _parsed(self, op: str, text: str) -> Value | None:
        try:
            if op in ("json", "toml", "yaml"):
                value = parsed(f"data.{op}", text)
                return self.lift(literal(value[0] if op == "yaml" and isinstance(value, list) and value else value))
            rows = csv.reader(io.StringIO(text)) if op == "csv" else csv.DictReader(io.StringIO(text))
            return self.lift(literal(list(rows)))
        except (ValueError, csv.Error):
            return None


_ON_SEQUENCES = frozenset(
    {"zip", "enumerate", "all", "any", "flatten", "sorted", "reversed", *(f"as {kind}" for kind in SEQUENCES)}
)


def _entries(mapping: Collection) -> dict[Term, Value]:
    return {key.term: value for key, value in zip(mapping.items[::2], mapping.items[1::2], strict=True)}


def _same_object(left: Value, right: Value) -> bool:
    return left.reads == right.reads and not left.term.literal


def _by_value(item: Value) -> Any:
    return item.term.value
