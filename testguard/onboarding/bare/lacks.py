"""What a run on a bare machine missed, as its output shows, and what in the plan would supply it."""

import os
import re
from collections.abc import Iterator

from testguard.adapters.provisions import Failure, Lack, Steps, all_provisions
from testguard.adapters.toolchain import known_tools, names_in
from testguard.model.credentials import CREDENTIAL_NAME
from testguard.model.paths import join
from testguard.onboarding.plan_text import recipe_for

ADD = "add this to the suite"
_NOT_STARTED = r"cannot start `([^`/]+)`"
_REFUSED = re.compile(r"(?i)connection refused|ECONNREFUSED|Is the server running")
_OFFLINE = re.compile(
    r"(?i)failure in name resolution|network is unreachable|could not resolve host|EAI_AGAIN|no such host"
    r"|UnknownHostException|could not translate host name|dial tcp: lookup"
)


def missing_programs(output: str) -> list[str]:
    wordings = (_NOT_STARTED, *(pattern for each in all_provisions() for pattern in each.missing_program))
    return list(dict.fromkeys(name for name, _ in names_in(output, wordings)))


def installer_of(program: str) -> Steps | None:
    return next((each.installers[program] for each in all_provisions() if program in each.installers), None)


def lacks_of(failure: Failure) -> list[Lack]:
    """A file that the checkout has comes first: its import fails just as that of a package does."""
    files = list(_uncommitted_files(failure))
    packages = [] if files else [lack for each in all_provisions() for lack in each.missing_packages(failure)]
    return [*files, *packages, *_variables(failure), *_servers(failure)]


def unused_steps(failure: Failure) -> Steps:
    """List what `init` would put into `setup`, and the suite does not have."""
    steps = recipe_for(failure.suite, failure.folder.tree).steps
    return [step for step in steps if tuple(step) not in failure.suite.setup]


def _uncommitted_files(failure: Failure) -> Iterator[Lack]:
    tree, tools = failure.folder.tree, known_tools()
    for name in dict(names_in(failure.output, tools.not_found)):
        as_module = name.replace(".", "/")
        spellings = [name, *(f"{stem}.{part}" for stem in (name, as_module) for part in tools.implied_parts)]
        for path in (join(failure.folder.path, spelling) for spelling in spellings):
            is_inside = not path.startswith(("/", "../"))
            if is_inside and path not in tree.paths and os.path.isfile(failure.checkout / path):  # noqa: PTH113
                says = f"the tests need {path}, which only your checkout has"
                templates = [other for other in tree.paths if re.fullmatch(rf"{re.escape(path)}[._]\w+", other)]
                if templates:
                    copy = ["cp", *(os.path.relpath(each, failure.folder.path) for each in (templates[0], path))]
                    yield Lack(says, ADD, {"setup": [copy]})
                else:
                    yield Lack(says, f"make it in `setup`, or commit it with `git add --force {path}`")
                break


def _variables(failure: Failure) -> Iterator[Lack]:
    wordings = tuple(pattern for each in all_provisions() for pattern in each.missing_variable)
    named = {name: None for line in failure.output.splitlines() for name, _ in names_in(line, wordings)}
    for name in (name for name in named if name not in failure.suite.env):
        says = f"the variable {name} is not set"
        if name in failure.suite.pass_env:
            yield Lack(says, "`pass-env` names it, so set it where TestGuard runs")
        elif name in os.environ:
            yield Lack(says, f"set it in CI as you do here, and {ADD}", {"pass-env": [name]})
        else:
            kind = "a value that is no secret" if CREDENTIAL_NAME.search(name) else "its value"
            yield Lack(says, f"{ADD}, with {kind}", {"env": {name: "VALUE"}})


def _servers(failure: Failure) -> Iterator[Lack]:
    if _OFFLINE.search(failure.output) and not failure.suite.network:
        advice = f"download what they need in `setup`, start a server under `services`, or {ADD}"
        yield Lack("the tests use the network", advice, {"network": True})
    elif refused := next(filter(_REFUSED.search, failure.output.splitlines()), None):
        advice = "start it under the suite's `services`; docs/databases.md has the lines for PostgreSQL"
        yield Lack(f"the tests need a server that is not running: {refused.strip()[:200]}", advice)
