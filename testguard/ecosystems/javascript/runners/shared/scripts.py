"""Finds a runner's command in the scripts of a `package.json`.

The runner is started directly and not by `npm test`, which may also lint, and passes options only to its last step.
"""

import fnmatch
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile

from testguard.ecosystems.javascript.manifest import MANAGERS
from testguard.ecosystems.javascript.runners.shared.thresholds import COVERAGE_TOOLS
from testguard.model.paths import name_of

OPTIONS = r"(-\S+ ([^-\s]\S* )?)*"
"""A pattern for the options at the start of a command line, with their values."""

_MOST_STEPS = 200
# Words keep their quotes, which `shlex` cannot do: `test/*.js` needs a shell, and `"test/*.js"` is the runner's glob.
_TOKEN = re.compile(r"""&&|\|\||\d?>[>&]?|[;|&\n<()]|(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s;|&<>()"'\\])+""")
_SEPARATORS = {"&&", "||", ";", "|", "&", "\n", "(", ")"}
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_EXPANDS = re.compile(r"""(?:"(?:\\.|[^"\\$`])*"|'[^']*'|\\.|[^"'\\$`*?])*+[$`*?"]""")
_RUNS_SCRIPTS = {"run-s", "run-p", "npm-run-all", "npm-run-all2", "concurrently"}
_ONLY_LAUNCHES = {"cross-env", "env", "npx", "pnpx", "bunx", "exec", *MANAGERS}
_GOES_ELSEWHERE = {"run", "--filter", "-F", "workspace", "workspaces", "-C", "--dir"}
_IN_EVERY_PACKAGE = ("-r", "--recursive")
# After one of these, a runner's name is that of a folder, a reporter or a style of writing tests.
_OTHER_RUNNERS = re.compile(r"(ava|tap|tape|uvu|jasmine|karma|wdio|cypress|testem|(bun|deno) test) ")
# Their arguments are only names, as in `rm -r build` and `echo use jest`.
_ONLY_NAMES = {"echo", "rm", "rimraf", "mkdir", "cp", "cd", "eslint", "prettier"}
_BUILDS = re.compile(
    r"\b(build|compile|bundle|transpile|prepare|gen|generate|codegen|sync|make|tsc|babel|swc|rollup|webpack|tsup"
    r"|tsdown|esbuild|unbuild|rescript)\b"
)
_ONLY_CHECKS = re.compile(r"--noEmit|\b(\w*lint|prettier|typecheck|types|check|test)\b")


@dataclass(frozen=True)
class Call:
    """One start of the runner."""

    program: tuple[str, ...]
    arguments: tuple[str, ...]
    """Like `program`, as the shell would see them: still quoted."""
    env: Mapping[str, str] = field(default_factory=dict)
    builds: tuple[str, ...] = ()
    """Earlier steps that make what the tests import. Without them the tests would meet stale output."""

    def command(self) -> tuple[str, ...]:
        """A shell is used only where one is needed. Its `"$@"` hands the added options to the runner."""
        words = (*self.program, *self.arguments)
        if self.builds or any(map(_EXPANDS.match, words)):
            return ("sh", "-c", " && ".join((*self.builds, " ".join((*words, '"$@"')))), "sh")
        return tuple(map(unquoted, words))


def unquoted(word: str) -> str:
    return "".join(shlex.split(word))


def builds_in(scripts: Mapping[str, str], name: str, program: re.Pattern[str]) -> tuple[str, ...]:
    """Return the steps of a script that build something."""
    steps = islice(_steps(scripts, name, (), (), program), _MOST_STEPS)
    return tuple(" ".join(words) for words in steps if _builds(words))


def calls_in(scripts: Mapping[str, str], name: str, program: re.Pattern[str]) -> list[Call]:
    """Follow one script through those that it runs. `program` matches the start of the runner's command."""
    calls = []
    builds: list[str] = []
    for words in islice(_steps(scripts, name, (), (), program), _MOST_STEPS):
        if (span := _runner_at(words, program)) is not None:
            calls.append(_call(words, *span, tuple(builds)))
        elif _builds(words):
            builds.append(" ".join(words))
    return calls


def _builds(words: Sequence[str]) -> bool:
    step = " ".join(words)
    return words[0] not in _ONLY_NAMES and bool(_BUILDS.search(step)) and not _ONLY_CHECKS.search(step)


def _steps(
    scripts: Mapping[str, str], name: str, added: Sequence[str], within: tuple[str, ...], program: re.Pattern[str]
) -> Iterator[list[str]]:
    """Yield simple commands in order. A script that is run for anything but tests stays one step."""
    if name in within or name not in scripts:
        return
    yield from _steps(scripts, f"pre{name}", (), (*within, name), program)
    commands = _simple_commands(scripts[name])
    for words in commands:
        words = [*words, *added] if words is commands[-1] else words
        words = _unmeasured(words, scripts)
        env = list(takewhile(_sets_variables, words))
        references = _references(words[len(env) :], scripts)
        if not references:
            yield words
        for other, arguments in references:
            if _reaches(scripts, other, program):
                yield from ([*env, *step] for step in _steps(scripts, other, arguments, (*within, name), program))
            else:
                yield [*env, "npm", "run", shlex.quote(other), *(["--", *arguments] if arguments else [])]


def _unmeasured(words: list[str], scripts: Mapping[str, str]) -> list[str]:
    """See through `c8 npm run unit`. The tests of that script are still to run, if without coverage."""
    tails = (words[at:] for at, word in enumerate(words) if word in MANAGERS and words[0] in COVERAGE_TOOLS)
    return next((tail for tail in tails if _references(tail, scripts)), words)


def _sets_variables(word: str) -> bool:
    return word == "cross-env" or bool(_ASSIGNMENT.fullmatch(word))


def _reaches(scripts: Mapping[str, str], name: str, program: re.Pattern[str]) -> bool:
    names = [name]
    for each in names:
        for words in _simple_commands(scripts[each]):
            if _runner_at(words, program) is not None and not _references(words, scripts):
                return True
            rest = [word for word in _unmeasured(words, scripts) if not _sets_variables(word)]
            names += [other for other, _ in _references(rest, scripts) if other not in names]
    return False


def _simple_commands(script: str) -> list[list[str]]:
    commands: list[list[str]] = [[]]
    tokens = iter(_TOKEN.findall(script))
    for token in tokens:
        if token in _SEPARATORS:
            commands.append([])
        elif re.fullmatch(r"\d?>[>&]?|<", token):
            next(tokens, None)  # The file of a redirection is no argument.
        else:
            commands[-1].append(token)
    return [words for words in commands if words]


def _references(words: Sequence[str], scripts: Mapping[str, str]) -> list[tuple[str, Sequence[str]]]:
    """Return the scripts of this package that a command runs, each with the arguments that it adds."""
    first, *rest = words or [""]
    if first in _RUNS_SCRIPTS:
        patterns = [re.sub(r"^(npm|pnpm|yarn)(:| run | )", "", unquoted(word)) for word in rest]
        return [(name, ()) for pattern in patterns for name in fnmatch.filter(scripts, pattern)]
    if first not in (*MANAGERS, "node"):
        return []
    if first == "bun" and rest[:1] == ["test"]:  # That is Bun's own runner, whatever the scripts are called.
        return []
    while rest and rest[0] in ("run", "run-script", "--run", "-s", "--silent", "--if-present"):
        rest.pop(0)
    if not rest or unquoted(rest[0]) not in scripts:
        return []
    name, *arguments = rest
    if first == "npm":  # It keeps for itself all that comes before `--`, and that can name another package.
        own = list(takewhile(lambda word: word != "--", arguments))
        if any(word.startswith(("-w", "--workspace", "--prefix")) for word in own):
            return []
        arguments = arguments[len(own) :]
    return [(unquoted(name), [word for word in arguments if word != "--"])]


def _runner_at(words: Sequence[str], program: re.Pattern[str]) -> tuple[int, int] | None:
    """Return where the runner's name starts and where its arguments do."""
    if words[0] in (*_ONLY_NAMES, "tsc"):
        return None
    for at, word in enumerate(words):
        if word in _GOES_ELSEWHERE:  # As in `pnpm -r exec vitest`: that is a run of the other packages.
            return None
        if word in _IN_EVERY_PACKAGE and not set(MANAGERS).isdisjoint(words[:at]):
            return None
        line = " ".join((name_of(unquoted(word)), *words[at + 1 :], ""))
        if _OTHER_RUNNERS.match(line):
            return None
        is_program = "/" not in word or "node_modules/" in word or "bin/" in word
        if is_program and (found := program.match(line)) and not _ASSIGNMENT.fullmatch(word):
            return at, at + len(found[0].split())
    return None


def _call(words: Sequence[str], start: int, end: int, builds: tuple[str, ...]) -> Call:
    """Drop launchers, but keep a wrapper such as `dotenv`. A variable that must be expanded stays with the shell."""
    env = {}
    computed = []
    before = list(words[:start])
    while before and (before[0] in _ONLY_LAUNCHES or before[0].startswith("-") or _ASSIGNMENT.fullmatch(before[0])):
        word = before.pop(0)
        if assignment := _ASSIGNMENT.fullmatch(word):
            if _EXPANDS.match(word):
                computed.append(word)
            else:
                env[assignment[1]] = unquoted(assignment[2])
    return Call((*computed, *before, *words[start:end]), tuple(words[end:]), env, builds)
