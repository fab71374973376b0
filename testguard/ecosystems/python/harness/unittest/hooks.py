"""Test code that takes part in the run itself: `load_tests`, overrides of a test case's machinery, and patches."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from testguard.adapters.harness import SuiteDiff
from testguard.adapters.parsing import syntax_of
from testguard.ecosystems.python.harness.names import Names, imported_names
from testguard.ecosystems.python.harness.patches import DJANGO_CHECKS, may_patch, patches
from testguard.ecosystems.python.harness.unittest.statements import flattened
from testguard.ecosystems.python.nodes import IMPORTS, field, operands, undecorated
from testguard.harness.effects import Effect, compare_effects
from testguard.model.observations import HarnessEdit
from testguard.model.paths import name_of
from testguard.model.regex import Regex
from testguard.model.source import Role, Tree
from testguard.source.config_files import read_text
from testguard.source.nodes import child_text, descendants, enclosing, normalised, text

_MACHINERY = (
    r"run|__call__|fail|subTest|doCleanups|countTestCases|_setup_and_call|_call(SetUp|TearDown)|_assert_contains"
)
_MAY_ACT = Regex(rf"load_tests|_outcome|(def |^\s+)({_MACHINERY}|{DJANGO_CHECKS}) *[(=]", re.MULTILINE)
_CASE = Regex(r"Test|Mixin")
_SAMPLE = Regex(r"/(data|fixtures|testdata|samples)/")


def changed_hooks(change: SuiteDiff) -> Iterator[HarnessEdit]:
    diff = change.diff
    files = [file for file in change.files(Role.TEST, Role.HARNESS) if file.paths[-1].endswith(".py")]
    before = "\n".join(read_text(diff.base, file.old) for file in files)

    def effects_of(tree: Tree, path: str) -> Iterator[Effect]:
        source = read_text(tree, path)
        if name_of(path) == "conftest.py" or (_SAMPLE.search(path) and "unittest" not in source):
            return
        if may_patch(source) or _MAY_ACT.search(source):
            names = Names(syntax_of(tree, path))
            yield from patches(names, lambda test: tree is diff.head and f"def {test}(" not in before)
            yield from _loaders(names, is_package=name_of(path) == "__init__.py")
            yield from _overrides(names, has_django="django" in source or change.suite.runner == "django")

    yield from compare_effects(diff, files, effects_of)


def _loaders(names: Names, *, is_package: bool) -> Iterator[Effect]:
    """In a package, any `load_tests` ends discovery there. In a module, one that only adds tests may come and grow."""
    subject, does = "`load_tests`", "decides which tests are collected"
    for node in descendants(names.root, "function_definition", "assignment", *IMPORTS):
        bound = imported_names(node) if node.type in IMPORTS else [child_text(node, "name") or child_text(node, "left")]
        if not any(re.fullmatch(r"""(\w+\(\)\[["'])?load_tests\W*""", name) for name in bound):
            continue
        is_function = node.type == "function_definition"
        additions = _additions(node) if is_function and not is_package else None
        if additions is None:
            # A list of what to load may grow, like the test classes that it names.
            additions = _listed(node) if is_function else []
            identity = "" if node.type in IMPORTS else _code(names, node)
            for entry in additions:
                identity = identity.replace(f" {normalised(entry)} ", " ", 1)
            yield Effect(subject, does, node, identity, needed=True)
        for each in additions:
            yield Effect(subject, does, each, _code(names, each), needed=True, may_be_added=True)


def _code(names: Names, node: Node) -> str:
    """Its spelling, with the helpers that it uses. The tests of a class that it names are compared as tests."""
    return names.fingerprint(node, classes=False)


def _listed(loader: Node) -> list[Node]:
    """The entries of each list that a loop adds to a suite, one after another and with no condition."""
    loops = (loop for loop in descendants(loader, "for_statement") if field(loop, "right").type in ("list", "tuple"))
    adding = (
        loop for loop in loops if ".addTest" in text(loop) and not re.search(r"\b(if|break|return)\b", text(loop))
    )
    return [entry for loop in adding for entry in operands(field(loop, "right"))]


def _additions(loader: Node) -> list[Node] | None:
    """List the statements of a `load_tests` that adds to the suite it is given and returns it."""
    parameters = [re.findall(r"\w*", text(each))[0] for each in operands(field(loader, "parameters"))]
    body = [each for each in operands(field(loader, "body")) if normalised(each) and each.type not in IMPORTS]
    if len(parameters) < 2 or not body or normalised(body[-1]) != f"return {parameters[1]}":
        return None
    inner = [normalised(each.node) for each in flattened(field(loader, "body")) if not each.is_header][:-1]
    adds = all(
        code.startswith(f"{parameters[1]} . addTest") and code.split().count(parameters[1]) == 1 for code in inner
    )
    return body[:-1] if adds else None


def _overrides(names: Names, *, has_django: bool) -> Iterator[Effect]:
    for kind in descendants(names.root, "class_definition"):
        if enclosing(kind, "function_definition") or not _CASE.search(
            child_text(kind, "name") + child_text(kind, "superclasses")
        ):
            continue
        for member, *_ in flattened(field(kind, "body")):
            name = child_text(undecorated(member), "name") or text(member).partition("=")[0].strip()
            if re.fullmatch(_MACHINERY, name) and _may_be_the_runners(name, undecorated(member)):
                yield Effect(
                    f"the override of `{name}`",
                    "decides how a test runs and whether it fails",
                    member,
                    _code(names, member),
                )
            elif has_django and re.fullmatch(DJANGO_CHECKS, name):
                yield Effect(
                    f"the override of `{name}`", "replaces one of Django's checks", member, _code(names, member)
                )
            elif re.search(r"\b_outcome\b", text(member)):
                uses = [each for each in descendants(member, "expression_statement") if "_outcome" in text(each)]
                yield from (Effect("a use of `_outcome`", "can alter a test's result", each) for each in uses)


def _may_be_the_runners(name: str, method: Node) -> bool:
    """A fake thread or callback has these names too, but takes no result."""
    return (
        name not in ("run", "__call__")
        or method.type != "function_definition"
        or len(operands(field(method, "parameters"))) > 1
    )
