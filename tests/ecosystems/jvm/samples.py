"""The two fixture projects, and stored evidence of runs that never happened."""

import json
from datetime import UTC, datetime
from pathlib import Path

from testguard.adapters.runner import RawEvidence
from testguard.model.evidence import Attempt, Exit, Purpose, Stop
from testguard.model.frozen import Job
from testguard.model.plan import Isolation, Suite
from tests.support import FIXTURES, MemoryTree

PRICES = "src/main/java/shop/Prices.java"
FREE_TEST = "src/test/java/shop/FreeTest.java"
PRICES_TEST = "src/test/java/shop/PricesTest.java"


def fixture_files(name):
    root = FIXTURES / name
    paths = [file.relative_to(root) for file in root.rglob("*") if file.is_file()]
    built = {"target", "build", ".gradle"}
    return {str(path): (root / path).read_text() for path in paths if built.isdisjoint(path.parts)}


def java_test(name, body, module="."):
    source = f"package shop;\n\nimport org.junit.jupiter.api.*;\n\nclass {name} {{\n{body}\n}}\n"
    return {f"{module}/src/test/java/shop/{name}.java".removeprefix("./"): source}


def plan_file(runner, **suite):
    return {".testguard.yml": json.dumps({"version": 1, "suites": {"unit": {"runner": runner, **suite}}})}


def named_by(result, code):
    return {test for finding in result.findings if finding.code == code for test in finding.tests}


def times_run(result, purpose):
    """For each test, how many attempts of this purpose gave it a result."""
    [job] = json.loads(Path(result.bundle, "tests.json").read_text())["jobs"]
    return {test["id"]: sum(seen["purpose"] == purpose for seen in test["history"]) for test in job["tests"]}


def evidence(folder, runner, *, log="", code=0, reports=None, events=None, stop=Stop.EXITED, files=None, **suite):
    def stored(name, text):
        file = folder / "stored" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    attempt = Attempt(
        id="one",
        job=Job(suite="unit"),
        purpose=Purpose.CANDIDATE,
        tree="0" * 40,
        command=(runner,),
        root="/repo",
        isolation=Isolation.PROCESS,
        started=datetime.now(UTC),
        exit=Exit(stop=stop, code=code),
    )
    return RawEvidence(
        attempt,
        Suite(runner=runner, **suite),
        MemoryTree(files or fixture_files(runner)),
        stored("log", log),
        None if events is None else stored("events", events),
        {},
        {path: stored(path, text) for path, text in (reports or {}).items()},
    )
