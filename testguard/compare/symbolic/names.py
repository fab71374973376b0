"""Looks up names and members: in the test code, in the product, and among a reader's models."""

from testguard.compare.symbolic.calls import bound, call, member_of
from testguard.compare.symbolic.containers import entry, known
from testguard.compare.symbolic.machine import Machine
from testguard.compare.symbolic.terms import NONE, TYPE, Term, const
from testguard.compare.symbolic.values import (
    MODELS,
    NOTHING,
    Arguments,
    Closure,
    Collection,
    Definition,
    Instance,
    Namespace,
    Scope,
    Symbol,
    Type,
    Value,
    constant,
    derived,
    forced,
)
from testguard.model.assumptions import Assumption
from testguard.source import shape


def lookup(run: Machine, name: str, scope: Scope) -> Value:
    if holder := scope.holder(name):
        run.recorder.unread.pop(value := forced(holder.names[name]), None)
        return value
    return _imported(run, name, scope) or external(run, name)


def module(run: Machine, path: str) -> Value:
    run.recorder.act()
    if run.program.is_test_code(path):
        run.imports.add(path)
    return run.program.namespace(path)


def external(run: Machine, name: str) -> Value:
    symbol = run.program.external(name)
    return _model(run, name, symbol) or symbol


def _model(run: Machine, name: str, original: Value) -> Value | None:
    if (model := run.program.reader.model(name)) is None:
        return None
    closure = Closure(NONE, node=model, scope=Scope(MODELS), stands_for=original)
    return call(run, closure, Arguments()) if model.receiver == "property" and not model.parameters else closure


def _imported(run: Machine, name: str, scope: Scope, seen: frozenset[str] = frozenset()) -> Value | None:
    """Find a name that no scope binds."""
    current: Scope | None = scope
    while current is not None:
        for source in reversed(current.wildcards):
            if found := _offered(run, source, name, seen):
                return found
        current = current.parent
    if scope.path == MODELS:
        return None
    if not run.program.is_test_code(scope.path):
        return run.program.exported(scope.path, name)
    member = run.program.reader.member(scope.path, name)
    return run.evaluate(member, Scope(MODELS)) if member else None


def _offered(run: Machine, source: Value, name: str, seen: frozenset[str] = frozenset()) -> Value | None:
    """Return a module's or a class's member, if it is seen to have it."""
    program = run.program
    if isinstance(source, Namespace) and source.path not in seen:
        if not program.is_test_code(source.path):
            return program.exported(source.path, name)
        scope = run.load(source.path).scope
        return forced(scope.names[name]) if name in scope.names else _imported(run, name, scope, seen | {source.path})
    if isinstance(source, Type):
        return member_of(run, source.lineage(), source, name)
    if isinstance(source, Symbol) and source.definition:
        return attribute(run, source, name) if program.product.member(source.definition, name) else None
    if isinstance(source, Symbol) and program.reader.model(f"{source.name}.{name}"):
        return attribute(run, source, name)
    return None


def attribute(run: Machine, owner: Value, name: str) -> Value:
    if found := known_member(run, owner, name):
        return found
    if isinstance(owner, Namespace):
        return run.program.symbol(Definition(str(owner.term.value), name))
    if owner.term.op == "record" and _is_as_written(run, owner) and TYPE not in owner.term.args[::2]:
        return NOTHING
    if isinstance(owner, Instance) and owner.cell:
        run.heap.shared.add(owner.cell)  # Such as `__dict__`, through which any field may change.
    if owner.term.op == "error" and name == "args":
        run.trace.assumptions.add(Assumption.PLAIN_MESSAGE)
    seen = run.heap.observe(owner)
    return derived(Term("attr", seen.term, value=renamed(run, seen, name)), [seen])


def renamed(run: Machine, owner: Value, name: str) -> str:
    return run.program.renames.names.get(name, name) if owner.term.product else name


def known_member(run: Machine, owner: Value, name: str) -> Value | None:
    """Take a member of test code or of a module, or one that has a model."""
    if isinstance(owner, Closure) and isinstance(owner.stands_for, Symbol):
        owner = owner.stands_for
    if isinstance(owner, Namespace | Type):
        return _offered(run, owner, name)
    if isinstance(owner, Collection) and name in owner.names:
        return entry(run.heap, owner, const(owner.names.index(name)))
    if isinstance(owner, Symbol):
        return _of_symbol(run, owner, name)
    if isinstance(owner, Instance) and owner.cell not in run.heap.shared:
        if name in owner.fields and owner.whole is None:
            return forced(owner.fields[name])
        if member := member_of(run, owner.types, owner.whole or owner, name):
            return member
    elif owner.term.op == "record" and (field := entry(run.heap, owner, const(name)) or _of_struct(run, owner, name)):
        return field
    original = Value(Term("attr", owner.term, value=name))
    model = _model(run, f"{owner.term.op}.{name}", original) or _model(run, f".{name}", original)
    return bound(run, model, owner) if model else None


def _is_as_written(run: Machine, record: Value) -> bool:
    container = known(run.heap, record)
    return container is not None and container.cell not in run.heap.shared


def _of_struct(run: Machine, owner: Value, name: str) -> Value | None:
    """Take a method of a struct's class, or the value that the class gives to a field which was left out."""
    items = owner.items if isinstance(owner, Collection) else ()
    kind = next((value for key, value in zip(items[::2], items[1::2], strict=True) if key.term == TYPE), None)
    if (heir := run.program.renames.names.get(name)) and (field := entry(run.heap, owner, const(heir))):
        return field  # The keys of every record follow a rename.
    if isinstance(kind, Type):
        member = member_of(run, kind.lineage(), owner, name)
        is_method = isinstance(member, Closure) and bool(member.bound)
        return member if is_method or member is owner or _is_as_written(run, owner) else None
    if isinstance(kind, Symbol) and kind.definition and _is_as_written(run, owner):
        found = run.program.product.member(kind.definition, heir or name)
        return constant(found.node.value) if found and isinstance(found.node, shape.Const) else None
    return None


def _of_symbol(run: Machine, owner: Symbol, name: str) -> Value:
    if owner.definition is None:
        return external(run, f"{owner.name}.{name}")
    path, outer, _ = owner.definition
    found = run.program.product.member(owner.definition, name := renamed(run, owner, name))
    return run.program.symbol(Definition(path, f"{outer}.{name}", found.node if found else None))
