"""The plan of a repository that has none."""

import re

from testguard.model.codes import Code
from testguard.model.finding import GateError
from testguard.model.plan import PLAN_PATH, Plan, Suite
from testguard.model.source import Tree
from testguard.runners import possible_runners, runner_for

_NAME_LENGTH = 56


def derive_plan(tree: Tree) -> Plan:
    suites: dict[str, Suite] = {}
    for runner in possible_runners(tree):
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
