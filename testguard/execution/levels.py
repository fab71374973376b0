"""Choosing the isolation level of a job."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack

from testguard.execution.session import Session
from testguard.execution.workspace import Workspace
from testguard.isolation.sandbox import obstacle, working_levels
from testguard.model.codes import Code
from testguard.model.finding import GateError
from testguard.model.frozen import Job
from testguard.model.plan import Isolation

Opener = Callable[[Isolation], AbstractContextManager[Workspace]]


def best_workspace(session: Session, job: Job, opened: Opener, stack: ExitStack) -> Workspace:
    """Take the best level at which the runner really starts."""
    demands = [
        session.change.plan.isolation,
        session.options.least_isolation,
        Isolation.NAMESPACE if session.change.suites[job].network is False else None,
    ]
    least = max(filter(None, demands), key=lambda level: level.rank, default=Isolation.PROCESS)
    closed: list[str] = []
    for level in working_levels():
        with ExitStack() as trial:
            workspace = trial.enter_context(opened(level))
            if place := workspace.out_of_reach():
                closed.append(f"at `{level}` isolation the tests cannot use {place}")
                continue
            if level.rank < least.rank:
                raise _insufficient(job, least, level, closed)
            for reason in closed:
                session.say(f"{job}: {reason}, so they run at `{level}`")
            stack.enter_context(trial.pop_all())
            return workspace
    best = next(working_levels())
    if best.rank < least.rank:
        raise _insufficient(job, least, best, [])
    # It starts nowhere. The attempt will say which program is missing.
    return stack.enter_context(opened(best))


def _insufficient(job: Job, least: Isolation, best: Isolation, closed: Sequence[str]) -> GateError:
    message = f"{job} needs `{least}` isolation, and the best that works here is `{best}`"
    return GateError(Code.ISOLATION_INSUFFICIENT, message, detail=obstacle(least) or "\n".join(closed))
