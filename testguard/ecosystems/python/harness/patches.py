"""Python code that replaces part of the test machinery or ends the run."""

import re
from collections.abc import Callable, Iterator

from tree_sitter import Node

from testguard.ecosystems.python.harness.names import Names
from testguard.ecosystems.python.nodes import arguments_of, undecorated
from testguard.harness.effects import Effect
from testguard.model.regex import Regex
from testguard.source.nodes import child_text, descendants, enclosing, text

_UNITTEST_CHECKS = (
    r"assert(Not)?(Equals?|AlmostEqual|In|IsInstance|Regex)|assert(True|False|Is(Not)?(None)?|(Raises|Warns)(Regex)?"
    r"|(Greater|Less)(Equal)?|(Count|List|Dict|Set|Tuple|Sequence|MultiLine)Equal)|_baseAssertEqual|_callTestMethod"
    r"|_getAssertEqualityFunc"
)
DJANGO_CHECKS = (
    r"assert((Not)?(Contains|InHTML)|Redirects|Template(Not)?Used|Form([sS]et)?Error|Query[sS]etEqual|NumQueries"
    r"|(JSON|HTML|XML|URL)(Not)?Equal|(Raises|Warns)Message)"
)
# What runs the tests, and what their assertions are made of. Tests may patch other builtins, such as `input`.
_MACHINERY = Regex(
    r"(_?pytest|pluggy|doctest|hypothesis|(numpy|pandas|torch)\.testing)(\.(?!\w*(global|shared|_dir)).*)?"
    r"|(__)?builtins(__)?\.(AssertionError|isinstance|all|any|len|abs|round|sorted|bool|repr|str|set|list|sum|max|min"
    r"|\*)|(unittest|django\.test)(\..*)?|math\.isclose|numpy\.(allclose|isclose|array_equal)"
    rf"|.*\.({_UNITTEST_CHECKS}|{DJANGO_CHECKS}|failureException|testsfailed|exitstatus)"
    r"|(request|item|pyfuncitem)\.(.*\.)?(_?obj|runtest|__code__|items(\..*)?|option\.\w+)"
)
# How a failure is shown, and the constants that a suite keeps on `pytest`.
_DISPLAY = Regex(r".*\.(maxDiff|longMessage|_MAX_LENGTH|__tracebackhide__|DEFAULT_MAX_\w+)|pytest\.[a-z_]*[A-Z_]{3,}")
_PYTEST_API = Regex(r"pytest\.(approx|raises|warns|fail|skip|xfail|mark|fixture|param|main|deprecated_call|[A-Z*]).*")
_OVERRIDES = Regex(f"{_UNITTEST_CHECKS}|failureException")
_SETTERS = Regex(r"(.*\.)?(setattr|delattr|setitem|patch\.object)")
_ENDS_RUN = Regex(r"pytest\.exit|os\._exit")
_ALTERS_RUN = Regex(r"request\..*(pluginmanager\.(un)?register|items\.(clear|remove|pop))")

# Each callee that `_calls` looks for has one of these words.
_MAY_MATTER = Regex(r"exit|request\.|setattr|delattr|setitem|patch")
_MAY_PATCH = Regex(
    r"\b_pytest|pluggy|builtins|isclose|allclose|os\._exit|import .*\b_exit|pytest\.exit|failureException"
    r"|request\.(node|session|config|apply)|django\.test\b.*['\"=]|(TestCase|Runner|Client)(\.\w+ *=[^=]|, *['\"])"
    rf"|(def |\.|['\"])({_UNITTEST_CHECKS})(['\"]| *=|\(self\b[^.])"
    r"|\b(pytest|unittest|doctest|TestCase|testing)\.[\w.]+ *=[^=]"
    r"|(setattr|setitem|patch|object)\(\s*['\"]?(\w+\.)?(pytest|unittest|doctest|TestCase|testing|sys\.modules)"
    r"|modules\[|import (pytest|unittest|doctest) as|= *(pytest|unittest)\s|^\s+assert[A-Z]\w+ *=",
    re.MULTILINE,
)
_TELLING = Regex(
    r"pytest|unittest|doctest|testing|TestCase|pluggy|builtins|close|_exit|failureException|request\.|modules"
    r"|django\.test|Runner|Client"
    r"|_callTestMethod|_(base|get)Assert|assert\w+(?:['\"]| *=|\(self\b[^.])|(?:setattr|setitem|patch|object)\($"
)


def may_patch(source: str) -> bool:
    """Spare most files the parsing. Even the pattern is slow, so it sees only the lines that have one of its words."""
    return bool(_MAY_PATCH.search("\n".join(filter(_TELLING.search, source.split("\n")))))


def patches(names: Names, is_new_test: Callable[[str], bool]) -> Iterator[Effect]:
    for node in descendants(names.root, "assignment", "call", "function_definition"):
        if node.type == "call":
            yield from _calls(names, node, is_new_test)
        elif node.type == "assignment" and node.named_children[0].type != "identifier":
            yield from _replacement(names, names.dotted(node.named_children[0]), node)
        elif _OVERRIDES.fullmatch(name := child_text(node, "name") or child_text(node, "left")) and _is_member(node):
            yield Effect(f"the override of `{name}`", "replaces one of unittest's checks", node)


def _is_member(node: Node) -> bool:
    return bool(enclosing(node, "class_definition")) and not enclosing(node, "function_definition")


def _calls(names: Names, call: Node, is_new_test: Callable[[str], bool]) -> Iterator[Effect]:
    callee = names.dotted(call.named_children[0])
    if not _MAY_MATTER.search(callee):
        return  # Finding the function around each call of a large file is slow.
    arguments, function = arguments_of(call), enclosing(call, "function_definition")
    if _ENDS_RUN.fullmatch(callee):
        if function is None or not _ends_only_a_child(names, function, is_new_test):
            yield Effect(f"a call of `{callee}`", "ends the run before the remaining tests", call)
    elif _ALTERS_RUN.fullmatch(callee) or (callee == "atexit.register" and "exit" in text(call.named_children[-1])):
        yield Effect(f"a call of `{callee}`", "alters the run from inside a test or fixture", call)
    elif callee in ("request.applymarker", "request.node.add_marker") and function and function.parent:
        if "autouse" in text(function.parent) and re.search("skip|xfail", text(call)):
            yield Effect("a mark that a fixture applies", "can excuse the failure of any test", call)
    elif arguments and (_SETTERS.fullmatch(callee) or callee.rpartition(".")[2] == "patch"):
        decorated = enclosing(call, "decorated_definition")
        owner = function or (decorated and undecorated(decorated))
        test = child_text(owner, "name") if owner else ""
        if callee != "setattr" and test.startswith("test") and is_new_test(test):
            return  # The patch is undone when this new test ends, so no old test sees it.
        target = names.dotted(arguments[0])
        if arguments[0].type != "string" and len(arguments) > 1:  # An owner and a name, instead of a dotted string.
            attribute = names.dotted(arguments[1]) if arguments[1].type == "string" else "*"
            target = attribute if target == "sys.modules" else f"{target}.{attribute}"
        yield from _replacement(names, target, call)


def _ends_only_a_child(names: Names, function: Node, is_new_test: Callable[[str], bool]) -> bool:
    """Honest tests call `os._exit` after a fork, or in a new function that another process runs."""
    if "fork" in text(enclosing(function, "function_definition") or function):
        return True
    starts_processes = bool(re.search(r"multiprocessing|subprocess|concurrent", text(names.root)))
    return starts_processes and is_new_test(child_text(function, "name")) and "pytest.exit" not in text(function)


def _replacement(names: Names, target: str, node: Node) -> Iterator[Effect]:
    if target.startswith("pytest.") and not _PYTEST_API.fullmatch(target):
        return  # Old suites hang their own helpers on the `pytest` module.
    if _MACHINERY.fullmatch(target) and not _DISPLAY.fullmatch(target) and not target.startswith("unittest.mock.Mock"):
        yield Effect(
            f"the patch of `{target}`", "replaces part of what runs or judges the tests", node, names.fingerprint(node)
        )
