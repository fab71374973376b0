"""Joins libtest's text to Cargo's own messages, which say what each binary was built from."""

import json
from collections.abc import Iterable, Iterator

from testguard.adapters.runner import RawEvidence, number_namesakes
from testguard.ecosystems.rust.manifests import manifest_in, package_of, without_libtest, workspace_root
from testguard.ecosystems.rust.reports.libtest import DOCTEST_NAME, Binary, contradictions, log_lines, read_binaries
from testguard.ecosystems.rust.runners.cargo.build_errors import MOST_BUILD_LINES, build_problems, end_of
from testguard.ecosystems.rust.runners.cargo.modules import Modules
from testguard.model.cases import Case, Outcome, Problem, Report, Trouble
from testguard.model.evidence import Stop
from testguard.model.paths import join, name_of, relative
from testguard.model.succession import DOCTEST
from testguard.reports.files import UnreadableReportError


class _Build:
    """What Cargo said before the first test program started, when no test could yet write to the pipe."""

    def __init__(self) -> None:
        self.roots: dict[str, str] = {}
        """The root source file of each test program, by the program's file name."""
        self.succeeded: bool | None = None
        self.words: list[str] = []

    def watch(self, lines: Iterable[str]) -> Iterator[str]:
        """Yield the lines that are not Cargo's JSON."""
        for line in lines:
            if line.startswith('{"reason":'):
                self._take(line)
                continue
            if not self.succeeded and len(self.words) < MOST_BUILD_LINES:
                self.words.append(line)
            yield line

    def _take(self, line: str) -> None:
        try:
            message = json.loads(line)
            if message["reason"] == "build-finished" and self.succeeded is None:
                self.succeeded = message["success"] is True
            elif message.get("executable") and message["profile"]["test"]:
                self.roots.setdefault(name_of(message["executable"]), str(message["target"]["src_path"]))
        except (ValueError, LookupError, TypeError, RecursionError):
            return  # Not one of Cargo's; a program that it leaves unexplained is reported.


def read_run(raw: RawEvidence) -> Report:
    build = _Build()
    exited = raw.attempt.exit.stop is Stop.EXITED
    try:
        binaries = read_binaries(build.watch(log_lines(raw.log))) if raw.log.stat().st_size else []
    except UnreadableReportError as error:
        return Report(problems=(error.problem,))
    if not binaries:
        return Report(problems=tuple(_why_nothing_ran(raw, build)) if exited else ())
    joiner = _Joiner(raw, build)
    # In a run that was stopped, the last binary was cut short and contradicts nothing.
    cases = [case for binary in binaries for case in joiner.cases(binary, exited or binary is not binaries[-1])]
    return Report(number_namesakes(cases), tuple(contradictions(binaries if exited else binaries[:-1])))


class _Joiner:
    def __init__(self, raw: RawEvidence, build: _Build) -> None:
        self._raw = raw
        self._roots = build.roots
        self._modules = Modules(raw.tree)
        self._workspace = workspace_root(raw.tree, raw.suite.directory)

    def cases(self, binary: Binary, finished: bool) -> list[Case]:
        """Return a binary's tests, and note on it what is wrong with it."""
        if binary.crate:
            if not binary.spoke and not binary.failed:
                binary.fault = "printed no results"
            return sorted(map(self._doctest, binary.cases), key=lambda case: (case.id, case.line or 0))
        source = self._roots.get(name_of(binary.executable))
        if source is None:
            # A test may have printed this header, so the passes under it count for nothing.
            binary.fault = "is not among the programs that Cargo says it built"
            return [case for case in binary.cases if case.outcome is Outcome.FAILED]
        root = self._raw.repository_path(source)
        binary.source = self._shown(root)
        if not binary.spoke and self._has_own_harness(root):
            # All that such a program tells is its exit status, so it is one test.
            outcome = Outcome.FAILED if binary.failed else Outcome.PASSED if finished else Outcome.UNFINISHED
            binary.cases = [Case(binary.source, outcome, root, ("main",))]
            return binary.cases
        if not binary.spoke:
            binary.fault = "printed no results"
        in_order = sorted(binary.cases, key=lambda case: case.id)
        return [self._modules.placed(case, root, self._raw.suite.directory) for case in in_order]

    def _doctest(self, case: Case) -> Case:
        name = DOCTEST_NAME.fullmatch(case.id)
        if name is None:
            return case
        file, item = name["file"], name["item"] or ""
        path = self._raw.repository_path(file) if file.startswith("/") else join(self._workspace, file)
        # The line is left out of the id, so that an edit further up does not rename the test.
        title = f"{self._shown(path)} - {item or '(crate)'}"
        return case._replace(id=title, path=path, names=(DOCTEST, item), line=int(name["line"]))

    def _shown(self, path: str) -> str:
        return relative(path, self._raw.suite.directory)

    def _has_own_harness(self, root: str) -> bool:
        package = package_of(self._raw.tree, root) or "."
        stem = name_of(root.removesuffix("/main.rs").removesuffix(".rs"))
        return any(
            join(package, str(target["path"])) == root if "path" in target else target.get("name", "lib") == stem
            for _, target in without_libtest(manifest_in(self._raw.tree, package))
        )


def _why_nothing_ran(raw: RawEvidence, build: _Build) -> Iterator[Problem]:
    words = "\n".join(build.words) + "\n"
    if build.succeeded:
        return
    if raw.attempt.exit.code:
        yield from build_problems(raw, words, has_compiled=build.succeeded is not None)
    else:
        message = "the command ended, and Cargo ran no test program"
        advice = 'make the command pass its arguments on to `cargo test`, or mark their place with "{args}"'
        yield Problem(Trouble.NO_REPORT, message, help=advice, detail=end_of(words))
