"""Finds the tests of a file, and makes their programs."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from tree_sitter import Node

from testguard.ecosystems.go.syntax.declarations import Declarations
from testguard.ecosystems.go.syntax.packages import TYPE_SPECS, Declared, receiver_type
from testguard.ecosystems.go.syntax.values import TESTER
from testguard.model.paths import name_of
from testguard.model.regex import Regex
from testguard.source import shape
from testguard.source.braces.notation import NOWHERE, call, do, equal, negation, op, skip_if
from testguard.source.nodes import child_text, descendants, field, parts, text
from testguard.source.shape import Attr, Body, Const, External, Name, Source

_NAME = Regex(r"(Test|Fuzz|Example)(.?)")
_PARAMETERS = {"Test": ["T"], "Fuzz": ["F"], "Example": []}
_OUTPUT = Regex(r"(?is)\s*(unordered )?output:(.*)")
_SUITE = Name("<suite>")
_BEFORE = ("SetupSuite", "SetupTest", "BeforeTest", "SetupSubTest")
_AFTER = ("TearDownSubTest", "AfterTest", "TearDownTest", "TearDownSuite")


def tests_of(lowering: Declarations) -> Iterator[shape.Test]:
    file = lowering.file
    if not file.is_test or name_of(file.path).startswith(("_", ".")) or "testdata" in file.path.split("/"):
        return
    for node in parts(file.root):
        name = child_text(node, "name")
        if node.type == "method_declaration" and name.startswith("Test"):
            if suites := _suites(lowering, node):
                kinds = [child_text(each.node, "name") for each in suites]
                yield _test(
                    lowering, node, (receiver_type(node), name), partial(_in_suites, lowering, node, suites), kinds
                )
        elif node.type == "function_declaration" and _is_run(lowering, node):
            yield _test(lowering, node, (name,), partial(_alone, lowering, node), ())


def _is_run(lowering: Declarations, node: Node) -> bool:
    found = _NAME.match(child_text(node, "name"))
    if not found or found[2].islower() or (found[1] == "Example" and not _output(lowering, node)):
        return False
    spelt = (child_text(each, "type").lstrip("* ").rpartition(".") for each in parts(field(node, "parameters")))
    kinds = [name if lowering.imports.get(package or ".testing") == "testing" else "" for package, _, name in spelt]
    return kinds == _PARAMETERS[found[1]]


def _test(
    lowering: Declarations, node: Node, names: tuple[str, ...], run: Callable[[], Body], kinds: Sequence[str]
) -> shape.Test:
    def program() -> Body:
        skips = (skip for each in lowering.constraints for skip in skip_if(each.at, negation(each.holds)))
        return (*skips, *run())

    at = lowering.span(node)
    context = (*lowering.imports_in(at.text), *kinds, *sorted(lowering.packages.redeclared(lowering.file.folder)))
    return shape.Test(names, at, node.end_point.row + 1, cache(program), context)


def _alone(lowering: Declarations, node: Node) -> Body:
    at = lowering.span(node)
    body: Body = (shape.Do(at, call(lowering.function(node), TESTER)),)
    if child_text(node, "name").startswith("Example"):
        body += _output(lowering, node)
    return (shape.Case(NOWHERE, (shape.Subject(at, body),), is_test=True),)


def _output(lowering: Declarations, example: Node) -> Body:
    """Return the checks of an example: what its last comment says that it prints."""
    group = _last_comments(example)
    lines = [
        re.sub(r"^// ?|^/\*|\*/$", "", text(each)).rstrip()
        for each in group
        if not re.match(r"//[a-z\d]+:[a-z\d]", text(each))
    ]
    found = _OUTPUT.fullmatch("\n".join(lines))
    if found is None:
        return ()
    at = lowering.span(group[0])._replace(text="\n".join(map(text, group)))
    expected, printed = re.sub(r"\n{3,}", "\n\n", found[2].strip()), call(External("example.output"))
    in_any_order = equal(op("sorted lines", printed), Const("\n".join(sorted(expected.split("\n")))))
    return (shape.Check(at, in_any_order if found[1] else op("and", equal(printed, Const(expected)), in_any_order)),)


def _last_comments(function: Node) -> list[Node]:
    """Comments are one group if neither code nor an empty line stands between them."""
    source = function.text or b""
    group: list[Node] = []
    for comment in descendants(field(function, "body") or function, "comment"):
        between = (
            source[group[-1].end_byte - function.start_byte : comment.start_byte - function.start_byte]
            if group
            else b""
        )
        group = [*group, comment] if not between.strip() and between.count(b"\n") <= 1 else [comment]
    return group


def _suites(lowering: Declarations, method: Node) -> list[Declared]:
    """List the suites that run a method as a test: its own, or those that embed that one."""
    packages, folder, name = lowering.packages, lowering.file.folder, receiver_type(method)
    owners = [each for each in packages.declarations(folder, name) if each.file.package == lowering.file.package]
    if not owners or parts(field(method, "parameters")):
        return []
    files = [file for file in packages.mentioning(folder, name) if file.is_test]
    kinds = (Declared(file, node) for file in files for node in file.names.values() if node.type in TYPE_SPECS)
    heirs = [each for each in kinds if owners[0] in lowering.embedded(each)[1:] and lowering.is_suite(each)]
    is_made = any(re.search(rb"new\(%b\)|&%b\{" % (name.encode(), name.encode()), file.source) for file in files)
    return heirs + (owners[:1] if lowering.is_suite(owners[0]) and (is_made or not heirs) else [])


def _in_suites(lowering: Declarations, method: Node, suites: Sequence[Declared]) -> Body:
    at, cases = lowering.span(method), []
    for suite in suites:
        methods = (each for kind in lowering.embedded(suite) for each in lowering.packages.methods(kind))
        title = (Const(child_text(suite.node, "name")), Const(child_text(method, "name")))
        names = {child_text(each.node, "name") for each in methods}
        before, after = (
            [call(Attr(_SUITE, hook), *title) for hook in hooks if hook in names] for hooks in (_BEFORE, _AFTER)
        )
        made = op("object", Attr(Source(suite.file.path), child_text(suite.node, "name")))
        subject = shape.Subject(at, (shape.Do(at, call(Attr(_SUITE, child_text(method, "name")))),))
        body = (shape.Assign(NOWHERE, _SUITE, made), *sum(map(do, before), ()), subject, *sum(map(do, after), ()))
        cases.append(shape.Case(NOWHERE, body, is_test=True))
    return tuple(cases)
