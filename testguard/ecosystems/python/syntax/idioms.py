"""Spellings that mean the same as a plainer one, or something other than they seem to."""

from collections.abc import Sequence
from dataclasses import replace

from testguard.source import shape
from testguard.source.shape import Attr, Body, Call, Const, Expr, Name, Op
from testguard.source.walk import children, dotted

_PLATFORMS = {
    "sys.platform": {"win32": "windows", "win": "windows", "darwin": "mac", "linux": "linux"},
    "platform.system": {"Windows": "windows", "Darwin": "mac", "Linux": "linux"},
    "os.name": {"nt": "windows"},
}
_SHORT_CIRCUITS = (Name("all"), Name("any"), Name("next"))
_WARNING_CHECKS = ("warns", "deprecated_call", "assertWarns", "assertWarnsRegex")
_FIELDS = ("field", "dataclasses.field")
_ITERATORS = (Name("map"), Name("filter"))


def platform_test(subject: Expr, value: Expr) -> Expr | None:
    spelling = dotted(subject.callee if isinstance(subject, Call) else subject)
    name = _PLATFORMS.get(spelling, {}).get(str(value.value)) if isinstance(value, Const) else None
    return Op("platform", (Const(name),)) if name else None


def comparison(operator: str, left: Expr, right: Expr) -> Expr:
    for result, other in ((left, right), (right, left)):
        if isinstance(result, Call) and dotted(result.callee) == "re.search" and isinstance(other, Const):
            return _search_compared(operator, result, other)
    same = (platform_test(left, right) or _rounded(left, right)) if operator in ("==", "!=") else None
    if same is None:
        return Op(operator, (left, right))
    return same if operator == "==" else Op("not", (same,))


def _search_compared(operator: str, search: Expr, other: Const) -> Expr:
    """A search is modelled as a truth, but it gives a match or None, and neither equals True or False."""
    if other.value is None and operator in ("is", "==", "is not", "!="):
        return Op("not" if operator in ("is", "==") else "bool", (search,))
    return Op(f"match {operator}", (search, other))


def _rounded(left: Expr, right: Expr) -> Expr | None:
    """Read `round(abs(a - b), 7) == 0`, which converters write for `assertAlmostEqual`."""
    match left, right:
        case Call(Name("round"), (inner, Const(int(places))), ()), Const(0) if 0 <= places < 300:
            match inner:
                case Op("-", (actual, expected)) | Call(Name("abs"), (Op("-", (actual, expected)),), ()):
                    near = Op("near", (actual, expected, Const(0.5 * 10**-places), Const(0)))
                    return Op("assuming", (Const("tolerance-edge"), near))
    return None


def may_not_run(value: Expr, node_type: str, *, is_dropped: bool) -> bool:
    """Say whether a statement leaves an iterator that need not be run to its end, or may be run only once."""
    if node_type == "generator_expression":
        return True
    return isinstance(value, Call) and (value.callee in _ITERATORS or (is_dropped and _stops_early(value)))


def _stops_early(call: Call) -> bool:
    return call.callee in _SHORT_CIRCUITS and any(isinstance(arg, Op) and arg.name == "map" for arg in call.args)


def around_warnings(manager: Expr, body: Body) -> Body:
    """Of two nested checks for warnings, the outer one sees only those that the inner one has not taken."""
    inner = [each for each in body if isinstance(each, shape.With) and _expects_warning(each.manager)]
    if not inner or not _expects_warning(manager):
        return body
    taken = [arg for each in inner if isinstance(each.manager, Call) for arg in each.manager.args]
    return (*body, shape.Do(inner[-1].at, Op("other warnings", tuple(taken))))


def _expects_warning(manager: Expr) -> bool:
    return isinstance(manager, Call) and dotted(manager.callee).rpartition(".")[2] in _WARNING_CHECKS


def returning(at: shape.Span, parameters: Sequence[shape.Parameter], value: Expr) -> shape.Function:
    body = (shape.Return(at, value),)
    return shape.Function(tuple(parameters), lambda: body)


def with_uncaught_failure(statement: shape.Try) -> shape.Try:
    """Unlike a failed assertion, `pytest.fail()` gets past `except Exception`, so it may as well be in the `else`."""
    match statement.body[-1:], statement.handlers:
        case (shape.Do(_, Call(callee)) as last,), (shape.Handler(Name("Exception")),):
            if dotted(callee) == "pytest.fail":
                return replace(statement, body=statement.body[:-1], otherwise=(last,))
    return statement


def with_comprehensions(body: Sequence[shape.Statement]) -> Body:
    """Read an empty list and a loop that only appends to it as a comprehension."""
    result: list[shape.Statement] = []
    for statement in body:
        match result[-1:], statement:
            case [shape.Assign(_, Name(name), Op("list", ()), True)], shape.For() as loop:
                if built := _appended(name, loop):
                    result[-1] = shape.Assign(loop.at, Name(name), built)
                    continue
        result.append(statement)
    return tuple(result)


def _appended(name: str, loop: shape.For) -> Expr | None:
    parameters, items, body = [shape.Parameter(loop.target)], loop.items, loop.body
    match body:
        case (shape.If(at, condition, then, ()),):
            items, body = Op("filter", (returning(at, parameters, condition), items)), then
    match body:
        case (shape.Do(at, Call(Attr(Name(receiver), "append"), (item,), ())),) if receiver == name:
            whole = Op("map", (returning(at, parameters, item), items))
            return None if _uses(whole, name) else whole
    return None


def _uses(root: object, name: str) -> bool:
    pending = [root]
    while pending:
        if (node := pending.pop()) == Name(name):
            return True
        pending += children(node)
    return False


def _fields_of(members: Body) -> list[shape.Parameter]:
    """List the annotated members of a data class, as the parameters of its constructor."""
    return [
        shape.Parameter(member.target, _default(member.value))
        for member in members
        if isinstance(member, shape.Assign) and ":" in member.at.text.partition("=")[0]
        if "ClassVar" not in member.at.text
    ]


def _default(value: Expr) -> Expr | None:
    match value:
        case Call(callee, (), (("default", default),)) if dotted(callee) in _FIELDS:
            return default
        case Call(callee, (), (("default_factory", Name("list" | "dict" | "set" | "tuple" as kind)),)):
            return Op(kind, ()) if dotted(callee) in _FIELDS else value
    return None if value == Op("undefined") else value


def data_class(at: shape.Span, name: str, members: Body, options: str) -> shape.Class:
    """Write out the constructor. The decorator's options become a member, so that a change to them shows."""
    fields, this = _fields_of(members), Name("<self>")
    names = tuple(dotted(field.target) for field in fields)
    stores = tuple(shape.Assign(at, Attr(this, field), Name(field)) for field in names)
    constructor = shape.Function((shape.Parameter(this), *fields), lambda: stores, receiver="instance")
    valued = [member for member in members if getattr(member, "value", None) != Op("undefined")]
    made = [shape.Assign(at, Name("__made__"), Const(options))] if options else []
    whole = (*valued, *made, shape.Define(at, "__init__", lambda: constructor))
    has_own_equality = any(word in at.text for word in ("__eq__", "eq=", "compare=", "init="))
    return shape.Class(name, (), lambda: whole, fields=() if has_own_equality else names)


def named_tuple(at: shape.Span, members: Body) -> shape.Function | None:
    if len(fields := _fields_of(members)) != len(members):
        return None
    names = Op("tuple", tuple(Const(dotted(field.target)) for field in fields))
    return returning(at, fields, Op("named tuple", (names, Op("tuple", tuple(field.target for field in fields)))))


def decoded_body(call: Call) -> Expr | None:
    """`response.content.decode()` is known to be text, and is the same whenever it is asked for."""
    match call:
        case Call(Attr(Attr(_, "content") as content, "decode"), () | (Const("utf-8" | "utf8"),), ()):
            return Op("str", (Op("decoded", (content,)),))
    return None
