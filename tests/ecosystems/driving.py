"""Runs one attempt of a real runner in place, without the pipeline, to see exactly what it reads."""

import os
import signal
import subprocess
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from testguard.adapters.registry import runner_for
from testguard.adapters.runner import Place, RawEvidence, Request
from testguard.model.evidence import Attempt, Exit, Purpose, Stop
from testguard.model.frozen import Job
from testguard.model.plan import Isolation, Suite
from testguard.rules.problems import CODES
from tests.support import FIXTURES, MemoryTree

_PATIENCE_SECONDS = 120


def fixture_files(name):
    folder = FIXTURES / name
    return {str(file.relative_to(folder)): file.read_text() for file in folder.rglob("*") if file.is_file()}


def tree_of(project):
    names = project.git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
    return MemoryTree({name: (project.path / name).read_bytes() for name in names if (project.path / name).is_file()})


def attempt(project, runner, *, suite=None, kill_when=None, **selection):
    """Return the raw evidence. `kill_when` gets the log and the events so far, and ends the run as a timeout would."""
    suite = Suite(runner=runner, **(suite or {}))
    folder = Path(tempfile.mkdtemp(dir=project.path.parent))
    request = Request(folder / "in", folder / "out", folder / "events", **selection)
    request.inbox.mkdir()
    request.outbox.mkdir()
    request.events.touch()
    place = Place(suite, tree_of(project), project.path, project.path, project.path, folder)
    tooling, invocation = runner_for(runner).tooling(place), runner_for(runner).invocation(place, request)
    path = os.pathsep.join((*map(str, tooling.path), os.environ["PATH"]))
    env = {**os.environ, "CI": "true", "PATH": path, **tooling.env, **suite.env, **invocation.env}
    log = folder / "log"
    with log.open("wb") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        process = subprocess.Popen(
            invocation.argv, cwd=project.path / suite.directory, env=env, process_group=0, **streams
        )
    ended = _wait(process, kill_when and (lambda: kill_when(log.read_text() + request.events.read_text())))
    record = Attempt(
        id="one",
        job=Job(suite="unit"),
        purpose=Purpose.CANDIDATE,
        tree="0" * 40,
        command=invocation.argv,
        root=str(project.path),
        isolation=Isolation.PROCESS,
        started=datetime.now(UTC),
        exit=ended,
    )
    outbox = {file.name: file for file in request.outbox.iterdir()}
    return RawEvidence(record, suite, place.tree, log, request.events, outbox, {})


def drive(project, runner, **options):
    return runner_for(runner).read(attempt(project, runner, **options))


def outcomes(report):
    return {case.id: str(case.outcome) for case in report.cases}


def problems(report):
    return [(str(CODES[problem.trouble]), problem.path) for problem in report.problems]


def _wait(process, should_kill):
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while process.poll() is None:
        if time.monotonic() > deadline or (should_kill and should_kill()):
            os.killpg(process.pid, signal.SIGKILL)
            return Exit(stop=Stop.TIMEOUT, code=process.wait())
        time.sleep(0.02)
    return Exit(stop=Stop.EXITED, code=process.returncode)
