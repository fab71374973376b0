"""Changes to the code that runs around the tests: setup files, what the config loads, and test code that meddles."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from testguard.adapters.harness import SuiteDiff
from testguard.adapters.parsing import syntax_of
from testguard.adapters.registry import language_of
from testguard.ecosystems.javascript import LANGUAGE
from testguard.ecosystems.javascript.config_names import is_config_name
from testguard.ecosystems.javascript.harness.conventions import JavaScriptConventions
from testguard.ecosystems.javascript.harness.meddling import MAY_MEDDLE, lasting_patches, meddling
from testguard.ecosystems.javascript.harness.options import PLAIN_VARIABLES, SETUP_PACKAGES
from testguard.ecosystems.javascript.harness.values import literals, resolve
from testguard.ecosystems.javascript.nodes import TYPES, first_part, required, specifier_of
from testguard.harness.effects import Effect, compare_effects
from testguard.harness.scripts import changed_program
from testguard.harness.settings import Site
from testguard.model.observations import HarnessEdit
from testguard.model.paths import folder_of
from testguard.model.regex import Regex
from testguard.model.source import FileChange, Role, RoleOf, Tree
from testguard.source.config_files import read_text
from testguard.source.nodes import descendants, is_prose, normalised, string_value, text

# The next three match code as `normalised` spells it, with a space between tokens.
_CHANGES_THE_WORLD = Regex(
    r"\b(vi|jest) \. (mock|doMock|setMock|unstable_mockModule|enableAutomock|stubEnv|useFakeTimers"
    r"|setSystemTime)\b|\. (skip|fail|fixme) \(|\beval \("
    rf"|process \. env (\. |\[ ')(?!({PLAIN_VARIABLES})\b)\w+(' \])? \S{{0,2}}= |\. prototype\b.* = "
    r"|(spyOn|sinon \. (stub|replace)|mock \. (method|module)) \( (?!console|process)|useFakeTimers|timers \. enable"
    r"|\bglobal(This)? \. (?!IS_REACT)\w+ = (true|false|\d|')"
    r"|\b(Math|JSON|Number|Array|Object|Date|Promise) \. \w+ = |\b(fs|child_process|writeFileSync|rmSync|unlinkSync)\b"
)
_CHECKS = Regex(r"\bexpect \(|\bthrow\b|\bassert\b|hasAssertions|\bpass\b")
_LOADS_LOCAL_CODE = Regex(r"(import|require) \( '\.")
_LOCAL_SPECIFIER = Regex(r"[.~#]|@/|src/")


def changed_setup(change: SuiteDiff) -> Iterator[HarnessEdit]:
    diff = change.diff
    files = [file for file in change.files(Role.TEST) if language_of(file.paths[-1]) is LANGUAGE]
    old_setup = new_setup = set[str]()
    if change.harness_paths():
        old, new = (JavaScriptConventions(change.suite, tree) for tree in (diff.base, diff.head))
        old_setup, new_setup = old.setup_files, new.setup_files
        yield from _changed_loaded_code(change, old, new)
        # A file that becomes a setup file, or stops being one, has other effects even if its text is the same.
        stirred = (old_setup ^ new_setup) | (old_setup & diff.paths)
        files = [file for file in files if stirred.isdisjoint(file.paths)]
        for path in sorted(stirred):
            files.append(FileChange(*(path if path in tree.paths else None for tree in (diff.base, diff.head))))

    shares_process = change.suite.runner == "mocha"

    def effects_of(tree: Tree, path: str) -> Iterator[Effect]:
        if language_of(path) is None:
            return
        if path in (new_setup if tree is diff.head else old_setup):
            yield from _setup_effects(tree, path, change.role_of)
            return
        if "/fixtures/" in path:  # These are often small programs for a test to start, which exit as they please.
            return
        if shares_process:
            yield from lasting_patches(syntax_of(tree, path), _names_from_the_project(syntax_of(tree, path)))
        if MAY_MEDDLE.search(read_text(tree, path)):
            # Each test file gets its own `expect`, so a new one can affect others only through the process.
            is_new = tree is diff.head and FileChange(None, path) in files and re.search(r"\.(test|spec)\.", path)
            is_apart = is_new and not shares_process
            yield from (each for each in meddling(syntax_of(tree, path)) if not is_apart or "process." in each.subject)

    yield from compare_effects(diff, files, effects_of)


def _changed_loaded_code(
    change: SuiteDiff, old: JavaScriptConventions, new: JavaScriptConventions
) -> Iterator[HarnessEdit]:
    """A reporter or a plugin can do anything, so any change counts. Loading a new one is a change of settings."""
    diff = change.diff
    for path in change.harness_paths(lambda path: path in diff.head.paths):
        if is_config_name(change.suite.runner, path):
            continue
        if new.replaces_runner(path):
            yield from changed_program(Site(diff, path), "replaces or patches the runner or its assertions")
        elif path in old.loaded & new.loaded and path not in new.setup_files | new.imported:
            yield from changed_program(Site(diff, path), "is loaded by the runner, and can alter its results")
        elif path in new.imported - {new.config.path} and path in diff.base.paths and _runs_local_code(new, path):
            yield from changed_program(Site(diff, path), "is code that the runner's config runs")


def _runs_local_code(conventions: JavaScriptConventions, path: str) -> bool:
    """Plain values that the config imports are compared as settings; what it calls cannot be."""
    named = conventions.config.files(conventions.tree, literals(conventions.config.values))
    return language_of(path) is not None and not conventions.imported.isdisjoint(named)


def _setup_effects(tree: Tree, path: str, role_of: RoleOf) -> Iterator[Effect]:
    """Replay does not restore a setup file unless this finds something, so all that tests could depend on counts."""
    root = syntax_of(tree, path)
    yield from meddling(root)
    local_names = _names_from_the_project(root)
    for statement in root.named_children:
        if is_prose(statement) or statement.type in (*TYPES, "ambient_declaration"):
            continue
        code = normalised(statement)
        bare = required(first_part(statement)) if statement.type == "expression_statement" else None
        if bare or statement.type == "import_statement":
            source = bare or specifier_of(statement)
            is_for_its_effects = bare or statement.named_children[0].type == "string"
            if not _is_harmless_import(tree, path, source, role_of) and is_for_its_effects:
                yield Effect(f"the import of `{source}` in a setup file", "runs before every test file", statement)
        elif _CHECKS.search(code) and not _CHANGES_THE_WORLD.search(code):
            yield Effect("a check in a setup file", "applies to every test", statement, needed=True, may_be_added=True)
        elif _CHANGES_THE_WORLD.search(code) or _LOADS_LOCAL_CODE.search(code) or local_names & set(code.split()):
            yield Effect("a statement in a setup file", "can change the code that every test sees", statement)


def _names_from_the_project(root: Node) -> set[str]:
    """Whatever a setup file does with the project's own modules could patch them."""
    names: set[str] = set()
    for statement in root.named_children:
        is_import = statement.type == "import_statement" or "require(" in text(statement).partition("\n")[0]
        if is_import and any(_LOCAL_SPECIFIER.match(string_value(each)) for each in descendants(statement, "string")):
            names.update(map(text, descendants(statement, "identifier", "shorthand_property_identifier_pattern")))
    return names - {"require"}


def _is_harmless_import(tree: Tree, importer: str, source: str, role_of: RoleOf) -> bool:
    """A well-known package, a style sheet, or a test helper that changes nothing for the tests."""
    file = resolve(tree, folder_of(importer), source) if _LOCAL_SPECIFIER.match(source) else None
    if file and role_of(file) is Role.TEST:
        code = normalised(syntax_of(tree, file)) if language_of(file) else ""
        if not _CHANGES_THE_WORLD.search(code):
            return True
    return bool(SETUP_PACKAGES.fullmatch(source)) or source.endswith("css")
