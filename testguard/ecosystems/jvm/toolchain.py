"""What Java, Maven and Gradle keep outside a commit."""

from collections.abc import Iterator
from pathlib import Path

from testguard.adapters.kept import downloads, matching
from testguard.adapters.toolchain import ALL_LEVELS, NAME, Installation, PackageCache, SettingsFile, Toolchain
from testguard.model.paths import folder_of, join, name_of

_ORIGINS = "_remote.repositories"


def _fetched_releases(repository: Path, written: list[str]) -> Iterator[str]:
    """Leave out snapshots, and what `mvn install` put there: other code can come under the same version."""
    own = set(written)
    for record in (path for path in written if name_of(path) == _ORIGINS and "-SNAPSHOT/" not in path):
        # A line is `FILE>REPOSITORY=`, and has no repository for an installed file.
        lines = [line for line in (repository / record).read_text(errors="replace").splitlines() if ">" in line]
        if not any(line.endswith(">=") for line in lines):
            named = (join(folder_of(record), line.partition(">")[0]) for line in lines)
            yield from (record, *own.intersection(named))


TOOLCHAIN = Toolchain(
    installations=(
        Installation("JENV_ROOT", (".jenv",)),
        Installation("SDKMAN_DIR", (".sdkman",)),
        Installation("JAVA_HOME"),
        Installation("MAVEN_HOME"),
        Installation("ANDROID_HOME"),
    ),
    caches=(
        PackageCache("MAVEN_USER_HOME", (".m2",), {"repository": ALL_LEVELS, "wrapper": 4}, ("pom.xml",)),
        PackageCache(
            "GRADLE_USER_HOME",
            (".gradle",),
            {"wrapper/dists": 3, "jdks": 1},
            ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"),
            shared=("caches/modules-2", "GRADLE_RO_DEP_CACHE"),  # Gradle would have to lock a mirror of it.
        ),
    ),
    kept=(
        downloads(".m2/repository", _fetched_releases, r"\.jar$"),
        downloads(".m2/wrapper/dists", matching(r"(?<!\.lck)$"), r"\.jar$"),
        downloads(".gradle/caches/modules-2", matching(r"^(files|metadata|resources)-"), r"\.jar$"),
        downloads(".gradle/wrapper/dists", matching(r"(?<!\.lck)$"), r"\.jar$"),
    ),
    rewritten=(r"(\.(repositories|lastUpdated|lck)|resolver-status\.properties|maven-metadata[^/]*)$", "-SNAPSHOT/"),
    # Maven needs them offline too: it uses a cached package only with the repository that it came from.
    settings=(SettingsFile(".m2/settings.xml"), SettingsFile(".m2/toolchains.xml")),
    secret_elements=("servers", "properties", "username", "password"),
    passed_variables=("JENV_VERSION",),
    folder_options=(("JAVA_TOOL_OPTIONS", '-Duser.home="{home}" -Djava.io.tmpdir="{temporary}"'),),
    version_commands=("java --version", "mvn --version", "gradle --version"),
    resolved=(r"\.jar$", "(^|/)(gradlew|mvnw)"),
    not_found=(f"symbol: +class {NAME}",),
    unknown_name=(r"(cannot find \w+|symbol: +\w+) \S+",),
    exclusions=(r"^\s*@(\w+\.)*\w*Generated\w*\b",),
)
