"""pytest, watched through a plugin that is loaded from outside the project."""

import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from testguard.adapters.runner import RawEvidence, Request
from testguard.ecosystems.python.manifests import PROJECT_FILES
from testguard.ecosystems.python.runners.observed import ObservedRunner
from testguard.ecosystems.python.runners.pytest.events import read_events
from testguard.model.cases import Report
from testguard.model.paths import ancestors
from testguard.model.plan import Suite
from testguard.model.source import Tree
from testguard.source.projects import is_sample, project_folders

_HERE = Path(__file__).parent
_COMMAND = ("python", "-m", "pytest")
_TEST_FILE = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test|conftest)\.py$")
_PROJECT_FILES = {*PROJECT_FILES, "pytest.ini", "pytest.toml", "tox.ini"}
_OTHER_PROJECT_FILES = {"package.json", "Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts", "go.mod"}


class Pytest(ObservedRunner):
    def detect(self, tree: Tree) -> Iterator[Suite]:
        tests = [path for path in tree.paths if _TEST_FILE.search(path) and not is_sample(path)]
        if not tests:
            return
        projects = {folder for name in _PROJECT_FILES for folder in project_folders(tree, name)}
        # The outermost project runs the tests of those inside it.
        owners = {next((folder for folder in ancestors(path)[::-1] if folder in projects), None) for path in tests}
        folders = sorted(filter(None, owners))
        # A stray script in a project of another language is not a suite.
        is_python = _OTHER_PROJECT_FILES.isdisjoint(tree.paths) or any(path.endswith("conftest.py") for path in tests)
        for folder in folders or ["."] * is_python:
            yield Suite(runner="pytest", directory=folder, command=_COMMAND)

    def default_command(self, suite: Suite, tree: Tree) -> tuple[str, ...]:
        return _COMMAND

    def may_build(self, command: Sequence[str]) -> bool:
        return not re.match(r"(\S*python[\d.]* (-\S+ )*?-m )?(\S*/)?(pytest|coverage)\b", " ".join(command))

    def deliver(self, observer: str, request: Request) -> Sequence[str]:
        shutil.copyfile(_HERE / "observer.py", request.inbox / f"{observer}.py")
        return ["-p", observer, *(["--collect-only", "-qq"] if request.listing else [])]

    def read(self, raw: RawEvidence) -> Report:
        return read_events(raw)


RUNNER = Pytest()
