"""Puts a value in the place of a term, and computes what then can be."""

from testguard.compare.symbolic.folding import build, entries, marked
from testguard.compare.symbolic.terms import TRUE, TYPE, Term, const, number, parts, subterms

_OPAQUE = ("call", "after", "function", "class")
_ZERO = Term("zero value")


def substituted(term: Term, subject: Term, value: Term) -> Term:
    return _substituted(term, subject, value, {})


def applied(function: Term, argument: Term) -> Term | None:
    """Apply a function that only picks from its parameter, such as the one in `[book.title for book in books]`."""
    if function.op != "function" or [step.op for step in function.args] != ["returns"]:
        return None
    body = function.args[0].args[0]
    parameter = next((part for part in parts(body) if part.op == "parameter"), None)
    result = substituted(body, parameter, argument) if parameter else None
    return None if result is None or parameter is None or parameter in subterms(result) else result


def _substituted(term: Term, subject: Term, value: Term, done: dict[Term, Term]) -> Term:
    if term == subject:
        return value
    if term.op in _OPAQUE or term.literal or not term.args:
        return term
    if term not in done:
        args = [_substituted(arg, subject, value, done) for arg in term.args]
        done[term] = term if tuple(args) == term.args else _rebuilt(term, args)
    return done[term]


def _rebuilt(term: Term, args: list[Term]) -> Term:
    if term.op == "attr" and args[0].op == "record":
        fields = entries(args[0])
        # A name that a struct lacks may also belong to something that it embeds.
        is_flat = TYPE in fields and all(value.literal for key, value in fields.items() if key != TYPE)
        return fields.get(const(term.value), _ZERO if is_flat else term)
    if _ZERO in args and term.op in ("==", "not") and all(arg == _ZERO or _is_falsy(arg) for arg in args):
        return TRUE
    if term.op == "attr" and args[0].op == "mock call" and term.value in ("args", "kwargs"):
        return args[0].args[term.value == "kwargs"]
    if term.value is not None:
        return marked(build(term.op, *args), term.op, term.value)
    if term.op in ("==", "strict==") and len(args) == 2 and fits(*args):
        return TRUE
    if term.op == "isinstance" and len(args) == 2 and args[1].op == "external":
        kind = type(args[0].value).__name__ if args[0].op == "const" else args[0].op
        # Numbers of several types are equal, so the value does not tell which it is.
        return TRUE if kind == args[1].value and kind not in ("int", "float", "bool") else term
    if term.op == "sorted" and len(args) == 1 and args[0].op == "list" and all(a.op == "const" for a in args[0].args):
        return Term("list", *sorted(args[0].args, key=lambda item: (number(item) or 0, str(item.value))))
    return build(term.op, *args)


def _is_falsy(term: Term) -> bool:
    return term.op == "const" and not term.value


def fits(left: Term, right: Term) -> bool:
    """Say whether two values are the same, but for wildcards."""
    if left == right or "anything" in (left.op, right.op):
        return True
    is_alike = left.op == right.op and left.value == right.value and len(left.args) == len(right.args) > 0
    return is_alike and left.op not in _OPAQUE and all(map(fits, left.args, right.args))
