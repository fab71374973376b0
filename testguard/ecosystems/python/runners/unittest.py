"""unittest, and the runner that Django builds on it. They take no plugins, so Python itself loads the observer."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from testguard.adapters.runner import Place, RawEvidence, Request
from testguard.ecosystems.python.runners.canary import failing_methods
from testguard.ecosystems.python.runners.detection import suites_of
from testguard.ecosystems.python.runners.events import PASS_THE_PATH, Stream, read_events
from testguard.ecosystems.python.runners.observed import ObservedRunner
from testguard.model.cases import Case, Problem, Report, Trouble
from testguard.model.plan import Suite
from testguard.model.source import Overlay, Tree

_STARTUP = """\
import sys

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
    def __init__(self, name: str, title: str, command: tuple[str, ...]) -> None:
        self._name, self._title, self._command = name, title, command

    def detect(self, tree: Tree) -> Iterator[Suite]:
        return suites_of(self._name, tree)

    def default_command(self, suite: Suite, tree: Tree) -> tuple[str, ...]:
        """Discovery with no arguments passes over the tests of many projects."""
        here = [each.command for each in self.detect(tree) if each.directory == suite.directory and each.command]
        return here[0] if len(here) == 1 else self._command

    def may_build(self, command: Sequence[str]) -> bool:
        return not _DIRECT.match(" ".join(command))

    def can_reside(self, place: Place) -> bool:
        return not self.may_build(self.command(place, ()))

    def entrance(self, observer: Path, request: Request) -> tuple[Path, Sequence[str]]:
        # In a folder of its own, which the observer takes off the path, so that no process of a test loads it.
        folder = observer.with_name("startup")
        folder.mkdir()
        (folder / "sitecustomize.py").write_text(_STARTUP.format(folder=str(observer.parent), observer=observer.name))
        return folder, ()

    def canary(self, name: str, suite: Suite, tree: Tree, ran: Sequence[Case]) -> Overlay | None:
        return failing_methods(name, tree, ran)

    def read(self, raw: RawEvidence) -> Report:
        return read_events(raw, self._title, _why_not_started)


def _why_not_started(raw: RawEvidence, stream: Stream) -> Problem | None:
    log = raw.log_excerpt()
    if not stream.cases and _NO_DJANGO.search(log):
        advice = "install Django into the project's .venv or the python on PATH, or add a `setup` step to the plan"
        return Problem(Trouble.NOT_INSTALLED, "the project's interpreter has no Django", help=advice, detail=log)
    if not stream.seen["started"] and not stream.obstacles and re.search(r"(?m)^Ran \d+ tests? in ", log):
        message = "the tests ran out of TestGuard's sight, as they do if the command sets PYTHONPATH or has `python -I`"
        return Problem(Trouble.NO_REPORT, message, help=f"{PASS_THE_PATH}; to set it, use the suite's `env`")
    return None


UNITTEST = Unittest("unittest", "unittest", ("python", "-m", "unittest"))
DJANGO = Unittest("django", "Django", ("python", "manage.py", "test"))
