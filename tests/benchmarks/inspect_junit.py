"""`testguard inspect` against junitparser's `fromfile` loop. Targets: CPU at most 1.0, memory at most 0.5.

Usage: python -m tests.benchmarks.inspect_junit [CASES]
"""

import sys
import tempfile
from pathlib import Path

from tests.benchmarks.measuring import gate, measure, within

ROUNDS = 3
PEER = """
import json, sys
from junitparser import JUnitXml

counts = dict.fromkeys(["passed", "failed", "skipped"], 0)
for suite in JUnitXml.fromfile(sys.argv[1]):
    for case in suite:
        counts["passed" if case.is_passed else "skipped" if case.is_skipped else "failed"] += 1
print(json.dumps({"counts": counts}))
"""


def write_report(file, cases, per_suite):
    """One case in a hundred fails, and one is skipped."""
    bodies = {0: '<failure message="assert 1 == 2">Traceback\n  assert 1 == 2</failure>', 1: "<skipped/>"}
    with file.open("w") as out:
        out.write("<testsuites>\n")
        for first in range(0, cases, per_suite):
            numbers = range(first, min(cases, first + per_suite))
            out.write(f'<testsuite name="suite{first}" tests="{len(numbers)}">\n')
            out.writelines(
                f'<testcase classname="tests.test_module{n // 100}" name="test_case[{n}]" time="{n % 997 / 1000}">'
                f"{bodies.get(n % 100, '')}</testcase>\n"
                for n in numbers
            )
            out.write("</testsuite>\n")
        out.write("</testsuites>\n")


def compare(file):
    rounds = [(gate(None, "inspect", file), measure([sys.executable, "-c", PEER, file])) for _ in range(ROUNDS)]
    ours, peer = (min(costs, key=lambda cost: cost.cpu) for costs in zip(*rounds, strict=True))
    if not peer.result["counts"].items() <= ours.result["counts"].items():
        sys.exit(f"the counts differ: {ours.result['counts']} and {peer.result['counts']}")
    memory = f"  memory: {ours.mebibytes:.0f} MiB over {peer.mebibytes:.0f} MiB"
    return [
        within(f"  CPU: {ours.cpu:.1f} s over {peer.cpu:.1f} s", ours.cpu / peer.cpu, 1.0),
        within(memory, ours.mebibytes / peer.mebibytes, 0.5),
    ]


def main():
    cases = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    met = []
    with tempfile.TemporaryDirectory() as folder:
        for per_suite in (1000, cases):
            print(f"{cases:,} cases in suites of {per_suite:,}", flush=True)
            write_report(Path(folder, "junit.xml"), cases, per_suite)
            met += compare(Path(folder, "junit.xml"))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
