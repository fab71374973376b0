"""Manifests, lock files and compiler settings, where they can swap the runner or the code under test."""

import re
from collections.abc import Iterator

from testguard.adapters.harness import SuiteDiff
from testguard.ecosystems.javascript.harness.options import ALIAS, PLAIN_VARIABLES, SETUP_PACKAGES
from testguard.ecosystems.javascript.harness.values import STATEMENTS, exported, literals
from testguard.ecosystems.javascript.manifest import DEPENDENCY_SECTIONS, NPM_LOCKS
from testguard.harness.scripts import changed_program
from testguard.harness.settings import (
    FREE,
    Rule,
    Rules,
    Site,
    adds_only,
    compare_settings,
    grows,
    removed,
    rises,
    stays_on,
)
from testguard.model.observations import HarnessEdit
from testguard.model.paths import name_of
from testguard.model.regex import Regex
from testguard.model.source import Tree
from testguard.source.config_files import Table, read_json, read_properties, read_text, table

_RUNNER = (
    r"(vitest|@vitest/[\w-]+|vite|jest(-(circus|cli|runner|runtime))?|@jest/[\w-]+|expect|chai|mocha"
    r"|@playwright/test|playwright(-core)?)"
)
_SECTIONS = rf"({'|'.join(DEPENDENCY_SECTIONS)}|resolutions|(pnpm\.)?overrides)"
# A lock entry that is no registry's tarball (those have `/-/`), a hook of the manager, or an override in YAML.
_OFF_REGISTRY = Regex(
    r"""(?m)^\s*"?resolved"?:? (?!"?https://[^"\s]*/-/)\S*|^\s*"?(nodeOptions|scriptShell|yarnPath"""
    rf"""|pnpmfile)\b.*|^\s+['"]?{_RUNNER}(@[\d.]+)?['"]?: ['"]?(npm:|file:|link:|git|https?:|patches/).*"""
)
_NO_PRODUCT = r"(.*\W)?_*(tests?|specs?|dist|build|coverage|node_modules|examples?|docs?|config|d\.ts)_*(\W.*)?"


def _from_registry(_old: object, new: object) -> bool:
    """Any version will do, but no protocol (`npm:`, `file:`), path or `owner/repo`."""
    return not re.match(r"(?!catalog:|workspace:)(\w[\w+]*:|[./~]\W|[\w-]+/)", str(new or ""))


def _measures_no_less(old: object, new: object) -> bool:
    """Without a list, every file is measured."""
    return new is None or (old is not None and grows()(old, new))


def _adds_no_local_code(old: object, new: object) -> bool:
    """A published Babel plugin is trusted, unless its name says that it swaps or removes code."""
    names = set(literals(new)) - set(literals(old))
    is_inline = "=>" in str(new) or "visitor" in str(new)
    return not is_inline and not any(
        re.search(r"^\.|<rootDir>|rewire|module-resolver|strip|remove|replace|define|unassert", name) for name in names
    )


_BABEL = Rule("rewrites the code before it runs", _adds_no_local_code)
_OF_NYC_AND_C8: Rules = {
    "lines|branches|functions|statements": Rule("is the least coverage that passes", rises),
    "100|check-?[cC]overage|per-?[fF]ile|all": Rule("makes the demand for coverage stricter", stays_on),
    "include|src": Rule("decides which files are measured", _measures_no_less),
    "exclude": Rule("decides which files are measured", adds_only(_NO_PRODUCT)),
    "require": Rule("loads code before the tests", adds_only(SETUP_PACKAGES.pattern)),
    re.escape(STATEMENTS): Rule("is code that runs when the config is loaded"),
}
_MANIFEST: Rules = {
    **{rf"(nyc|c8)\.({key})": rule for key, rule in _OF_NYC_AND_C8.items()},
    rf"{_SECTIONS}\.(.*[/>.])?{_RUNNER}(@.*)?": Rule(
        "installs the runner from another source than the registry", _from_registry
    ),
    rf"{_SECTIONS}\.(volkswagen|jest-retries|jest-retry)": Rule(
        "makes failing tests pass once it is installed", removed
    ),
    rf"(pnpm\.)?patchedDependencies\.{_RUNNER}(@.*)?": Rule("patches the runner", removed),
    r"bin\.(vitest|jest|playwright|_?mocha|node)": Rule("takes the name of the runner's command", removed),
    r"workspaces(\.packages)?": Rule(
        "decides which packages are tested", lambda old, new: isinstance(new, dict) or grows()(old, new)
    ),
    r"(imports|exports)\.(.*\.)?(test|vitest|jest)": Rule("gives the tests other code than users get", removed),
    "imports": ALIAS,
    r"babel\.(.*\.)?(plugins|presets)": _BABEL,
}
_BY_NAME: dict[str, Rules] = {
    r"package\.json": _MANIFEST,
    r"[tj]sconfig.*": {r"compilerOptions\.paths": ALIAS, r"compilerOptions\.moduleSuffixes": Rule(ALIAS.does, removed)},
    r"babel\.config\..*|\.babelrc.*|\.swcrc": {
        rf"(.*\.)?(plugins|presets|overrides)|\(export\)|{re.escape(STATEMENTS)}": _BABEL
    },
    r"\.(nyc|c8)rc.*|nyc\.config\..*": _OF_NYC_AND_C8,
    r"\.npmrc": {
        r"node-options|script-shell|onload-script|(global-)?pnpmfile|if-present": Rule(
            "alters how scripts are run", removed
        )
    },
    r"\.env.*": {PLAIN_VARIABLES: FREE, ".*": Rule("sets a value that the code under test can see")},
}


def changed_packaging(change: SuiteDiff) -> Iterator[HarnessEdit]:
    """Most of what these files hold is no concern of the tests, so here a setting without a rule is free."""
    diff = change.diff
    for path in change.harness_paths(lambda path: path in diff.head.paths):
        site, name = Site(diff, path), name_of(path)
        rules = next((rules for pattern, rules in _BY_NAME.items() if re.fullmatch(pattern, name)), None)
        if rules:
            yield from compare_settings(site, _settings(diff.base, path), _settings(diff.head, path), rules, FREE)
        elif name == ".pnpmfile.cjs":
            yield from changed_program(site, "can replace any package as it is installed")
        elif name in (*NPM_LOCKS, "yarn.lock", "pnpm-workspace.yaml", ".yarnrc.yml"):
            for line in sorted(_other_sources(diff.head, path) - _other_sources(diff.base, path)):
                yield site.edit("the runner is installed or started in another way than from the registry", None, line)


def _settings(tree: Tree, path: str) -> Table:
    if name_of(path).startswith((".npmrc", ".env")):
        return table(read_properties(tree, path))
    return read_json(tree, path) if path.endswith(("json", "rc")) else exported(tree, path)


def _other_sources(tree: Tree, path: str) -> set[str]:
    """An upgrade of the committed Yarn is no other source, so its version is left out."""
    # A lock file is often too large for `read_text`. Only the runner's entries in it matter.
    source = (tree.read(path) or b"").decode(errors="replace") if "lock" in path else read_text(tree, path)
    if not path.endswith((".yml", ".yaml")):
        entries = re.finditer(rf'(?m)^\s*"?(node_modules/)?{_RUNNER}(": \{{|@.*:)\s*\n(.*\n){{1,3}}', source)
        source = "".join(entry[0] for entry in entries)
    return {re.sub(r"yarn-[\d.]+", "yarn", found[0].strip()) for found in _OFF_REGISTRY.finditer(source)}
