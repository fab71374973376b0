"""Python, tested with pytest, unittest or Django's runner."""

from importlib.util import decode_source

from testguard.adapters.ecosystem import Ecosystem, Language, MachineSkips, Part, RunnerEntry
from testguard.model.regex import Regex
from testguard.model.source import with_plain_line_ends

_CODING_LINE = Regex(r"\A((?:.*\n)??[ \t\f]*#.*?coding[:=][ \t]*)[-\w.]+")


def _as_interpreted(content: bytes) -> bytes:
    content = with_plain_line_ends(content)
    try:
        source = decode_source(content)
        # Replay may write this text to a file, so its coding line must stay true.
        return (_CODING_LINE.sub(r"\1utf-8", source) if "coding" in source else source).encode()
    except (SyntaxError, UnicodeError, LookupError):
        return content  # Python refuses the file too, and the reader reports it.


LANGUAGE = Language(
    name="python",
    grammars={".py": Part("tree_sitter_python:language")},
    reader=Part(f"{__name__}.syntax:PythonReader"),
    signs=Part(f"{__name__}.awareness:SIGNS"),
    mutator=Part(f"{__name__}.mutations:PythonMutator"),
    folder_modules=("__init__",),
    machine_skips=MachineSkips(
        always=r"(mark|unittest)\.skip|mark\.xfail(?!\((?!\s*(\)|reason=|strict=|raises=))|\([^)]*condition=)",
        condition=r"(not )?(sys|os|platform|shutil)\.",
        unless_installed="importorskip",
    ),
    as_interpreted=_as_interpreted,
)

ECOSYSTEM = Ecosystem(
    language=LANGUAGE,
    sources=frozenset({".py", ".pyi", ".pyx"}),
    toolchain=Part(f"{__name__}.toolchain:TOOLCHAIN"),
    provisions=Part(f"{__name__}.provisions:PROVISIONS"),
    versions=Part(f"{__name__}.versions:VERSIONS"),
    runners=(
        RunnerEntry(
            name="pytest",
            title="pytest",
            runner=Part(f"{__name__}.runners.pytest:RUNNER"),
            harness=Part(f"{__name__}.harness:HARNESS"),
            markers=(".py",),
            recipe=Part(f"{__name__}.first_plan.pytest:pytest_recipe"),
        ),
        RunnerEntry(
            name="unittest",
            title="unittest",
            runner=Part(f"{__name__}.runners.unittest:UNITTEST"),
            harness=Part(f"{__name__}.harness.unittest:HARNESS"),
            markers=(".py",),
            recipe=Part(f"{__name__}.first_plan.unittest:unittest_recipe"),
        ),
        RunnerEntry(
            name="django",
            title="Django",
            runner=Part(f"{__name__}.runners.unittest:DJANGO"),
            harness=Part(f"{__name__}.harness.unittest:HARNESS"),
            markers=(".py",),
            recipe=Part(f"{__name__}.first_plan.unittest:django_recipe"),
        ),
    ),
)
