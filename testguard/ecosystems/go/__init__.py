"""Go, tested with `go test`."""

from testguard.adapters.ecosystem import (
    CoverageFormat,
    Ecosystem,
    Language,
    MachineSkips,
    Part,
    ReportFormat,
    RunnerEntry,
)
from testguard.model.regex import Regex

_ASKS_MACHINE = r'(!?testing\.Short\(\)|(runtime\.GO(OS|ARCH)|os\.Get\w+\(("\w+")?\)) [!=]= ("\w*"|\d+))'
_NEW_OF_VALUE = Regex(rb"\bnew(?=\((?!(\[\w*\]|\*|map\[|chan |func\(|struct ?\{|interface ?\{)[^()]*(?<![^{]\})\)))")


def _as_parsable(source: bytes) -> bytes:
    """The grammar lets `new` take only a type. Since Go 1.26 it also takes a value."""
    return _NEW_OF_VALUE.sub(b"New", source)


LANGUAGE = Language(
    name="go",
    grammars={".go": Part("tree_sitter_go:language")},
    reader=Part(f"{__name__}.syntax:GoReader"),
    signs=Part(f"{__name__}.awareness:SIGNS"),
    mutator=Part(f"{__name__}.mutations:GoMutator"),
    # A condition comes before the skip, so it is part of the first pattern.
    machine_skips=MachineSkips(
        always=rf"(?m)^\t(if {_ASKS_MACHINE}( (&&|\|\|) {_ASKS_MACHINE})* \{{\s*)?\w+\.Skip(f|Now)?\b", condition="(?!)"
    ),
    as_parsable=_as_parsable,
)

ECOSYSTEM = Ecosystem(
    language=LANGUAGE,
    sources=frozenset({".go"}),
    toolchain=Part(f"{__name__}.toolchain:TOOLCHAIN"),
    provisions=Part(f"{__name__}.provisions:PROVISIONS"),
    versions=Part(f"{__name__}.versions:VERSIONS"),
    runners=(
        RunnerEntry(
            name="go",
            title="Go",
            runner=Part(f"{__name__}.runners.gotest:RUNNER"),
            harness=Part(f"{__name__}.harness:HARNESS"),
            markers=("_test.go",),
            recipe=Part(f"{__name__}.first_plan:go_recipe"),
            report=ReportFormat(
                "test2json",
                Part(f"{__name__}.reports.events:read_events"),
                start=r'\{("(Time|ImportPath)": ?"[^"]*", ?)?"Action": ?"',
            ),
        ),
    ),
    coverage=CoverageFormat(
        "coverprofile",
        start=r"mode: (set|count|atomic)\b",
        read=Part(f"{__name__}.reports.profile:read_profile"),
        locate=Part(f"{__name__}.reports.profile:locate_profile"),
    ),
)
