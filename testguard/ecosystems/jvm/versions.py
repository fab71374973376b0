"""Which JDK a project needs."""

import re
from collections.abc import Iterator, Sequence

from testguard.adapters.first_plan import Folder
from testguard.adapters.versions import Image, Limit, Sign, Use, Versions, at_least, lines_of, numbers, text_in
from testguard.ecosystems.jvm.first_plan import wrapped_gradle
from testguard.ecosystems.jvm.poms import reactor, without_idle_profiles
from testguard.model.paths import is_within, join, name_of
from testguard.model.regex import Regex
from testguard.model.source import source_text

# With a vendor before or after it, and in the old form `1.8`.
_JDK = Regex(r"(?:[a-z][a-z0-9_]*-)*(?:1[._](?=[0-9]))?([0-9]{1,2})(?:[-+._u][\w.+-]*)?", re.ASCII)
_WITH_AN_IMAGE = (8, 11, 17, 21, 23, 24, 25, 26)
_FIRST_GRADLE_ON = {9: (4, 3), 10: (4, 7), 11: (5, 0), 12: (5, 4), 13: (6, 0), 14: (6, 3), 15: (6, 7), 16: (7, 0)}
_FIRST_GRADLE_ON |= {17: (7, 3), 18: (7, 5), 19: (7, 6), 20: (8, 3), 21: (8, 5), 22: (8, 8), 23: (8, 10), 24: (8, 14)}
_FIRST_GRADLE_ON |= {25: (9, 1), 26: (9, 4)}
_OLDEST_FOR_GRADLE_9 = 17
_LAST_TO_COMPILE = {5: 8, 6: 11, 7: 19}
_GRADLE_FILES = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
_DAEMON = "gradle/gradle-daemon-jvm.properties"
_TOOLCHAIN = Regex(r"(?:JavaLanguageVersion\.of|jvmToolchain)\s*\(\s*[\"']?([0-9]+)")
_COMPATIBILITY = Regex(r"(?:(?:source|target)Compatibility|\brelease)\W+(?:set\W+)?(?:JavaVersion\.\D+)?([0-9._]+)")
_LEVEL = Regex(r"<((?:maven\.compiler\.)?(?:release|source|target)|java\.version)>\s*([^<\s]+)")
_ENFORCED = Regex(r"<requireJavaVersion>.*?<version>\s*\[?([^<,\s\]]+)", re.DOTALL)


class JavaVersions(Versions):
    title = "Java"
    input = "java-version"
    default = "21"
    releases = ("8", "11", "17", "21", "25")
    oldest = "8"
    parts = 1
    tools = ("java",)
    files = (".java-version",)
    manifests = ("pom.xml", *_GRADLE_FILES)
    programs = ("java", "mvn", "mvnw", "gradle", "gradlew")
    images = r"(?:(?:maven|gradle):.*?(?:jdk|temurin|corretto)-?|(?:openjdk|eclipse-temurin|amazoncorretto):)([0-9]+)"
    floating = "latest"

    def read(self, text: str) -> str | None:
        """Vendors number their patches differently, so only the release counts."""
        found = _JDK.fullmatch(text)
        return found and found[1]

    def pins(self, folder: Folder) -> Iterator[Sign]:
        for name, key in ((".sdkmanrc", "java"), (_DAEMON, "toolchainVersion")):
            settings = (line.partition("=") for line in lines_of(folder, name))
            yield from (Sign(value.strip(), folder.path_of(name)) for each, _, value in settings if each.strip() == key)
        for name in _GRADLE_FILES:
            asked = _TOOLCHAIN.findall(_without_comments(text_in(folder, name)))
            yield from (Sign(text, f"the toolchain in {folder.path_of(name)}") for text in asked[:1])

    def limits(self, use: Use) -> Iterator[Limit]:
        if use.runner == "gradle":
            yield _gradle_limit(use.folder)
        signs = _gradle_levels(use.folder) if use.runner == "gradle" else _maven_levels(use.folder)
        levels = [(int(text), sign.origin) for sign in signs if (text := self.read(sign.text))]
        if levels:
            level, origin = max(levels, key=lambda each: each[0])
            # Old build plugins break on a newer JDK more often than old code does.
            nearest = next((release for release in self.releases if int(release) >= level), str(level))
            last = _LAST_TO_COMPILE.get(level)
            yield _between(level, last, origin)._replace(suggests=nearest)

    def image(self, version: str, uses: Sequence[Use]) -> Image:
        """Gradle's images for a JDK before 17 have too old a git. A wrapper works in either kind of image."""
        jdk = next((each for each in _WITH_AN_IMAGE if each >= int(version)), int(version))
        runners = {use.runner for use in uses}
        unwrapped = {
            use.runner for use in uses if not use.folder.nearest("mvnw" if use.runner == "maven" else "gradlew")
        }
        if "gradle" in runners and "maven" not in unwrapped and jdk >= _OLDEST_FOR_GRADLE_9:
            gradle = 8 if _FIRST_GRADLE_ON.get(jdk, (9,)) < (9,) else 9
            return Image(f"gradle:{gradle}-jdk{jdk}-noble", str(jdk), "noble")
        lacks = ("Gradle",) if "gradle" in unwrapped else ()
        return Image(f"maven:3.9-eclipse-temurin-{jdk}-noble", str(jdk), "noble", lacks)


def _between(first: int, last: int | None, origin: str) -> Limit:
    if last is None:
        return at_least(str(first), origin)
    return Limit(f"{first} to {last}", origin, lambda version: first <= version[0] <= last)


def _gradle_limit(folder: Folder) -> Limit:
    gradle = wrapped_gradle(folder)
    if gradle is None:
        return _between(_OLDEST_FOR_GRADLE_9, None, "the machine's own Gradle")
    too_new = next((jdk for jdk, first in _FIRST_GRADLE_ON.items() if gradle < first), None)
    oldest = _OLDEST_FOR_GRADLE_9 if gradle >= (9,) else 8
    return _between(oldest, too_new and too_new - 1, "the wrapper's Gradle {}.{}".format(*gradle))


def _gradle_levels(folder: Folder) -> Iterator[Sign]:
    """The scripts of subprojects and of convention plugins count too."""
    for path in sorted(folder.tree.paths):
        if is_within(path, folder.path) and name_of(path).endswith((".gradle", ".gradle.kts")):
            script = _without_comments(source_text(folder.tree, path))
            yield from (Sign(text, path) for text in (*_COMPATIBILITY.findall(script), *_TOOLCHAIN.findall(script)))


def _maven_levels(folder: Folder) -> Iterator[Sign]:
    poms = {home: without_idle_profiles(pom) for home, pom in reactor(folder.tree, folder.path).items()}
    for home, pom in poms.items():
        settings = [*_LEVEL.findall(pom), *(("enforcer", text) for text in _ENFORCED.findall(pom))]
        for key, text in settings:
            value = _resolved(text, pom + "".join(poms.values()))
            yield Sign(value, join(home, "pom.xml"))
            if key.endswith("release") and numbers(value):
                yield Sign("9", join(home, "pom.xml"))  # No older compiler has that option.


def _resolved(text: str, poms: str, depth: int = 4) -> str:
    name = re.fullmatch(r"\$\{([\w.-]+)\}", text)
    value = name and depth and re.search(rf"<{re.escape(name[1])}>\s*([^<\s]+)", poms)
    return _resolved(value[1], poms, depth - 1) if value else text


def _without_comments(script: str) -> str:
    return re.sub(r"(?ms)(?:^|\s)//[^\n]*|^\s*/\*.*?\*/", "", script)


VERSIONS = JavaVersions()
