"""The plan of a repository that has none."""

import re

from testguard.adapters.registry import runner_for, runners
from testguard.model.codes import Code
from testguard.model.finding import GateError
from testguard.model.plan import PLAN_PATH, Plan, Suite
from testguard.model.source import Tree

_NAME_LENGTH = 56


def derive_plan(tree: Tree) -> Plan:
    suites: dict[str, Suite] = {}
    for runner in _possible_runners(tree):
        for suite in runner_for(runner).detect(tree):
            place = "" if suite.directory == "." else "-" + re.sub(r"[^\w.]+", "-", suite.directory)
            name = f"{runner}{place}"[:_NAME_LENGTH]
            suites[f"{name}-{len(suites) + 1}" if name in suites else name] = suite
    if not suites:
        raise GateError(
            Code.PLAN_INVALID,
            f"the base has no {PLAN_PATH}, and no tests of a runner that TestGuard can detect",
            help=f"commit a {PLAN_PATH} to the base branch; `runner: junit` fits any command that writes JUnit XML",
        )
    return Plan(version=1, suites=suites)


def _possible_runners(tree: Tree) -> list[str]:
    """Importing a runner takes time, so only those are asked that could have tests here."""
    return [name for name, entry in runners().items() if any(path.endswith(entry.markers) for path in tree.paths)]
