"""Timing a command together with all that it starts."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from tests.support import TESTGUARD


class Cost(NamedTuple):
    seconds: float
    cpu: float
    mebibytes: float
    """The peak of its largest process."""
    code: int
    output: bytes

    @property
    def result(self):
        return json.loads(self.output)


def measure(command, folder=None, env=None):
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, env=os.environ | path | (env or {}), stdout=output, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return Cost(seconds, usage.ru_utime + usage.ru_stime, peak, process.returncode, output.read())


def gate(folder, *arguments, decision=None, env=None):
    """A wrong decision ends the benchmark: speed must not come from checking less."""
    cost = measure([TESTGUARD, *map(str, arguments), "--format", "json"], folder, env)
    if decision and cost.result["decision"] != decision:
        sys.exit(f"expected {decision}, and got:\n{cost.output.decode()[:3000]}")
    return cost


def within(label, figure, target):
    print(f"{label:<66}{figure:6.2f}  (target {target:.2f}){'' if figure <= target else '  MISSED'}", flush=True)
    return figure <= target
