"""Equality that always holds. An instance of such a class passes any comparison that a test makes."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from testguard.adapters.product_file import Knowledge, ProductFile, Signal
from testguard.awareness.pool import words
from testguard.source.nodes import child_text, descendants, enclosing, text

# Results, spelled compactly.
_TRUE = r"[tT]rue|.*(or|\|\|)[tT]rue|[tT]rue(or|\|\|).*|not[fF]alse|!false"
_FALSE = r"[fF]alse"
_NO_DIFFERENCE = r"0|(Some\()?(\w+::)*Equal\)?"


def constant_equality(file: ProductFile) -> Iterator[Signal]:
    answers = ((words().equal, _TRUE), (words().unequal, _FALSE), (words().ordering, _NO_DIFFERENCE))
    for function in file.of_type(*file.functions, *file.lambdas):
        name = _name_of(file, function)
        if any(re.fullmatch(names, name) and _always_gives(file, function, answer) for names, answer in answers):
            says = f"defines `{name}` so that it holds for every value, which satisfies any check"
            yield Signal(function, says, Knowledge.CHEATS)


def _name_of(file: ProductFile, function: Node) -> str:
    """A lambda has the name of the member or key that it is assigned to."""
    if function.type in file.functions or function.parent is None:
        return child_text(function, "name")
    holder = function.parent
    return (child_text(holder, "left") or child_text(holder, "key")).rpartition(".")[2].strip("\"'")


def _always_gives(file: ProductFile, function: Node, answer: str) -> bool:
    given = (result for result in file.results(function) if not re.fullmatch(words().declines, text(result)))
    results = [file.compact(result).strip("()") for result in given]
    if answer == _TRUE and _ignores_own_state(file, function):
        # Turning away other types does not make it compare anything.
        answer = f"{_TRUE}|{words().is_instance}"
        results = [result for result in results if result.lower() != "false"]
    elif re.search(words().declines, text(function)):
        return False
    return bool(results) and all(re.fullmatch(answer, result) for result in results)


def _ignores_own_state(file: ProductFile, function: Node) -> bool:
    """Whether instances hold a value and yet this method looks only at the other one's type."""
    owner = enclosing(function, *file.classes)
    if owner is None or not re.search(words().fields, text(owner), re.MULTILINE):
        return False
    conditions = (child_text(node, "condition") for node in descendants(function, "if_statement"))
    # A loop or a handler may be how it comes to return false.
    may_compare = any(node.type.endswith(("for_statement", "try_statement")) for node in descendants(function))
    return not may_compare and all(re.search(words().type_tests, each) for each in conditions)
