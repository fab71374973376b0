"""The small language into which every reader lowers its own.

A reader decides nothing about strength. It turns a file into a `Module`, and each test into a short program: set up,
loop over the table, call the body. `testguard.compare.symbolic` runs that program on symbols, inlines whatever is
test code, and records the checks that it reaches. Two rules keep a reader safe:

- Drop only what cannot matter: comments, types, casts, parentheses, `&`, `mut`, assertion messages, row titles.
- Lower syntax that you do not know to `Op(node.type, children)`, with unknown leaves as `Const(text)`. An edit to it
  is then "not proved", never missed. An assertion that you do not know is an ordinary call, which must still be made.

Bodies are `Lazy`, because most tests of a changed file are never looked into. Wrap each in `functools.cache`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from testguard.model.structs import struct

_T = TypeVar("_T")
Lazy: TypeAlias = Callable[[], _T]
Scalar: TypeAlias = bool | int | float | str | bytes | None


class Span(NamedTuple):
    """Source to show to a reviewer. Lines count from 1."""

    path: str
    line: int
    text: str


# Expressions


@struct(slots=True)
class Const:
    """A literal by value, so that quotes, escapes and digit separators make no difference."""

    value: Scalar


@struct(slots=True)
class Name:
    """Looked up in the enclosing scopes, the module, its `ImportAll`s and `Reader.member`; else it is `External`."""

    name: str


@struct(slots=True)
class Source:
    """A module in the repository, by the path of its file (or of its folder, if it has no file).

    An import is `Assign(Name("total"), Attr(Source("src/cart.ts"), "total"))`. Test code is inlined; product code stays
    a symbol, named by where it is defined, so that every way of importing it gives the same one.
    """

    path: str


@struct(slots=True)
class External:
    """Something from outside the repository. `Attr(External("a"), "b")` is the same as `External("a.b")`."""

    name: str


@struct(slots=True)
class Attr:
    """`a.b`, `a::b`. Setting it on an `Op("object")` binds a field; on anything else it is an effect."""

    of: Expr
    name: str


@struct(slots=True)
class Call:
    """Also `new X(...)` and an unknown macro. A method call is `Call(Attr(receiver, name), ...)`.

    Spread arguments as `Op("*", (xs,))`, and keywords as `("**", mapping)`.
    """

    callee: Expr
    args: tuple[Expr, ...] = ()
    keywords: tuple[tuple[str, Expr], ...] = ()


@struct(slots=True)
class Op:
    """An operation without effects. Any name is allowed, and compared as it is. These ones are understood:

    logic       not, and, or, if (condition, then, otherwise)
    equality    `is` (identity, toBe, ===) implies `strict==` (toStrictEqual), which implies `==` (equals, toEqual);
                `!=`, `is not`
    order       <, <=, >, >=
    closeness   near (actual, expected, absolute tolerance, relative tolerance)
                approx (expected, absolute, relative): a value that makes `==` mean `near`
    content     in (item, container), `not in`, startswith (text, prefix), endswith, matches (text, pattern: a search),
                isinstance (value, type), len, anything (): a wildcard inside an expected value
    arithmetic  +, -, *, /, //, %, **, neg, abs
    text        concat (parts...): a template; str (value): its text, and the message of an error
    data        list, tuple, set, dict (key, value, key, value...), record (the same, with `Const` keys that `Attr`
                reads: an object or struct literal), index (container, key), `*` (xs): spread inside a list,
                `**` as a dict's or record's key: spread its value; variant (tag, values...): Some(1), Ok(x),
                taken apart by tag (variant) and payload (variant, Const position). A record with the key `<type>` is
                a struct, which also has the methods and the constant fields of that class.
    sequences   range (start, stop), enumerate (xs), zip, items (mapping), sorted, reversed, all, any,
                map (function, xs), filter (function, xs), flatten (xs)
    files       path (parts...): joined, from the repository root; parent (path), read (path), json (text),
                csv (text): its rows as lists. Test data is read, so a table can move between code and a file.
    tables      row (tuple of values, marks): a row whose `marks` are entered, as by `With`, around its case
    objects     object (classes...): a fresh holder of fields with those classes' methods: `self`, `this`
                super (object): the same, without the methods of the class that the code is in
                given (Const name): an object that the runner hands to the test, such as a temporary folder
                double (function): a mock that does what the function does, and whose record global calls may clear
                `named tuple` (names, values); `get attribute` (object, name), `set attribute` (object, name, value)
                lasting (value): other tests get the same object; platform (Const name): whether the tests run on it
    patches     `new mock` (Const kind); located (dotted name): its owner and its last part; patcher (owner, mapping,
                result): in force inside a `With`, from `patch` to the test's end, or from `start patch` to `stop patch`
    proof       assuming (Const name of an `Assumption`, condition): a spelling that is exact only under it
    control     await (value), yield (value): see `Function.deferred`; `clean up` (function): calls it outside the
                `Subject`; `clean up later` (function): the same, when the innermost `Case` that is a test ends
    knowledge   `written as` (value, Const op): whether the value is known to be of that kind, for a model to choose by
                reports (value): whether a failure reaches the runner through it; see `Dialect.reporter`
    results     result (call, Const position), `last result` (call): one of several that a call returns
                `set-up error` (): the error of a library's call that sets the scene; it is no check that there is none
    zero values `or empty` (value): an empty list for null; `is zero` (value): it is null, false, 0 or an empty text

    Say that one assertion implies another by lowering it to a conjunction: `toHaveBeenCalledWith(x)` is
    `and(Op("called with", mock, x), >=(Op("calls", mock), 1))`, and `toHaveBeenCalled()` is only the second half.
    """

    name: str
    args: tuple[Expr, ...] = ()


@struct(slots=True)
class Parameter:
    target: Target
    default: Expr | None = None
    kind: Literal["plain", "keyword", "rest", "keywords"] = "plain"


@struct(slots=True)
class Function:
    """A function, method or closure. End the body with `Return` where the language returns its last expression."""

    parameters: tuple[Parameter, ...]
    body: Lazy[Body]
    deferred: bool = False
    """Async or a generator: a call runs the body only under `await`, `With` or `For`.

    So lower an assertion that must be awaited to a call of a deferred function that holds it, and await what a test
    returns: if nobody awaits it, it is not a check. Awaiting a list awaits its items, which models `Promise.all`.
    """
    receiver: Literal["none", "instance", "class", "property"] = "none"
    """For a class member: whether the first parameter is the object, and whether merely reading it calls it."""


@struct(slots=True)
class Class:
    """Members are `Define`s and `Assign`s. They do not see each other by bare name unless `open_scope` is set.

    Also a namespace, such as a Rust `mod` or `impl`. Give overloads different names (`of/2`), here and in calls.
    """

    name: str
    bases: tuple[Expr, ...]
    members: Lazy[Body]
    open_scope: bool = False
    fields: tuple[str, ...] = ()
    """For a value class: the fields that hold its constructor's arguments, which equal instances agree on."""
    components: tuple[str, ...] = ()
    """For a value class: the methods that return its constructor's arguments, which equal instances agree on."""


@struct(slots=True)
class Block:
    """Statements inside an expression, in a scope of their own. This is how a `Check` or `Raises` gets into one."""

    body: Body
    result: Expr | None = None


Expr: TypeAlias = Const | Name | Source | External | Attr | Call | Op | Function | Class | Block
Target: TypeAlias = Expr
"""A `Name`, an `Attr`, an `index`, or a pattern: a `tuple`, `list` or `record` of targets, with `*` for the rest."""


# Statements


@struct(slots=True)
class Assign:
    at: Span
    target: Target
    value: Expr
    declares: bool = True
    """False assigns to the nearest scope that has the name: `x = 1` as against `let x = 1`."""


@struct(slots=True)
class Define:
    """A named function, class or constant whose definition has no effect. It is hoisted, and evaluated on first use."""

    at: Span
    name: str
    value: Lazy[Expr]


@struct(slots=True)
class ImportAll:
    at: Span
    module: Expr


@struct(slots=True)
class Do:
    """An expression whose value is dropped. A call made so is taken to change its receiver and arguments."""

    at: Span
    value: Expr


@struct(slots=True)
class Check:
    """The test fails unless the condition holds. `fail()` is `Check(Const(False))`.

    `throw e` is `Check(Op("throw", (e,)))`: a failure in a test, and behaviour in a function handed to the product.
    """

    at: Span
    condition: Expr


@struct(slots=True)
class Raises:
    """The test fails unless the body raises `error`, a type or a tuple of types (None for any).

    Also `#[should_panic]` and `@Test(expected=...)`, around the whole body. Check the message with a `Check` on
    `str(target)` afterwards. With `kind="warns"`, the body runs to its end and its own checks count.
    """

    at: Span
    body: Body
    error: Expr | None = None
    target: Target | None = None
    kind: Literal["raises", "warns"] = "raises"


@struct(slots=True)
class Skip:
    """From here on the test does not count: skip, todo, ignore, expected failure, a failed assumption.

    Put it under an `If` when it has a condition. For `.only`, start every other test of the file with one.
    """

    at: Span


@struct(slots=True)
class If:
    """Also each arm of a `switch` or `match`."""

    at: Span
    condition: Expr
    then: Body
    otherwise: Body = ()


@struct(slots=True)
class For:
    """Also `forEach`. Lower `while c` to a loop over `Op("while", (c,))`."""

    at: Span
    target: Target
    items: Expr
    body: Body
    table: bool = False
    """Each item is a case of its own, which starts from the same state: `each`, `parametrize`, `@CsvSource`."""


@struct(slots=True)
class Handler:
    error: Expr | None
    """None catches everything, as do `catch (e)`, `.catch(...)` and `catch_unwind`."""
    target: Target | None
    body: Body


@struct(slots=True)
class Try:
    at: Span
    body: Body
    handlers: tuple[Handler, ...] = ()
    otherwise: Body = ()
    finally_: Body = ()


@struct(slots=True)
class With:
    """Runs the body inside something: a resource, a fixture, or a decorator or annotation of unknown meaning.

    A deferred function of the test code runs with the body in place of its `yield`. Anything else is taken to change
    the world for as long as the body runs.
    """

    at: Span
    manager: Expr
    target: Target | None
    body: Body


@struct(slots=True)
class Return:
    at: Span
    value: Expr | None = None


@struct(slots=True)
class Jump:
    at: Span
    kind: Literal["break", "continue"]


@struct(slots=True)
class Subject:
    """Marks the test's own body within its program. What runs outside it is set-up, whose calls are not obligations."""

    at: Span
    body: Body


@struct(slots=True)
class Case:
    """One of a series that a test runs itself, such as a subtest. The next one does not come after its steps.

    Unlike with a table's rows, its jumps and what it assigns stay in force. A loop of nothing else counts as a table.
    """

    at: Span
    body: Body
    is_test: bool = False
    """Whether skips end with it, and the clean-ups that were registered in it run then."""


Statement: TypeAlias = (
    Assign | Define | ImportAll | Do | Check | Raises | Skip | If | For | Try | With | Return | Jump | Subject | Case
)
Body: TypeAlias = tuple[Statement, ...]


class Helper(NamedTuple):
    """A definition in a group of tests that does nothing unless it is used, by this name."""

    name: str
    text: str


@struct(slots=True)
class Test:
    """One test that the runner would collect. Leave out one that it would not, such as a shadowed namesake."""

    names: tuple[str, ...]
    """As in `Declaration`. A doctest's are `(DOCTEST, item)`. Namesakes that both run may both be listed."""
    at: Span
    """Its own source, with its attributes."""
    end_line: int
    program: Lazy[Body]
    """Runs in a new scope inside the module's. In order: what the enclosing groups declare (the statements of a
    `describe`, the fields and methods of a class, the items of `mod tests`), skips, `For(table=True)` around the rest,
    before-hooks, `Subject`, after-hooks."""
    context: tuple[str, ...] = ()
    """All other text that `program` is made from: groups, hooks, stored snapshots, an `.only` elsewhere in the file.

    A test is not looked into if `at.text` and this are unchanged and mention no changed definition, of any module's
    `body` or of `helpers`. Share the strings between tests; do not build one for each.
    """
    pattern: str | None = None
    """As in `Declaration`."""
    helpers: tuple[Helper, ...] = ()
    """What `context` may leave out, because it matters only to the tests that mention it."""


@struct(slots=True)
class Module:
    path: str
    body: Body
    """The top level, without the calls that merely register tests. Every name that it binds can be imported; bind a
    default export, or `module.exports = f`, to "default". In a product file it is searched and never run: functions,
    classes and re-exports are enough, and inline test modules stay out of it."""
    tests: Lazy[tuple[Test, ...]]
    error_line: int | None = None
    """The first line that could not be parsed."""
    snapshots: tuple[str, ...] = ()
    """Files whose entries the reader has put into its tests, as `Check(==(Op("snapshot", actual), Const(stored)))`,
    so that they follow a renamed test. They are not compared again as plain data."""
