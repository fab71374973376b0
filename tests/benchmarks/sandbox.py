"""How long a sandbox takes to run `true`, at each level that this machine has. It fails above 0.1 s."""

import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path

from testguard.isolation.command import Command, Layout
from testguard.isolation.sandbox import available_levels, open_sandbox

RUNS = 30
BUDGET_SECONDS = 0.1


def median_seconds(level):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part in ("checkout/node_modules/package", "copy", "scratch"):
            (folder / part).mkdir(parents=True)
        layout = Layout(folder / "checkout", folder / "copy", folder / "scratch", borrowed=("node_modules",))
        times = []
        with open_sandbox(level, layout) as sandbox:
            for _ in range(RUNS):
                started = time.perf_counter()
                ended = sandbox.run(Command(("true",), folder / "log"), threading.Event(), lambda _: None)
                times.append(time.perf_counter() - started)
                assert ended.code == 0, ended
    return statistics.median(times)


if __name__ == "__main__":
    medians = {level: median_seconds(level) for level in available_levels()}
    for level, seconds in medians.items():
        print(f"{level:<10} {seconds * 1000:5.0f} ms")
    sys.exit(max(medians.values()) > BUDGET_SECONDS)
