"""Rust, tested with Cargo or nextest."""

import re

from testguard.adapters.ecosystem import Ecosystem, Language, MachineSkips, Part, ReportFormat, RunnerEntry

_PLATFORM = r'(windows|unix|miri|target_\w+ ?= ?"\w+")'
_IGNORED_EXAMPLE = r"```[\w, ]*\bignore\b"


def _as_parsable(source: bytes) -> bytes:
    """The grammar takes the macros `try!` and `str!` for a keyword and a type."""
    return re.sub(rb"\b(?:try|str)!(?=\s*[({\[])", lambda name: name[0].title(), source)


LANGUAGE = Language(
    name="rust",
    grammars={".rs": Part("tree_sitter_rust:language")},
    reader=Part(f"{__name__}.syntax:RustReader"),
    signs=Part(f"{__name__}.awareness:SIGNS"),
    mutator=Part(f"{__name__}.mutations:RustMutator"),
    folder_modules=("mod",),
    has_tests_in_product=True,
    machine_skips=MachineSkips(
        always=rf"#\[(cfg_attr\(\s*({_PLATFORM}|not\({_PLATFORM}\)),\s*)?ignore\b|{_IGNORED_EXAMPLE}",
        condition="(?!)",
        any_kind=rf"\bignore\b(?=\s*[\]=),])|{_IGNORED_EXAMPLE}|\btest_with\b|\bwith_ignored_flag\b",
    ),
    as_parsable=_as_parsable,
)

ECOSYSTEM = Ecosystem(
    language=LANGUAGE,
    sources=frozenset({".rs"}),
    toolchain=Part(f"{__name__}.toolchain:TOOLCHAIN"),
    provisions=Part(f"{__name__}.provisions:PROVISIONS"),
    versions=Part(f"{__name__}.versions:VERSIONS"),
    runners=(
        RunnerEntry(
            name="nextest",
            title="nextest",
            runner=Part(f"{__name__}.runners.nextest:RUNNER"),
            harness=Part(f"{__name__}.harness:HARNESS"),
            markers=("Cargo.toml",),
            recipe=Part(f"{__name__}.first_plan:nextest_recipe"),
        ),
        RunnerEntry(
            name="cargo",
            title="Cargo",
            runner=Part(f"{__name__}.runners.cargo:RUNNER"),
            harness=Part(f"{__name__}.harness:HARNESS"),
            markers=("Cargo.toml",),
            recipe=Part(f"{__name__}.first_plan:cargo_recipe"),
            report=ReportFormat(
                "libtest",
                Part(f"{__name__}.reports.libtest:read_libtest"),
                start=r"running \d+ tests?\s*$|\s*(Compiling|Finished|Running|Updating|Downloading) ",
            ),
        ),
    ),
)
