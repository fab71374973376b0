"""The options of Mocha and Node. Their command lines and Mocha's config files all say the same things."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from testguard.harness.scripts import steps
from testguard.model.paths import join, name_of
from testguard.model.plan import Suite
from testguard.model.regex import Regex
from testguard.model.source import Tree
from testguard.source.commands import reached_scripts
from testguard.source.config_files import Table, listed, read_json, table

SPEC = "spec"
"""The key of the files, folders and globs that hold the tests."""
LAUNCHER = "(launcher)"
SHELL_CODE = "(shell code)"
SETUP_OPTIONS = ("require", "file", "import", "loader", "experimental-loader", "test-global-setup")

_LOADING = f"{' '.join(SETUP_OPTIONS)} env-file env-file-if-exists conditions"
_LISTS = f"{SPEC} {_LOADING} extension global ignore reporter-option test-reporter"
_SHELL_SIGN = Regex(r"[|;&<>]")


class _Grammar(NamedTuple):
    program: Regex[str]
    with_value: str
    """The options that take the next word."""
    aliases: dict[str, str]


_MOCHA_ALIASES = (
    "A=async-only b=bail c=color colors=color C=no-color f=fgrep g=grep i=invert j=jobs n=node-option p=parallel"
    " O=reporter-option reporter-options=reporter-option r=require R=reporter s=slow S=sort t=timeout timeouts=timeout"
    f" u=ui w=watch exclude=ignore globals=global _={SPEC}"
)
_GRAMMARS = {
    "mocha": _Grammar(
        Regex(r"(_|ts-)?mocha(\.js)?"),
        f"{_LISTS} node-option watch-files watch-ignore retries jobs config fgrep grep package reporter ui slow"
        " timeout",
        dict(re.findall(r"(\S+)=(\S+)", _MOCHA_ALIASES)),
    ),
    "node": _Grammar(
        Regex("node|tsx|borp"),
        f"{_LOADING} tsconfig disable-warning test-reporter test-reporter-destination test-name-pattern"
        " test-skip-pattern test-concurrency test-timeout test-shard test-isolation"
        " test-coverage-include test-coverage-exclude test-rerun-failures",
        {"r": "require", "C": "conditions"},
    ),
}


def takes_options(runner: str) -> bool:
    return runner in _GRAMMARS


def options_in(runner: str, step: Sequence[str]) -> Table | None:
    """Read one command, unless it does not start the runner."""
    grammar = _GRAMMARS.get(runner)
    at = next((at for at, word in enumerate(step) if grammar and grammar.program.fullmatch(name_of(word))), None)
    if grammar is None or at is None or (runner == "node" and "--test" not in step and name_of(step[at]) != "borp"):
        return None
    end = next((end for end in range(at, len(step)) if _SHELL_SIGN.search(step[end])), len(step))
    entries: list[tuple[str, object]] = [(LAUNCHER, [*step[:at], name_of(step[at])]), (SHELL_CODE, list(step[end:]))]
    words = iter(word for word in step[at + 1 : end] if word not in ("{args}", "$@", "--"))
    for word in words:
        name, has_value, value = word.lstrip("-").partition("=")
        name = grammar.aliases.get(name, name)
        if not word.startswith("-"):
            entries.append((SPEC, word))
        elif has_value or name in grammar.with_value.split():
            entries.append((name, value if has_value else next(words, "")))
        else:
            entries.append((name.removeprefix("no-"), not name.startswith("no-")))
    return combined(runner, entries)


def combined(runner: str, entries: Iterable[tuple[str, object]]) -> Table:
    """Give each option its one name. Lists add up, and of any other option the last counts."""
    options: Table = {}
    for key, value in entries:
        name = re.sub(r"(?<=[a-z])[A-Z]", lambda letter: f"-{letter[0].lower()}", str(key))
        name = _GRAMMARS[runner].aliases.get(name, name)
        if name == "node-option":
            parts = (str(entry).partition("=") for entry in listed(value))
            handed_on = [(option, given or True) for option, _, given in parts]
            options = combined(runner, [*options.items(), *handed_on])
        else:
            options[name] = [*listed(options.get(name)), *listed(value)] if name in _LISTS.split() else value
    return options


def command_options(suite: Suite, tree: Tree) -> Table:
    """What the suite's command gives the runner, itself or through scripts.

    Setup files count even where only `npm test` names them, since a derived command follows that script once merged.
    """
    if not takes_options(suite.runner):
        return {}
    scripts = table(read_json(tree, join(suite.directory, "package.json")), "scripts")

    def entries(argv: Sequence[str]) -> list[tuple[str, object]]:
        own = steps(argv[2:3]) if tuple(argv[:2]) == ("sh", "-c") else [tuple(argv)]
        reached = steps(str(scripts[name]) for name in sorted(reached_scripts(scripts, [argv])))
        return [entry for step in (*reached, *own) for entry in (options_in(suite.runner, step) or {}).items()]

    setup = [(name, value) for name, value in entries(("npm", "test")) if name in SETUP_OPTIONS]
    return combined(suite.runner, [*setup, *entries(suite.command or ())])
