"""tox, nox and make, where they call the runner. Each is read into command lines, and those are compared."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from testguard.adapters.harness import SuiteDiff
from testguard.adapters.parsing import syntax_of
from testguard.ecosystems.python.harness.options import runs_as_strictly
from testguard.ecosystems.python.manifests import REQUIREMENTS
from testguard.ecosystems.python.nodes import arguments_of
from testguard.ecosystems.python.pytest_config import CONFIG_NAMES, PYTEST
from testguard.harness.scripts import Step, changed_scripts, differences, report_steps, steps
from testguard.harness.settings import Site
from testguard.model.observations import HarnessEdit
from testguard.model.paths import name_of
from testguard.model.regex import Regex
from testguard.model.source import Tree
from testguard.source.commands import MAKEFILES, commands_of, make_rules, shell_lines
from testguard.source.config_files import Table, listed, read_ini, read_text, read_toml, table
from testguard.source.nodes import child_text, descendants, normalised, string_value

_TOOLS = {"tox.ini": "tox", "tox.toml": "tox", "pyproject.toml": "tox", "setup.cfg": "tox", "noxfile.py": "nox"}
_TOX_EXCUSES = ("ignore_errors", "ignore_outcome")
_TOX_SWITCHES = (*_TOX_EXCUSES, "platform", "changedir", "change_dir", "setenv", "set_env")
_RISKY_VARIABLE = Regex(r"PYTEST_|PYTHON(OPTIMIZE|PATH|WARNINGS|STARTUP)")


class Calls(NamedTuple):
    """How the calls of one runner are found and compared."""

    arguments_at: Callable[[Sequence[str]], int | None]
    """Where the runner's own arguments start in a command line, if it is called."""
    runs_as_strictly: Callable[[Sequence[str], Sequence[str]], bool]
    variables: Regex[str] = _RISKY_VARIABLE
    """The variables that alter how Python or the runner works."""

    def are_in(self, step: Step) -> bool:
        return self.arguments_at(step) is not None and "install" not in step

    def as_strict(self, old: Step, new: Step) -> bool:
        if not (self.are_in(old) and self.are_in(new)):
            return False
        (old_hazards, old_arguments), (new_hazards, new_arguments) = self._split(old), self._split(new)
        return new_hazards <= old_hazards and self.runs_as_strictly(old_arguments, new_arguments)

    def _split(self, step: Step) -> tuple[set[str], list[str]]:
        """Part a call into what around it could swallow its status, and the runner's own arguments."""
        at = self.arguments_at(step)
        hazards = {word for word in step[:at] if self.variables.match(word) or re.fullmatch(r"-O+|echo|true|:|!", word)}
        hazards |= {word for word in step if re.search(r"[|;&]", word)} | ({"-"} if step[0].startswith("-") else set())
        # The caller's arguments stand for their default. That may be several words, so they are joined for a moment.
        arguments = re.sub(r"\{posargs:?([^}]*)\}|\{?\*?(session\.)?posargs\}?", r"\1", "\0".join(step[at:]))
        return hazards, [word for word in arguments.split("\0") if word]


def _after_pytest(step: Sequence[str]) -> int | None:
    """To make and tox, a `-` before a command means that its failure is ignored."""
    return next((index + 1 for index, word in enumerate(step) if PYTEST.fullmatch(word.lstrip("-"))), None)


_PYTEST_CALLS = Calls(_after_pytest, runs_as_strictly)


def changed_wrappers(change: SuiteDiff, calls: Calls = _PYTEST_CALLS) -> Iterator[HarnessEdit]:
    used = {name_of(word) for argv in commands_of(change.suite) for word in argv}
    for path in change.harness_paths(lambda path: name_of(path) in _TOOLS or name_of(path) in MAKEFILES):
        tool = _TOOLS.get(name_of(path), "make")
        if tool == "make" and not used.isdisjoint(("make", "just")):
            continue  # It is one of the command's scripts.
        # A command may move to another file of the same tool.
        siblings = [other for other in change.harness_paths() if _TOOLS.get(name_of(other), other) in (tool, path)]
        old = steps(wrapped_commands(change.diff.base, path, calls))
        new = steps(line for other in siblings for line in wrapped_commands(change.diff.head, other, calls))
        lost, gained = differences(old, new, calls.as_strict)
        if tool not in used:
            lost, gained = _laxer_calls(old, lost, gained, calls)
        elif not set(gained) & set(steps(wrapped_commands(change.diff.head, path, calls))):
            gained = []  # They are reported at the file that has them.
        yield from report_steps(Site(change.diff, path), f"how {tool} runs the tests", lost, gained)


def _laxer_calls(old: list[Step], lost: list[Step], gained: list[Step], calls: Calls) -> tuple[list[Step], list[Step]]:
    """In a wrapper that the suite does not use, a test run may come or go, but not give way to a laxer one."""
    excuses = [step for step in gained if step[0] in _TOX_EXCUSES and any(map(calls.are_in, old))]
    lost, gained = list(filter(calls.are_in, lost)), list(filter(calls.are_in, gained))
    return (lost, excuses + gained) if lost and gained else ([], excuses)


def changed_test_scripts(
    change: SuiteDiff, calls: Calls = _PYTEST_CALLS, own: Sequence[str] = ()
) -> Iterator[HarnessEdit]:
    """`own` names the scripts that another of the runner's checks understands."""
    understood = (*CONFIG_NAMES, *_TOOLS, ".coveragerc", "setup.py", *own)
    return changed_scripts(
        change, calls.as_strict, lambda path: name_of(path) in understood or REQUIREMENTS.search(path)
    )


def wrapped_commands(tree: Tree, path: str, calls: Calls) -> list[str]:
    name = name_of(path)
    if name in MAKEFILES:
        return [line for recipe in make_rules(read_text(tree, path))[0].values() for line in recipe[1:]]
    if name == "noxfile.py":
        return list(_nox_commands(tree, path, calls))
    if not path.endswith(".toml"):
        environments = [keys for section, keys in read_ini(tree, path).items() if section.startswith("testenv")]
    else:
        document = read_toml(tree, path)
        tox = table(document, "tool", "tox") if name == "pyproject.toml" else document
        environments = [table(tox, "env_run_base"), *map(table, table(tox, "env").values())]
    return [line for index, keys in enumerate(environments) for line in _tox_commands(keys, calls, is_base=index == 0)]


def _tox_commands(environment: Table, calls: Calls, *, is_base: bool) -> list[str]:
    commands = [line for key, value in environment.items() if key.startswith("commands") for line in _tox_lines(value)]
    if not is_base and not any(map(calls.are_in, steps(commands))):
        return []  # An environment for linting or for the docs.
    switches = [f"{key} {line}" for key in _TOX_SWITCHES for line in _tox_lines(environment.get(key))]
    # Of the variables that are set, only those count that alter how Python or the runner works.
    harmless = [line for line in switches if line.lower().endswith(" false") or line.startswith("set")]
    return commands + [line for line in switches if line not in harmless or calls.variables.search(line)]


def _tox_lines(value: object) -> list[str]:
    if isinstance(value, str):
        return shell_lines(value)
    if isinstance(value, dict):
        return [f"{key}={item}" for key, item in value.items()]
    return [" ".join(map(_tox_word, listed(command))) for command in listed(value)]


def _tox_word(word: object) -> str:
    if isinstance(word, dict):
        return " ".join(map(str, listed(word.get("default"))))
    return f"'{word}'" if " " in str(word) else str(word)


def _nox_commands(tree: Tree, path: str, calls: Calls) -> Iterator[str]:
    """What can leave a session early or catch its failure counts as one of its commands."""
    for function in descendants(syntax_of(tree, path), "function_definition"):
        lines = []
        for node in descendants(function, "call", "return_statement", "except_clause"):
            if node.type != "call" or child_text(node, "function").endswith(".skip"):
                lines.append(normalised(node))
            elif child_text(node, "function").endswith(".run"):
                lines.append(" ".join(map(_nox_word, arguments_of(node))))
        if any(map(calls.are_in, steps(lines))):
            yield from lines


def _nox_word(argument: Node) -> str:
    return _tox_word(string_value(argument) if argument.type == "string" else normalised(argument).replace(" ", ""))
