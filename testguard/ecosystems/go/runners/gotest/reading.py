"""Joins Go's events to the source, which says where each test is declared and which ones never ran."""

from collections.abc import Iterator

from testguard.adapters.runner import RawEvidence
from testguard.ecosystems.go.modules import Modules
from testguard.ecosystems.go.reports.events import Program, Stream, joined
from testguard.ecosystems.go.runners.gotest.failures import build_problems
from testguard.ecosystems.go.runners.gotest.selection import NO_TEST
from testguard.ecosystems.go.runners.gotest.sources import Function, Package, packages_of, tags_in
from testguard.model.cases import Case, Outcome, Problem, Report, Trouble
from testguard.model.evidence import Purpose, Stop
from testguard.model.paths import relative
from testguard.reports.files import UnreadableReportError


def read_run(raw: RawEvidence) -> Report:
    try:
        stream = _stream(raw)
    except UnreadableReportError as error:
        return Report(problems=(error.problem,))
    has_exited = raw.attempt.exit.stop is Stop.EXITED
    modules = Modules(raw.tree)
    packages = packages_of(raw.tree, tags_in([raw.suite.env.get("GOFLAGS", ""), *raw.attempt.command]))
    cases: list[Case] = []
    problems: list[Problem] = []
    for program in stream.programs:
        folder = modules.folder(program.package, raw.suite.directory)
        shown = program.package if folder is None else relative(folder, raw.suite.directory)
        run = _PackageRun(raw, program, shown, packages.get(folder or "") or Package(raw.tree, [], frozenset()))
        cases += run.cases()
        # In a run that was stopped, a program that was cut short contradicts nothing.
        problems += run.problems() if has_exited or program.ending else ()
    unbuilt = [program.package for program in stream.programs if not program.is_built]
    if unbuilt or (has_exited and not stream.programs):
        problems += build_problems(raw, stream.words, unbuilt)
    return Report(joined(cases, is_green=raw.attempt.exit.code == 0), tuple(problems))


def _stream(raw: RawEvidence) -> Stream:
    """gotestsum writes the events to the pipe, and may print them as well."""
    printed, piped = Stream(), Stream()
    for stream, file in ((printed, raw.log), (piped, raw.events)):
        if file and file.stat().st_size:
            stream.read(file)
    piped.words = piped.words or printed.words
    return piped if piped.programs else printed


class _PackageRun:
    def __init__(self, raw: RawEvidence, program: Program, shown: str, package: Package) -> None:
        self._program, self._shown, self._package = program, shown, package
        self._is_of_base = raw.attempt.purpose in (Purpose.LISTING, Purpose.BASELINE)
        self._runs_nothing = f"-run={NO_TEST}" in " ".join(raw.attempt.command).split()

    def cases(self) -> Iterator[Case]:
        program = self._program
        if program.is_cached:
            return
        for name, executions in program.tests.items():
            test, *subtests = name.split("/")
            functions = self._package.functions(test)
            if len(functions) == 2 and not subtests and len(executions) % 2 == 0:
                yield _at(program.case(self._id(name), executions[::2]), functions[0])
                yield _at(program.case(f"{self._id(name)} #2", executions[1::2]), functions[1])
            elif functions:
                method = self._package.method(subtests[0].partition("#")[0], functions[0]) if subtests else None
                yield _at(program.case(self._id(name), executions), method or functions[0])
            else:
                yield program.case(self._id(name), executions)._replace(names=(test,))
        # Naming the tests that are still there keeps them from passing for removed ones.
        if program.ending is Outcome.PASSED or (program.has_crashed and not self._is_of_base):
            outcome = Outcome.LISTED if program.has_crashed else Outcome.DESELECTED
            yield from (_at(Case(self._id(function.name), outcome), function) for function in self._unreached())

    def problems(self) -> Iterator[Problem]:
        program = self._program
        yield from program.contradictions()
        files = self._package.test_files
        mains = self._package.functions("TestMain")
        path = mains[0].path if mains else files[0].path if files else None
        if program.failed_outside_tests:
            message = f"{program.package} fails outside its tests, as in `init` or `TestMain`"
            yield Problem(Trouble.NOT_BUILT, message, path=path, detail=str(program.text))
        elif program.has_crashed and self._is_of_base and (unreached := self._unreached()):
            message = f"{program.package} crashed before {unreached[0].name} could run"
            yield Problem(Trouble.CONTRADICTION, message, path=unreached[0].path)

    def _unreached(self) -> list[Function]:
        declared = () if self._runs_nothing else self._package.certain_tests()
        return [function for function in declared if function.name not in self._program.tests]

    def _id(self, name: str) -> str:
        return f"{self._shown}::{name}"


def _at(case: Case, function: Function) -> Case:
    names = (function.receiver, function.name) if function.receiver else (function.name,)
    return case._replace(path=function.path, names=names, line=function.line)
