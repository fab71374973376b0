"""The rows of a parameterized test."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from testguard.ecosystems.jvm.syntax.declarations import Declarations, all_annotations
from testguard.ecosystems.jvm.syntax.expressions import parameters
from testguard.model.regex import Regex
from testguard.source.braces.literals import number
from testguard.source.braces.notation import NONE, call, op
from testguard.source.nodes import child_text
from testguard.source.shape import Attr, Const, Expr, External, Name, Op

_NUMBERS = Regex(r"(?i)byte|short|int|integer|long|float|double")


def sources(lowering: Declarations, method: Node) -> Iterator[Expr]:
    """Yield the rows that each annotation of a test gives."""
    types = [child_text(each, "type") for each in parameters(method)]
    for name, node in all_annotations(method):
        settings = lowering.settings(node)
        match name:
            case "ValueSource":
                values = [value for each in settings.values() for value in _listed(each)]
                yield op("list", *(_row([_converted(value, types[0] if types else "")]) for value in values))
            case "NullSource" | "EmptySource" | "NullAndEmptySource":
                empty = Const("") if types[:1] == ["String"] else op("list")
                yield op("list", *(_row([value]) for part, value in (("Null", NONE), ("Empty", empty)) if part in name))
            case "CsvSource" | "CsvFileSource":
                yield _csv(lowering, settings, types)
            case "MethodSource" | "FieldSource":
                names = [_text(each) for each in _listed(settings.get("value"))] or [child_text(method, "name")]
                yield from (_provided(lowering, each, is_method=name == "MethodSource") for each in names)
            case "EnumSource":
                yield _constants(lowering, node, settings, types) or lowering.annotation(node)
            case "ArgumentsSource":
                yield call(Attr(settings.get("value", NONE), "provideArguments"), External("framework.context"))
            case "Test" if "dataProvider" in settings:
                provider = re.escape(_text(settings["dataProvider"]))
                declared = re.search(rf'@DataProvider\s*\([^)]*"{provider}"[^)]*\)[^(]*?(\w+)\s*\(', lowering.source)
                yield call(Name(declared[1] if declared else _text(settings["dataProvider"])))


def _row(values: Sequence[Expr]) -> Expr:
    return values[0] if len(values) == 1 else op("tuple", *values)


def _listed(value: Expr | None) -> Sequence[Expr]:
    return value.args if isinstance(value, Op) and value.name == "list" else [value] if value else []


def _text(value: Expr | None) -> str:
    return str(value.value) if isinstance(value, Const) else ""


def _provided(lowering: Declarations, reference: str, *, is_method: bool) -> Expr:
    owner, _, name = reference.partition("(")[0].rpartition("#")
    found = Attr(lowering.classes.qualified(lowering.path, owner.replace("$", ".")), name) if owner else Name(name)
    return call(found) if is_method else found


def _converted(value: Expr, kind: str) -> Expr:
    """Convert a text as JUnit does for a parameter of this type."""
    if not (isinstance(value, Const) and isinstance(written := value.value, str)) or kind in ("String", "char", ""):
        return value
    if _NUMBERS.fullmatch(kind):
        return number(written)
    if kind.lower() == "boolean":
        return Const(written.lower() == "true")
    return Attr(Name(kind), written) if written.isidentifier() and kind.isidentifier() else call(Name(kind), value)


def _csv(lowering: Declarations, settings: dict[str, Expr], types: Sequence[str]) -> Expr:
    """Read the rows as JUnit does, so that they can move between the annotation, a text block and a file."""
    written = _listed(settings.get("value"))
    if not all(isinstance(each, Const) for each in (*written, *_listed(settings.get("textBlock")))):
        return op("list", *written, *_listed(settings.get("textBlock")))
    files = [_text(each) for key in ("resources", "files") for each in _listed(settings.get(key))]
    blocks = [lowering.classes.text(lowering.classes.resource(lowering.path, name) or "") for name in files]
    skipped = int(count) if (count := _text(settings.get("numLinesToSkip"))).isdecimal() else 0
    lines = [line for block in (*blocks, _text(settings.get("textBlock"))) for line in block.split("\n")[skipped:]]
    lines = [*map(_text, written), *(line for line in lines if line.strip() and not line.lstrip().startswith("#"))]
    delimiter = _text(settings.get("delimiter")) or _text(settings.get("delimiterString")) or ","
    quote = _text(settings.get("quoteCharacter")) or ('"' if files else "'")
    nulls = [_text(each) for each in _listed(settings.get("nullValues"))]
    has_heading = settings.get("useHeadersInDisplayName") == Const(True)
    rows = (_cells(line, delimiter, quote, nulls) for line in lines[has_heading:])
    return op("list", *(_row([_converted(*pair) for pair in zip(row, types, strict=False)]) for row in rows))


def _cells(line: str, delimiter: str, quote: str, nulls: Sequence[str]) -> Iterator[Expr]:
    """The `csv` module will not do: a delimiter may be long, and an empty cell is null unless it is quoted."""
    q, d = re.escape(quote), re.escape(delimiter)
    for found in re.finditer(rf"[ ]*(?:{q}((?:[^{q}]|{q}{q})*){q}[ ]*|(.*?)){d}", line + delimiter, re.DOTALL):
        cell = (found[2] or "").strip() if found[1] is None else found[1].replace(quote * 2, quote)
        yield NONE if cell in nulls or (not cell and found[1] is None) else Const(cell)


def _constants(lowering: Declarations, node: Node, settings: dict[str, Expr], types: Sequence[str]) -> Expr | None:
    """List what an `@EnumSource` selects. None if that depends on a pattern or on an enum from a library."""
    named = re.search(r"([\w.]+)\.class", child_text(node, "arguments"))
    kind = lowering.classes.find(lowering.path, named[1] if named else next(iter(types), ""))
    mode, names = settings.get("mode"), [_text(each) for each in _listed(settings.get("names"))]
    chosen = "INCLUDE" if mode is None else getattr(mode, "name", "")
    if kind is None or chosen not in ("INCLUDE", "EXCLUDE") or not settings.keys() <= {"value", "mode", "names"}:
        return None
    constants = [child_text(each, "name") for each in kind.members if each.type == "enum_constant"]
    kept = [name for name in constants if not names or (name in names) == (chosen == "INCLUDE")]
    return op("list", *(Attr(settings.get("value") or Name(kind.name), name) for name in kept))
