"""Hooks, plugins and patches in conftest files, helpers and test modules.

A hook can drop a test or turn its failure into a pass, so each new or changed one counts unless it only watches.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

from testguard.adapters.harness import SuiteDiff
from testguard.adapters.parsing import syntax_of
from testguard.ecosystems.python.harness.config import module_files
from testguard.ecosystems.python.harness.conventions import PytestConventions
from testguard.ecosystems.python.harness.names import Names, imported_names
from testguard.ecosystems.python.harness.patches import may_patch, patches
from testguard.ecosystems.python.nodes import decorators, undecorated
from testguard.harness.effects import Effect, compare_effects
from testguard.model.observations import HarnessEdit
from testguard.model.paths import folder_of, name_of
from testguard.model.regex import Regex
from testguard.model.source import Diff, FileChange, Role, Tree
from testguard.source.config_files import read_text
from testguard.source.nodes import child_text, descendants, enclosing, is_prose, normalised, string_value, text

_MAY_HOOK = Regex(r"pytest_\w|collect_ignore|hookimpl")
_TOP_LEVEL = Regex(r"\n+(?=[^\s)\]}])")
_TEST = Regex(r"(async )?def test|class \w*Test|@pytest\.mark\.parametrize")
_SAMPLE = Regex(r"/(data|fixtures|testdata|cases|samples)/")
_MAY_REPLACE = Regex(r"(?<!\bself)\.\w+ *=[^=]|\] *=[^=]|set(attr|item)|delattr|patch|exit|request\.")
# Hooks that cannot alter a run by what they return, only by what they do to the objects that they are given.
_BYSTANDERS = Regex(
    r"pytest_(addoption|addhooks|(un)?configure(_node)?|session(start|finish)|report_(header|collectionfinish)|html_\w+"
    r"|terminal_summary|assertrepr_compare|assertion_pass|make_parametrize_id|warning_recorded|metadata|benchmark_\w+"
    r"|runtest_(logstart|logfinish|logreport|makereport|setup|teardown)|collection_(finish|modifyitems)"
    r"|itemcollected|enter_pdb|xdist_auto_num_workers|exception_interact|keyboard_interrupt)"
)
# What such a hook must not do. This and `_PLAIN_MARK` match normalised code, which has a space between tokens.
_MEDDLES = Regex(
    r"\b(_?exit \(|kill \(|SystemExit|skip\w* \(|importorskip|xfail|SkipTest|Skipped|force_(result|exception)"
    r"|exec \(|eval \(|vars \(|__dict__|delattr|setattr \( (?!\w+ (\( )?'_?rep)|patch\b|add_marker|xmlpath"
    r"|pluginmanager \. (?!has_?plugin|get_?plugin)|config \. hook|PYTEST_(ADDOPTS|PLUGINS)|getini \( \S+ \) [.\[]"
    r"|addini \( '(python_|testpaths|addopts|norecursedirs|xfail|filterwarnings)|addinivalue_line \( (?!'markers')"
    r"|(items|args|stats|option|inicfg|own_markers|_inicache) (\. \w+ )*\. (clear|pop|remove|append"
    r"|extend|insert|update) \(|set_defaults)"
)
_STRING = Regex(r"""'(\\.|[^'\\])*'|"(\\.|[^"\\])*\"""")
_PLAIN_MARK = Regex(r"add_marker \( (pytest \. mark \. |')(?!skip|xfail|filterwarnings|usefixtures|flaky)\w+'? \)")
_RUNNER_STATE = Regex(
    r"\b(option|exitstatus|testsfailed|testscollected|shouldstop|shouldfail|items|args|stats|outcome|longrepr|wasxfail"
    r"|excinfo|_?obj|runtest|function|funcargs|inicfg|_inicache|_?hook|when|nodeid|_nodeid|passed|failed)\b"
)
_DOES = {
    "collect|ignore|deselect": "decides which tests are collected",
    "generate_tests": "decides which cases a test has",
    "report|sessionfinish": "can rewrite outcomes or the exit status",
    "runtest|pyfunc|fixture": "can replace or skip the running of a test",
    "": "can alter how pytest runs the tests",
}
# Hooks that can bring tests or failures, so that taking one away counts too.
_NEEDED = Regex(r"generate_tests|collect_file|pycollect|pyfunc_call|runtest_call|sessionfinish|makereport")
_FIXTURE_PLUGINS = Regex(r"pytester|(pytest_(asyncio|mock|django|httpx|aiohttp)|anyio|aiohttp|sphinx|celery)\b.*")


def changed_hooks(change: SuiteDiff) -> Iterator[HarnessEdit]:
    diff = change.diff
    conventions = PytestConventions(change.suite, diff.head)
    # A plugin that is newly loaded shows as a change of the settings.
    plugins = conventions.plugins if change.harness_paths() else frozenset()
    if plugins:
        plugins &= PytestConventions(change.suite, diff.base).plugins
    files = [
        file
        for file in change.files(Role.TEST, Role.HARNESS)
        if file.paths[-1].endswith(".py") and (change.role_of(file.paths[-1]) is Role.TEST or file.new in plugins)
    ]
    before = "\n".join(read_text(diff.base, file.old) for file in files)
    files = [file for file in files if file.new in plugins or not _only_plain_tests_differ(diff, file)]

    def effects_of(tree: Tree, path: str) -> Iterator[Effect]:
        source = read_text(tree, path)
        is_conftest = name_of(path) == "conftest.py"
        may_act = path in plugins or _MAY_HOOK.search(source) or may_patch(source)
        is_sample = _SAMPLE.search(path) and "pytest" not in source  # A tool's input, which need not even parse.
        if not is_conftest and (is_sample or not may_act):
            return
        names = Names(syntax_of(tree, path))
        yield from patches(names, lambda test: tree is diff.head and f"def {test}(" not in before)
        yield from _loaded_plugins(names, tree, path, conventions, change)
        if is_conftest or not conventions.is_test_file(path):
            yield from _hooks(names, conventions)
            yield from _ignored(names)
        elif tree is diff.base or any(file.old and file.new == path for file in files):
            # It is the one hook that pytest takes from a test module. In a new module it can affect no old test.
            yield from (effect for effect in _hooks(names, conventions) if "generate_tests" in effect.subject)
        if path in plugins:
            yield from _plugin_code(names, before)

    yield from compare_effects(diff, files, effects_of)


def _only_plain_tests_differ(diff: Diff, file: FileChange) -> bool:
    """Spare a large test module the search, where the edit is within tests that replace nothing."""
    if not file.old or file.old != file.new or name_of(file.old) == "conftest.py":
        return False
    old, new = (set(_TOP_LEVEL.split(read_text(tree, file.old))) for tree in (diff.base, diff.head))
    return all(
        _TEST.match(part) and not (_MAY_REPLACE.search(part) or _MAY_HOOK.search(part) or may_patch(part))
        for part in old ^ new
    )


def _hooks(names: Names, conventions: PytestConventions) -> Iterator[Effect]:
    selects_by_mark = bool(conventions.config.option("-m") or conventions.config.option("-k"))
    for node in descendants(names.root, "function_definition", "assignment", "import_from_statement"):
        if enclosing(node, "function_definition"):
            continue
        whole = node.parent if node.parent and node.parent.type == "decorated_definition" else node
        for name in _defined(node, whole):
            if not name.startswith("pytest_") or name == "pytest_plugins":
                continue
            is_bystander = node.type == "function_definition" and _BYSTANDERS.fullmatch(name)
            if is_bystander and _only_watches(names, whole, name, selects_by_mark=selects_by_mark):
                continue
            does = next(does for pattern, does in _DOES.items() if re.search(pattern, name))
            yield Effect(f"the hook `{name}`", does, whole, names.fingerprint(whole), bool(_NEEDED.search(name)))


def _defined(node: Node, whole: Node) -> list[str]:
    """pytest finds a hook by its name, however that was bound, or by the `specname` of its decorator."""
    if node.type == "import_from_statement":
        return [name for name in imported_names(node) if not child_text(node, "module_name").startswith("pytest_")]
    if node.type == "assignment" and child_text(node, "left").startswith(("globals()", "vars()", "locals()")):
        return ["pytest_..."] if "pytest" in child_text(node, "left") else []
    if node.type == "assignment":
        is_callable = node.named_children[-1].type in ("lambda", "identifier", "attribute", "call")
        return [child_text(node, "left")] if is_callable else []
    if any("fixture" in text(decorator) for decorator in decorators(whole)):
        return []
    return re.findall(r"specname\s*=\s*[\"'](\w+)", text(whole)) or [child_text(node, "name")]


def _only_watches(names: Names, hook: Node, name: str, *, selects_by_mark: bool) -> bool:
    parts = names.with_definitions(hook)
    # A string with a space is a message, and its words do nothing.
    code = _STRING.sub(lambda found: "''" if " " in found[0] else found[0], "\n".join(map(normalised, parts)))
    if not selects_by_mark:  # Otherwise any mark can take a test out of the run.
        code = _PLAIN_MARK.sub("", code)
    if _MEDDLES.search(code):
        return False
    if "yield" in code and re.search(r"\b(except|suppress|finally)\b", code):
        return False  # A wrapper can swallow the failure that its `yield` raises.
    if name.endswith("modifyitems") and len(re.findall(r"(?<!in )\bitems\b", code)) > 1:
        return False  # It does more with the list than go through it.
    if name.endswith("makereport") and not re.search(r"\byield\b", text(hook)) and re.search(r"return \w", text(hook)):
        return False  # Its report takes the place of pytest's.
    stores = ("assignment", "augmented_assignment", "delete_statement")
    targets = (node.named_children[0] for part in parts for node in descendants(part, *stores))
    return not any(
        target.type != "identifier" and _RUNNER_STATE.search(names.dotted(target) + " " + text(target))
        for target in targets
    )


def _entries(names: Names, variables: tuple[str, ...]) -> Iterator[tuple[Node, str | None, str]]:
    """Yield each entry of a module-level list: its statement, its text if literal, and the conditions around it."""
    for statement in descendants(names.root, "expression_statement"):
        if not text(statement).startswith(variables):
            continue
        guard = enclosing(statement, "if_statement", "for_statement", "try_statement", "function_definition")
        condition = normalised(guard.named_children[0]) if guard else ""
        value = statement.named_children[0].named_children[-1:] or [statement]
        if all(node.type != "identifier" for node in descendants(value[0])):
            yield from ((statement, string_value(entry), condition) for entry in descendants(value[0], "string"))
        else:
            yield statement, None, condition + names.fingerprint(statement)


def _ignored(names: Names) -> Iterator[Effect]:
    for statement, entry, condition in _entries(names, ("collect_ignore",)):
        if entry not in ("setup.py", "noxfile.py", "docs/conf.py"):  # Scripts that `--doctest-modules` would run.
            identity = f"{entry} {condition}"
            yield Effect("an entry of `collect_ignore`", "takes files out of the run", statement, identity)


def _loaded_plugins(
    names: Names, tree: Tree, path: str, conventions: PytestConventions, change: SuiteDiff
) -> Iterator[Effect]:
    """A plugin of the repository's own is judged by its hooks, so moving fixtures into one is nothing."""
    roots = [folder_of(path), *conventions.config.import_roots]
    entries = list(_entries(names, ("pytest_plugins",)))
    if name_of(path) == "conftest.py":  # `import *` brings hooks along just as well.
        starred = (node for node in descendants(names.root, "import_from_statement") if "*" in imported_names(node))
        entries += [(node, child_text(node, "module_name").lstrip("."), "*") for node in starred]
    for statement, module, condition in entries:
        files = module_files(module, roots, tree) if module else []
        if not files:
            identity = "" if condition == "*" or _FIXTURE_PLUGINS.fullmatch(module or "") else f"{module} {condition}"
        elif files[0] in change.diff.paths and change.role_of(files[0]) is Role.TEST:
            continue  # Its hooks are reported where they stand.
        else:
            identity = "".join(hook.identity for hook in _hooks(Names(syntax_of(tree, files[0])), conventions))
        if identity:
            subject = f"the plugin `{module}`" if module else "`pytest_plugins`"
            yield Effect(subject, "brings hooks that can alter selection and outcomes", statement, identity)


def _plugin_code(names: Names, before: str) -> Iterator[Effect]:
    """Replay does not restore a `-p` plugin unless this finds something, so all that tests could depend on counts."""
    for statement in names.root.named_children:
        name = child_text(undecorated(statement), "name")
        if is_prose(statement) or "import" in statement.type or name.startswith("pytest_"):
            continue
        if name and not re.search(rf"(def|class) {name}\b", before) and "autouse" not in text(statement):
            continue  # No old test can use a new name.
        subject = f"`{name}` in a plugin" if name else "a plugin's code"
        yield Effect(subject, "can alter what the tests see", statement, needed=True)
