"""Java and its neighbours, built with Maven or Gradle. Of their tests, those in Java can be compared."""

from testguard.adapters.ecosystem import Ecosystem, Language, MachineSkips, Part, RunnerEntry
from testguard.model.regex import Regex
from testguard.model.source import with_plain_line_ends

# A pair of backslashes starts no escape. Of the characters, only line ends and printable ASCII can be syntax.
_ESCAPE = Regex(rb"\\\\|\\u+00(0[aAdD]|[2-7][0-9a-fA-F])")


def _as_interpreted(content: bytes) -> bytes:
    """The compiler resolves Unicode escapes before anything else, even in a comment."""
    unescaped = _ESCAPE.sub(lambda found: bytes.fromhex(found[1].decode()) if found[1] else found[0], content)
    return with_plain_line_ends(unescaped)


LANGUAGE = Language(
    name="java",
    grammars={".java": Part("tree_sitter_java:language")},
    reader=Part(f"{__name__}.syntax:JavaReader"),
    signs=Part(f"{__name__}.awareness:SIGNS"),
    mutator=Part(f"{__name__}.mutations:JavaMutator"),
    machine_skips=MachineSkips(
        always=r"@([\w.]+\.)?(Disabled|Ignore|(Dis|En)abled(OnOs|OnJre|ForJreRange|IfEnvironmentVariable))\b",
        condition="(?!)",
        any_kind=(
            r"@([\w.]+\.)?((Dis|En)abled\w*|Ignore|IfProfileValue)\b|\b(assum\w+|abort)\s*\(|\benabled\s*="
            r"|\b(Skip|TestAborted|AssumptionViolated)Exception\b|\bExecutionCondition\b|\bdisabledWithoutDocker\b"
        ),
    ),
    as_interpreted=_as_interpreted,
)

ECOSYSTEM = Ecosystem(
    language=LANGUAGE,
    sources=frozenset({".java", ".kt", ".groovy", ".scala"}),
    measured_together=frozenset({".java", ".kt"}),
    toolchain=Part(f"{__name__}.toolchain:TOOLCHAIN"),
    provisions=Part(f"{__name__}.provisions:PROVISIONS"),
    versions=Part(f"{__name__}.versions:VERSIONS"),
    runners=(
        RunnerEntry(
            name="maven",
            title="Maven",
            runner=Part(f"{__name__}.runners.maven:RUNNER"),
            harness=Part(f"{__name__}.harness:MAVEN"),
            markers=("pom.xml",),
            recipe=Part(f"{__name__}.first_plan:maven_recipe"),
        ),
        RunnerEntry(
            name="gradle",
            title="Gradle",
            runner=Part(f"{__name__}.runners.gradle:RUNNER"),
            harness=Part(f"{__name__}.harness:GRADLE"),
            markers=(".gradle", ".gradle.kts"),
            recipe=Part(f"{__name__}.first_plan:gradle_recipe"),
        ),
    ),
)
