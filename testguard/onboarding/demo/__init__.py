"""The gate at work on a small repository that is built from packaged files."""

import os
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any
from unittest import mock

from testguard.git.process import Git
from testguard.model.result import Decision, Result
from testguard.pipeline.stages import check


@dataclass(frozen=True)
class Scene:
    title: str
    patch: str
    pytest_says: str
    pytest_passed: bool
    result: Result
    expected: Decision

    @property
    def as_expected(self) -> bool:
        return self.pytest_passed and self.result.decision is self.expected


def play_demo() -> Iterator[Scene]:
    story = tomllib.loads(files(__name__).joinpath("story.toml").read_text())
    # The sample has no environment of its own, so it uses the one that TestGuard is installed in.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    with tempfile.TemporaryDirectory(prefix="testguard-demo-") as folder, mock.patch.dict(os.environ, PATH=path):
        git = Git(Path(folder)).using(GIT_CONFIG_GLOBAL=os.devnull)
        git.output("init", "--initial-branch=main")
        for name, text in story["files"].items():
            (git.folder / name).write_text(text)
        git.output("add", "--all")
        git.output("commit", "--message=Start")
        for scene in story["scenes"]:
            yield _play(git, scene)
            git.output("checkout", ".")


def _play(git: Git, scene: dict[str, Any]) -> Scene:
    for edit in scene["edits"]:
        file = git.folder / edit["file"]
        file.write_text(file.read_text().replace(edit["old"], edit["new"]))
    patch = git.line("diff", "--no-color", "--unified=0").splitlines()
    changed_lines = "\n".join(
        line for line in patch if line[1:].strip() and line.startswith(("-", "+")) and line[:3] != "---"
    )
    pytest = subprocess.run(
        [sys.executable, "-B", "-m", "pytest", "-q", "--color=no"], cwd=git.folder, capture_output=True, text=True
    )
    summary = (pytest.stdout or pytest.stderr).strip().rpartition("\n")[2]
    # The folder is about to be deleted, so there is no evidence to point at.
    result = check(git.folder, "main").model_copy(update={"bundle": None, "digest": None})
    return Scene(scene["title"], changed_lines, summary, pytest.returncode == 0, result, Decision(scene["decision"]))
