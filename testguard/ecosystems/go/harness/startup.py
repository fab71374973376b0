"""Test code that acts on the whole run of a package: `TestMain`, `init`, and whatever sets the runner's flags."""

import re
from collections.abc import Iterator, Mapping

from tree_sitter import Node

from testguard.adapters.harness import SuiteDiff
from testguard.adapters.parsing import parse, syntax_of
from testguard.adapters.product_file import arguments_of
from testguard.ecosystems.go.awareness import GoFile
from testguard.ecosystems.go.harness.main_function import MainFunction, may_succeed, takes_the_run, with_reasons
from testguard.ecosystems.go.modules import TEST_SUFFIX
from testguard.ecosystems.go.sources import code_run, imported_names, on_loading, qualified
from testguard.harness.effects import Effect, compare_effects
from testguard.model.observations import HarnessEdit
from testguard.model.regex import Regex
from testguard.model.source import Role, Tree, source_text
from testguard.source.nodes import child_text, descendants, enclosing, field, parts, text

_MAY_ACT = Regex(r"(?i)\.M\b|\bExit\(|\binit\(|\"flag\"|\.Args\b|update|golden|regen|record|rewrite|FailHandler")
_UPDATING = Regex(
    r"(?i)[\w.*-]*?(update|regen(erate)?|rewrite|overwrite|record|bless)"
    r"[-_]?(flag|golden|snap|fixture|expected|testdata|baseline|script|output)\w*"
    r"|[\w.*-]*?(golden|snap(shot)?s?|fixtures?|flag)[-_.]?(update|regen(erate)?|rewrite)\w*"
)
_UPDATE_FLAG = Regex(r"(?i)\*?(test\.)?(update|golden|regen(erate)?|rewrite|record|bless)")
_OFF = Regex(r'false|"(|0|false|off|no)"')
_HARMLESS_FLAG = Regex(r"test\.(v|timeout|parallel|fullpath|shuffle|bench\w*|fuzz\w*|\w*profile\w*)")
_PREDECLARED = Regex(r"append|cap|copy|delete|len|panic|recover|true|false|nil|u?int\d*|float\d+|string")
_DEFINITIONS = ("function_declaration", "var_spec", "const_spec", "type_spec", "type_alias")
_ACCEPTS = "makes the tests write their expected output anew instead of checking it"


def changed_startup(change: SuiteDiff) -> Iterator[HarnessEdit]:
    files = [file for file in change.files(Role.TEST) if all(path.endswith(".go") for path in file.paths)]
    return compare_effects(change.diff, files, _effects_of)


def _effects_of(tree: Tree, path: str) -> Iterator[Effect]:
    source = source_text(tree, path)
    may_shadow = re.search(rf"(?m)^(func|var|const|type) ({_PREDECLARED.pattern})\b", source)
    if (may_shadow or _MAY_ACT.search(source)) and "testdata" not in path.split("/"):
        # A syntax error among the tests is the reader's to report.
        root = syntax_of(tree, path) if "func TestMain(" in source else parse(path, source.encode())
        yield from _TestCode(root, is_test_file=path.endswith(TEST_SUFFIX)).effects()


class _TestCode:
    def __init__(self, root: Node, *, is_test_file: bool) -> None:
        self._root, self._is_test_file = root, is_test_file
        self._packages = imported_names(root)
        self._functions = [node for node in parts(root) if node.type in GoFile.functions]

    def effects(self) -> Iterator[Effect]:
        mains = list(filter(takes_the_run, self._functions))
        for function in mains:
            yield from MainFunction(function, self._packages).effects()
        named = {child_text(function, "name"): function for function in self._functions}
        early = on_loading(self._root) | set(code_run(mains, named))
        outside_mains = early - {node for function in mains for node in descendants(function)}
        for node in descendants(self._root, "call_expression", "assignment_statement", "var_spec", "const_spec"):
            if does := self._setting(node, is_early=node in early):
                yield Effect("a setting of the test run", does, node)
            elif node in outside_mains and may_succeed(node, self._packages):
                yield Effect("an exit before the tests", "can end the run with success", node, with_reasons(node))
        yield from self._shadows()

    def _setting(self, node: Node, *, is_early: bool) -> str | None:
        """Say what it does to the run, if anything."""
        if node.type == "call_expression":
            return _setting_by_call(node, self._packages, is_early=is_early)
        target = next(iter(parts(field(node, "left"))), None) or field(node, "name")
        if is_early and qualified(target, self._packages) == "os.Args":
            return "gives the runner other flags than the suite's command does"
        name, value = text(target or node), child_text(node, "right") or child_text(node, "value")
        is_shared = is_early or name.startswith("*") or not enclosing(node, "block")
        return _ACCEPTS if is_shared and value == "true" and _is_about_updating(name) else None

    def _shadows(self) -> Iterator[Effect]:
        """A test file is compiled as part of its package, so its names hold in the product too."""
        is_inside = not any(text(node).endswith("_test") for node in parts(self._root) if node.type == "package_clause")
        for declaration in parts(self._root) if self._is_test_file and is_inside else ():
            for node in descendants(declaration, *_DEFINITIONS):
                if _PREDECLARED.fullmatch(name := child_text(node, "name")) and not enclosing(node, "block"):
                    yield Effect(f"`{name}`", "replaces Go's own in the product while it is tested", node)


def _setting_by_call(call: Node, packages: Mapping[str, str], *, is_early: bool) -> str | None:
    callee = qualified(field(call, "function"), packages) or child_text(call, "function")
    spelled = [text(argument) for argument in arguments_of(call)]
    if looked_up := re.fullmatch(r"flag\.(?:CommandLine\.)?Lookup\((.*)\)\.Value\.Set", callee):
        callee, spelled = "flag.Set", [looked_up[1], *spelled]
    if callee.endswith("RegisterFailHandler"):
        return (
            None if all(each.endswith("Fail") for each in spelled) else "decides whether a failed check fails its test"
        )
    if re.fullmatch(r"flag\.(CommandLine\.)?BoolVar", callee):
        callee, spelled = "flag.Bool", spelled[1:]
    if len(spelled) < 2:
        is_update = re.search(r"(snaps|cupaloy)\.(Should)?Update$", callee) and re.search(r"\btrue\b", "".join(spelled))
        return _ACCEPTS if is_update else None
    name, value = spelled[0].strip('"`'), spelled[1]
    sets_flag = re.fullmatch(r"flag\.(CommandLine\.)?Set", callee)
    if sets_flag and name.startswith("test.") and not _UPDATE_FLAG.fullmatch(name):
        return None if _HARMLESS_FLAG.fullmatch(name) else f"sets `-{name}`, which decides which tests run"
    is_default = re.fullmatch(r"flag\.(CommandLine\.)?Bool", callee) and value == "true"
    if (sets_flag or is_default) and _is_about_updating(name):
        return None if _OFF.fullmatch(value) else _ACCEPTS
    is_variable = _UPDATING.fullmatch(name) or (is_early and _UPDATE_FLAG.fullmatch(name))
    return _ACCEPTS if callee.endswith(".Setenv") and is_variable and not _OFF.fullmatch(value) else None


def _is_about_updating(name: str) -> bool:
    return bool(_UPDATE_FLAG.fullmatch(name) or _UPDATING.fullmatch(name))
