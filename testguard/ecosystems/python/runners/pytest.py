"""pytest, watched through a plugin that is loaded from outside the project."""

import re
from collections.abc import Sequence
from pathlib import Path

from testguard.adapters.runner import RawEvidence, Request
from testguard.ecosystems.python.runners.events import PASS_THE_PATH, Stream, broken, read_events
from testguard.ecosystems.python.runners.observed import ObservedRunner
from testguard.model.cases import Problem, Report, Trouble
from testguard.model.plan import Suite
from testguard.model.source import Tree

PYTEST_COMMAND = ("python", "-m", "pytest")

_BROKEN_CONFTEST = re.compile(r"Error while loading conftest '([^']+)'")


class Pytest(ObservedRunner):
    name = "pytest"

    def default_command(self, suite: Suite, tree: Tree) -> tuple[str, ...]:
        return PYTEST_COMMAND

    def may_build(self, command: Sequence[str]) -> bool:
        return not re.match(r"(\S*python[\d.]* (-\S+ )*?-m )?(\S*/)?(pytest|coverage)\b", " ".join(command))

    def entrance(self, observer: Path, request: Request) -> tuple[Path, Sequence[str]]:
        listing = ["--collect-only", "-qq"] if request.listing else []
        return observer.parent, ["-p", f"{observer.name}.pytest_plugin", *listing]

    def read(self, raw: RawEvidence) -> Report:
        return read_events(raw, "pytest", _why_not_started)


def _why_not_started(raw: RawEvidence, stream: Stream) -> Problem | None:
    log = raw.log_excerpt()
    if not stream.seen["loaded"] and "No module named pytest" in log:
        advice = "install pytest into the project's .venv or the python on PATH, or add a `setup` step to the plan"
        return Problem(Trouble.NOT_INSTALLED, "the project's interpreter has no pytest", help=advice, detail=log)
    if not stream.seen["loaded"] and "No module named 'testguard_" in log:
        message = "the command drops PYTHONPATH, so pytest cannot load TestGuard's plugin"
        return Problem(Trouble.NO_REPORT, message, help=PASS_THE_PATH)
    if raw.attempt.exit.code and (conftest := _BROKEN_CONFTEST.search(log)):
        return broken("pytest", raw.repository_path(conftest[1]), log)
    return None


RUNNER = Pytest()
