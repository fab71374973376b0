"""The scripts of a `package.json` that run the tests."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from testguard.adapters.harness import SuiteDiff
from testguard.ecosystems.javascript.config_names import RUNNERS
from testguard.ecosystems.javascript.harness.arguments import options_in
from testguard.ecosystems.javascript.harness.comparison import as_strict_options
from testguard.ecosystems.javascript.manifest import MANAGERS
from testguard.harness.scripts import Step, differences, report_steps, steps
from testguard.harness.settings import Site
from testguard.model.observations import HarnessEdit
from testguard.model.paths import folder_of, name_of
from testguard.model.regex import Regex
from testguard.source.commands import commands_of, reached_scripts
from testguard.source.config_files import Table, read_json, table

_CALL = Regex(rf"({'|'.join(MANAGERS)})( run| run-script)?( -s)? (?P<script>[\w:.-]+)")
# Steps that come and go in honest work, and decide nothing about the tests.
_BUILDERS = Regex(
    r"(tsup|tsdown|unbuild|obuild|rollup|webpack|esbuild|rimraf|husky|simple-git-hooks|automd|vite build"
    r"|playwright install|tstyche|attw|installed-check"
    r"|nuxi prepare|svelte-kit sync|prisma generate|(npm|pnpm|yarn) (run )?(build|lint|typecheck))\b[^|;>&]*"
)
_NEAR_THE_TESTS = Regex("node_modules|test|jest|spec|mocha|chai")
_INSTALL_SCRIPTS = ("preinstall", "install", "postinstall", "prepare")


def changed_package_scripts(change: SuiteDiff) -> Iterator[HarnessEdit]:
    """Compare what `npm test` and the suite's own commands come down to, however it is spread over scripts."""
    commands = list(commands_of(change.suite))
    is_known_runner = change.suite.runner in RUNNERS  # With any other, there is no telling which step runs the tests.
    if is_known_runner:
        commands.append(("npm", "test"))
    for path in change.harness_paths(lambda path: name_of(path) == "package.json" and path in change.diff.base.paths):
        before, after = (table(read_json(tree, path), "scripts") for tree in (change.diff.base, change.diff.head))
        if before == after or path not in change.diff.head.paths:
            continue
        site = Site(change.diff, path)
        old, new = (_expanded(scripts, sorted(reached_scripts(scripts, commands))) for scripts in (before, after))
        if any(map(_runs_tests, old)) or not is_known_runner:
            lost, gained = differences(old, new, partial(_as_strict, change, folder_of(path)))
            gained = [step for step in gained if lost or not _is_one_more_run(step)]
            yield from report_steps(site, "the test script", lost, gained)
        # These run before any test, and could patch the installed runner or the tests.
        old, new = (_expanded(scripts, _INSTALL_SCRIPTS) for scripts in (before, after))
        gained = [step for step in new if step not in old and _NEAR_THE_TESTS.search(" ".join(step))]
        yield from report_steps(site, "an install script", [], gained)


def _is_one_more_run(step: Step) -> bool:
    """That takes nothing away, unless it can hide an exit status or rewrite snapshots."""
    line = " ".join(step)
    return bool(_runs_tests(step) or _CALL.search(line)) and not re.search(r"[|;&]| -u|update", line)


def _expanded(scripts: Table, names: Sequence[str]) -> list[Step]:
    """A plain call of another script is left out, as that script's own steps are in the list."""
    found = steps(str(scripts[name]) for name in names if name in scripts)
    calls = {step for step in found if (call := _CALL.fullmatch(" ".join(step))) and call["script"] in scripts}
    return [_canonical(step) for step in found if step not in calls and not _BUILDERS.fullmatch(" ".join(step))]


def _canonical(step: Step) -> Step:
    """`pnpm vitest` is `vitest`, and without a terminal so is `vitest run`."""
    if step[0] in ("pnpm", "yarn") and step[1:2] and step[1] in RUNNERS:
        step = step[1:]
    return ("vitest", *step[2:]) if step[:2] == ("vitest", "run") else step


def _runs_tests(step: Step) -> bool:
    programs = {name_of(word).removesuffix(".js") for word in step} - {"node"}  # Node runs other things too.
    return not programs.isdisjoint(RUNNERS) or any(options_in(runner, step) for runner in RUNNERS)


def _as_strict(change: SuiteDiff, folder: str, old: Step, new: Step) -> bool:
    """The same call of the runner with a filter or an excuse taken off its end, or with coverage added."""
    before, after = (options_in(change.suite.runner, step) for step in (old, new))
    if before and after:
        return as_strict_options(change, folder, before, after)
    # A second threshold would overrule the first.
    added = r"--coverage" if "hreshold" in " ".join(old) else r"--coverage((Threshold|\.thresholds).*)?"
    if tuple(word for word in new if word in old or not re.fullmatch(added, word)) == old:
        return True
    dropped = " ".join(old[len(new) :])
    return _runs_tests(new) and old[: len(new)] == new and not re.search(r"(?i)config|coverage|fail", dropped)
