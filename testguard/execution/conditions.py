"""What a job's results depend on beside its tree, in a form that two like machines share.

It is stored in the evidence, so it covers no path, time or host name, and nothing from which to guess a secret.
"""

import hashlib
import os
import platform
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from testguard.adapters.registry import runner_for
from testguard.adapters.toolchain import known_tools
from testguard.change.change import Change
from testguard.git.submodules import empty_submodules
from testguard.isolation.environment import passed, tool_settings
from testguard.model.credentials import CREDENTIAL_NAME
from testguard.model.evidence import Conditions, Run
from testguard.model.frozen import Job
from testguard.model.plan import Suite
from testguard.model.regex import Regex
from testguard.model.wire import digest_of

_SYSTEM_FILES = ("/etc/os-release", "/var/lib/dpkg/status", "/lib/apk/db/installed")
_IMAGE_VARIABLES = ("ImageOS", "ImageVersion", "CI_JOB_IMAGE")
# GitLab masks no shorter value, and TestGuard redacts none unless its name says so.
_LONGEST_SETTING = 7
_SAMPLE_BYTES = 2**16
# A script's first line names the folder that it was installed to, and an installer's record may say when it ran.
_PLACE_OR_TIME = Regex(rb"\A#!.*|\w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT")


def conditions_of(change: Change, job: Job, run: Run, ignored: Iterable[str]) -> Conditions:
    """`ignored` names the ignored files and folders that a copy may get."""
    suite = change.suites[job]
    durations = change.base.read(change.plan.durations) if run.shard and change.plan.durations else None
    parts = {
        "system": _system(),
        "tools": _tools(suite, change),
        "variables": _variables(suite, run.trigger.secrets if run.trigger else ()),
        "services": run.trigger.services if run.trigger else "",
        "checkout": [sorted(ignored), _content_beside_git(change)],
        "durations": hashlib.sha256(durations or b"").hexdigest(),
    }
    return Conditions(job=job, digests={name: digest_of(value)[-16:] for name, value in parts.items()})


@cache
def _packages_of_system() -> list[str]:
    digests = []
    for name in _SYSTEM_FILES:
        with suppress(OSError):
            digests.append(hashlib.sha256(Path(name).read_bytes()).hexdigest())
    return digests


def _system() -> list[object]:
    hardware = [platform.system(), platform.machine(), platform.mac_ver()[0], os.cpu_count()]
    return [hardware, _packages_of_system(), passed(_IMAGE_VARIABLES)]


def _content_beside_git(change: Change) -> list[object]:
    """CI fetches only what the base calls for, so the run that adds a submodule, or the first LFS file, lacks it."""
    root = change.repository.root
    empty = {path for tree in (change.base, change.tested) for path in empty_submodules(root, tree)}
    return [sorted(empty), (change.repository.git_dir / "lfs/objects").exists()]


def _tools(suite: Suite, change: Change) -> list[str]:
    """A suite may start the tools of any ecosystem. A tracked lock file or script is part of the tree instead."""
    checkout = change.repository.root
    names = [*(command.split()[0] for command in known_tools().version_commands), *(suite.command or ())[:1]]
    programs = [shutil.which(checkout / suite.directory / name if "/" in name else name) for name in names]
    paths = [*map(Path, filter(None, programs)), *runner_for(suite.runner).installed(suite, checkout)]

    def is_tracked(path: Path) -> bool:
        return any(os.path.relpath(path, checkout) in tree.paths for tree in (change.base, change.tested))

    return sorted({_sample(path) for path in paths if not is_tracked(path)} - {""})


def _sample(path: Path) -> str:
    """A folder of packages has their versions in its names, and a program has the id of its build at one end."""
    try:
        if path.is_dir():
            return digest_of(sorted({child.name for child in path.iterdir()} - {*known_tools().bytecode_folders}))
        size = path.stat().st_size
        with path.open("rb") as file:
            start = file.read(_SAMPLE_BYTES)
            if b"\0" not in start:
                return hashlib.sha256(_PLACE_OR_TIME.sub(b"", start + file.read())).hexdigest()
            file.seek(max(len(start), size - _SAMPLE_BYTES))
            return hashlib.sha256(b"%d %b%b" % (size, start, file.read())).hexdigest()
    except OSError:
        return ""


def _variables(suite: Suite, secrets: Collection[str]) -> list[object]:
    """Of a value that may be a secret, or that is a path, only its being there counts."""

    def is_setting(name: str, value: str) -> bool:
        return len(value) <= _LONGEST_SETTING and name not in secrets and not CREDENTIAL_NAME.search(name)

    own = {name: value if is_setting(name, value) else bool(value) for name, value in passed(suite.pass_env).items()}
    settings = {name: value for name, value in tool_settings(network=False).items() if name not in (*own, *secrets)}
    of_tools = {name: value.startswith("/") or value for name, value in settings.items()}
    return [own, of_tools, [(Path.home() / name).exists() for name in suite.pass_home]]
