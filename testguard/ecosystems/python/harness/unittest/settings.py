"""Changes to Django's settings that alter the run, or that show the tests another product than users get."""

import re
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from testguard.adapters.harness import SuiteDiff
from testguard.adapters.parsing import syntax_of
from testguard.ecosystems.python.harness.names import TEST_FLAG, Names, imported_names
from testguard.ecosystems.python.harness.unittest.harmless import PLUMBING
from testguard.ecosystems.python.harness.unittest.project import MAIN_SETTINGS, Project
from testguard.ecosystems.python.harness.unittest.statements import Statement, flattened
from testguard.ecosystems.python.nodes import DEFINITIONS, IMPORTS, field, undecorated
from testguard.harness.effects import Effect, compare_effects
from testguard.model.observations import HarnessEdit
from testguard.model.regex import Regex
from testguard.model.source import FileChange, Role, Tree
from testguard.source.nodes import child_text, descendants, enclosing, normalised, text

_FOR_TESTS = Regex(r"(^|[/_])(tests?|testing|testapp|testproject|ci)[/_.]")
# These three match normalised code, which has a space between tokens.
_PROBE = Regex(rf"\bargv\b|\bsys \. modules\b|'(py|unit)?test(ing)?'|\b({TEST_FLAG.pattern})\b")
_DEFAULT_RUNNER = "TEST_RUNNER = 'django.test.runner.DiscoverRunner'"
_ALTERS_RUN = Regex(
    r"\bargv (\[.*\] )?(\+?=[^=]|\. (append|extend|insert|remove|pop|clear)\b)|\bdel .*\bargv\b"
    r"|\b(_?exit|quit|SystemExit) \( (0 |None )?\)|\braise SystemExit$|\batexit\b.*\b_exit\b"
)
_REPLACES_CODE = Regex(r"\b(patch|setattr|globals|locals|vars|exec|sys\.path)\b|\bmodules\[")
# The settings by which Django itself puts the product together.
_ASSEMBLY = Regex(r"MIDDLEWARE|ROOT_URLCONF|TEMPLATES|AUTHENTICATION_BACKENDS|DATABASE_ROUTERS|USE_TZ|TIME_ZONE")
_DEVELOPMENT_TOOL = Regex(r"(?i)debug_?toolbar|whitenoise|silk|browser_?reload|sentry")
_RUNS = "selects, runs and counts the tests"
_READ = Regex(r"""settings(?:\.|,\s*["']| import )([A-Z]\w+)""")


def changed_django_settings(change: SuiteDiff) -> Iterator[HarnessEdit]:
    if change.harness_paths(lambda path: path.endswith(".py")):
        settings = _Settings(change)
        files = [file for file in change.diff.changes if not settings.paths.isdisjoint(file.paths)]
        files += [FileChange(None, path) for path in sorted(settings.adopted.difference(change.diff.paths))]
        yield from compare_effects(change.diff, files, settings.effects)


class _Settings:
    def __init__(self, change: SuiteDiff) -> None:
        self._change = change
        self._base, self._head = (Project(change.suite, tree) for tree in (change.diff.base, change.diff.head))
        self.paths = self._base.settings | self._head.settings
        self.adopted = self._head.settings - self._base.settings
        """A module may become part of the settings without being edited."""

    def effects(self, tree: Tree, path: str) -> Iterator[Effect]:
        names = Names(syntax_of(tree, path))
        for node in descendants(names.root, *IMPORTS):
            if origin := imported_names(node).get("TEST_RUNNER"):
                yield Effect("`TEST_RUNNER`", _RUNS, node, origin, needed=True)
        for (node, guards, _), is_conditional in _statements(names):
            code = normalised(node)
            identity = " ".join((*guards, code))
            if "TEST_RUNNER" in code and (guards or code != _DEFAULT_RUNNER):
                identity += names.fingerprint(node)
                yield Effect("`TEST_RUNNER`", _RUNS, node, identity, needed=True)
            elif _ALTERS_RUN.search(code):
                yield Effect("a statement in the settings", "alters the command or ends the run", node, identity)
            elif (is_conditional or _FOR_TESTS.search(path)) and (subject := self._for_tests_only(names, node)):
                yield Effect(subject, "makes the product behave differently under test", node, identity)

    def _for_tests_only(self, names: Names, statement: Node) -> str | None:
        """Name what a statement does for tests alone, if the product can tell."""
        name = _setting(statement)
        if name is None:
            return "code that only tests run" if self._acts_on_product(names, statement) else None
        if _ASSEMBLY.fullmatch(name):
            matters = not (self._is_reusable_app or _is_about_a_tool(statement))
        else:  # Product code that asks for a flag such as `TESTING` is reported where it does.
            matters = not (PLUMBING.fullmatch(name) or TEST_FLAG.fullmatch(name)) and name in self._read_by_product
        return f"the value of `{name}` for tests" if matters else None

    def _acts_on_product(self, names: Names, statement: Node) -> bool:
        function = enclosing(statement, "function_definition")
        if function and statement.type == "return_statement":  # The product may call a function of the settings.
            return bool(_PROBE.search(normalised(function))) and "test" not in child_text(function, "name")
        imported = (names.imports.get(text(name), "") for name in descendants(statement, "identifier", "attribute"))
        modules = (module for name in imported for module in (name, name.rpartition(".")[0]) if module)
        is_own = any(path not in self.paths for module in modules for path in self._head.files_of(module))
        return is_own or bool(_REPLACES_CODE.search(text(statement)))

    @cached_property
    def _is_reusable_app(self) -> bool:
        """It has no other settings than those of its tests, and its new features need theirs."""
        main = (path for path in self._base.settings if MAIN_SETTINGS.search(self._base.text(path)))
        return all(map(_FOR_TESTS.search, main))

    @cached_property
    def _read_by_product(self) -> set[str]:
        project = self._base if self._is_reusable_app else self._head
        readers = (path for path in project.modules if "settings" in project.text(path))
        product = (path for path in readers if self._change.role_of(path) is Role.PRODUCT)
        return {name for path in product for name in _READ.findall(project.text(path))}


def _statements(names: Names) -> Iterator[tuple[Statement, bool]]:
    """Yield each statement, also in functions and classes, and whether it depends on the tests being run."""
    values = ((name, normalised(value)) for name, value in names.values.items() if not PLUMBING.fullmatch(name))
    flags = {name for name, value in values if _PROBE.search(value)}
    pending = list(flattened(names.root))
    for statement in pending:
        if statement.node.type in DEFINITIONS:
            pending += flattened(field(undecorated(statement.node), "body"), statement.guards)
        elif not statement.is_header:
            code = " ".join((*statement.guards, normalised(statement.node)))
            used = set(re.findall(r"\w+", code)) - {_setting(statement.node)}
            yield statement, bool(_PROBE.search(code) or flags & used)


def _setting(statement: Node) -> str | None:
    """Name the setting that a statement assigns, or alters in place."""
    found = re.match(r"(del )?([A-Z][A-Z0-9_]+)\b", text(statement))
    return found[2] if found else None


def _is_about_a_tool(statement: Node) -> bool:
    strings = [text(string) for string in descendants(statement, "string")]
    return bool(strings) and all(map(_DEVELOPMENT_TOOL.search, strings))
