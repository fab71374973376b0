"""What Maven and Gradle have in common as runners: finding their builds, and the program that runs them."""

import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from testguard.adapters.runner import Place, Runner
from testguard.ecosystems.jvm.runners.canary import failing_class
from testguard.ecosystems.jvm.runners.sources import SOURCE_SUFFIXES
from testguard.model.cases import Case
from testguard.model.paths import ancestors, folder_of, is_within, join, name_of
from testguard.model.plan import Suite
from testguard.model.source import Overlay, Tree, text_of

_BUILD_FILES = {
    "mvn": ("pom.xml",),
    "gradle": ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"),
}
_NOT_THE_PROJECT = re.compile(
    r"(?:^|/)(?:examples?|samples?|demos?|[\w-]*fixtures?_*|test-?data|templates?|resources|vendor|third[_-]party"
    r"|node_modules|tests?|docs?)/"
)
_CI_FILES = (".github/workflows/", ".gitlab-ci.yml", "Jenkinsfile", ".circleci/")
_TEST_FOLDER = re.compile(r"(?:^|/)tests?/")
_DISTRIBUTION = re.compile(r"^\s*distributionUrl\s*=.*/([\w.+-]+?)(?:-bin|-all)?\.zip\s*$", re.MULTILINE)


class BuildTool(Runner):
    shards = True
    compiled = (".class",)
    programs = ("java",)
    name: str
    program: str
    """Its wrapper script has the same name, with a `w` after it."""
    wrapper_settings: str
    distributions: str
    """Where, in the home folder, the wrapper keeps what it downloads."""
    fetching: str
    """A pattern for the tasks that download, or that every test run repeats."""

    def detect(self, tree: Tree) -> Iterator[Suite]:
        for folder in _root_builds(tree, _BUILD_FILES[self.program]):
            if _preferred_program(tree, folder) == self.program:
                command = self.default_command(Suite(runner=self.name, directory=folder), tree)
                yield Suite(runner=self.name, directory=folder, command=command)

    def installed(self, suite: Suite, checkout: Path) -> Iterable[Path]:
        """Released dependencies never change, so only the programs matter."""
        java = Path(os.environ["JAVA_HOME"], "bin/java") if os.environ.get("JAVA_HOME") else "java"
        return [Path(found).resolve() for program in (self.program, java) if (found := shutil.which(program))]

    def only_fetches(self, step: Sequence[str], command: Sequence[str]) -> bool:
        words = step[2].removesuffix(" || true").split() if tuple(step[:2]) == ("sh", "-c") and step[2:] else step
        if not words or name_of(words[0]) not in (self.program, f"{self.program}w"):
            return False
        return all(word.startswith("-") or word in command or re.fullmatch(self.fetching, word) for word in words[1:])

    def canary(self, name: str, suite: Suite, tree: Tree, ran: Sequence[Case]) -> Overlay | None:
        return failing_class(name, tree, ran)

    def command(self, place: Place, arguments: Sequence[str]) -> tuple[str, ...]:
        """Call the project's wrapper in place of the program, if its distribution need not be downloaded."""
        command = super().command(place, arguments)
        wrapper = join(place.suite.directory, f"{self.program}w")
        if command[0] != self.program or wrapper not in place.tree.paths or not self._has_distribution(place):
            return command
        shell = () if os.access(place.copy / wrapper, os.X_OK) else ("sh",)
        return (*shell, f"./{name_of(wrapper)}", *command[1:])

    def _has_distribution(self, place: Place) -> bool:
        archive = _DISTRIBUTION.search(text_of(place.tree, join(place.suite.directory, self.wrapper_settings)) or "")
        if archive is None:
            return False
        # An unpacked distribution has a folder with `bin` in it; a failed download leaves only files.
        unpacked = (f"{archive[1]}{kind}/*/{rest}" for kind in ("", "-bin", "-all") for rest in ("bin", "*/bin"))
        return any(any((place.home / self.distributions).glob(pattern)) for pattern in unpacked)


def _root_builds(tree: Tree, files: Collection[str]) -> Iterator[str]:
    """Yield the outermost folders that have one of these build files and some tests."""
    folders = {folder_of(path) for path in tree.paths if name_of(path) in files and not _NOT_THE_PROJECT.search(path)}
    tests = [path for path in tree.paths if path.endswith(SOURCE_SUFFIXES) and _TEST_FOLDER.search(path)]
    for folder in sorted(folders, key=Path):
        if folders.isdisjoint(ancestors(folder)[1:]) and any(is_within(path, folder) for path in tests):
            yield folder


def _preferred_program(tree: Tree, folder: str) -> str:
    """Where a folder has both builds, one is enough: the one that CI calls, else the one with a wrapper, else Maven."""
    present = [tool for tool, files in _BUILD_FILES.items() if any(join(folder, file) in tree.paths for file in files)]
    if len(present) == 1:
        return present[0]
    ci = "\n".join(text_of(tree, path) or "" for path in tree.paths if path.startswith(_CI_FILES))
    return max(present, key=lambda tool: (bool(re.search(rf"\b{tool}w? ", ci)), join(folder, f"{tool}w") in tree.paths))
