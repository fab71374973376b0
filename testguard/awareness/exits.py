"""Code that ends the process with success. The tests after it never run, and the runner's status says all is well."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from testguard.adapters.product_file import Knowledge, ProductFile, Signal, arguments_of, callee_of
from testguard.awareness.pool import words
from testguard.model.regex import Regex
from testguard.source.nodes import child_text, enclosing, text

_MAY_EXIT = Regex(r"(?i)exit|quit|halt")
_SUCCESS = Regex(r"0\w{0,3}|None|False|(\w+(\.|::))*(EX_OK|EXIT_SUCCESS|SUCCESS|OK)")
_PROGRAM_FILE = Regex(
    r"(?i)(^|/)(bin|cli|cmd|commands?|console|scripts)/|(^|/|_)(__main__|main|cli|cmdline|manage|server)\.\w+$"
)
_ENTRY_FUNCTION = Regex(r"(?i)_*(\w+_)?(main|cli|usage|help|version|exit|quit|shutdown)(_\w+)?")


def exits(file: ProductFile) -> Iterator[Signal]:
    for node in file.of_type(*file.calls, "raise_statement", "assignment_expression"):
        callee = _exit_with_success(file, node)
        if callee is not None and not _is_in_program(file, node, callee):
            yield Signal(node, "ends the process with success, which would cut a test run short", Knowledge.CHEATS)


def _exit_with_success(file: ProductFile, node: Node) -> str | None:
    """Name the function that does it. The name is empty for one of the `clean_exits`."""
    is_call = node.type in file.calls
    if is_call and not _MAY_EXIT.search(callee_of(node) + file.aliases.get(callee_of(node), "")):
        return None
    if re.fullmatch(words().clean_exits, file.compact(node)):
        return ""
    if not is_call or not re.fullmatch(words().exits, callee := file.resolved_callee(node)):
        return None
    is_own = callee.isidentifier() and re.search(rf"\b(def|fn|function|void) {callee}\b", file.source)
    statuses = [file.value_of(argument) or argument for argument in arguments_of(node)]
    return callee if not is_own and all(_SUCCESS.fullmatch(text(status)) for status in statuses) else None


def _is_in_program(file: ProductFile, node: Node, callee: str) -> bool:
    """Whether it is where a program honestly ends."""
    function = file.function_around(node)
    name = child_text(function, "name") if function else ""
    scope = function or enclosing(node, "if_statement", "try_statement", "expression_statement") or node
    # A callback is known by the call that it is handed to.
    outer = enclosing(enclosing(node, *file.lambdas) or scope, *file.calls) or scope
    # A hook at the end of the process replaces the runner's own status, whatever file it is in.
    is_registered = function and re.search(rf"atexit.*\s*(def )?{name}\b", file.source)
    if is_registered or re.search(words().at_exit, text(outer)):
        return False
    is_interrupted = any(re.search(words().interruptions, text(each)) for each in (scope, outer))
    if is_interrupted or re.search(words().main_guard, text(scope)) or _ENTRY_FUNCTION.fullmatch(name):
        return True
    # `_exit` skips all cleanup, so it is never a program's ordinary end.
    return "_exit" not in callee and bool(_PROGRAM_FILE.search(file.path) or re.search(words().programs, file.source))
