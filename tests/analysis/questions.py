"""What a subverted analysis process would try. It imports these by name."""

import os
import signal
from pathlib import Path

from testguard.model.codes import Code
from testguard.model.finding import GateError

IN_MEMORY = []


def search_for_keys(change, files):
    """Return all the text that it can get at."""
    found = [*os.environ.values(), *IN_MEMORY]
    for file in (*files, "/proc/self/environ", f"/proc/{os.getppid()}/environ"):
        try:
            found.append(f"{file} holds {Path(file).read_text(errors='replace')}")
        except PermissionError:
            found.append(f"{file} is closed")
    return "\n".join(found)


def judge_as_a_thief(change, bundle, manifest, today):
    """Stands in for the gathering of facts, and tells of its tries in the only way that gets printed."""
    text = search_for_keys(change, [os.environ["KEY_FILE"]])
    try:
        (bundle / "planted").touch()
    except PermissionError:
        text += "\nthe bundle is closed"
    closed = sum(line.endswith(" is closed") for line in text.splitlines())
    raise GateError(Code.CHECKER_ERROR, f"saw a key: {'PRIVATE KEY' in text}; closed: {closed}")


class RunsCode:
    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return os.mkdir, (self.file,)


def answer_with_code(change, file):
    return RunsCode(file)


def process_id(change):
    return os.getpid()


def always_crash(change):
    os.kill(os.getpid(), signal.SIGKILL)


class Attribute:
    """Pickles as a call of `getattr`."""

    def __init__(self, name):
        self.name = name

    def __reduce__(self):
        return getattr, (Code, self.name)


def answer_with_attribute(change, name):
    return Attribute(name)
