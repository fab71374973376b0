"""Which of the repository's scripts a command runs.

A change to one of them can switch the tests off, so commands are followed through shell scripts, Makefiles and
package scripts. Nothing is run or expanded: the answer errs towards naming a script.
"""

import io
import re
import shlex
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from testguard.model.finding import GateError
from testguard.model.paths import folder_of, join, name_of
from testguard.model.plan import Suite
from testguard.model.regex import Regex
from testguard.model.source import Tree
from testguard.source.config_files import read_json, read_text, table

MAKEFILES = ("GNUmakefile", "makefile", "Makefile", "justfile", "Justfile", ".justfile")
_TASK_FILES = {
    "make": MAKEFILES[:3],
    "just": MAKEFILES[3:],
    "task": ("Taskfile.yml", "Taskfile.yaml"),
    "rake": ("Rakefile",),
    "invoke": ("tasks.py",),
}
_INTERPRETER = Regex(r"(ba|z|da)?sh|python[\d.]*|node|tsx|ts-node|bun|deno|ruby|perl|php|lua|pwsh|source|\.|run")
_CONFIG_OPTIONS = {"-c", "--config", "--config-file", "-f", "--file", "--rcfile", "--cov-config", "--settings"}
_LOADING_OPTIONS = {"--require", "--import", "--loader", "--test-reporter", "--init-script"}
_PREFIXES = {"exec", "env", "time", "then", "do", "else", "if", "xvfb-run", "cross-env"}
_PACKAGE_MANAGERS = {"npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all", "concurrently", "turbo"}
_BEARS_ON_EVERY_GOAL = (".IGNORE", ".ONESHELL", "SHELL", ".SHELLFLAGS", "MAKEFLAGS", ".DEFAULT_GOAL", "")
_MAKE_VARIABLE = Regex(r"(?:\$[({]|\{\{ ?)([\w.-]+)")
_NOT_BLANK = Regex(r"[^ \t\r\n]")
_LONG_LINE = 20_000
_SEPARATORS = ("&&", "||", "|", "|&", ";", ";;")


def words(line: str) -> list[str]:
    """A list of options. Where a quote is never closed, the words keep their quotes, and none is lost."""
    try:
        return shlex.split(line, comments=True)
    except ValueError:
        return line.split()


def split_commands(line: str, separators: Collection[str]) -> list[str]:
    """Cut a line at these operators, where they are not quoted. Each command stays as it was written.

    Only a comment is dropped: what follows a quote that is never closed stays in the last command.
    """
    stream = io.StringIO(f"{line} ")  # The lexer reads one character past each token, and so past the last too.
    lexer = shlex.shlex(stream, posix=True, punctuation_chars="&|;")
    lexer.whitespace_split, lexer.commenters = True, ""  # To shlex, the `#` of `$#` would start a comment.
    commands, start, end = [], 0, len(line)
    with suppress(ValueError):
        while ahead := _NOT_BLANK.search(line, stream.tell() - 1):
            at = ahead.start()
            if line[at] == "#":
                # In `${name:- #} && exit 0`, and after a line break, a command follows what looks like a comment.
                end = end if any(mark in line[at:] for mark in ("\n", *separators)) else at
                break
            token = lexer.get_token() or ""
            # A token has lost its quotes, so only the line tells `&&` from `'&&'`.
            if token in separators and line.startswith(token, at):
                commands.append(line[start:at])
                start = at + len(token)
    commands.append(line[start:end])
    return [command.strip() for command in commands if command.strip()]


def shell_lines(script: str) -> list[str]:
    """The logical lines of a script, without comments or layout."""
    lines = (" ".join(line.split()) for line in script.replace("\\\n", " ").splitlines())
    return [line for line in lines if line and (not line.startswith("#") or line.startswith("#!"))]


def is_shell(path: str) -> bool:
    return path.endswith((".sh", ".bash")) or "." not in name_of(path)


def commands_of(suite: Suite) -> list[Sequence[str]]:
    """The commands that drive the tests. Services are left out: they are what is being tested."""
    variants = [suite, *map(suite.in_environment, suite.environments)]
    return [argv for each in variants for argv in (each.command, each.console, each.client, *each.setup) if argv]


def scripts_of(suite: Suite, tree: Tree) -> frozenset[str]:
    """Find the scripts and config files that the suite's commands name, through shell scripts and tasks."""
    found: set[str] = set()
    pending = commands_of(suite)
    with suppress(GateError):  # The comparison reports a file that cannot be read.
        scripts = table(read_json(tree, join(suite.directory, "package.json")), "scripts")
        pending += _simple_commands(str(scripts[name]) for name in reached_scripts(scripts, pending))
    named = {word for argv in pending for word in argv}
    while pending:
        for name in _named_files(pending.pop()):
            # A script finds its neighbours through a variable or `dirname`, which only running it would expand.
            tail = re.sub(r"^.*(\$\w+|[)}])/", "", name)
            folders = {suite.directory, *(map(folder_of, found) if tail != name else ())}
            for path in {join(folder, tail) for folder in folders} - found:
                if path in tree.paths:
                    found.add(path)
                    pending += _simple_commands(_lines_run(tree, path, named))
    return frozenset(found)


def reached_scripts(scripts: dict[str, object], commands: Iterable[Sequence[str]]) -> set[str]:
    """Name the scripts of a `package.json` that these commands run, with their `pre` and `post` scripts."""
    reached: set[str] = set()
    pending = list(commands)
    while pending:
        argv = pending.pop()
        if _PACKAGE_MANAGERS.isdisjoint(map(name_of, argv)):
            continue
        # Any word may be a script's name. Some task runners also take `test:*` and `npm:test`.
        patterns = [re.escape(word.removeprefix("npm:")).replace(r"\*", ".*") for word in argv]
        called = re.compile(f"(pre|post)?({'|'.join(patterns)})")
        for name in scripts.keys() - reached:
            if called.fullmatch(name):
                reached.add(name)
                pending += _simple_commands([str(scripts[name])])
    return reached


def make_rules(source: str) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """Read a Makefile or justfile into its rules (prerequisites, then recipe) and its variables."""
    rules: dict[str, list[str]] = {}
    variables: dict[str, list[str]] = {}
    targets: list[str] = []
    for line in source.replace("\\\n", " ").splitlines():
        plain = " ".join(line.split())
        if not plain or plain.startswith("#"):
            continue
        if line[0] in " \t" and targets:
            for target in targets:
                rules[target].append(plain.removeprefix("@"))
        elif found := re.match(r"(export |override )?([\w.-]+) ?[:?+!]*= ?(.*)", plain):
            variables.setdefault(found[2], []).append(plain)
        elif found := re.match(r"@?([^:]+)::? ?([^#]*)", plain):
            targets = found[1].split()
            for target in targets:
                rules.setdefault(target, []).append(f"{target}: {found[2]}".strip())
        else:
            variables.setdefault("", []).append(plain)  # A directive, such as `include` or `ifdef`.
    return rules, variables


def make_lines(source: str, goals: Iterable[str]) -> list[str]:
    """The lines of a Makefile that take part in making these goals."""
    rules, variables = make_rules(source)
    exported = [name for name, lines in variables.items() if lines[0].startswith("export ")]
    pending, seen, lines = [*sorted(goals), *_BEARS_ON_EVERY_GOAL, *exported], set(), []
    while pending:
        name = pending.pop(0)
        if name not in seen:
            seen.add(name)
            own = [*rules.get(name, ()), *variables.get(name, ())]
            lines += own
            for line in own:
                pending += _MAKE_VARIABLE.findall(line)
                # Prerequisites, and the arguments of a nested call, are goals too.
                if line.startswith(f"{name}:") or re.search(r"\b(make|MAKE|just)\b", line):
                    pending += line.split()
    return lines


def make_goals(source: str, named: Iterable[str]) -> set[str]:
    """The targets among a command's words, or else the default one."""
    targets = [target for target in make_rules(source)[0] if not target.startswith(".")]
    return set(targets).intersection(named) or set(targets[:1])


def _lines_run(tree: Tree, path: str, named: set[str]) -> list[str]:
    with suppress(GateError):
        if name_of(path) in MAKEFILES:
            source = read_text(tree, path)
            return make_lines(source, make_goals(source, named))
        if is_shell(path):
            return shell_lines(read_text(tree, path))
    return []


def _simple_commands(lines: Iterable[str]) -> Iterator[Sequence[str]]:
    """Whatever these lines may run. A command too many costs little; one too few hides a script."""
    # shlex takes quadratic time over a long word, such as a program that is written into the script.
    pieces = (piece for line in lines for piece in (re.split("[;&|]", line) if len(line) > _LONG_LINE else [line]))
    for command in (command for piece in pieces for command in split_commands(piece, _SEPARATORS)):
        try:
            argv = shlex.split(command, comments=True)
        except ValueError:  # A string over several lines, or quoting that only bash knows.
            yield from _simple_commands([re.sub(r"""['"\\]""", "", command)])
        else:
            yield argv
            # Quoted text can run too, as in "$(cd web && ./test.sh)".
            yield from _simple_commands(word for word in argv if word != command and re.search(r"&&|[|;]", word))


def _named_files(argv: Sequence[str]) -> Iterator[str]:
    """The program, what an interpreter or an option is given to load, and the files that a task runner reads."""
    argv = [part for word in argv for part in (word.split("=", 1) if word.startswith("--") else [word])]
    yield from [word for word in argv if word not in _PREFIXES and not re.match(r"\w+=", word)][:1]
    interpreted = False  # Whether only options stand between an interpreter and this word.
    for word, following in pairwise([*argv, ""]):
        yield from _TASK_FILES.get(name_of(word), ())
        if interpreted and word == "-m":
            yield from (following.replace(".", "/") + suffix for suffix in (".py", "/__main__.py"))
        elif interpreted and word == "-c":
            yield from (name for inner in _simple_commands([following]) for name in _named_files(inner))
        elif word in _CONFIG_OPTIONS or word in _LOADING_OPTIONS:
            yield following
        elif interpreted and not word.startswith("-"):
            yield word
        interpreted = bool(_INTERPRETER.fullmatch(name_of(word))) or (interpreted and word.startswith("-"))
