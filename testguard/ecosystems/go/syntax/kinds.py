"""Types, as far as values depend on them: zero values, and the fields and elements of literals."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Generic, NamedTuple, Self, TypeVar

from tree_sitter import Node

from testguard.ecosystems.go.syntax import assertions, library
from testguard.ecosystems.go.syntax.names import Names
from testguard.ecosystems.go.syntax.packages import TYPE_SPECS, Declared, names_of
from testguard.ecosystems.go.syntax.values import as_tester
from testguard.model.regex import Regex
from testguard.source import shape
from testguard.source.braces.notation import NONE, NOWHERE, call, function, method, op, record
from testguard.source.nodes import child_of, child_text, field, parts, text
from testguard.source.shape import Attr, Body, Const, Expr, External, Name, Op

_Home = TypeVar("_Home", bound="Kinds")
_TYPE = Const("<type>")
_CHANGED_FIELD = Regex(r"\.(\w+)(?=[\w., \t]*(?:[-+*/|&]?=[^=]|\+\+|--))")
_MAX_ALIASES = 20
_SEQUENCES = ("slice_type", "array_type", "implicit_length_array_type")
_NILS = ("pointer_type", "slice_type", "map_type", "channel_type", "function_type", "interface_type")


class Kind(NamedTuple, Generic[_Home]):
    """A type, with the lowering of the file that spells it."""

    home: _Home
    node: Node


class Field(NamedTuple, Generic[_Home]):
    name: str
    kind: Kind[_Home]
    is_embedded: bool


class Kinds(Names):
    def function(self, node: Node) -> shape.Function:
        raise NotImplementedError

    # Looking through names

    def type_declaration(self, node: Node | None) -> Declared | None:
        node = _bare(node)
        if (local := self.local(node)) and local.parent:
            found: Sequence[Declared] = [Declared(self.file, local.parent)]
        else:
            found = self.declarations(node)
        return next((each for each in found if each.node.type in TYPE_SPECS), None)

    def underlying(self, node: Node) -> Kind[Self]:
        """Follow declarations to a type that is written out, or to one from outside the repository."""
        kind = Kind(self, _bare(node) or node)
        for _ in range(_MAX_ALIASES):
            declared = kind.home.type_declaration(kind.node)
            inner = _bare(field(declared.node, "type")) if declared else None
            if declared is None or inner is None:
                break
            kind = Kind(self.beside(declared), inner)
        return kind

    def fields(self, struct: Node) -> list[Field[Self]]:
        found = []
        for declaration in parts(child_of(struct, "field_declaration_list")):
            if node := field(declaration, "type"):
                names = [text(name) for name in names_of(declaration)]
                kind = Kind(self, node)
                embedded = text(_bare(node) or node).rpartition(".")[2]
                found += [Field(name, kind, False) for name in names] or [Field(embedded, kind, True)]
        return found

    def embedded(self, declared: Declared) -> list[Declared]:
        """List a type and the structs of the repository that it embeds, nearest first."""
        line = [declared]
        for current in line:
            home = self.beside(current)
            inner = (
                each.kind.node for each in home.fields(field(current.node, "type") or current.node) if each.is_embedded
            )
            line += [
                each for each in map(home.type_declaration, inner) if each and _is_struct(each) and each not in line
            ]
        return line

    def is_suite(self, declared: Declared) -> bool:
        kinds = ((self.beside(each), field(each.node, "type")) for each in self.embedded(declared))
        inner = (each for home, struct in kinds if struct for each in home.fields(struct) if each.is_embedded)
        return any(each.kind.home.library_name(each.kind.node) == assertions.SUITE for each in inner)

    # Zero values

    def zero(self, node: Node | None) -> Expr:
        if node is None:
            return NONE
        home, kind = self.underlying(node)
        name = home.library_name(kind)
        if kind.type in _NILS:
            return NONE
        if kind.type == "struct_type" or library.is_struct(name):
            return self.literal(node, None)
        return Const(library.ZEROS[name]) if name in library.ZEROS else op("zero", home.expression(kind))

    def _field_zero(self, each: Field[Self]) -> Expr:
        is_pointer = each.is_embedded and child_of(each.kind.node.parent, "*")
        return NONE if is_pointer else each.kind.home.zero(each.kind.node)

    # Classes

    def class_of(self, declared: Declared) -> Expr:
        kind = field(declared.node, "type") or declared.node
        if declared.node.type == "type_alias":
            return self.expression(kind)
        if declared.file.is_test and not self.packages.methods(declared) and kind.type != "struct_type":
            is_plain = self.underlying(kind).node.type not in ("struct_type", "interface_type")
            return function(lambda value: value) if is_plain else self.expression(kind)
        return shape.Class(child_text(declared.node, "name"), (), cache(lambda: self._members(declared)))

    def _members(self, declared: Declared) -> Body:
        """What a struct of the tests embeds is made part of it. The nearest member of a name comes last, and wins."""
        is_suite = self.is_suite(declared)
        members: list[shape.Define] = []
        for each in reversed(self.embedded(declared)):
            home, name = self.beside(each), child_text(each.node, "name")
            if each is declared or each.file.is_test:
                members += home.struct_members(field(each.node, "type") or each.node, is_suite=is_suite)
                members += (home._method(one) for one in self.packages.methods(each))
            elif is_suite:
                owner = Attr(shape.Source(each.file.path), name)
                members += (_forwarded(owner, child_text(one.node, "name")) for one in self.packages.methods(each))
        named = [_member(assertions.SUITE_NAME, Const(child_text(declared.node, "name")))] if is_suite else []
        # Whoever has the struct may call a method at any time, so the start of a field that one sets tells nothing.
        methods = (one.node for each in self.embedded(declared) for one in self.packages.methods(each))
        changing = (
            {name for node in methods for name in _CHANGED_FIELD.findall(text(node))} if declared.file.is_test else ()
        )
        return (*(each for each in members if is_suite or each.name not in changing), *named)

    def _method(self, declared: Declared) -> shape.Define:
        home = self.beside(declared)
        return shape.Define(NOWHERE, child_text(declared.node, "name"), cache(lambda: home.function(declared.node)))

    def struct_members(self, struct: Node, *, is_suite: bool = False) -> Iterator[shape.Define]:
        home, struct = self.underlying(struct)
        for each in home.fields(struct):
            if each.is_embedded and home.is_tester_type(each.kind.node):
                yield from (_of_tester(each.name, name) for name in library.TESTER_METHODS)
            elif _is_merged(each):
                yield _member(each.name, function(lambda whole: whole, receiver="property"))
            elif is_suite:
                # Whoever runs the suite may have filled it in.
                yield from [] if each.is_embedded else [_member(each.name, External(f"suite field.{each.name}"))]
            elif not _is_object(zero := home._field_zero(each)):
                yield _member(each.name, zero)
        for declaration in parts(child_of(struct, "field_declaration_list")):
            if tag := field(declaration, "tag"):
                yield _member(f"<tag of {child_text(declaration, 'name')}>", home.expression(tag))

    def expr_struct_type(self, node: Node) -> Expr:
        return shape.Class("", (), cache(lambda: tuple(self.struct_members(node))))

    def expr_interface_type(self, node: Node) -> Expr:
        return self.unknown(node) if parts(node) else External("std.any")

    def expr_generic_type(self, node: Node) -> Expr:
        return self.expression(field(node, "type"))

    expr_type_elem = expr_parenthesized_type = expr_literal_element = Names.inner

    # Literals

    def expr_composite_literal(self, node: Node) -> Expr:
        return self._literal(Kind(self, field(node, "type") or node), field(node, "body"))

    def literal(self, kind: Node, body: Node | None) -> Expr:
        return self._literal(Kind(self, kind), body)

    def _literal(self, written: Kind[Self] | None, body: Node | None, known: Expr | None = None) -> Expr:
        """Lower the braces of a literal. `known` stands for its type, where many rows share one."""
        if written is None:
            return self._guessed(NONE, body)
        if written.node.type == "pointer_type":
            written = Kind(written.home, parts(written.node)[0])
        declared, name = written.home.type_declaration(written.node), known or written.home.expression(written.node)
        home, kind = written.home.underlying(written.node)
        if kind.type == "struct_type":
            is_suite = declared is not None and self.is_suite(declared)
            given = self._fields(home.fields(kind), body)
            return _suite(name, given) if is_suite else _struct(name, home._objects(kind) | given)
        if home.library_name(kind) in library.MAPS:
            return self._guessed(NONE, body) if parts(body) else op("dict")
        if kind.type not in (*_SEQUENCES, "map_type"):
            return self._guessed(name, body)
        items = self._items(Kind(home, kind), body)
        is_plain = declared is None or (declared.file.is_test and not self.packages.methods(declared))
        return items if is_plain or (declared and declared.node.type == "type_alias") else call(name, items)

    def _element(self, node: Node | None, kind: Kind[Self] | None, known: Expr | None = None) -> Expr:
        inner = parts(node)[0] if node and node.type == "literal_element" else node
        return self._literal(kind, inner, known) if inner and inner.type == "literal_value" else self.expression(inner)

    def _items(self, container: Kind[Self], body: Node | None) -> Expr:
        home, kind = container
        key, value = (Kind(home, node) if node else None for node in (field(kind, "key"), _element_type(kind)))
        row = Name("<row type>") if value and value.node.type == "struct_type" else None
        entries = parts(body)
        if kind.type == "map_type" or any(each.type == "keyed_element" for each in entries):
            pairs = (
                (self._element(field(each, "key"), key), self._element(field(each, "value") or each, value, row))
                for each in entries
            )
            items = Op("dict" if key else "numbered items", tuple(part for pair in pairs for part in pair))
        else:
            items = Op("list", tuple(self._element(each, value, row) for each in entries))
        return (
            shape.Block((shape.Assign(NOWHERE, row, home.expression(value.node)),), items) if row and value else items
        )

    def _fields(self, declared: Sequence[Field[Self]], body: Node | None) -> dict[str, Expr]:
        """A field that is given its zero value is as good as left out. Embedded structs are under `**`."""
        by_name, given = {each.name: each for each in declared}, {}
        for position, entry in enumerate(parts(body)):
            by_position = declared[position].name if position < len(declared) else f"<{position}>"
            name = child_text(entry, "key") or by_position
            own = by_name.get(name)
            value = self._element(field(entry, "value") or entry, own.kind if own else None)
            if own and _is_merged(own):
                given[f"**{name}"] = value
            elif not (own and isinstance(value, Const) and not value.value and _is_same(value, self._field_zero(own))):
                given[name] = value
        return given

    def _objects(self, struct: Node) -> dict[str, Expr]:
        """Each struct of the tests gets its own inner structs, since they can change."""
        zeros = ((each, self._field_zero(each)) for each in self.fields(struct) if self.file.is_test)
        return {f"**{each.name}" if _is_merged(each) else each.name: zero for each, zero in zeros if _is_object(zero)}

    def _guessed(self, name: Expr, body: Node | None) -> Expr:
        """Lower a literal of a library's type. Only a struct's keys are exported names that mean nothing here."""
        entries = parts(body)
        keys = [next(iter(parts(field(each, "key"))), None) for each in entries]
        values = [self._element(field(each, "value") or each, None) for each in entries]
        if all(key and key.type == "identifier" and text(key)[0].isupper() and not self.local(key) for key in keys):
            return _struct(name, {child_text(each, "key"): value for each, value in zip(entries, values, strict=True)})
        pairs = [part for key, value in zip(keys, values, strict=True) for part in (self._element(key, None), value)]
        items = op("dict", *pairs) if all(keys) else op("list", *(pairs if any(keys) else values))
        return items if name is NONE else call(name, items)


def _bare(node: Node | None) -> Node | None:
    while node is not None and node.type in ("generic_type", "parenthesized_type", "parenthesized_expression"):
        node = next(iter(parts(node)), None)
    return node


def _element_type(container: Node) -> Node | None:
    return field(container, "element") or field(container, "value")


def _is_struct(declared: Declared) -> bool:
    return child_text(declared.node, "type").startswith("struct")


def _is_merged(each: Field[_Home]) -> bool:
    declared = each.kind.home.type_declaration(each.kind.node) if each.is_embedded else None
    return declared is not None and declared.file.is_test and _is_struct(declared)


def _is_object(zero: Expr) -> bool:
    return isinstance(zero, shape.Block) or (isinstance(zero, Op) and zero.name == "record")


def _is_same(value: Const, zero: Expr) -> bool:
    return isinstance(zero, Const) and zero.value == value.value


def _member(name: str, value: Expr) -> shape.Define:
    return shape.Define(NOWHERE, name, lambda: value)


def _forwarded(owner: Expr, name: str) -> shape.Define:
    return _member(name, method(lambda whole, *given: call(Attr(owner, name), whole, op("*", *given))))


def _of_tester(holder: str, name: str) -> shape.Define:
    def forward(whole: Expr, *given: Expr) -> Expr:
        return call(Attr(as_tester(Attr(whole, holder)), name), op("*", *given))

    return _member(name, method(forward))


def _struct(kind: Expr, fields: dict[str, Expr]) -> Expr:
    merged = [part for name, value in fields.items() if name.startswith("**") for part in (op("**"), value)]
    own = record({name: value for name, value in fields.items() if not name.startswith("**")})
    return op("record", *merged, _TYPE, kind, *own.args)


def _suite(kind: Expr, fields: dict[str, Expr]) -> Expr:
    """What it is given is also part of the check that it runs."""
    made = Name("<suite>")
    given = shape.Assign(NOWHERE, Attr(made, assertions.SUITE_FIELDS), record(fields))
    return shape.Block((shape.Assign(NOWHERE, made, op("object", kind)), given), made)
