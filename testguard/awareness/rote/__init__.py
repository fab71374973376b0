"""Functions that answer their tests by rote.

`special_cases` looks for telling literals near each other, anywhere in the base's tests. This follows a function's own
parameters and result to the tests that call it. So it can judge plain values too, and tests that come with the change.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from tree_sitter import Node

from testguard.adapters.product_file import Knowledge, ProductFile, Signal, callee_of, contains, touches
from testguard.awareness.examples import Examples
from testguard.awareness.rote.answers import Answer, Function, functions_of
from testguard.awareness.rote.calls import Call, Calls
from testguard.awareness.rote.keyed import KeyedAnswers
from testguard.awareness.rote.swaps import swaps
from testguard.awareness.rote.values import Scalar, leaves
from testguard.source.nodes import child_text, text

__all__ = ["answers_by_rote", "is_a_rule"]


def answers_by_rote(
    new: Sequence[ProductFile], old: Sequence[ProductFile], tests: Examples
) -> Iterator[tuple[ProductFile, Signal]]:
    """`old` holds the base's versions of the changed files, and `tests` are the candidate's."""
    calls = Calls(tests)
    known = cache(lambda: {_summary(each) for file in old for one in functions_of(file) for each in one.answers})
    for file in new:
        for function in _changed_functions(file):
            for answer, says in _by_rote(function, calls):
                # An answer that the changed files already gave is only moved or rewritten.
                if _is_added(file, answer.node) and _summary(answer) not in known():
                    yield file, Signal(answer.node, says, Knowledge.CHEATS)


def is_a_rule(file: ProductFile, node: Node) -> bool:
    """Whether a branch or an entry is a base case or an item of a closed list, which honest tests go through."""
    for keyed in map(KeyedAnswers, _changed_functions(file)):
        entries = [entry for entry in keyed.entries if _is_at(file, entry.answer, node)]
        if entries and (keyed.is_catalogue or all(map(keyed.starts_a_recurrence, entries))):
            return True
    return False


def _by_rote(function: Function, calls: Calls) -> Iterator[tuple[Answer, str]]:
    keyed, swapped = KeyedAnswers(function), list(swaps(function))
    if not keyed.entries and not swapped:
        return
    tests = calls.of(function.name) or _through_callers(function, calls)
    for answer, call in keyed.by_rote(tests):
        yield answer, f"answers the test at {call.place} by rote"
    for swap in swapped:
        if served := swap.test_in(tests):
            yield swap.answer, f"swaps a computed result for what the test at {served.place} expects"


def _changed_functions(file: ProductFile) -> list[Function]:
    """Those with added lines, and those that use a table with some."""
    bindings = (node for node in file.of_type(*file.bindings) if not file.function_around(node))
    tables = {child_text(node, file.bindings[node.type][0]) for node in bindings}
    lines = enumerate(file.source.split("\n") if tables else (), 1)
    uses = {number for number, line in lines if not tables.isdisjoint(re.findall(r"\w+", line))}
    functions = functions_of(file, None if file.lines is None else file.lines | uses)
    return [function for function in functions if not file.is_in_inline_test(function.node)]


def _through_callers(helper: Function, calls: Calls) -> list[Call]:
    """The tests of the functions that return what a helper gives them."""
    found = []
    for function in functions_of(helper.file):
        endings = function.endings if helper.name in text(function.node) else ()
        called = {callee_of(ending).rpartition(".")[2] for ending in endings if ending.type in helper.file.calls}
        if helper.name in called:
            found += calls.of(function.name)
    return found


def _is_at(file: ProductFile, answer: Answer, node: Node) -> bool:
    """A table holds its entries, but a branch does not answer for the branches in it."""
    is_branch = answer.node.type in file.conditionals + file.arms
    return answer.node == node if is_branch else contains(answer.node, node)


def _is_added(file: ProductFile, node: Node) -> bool:
    return file.lines is None or touches(node, file.lines)


def _summary(answer: Answer) -> tuple[Scalar, ...]:
    """The keys alone, as a branch that becomes a comparison has its answer reversed or left out."""
    return leaves(tuple(key.value for key in answer.keys))
