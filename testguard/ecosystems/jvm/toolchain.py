"""What Java, Maven and Gradle keep outside a commit."""

from testguard.adapters.toolchain import ALL_LEVELS, NAME, Installation, PackageCache, SettingsFile, Toolchain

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
