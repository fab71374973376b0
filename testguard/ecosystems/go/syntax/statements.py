"""Assignments, branches and loops."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from tree_sitter import Node

from testguard.ecosystems.go.syntax import library
from testguard.ecosystems.go.syntax.calls import Calls
from testguard.ecosystems.go.syntax.expressions import IOTA
from testguard.ecosystems.go.syntax.jumps import crossing, is_left_by_break, passed, target_of
from testguard.ecosystems.go.syntax.packages import TYPE_SPECS, Declared, names_of, specifications
from testguard.ecosystems.go.syntax.scopes import FUNCTIONS
from testguard.ecosystems.go.syntax.values import is_written_as, or_empty, range_pairs, range_values
from testguard.model.regex import Regex
from testguard.source import shape
from testguard.source.braces.notation import (
    FALSE,
    NONE,
    NOWHERE,
    TRUE,
    ZERO,
    call,
    contains,
    do,
    equal,
    negation,
    nested,
    op,
)
from testguard.source.nodes import child_of, child_text, descendants, enclosing, field, parts, text, walk
from testguard.source.shape import Attr, Body, Const, Expr, Name, Op

_ERROR_NAME = Regex(r"(?i)err|^e\d?$")
_KEY, _ITEM, _VALUES = Name("<key>"), Name("<item>"), Name("<values>")
_Way = tuple[Node, Expr, Sequence[Node]]
"""A branch: where it stands, its condition and its statements."""


def statements_of(node: Node | None) -> list[Node]:
    """List the statements of a block or a case."""
    return parts(child_of(node, "statement_list"))


class Statements(Calls):
    def branch(self, node: Node | None) -> Body:
        return self.sequence(statements_of(node))

    stmt_block = branch

    def sequence(self, nodes: Sequence[Node]) -> Body:
        """A test that passes never gets beyond a failure."""
        end = next((position + 1 for position, node in enumerate(nodes) if self._failed(node)), None)
        is_conditional = bool(nodes) and not self._is_body(nodes[0].parent)
        return self.statements(nodes[:end] if is_conditional else nodes)

    def _is_body(self, statements: Node | None) -> bool:
        block = statements.parent if statements else None
        return block is not None and block.parent is not None and block.parent.type in FUNCTIONS

    def stmt_expression_statement(self, node: Node) -> Body:
        if self._is_log(node):
            return do(call(library.LOG, *self.mentioned([node])))
        return (shape.Do(self.span(node), self.inner(node)),)

    def stmt_send_statement(self, node: Node) -> Body:
        channel, value = self.expressions(parts(node))
        return (shape.Do(self.span(node), call(Attr(channel, library.SEND), value)),)

    # Failures

    def _on_tester(self, statement: Node, methods: Sequence[str]) -> Node | None:
        """Return the `t` of a statement that calls one of these methods."""
        callee = field(parts(statement)[0], "function") if statement.type == "expression_statement" else None
        owner = field(callee, "operand")
        return owner if child_text(callee, "field") in methods and self.is_tester(owner) else None

    def _failed(self, statement: Node) -> Node | None:
        return self._on_tester(statement, library.FAILURES)

    def _is_log(self, statement: Node) -> bool:
        """Its arguments may be left unread only if they call nothing."""
        is_logged = self._on_tester(statement, library.LOGS) is not None
        return is_logged and len(list(descendants(statement, "call_expression"))) == 1

    def _failing(self, nodes: Sequence[Node]) -> Node | None:
        """Return the `t` that statements fail before they do anything else."""
        first = next((node for node in nodes if not self._on_tester(node, library.LOGS)), None)
        return self._failed(first) if first else None

    def _chain(self, ways: Sequence[_Way], otherwise: Sequence[Node]) -> Body:
        """Where one way only fails, its condition is a check, and the other way is not conditional."""
        if not ways:
            return self.sequence(otherwise)
        (node, condition, taken), rest = ways[0], ways[1:]
        if tester := self._failing(taken):
            return self._check(node, tester, negation(condition), taken) + self._chain(rest, otherwise)
        if not rest and (tester := self._failing(otherwise)):
            return self._check(node, tester, condition, otherwise) + self.sequence(taken)
        return (shape.If(self.span(node), condition, self.sequence(taken), self._chain(rest, otherwise)),)

    def _check(self, node: Node, tester: Node, condition: Expr, message: Sequence[Node]) -> Body:
        at = self.span(node)
        noted = do(call(library.LOG, *self.mentioned(list(message))))
        return (shape.If(at, op("reports", self.expression(tester)), (shape.Check(at, condition),)), *noted)

    # Assignments

    def stmt_short_var_declaration(self, node: Node) -> Body:
        return self._assignment(node, parts(field(node, "left")), parts(field(node, "right")), declares=True)

    def stmt_assignment_statement(self, node: Node) -> Body:
        targets, values = parts(field(node, "left")), parts(field(node, "right"))
        if sign := child_text(node, "operator").removesuffix("="):
            return self._store(node, targets[0], op(sign, *self.expressions([*targets, *values])), declares=False)
        return self._assignment(node, targets, values, declares=False)

    def stmt_inc_statement(self, node: Node) -> Body:
        changed = op("+" if node.type == "inc_statement" else "-", self.inner(node), Const(1))
        return self._store(node, parts(node)[0], changed, declares=False)

    stmt_dec_statement = stmt_inc_statement

    def _assignment(self, node: Node, targets: Sequence[Node], values: Sequence[Node], *, declares: bool) -> Body:
        at = self.span(node)
        if all(text(target) == "_" for target in targets):
            return tuple(shape.Do(at, value) for value in self.expressions(values))
        if len(targets) == len(values) == 1:
            return self._store(node, targets[0], self.expression(values[0]), declares=declares)
        whole = self.several(values)
        pairs = zip(targets, results(_VALUES, [text(target) for target in targets]), strict=True)
        stores = (each for target, value in pairs for each in self._store(node, target, value, declares=declares))
        return (shape.Assign(at, _VALUES, whole), *stores)

    def several(self, values: Sequence[Node]) -> Expr:
        """Lower what stands to the right of several names."""
        if len(values) != 1:
            return Op("tuple", self.expressions(values))
        [node] = values
        whole = Name("<operand>")
        if node.type == "index_expression":
            key = Name("<index>")
            both = op("tuple", op("index", whole, key), contains(or_empty(whole), key))
            bound = zip((whole, key), self.expressions(parts(node)), strict=False)
            return shape.Block(tuple(shape.Assign(NOWHERE, *each) for each in bound), both)
        if node.type == "type_assertion_expression":
            both = op("tuple", whole, op("isinstance", whole, self.expression(field(node, "type"))))
            return shape.Block((shape.Assign(NOWHERE, whole, self.expression(node)),), both)
        value = self.expression(node)
        if child_text(node, "operator") == "<-":
            return shape.Block((shape.Assign(NOWHERE, whole, value),), op("tuple", whole, op("was sent", whole)))
        return value

    def _store(self, node: Node, target: Node, value: Expr, *, declares: bool) -> Body:
        at = self.span(node)
        while target.type == "parenthesized_expression":
            target = parts(target)[0]
        if text(target) == "_":
            return ()
        if self.is_shared(self.declarations(target), name := text(target).rpartition(".")[2]):
            return (shape.Do(at, call(library.SET_VARIABLE, library.variable(name), value)),)
        if target.type == "unary_expression":
            place: Expr = Attr(self.inner(target), "<pointee>")
        else:
            place = self.selected(target) if target.type == "selector_expression" else self.expression(target)
        return (shape.Assign(at, place, value, declares),)

    def stmt_var_declaration(self, node: Node) -> Body:
        return tuple(each for spec in specifications(node) for each in self._local_declaration(spec))

    stmt_const_declaration = stmt_type_declaration = stmt_var_declaration

    def _local_declaration(self, spec: Node) -> Body:
        names, values = names_of(spec), parts(field(spec, "value"))
        if spec.type == "var_spec" and values:
            return self._assignment(spec, names, values, declares=True)
        at = self.span(spec)
        if spec.type in TYPE_SPECS:
            return (shape.Define(at, self.variable(names[0]).name, cache(lambda: self.initial(spec, 0))),)
        return tuple(shape.Assign(at, self.variable(name), self.initial(spec, n)) for n, name in enumerate(names))

    def initial(self, spec: Node, position: int) -> Expr:
        """Lower the value of one of the names that a specification declares."""
        if spec.type in TYPE_SPECS:
            return self.class_of(Declared(self.file, spec))
        names, values = names_of(spec), parts(field(spec, "value"))
        if spec.type == "const_spec":
            earlier = [each for each in parts(spec.parent) if each.start_byte <= spec.start_byte]
            values = next((parts(field(each, "value")) for each in reversed(earlier) if field(each, "value")), [])
            value = self.expression(next(iter(values[position:]), None))
            is_counted = any("iota" in text(each) for each in values)
            return shape.Block((shape.Assign(NOWHERE, IOTA, Const(len(earlier) - 1)),), value) if is_counted else value
        if not values:
            return self.zero(field(spec, "type"))
        if len(values) == len(names):
            return self.expression(values[position])
        value = results(_VALUES, [text(name) for name in names])[position]
        return shape.Block((shape.Assign(NOWHERE, _VALUES, self.several(values)),), value)

    # Branches

    def stmt_if_statement(self, node: Node) -> Body:
        other = field(node, "alternative")
        otherwise = [other] if other and other.type == "if_statement" else statements_of(other)
        way = (node, self.expression(field(node, "condition")), statements_of(field(node, "consequence")))
        return self.statement(field(node, "initializer")) + self._chain([way], otherwise)

    def stmt_expression_switch_statement(self, node: Node) -> Body:
        subject, value = field(node, "value"), Name(f"<switched {node.start_byte}>")
        cases = [each for each in parts(node) if each.type.endswith("_case")]
        is_of_types = node.type == "type_switch_statement"

        def matches(option: Node) -> Expr:
            expected = self.expression(option)
            if is_of_types:
                return equal(value, NONE) if text(option) == "nil" else op("isinstance", value, expected)
            return equal(value, expected) if subject else expected

        ways, otherwise = [], []
        for position, case in enumerate(cases):
            taken = _entered(cases[position:])
            options = [each for each in case.children_by_field_name("type") if each.is_named] or parts(
                field(case, "value")
            )
            if options:
                ways.append((case, op("or", FALSE, *map(matches, options)), taken))
            else:
                otherwise = taken
        names = [value, *map(self.variable, parts(field(node, "alias")))]
        values = [self.expression(subject), value]
        bound = tuple(shape.Assign(self.span(subject or node), *pair) for pair in zip(names, values, strict=False))
        chain = self._breakable(node, self._chain(ways, otherwise))
        return self.statement(field(node, "initializer")) + (bound if subject else ()) + chain

    stmt_type_switch_statement = stmt_expression_switch_statement

    def stmt_select_statement(self, node: Node) -> Body:
        """How long a test waits before it gives up makes no difference."""
        cases = [(case, _entered([case])) for case in parts(node)]
        failing = {case for case, taken in cases if self._failing(taken)}
        channels = [self._awaited(case, gives_up=case in failing) for case, _ in cases]
        names = [Name(f"<channel {case.start_byte}>") for case, _ in cases]
        bound = tuple(shape.Assign(NOWHERE, *pair) for pair in zip(names, channels, strict=True))
        ways: list[_Way] = [
            (case, op("is selected", name, op("set", *names)), [*filter(None, [field(case, "communication")]), *taken])
            if case not in failing
            else (case, op("is selected", name, op("set", *names)), taken)
            for name, (case, taken) in zip(names, cases, strict=True)
        ]
        ways.sort(key=lambda way: way[0] not in failing)
        return bound + self._breakable(node, self._chain(ways[:-1], ways[-1][2] if ways else ()))

    def _awaited(self, case: Node, *, gives_up: bool) -> Expr:
        action = field(case, "communication")
        channel = field(action, "channel") or field(field(action, "right"), "operand")
        is_timer = self.library_name(field(channel, "function")) == "std.time.After"
        return Const("timeout") if gives_up and is_timer else self.expression(channel)

    def stmt_receive_statement(self, node: Node) -> Body:
        targets, value = parts(field(node, "left")), parts(node)[-1:]
        return self._assignment(node, targets, value, declares=child_of(node, ":=") is not None)

    # Loops and jumps

    def stmt_for_statement(self, node: Node) -> Body:
        at, block, header = self.span(node), field(node, "body"), parts(node)[0]
        if search := self._search(node, header):
            return search
        body = self.branch(block)
        if header.type == "range_clause":
            loop: Body = (self._range(node, header, body),)
        elif header.type == "for_clause":
            start, step = (self.statement(field(header, part)) for part in ("initializer", "update"))
            condition = self.expression(field(header, "condition")) if field(header, "condition") else TRUE
            *before, counted = self.counted_loop(at, start, condition, step, body, table=False)
            loop = (*before, self._counted(node, counted))
        else:
            turns = op("while", TRUE if header == block else self.expression(header))
            loop = (shape.For(at, Name("<turn>"), turns, nested(NOWHERE, body)),)
        return self._crossed(node, loop)

    def _search(self, loop: Node, header: Node) -> Body:
        """Lower a loop that only looks for an item, and stops there, as `slices.Contains`."""
        targets, inner = parts(field(header, "left")), statements_of(field(loop, "body"))
        if header.type != "range_clause" or len(targets) != 2 or [each.type for each in inner] != ["if_statement"]:
            return ()
        test, found = field(inner[0], "condition"), statements_of(field(inner[0], "consequence"))
        uses = [each for each in descendants(inner[0], "identifier") if self.local(each) in targets]
        wanted = [side for side in parts(test) if side not in uses]
        is_search = child_text(test, "operator") == "==" and len(wanted) == len(uses) == 1 and len(parts(inner[0])) == 2
        is_plain = all(each.type == "assignment_statement" for each in found[:-1])
        stops = bool(found) and (text(found[-1]) == "break" or found[-1].type == "return_statement")
        if not (is_search and is_plain and stops and self.local(uses[0]) == targets[1] != self.local(wanted[0])):
            return ()
        is_there = contains(range_values(self.expression(field(header, "right"))), self.expression(wanted[0]))
        return (shape.If(self.span(loop), is_there, self.statements(each for each in found if text(each) != "break")),)

    def _counted(self, node: Node, loop: shape.Statement) -> shape.Statement:
        """Counting from zero is spelt as `range` is."""
        assert isinstance(loop, shape.For)
        match loop.items:
            case Op("range", (start, stop)) if start == ZERO:
                body = (shape.Assign(NOWHERE, loop.target, _KEY), *loop.body)
                return shape.For(loop.at, op("tuple", _KEY, _ITEM), range_pairs(stop), self._turn(node, body))
        return replace(loop, body=self._turn(node, loop.body))

    def _range(self, node: Node, header: Node, body: Body) -> shape.For:
        targets, source = parts(field(header, "left")), self.expression(field(header, "right"))
        declares = child_of(header, ":=") is not None
        has_no_keys = self.library_name(field(field(header, "right"), "function")) in library.ITERATORS
        pairs = zip(targets, (_ITEM,) if has_no_keys else (_KEY, _ITEM), strict=False)
        bound = [each for target, value in pairs for each in self._store(header, target, value, declares=declares)]
        turn = self._turn(node, (*(replace(each, at=NOWHERE) for each in bound), *body))
        if has_no_keys or (len(targets) == 2 and not self._matters(targets[0], field(node, "body") or node)):
            return shape.For(self.span(node), _ITEM, range_values(source), turn)
        return shape.For(self.span(node), op("tuple", _KEY, _ITEM), range_pairs(source), turn)

    def _matters(self, key: Node, body: Node) -> bool:
        """The number or the key of a row is often there only for messages and titles."""
        if text(key) == "_" or self.local(key) != key:
            return text(key) != "_"
        statements = list(descendants(body, "expression_statement"))
        subtests = (field(parts(each)[0], "arguments") for each in statements if self._on_tester(each, ("Run",)))
        told = {each for each in statements if self._failed(each) or self._is_log(each)}
        told.update(title for arguments in subtests for title in parts(arguments)[:1])
        return any(self.local(each) == key for each in walk(body, lambda node: node not in told))

    def _turn(self, loop: Node, body: Body) -> Body:
        return (shape.Case(NOWHERE, nested(NOWHERE, body)),) if self._is_table(loop) else nested(NOWHERE, body)

    def _is_table(self, loop: Node) -> bool:
        """Each turn is a case if it runs a subtest, or if the test does nothing after the loop."""
        if any(self._on_tester(statement, ("Run",)) for statement in statements_of(field(loop, "body"))):
            return True
        owner = enclosing(loop, *FUNCTIONS)
        if owner is None or statements_of(field(owner, "body"))[-1:] != [loop]:
            return False
        runner = enclosing(owner, "call_expression") if owner.type == "func_literal" else None
        return child_text(owner, "name").startswith("Test") or child_text(field(runner, "function"), "field") == "Run"

    def _breakable(self, node: Node, body: Body) -> Body:
        """Only a loop can be left early, so a `switch` or `select` that needs it becomes a loop of one turn."""
        if not is_left_by_break(node):
            return body
        return self._crossed(node, (shape.For(NOWHERE, Name("<turn>"), op("tuple", NONE), body),))

    def _crossed(self, node: Node, loop: Body) -> Body:
        """A jump out of several loops sets a flag, and leaves them one by one."""
        for jump in crossing(node):
            flag, is_last = _flag(jump), passed(jump)[-1] == node
            onward = shape.Jump(NOWHERE, "continue" if is_last and jump.type == "continue_statement" else "break")
            declared = (shape.Assign(NOWHERE, flag, FALSE),) if is_last else ()
            loop = (*declared, *loop, shape.If(NOWHERE, flag, (onward,)))
        return loop

    def stmt_break_statement(self, node: Node) -> Body:
        at = self.span(node)
        if target_of(node) is None or not passed(node):
            return self.jump(node, is_labelled=False)
        return (shape.Assign(at, _flag(node), TRUE, declares=False), shape.Jump(at, "break"))

    stmt_continue_statement = stmt_break_statement

    def stmt_goto_statement(self, node: Node) -> Body:
        """It may skip any of what follows, up to its label."""
        owner, label = enclosing(node, *FUNCTIONS) or node, text(parts(node)[0])
        targets = (each for each in descendants(owner, "labeled_statement") if child_text(each, "label") == label)
        skips = op("goes to", *(Const(" ".join(text(each).split())) for each in targets))
        return (shape.If(self.span(node), skips, (shape.Return(self.span(node)),)),)

    stmt_fallthrough_statement = Calls.nothing


def results(whole: Expr, names: Sequence[str]) -> list[Expr]:
    """Take several results apart. A last one that is an error is the call itself, as it is where it stands alone."""
    is_known = is_written_as(whole, "tuple")
    unknown: list[Expr] = [op("result", whole, Const(position)) for position in range(len(names))]
    if _ERROR_NAME.search(names[-1].rpartition(".")[2]):
        unknown[-1] = op("last result", whole)
    return [op("if", is_known, op("index", whole, Const(position)), each) for position, each in enumerate(unknown)]


def _entered(cases: Sequence[Node]) -> list[Node]:
    """List the statements of the first case, and of those into which it falls."""
    own = statements_of(cases[0]) if cases else []
    if own and own[-1].type == "fallthrough_statement":
        return own[:-1] + _entered(cases[1:])
    return own[:-1] if own and text(own[-1]) == "break" else own


def _flag(jump: Node) -> Name:
    return Name(f"<jump {jump.start_byte}>")
