"""How a check of a whole list, mapping or recorded call relates to checks of its parts."""

from collections.abc import Iterator

from testguard.compare.symbolic.folding import as_condition, build, entries
from testguard.compare.symbolic.substitution import applied, substituted
from testguard.compare.symbolic.terms import CONTAINERS, TRUE, Term, const, parts

_MAX_ITEMS = 100
_VALUE_TYPES = ("datetime.", "decimal.Decimal", "fractions.Fraction", "uuid.UUID", "math.")
_ARITHMETIC = frozenset({"+", "-", "*", "/", "//", "neg", "keyword", "call", "const", *CONTAINERS})


def _sides(condition: Term) -> tuple[tuple[Term, ...], ...]:
    return (condition.args, condition.args[::-1]) if condition.op == "==" and len(condition.args) == 2 else ()


def divisions(condition: Term) -> Iterator[list[Term]]:
    """Yield lists of conditions that together say as much as this one."""
    if condition.op == "some call" and len(condition.args) == 2:
        yield [build("==", Term("attr", condition.args[0], value="call_args"), condition.args[1])]
    for subject, value in _sides(condition):
        if not value.args or len(value.args) > _MAX_ITEMS or subject.literal:
            continue
        if value.op == "dict":
            known = entries(value)
            items = [build("==", build("index", subject, key), item) for key, item in known.items()]
            yield [build("==", build("len", subject), const(len(known))), *items]
            yield [build("==", build("as set", subject), build("set", *known)), *items]
        elif value.op in ("list", "tuple"):
            yield _items(subject, value)
        elif value.op == "mock call":
            fields = zip(("args", "kwargs"), value.args, strict=True)
            yield [build("==", Term("attr", subject, value=name), part) for name, part in fields]


def _items(subject: Term, value: Term) -> list[Term]:
    picked = [build("index", subject, const(position)) for position in range(len(value.args))]
    if subject.op == "map" and len(subject.args) == 2:
        function, source = subject.args
        results = [applied(function, build("index", source, const(position))) for position in range(len(picked))]
        if None not in results:
            subject, picked = source, list(filter(None, results))
    length = build("==", build("len", subject), const(len(picked)))
    return [length, *(build("==", item, expected) for item, expected in zip(picked, value.args, strict=True))]


def mapped_items(new: Term, old: Term) -> bool:
    """What is picked from all the items of a sequence tells its length, and that much about each item."""
    for subject, value in _sides(new):
        inner = subject.args[0] if subject.op == "as set" else subject
        if inner.op != "map" or len(inner.args) != 2 or value.op not in ("list", "set") or len(value.args) > _MAX_ITEMS:
            continue
        if inner is subject and any(_pins(part, old) for part in _items(subject, value)):
            return True
        for element in (part for part in parts(old) if part.op == "element" and part.args[0] == inner.args[1]):
            picked = applied(inner.args[0], element)
            if picked and all(_pins(build("==", picked, expected), old) for expected in value.args):
                return True
    return False


def _pins(equality: Term, old: Term) -> bool:
    pairs = (pair for pair in _sides(equality) if pair[1].literal)
    return equality == old or any(as_condition(substituted(old, *pair)) == TRUE for pair in pairs)


def respelled_value(new: Term, old: Term) -> bool:
    """Two sums of plain values are equally exact. If they come to different results, replay shows it."""
    return any(
        subject == other and _shape(ours) != _shape(theirs) and not (ours.literal and theirs.literal)
        for subject, ours in _sides(new)
        for other, theirs in _sides(old)
        if _shape(ours) and _shape(theirs)
    )


def _shape(value: Term, depth: int = 6) -> str:
    """Spell a value without its constants. One that may come from anywhere else has no shape."""
    value = value.args[0] if value.op == "after" else value
    if value.op == "external":
        return str(value.value) if str(value.value).startswith(_VALUE_TYPES) else ""
    if not depth or value.op not in _ARITHMETIC or len(value.args) > 8:
        return ""
    inner = [_shape(arg, depth - 1) for arg in value.args]
    return f"{value.op}({' '.join(inner)})" if all(inner) else ""


def more_entries(new: Term, old: Term) -> bool:
    """An expected mapping that only gains entries is as exact. If the old one no longer fits, replay shows it."""
    if not (new.op == old.op == "==" and len(differing := set(new.args) ^ set(old.args)) == 2):
        return False
    ours, theirs = sorted(differing, key=lambda side: side in old.args)
    return ours.op == "dict" and _extends(ours, theirs)


def _extends(new: Term, old: Term) -> bool:
    if new.op == old.op == "dict" and old.args:
        ours = entries(new)
        return all(key in ours and _extends(ours[key], value) for key, value in entries(old).items())
    if new.op == old.op == "list" and len(new.args) == len(old.args):
        return all(map(_extends, new.args, old.args))
    return new == old


def recorded_calls(new: Term, old: Term) -> bool:
    """The list of a mock's calls tells their number and the last one, and the last one is one of them."""
    for record, calls in _sides(new):
        if record.op != "attr" or record.value not in ("call_args", "call_args_list"):
            continue
        mock, count = record.args[0], Term("attr", record.args[0], value="call_count")
        made = calls.args if calls.op == "list" else (calls,) if calls.op == "mock call" else ()
        known = [Term("some call", mock, call) for call in made]
        if made:
            known += [build("==", Term("attr", mock, value="call_args"), made[-1]), build(">=", count, const(1))]
        if old in known or (calls.op == "list" and _pins(build("==", count, const(len(made))), old)):
            return True
    return False
