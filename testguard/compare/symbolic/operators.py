"""Applies the operators that have no effect."""

from collections.abc import Sequence

from testguard.adapters.reader import Dialect
from testguard.compare.symbolic import files, sequences
from testguard.compare.symbolic.containers import collect, items_of, lift
from testguard.compare.symbolic.folding import EQUALITIES, TESTS, as_condition, build, is_text
from testguard.compare.symbolic.heap import Heap
from testguard.compare.symbolic.machine import Machine
from testguard.compare.symbolic.terms import CONTAINERS, FALSE, NONE, TRUE, Term
from testguard.compare.symbolic.values import Collection, Joined, Value, derived
from testguard.model.assumptions import Assumption


def operate(run: Machine, op: str, operands: Sequence[Value]) -> Value:
    heap = run.heap
    if op in CONTAINERS or op == "row":
        return collect(heap, op, operands)
    if op in ("all", "any") and len(operands) == 1 and (items := items_of(heap, operands[0])) is not None:
        return operate(run, "and" if op == "all" else "or", items)
    if operands and (result := sequences.computed(heap, op, operands)):
        return result
    if operands and (read := files.computed(run.program, op, [operand.term for operand in operands])):
        return lift(heap, read)
    seen = [heap.observe(operand) for operand in operands]
    result = derived(_term(run, op, seen), seen)
    if op == "+" and any(isinstance(operand, Collection | Joined) for operand in operands):
        pieces = operands
    elif op in ("open list", "open tuple", "spread"):
        is_whole = op == "spread"
        pieces = [item if is_whole or isinstance(item, Joined) else collect(heap, "tuple", [item]) for item in operands]
    else:
        return result
    return Joined(result.term, result.reads, result.writes, result.views, result.born, pieces=pieces)


def condition_of(heap: Heap, seen: Value) -> Term:
    """A list that a call has had may no longer be empty, or full."""
    if heap.dialect.empty_is_true and seen.term.op in CONTAINERS:
        return TRUE
    is_unknown = (seen.views & heap.shared and seen.term.literal) or _may_be_filled(heap, seen.term)
    return as_condition(Term("shared", seen.term) if is_unknown else seen.term)


def _may_be_filled(heap: Heap, term: Term) -> bool:
    """A function that others call may find items in a list that is empty now."""
    return heap.control.behaviour is not None and term.op in ("list", "set", "dict") and not term.args


def _term(run: Machine, op: str, seen: Sequence[Value]) -> Term:
    op, terms = _in_dialect(run.dialect, op, [operand.term for operand in seen])
    if op in EQUALITIES and len(terms) == 2 and terms[0] == terms[1] and _same_object(run, *seen) and terms[0].args:
        return Term("reflexive" if seen[0].kind else "itself", terms[0])
    # A literal that a call has had is compared to learn whether the call changed it, so that is not computed.
    is_test, shared = op in TESTS or op in ("!=", "not in", "len"), run.heap.shared
    is_written_out = is_test and all(each.term.literal or each.term.op in CONTAINERS for each in seen)
    is_about_null = op in EQUALITIES and NONE in terms and any(term.op in CONTAINERS for term in terms)
    if is_written_out and not is_about_null and any(each.views & shared for each in seen):
        return build(op, *(Term("shared", each.term) if each.views & shared else each.term for each in seen))
    if op in ("in", "not in") and _may_be_filled(run.heap, terms[-1]):
        return build(op, terms[0], Term("shared", terms[-1]))
    if op == "==" and len(seen) == 2 and run.control.checking:
        agreed = [*_components(run.heap, *seen), *_components(run.heap, *seen[::-1])]
        run.trace.assumptions.update([Assumption.EQUAL_VALUES] if agreed else [])
        return build("and", build(op, *terms), *agreed)
    if op == "approx" and terms and terms[0].op in CONTAINERS:
        run.trace.assumptions.add(Assumption.ORDINARY_CONTAINERS)  # It is compared item by item.
    if op == "+" and sum(map(is_text, terms)) == 1:
        run.trace.assumptions.add(Assumption.SEARCHED_TEXT)
    return build(op, *terms)


def _components(heap: Heap, actual: Value, expected: Value) -> list[Term]:
    """List what being equal to a freshly made instance of a value class says about each component."""
    node = expected.kind.node if expected.kind else None
    if fields := getattr(node, "fields", ()):
        call = expected.term.bare
        given = zip(fields, call.args[1:] if call.op == "call" else (), strict=False)
        return [build("==", Term("attr", actual.term, value=name), value) for name, value in given if value.literal]
    names = getattr(node, "components", ())
    if expected.term.op != "call" or len(names) != len(expected.term.args) - 1:
        return []
    getters = (heap.in_world(Term("call", Term("attr", actual.term, value=name))) for name in names)
    return [build("==", getter, value) for getter, value in zip(getters, expected.term.args[1:], strict=True)]


def _in_dialect(dialect: Dialect, op: str, terms: list[Term]) -> tuple[str, list[Term]]:
    if dialect.empty_is_true and op == "not" and terms[0].op in CONTAINERS:
        return op, [TRUE]
    if op not in (*EQUALITIES, "!=", "is not") or len(terms) != 2:
        return op, terms
    for actual, expected in (terms, terms[::-1]):
        if dialect.strict_booleans and expected in (TRUE, FALSE) and op in EQUALITIES and actual != NONE:
            return "and" if expected == TRUE else "not", [actual]
        if dialect.strict_scalars and expected.op == "const":
            return "==" if op in EQUALITIES else "!=", terms
    return op, terms


def _same_object(run: Machine, left: Value, right: Value) -> bool:
    """A call between two readings of a field may have changed it."""
    is_undisturbed = left is right or next(reversed(run.trace.calls.values()), 0) < min(left.born, right.born)
    return is_undisturbed and left.reads == right.reads and not left.term.literal
