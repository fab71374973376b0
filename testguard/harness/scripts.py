"""Changes to the scripts that run the tests.

A script is compared as a list of steps. Layout, launchers and display options are no part of a step, so that tidying
up raises no alarm. Any other difference counts, unless the ecosystem knows the new step to be as strict.
"""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence

from testguard.adapters.harness import SuiteDiff
from testguard.adapters.parsing import syntax_of
from testguard.adapters.registry import language_of
from testguard.harness.settings import Site
from testguard.model.observations import HarnessEdit
from testguard.model.paths import name_of
from testguard.model.regex import Regex
from testguard.model.source import Tree
from testguard.source.commands import (
    MAKEFILES,
    commands_of,
    make_goals,
    make_lines,
    scripts_of,
    shell_lines,
    split_commands,
)
from testguard.source.config_files import read_text
from testguard.source.nodes import normalised

Step = tuple[str, ...]
AsStrict = Callable[[Step, Step], bool]
"""Whether the second step fails wherever the first did."""

_LAUNCHER = Regex(
    r"^(exec |cross-env |npx |bunx |(pnpm|npm|yarn) exec |(poetry|pdm|pipenv|hatch) run |uv run (--[\w=-]+ )*)+"
)
_COSMETIC = Regex(
    r"-v+|-q+|(NO|FORCE)_COLOR=\w*|--(verbose|quiet|silent|(no-)?colou?rs?(=\w+)?"
    r"|coverage\.(reporter|provider)=[^\s|;&]+|run|ci|runInBand"
    r"|(max-?[wW]orkers|workers|jobs)=[^\s|;&]+|reporters?=[a-z-]+|no-?[cC]ache|locked|frozen|offline|no-fail-fast"
    r"|batch-mode|no-transfer-progress|no-daemon|stacktrace|forbid-only|typecheck|detectOpenHandles|logHeapUsage)"
)
# Programs that only print or check, as long as they are not told to write.
_BYSTANDER = Regex(
    r"@?(echo|printf|mkdir|true|date|pwd|ls|eslint|prettier|tsc|vue-tsc|biome|oxlint|oxfmt|xo|standard|tsd|publint|knip"
    r"|ruff|mypy|pyright|flake8|black|isort|pylint|shellcheck|cargo (fmt|clippy)|go vet|set -[euxo]+|\.PHONY:)( .*)?"
)
_DOES_MORE = Regex(r"[>|;`]|\$\(|&&|(^| )&( |$)")
_OPTION_WITH_VALUE = Regex(r"(--(reporters?|max-?[wW]orkers|workers|jobs)) ")


class _Unsplit(tuple[str, ...]):
    """A step whose quoting could not be followed. It may do anything, whichever program it starts with."""

    __slots__ = ()


def steps(lines: Iterable[str]) -> list[Step]:
    """Split command lines into what they run, without launchers or options that only affect the display.

    Only `&&` parts steps. Other operators can swallow an exit status, so they stay in the step as words.
    """
    found: list[Step] = []
    for line in lines:
        # A `#!` line is no comment: it picks the shell, and can make it stop at the first failure.
        found += [(line,)] if line.startswith("#") else map(_step, split_commands(line, ["&&"]))
    return [step for step in found if step]


def _step(command: str) -> Step:
    command = _OPTION_WITH_VALUE.sub(r"\1=", _LAUNCHER.sub("", command))
    try:
        words = shlex.split(command)
    except ValueError:
        return _Unsplit(command.split())
    # The runner may be in a quoted command line, as in `sh -c "build && test"`.
    parts = (part for word in words for part in (word.split() if "&&" in word else [word]))
    return tuple(part for part in parts if not _COSMETIC.fullmatch(part))


def differences(old: Sequence[Step], new: Sequence[Step], as_strict: AsStrict) -> tuple[list[Step], list[Step]]:
    """Return the steps that have no successor as strict as they were, and the new ones that could matter."""
    lost = [step for step in old if step not in new and not any(as_strict(step, other) for other in new)]
    gained = [step for step in new if step not in old and not any(as_strict(other, step) for other in old)]
    # A new `set -e` is harmless, but without an old one the script carries on after a failure.
    lost = [step for step in lost if not _is_bystander(step) or step[0] == "set"]
    return lost, [step for step in gained if not _is_bystander(step)]


def report_steps(site: Site, what: str, lost: Sequence[Step], gained: Sequence[Step]) -> Iterator[HarnessEdit]:
    if lost or gained:
        before, after = ("\n".join(map(" ".join, side)) or None for side in (lost, gained))
        yield site.edit(f"{what} changed, and it decides which tests run and what counts as a pass", before, after)


def changed_scripts(
    change: SuiteDiff, as_strict: AsStrict = lambda _old, _new: False, skip: Callable[[str], object] = lambda _: False
) -> Iterator[HarnessEdit]:
    """Compare the scripts that the suite's commands run. `skip` names those that another check understands."""
    diff = change.diff
    if not change.harness_paths():
        return
    named = {word for argv in commands_of(change.suite) for word in argv}
    scripts = scripts_of(change.suite, diff.base) | scripts_of(change.suite, diff.head)
    for path in change.harness_paths(lambda path: path in scripts and not skip(path)):
        site = Site(diff, path)
        if language_of(path):
            yield from changed_program(site, "runs the tests or writes their report")
        else:
            old, new = (steps(_lines(tree, path, named)) for tree in (diff.base, diff.head))
            lost, gained = differences(old, new, as_strict)
            if [step for step in old if step in new] != [step for step in new if step in old]:
                lost, gained = old, new  # The same steps in another order can drop an exit status.
            yield from report_steps(site, f"the script {path}", lost, gained)


def changed_program(site: Site, does: str) -> Iterator[HarnessEdit]:
    """Report any change but one of layout or comments."""
    old, new = (_code(tree, site.path) for tree in (site.diff.base, site.diff.head))
    if old != new:
        before, after = (shell_lines(read_text(tree, site.path)) for tree in (site.diff.base, site.diff.head))
        gone = "\n".join(line for line in before if line not in after)
        added = "\n".join(line for line in after if line not in before)
        verb = "is new" if old is None else "was deleted" if new is None else "changed"
        yield site.edit(f"{site.path} {verb}, and it {does}", gone or None, added or None)


def _code(tree: Tree, path: str) -> object:
    if path not in tree.paths:
        return None
    return normalised(syntax_of(tree, path)) if language_of(path) else shell_lines(read_text(tree, path))


def _lines(tree: Tree, path: str, named: set[str]) -> list[str]:
    source = read_text(tree, path)
    if name_of(path) not in MAKEFILES:
        return shell_lines(source)
    # The line that heads a rule runs nothing, and the recipes of its prerequisites are in the list.
    return [line for line in make_lines(source, make_goals(source, named)) if not re.match(r"\w[\w.-]*:( |$)", line)]


def _is_bystander(step: Step) -> bool:
    line = " ".join(step)
    if isinstance(step, _Unsplit) or step == ("true",):  # As a script's last line, `true` is its exit status.
        return False
    return bool(_BYSTANDER.fullmatch(line)) and not _DOES_MORE.search(line)
