"""The files that start a unittest or Django suite and configure it, as far as their text shows."""

import re
from contextlib import suppress
from functools import cache, cached_property, partial

from testguard.adapters.registry import runner_for
from testguard.ecosystems.python.harness.config import module_files
from testguard.ecosystems.python.harness.unittest.commands import CALLS, Selection, arguments_at, selection_of
from testguard.ecosystems.python.harness.wrappers import wrapped_commands
from testguard.harness.scripts import steps
from testguard.model.finding import GateError
from testguard.model.paths import ancestors, folder_of, is_within, join, name_of
from testguard.model.plan import Suite
from testguard.model.regex import Regex
from testguard.model.source import MAX_SOURCE_BYTES, Tree, text_of
from testguard.source.commands import MAKEFILES, commands_of, make_goals, make_lines, scripts_of, shell_lines

RUNNER_PART = "Runner|Result|Suite|Loader|Command"
"""Part of the name of a class that takes part in running the tests."""
_WRAPPERS = {"tox": ("tox.ini", "tox.toml", "pyproject.toml", "setup.cfg"), "nox": ("noxfile.py",)}
LAUNCHERS = ("manage.py", "runtests.py", "run_tests.py", "runtest.py")
_TEST_COMMAND = "/management/commands/test.py"
_NAMED_SETTINGS = Regex(r"(?:DJANGO_SETTINGS_MODULE|--settings)\W+([\w.]+)")
MAIN_SETTINGS = Regex(r"(?m)^(INSTALLED_APPS|ROOT_URLCONF)\b *(:.*)?=")
_NAMED_RUNNER = Regex(r"""(?:TEST_RUNNER\b[^=\n]*=[\s(]*["']|--testrunner\W+)([\w.]+)\.\w+""")


class Project:
    def __init__(self, suite: Suite, tree: Tree) -> None:
        self.suite, self.tree = suite, tree
        self.text = cache(partial(_text, tree))

    @cached_property
    def selections(self) -> list[Selection]:
        """Each call of the runner that the suite makes. A program of the project's own may pass its options on."""
        calls = [selection_of(line[at:]) for line in self._lines if (at := arguments_at(line)) is not None]
        return calls or [selection_of(self._command)._replace(labels=(), names=frozenset())]

    @cached_property
    def launchers(self) -> frozenset[str]:
        """Python programs that start the runner."""
        own = (path for path in self.modules if name_of(path) in LAUNCHERS)
        return self.started | {path for path in own if folder_of(path) == self.suite.directory}

    @cached_property
    def started(self) -> frozenset[str]:
        """The launchers that the suite's commands name."""
        named = {join(self.suite.directory, re.sub(r"^\{\w+\}/", "", word)) for line in self._lines for word in line}
        return frozenset(
            path for path in named | self._scripts if path in self.tree.paths and name_of(path) in LAUNCHERS
        )

    @cached_property
    def roots(self) -> list[str]:
        """The folders from which dotted names are imported."""
        listed = self.suite.env.get("PYTHONPATH", "").split(":")
        inner = (join(self.suite.directory, folder) for folder in (".", "src", *listed))
        return list(dict.fromkeys([*inner, *sorted(map(folder_of, self.launchers))]))

    @cached_property
    def settings(self) -> frozenset[str]:
        """Django's settings, also those for other machines. An app's `settings.py` of defaults is product."""
        candidates = [path for path in self.modules if "settings" in path]
        main = {path for path in candidates if MAIN_SETTINGS.search(self.text(path))}
        named = {path for name in _NAMED_SETTINGS.findall(self._launch_text) for path in self.files_of(name)}
        homes = set(map(folder_of, main | named))
        packages = {folder for home in homes for folder in ancestors(home) if name_of(folder) == "settings"}
        beside = {path for path in candidates if folder_of(path) in homes and "settings" in name_of(path)}
        inside = {path for path in candidates if any(is_within(path, package) for package in packages)}
        found = sorted(path for path in main | named | beside | inside if not self.has_tests(path))
        for path in found:
            found += [other for other in self._imported(path, r"\*|.*\bTEST_RUNNER\b") if other not in found]
        return frozenset(found)

    @cached_property
    def runners(self) -> frozenset[str]:
        """The modules of a custom test runner, and commands that replace Django's `test`."""
        texts = [self._launch_text, *map(self.text, self.settings)]
        named = {path for text in texts for name in _NAMED_RUNNER.findall(text) for path in self.files_of(name)}
        found = sorted(named | self.commands)
        for path in (*found, *self.launchers):
            found += self._runner_parts(path)
        return frozenset(found)

    @cached_property
    def commands(self) -> frozenset[str]:
        return frozenset(path for path in self.modules if path.endswith(_TEST_COMMAND))

    def _runner_parts(self, path: str) -> list[str]:
        """The modules from which a file imports a runner's base class, or its class for results."""
        files = self._imported(path, rf"(?:\([^)]*|.*)(?:{RUNNER_PART})")
        return [file for file in files if re.search(rf"(?m)^class .*(Test|Discover)({RUNNER_PART})", self.text(file))]

    @cached_property
    def programs(self) -> frozenset[str]:
        """All the project's own code that may choose which tests run."""
        return self.launchers | self.runners | {path for path in self._scripts if path.endswith(".py")}

    def _imported(self, path: str, names: str) -> list[str]:
        """Find the modules from which a file imports names that match a pattern."""
        files = []
        for dots, module in re.findall(rf"(?m)^\s*from (\.*)([\w.]+) import (?:{names})", self.text(path)):
            roots = [join(folder_of(path), *[".."] * (len(dots) - 1))] if dots else self.roots
            files += module_files(module, roots, self.tree)
        return files

    @property
    def uses_django(self) -> bool:
        return self.suite.runner == "django" or bool(self.settings)

    def has_tests(self, path: str) -> bool:
        return bool(re.search(r"(?m)^[ \t]+(async )?def test\w*\(\s*self\b", self.text(path)))

    def files_of(self, module: str) -> list[str]:
        return module_files(module, self.roots, self.tree)

    @cached_property
    def modules(self) -> list[str]:
        return [path for path in self.tree.paths if path.endswith(".py") and is_within(path, self.suite.directory)]

    @cached_property
    def _command(self) -> tuple[str, ...]:
        return self.suite.command or runner_for(self.suite.runner).default_command(self.suite, self.tree)

    @cached_property
    def _scripts(self) -> frozenset[str]:
        return scripts_of(self.suite, self.tree)

    @cached_property
    def _lines(self) -> list[tuple[str, ...]]:
        """The suite's commands, and those that they run through shell scripts, make, tox or nox."""
        commands = [tuple(command) for command in (self._command, *commands_of(self.suite))]
        used = {name_of(word) for command in commands for word in command}
        lines = [word for command in commands for word in command if " " in word]  # As in `sh -c "..."`.
        for path in sorted(self._scripts):
            if name_of(path) in MAKEFILES:
                lines += make_lines(self.text(path), make_goals(self.text(path), used))
            elif not path.endswith(".py"):
                lines += shell_lines(self.text(path))
        for path in (join(self.suite.directory, name) for tool in used for name in _WRAPPERS.get(tool, ())):
            with suppress(GateError):  # The comparison reports a file that cannot be read.
                lines += wrapped_commands(self.tree, path, CALLS) if path in self.tree.paths else ()
        return list(dict.fromkeys([*commands, *steps(lines)]))

    @cached_property
    def _launch_text(self) -> str:
        variables = (f"{name}={value}" for name, value in self.suite.env.items())
        return "\n".join([*variables, *map(" ".join, self._lines), *map(self.text, sorted(self.launchers))])


def _text(tree: Tree, path: str) -> str:
    return (text_of(tree, path) or "") if path in tree.paths and tree.size(path) <= MAX_SOURCE_BYTES else ""
