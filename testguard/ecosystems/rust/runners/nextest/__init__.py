"""cargo-nextest, which runs each test in a process of its own. Its tests have the ids that Cargo's have."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from testguard.adapters.runner import Invocation, Place, RawEvidence, Request
from testguard.ecosystems.rust.nextest_command import NextestCommand, Options
from testguard.ecosystems.rust.runners.cargo import Cargo, environment, is_cargo_run, package_options
from testguard.ecosystems.rust.runners.detection import tested_workspaces
from testguard.ecosystems.rust.runners.nextest.junit import own_reports, report_option
from testguard.ecosystems.rust.runners.nextest.selection import with_selection, with_targets
from testguard.model.cases import Report
from testguard.model.evidence import Attempt
from testguard.model.plan import Suite
from testguard.model.source import Tree, text_of
from testguard.source.commands import scripts_of

# Unlike options, variables cannot clash with what a wrapper passes. They still outrank the configuration.
_DISPLAY = {
    "NEXTEST_STATUS_LEVEL": "all",
    "NEXTEST_FINAL_STATUS_LEVEL": "none",
    "NEXTEST_FAILURE_OUTPUT": "immediate",
    "NEXTEST_SUCCESS_OUTPUT": "immediate",  # Only libtest's own words show that a test ran to its end.
    "NEXTEST_NO_OUTPUT_INDENT": "false",
    "NEXTEST_VERBOSE": "true",  # It names each test as it starts.
    "NEXTEST_NO_TESTS": "pass",  # A shard may be empty. A suite may not, which the rules see.
}
_FAIL_FAST_FLAGS = ("--fail-fast", "--ff", "--no-fail-fast", "--nff")
_NO_CAPTURE = ("--no-capture", "--nocapture")
_REPLACED_FLAGS = (*_FAIL_FAST_FLAGS, *_NO_CAPTURE, "--no-output-indent", "--hide-progress-bar", "--no-input-handler")
_REPLACED_OPTIONS = (
    *("--max-fail", "--no-tests", "--status-level", "--final-status-level", "--failure-output", "--success-output"),
    *("--color", "--show-progress", "--max-progress-running", "--message-format", "--message-format-version"),
    "--cargo-message-format",
)
_NO_DOCTESTS = ("--tests",)
_THREADS = ("-j", "--jobs", "--test-threads")
_ONLY_FOR_A_RUN = (*_THREADS, "--retries", "--flaky-result", "--stress-count", "--stress-duration", "--tracer")
_SETS_FAIL_FAST = re.compile(r"--(no-fail-fast|nff|max-fail)\b")


class Nextest(Cargo):
    shards = True
    programs = (*Cargo.programs, "cargo-nextest")

    def detect(self, tree: Tree) -> Iterator[Suite]:
        for workspace in tested_workspaces(tree):
            if workspace.uses_nextest:
                profile = workspace.nextest_profile
                command = (*_command(tree, workspace.folder), *(("--profile", profile) if profile else ()))
                yield Suite(runner="nextest", directory=workspace.folder, command=command)

    def default_command(self, suite: Suite, tree: Tree) -> tuple[str, ...]:
        return _command(tree, suite.directory)

    def installed(self, suite: Suite, checkout: Path) -> Iterable[Path]:
        yield from super().installed(suite, checkout)
        if program := _installed_nextest():
            yield Path(program).resolve()

    def needs_installed(self, place: Place) -> Sequence[str]:
        only_fetches = all(step[:2] == ("cargo", "fetch") for step in place.suite.setup)
        is_missing = only_fetches and not place.is_derived and not _installed_nextest()
        return (*super().needs_installed(place), *["cargo-nextest"] * is_missing)

    def stand_in(self, suite: Suite, tree: Tree, attempt: Attempt) -> tuple[str, ...] | None:
        return (*_cargo_command(tree, suite), *_NO_DOCTESTS) if is_cargo_run(attempt.command) else None

    def invocation(self, place: Place, request: Request) -> Invocation:
        if place.is_derived and not _installed_nextest():
            # The plan must be the same on every machine, and nobody asked for nextest. The doctests have their suite.
            return self.cargo_test(place, request, _cargo_command(place.tree, place.suite), _NO_DOCTESTS)
        command = NextestCommand.of(self.command(place, ()))
        if command is None:
            argv = self._wrapped(place, request)
        elif command.is_plain:
            argv = _listed_and_run(place, request, _tidied(command))
        else:
            # It builds in its own way, and may hold the whole suite to a threshold. So it gets no selection.
            launcher, options, filters = _tidied(command)
            launcher = Options(launcher).without(_FAIL_FAST_FLAGS).words
            argv = (*launcher, *options.words, "--no-fail-fast", report_option(place, request), *filters)
        return Invocation(argv, own_reports(place), {**environment(place.suite), **_DISPLAY})

    def read(self, raw: RawEvidence) -> Report:
        from testguard.ecosystems.rust.runners.nextest.reading import read_run

        return super().read(raw) if is_cargo_run(raw.attempt.command) else read_run(raw)

    def _wrapped(self, place: Place, request: Request) -> tuple[str, ...]:
        """What a wrapper adds is unknown, so it gets no selection. nextest refuses an option that is given twice."""
        scripts = (text_of(place.tree, path) or "" for path in scripts_of(place.suite, place.tree))
        is_set = any(map(_SETS_FAIL_FAST.search, (*self.command(place, ()), *scripts)))
        return self.command(place, [report_option(place, request), *([] if is_set else ["--no-fail-fast"])])


def _command(tree: Tree, folder: str) -> tuple[str, ...]:
    return ("cargo", "nextest", "run", *package_options(tree, folder))


def _cargo_command(tree: Tree, suite: Suite) -> tuple[str, ...]:
    return ("cargo", "test", *package_options(tree, suite.directory))


def _installed_nextest() -> str | None:
    """Cargo looks for a subcommand in its own folder too."""
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    return shutil.which("cargo-nextest") or shutil.which("cargo-nextest", path=home / "bin")


def _tidied(command: NextestCommand) -> NextestCommand:
    """Take out what would stop the run early, or change the text that the results are read from."""
    options = command.options.without(_REPLACED_FLAGS, _REPLACED_OPTIONS)
    if any(word in _NO_CAPTURE for word in (*command.options.words, *command.filters)):
        # That also makes the tests run one at a time, which they may count on.
        options = Options((*options.without(valued=_THREADS).words, "--test-threads=1"))
    return command._replace(options=options, filters=Options(command.filters).without(_NO_CAPTURE).words)


def _listed_and_run(place: Place, request: Request, command: NextestCommand) -> tuple[str, ...]:
    """A run does not say why it leaves a test out, so the list comes first. The two share one build."""
    options = with_targets(place, request, command.options)
    for_list = options.without(valued=_ONLY_FOR_A_RUN).words
    listing = (*command.launcher[:-1], "list", *for_list, "--message-format=json", *command.filters)
    script = f"{shlex.join(listing)} >{shlex.quote(str(request.events))}"
    if not request.listing:
        fail_fast = "--fail-fast" if request.haste and request.haste.stops_early else "--no-fail-fast"
        for_run = (*with_selection(place, request, options).words, fail_fast, report_option(place, request))
        script += f" && exec {shlex.join((*command.launcher, *for_run, *command.filters))}"
    return ("sh", "-c", script)


RUNNER = Nextest()
