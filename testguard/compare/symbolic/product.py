"""Looks names up in the candidate's product code, which is searched and never run."""

from collections.abc import Iterator, Sequence
from enum import IntEnum

from testguard.adapters.reader import Reader
from testguard.compare.symbolic.terms import CONTAINERS
from testguard.compare.symbolic.values import Definition
from testguard.source import shape
from testguard.source.walk import bindings, children, root_name

_MAX_HOPS = 12
_MAX_CALL_DEPTH = 2

Found = Definition | shape.Source | shape.External


class Reach(IntEnum):
    """What a function is seen to change."""

    NOTHING = 0
    ARGUMENTS = 1
    WORLD = 2
    """It calls something that may change anything."""
    GLOBALS = 3


class Product:
    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self._bindings: dict[str, dict[str, shape.Assign | shape.Define]] = {}
        self._found: dict[tuple[str, str], Found | None] = {}
        self._members: dict[tuple[str, str], dict[str, shape.Assign | shape.Define]] = {}
        self._reach: dict[tuple[str, str], Reach] = {}

    def find(self, path: str, name: str, hops: int = 0) -> Found | None:
        """Follow re-exports and aliases to where a module's name is defined."""
        if (path, name) not in self._found:
            self._found[path, name] = None  # Modules may import each other.
            self._found[path, name] = self._search(path, name, hops) if hops < _MAX_HOPS else None
        return self._found[path, name]

    def _search(self, path: str, name: str, hops: int) -> Found | None:
        module = self.reader.module(path)
        if path not in self._bindings:
            self._bindings[path] = dict(bindings(module.body))
        if statement := self._bindings[path].get(name):
            node = _value(statement)
            origin = self._follow(path, node, hops)
            if origin is None and isinstance(node, shape.Attr) and (own := self.reader.member(path, name)):
                origin = self._follow(path, own, hops)  # `from . import x` in a package.
            return origin or Definition(path, name, node)
        for wildcard in reversed([each for each in module.body if isinstance(each, shape.ImportAll)]):
            source = self._follow(path, wildcard.module, hops)
            if isinstance(source, shape.Source) and (found := self.find(source.path, name, hops + 1)):
                return found
        member = self.reader.member(path, name)
        return self._follow(path, member, hops) if member else None

    def _follow(self, path: str, node: shape.Expr, hops: int) -> Found | None:
        if isinstance(node, shape.Source | shape.External):
            return node
        if isinstance(node, shape.Name):
            return self.find(path, node.name, hops + 1)
        if isinstance(node, shape.Attr):
            owner = self._follow(path, node.of, hops)
            if isinstance(owner, shape.Source):
                return self.find(owner.path, node.name, hops + 1)
            if isinstance(owner, shape.External):
                return shape.External(f"{owner.name}.{node.name}")
        return None

    def lineage(self, kind: Definition) -> list[Definition | shape.External]:
        """List a class and its ancestors, nearest first."""
        line: list[Definition | shape.External] = [kind]
        for current in line:
            if isinstance(current, Definition) and isinstance(current.node, shape.Class) and len(line) < _MAX_HOPS:
                for base in current.node.bases:
                    found = self._follow(current.path, base, 0)
                    if found is None and isinstance(base, shape.Name):
                        found = shape.External(base.name)
                    if isinstance(found, Definition | shape.External):
                        line.append(found)
        return line

    def ancestry(self, kind: Definition) -> list[str]:
        return [
            f"{each.path}:{each.name}" if isinstance(each, Definition) else each.name for each in self.lineage(kind)
        ]

    def member(self, kind: Definition, name: str) -> Definition | None:
        for owner in self.lineage(kind):
            if isinstance(owner, Definition) and (statement := self._members_of(owner).get(name)):
                return Definition(owner.path, f"{owner.name}.{name}", _value(statement))
        return None

    def _members_of(self, kind: Definition) -> dict[str, shape.Assign | shape.Define]:
        if (key := (kind.path, kind.name)) not in self._members:
            self._members[key] = dict(bindings(kind.node.members())) if isinstance(kind.node, shape.Class) else {}
        return self._members[key]

    def parameters(self, callee: Definition) -> Sequence[str]:
        """Name the parameters that a call can fill by position. A class without a constructor takes its fields."""
        node = callee.node
        if isinstance(node, shape.Class):
            if constructor := self.member(callee, self.reader.dialect.constructor):
                return self.parameters(constructor)
            members = {} if node.bases else self._members_of(callee)
            return [name for name, statement in members.items() if isinstance(statement, shape.Assign)]
        if not isinstance(node, shape.Function):
            return ()
        plain = [parameter.target for parameter in node.parameters if parameter.kind == "plain"]
        return [target.name if isinstance(target, shape.Name) else "" for target in plain][node.receiver != "none" :]

    def defaults(self, callee: Definition) -> dict[str, shape.Scalar]:
        """Return the parameters whose default is a plain value."""
        return {name: value.value for name, value in self._defaults(callee) if isinstance(value, shape.Const)}

    def empty_defaults(self, callee: Definition, given: int) -> dict[str, str]:
        """Return the parameters past those given by position whose default is an empty container, with its kind."""
        kinds = {
            name: value.name
            for name, value in self._defaults(callee)
            if isinstance(value, shape.Op) and value.name in CONTAINERS and not value.args
        }
        filled = self.parameters(callee)[:given] if kinds else ()
        return {name: kind for name, kind in kinds.items() if name not in filled}

    def _defaults(self, callee: Definition) -> Iterator[tuple[str, shape.Expr]]:
        is_class = isinstance(callee.node, shape.Class)
        function = self.member(callee, self.reader.dialect.constructor) if is_class else callee
        for parameter in getattr(function.node, "parameters", ()) if function else ():
            if isinstance(parameter.target, shape.Name) and parameter.default is not None:
                yield parameter.target.name, parameter.default

    def reach(self, callee: Definition, depth: int = 0) -> Reach | None:
        """Say what a function evidently changes, or None if its source is not at hand."""
        if not isinstance(callee.node, shape.Function) or depth > _MAX_CALL_DEPTH:
            return None
        if (key := (callee.path, callee.name)) not in self._reach:
            self._reach[key] = Reach.NOTHING
            self._reach[key] = max(self._changes(callee.path, callee.node, depth), default=Reach.NOTHING)
        return self._reach[key]

    def _changes(self, path: str, function: shape.Function, depth: int) -> Iterator[Reach]:
        nodes = list(_descendants(function))
        own = {root_name(parameter.target) for parameter in function.parameters}
        for node in nodes:
            target = getattr(node, "target", None)
            if target is not None and getattr(node, "declares", True):
                own.update(
                    root_name(part) for part in (target.args if _is_pattern(target) else (target,)) if _is_local(part)
                )
        for node in nodes:
            changed = self._changed_by(node)
            if isinstance(node, shape.Do) and isinstance(changed, shape.Name) and changed.name not in own:
                found = self.find(path, changed.name)
                known = self.reach(found, depth + 1) if isinstance(found, Definition) else None
                yield Reach.WORLD if known is None else known
            elif changed is not None:
                is_global = isinstance(node, shape.Assign) or (
                    isinstance(changed, shape.Attr) and f".{changed.name}" in self.reader.dialect.effects
                )
                yield Reach.ARGUMENTS if root_name(changed) in own else Reach.GLOBALS if is_global else Reach.WORLD

    def _changed_by(self, node: object) -> shape.Expr | None:
        if isinstance(node, shape.Assign):
            return None if node.declares and (_is_local(node.target) or _is_pattern(node.target)) else node.target
        if isinstance(node, shape.Do):
            call = node.value.args[0] if isinstance(node.value, shape.Op) and node.value.args else node.value
            return call.callee if isinstance(call, shape.Call) else None
        if isinstance(node, shape.Call) and isinstance(node.callee, shape.Attr):
            return node.callee if f".{node.callee.name}" in self.reader.dialect.effects else None
        return None


def _value(statement: shape.Assign | shape.Define) -> shape.Expr:
    """See through decorators, which keep a function's parameters as a rule."""
    node = statement.value() if isinstance(statement, shape.Define) else statement.value
    inner = node
    while isinstance(inner, shape.Call) and len(inner.args) == 1:
        inner = inner.args[0]
    return inner if isinstance(inner, shape.Function | shape.Class) else node


def _is_local(target: shape.Target) -> bool:
    return isinstance(target, shape.Name)


def _is_pattern(target: shape.Target) -> bool:
    return isinstance(target, shape.Op) and target.name != "index"


def _descendants(root: object) -> Iterator[object]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += children(node)
