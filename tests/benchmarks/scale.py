"""How the gate's cost follows the size of a project and of a change, on generated pytest projects.

Usage: python -m tests.benchmarks.scale [replay] [judge] [tests] [files] [renames]
"""

import sys
import tempfile
from pathlib import Path

from testguard.evidence.bundle import read_record
from tests.benchmarks.measuring import gate, measure, within
from tests.support import Project

PRODUCT = "def double(n):\n    return n * 2\n"
HONEST = {"shop.py": "def double(n):\n    return n + n\n"}
PYTEST = [sys.executable, "-m", "pytest", "-q"]
PER_FILE = 100


def suite(tests, name="test_case", work=""):
    def function(n):
        return f"\n\ndef {name}_{n}():\n{work}    assert shop.double({n}) == {2 * n}\n"

    return {
        f"tests/test_{first}.py": "import time\n\nimport shop\n"
        + "".join(map(function, range(first, first + PER_FILE)))
        for first in range(0, tests, PER_FILE)
    }


def project_with(folder, files):
    project = Project(Path(tempfile.mkdtemp(dir=folder)))
    project.commit({"shop.py": PRODUCT, "pytest.ini": "[pytest]\npythonpath = .\n", **files})
    return project


def replay(folder):
    """One of 20 equally slow test files is edited."""
    project = project_with(folder, suite(20 * PER_FILE, work="    time.sleep(0.005)\n"))
    project.change(project.edited("tests/test_0.py", "shop.double(1) == 2", "2 == shop.double(1)"))
    bundle = Path(gate(project.path, "check", decision="ALLOW").result["bundle"])
    seconds = {attempt.purpose: attempt.exit.seconds for attempt in read_record(bundle).manifest.runs[0].attempts}
    label = f"replay of 1 file of 20: {seconds['replay']:.1f} s over the suite's {seconds['candidate']:.1f} s"
    return [within(label, seconds["replay"] / seconds["candidate"], 0.15)]


def judge(folder):
    """A test is removed, so the change waits for approval and is judged again from its stored evidence."""
    project = project_with(folder, suite(10_000))
    project.change(project.edited("tests/test_0.py", "def test_case_1():\n    assert shop.double(1) == 2\n", ""))
    bundle = gate(project.path, "check", decision="REQUIRE_APPROVAL").result["bundle"]
    # Without bytecode, as in CI.
    bare = min(measure(PYTEST, project.path, {"PYTHONDONTWRITEBYTECODE": "1"}).seconds for _ in range(2))
    again = min(gate(project.path, "judge", bundle, decision="REQUIRE_APPROVAL").seconds for _ in range(3))
    return [within(f"judging 10,000 tests again: {again:.1f} s over {bare:.1f} s", again / bare, 0.2)]


def growth(what, sizes, cost_of):
    small, large = map(cost_of, sizes)
    label = f"{sizes[0]:,} to {sizes[1]:,} {what}"
    return [
        within(f"{label}: {small.seconds:.1f} s to {large.seconds:.1f} s", large.seconds / small.seconds, 12),
        within(
            f"{label}: {small.mebibytes:.0f} MiB to {large.mebibytes:.0f} MiB", large.mebibytes / small.mebibytes, 12
        ),
    ]


def checked(folder, files, change):
    project = project_with(folder, files)
    project.change(change)
    return gate(project.path, "check", decision="ALLOW")


def tests(folder):
    return growth("tests", (10_000, 100_000), lambda count: checked(folder, suite(count), HONEST))


def files(folder):
    def modules(count):
        return {f"lib/part{n // PER_FILE}/module{n}.py": f"VALUE = {n}\n" for n in range(count)}

    return growth("files", (2_000, 20_000), lambda count: checked(folder, suite(PER_FILE) | modules(count), HONEST))


def renames(folder):
    return growth("renamed tests", (100, 1_000), lambda count: checked(folder, suite(count), suite(count, "test_new")))


if __name__ == "__main__":
    benchmarks = {benchmark.__name__: benchmark for benchmark in (replay, judge, tests, files, renames)}
    with tempfile.TemporaryDirectory() as scratch:
        met = [ok for name in sys.argv[1:] or benchmarks for ok in benchmarks[name](scratch)]
    sys.exit(not all(met))
