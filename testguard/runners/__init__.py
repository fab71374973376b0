"""One module per test runner. Each has a `RUNNER`, and is imported only when it is needed."""

import importlib
from typing import get_args

from testguard.model.plan import RunnerName
from testguard.runners.base import Runner

RUNNER_NAMES: tuple[RunnerName, ...] = get_args(RunnerName)


def runner_for(name: RunnerName) -> Runner:
    runner: Runner = importlib.import_module(f"{__name__}.{name}").RUNNER
    return runner
