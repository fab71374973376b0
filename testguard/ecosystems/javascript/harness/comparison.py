"""Compares the base's config with the candidate's, setting by setting and project by project."""

import re
from collections.abc import Iterator

from testguard.adapters.harness import SuiteDiff
from testguard.ecosystems.javascript import ECOSYSTEM
from testguard.ecosystems.javascript.config_names import is_config_name
from testguard.ecosystems.javascript.globs import Matcher
from testguard.ecosystems.javascript.harness.arguments import command_options, takes_options
from testguard.ecosystems.javascript.harness.command_rules import COMMAND_RULES
from testguard.ecosystems.javascript.harness.config import SETUP_KEYS, Config, effective_config
from testguard.ecosystems.javascript.harness.conventions import JavaScriptConventions
from testguard.ecosystems.javascript.harness.options import RULES, SETUP_PACKAGES, added
from testguard.ecosystems.javascript.harness.selection import (
    SELECTING,
    SELECTING_BY_SPEC,
    files_measured,
    tests_selected,
)
from testguard.ecosystems.javascript.harness.values import STATEMENTS, exported, literals, resolve
from testguard.harness.selection import dropped_files, leaves_out
from testguard.harness.settings import FREE, Rule, Site, compare_settings
from testguard.model.observations import HarnessEdit
from testguard.model.paths import extension, folder_of, is_within, join, name_of
from testguard.model.regex import Regex
from testguard.model.source import Role
from testguard.model.structs import struct
from testguard.source.config_files import Table, listed, table

_DECLARES_TESTS = Regex(rb"\b(it|test|describe|specify|suite)\s*[.(]")
_DATA = (".json", ".jsonc", ".yml", ".yaml")


def changed_config(change: SuiteDiff) -> Iterator[HarnessEdit]:
    diff, suite = change.diff, change.suite
    trees = (diff.base, diff.head)
    touched = change.harness_paths(lambda path: extension(path) in ECOSYSTEM.sources or path.endswith(_DATA))
    if not touched:
        return
    configs = [path for path in touched if is_config_name(suite.runner, path)]
    folders = {folder_of(path) for path in touched if path in configs or name_of(path) == "package.json"}
    compared = set()
    options = command_options(suite, diff.base)  # A change to them is one of the scripts.
    # By folder and not by file: a new config overrules an untouched one, and any may import what changed.
    for folder in sorted({suite.directory, *(folder for folder in folders if is_within(folder, suite.directory))}):
        if all(any(is_within(path, folder) for path in tree.paths) for tree in trees):
            old, new = (effective_config(suite, tree, folder, options) for tree in trees)
            compared |= {old.path, new.path}
            path = next((path for path in (new.path, old.path) if path in touched), touched[0])
            yield from _Comparison(change, Site(diff, path), old, new).edits(old.values, new.values)
    # The others count if the config loads them, or if they are lists of projects, which Vitest finds by itself.
    loaded = JavaScriptConventions(suite, diff.head).loaded
    for path in configs:
        if path not in compared and (path in loaded or not re.search("config|mocharc", name_of(path))):
            old, new = (Config(path, exported(tree, path)) for tree in trees)
            yield from _Comparison(change, Site(diff, path), old, new).edits(old.values, new.values)


def as_strict_options(change: SuiteDiff, folder: str, old: Table, new: Table) -> bool:
    """Compare two command lines of Mocha or Node, each with the config that it meets."""
    before, after = (effective_config(change.suite, change.diff.head, folder, options) for options in (old, new))
    site = Site(change.diff, join(folder, "package.json"))
    return not any(_Comparison(change, site, before, after).edits(before.values, after.values))


@struct(frozen=True)
class _Comparison:
    change: SuiteDiff
    site: Site
    old: Config
    new: Config

    def edits(self, old: Table, new: Table, prefix: str = "") -> Iterator[HarnessEdit]:
        if old == new:
            return
        before, after = self._flat(old), self._flat(new)
        projects = [_by_name(side.pop("projects", None) or side.pop("workspace", None)) for side in (before, after)]
        has_options = takes_options(self.change.suite.runner)
        rules = {
            "|".join(SELECTING_BY_SPEC if has_options else SELECTING): self._selection(before, after),
            "|".join(SETUP_KEYS): Rule("loads code before the tests", self._setup_known),
            r"coverage\.(in|ex)clude|collectCoverageFrom|coveragePathIgnorePatterns": self._coverage(before, after),
            **(COMMAND_RULES if has_options else RULES),
        }
        for edit in compare_settings(self.site, before, after, rules):
            yield edit._replace(says=prefix + edit.says)
        yield from self._projects(*projects)

    def _projects(self, old: Table, new: Table) -> Iterator[HarnessEdit]:
        for name in old.keys() - new.keys():
            yield self.site.edit(f"the project `{name}` was removed, and its tests no longer run", name, None)
        for name, project in new.items():
            if name in old and isinstance(project, dict):
                yield from self.edits(table(old[name]), project, f"in the project `{name}`, ")
        # Playwright's projects inherit the selection. Those of the others replace it.
        if new and not old and self.change.suite.runner != "playwright":
            yield self.site.edit("`projects` was added, and it decides which tests run", None, "projects")

    def _flat(self, values: Table) -> Table:
        """Lift Vitest's `test` section to the top, so that one table of rules fits all runners. The rest is Vite's."""
        if self.change.suite.runner != "vitest":
            return dict(values)
        own = {key: values[key] for key in (STATEMENTS, "projects", "root") if key in values}
        is_table = isinstance(values.get("test"), dict)
        vite = {key: value for key, value in values.items() if key not in own and not (key == "test" and is_table)}
        return own | table(values, "test") | {"vite": vite}

    def _selection(self, before: Table, after: Table) -> Rule:
        """Leaving out a helper that a broad pattern took in loses no test."""
        runner, diff = self.change.suite.runner, self.change.diff
        was, now = tests_selected(runner, self.old.folder, before), tests_selected(runner, self.new.folder, after)
        if was is None or now is None:
            return Rule("decides which files hold tests, in a way that cannot be followed")
        if takes_options(runner) and not any(map(was, diff.base.paths)):
            return Rule("decides which of the files that a build makes hold tests")
        dropped = [
            path for path in dropped_files(diff, was, now) if _DECLARES_TESTS.search(diff.head.read(path) or b"")
        ]
        return Rule(leaves_out(dropped)) if dropped else FREE

    def _setup_known(self, old: object, new: object) -> bool:
        """The repository's own setup files are judged by their code."""
        head, folder = self.change.diff.head, self.new.folder
        return all(
            any(SETUP_PACKAGES.fullmatch(name) or resolve(head, folder, name) for name in literals(entry))
            for entry in added(old, new)
        )

    def _coverage(self, before: Table, after: Table) -> Rule:
        if not (self.change.suite.coverage or any("overage" in key for key in before)):
            return FREE  # Nothing was measured, so nothing can be measured less.
        was, now = files_measured(before), files_measured(after)
        if was is None or now is None:
            return Rule("decides which files are measured, in a way that cannot be followed")
        dropped = dropped_files(self.change.diff, self._in_product(was), self._in_product(now))
        return Rule(f"{leaves_out(dropped)} when coverage is measured") if dropped else FREE

    def _in_product(self, measures: Matcher) -> Matcher:
        """Leaving tests and type declarations out of the measure hides no code."""
        return lambda path: (
            extension(path) in ECOSYSTEM.sources
            and not path.endswith(ECOSYSTEM.never_run)
            and self.change.role_of(path) is Role.PRODUCT
            and measures(path.removeprefix(f"{self.new.folder}/"))
        )


def _by_name(projects: object) -> Table:
    """A project without a name goes by its position, and one that is a path or a glob by that."""
    named: Table = {}
    for position, project in enumerate(listed(projects), 1):
        keys = table(project) | table(project, "test")
        named[str(keys.get("name") or keys.get("displayName") or position) if keys else str(project)] = project
    return named
