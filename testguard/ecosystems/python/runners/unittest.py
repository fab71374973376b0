"""unittest, and the runner that Django builds on it. They take no plugins, so Python itself loads the observer."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from testguard.adapters.first_plan import Folder
from testguard.adapters.runner import Place, RawEvidence, Request
from testguard.ecosystems.python.runners.canary import failing_methods
from testguard.ecosystems.python.runners.events import PASS_THE_PATH, Stream, read_events
from testguard.ecosystems.python.runners.observed import ObservedRunner
from testguard.model.cases import Case, Problem, Report, Trouble
from testguard.model.paths import folder_of, name_of
from testguard.model.plan import Suite
from testguard.model.source import Overlay, Tree

_STARTUP = """\
import sys

with open({package!r} + "/unmeasured.py") as file:
    unmeasured = {{"__name__": "unmeasured"}}
    exec(compile(file.read(), "<unmeasured>", "exec"), unmeasured)
unmeasured["hide"]({package!r})
sys.path.append({folder!r})
from {observer} import startup

startup.enter(__file__)
"""
# The first process of such a command is the one that runs the tests.
_DIRECT = re.compile(
    r"((\S*/)?python[\d.]* (-[WX] \S+ |-[^m\s]\S* )*)?((-m |\S*/)?coverage run (--\S+ |-[ap] )*)?"
    r"(-m unittest|(-m django|(\S*/)?(manage\.py|django-admin)) test)( |$)"
)
_NO_DJANGO = re.compile(r"No module named '?django'?$", re.MULTILINE)


class Unittest(ObservedRunner):
    name = title = "unittest"

    def default_command(self, suite: Suite, tree: Tree) -> tuple[str, ...]:
        """By itself, discovery does not enter a folder of tests that is no package."""
        folder = Folder(tree, suite.directory)
        homes = {folder_of(name) for name in folder.names() if fnmatchcase(name_of(name), "test*.py")}
        if homes in ({"tests"}, {"test"}) and not folder.has(f"{(home := homes.pop())}/__init__.py"):
            return ("python", "-m", "unittest", "discover", "-s", home)
        return ("python", "-m", "unittest")

    def may_build(self, command: Sequence[str]) -> bool:
        return not _DIRECT.match(" ".join(command))

    def can_reside(self, place: Place) -> bool:
        return not self.may_build(self.command(place, ()))

    def entrance(self, observer: Path, request: Request) -> tuple[Path, Sequence[str]]:
        # In a folder of its own, which the observer takes off the path, so that no process of a test loads it.
        folder = observer.with_name("startup")
        folder.mkdir()
        source = _STARTUP.format(package=str(observer), folder=str(observer.parent), observer=observer.name)
        (folder / "sitecustomize.py").write_text(source, encoding="utf-8")
        return folder, ()

    def canary(self, name: str, suite: Suite, tree: Tree, ran: Sequence[Case]) -> Overlay | None:
        return failing_methods(name, tree, ran)

    def read(self, raw: RawEvidence) -> Report:
        return read_events(raw, self.title, _why_not_started)


class Django(Unittest):
    name, title = "django", "Django"

    def default_command(self, suite: Suite, tree: Tree) -> tuple[str, ...]:
        has_script = Folder(tree, suite.directory).has("manage.py")
        return ("python", "manage.py", "test") if has_script else ("python", "-m", "django", "test")


def _why_not_started(raw: RawEvidence, stream: Stream) -> Problem | None:
    log = raw.log_excerpt()
    if not stream.cases and _NO_DJANGO.search(log):
        advice = "install Django into the project's .venv or the python on PATH, or add a `setup` step to the plan"
        return Problem(Trouble.NOT_INSTALLED, "the project's interpreter has no Django", help=advice, detail=log)
    if not stream.seen["started"] and not stream.obstacles and re.search(r"(?m)^Ran \d+ tests? in ", log):
        message = "the tests ran out of TestGuard's sight, as they do if the command sets PYTHONPATH or has `python -I`"
        return Problem(Trouble.NO_REPORT, message, help=f"{PASS_THE_PATH}; to set it, use the suite's `env`")
    return None


UNITTEST, DJANGO = Unittest(), Django()
