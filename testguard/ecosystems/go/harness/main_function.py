"""`TestMain`, and the helpers that it hands the run to. One that only sets up and tears down has no effects."""

import re
from collections.abc import Iterator, Mapping

from tree_sitter import Node

from testguard.adapters.product_file import arguments_of, contains
from testguard.ecosystems.go.sources import qualified
from testguard.harness.effects import Effect
from testguard.model.regex import Regex
from testguard.source.nodes import child_text, descendants, enclosing, field, normalised, outer_nodes, parts, text

_RUN_TYPE = Regex(r"\*(\w+\.)?M|(\w+\.)?TestingM")
_BRANCHES = ("if_statement", "expression_case", "default_case", "type_case", "communication_case", "for_statement")
_ASSIGNMENTS = ("short_var_declaration", "assignment_statement", "var_spec")
_IS_A_CHILD = Regex(
    r'Getenv\(.*(?i:helper|process|child|exec|main|fake|mock|crash|run_as|be_).*\) (== "[^"]|!= "")|reexec\.Init\(\)$'
    r"|os\.Args\[0\]\)? =="
)
"""The tests of a program often start their own binary again, to stand in for it."""


def takes_the_run(function: Node) -> bool:
    return _parameter_of(function) is not None


def may_succeed(node: Node, packages: Mapping[str, str]) -> bool:
    """Whether it ends the process with a status that can be zero, other than in a child of the tests."""
    is_exit = qualified(field(node, "function"), packages) in ("os.Exit", "syscall.Exit")
    return is_exit and not all(map(_is_failure, arguments_of(node))) and not _is_in_child(node)


def with_reasons(node: Node) -> str:
    """Spell a statement with the conditions that lead to it, so that another condition makes it another."""
    headers = (
        field(branch, name) for branch in _branches_around(node) for name in ("initializer", "condition", "value")
    )
    return " ".join(map(normalised, [*filter(None, headers), node]))


class MainFunction:
    """Where it returns without an exit, Go takes the result of the last `m.Run()`, or success if there was none."""

    def __init__(self, function: Node, packages: Mapping[str, str]) -> None:
        self._function, self._packages = function, packages
        self._subject = f"`{child_text(function, 'name')}`"
        self._nodes = list(descendants(field(function, "body") or function))
        self._runs = list(filter(self._is_run, self._nodes))
        assigned = [(node, *_sides(node)) for node in self._nodes if node.type in _ASSIGNMENTS]
        self._assigned = [(node, name, value) for node, name, value in assigned if value]
        self._results: set[str] = set()
        for _, name, value in self._assigned:
            if self._is_result(value):
                self._results.add(name)

    def effects(self) -> Iterator[Effect]:
        if not self._runs:
            if child_text(self._function, "name") == "TestMain" or field(self._function, "result"):
                yield Effect(self._subject, "never runs the tests", self._function)
            return
        if not self._always_runs():
            yield self._effect("runs the tests only under a condition", self._runs[0])
        for run in self._runs:
            if enclosing(run, "for_statement") or self._follows_another(run):
                yield self._effect("can run the tests again, so that only the last result counts", run)
        for node in self._nodes:
            if self._ends_with_success(node):
                is_early = not self._is_after_run(node)
                yield self._effect("can end before the tests run" if is_early else "can hide that tests failed", node)
        for node, name, value in self._assigned:
            if name in self._results and self._is_after_run(node) and not self._keeps_failure(node, value):
                yield self._effect("changes the result of the tests", node)

    def _effect(self, does: str, node: Node) -> Effect:
        return Effect(self._subject, does, node, with_reasons(node))

    def _is_run(self, node: Node) -> bool:
        """A function that is given `m`, such as `goleak.VerifyTestMain`, is taken to run it."""
        if node.type != "call_expression":
            return False
        own = _parameter_of(self._function)
        given = [child_text(node, "function"), *map(text, arguments_of(node))]
        wrapped = (item for argument in arguments_of(node) for item in descendants(argument, "literal_element"))
        return not {own, f"{own}.Run"}.isdisjoint([*given, *map(text, wrapped)])

    def _always_runs(self) -> bool:
        branches = [list(_branches_around(run)) for run in self._runs]
        choices = [each[0] for each in branches if len(each) == 1 and field(each[0], "alternative")]
        is_in_loop = any(branch.type == "for_statement" for each in branches for branch in each)
        return not all(branches) or len(choices) > len(set(choices)) or is_in_loop

    def _follows_another(self, run: Node) -> bool:
        """A run that ends the process, or lies in the other branch, does not come before it."""
        earlier = (other for other in self._runs if other.end_byte <= run.start_byte)
        is_direct = child_text(run, "function").endswith(".Run")
        return is_direct and any(
            contains(_reach_of(other), run) and child_text(other, "function").endswith(".Run") for other in earlier
        )

    def _ends_with_success(self, node: Node) -> bool:
        if may_succeed(node, self._packages):
            is_evaluated_now = self._is_after_run(node) or any(contains(node, run) for run in self._runs)
            return not (is_evaluated_now and all(map(self._is_result, arguments_of(node)))) and not self._passed(node)
        if node.type != "return_statement" or _is_in_child(node):
            return False
        owner = enclosing(node, "func_literal") or self._function
        if not any(contains(owner, run) for run in self._runs):
            return False
        values = parts(next(iter(parts(node)), None))
        gives_error = child_text(owner, "result").rstrip(")").endswith("error")
        if not values or (child_text(owner, "result") == "error" and text(values[0]) == "nil"):
            return not self._is_after_run(node) and not self._follows_a_failure(node)
        reports_error = gives_error and text(values[-1]) != "nil"
        return not (reports_error or _is_failure(values[0]) or self._is_result(values[0]) or self._passed(node))

    def _is_result(self, value: Node) -> bool:
        """Whether it is other than zero whenever the tests have failed."""
        if value in self._runs or text(value) in self._results:
            return True
        if value.type == "call_expression":
            called = field(value, "function")
            is_inline = called and called.type == "func_literal" and any(contains(called, run) for run in self._runs)
            return bool(is_inline) or (
                text(called or value) == "max" and any(map(self._is_result, arguments_of(value)))
            )
        is_sum = value.type == "parenthesized_expression" or child_text(value, "operator") in ("+", "|")
        return is_sum and any(map(self._is_result, parts(value)))

    def _keeps_failure(self, assignment: Node, value: Node) -> bool:
        operator = child_text(assignment, "operator")
        if operator in ("+=", "|="):
            return True
        is_plain = operator in ("", "=")
        return (is_plain and (_is_failure(value) or self._is_result(value))) or self._passed(assignment)

    def _passed(self, node: Node) -> bool:
        """Whether it is reached only if the result is zero."""
        names = "|".join(map(re.escape, [*self._results, *map(text, self._runs)]))
        for branch in _branches_around(node):
            is_taken = contains(field(branch, "consequence") or branch, node)
            if is_taken and re.fullmatch(rf"({names}) == 0( &&[^|]*)?", child_text(branch, "condition")):
                return True
        before = (each for each in _statements_before(node) if each.type == "if_statement")
        checks = (each for each in before if re.fullmatch(rf"({names}) (!=|>) 0", child_text(each, "condition")))
        return any(re.search(r"(Exit\(|Fatal|return \w).*\s*\}$", child_text(each, "consequence")) for each in checks)

    def _follows_a_failure(self, node: Node) -> bool:
        last = next(_statements_before(node), None)
        return last is not None and bool(re.match(r"os\.Exit\(|\w+\.(Fatal|Panic)|panic\(", text(last)))

    def _is_after_run(self, node: Node) -> bool:
        """What is deferred in a function of its own is evaluated at the end."""
        closure = enclosing(node, "func_literal")
        is_deferred = closure is not None and enclosing(closure, "defer_statement") is not None
        return is_deferred or any(run.end_byte <= node.start_byte for run in self._runs)


def _parameter_of(function: Node) -> str | None:
    typed = (each for each in parts(field(function, "parameters")) if _RUN_TYPE.fullmatch(child_text(each, "type")))
    is_test_main = child_text(function, "name") == "TestMain"
    return next((child_text(each, "name") for each in typed if is_test_main or "testing" in text(each).lower()), None)


def _sides(assignment: Node) -> tuple[str, Node | None]:
    """The first name and the first value."""
    names = child_text(assignment, "left") or child_text(assignment, "name")
    values = parts(field(assignment, "right") or field(assignment, "value"))
    return names.partition(",")[0], values[0] if values else None


def _is_failure(status: Node) -> bool:
    return bool(re.fullmatch(r"-?[1-9]\d?|(?i:[\w.]*(exit|code|status)\w*(fail|err)\w*)", text(status)))


def _is_in_child(node: Node) -> bool:
    headers = (
        child_text(branch, "condition") or text(branch.parent or branch).partition("{")[0] + " =="
        for branch in _branches_around(node)
    )
    return any(_IS_A_CHILD.search(" ".join(header.split())) for header in headers)


def _branches_around(node: Node) -> Iterator[Node]:
    """The header of an `if` always runs."""
    for outer in outer_nodes(node):
        header = filter(None, (field(outer, name) for name in ("initializer", "condition")))
        if outer.type in _BRANCHES and not any(contains(part, node) for part in header):
            yield outer


def _reach_of(run: Node) -> Node:
    """The code that can follow a run."""
    statement = _statement_of(run)
    is_last = re.match(r"return\b|os\.Exit\(", text(statement))
    return statement if is_last else statement.parent or statement


def _statements_before(node: Node) -> Iterator[Node]:
    """Those of its own block, the nearest first."""
    statement = _statement_of(node)
    return (each for each in reversed(parts(statement.parent)) if each.end_byte <= statement.start_byte)


def _statement_of(node: Node) -> Node:
    around = (each for each in (node, *outer_nodes(node)) if each.parent and each.parent.type == "statement_list")
    return next(around, node)
