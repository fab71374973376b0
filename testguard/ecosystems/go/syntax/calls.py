"""Calls and conversions, and those among them that need to see the source: its types, its `&` or its layout."""

import re
from functools import cached_property

from tree_sitter import Node

from testguard.ecosystems.go.syntax import library
from testguard.ecosystems.go.syntax.expressions import Expressions
from testguard.ecosystems.go.syntax.packages import TYPE_SPECS, receiver_type
from testguard.ecosystems.go.syntax.values import new_error
from testguard.model.regex import Regex
from testguard.source import shape
from testguard.source.braces.notation import NONE, NOWHERE, call, do, op
from testguard.source.nodes import child_text, descendants, enclosing, field, parts, text
from testguard.source.shape import Attr, Const, Expr, External, Name, Source

_RESULT = Name("<result>")
_VERB = Regex(r"(%[-+# 0-9.]*[^-+# 0-9.])")
_PRINTS = ("std.fmt.Print", "std.fmt.Printf", "std.fmt.Println")
_AS = Regex(r"(Not)?(Error)?Asf?")
_OPTIONAL = Regex(r"\.\s*(Maybe\(\)|AnyTimes\(\)|MinTimes\(0\)|MaxTimes\()")
_EMPTY = Regex(r"""0|""|false|nil|[\w.\[\]*]+(\{\})+""")


class Calls(Expressions):
    def expr_call_expression(self, node: Node) -> Expr:
        callee, arguments = field(node, "function"), parts(field(node, "arguments"))
        while callee is not None and callee.type == "parenthesized_expression":
            callee = parts(callee)[0]
        if callee is not None and callee.type == "index_expression" and self._is_type(field(callee, "index")):
            return self._instantiated(field(callee, "operand"), parts(callee)[1:], arguments)
        if types := field(node, "type_arguments"):
            return self._instantiated(callee, parts(types), arguments)
        return self._call(callee or node, arguments)

    def expr_type_conversion_expression(self, node: Node) -> Expr:
        """The grammar also takes `f[T](x)` and `table[key](x)` for conversions."""
        kind, operand = parts(node)[0], parts(node)[1:]
        if kind.type == "generic_type":
            return self._instantiated(field(kind, "type"), parts(field(kind, "type_arguments")), operand)
        return self._call(kind, operand)

    def _instantiated(self, callee: Node | None, types: list[Node], arguments: list[Node]) -> Expr:
        function, kinds = self.expression(callee), self.expressions(types)
        if callee is None or not all(map(self._is_type, types)):
            return call(op("index", function, *kinds), *self.expressions(arguments))
        # Where nothing else is passed, the types are the input.
        if self.library_name(callee) == "std.errors.AsType" or not arguments:
            return call(function, *self.expressions(arguments), *kinds)
        return self._call(callee, arguments)

    def _is_type(self, node: Node | None) -> bool:
        if node is None:
            return False
        if node.type in ("type_elem", "parenthesized_expression") or child_text(node, "operator") == "*":
            return self._is_type(parts(node)[0])
        if local := self.local(node):
            return local.parent is not None and local.parent.type in (*TYPE_SPECS, "type_parameter_declaration")
        if found := self.declarations(node):
            return found[0].node.type in TYPE_SPECS
        if node.type == "qualified_type":
            return self.imported_member(node) is not None
        return node.type.endswith("_type") or bool(self.library_name(node))

    def _call(self, callee: Node, arguments: list[Node]) -> Expr:
        name = self.library_name(callee)
        if len(arguments) == 1 and (converted := self._conversion(callee, name, arguments[0])):
            return converted
        if len(arguments) == 1 and self._only_takes_address(callee):
            return self.expression(arguments[0])
        if name in ("std.make", "std.new") and arguments:
            return self._made(name, arguments)
        if name in ("std.fmt.Sprintf", "std.fmt.Errorf") and (formatted := self._formatted(name, arguments)):
            return formatted
        if name in _PRINTS and self._is_part_of_example(callee):
            return call(library.PRINT, Const(name), *self.expressions(arguments))
        if name.startswith("std.fmt.Fprint") and arguments and self.library_name(arguments[0]) == "std.os.Stderr":
            return call(library.LOG, *self.expressions(arguments[1:]))
        if name == "std.recover":
            return library.RECOVERED
        if _AS.fullmatch(text(callee).rpartition(".")[2]) and (found := self._unwrapped(callee, arguments)):
            return found
        lowered = self._method_call(callee, arguments) or call(self.expression(callee), *self.expressions(arguments))
        return self._filling(lowered, arguments)

    def _conversion(self, kind: Node, name: str, operand: Node) -> Expr | None:
        """One to a named type of the repository or of a library is a call."""
        if name.removeprefix("std.") in self.narrow_types:
            value = self.expression(operand)
            return (
                value if name in ("std.byte", "std.rune") and isinstance(value, Const) else self.narrowed(value, name)
            )
        is_written_out = kind.type.endswith("_type") or (child_text(kind, "operator") == "*" and self._is_type(kind))
        if text(kind) == "[]rune":
            return op("runes", self.expression(operand))
        return self.expression(operand) if is_written_out or name in library.PLAIN_TYPES else None

    def _only_takes_address(self, callee: Node) -> bool:
        declared = next((each.node for each in self.declarations(callee)), None)
        name = child_text(next(iter(parts(field(declared, "parameters"))), None), "name")
        return bool(name) and "".join(child_text(declared, "body").split()) in (
            f"{{return&{name}}}",
            f"{{returnnew({name})}}",
        )

    def _made(self, name: str, arguments: list[Node]) -> Expr:
        kind, sizes = arguments[0], self.expressions(arguments[1:2])
        if name == "std.new" and not self._is_type(kind):
            return self.expression(kind)
        if name == "std.new":
            zero = self.zero(kind)
            is_foreign = isinstance(zero, shape.Op) and zero.name == "zero"
            return (
                self.literal(kind, None) if is_foreign else call(library.NEW, zero) if isinstance(zero, Const) else zero
            )
        written = self.underlying(kind).node.type
        if written == "map_type" or (written == "slice_type" and sizes == (Const(0),)):
            return self.literal(kind, None)
        return call(library.NEW, Const(written), *sizes)

    def _formatted(self, name: str, arguments: list[Node]) -> Expr | None:
        template, *values = self.expressions(arguments) or [NONE]
        if not isinstance(template, Const) or not isinstance(template.value, str):
            return None
        pieces = _VERB.split(template.value)
        verbs = [piece for piece in pieces[1::2] if piece != "%%"]
        is_plain = all(verb[-1] not in "*[" for verb in verbs) and arguments[-1].type != "variadic_argument"
        if len(verbs) != len(values) or not is_plain:
            return None
        remaining = iter(values)

        def piece(position: int, spelling: str) -> Expr:
            if position % 2 == 0 or spelling == "%%":
                return Const(spelling.replace("%%", "%"))
            value = next(remaining)
            return value if spelling in ("%s", "%d", "%v") else op("formatted", Const(spelling), value)

        whole = op("concat", *(piece(*each) for each in enumerate(pieces)))
        return whole if name == "std.fmt.Sprintf" else new_error(whole)

    def _is_part_of_example(self, node: Node) -> bool:
        owner = enclosing(node, "function_declaration", "method_declaration")
        return owner is not None and child_text(owner, "name") in self._example_words

    @cached_property
    def _example_words(self) -> set[str]:
        """Name the functions that an example may reach. What those print is compared with its output."""
        folder = self.file.folder
        files = [file for file in self.packages.mentioning(folder, "func Example") if file.is_test]
        if not self.file.is_test or not files:
            return set()
        functions = [node for file in {self.file, *files} for node in parts(file.root) if field(node, "body")]
        reached = {name for node in functions if (name := child_text(node, "name")).startswith("Example")}
        while True:
            used = [
                node for node in functions if not reached.isdisjoint((child_text(node, "name"), receiver_type(node)))
            ]
            words = {word for node in used for word in re.findall(r"\w+", text(node))}
            if words <= reached:
                return reached
            reached |= words

    def _unwrapped(self, callee: Node, arguments: list[Node]) -> Expr | None:
        """Lower `errors.As(err, &target)`, which looks for the target's type."""
        for position, argument in enumerate(arguments[1:], 1):
            target = self._addressed(argument)
            if target and (kind := field((self.local(target) or target).parent, "type")):
                given = list(self.expressions(arguments))
                given[position] = self.expression(kind)
                found = op("unwrapped as", given[position - 1], given[position])
                stored = shape.Assign(NOWHERE, self.variable(target), found, declares=False)
                return shape.Block((stored,), call(self.expression(callee), *given))
        return None

    def _addressed(self, argument: Node) -> Node | None:
        operand = field(argument, "operand") if child_text(argument, "operator") == "&" else None
        return operand if self.local(operand) else None

    def _filling(self, lowered: Expr, arguments: list[Node]) -> Expr:
        """A call that gets the address of a variable which has no value yet is there to give it one."""
        targets = [target for target in map(self._addressed, arguments) if target and self._starts_empty(target)]
        if not targets:
            return lowered
        stores = (
            shape.Assign(NOWHERE, name, call(library.FILLED, name, _RESULT, Const(position)), declares=False)
            for position, name in enumerate(map(self.variable, targets))
        )
        if _is_dropped(enclosing(arguments[0], "call_expression") or arguments[0]):
            return shape.Block((shape.Assign(NOWHERE, _RESULT, NONE), *do(lowered), *stores))
        return shape.Block((shape.Assign(NOWHERE, _RESULT, lowered), *stores), _RESULT)

    def _starts_empty(self, name: Node) -> bool:
        holder = (self.local(name) or name).parent or name
        if holder.type == "var_spec":
            return field(holder, "value") is None or bool(_EMPTY.fullmatch(child_text(holder, "value")))
        return bool(_EMPTY.fullmatch(child_text(holder.parent, "right")))

    def _method_call(self, callee: Node, arguments: list[Node]) -> Expr | None:
        owner, name = field(callee, "operand"), child_text(callee, "field")
        if not name or self.imported_member(callee):
            return None
        if name in library.FAILURES and self.is_tester(owner):
            return call(Attr(self.expression(owner), name), *self.mentioned(arguments))
        if name == "Run" and len(arguments) == 2 and self.is_tester(owner):
            return call(Attr(self.expression(owner), name), self._noted(arguments[:1]), self.expression(arguments[1]))
        if name in ("Add", "Done", "Go", "Wait") and self._is_wait_group(owner):
            return call(External(f"goroutines.{name}"), *self.expressions(arguments))
        if name in ("On", "EXPECT") and _OPTIONAL.search(_rest_of_chain(callee)):
            return call(Attr(self.expression(owner), f"{name}, optionally"), *self.expressions(arguments))
        if self.file.is_test and (added := self.packages.added_methods(self.file.folder).get(name)):
            method = Attr(Source(added.file.path), f"{receiver_type(added.node)}.{name}")
            return call(method, self.expression(owner), *self.expressions(arguments))
        return None

    def _is_wait_group(self, name: Node | None) -> bool:
        holder = (self.local(name) or self.file.root).parent
        declared = child_text(holder, "type") or child_text(holder.parent if holder else None, "right")
        return bool(re.fullmatch(r"(&|\*|new\()?sync\.WaitGroup(\{\}|\))?", declared))

    def mentioned(self, message: list[Node]) -> list[Expr]:
        """List the variables in a message. One that only a message reads was still not computed for its effect."""
        names = {
            self.variable(each).name for node in message for each in descendants(node, "identifier") if self.local(each)
        }
        return [Name(name) for name in sorted(names)]

    def _noted(self, message: list[Node]) -> Expr:
        return call(library.LOG, *self.mentioned(message))


def _rest_of_chain(callee: Node) -> str:
    """Spell the calls that follow in a chain, without their arguments unless that is a zero."""
    links, node = [], callee
    while node.parent is not None and node.parent.type in ("call_expression", "selector_expression"):
        node = node.parent
        links.append(f".{child_text(node, 'field')}" if field(node, "field") else child_text(node, "arguments")[:3])
    return "".join(links)


def _is_dropped(value: Node) -> bool:
    holder = value.parent or value
    statement = holder.parent or holder
    is_blank = statement.type == "assignment_statement" and set(child_text(statement, "left")) <= set("_, ")
    return is_blank or holder.type in ("expression_statement", "defer_statement", "go_statement")
