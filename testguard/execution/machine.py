"""What a run's results depend on beside the commits."""

import os
import platform
from collections.abc import Sequence
from pathlib import Path

from testguard.execution.ignored import split_ignored
from testguard.model.plan import Suite
from testguard.model.version import VERSION
from testguard.model.wire import digest_of
from testguard.runners import runner_for


def machine_name() -> str:
    return os.environ.get("RUNNER_NAME") or os.environ.get("CI_RUNNER_DESCRIPTION") or platform.node()


def environment_digest(suite: Suite, checkout: Path, ignored: Sequence[str]) -> str:
    private, borrowed = split_ignored(ignored, suite, checkout, ())
    paths = [*runner_for(suite.runner).installed(suite, checkout), *(checkout / path for path in (*private, *borrowed))]
    variables = {name: os.environ.get(name) for name in ("PATH", *suite.pass_env)}
    machine = [VERSION, platform.system(), platform.release(), platform.machine(), str(checkout)]
    return digest_of([machine, variables, {str(path): _stamp(path) for path in paths}])


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
