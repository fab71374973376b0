"""What the runners have in common: each runs with a reporter of ours, and some write a report of their own too."""

import json
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from testguard.adapters.ecosystem import Part
from testguard.adapters.kept import KeptCache
from testguard.adapters.packages import Packages, Probe
from testguard.adapters.runner import Place, RawEvidence, Request, Runner, Tooling
from testguard.ecosystems.javascript.reports.common import Locate, any_failed, plain
from testguard.ecosystems.javascript.runners.shared.canary import failing_test
from testguard.ecosystems.javascript.runners.shared.events import Stream, read_stream, tally_of
from testguard.ecosystems.javascript.runners.shared.origins import Origins
from testguard.ecosystems.javascript.runners.shared.packages import Footprint, Package, detect_suites
from testguard.ecosystems.javascript.toolchain import PNPM_STORE
from testguard.model.cases import MAX_MESSAGE_CHARACTERS, Case, Problem, Report, Trouble
from testguard.model.evidence import Stop
from testguard.model.paths import ancestors, name_of
from testguard.model.plan import Suite
from testguard.model.source import Overlay, Tree

REPORT = "report.json"

_REPORTERS = Path(__file__).with_name("reporters")
_INSTALL_RECORDS = (".package-lock.json", ".modules.yaml", ".pnpm/lock.yaml", ".yarn-integrity", ".yarn-state.yml")
# Left to themselves, package managers would fetch another version of themselves or edit package.json.
_AS_INSTALLED = {
    "COREPACK_ENABLE_AUTO_PIN": "0",
    "npm_config_update_notifier": "false",
    "npm_config_manage_package_manager_versions": "false",
    "pnpm_config_pm_on_fail": "ignore",
    "pnpm_config_verify_deps_before_run": "false",
}
_LONGEST_SELECTION = 60_000  # A package manager hands the whole command to the shell as one argument, which is limited.
# Mocha looks in its own `lib/nodejs` for a setup file that the project lacks.
_NOT_INSTALLED = (
    r"\b(?:{program}|p?npm|yarn|bun): (?:command )?not found|Command \"{program}\" not found"
    r"|ENOTCACHED|EAI_AGAIN|findPackageLocation"
    r"|Cannot find (?:module|package) '(?![^']*/lib/nodejs/)"
    r"[^']*(?:node_modules/[^']*{program}[^']*|{dependency}(?:/config)?)'"
)
_TOO_OLD = re.compile(r"Unrecognized CLI Parameter|unknown option '--update-snapshots=")
_LOW_COVERAGE = re.compile(
    r"(?m)^.*(?:coverage threshold for .* not met|Coverage for .* does not meet|coverage does not meet threshold).*$"
)
_NO_FILES = re.compile(r"(?m)^(?:Error: No test files found|Could not find ')")
_NOTHING_FOUND = Problem(Trouble.NOTHING_FOUND, "the runner found no test files")


class JavaScriptRunner(Runner):
    shards = True
    stale: tuple[str, ...] = ("coverage/", ".nyc_output/", "*.tsbuildinfo", ".jest-cache/", ".turbo/", ".nx/")
    dependencies = ("node_modules/",)
    build_output = ("dist/", "build/", "lib/", "out/", ".next/", ".nuxt/", ".output/", ".svelte-kit/")
    programs = ("node",)

    footprint: Footprint
    reporter: str
    """Its file in `reporters/`."""
    read_report: Part[Callable[[Path, Locate], Report]] | None = None
    """Without one, the reporter's events are all there is."""
    cache: KeptCache | None = None
    selects_by_itself = False
    """The reporter leaves out the files that were not asked for, so no file can be added to the suite."""
    unreached_help = 'make the command pass its arguments on to {name}, or mark their place with "{{args}}"'

    def detect(self, tree: Tree) -> Iterator[Suite]:
        return detect_suites(tree, self.footprint)

    def default_command(self, suite: Suite, tree: Tree) -> tuple[str, ...]:
        return Package(tree, suite.directory).default_call(self.footprint).command()

    def tooling(self, place: Place) -> Tooling:
        path = tuple(place.root / folder / "node_modules/.bin" for folder in ancestors(place.suite.directory))
        if not place.suite.setup:
            return Tooling(env=_AS_INSTALLED, path=path)
        # Node's own folder is read-only, so `npm install --global` needs another.
        prefix = place.home / ".npm-global"
        # Where the home is another mount, pnpm would put its store into the copy.
        store = dict.fromkeys(("npm_config_store_dir", "pnpm_config_store_dir"), str(place.home / PNPM_STORE))
        return Tooling(env={**_AS_INSTALLED, **store, "npm_config_prefix": str(prefix)}, path=(*path, prefix / "bin"))

    def kept(self, place: Place) -> Iterable[KeptCache]:
        return [self.cache] if self.cache else []

    def cache_folder(self, place: Place, request: Request) -> str | None:
        """A trial runs on rewritten files, for which nobody has asked whether the cache still serves."""
        return str(place.root / self.cache.folder) if self.cache and request.haste is None else None

    def installed(self, suite: Suite, checkout: Path) -> Iterable[Path]:
        for folder in ancestors(suite.directory):
            modules = checkout / folder / "node_modules"
            yield from (modules / record for record in _INSTALL_RECORDS)
            yield modules / self.footprint.dependency / "package.json"
            yield checkout / folder / ".pnp.cjs"
        if node := shutil.which("node"):
            yield Path(node).resolve()

    def packages(self, place: Place, probe: Probe) -> Packages | None:
        from testguard.ecosystems.javascript.runners.shared.installed import NodePackages

        return NodePackages(place.checkout)

    def canary(self, name: str, suite: Suite, tree: Tree, ran: Sequence[Case]) -> Overlay | None:
        return failing_test(name, tree, ran)

    def command(self, place: Place, arguments: Sequence[str]) -> tuple[str, ...]:
        """npm keeps options for itself unless `--` comes first; pnpm and Yarn would pass that `--` on."""
        command = list(super().command(place, ["{args}"]))
        at = command.index("{args}")
        before, after = command[:at], command[at + 1 :]
        programs = list(map(name_of, before))
        if "npm" in programs and "--" not in before[programs.index("npm") :]:
            before.append("--")
        elif {"pnpm", "yarn"} & set(programs) and before[-1] == "--":
            before.pop()
        return (*before, *arguments, *after)

    def install_reporter(self, place: Place, request: Request) -> Path:
        settings: dict[str, object] = {
            "events": str(request.events),
            "report": str(request.outbox / REPORT),
            "orders": request.orders and str(request.orders),
            "haste": request.haste is not None,
            "partial": request.is_partial,
            "cache": self.cache_folder(place, request),
            "fillsCache": request.fills_caches,
            "longestMessage": MAX_MESSAGE_CHARACTERS,
        }
        if self.selects_by_itself:
            files = Origins(place.tree).with_importers(selected_files(request))
            shard = request.shard and request.shard.model_dump()
            settings |= {"root": str(place.root), "files": [str(place.root / path) for path in files], "shard": shard}
        # Vite loads a file outside the project, and keeps its plugins off it, only under this name.
        folder = request.inbox / "node_modules/testguard"
        folder.mkdir(parents=True)
        (folder / "settings.json").write_text(json.dumps(settings))
        for name in ("stream.cjs", "selection.cjs", "transformers.cjs", self.reporter):
            shutil.copyfile(_REPORTERS / name, folder / name)
        return folder / self.reporter

    def read(self, raw: RawEvidence) -> Report:
        stream = read_stream(raw)
        ended = raw.attempt.exit
        if ended.stop is Stop.NOT_FOUND:
            return Report(problems=(self._not_installed(raw, ended.reason),))
        if ended.stop is not Stop.EXITED:  # A run that was killed owes no report.
            return Report(stream.cases, tuple(stream.problems))
        if raw.attempt.trial and stream.ended:  # A resident runner leaves no report of each trial.
            return Report(stream.cases, tuple(stream.problems))
        problems = [*stream.problems, *self._check_end(raw, stream)]
        if ended.code and not problems and not any_failed(stream.cases):
            problems = _why_red(raw, stream)
        files = frozenset(filter(None, [*(case.path for case in stream.cases), *(each.path for each in problems)]))
        are_known = stream.ended and not self.selects_by_itself
        return Report(stream.cases, tuple(problems), test_files=files if are_known else None)

    def _check_end(self, raw: RawEvidence, stream: Stream) -> list[Problem]:
        if self.read_report is None and stream.ended:
            return list(map(_left_early, stream.unfinished_files))
        if self.read_report is None or REPORT not in raw.outbox:
            return [self._why_no_report(raw, stream)]
        return self._check_report(raw, stream, self.read_report.load()(raw.outbox[REPORT], raw.repository_path))

    def _check_report(self, raw: RawEvidence, stream: Stream, report: Report) -> list[Problem]:
        """Code under test can rewrite the report, but cannot take back what was streamed. So the two must agree."""
        if unreadable := [problem for problem in report.problems if problem.trouble is Trouble.DAMAGED_REPORT]:
            return unreadable
        if not stream.ended:
            return [Problem(Trouble.CONTRADICTION, "there is a report, but no run was seen to reach its end")]
        written = tally_of(report.cases)
        # The report lacks the tests that a worker ran before it crashed.
        broken = {problem.path for problem in stream.problems}
        differing = (written - stream.tally) + (stream.tally - written)
        if first := next((entry for entry in differing if entry[0] not in broken), None):
            path, title, _ = first
            message = f"the report differs from what the run showed, first at {title!r}"
            return [Problem(Trouble.CONTRADICTION, message, path=path)]
        # The report's own complaints would only repeat a failure that is already known.
        is_red = stream.problems or any_failed(stream.cases) or raw.attempt.exit.code
        return [] if is_red else list(report.problems)

    def _why_no_report(self, raw: RawEvidence, stream: Stream) -> Problem:
        log = plain(raw.log_excerpt())
        name = self.footprint.runner
        if stream.began and self.read_report is None:
            return _left_early(None)._replace(detail=log)
        if stream.began:
            return Problem(Trouble.NO_REPORT, f"{name} ended without writing its report", detail=log)
        if _NO_FILES.search(log):
            return _NOTHING_FOUND._replace(detail=log)
        if re.search(_NOT_INSTALLED.format(program=name, dependency=self.footprint.dependency), log):
            return self._not_installed(raw, log)
        if _TOO_OLD.search(log):
            advice = "see docs/runners.md for the versions that work; `runner: junit` fits any other"
            return Problem(Trouble.NOT_INSTALLED, f"{name} refused its options", help=advice, detail=log)
        if raw.attempt.exit.code:
            return Problem(Trouble.NOT_BUILT, f"the command failed before {name} ran any test", detail=log)
        advice = self.unreached_help.format(name=name)
        return Problem(Trouble.NO_REPORT, f"the command ended, and {name} wrote no report", help=advice, detail=log)

    def _not_installed(self, raw: RawEvidence, detail: str) -> Problem:
        step = Package(raw.tree, raw.suite.directory).install_step
        advice = f"install the project's dependencies, or add `setup: [{step}]` to the suite"
        return Problem(Trouble.NOT_INSTALLED, f"{self.footprint.runner} cannot be started", help=advice, detail=detail)


def selected_files(request: Request) -> list[str]:
    """Tests in one file may depend on each other, so whole files run. None at all means the whole suite."""
    files = sorted({*(request.files or ()), *(case.path for case in request.only or () if case.path)})
    return files if sum(map(len, files)) < _LONGEST_SELECTION else []


def path_expression(path: str) -> str:
    """Return a JavaScript regular expression for the end of a file's absolute path."""
    escaped = re.sub(r"[^\w/-]", lambda sign: f"\\x{ord(sign[0]):02x}" if sign[0].isascii() else sign[0], path)
    return f"[/]{escaped}$"


def _left_early(path: str | None) -> Problem:
    advice = "look for a crash or a call of `process.exit`; `--exit` or `--test-force-exit` ends a run that hangs"
    return Problem(Trouble.NO_REPORT, f"{path or 'the run'} ended before its tests had finished", advice, path)


def _why_red(raw: RawEvidence, stream: Stream) -> list[Problem]:
    """Name the known reasons for which a runner fails although no test did."""
    if low := _LOW_COVERAGE.findall(plain(raw.log_excerpt())):
        message = "coverage is below the runner's own threshold"
        return [Problem(Trouble.BELOW_OWN_THRESHOLD, message, detail="\n".join(low))]
    if not stream.cases:
        return [_NOTHING_FOUND]
    return stream.obsolete
