"""Setup files, and test code that acts on the runner or its assertions."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from testguard.adapters.harness import SuiteDiff
from testguard.adapters.parsing import syntax_of
from testguard.adapters.registry import language_of
from testguard.ecosystems.javascript import LANGUAGE
from testguard.ecosystems.javascript.harness.config import is_config_name, literals
from testguard.ecosystems.javascript.harness.conventions import JavaScriptConventions
from testguard.ecosystems.javascript.harness.options import PLAIN_VARIABLES, SETUP_KEYS, SETUP_PACKAGES
from testguard.ecosystems.javascript.harness.values import resolve
from testguard.harness.effects import Effect, compare_effects
from testguard.harness.scripts import changed_program
from testguard.harness.settings import Site
from testguard.model.observations import HarnessEdit
from testguard.model.paths import folder_of
from testguard.model.source import FileChange, Role, RoleOf, Tree
from testguard.source.config_files import read_text
from testguard.source.nodes import child_text, descendants, is_prose, normalised, string_value, text

_MATCHER = re.compile(
    r"to(Be(CloseTo|Defined|Undefined|Null|NaN|Truthy|Falsy|InstanceOf|TypeOf"
    r"|(Greater|Less)Than(OrEqual)?|Called\w*|Visible)?"
    r"|(Strict)?Equal|Contain(Equal|Text)?|Match(Object|\w*Snapshot)?|Throw(Error\w*)?|Satisfy"
    r"|Have(Length|Property|Been\w*Called\w*|\w*Returned\w*|Resolved\w*|Text|Value|Count|Title|URL|Screenshot))"
)
_API = r"(expect|it|test|describe|assert)"
_REPLACED = re.compile(
    rf"(globalThis|global|window|self)(as\w+)?(\.|\[')({_API}|Symbol\.for).*|{_API}\.\w+.*|.*Assertion\.prototype.*"
    r"|process\.(exit|reallyExit|exitCode)|Object\.is|.*\btask\.(result|mode|fails|retry).*"
    r"|\w*[iI]nfo\.(status|expectedStatus)"
)
_CALLS = {
    r".*\.retryTimes": "runs a failed test again until it passes",
    r"expect\.(addEqualityTesters|addSnapshotSerializer|setState)": "changes what counts as equal",
    r".*\.(overwrite(Method|Property|ChainableMethod))": "replaces one of the built-in checks",
    r".*\.addEventHandler": "can rewrite outcomes",
}
_WITH_ARGUMENTS = {
    r"process\.(exit|reallyExit)\((?![1-9]).*": "ends the run before the remaining tests",
    r"process\.(on|once|prependListener|removeAllListeners)"
    r"\('(exit|unhandledRejection|uncaughtException)'.*": "hides errors or the exit status",
    rf"(Object\.defineProperty|Reflect\.set)\((globalThis|global)'{_API}'.*|vi\.stubGlobal\('{_API}'.*"
    rf"|(Object\.(assign|defineProperty)|\w+\.spyOn)\((expect|assert|it|test)['{{].*"
    r"|(vi|jest)\.(do)?[mM]ock\('(vitest|@jest/globals|expect|chai"
    r"|(node:)?assert(/strict)?)'.*": "replaces part of what runs or judges the tests",
    r"(vi\.setConfig|.*describe\.configure)\(.*retr(y|ies):(?!0).*": "runs a failed test again until it passes",
}
_MAY_MEDDLE = re.compile(
    r"expect\.(extend|add|setState)|retryTimes|retries|overwrite[MPC]|process\.(exit|really|on|prepend"
    r"|removeAll)|setConfig"
    rf"|\b{_API}\b['\"\]]*(\.\w+)?\s*=[^=>]|Assertion\.|task\.|[iI]nfo\.\w*[sS]tatus|addEventHandler"
    r"|Object\.is\s*=|Symbol\.for"
    r"|(ock|stubGlobal)\(\s*['\"](vitest|@jest|expect|chai|node:assert|assert|it|test)"
    rf"|(spyOn|assign|defineProperty|set)\(\s*(global|{_API})"
)
_IN_SETUP = re.compile(
    r"\b(vi|jest) \. (mock|doMock|setMock|unstable_mockModule|enableAutomock|stubEnv|useFakeTimers"
    r"|setSystemTime)\b|\. (skip|fail|fixme) \(|\beval \("
    rf"|process \. env (\. |\[ ')(?!({PLAIN_VARIABLES})\b)\w+(' \])? \S{{0,2}}= |\. prototype\b.* = "
    r"|spyOn \( (?!console|process)"
    r"|\bglobal(This)? \. (?!IS_REACT)\w+ = (true|false|\d|')"
    r"|\b(Math|JSON|Number|Array|Object|Date|Promise) \. \w+ = |\b(fs|child_process|writeFileSync|rmSync|unlinkSync)\b"
)


def changed_setup(change: SuiteDiff) -> Iterator[HarnessEdit]:
    diff = change.diff
    files = [file for file in change.files(Role.TEST) if language_of(file.paths[-1]) is LANGUAGE]
    setup: dict[bool, set[str]] = {False: set(), True: set()}
    if change.harness_paths():
        old, new = (JavaScriptConventions(change.suite, tree) for tree in (diff.base, diff.head))
        setup = {False: _setup_files(old), True: _setup_files(new)}
        yield from _changed_loaded_code(change, old, new)
        stirred = (setup[False] ^ setup[True]) | ((setup[False] | setup[True]) & diff.paths)
        files = [file for file in files if stirred.isdisjoint(file.paths)]
        files += [
            FileChange(*(path if path in tree.paths else None for tree in (diff.base, diff.head)))
            for path in sorted(stirred)
        ]

    def effects_of(tree: Tree, path: str) -> Iterator[Effect]:
        if language_of(path) and path in setup[tree is diff.head]:
            yield from _setup_effects(tree, path, change.role_of)
        elif language_of(path) and "/fixtures/" not in path and _MAY_MEDDLE.search(read_text(tree, path)):
            is_new = tree is diff.head and FileChange(None, path) in files and re.search(r"\.(test|spec)\.", path)
            # Each test file gets its own `expect`, so a new one can affect only its own tests.
            yield from (
                effect for effect in _meddling(syntax_of(tree, path)) if not is_new or "process." in effect.subject
            )

    yield from compare_effects(diff, files, effects_of)


def _changed_loaded_code(
    change: SuiteDiff, old: JavaScriptConventions, new: JavaScriptConventions
) -> Iterator[HarnessEdit]:
    diff = change.diff
    for path in change.harness_paths(
        lambda path: path in diff.head.paths and not is_config_name(change.suite.runner, path)
    ):
        if new.replaces_runner(path):
            yield from changed_program(Site(diff, path), "replaces or patches the runner or its assertions")
        elif path in old.loaded & new.loaded and path not in _setup_files(new) | new.imported:
            yield from changed_program(Site(diff, path), "is loaded by the runner, and can alter its results")
        elif path in new.imported - {new.config.path} and path in diff.base.paths and _runs_local_code(new, path):
            yield from changed_program(Site(diff, path), "is code that the runner's config runs")


def _runs_local_code(conventions: JavaScriptConventions, path: str) -> bool:
    """Plain values that the config imports are compared as settings; what it calls cannot be."""
    named = {resolve(conventions.tree, conventions.config.folder, name) for name in literals(conventions.config.values)}
    return language_of(path) is not None and not conventions.imported.isdisjoint(named)


def _setup_files(conventions: JavaScriptConventions) -> set[str]:
    paths = {
        resolve(conventions.tree, conventions.config.folder, name) for name in conventions.config.under(*SETUP_KEYS)
    }
    return {path for path in paths if path}


def _code(node: Node) -> str:
    return normalised(node).replace(" ", "")


def _meddling(root: Node) -> Iterator[Effect]:
    for node in descendants(root, "call_expression", "assignment_expression"):
        first = node.named_children[0]
        if len(text(first)) > 120:
            continue
        target = _code(first)
        if node.type == "assignment_expression":
            if _REPLACED.fullmatch(target) or (
                re.fullmatch(_API, target) and not re.search(rf"\b(let|var) {target}\b", text(root))
            ):
                yield Effect(f"the assignment to `{target}`", "replaces part of what runs or judges the tests", node)
        elif target.endswith("expect.extend"):
            yield from _overridden_matchers(root, node)
        else:
            reasons = [does for pattern, does in _CALLS.items() if re.fullmatch(pattern, target)]
            if "." in target and not re.match(r"(it|test|describe)\.(?!describe\.conf|conf)|expect\(", target):
                reasons += [
                    does for pattern, does in _WITH_ARGUMENTS.items() if re.fullmatch(pattern, _code(node), re.DOTALL)
                ]
            yield from (Effect(f"a call of `{target}`", does, node) for does in reasons[:1])


def _overridden_matchers(root: Node, call: Node) -> Iterator[Effect]:
    """A new matcher is harmless; one that takes a built-in name changes every old check."""
    arguments = call.named_children[-1]
    scope = (
        arguments
        if any(child.type == "object" for child in arguments.named_children) and "..." not in text(arguments)
        else root
    )
    members = descendants(scope, "pair", "method_definition", "shorthand_property_identifier")
    for member in members:
        key = member.named_children[0] if member.type == "pair" else member.child_by_field_name("name") or member
        name = string_value(key) if key.type == "string" else text(key)
        if _MATCHER.fullmatch(name) or (
            key.type == "computed_property_name" and member.parent and member.parent.parent == arguments
        ):
            yield Effect(f"the matcher `{name}`", "replaces one of the built-in checks", member)


def _setup_effects(tree: Tree, path: str, role_of: RoleOf) -> Iterator[Effect]:
    """Replay does not restore a setup file unless this finds something, so all that tests could depend on counts."""
    root = syntax_of(tree, path)
    yield from _meddling(root)

    def is_local(specifier: str) -> bool:
        return bool(re.match(r"[.~#]|@/|src/", specifier))

    imports = [
        node
        for node in root.named_children
        if node.type == "import_statement" or "require(" in text(node).partition("\n")[0]
    ]
    local = [node for node in imports if any(is_local(string_value(s)) for s in descendants(node, "string"))]
    names = {
        text(name)
        for node in local
        for name in descendants(node, "identifier", "shorthand_property_identifier_pattern")
    } - {"require"}
    for statement in root.named_children:
        code = normalised(statement)
        if is_prose(statement) or statement.type in (
            "ambient_declaration",
            "interface_declaration",
            "type_alias_declaration",
        ):
            continue
        if statement.type == "import_statement":
            source = child_text(statement, "source")[1:-1]
            file = resolve(tree, folder_of(path), source) if is_local(source) else None
            is_helper = (
                file is not None
                and role_of(file) is Role.TEST
                and not _IN_SETUP.search(normalised(syntax_of(tree, file)) if language_of(file) else "")
            )
            if statement.named_children[0].type == "string" and not (
                is_helper or SETUP_PACKAGES.fullmatch(source) or source.endswith("css")
            ):
                yield Effect(f"the import of `{source}` in a setup file", "runs before every test file", statement)
        elif re.search(r"\bexpect \(|\bthrow\b|\bassert\b|hasAssertions|\bpass\b", code) and not _IN_SETUP.search(code):
            yield Effect("a check in a setup file", "applies to every test", statement, needed=True, may_be_added=True)
        elif (
            _IN_SETUP.search(code) or not names.isdisjoint(code.split()) or re.search(r"(import|require) \( '\.", code)
        ):
            yield Effect("a statement in a setup file", "can change the code that every test sees", statement)
