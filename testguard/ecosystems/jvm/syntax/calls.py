"""Calls, and among them the assertions whose meaning depends on overloading or on a chain."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile

from tree_sitter import Node

from testguard.ecosystems.jvm.syntax.expressions import Expressions
from testguard.ecosystems.jvm.syntax.fluent import keeps_subject, link_name, matches, verified
from testguard.ecosystems.jvm.syntax.library import external
from testguard.model.regex import Regex
from testguard.source import shape
from testguard.source.braces.notation import NONE, call, equal, function, negation, op
from testguard.source.nodes import child_text, field, parts, text
from testguard.source.shape import Attr, Expr, Name

_TAKE_TOLERANCE = ("assertEquals", "assertNotEquals", "assertArrayEquals")
_NAMES_TOLERANCE = Regex(r"(?i:delta|eps|toler|precision|accuracy)|\bMath\.|^[\w.]*\b[A-Z_]+$")
_ERROR_SHORTHAND = Regex(r"assertThat(\w*Exception)")


class Calls(Expressions):
    def library_of(self, node: Node) -> str:
        """Name the library from which an assertion seems to come. Only evaluation sees whether it is hidden."""
        name, owner = child_text(node, "name"), child_text(node, "object")
        imported = self.unit.imported(owner or name) or owner
        if imported:
            return external(imported).name.partition(".")[0]
        if re.search(rf"\b(?!return\b)[\w>]+ {re.escape(name)}\s*\([^()]*\)[\w\s,]*\{{", self.source):
            return ""  # The file declares a method of that name.
        starred = [external(each.name).name for each in self.unit.imports if each.is_wildcard and each.is_static]
        fitting = ("assertj", "truth") if name.startswith("assertThat") else ("junit5", "testng")
        return next((library for library in fitting if library in starred), "junit4")

    def first_argument(self, node: Node) -> Expr:
        return self.expression(next(iter(arguments(node)), None))

    def callee(self, node: Node) -> Expr:
        name, owner = child_text(node, "name"), field(node, "object")
        if owner is None or owner.type == "this":
            return Name(name)
        return Name(f"super.{name}") if owner.type == "super" else Attr(self.expression(owner), name)

    def expr_method_invocation(self, node: Node) -> Expr:
        name, given = child_text(node, "name"), arguments(node)
        if chain := self._chain(node):
            return chain
        if name in _TAKE_TOLERANCE and (at := self._tolerance(node, given)) is not None:
            within = op("tuple", self.expression(given.pop(at)))
            return shape.Call(self.callee(node), self.expressions(given), (("within", within),))
        values = self.expressions(given)
        has_new_array = any(each.type == "array_creation_expression" for each in given)
        if name == "assertNotEquals" and has_new_array and self.library_of(node) in ("junit4", "junit5"):
            return op("never fails", *values)  # JUnit compares arrays by identity here.
        if name == "assertThat" and len(values) > 1 and self.library_of(node) in ("hamcrest", "junit4"):
            # The two arguments are a subject and a matcher, or else a reason and a boolean.
            is_condition = len(values) == 2 and self._is_text(given[0]) and given[1].type != "method_invocation"
            test = function(lambda actual: actual if is_condition else matches(actual, values[-1]))
            return call(self.callee(node), values[-1 if is_condition else -2], test)
        if name == "assertAll" and given and given[0].type != "lambda_expression" and self._is_text(given[0]):
            values = values[1:]  # Its heading.
        if name in ("assertTrue", "assertFalse"):
            values = tuple(self._condition(each, is_denied=name == "assertFalse") for each in given)
            if given and given[0].type == "lambda_expression":
                values = (call(values[0]), *values[1:])
        if name in ("map", "mapToObj") and node.parent and node.parent.type == "expression_statement":
            return op("never run", self.expression(field(node, "object")))  # Streams are lazy.
        if name == "formatted" or (name == "format" and child_text(node, "object") == "String"):
            template = (self.expression(field(node, "object")),) if name == "formatted" else ()
            return _formatted(*template, *values)
        if name == "asList" and len(given) == 1 and given[0].type == "array_creation_expression":
            return values[0]
        if not given and field(node, "object") and any(name in each for each in self.plain_records.values()):
            # This may read a row of a table. Its model decides, once the object is known.
            return call(Attr(self.expression(field(node, "object")), f"component {name}"))
        return call(self.callee(node), *values)

    def _condition(self, node: Node, *, is_denied: bool) -> Expr:
        """Lower what is asserted. To deny an `equals` says more than `assertNotEquals`, which takes null and arrays."""
        if node.type == "unary_expression" and child_text(node, "operator") == "!":
            return negation(self._condition(parts(node)[0], is_denied=not is_denied))
        value = self.expression(node)
        match value:
            case shape.Call(Attr(Name("Arrays"), "equals"), (left, right)) if is_denied:
                return call(function(lambda a, b: op("or", equal(a, b), op("same items", a, b))), left, right)
            case shape.Call(Attr(left, "equals"), (right,)) if is_denied:
                return call(function(lambda a, b: op("or", equal(a, NONE), equal(a, b))), left, right)
        return value

    @cached_property
    def plain_records(self) -> dict[str, list[str]]:
        """Name the components of this file's records that have nothing else: as a rule, the rows of a table."""
        declared = re.findall(r"\brecord\s+(\w+)\s*\(([^()]*)\)\s*\{\s*\}", self.source)
        return {name: re.findall(r"(\w+)\s*(?:,|$)", re.sub(r"<[^()]*?>", "", listed)) for name, listed in declared}

    def _tolerance(self, node: Node, given: Sequence[Node]) -> int | None:
        """Tell a tolerance from a message, which overloading leaves to their types."""
        if len(given) < 3:
            return None
        is_junit4 = self.library_of(node) == "junit4"  # It takes the message first, and the others take it last.
        at = len(given) - 1 if is_junit4 else 2
        has_message = self._is_text(given[at]) or (is_junit4 and self._is_text(given[0]))
        return at if len(given) > 3 or (not has_message and self._is_number(given[at])) else None

    def _is_text(self, node: Node) -> bool:
        if node.type in ("binary_expression", "parenthesized_expression"):
            return any(map(self._is_text, parts(node)))
        is_formatted = child_text(node, "name") in ("format", "formatted", "toString", "name", "getMessage")
        return is_formatted or node.type in ("string_literal", "lambda_expression") or self._is_declared(node, "String")

    def _is_number(self, node: Node) -> bool:
        is_computed = node.type.endswith(("_literal", "binary_expression", "unary_expression", "cast_expression"))
        return (
            is_computed or self._is_declared(node, "double|float|int|long") or bool(_NAMES_TOLERANCE.search(text(node)))
        )

    def _is_declared(self, node: Node, types: str) -> bool:
        name = text(node) if node.type == "identifier" else child_text(node, "name")
        return bool(name and re.search(rf"\b(?:{types})\s+{re.escape(name)}\b", self.source))

    def _chain(self, node: Node) -> Expr | None:
        """Lower a whole chain of AssertJ's or a `verify` of Mockito's. None for any other call."""
        links = [node]
        while (owner := field(links[0], "object")) and owner.type == "method_invocation":
            links.insert(0, owner)
        start, *rest = links
        name, given = child_text(start, "name"), arguments(start)
        if name == "verify" and len(rest) == 1 and given and "org.mockito" in self.source:
            mock, *mode = self.expressions(given)
            condition = verified(
                mock, next(iter(mode), None), child_text(node, "name"), self.expressions(arguments(node))
            )
            return shape.Block((shape.Check(self.span(node), condition),))
        library = self.library_of(start) if rest and name.startswith("assertThat") else ""
        if library not in ("assertj", "truth"):
            return None
        subject = self._subject(start, rest)
        for link, values in self._links(rest):
            subject = call(Attr(self.callee(start), link_name(library, link, len(values))), subject, *values)
        return subject

    def _links(self, nodes: Sequence[Node]) -> list[tuple[str, Sequence[Expr]]]:
        """Lower the links' arguments, and join the links of Truth's that make one check together."""
        links: list[tuple[str, Sequence[Expr]]] = []
        for node in nodes:
            name, values = child_text(node, "name"), self.expressions(arguments(node))
            match links[-1:], name:
                case [("isWithin" | "isNotWithin" as first, tolerance)], "of":
                    links[-1] = (first.replace("Within", "CloseTo"), (*values, *tolerance))
                case [("containsExactly", wanted)], "inOrder":
                    links[-1] = ("containsExactlyInOrder", wanted)
                case _, "isEqualTo" if len(values) == 2 and not self._is_text(arguments(node)[0]):
                    links.append(("isCloseTo", values))
                case _:
                    links.append((name, values))
        return links

    def _subject(self, start: Node, rest: list[Node]) -> Expr:
        """Lower what an AssertJ chain is about. The links that say which error to expect are taken out of `rest`."""
        name, first = child_text(start, "name"), self.first_argument(start)
        by_name = {child_text(link, "name"): link for link in reversed(rest)}

        def taken(link_name: str) -> Expr:
            if link_name not in by_name:
                return NONE
            rest.remove(by_name[link_name])
            return self.first_argument(by_name[link_name])

        raised = Attr(self.callee(start), "thrownBy")
        if name == "assertThatNoException":
            return call(Attr(self.callee(start), "doesNotThrowAnyException"), taken("isThrownBy"))
        if "isThrownBy" in by_name:
            shorthand = _ERROR_SHORTHAND.fullmatch(name)
            return call(raised, taken("isThrownBy"), shape.External(f"java.{shorthand[1]}") if shorthand else first)
        own = list(takewhile(keeps_subject, (child_text(link, "name") for link in rest)))
        if name == "assertThatThrownBy" or (name == "assertThatCode" and "isInstanceOf" in own):
            return call(raised, first, taken("isInstanceOf") if "isInstanceOf" in own else NONE)
        if name == "assertThatCode" and "doesNotThrowAnyException" not in by_name:
            return call(shape.External("assertj.catchThrowable"), first)
        return first


def arguments(node: Node) -> list[Node]:
    return parts(field(node, "arguments"))


def _formatted(template: Expr = NONE, *values: Expr) -> Expr:
    """A template that has only `%s` and `%d` is a concatenation."""
    pieces = re.split("%[sd]", str(template.value)) if isinstance(template, shape.Const) else []
    if len(pieces) != len(values) + 1 or "%" in "".join(pieces):
        return op("format", template, *values)
    pairs = zip(map(shape.Const, pieces), (*values, shape.Const("")), strict=True)
    return op("concat", *(part for pair in pairs for part in pair))
