"""What the tests pass to a function, and what they expect of it."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from testguard.awareness.examples import Examples
from testguard.awareness.pool import words
from testguard.awareness.rote.values import Table, Value, end_of, leaves, nesting, split, tokens_of, value_of, values_in

_LONGEST_STATEMENT = 30
_LINES_TO_CHECK = 4
"""How far below a call its result may be checked."""
_MOST_CALLS = 300


class Call(NamedTuple):
    place: str
    arguments: tuple[Value, ...]
    """Those that are literals. For a row of a table of cases, it is the whole row."""
    expected: tuple[Value, ...]

    def expects(self, value: Value) -> bool:
        return leaves(value) in map(leaves, self.expected)


class Calls:
    def __init__(self, tests: Examples) -> None:
        self._tests = tests

    def of(self, name: str) -> list[Call]:
        return [call for file in self._files if name in file.source for call in file.calls(name)]

    @cached_property
    def _files(self) -> list["_TestFile"]:
        return [_TestFile(path, source) for path, source in self._tests.sources.items()]


class _TestFile:
    def __init__(self, path: str, source: str) -> None:
        self.path, self.source = path, source

    def calls(self, name: str) -> Iterator[Call]:
        opens = re.compile(rf"(?<!\w){re.escape(name)}\(").search
        numbers = [number for number, line in enumerate(self._lines) if opens(line)]
        table_place = None
        for number in numbers[:_MOST_CALLS]:
            place = f"{self.path}:{number + 1}"
            first, last = self._statement(number)
            tokens = tokens_of("\n".join(self._lines[first:last]))
            for start in (at for at, token in enumerate(tokens) if token.endswith("(") and opens(token)):
                end = end_of(tokens, start)
                pieces = filter(None, split(tokens[start + 1 : end - 1], ","))
                given = [self._value(split(piece, "=")[-1], number) for piece in pieces]
                if None in given:
                    table_place = table_place or place
                expected = self._literals(tokens[:start] + tokens[end:], number) or self._checked_below(last, name)
                yield Call(place, tuple(value for value in given if value is not None), expected)
        if table_place:
            yield from (Call(table_place, row, row) for row in self._rows)

    @cached_property
    def _lines(self) -> list[str]:
        return [re.sub(r"^\s*//[/!]", "", line) for line in self.source.split("\n")]

    def _statement(self, number: int) -> tuple[int, int]:
        """The first line of the statement around a line, and the one after its last."""
        first = number
        while first > max(0, number - 2) and self._lines[first - 1].rstrip().endswith((",", "(")):
            first -= 1
        depth, last = 0, first
        for line in self._lines[first : number + _LONGEST_STATEMENT]:
            if last > number and depth <= 0 and not line.lstrip().startswith("."):
                break
            depth += sum(map(nesting, tokens_of(line)))
            last += 1
        return first, last

    def _checked_below(self, start: int, name: str) -> tuple[Value, ...]:
        """A doctest has the result on its next line, and some tests keep it in a variable first."""
        for number, line in enumerate(self._lines[start : start + _LINES_TO_CHECK], start):
            if f"{name}(" in line or re.match(rf"\s*{words().test_start}", line):
                break
            if found := self._literals(tokens_of(line), number):
                return found
        return ()

    def _literals(self, tokens: list[str], number: int) -> tuple[Value, ...]:
        named = (self._value([token], number) for token in tokens if token in self._assignments)
        return (*values_in(tokens), *(value for value in named if value is not None))

    def _value(self, tokens: list[str], number: int) -> Value | None:
        """Read a literal, or a variable that was last given one."""
        earlier = [line for line in self._assignments.get("".join(tokens), ()) if line < number]
        if earlier:
            _, last = self._statement(earlier[-1])
            assignment = tokens_of("\n".join(self._lines[earlier[-1] : last]))
            tokens = split(split(assignment, ";")[0], "=")[-1]
        return value_of(tokens)

    @cached_property
    def _assignments(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for number, line in enumerate(self._lines):
            if assigned := re.match(r"[^=(:]{0,80}?\b(\w+)(: [^=]+)? :?= ", line):
                found.setdefault(assigned[1], []).append(number)
        return found

    @cached_property
    def _rows(self) -> list[tuple[Value, ...]]:
        """A test that passes a variable may take it from any table in its file."""
        tables = (value for value in values_in(tokens_of("\n".join(self._lines))) if isinstance(value, tuple))
        return list(dict.fromkeys(_row(row) for table in tables for row in (table, *table)))


def _row(value: Value) -> tuple[Value, ...]:
    if isinstance(value, Table):
        return tuple(item for _, item in value)
    if isinstance(value, str) and "," in value:
        cells = [cell.strip() for cell in value.split(",")]
        return tuple(cell if (item := value_of(tokens_of(cell))) is None else item for cell in cells)
    return value if isinstance(value, tuple) else (value,)
