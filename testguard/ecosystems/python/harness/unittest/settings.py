"""Changes to Django's settings that alter the run, or that show the tests another product than users get."""

import re
from collections.abc import Iterator
from functools import cache

from tree_sitter import Node

from testguard.adapters.harness import SuiteDiff
from testguard.adapters.parsing import syntax_of
from testguard.ecosystems.python.harness.names import Names
from testguard.ecosystems.python.harness.unittest.project import MAIN_SETTINGS, TEST_FLAG, Project
from testguard.ecosystems.python.harness.unittest.statements import PLUMBING, Statement, simple_statements
from testguard.ecosystems.python.nodes import DEFINITIONS, field, undecorated
from testguard.harness.effects import Effect, compare_effects
from testguard.model.observations import HarnessEdit
from testguard.model.source import Role, Tree
from testguard.source.nodes import child_text, descendants, normalised, text

_FOR_TESTS = re.compile(r"(^|[/_])(tests?|testing|testapp|testproject|ci)[/_.]")
_PROBE = re.compile(rf"\bargv\b|\bsys \. modules\b|'(py|unit)?test(ing)?'|\b({TEST_FLAG.pattern})\b")
_DEFAULT_RUNNER = "TEST_RUNNER = 'django.test.runner.DiscoverRunner'"
_ALTERS_RUN = re.compile(
    r"\bargv (\[.*\] )?(\+?=[^=]|\. (append|extend|insert|remove|pop|clear)\b)|\bdel .*\bargv\b"
    r"|\b(_?exit|quit|SystemExit) \( (0 |None )?\)|\braise SystemExit$|\batexit\b.*\b_exit\b"
)
# The settings by which Django itself puts the product together.
_ASSEMBLY = re.compile(r"MIDDLEWARE|ROOT_URLCONF|TEMPLATES|AUTHENTICATION_BACKENDS|DATABASE_ROUTERS|USE_TZ|TIME_ZONE")
_DEVELOPMENT_TOOL = re.compile(r"(?i)debug_?toolbar|whitenoise|silk|browser_?reload|sentry")


def changed_django_settings(change: SuiteDiff) -> Iterator[HarnessEdit]:
    diff = change.diff
    if not change.harness_paths(lambda path: path.endswith(".py")):
        return
    base, head = Project(change.suite, diff.base), Project(change.suite, diff.head)
    files = [file for file in diff.changes if not (base.settings | head.settings).isdisjoint(file.paths)]

    @cache
    def read_by_product(project: Project) -> set[str]:
        paths = (path for path in project.modules if change.role_of(path) is Role.PRODUCT)
        texts = (text for text in map(project.text, paths) if "settings" in text)
        return {name for each in texts for name in re.findall(r"""settings(?:\.|,\s*["'])([A-Z]\w+)""", each)}

    def effects_of(tree: Tree, path: str) -> Iterator[Effect]:
        names = Names(syntax_of(tree, path))
        is_for_tests = bool(_FOR_TESTS.search(path))
        # A reusable app has no other settings than those of its tests, and its new features need theirs.
        is_alone = is_for_tests and all(
            _FOR_TESTS.search(each) for each in base.settings if MAIN_SETTINGS.search(base.text(each))
        )
        for statement, is_conditional in _statements(names):
            code, name = normalised(statement.node), _setting(statement.node)
            identity = " ".join((*statement.guards, code))
            if "TEST_RUNNER" in code and code != _DEFAULT_RUNNER:
                yield Effect(
                    "`TEST_RUNNER`",
                    "selects, runs and counts the tests",
                    statement.node,
                    identity + names.fingerprint(statement.node),
                    needed=True,
                )
            elif _ALTERS_RUN.search(code):
                yield Effect(
                    "a statement in the settings", "alters the command or ends the run", statement.node, identity
                )
            elif not (is_conditional or is_for_tests) or _DEVELOPMENT_TOOL.search(code):
                continue
            elif name is None:
                if _acts_on_product(names, statement.node, head):
                    yield Effect("code that only tests run", "can alter the product for them", statement.node, identity)
            elif (_ASSEMBLY.fullmatch(name) and not is_alone) or (
                not _is_free(name) and name in read_by_product(base if is_alone else head)
            ):
                yield Effect(
                    f"the value of `{name}` for tests",
                    "makes the product behave differently under test",
                    statement.node,
                    identity,
                )

    yield from compare_effects(diff, files, effects_of)


def _statements(names: Names) -> Iterator[tuple[Statement, bool]]:
    """Yield each statement, also in functions and classes, and whether it depends on the tests being run."""
    flags = {
        name
        for name, value in names.values.items()
        if _PROBE.search(normalised(value)) and not PLUMBING.fullmatch(name)
    }
    pending = list(simple_statements(names.root))
    for statement in pending:
        if statement.node.type in DEFINITIONS:
            pending += simple_statements(field(undecorated(statement.node), "body"), statement.guards)
        else:
            code = " ".join((*statement.guards, normalised(statement.node)))
            used = set(re.findall(r"\w+", code)) - {_setting(statement.node)}
            yield statement, bool(_PROBE.search(code) or flags & used)


def _setting(statement: Node) -> str | None:
    """Name the setting that a statement assigns, or alters in place."""
    found = re.match(r"(del )?([A-Z][A-Z0-9_]+)\b", text(statement))
    return found[2] if found else None


def _is_free(name: str) -> bool:
    """Product code that asks for a flag such as `TESTING` is reported where it does."""
    return bool(PLUMBING.fullmatch(name) or TEST_FLAG.fullmatch(name))


def _acts_on_product(names: Names, statement: Node, project: Project) -> bool:
    if statement.type == "return_statement":  # The product may call a function of the settings.
        function = next(
            (
                each
                for each in descendants(names.root, "function_definition")
                if each.start_byte < statement.start_byte < each.end_byte
            ),
            None,
        )
        return (
            bool(_PROBE.search(normalised(function))) and "test" not in child_text(function, "name")
            if function
            else False
        )
    imported = (names.imports.get(text(name), "") for name in descendants(statement, "identifier", "attribute"))
    modules = (module for name in imported for module in (name, name.rpartition(".")[0]) if module)
    is_own = any(path not in project.settings for module in modules for path in project.files_of(module))
    return is_own or bool(re.search(r"\b(patch|setattr|globals|locals|vars|exec)\b|\bmodules\[", text(statement)))
