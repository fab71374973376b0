"""Problem a repository's builds, and the tools that they use."""

import os
import posixpath
import re
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from testguard.adapters.runner import Place
from testguard.ecosystems.jvm.runners.sources import SOURCE_SUFFIXES
from testguard.model.source import Tree, text_of

MAVEN_FILES = ("pom.xml",)
GRADLE_FILES = ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")

_NOT_THE_PROJECT = re.compile(
    r"(?:^|/)(?:examples?|samples?|demos?|[\w-]*fixtures?_*|test-?data|templates?|resources|vendor|third[_-]party"
    r"|node_modules|tests?|docs?)/"
)
_CI_FILES = (".github/workflows/", ".gitlab-ci.yml", "Jenkinsfile", ".circleci/")
_TEST_FOLDER = re.compile(r"(?:^|/)tests?/")


def root_builds(tree: Tree, files: Collection[str]) -> Iterator[str]:
    """Yield the outermost folders that have one of these build files and some tests."""
    folders = {
        PurePosixPath(path).parent
        for path in tree.paths
        if posixpath.basename(path) in files and not _NOT_THE_PROJECT.search(path)
    }
    tests = [path for path in tree.paths if path.endswith(SOURCE_SUFFIXES) and _TEST_FOLDER.search(path)]
    for folder in sorted(folders):
        if folders.isdisjoint(folder.parents) and any(PurePosixPath(path).is_relative_to(folder) for path in tests):
            yield str(folder)


def has_file(tree: Tree, folder: str, *names: str) -> bool:
    return any(inside(folder, name) in tree.paths for name in names)


def inside(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))


def prefers_gradle(tree: Tree, folder: str) -> bool:
    """Where a folder has both builds, one is enough: the one that CI calls, else the one with a wrapper, else Maven."""
    maven, gradle = has_file(tree, folder, *MAVEN_FILES), has_file(tree, folder, *GRADLE_FILES)
    if not (maven and gradle):
        return gradle
    ci = "\n".join(text_of(tree, path) or "" for path in tree.paths if path.startswith(_CI_FILES))

    def standing(tool: str) -> tuple[bool, bool]:
        return re.search(rf"\b{tool}w? ", ci) is not None, has_file(tree, folder, f"{tool}w")

    return standing("gradle") > standing("mvn")


def with_usable_wrapper(
    command: tuple[str, ...], place: Place, tool: str, settings: str, store: str
) -> tuple[str, ...]:
    """Call the project's wrapper in place of `tool`, if its distribution need not be downloaded."""
    folder, wrapper = place.suite.directory, f"{tool}w"
    text = text_of(place.tree, inside(folder, settings)) or ""
    archive = re.search(r"^\s*distributionUrl\s*=.*/([\w.+-]+?)(?:-bin|-all)?\.zip\s*$", text, re.MULTILINE)
    if command[0] != tool or archive is None or not has_file(place.tree, folder, wrapper):
        return command
    # An unpacked distribution has a folder with `bin` in it; a failed download leaves only files.
    unpacked = (f"{archive[1]}{kind}/*/{rest}" for kind in ("", "-bin", "-all") for rest in ("bin", "*/bin"))
    if not any(next((place.home / store).glob(pattern), None) for pattern in unpacked):
        return command
    shell = () if os.access(place.copy / folder / wrapper, os.X_OK) else ("sh",)
    return (*shell, f"./{wrapper}", *command[1:])


def installed_tools(*programs: str) -> list[Path]:
    """Released dependencies never change, so only the programs matter."""
    java = Path(os.environ["JAVA_HOME"], "bin/java") if os.environ.get("JAVA_HOME") else "java"
    return [Path(found).resolve() for program in (*programs, java) if (found := shutil.which(program))]
