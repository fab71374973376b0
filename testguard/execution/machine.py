"""What a run's results depend on beside the commits."""

import os
import platform
from collections.abc import Mapping
from pathlib import Path

from testguard.adapters.registry import runner_for
from testguard.execution.ignored.folders import Folders
from testguard.git.repository import Repository
from testguard.isolation.environment import passed, tool_settings
from testguard.isolation.visibility import named_paths
from testguard.model.plan import Suite
from testguard.model.version import VERSION
from testguard.model.wire import digest_of

_MOST_NAMED_FILES = 20_000


def machine_name() -> str:
    return os.environ.get("RUNNER_NAME") or os.environ.get("CI_RUNNER_DESCRIPTION") or platform.node()


def environment_digest(suite: Suite, repository: Repository, ignored: Mapping[str, str]) -> str:
    """`ignored` has a digest of each ignored file and folder that a copy may get.

    This is for keys of caches. It covers the values of secrets, so it must stay out of the evidence.
    """
    checkout = repository.root
    machine = [VERSION, platform.system(), platform.release(), platform.machine(), str(checkout)]
    tools = {str(path): _stamp(path) for path in runner_for(suite.runner).installed(suite, checkout)}
    variables = tool_settings(network=True) | passed(("PATH", *suite.pass_env))
    named = named_paths((*suite.env.values(), *passed(suite.pass_env).values()))
    named += [Path.home() / name for name in suite.pass_home]
    files = {str(path): Folders().digest(path, _MOST_NAMED_FILES) for path in named}
    tags = repository.git.line("for-each-ref", "refs/tags")
    large_files = Folders().digest(repository.git_dir / "lfs/objects")
    return digest_of([machine, tools, variables, files, tags, large_files, ignored])


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
