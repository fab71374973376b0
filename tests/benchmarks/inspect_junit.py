"""`testguard inspect` against junitparser's `fromfile` loop. Targets: CPU at most 1.0, memory at most 0.5.

Usage: python tests/benchmarks/inspect_junit.py [CASES]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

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


def measure(command):
    """Return CPU seconds, peak MiB and the counts."""
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        counts = json.load(process.stdout)["counts"]
        _, _, usage = os.wait4(process.pid, 0)
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return usage.ru_utime + usage.ru_stime, peak, counts


def compare(file):
    ours = [str(Path(sys.executable).with_name("testguard")), "inspect", str(file), "--format", "json"]
    rounds = [(measure(ours), measure([sys.executable, "-c", PEER, str(file)])) for _ in range(ROUNDS)]
    best = [min(results, key=lambda result: result[0]) for results in zip(*rounds, strict=True)]
    (cpu, memory, counts), (peer_cpu, peer_memory, peer_counts) = best
    if not peer_counts.items() <= counts.items():
        sys.exit(f"the counts differ: {counts} and {peer_counts}")
    print(f"  CPU    {cpu:6.2f} s   against {peer_cpu:6.2f} s:   {cpu / peer_cpu:.2f}")
    print(f"  memory {memory:6.0f} MiB against {peer_memory:6.0f} MiB: {memory / peer_memory:.2f}")
    return cpu <= peer_cpu and memory <= peer_memory / 2


def main():
    cases = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    met = []
    with tempfile.TemporaryDirectory() as folder:
        for per_suite in (1000, cases):
            print(f"{cases:,} cases in suites of {per_suite:,}", flush=True)
            write_report(Path(folder, "junit.xml"), cases, per_suite)
            met.append(compare(Path(folder, "junit.xml")))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
