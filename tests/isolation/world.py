"""A checkout, a copy and a real sandbox around them."""

import os
import shutil
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path

import psutil

from testguard.isolation.command import Command, Layout
from testguard.isolation.sandbox import obstacle, open_sandbox
from tests.support import unavailable

# An interpreter that another uid can start, wherever this one is.
PYTHON = shutil.which("python3", path="/usr/bin:/usr/local/bin") or "python3"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            (folder / name).symlink_to(content)
        else:
            (folder / name).write_text(content)
            (folder / name).chmod(0o755 if content.startswith("#!") else 0o644)


def running(marker):
    return [p for p in psutil.process_iter(["cmdline"]) if marker in (p.info["cmdline"] or ())]


class World(ExitStack):
    """Every file in it is readable by all, so only the sandbox keeps the tests from one."""

    def __init__(self, level):
        super().__init__()
        if reason := obstacle(level):
            unavailable(f"no {level} isolation: {reason}")
        self.level = level
        self.path = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="tg-"))).resolve()
        self.path.chmod(0o755)
        self.checkout, self.copy, self.log = self.path / "checkout", self.path / "copy", self.path / "logs/output.log"
        for folder in (self.checkout, self.copy, self.path / "scratch"):
            folder.mkdir()
        self.sandbox = None

    def open(self, **layout):
        layout = Layout(self.checkout, self.copy, self.path / "scratch", **layout)
        self.sandbox = self.enter_context(open_sandbox(self.level, layout))
        return self.sandbox

    def run(self, *argv, cancel=None, on_start=lambda _: None, **options):
        command = Command(tuple(map(os.fspath, argv)), self.log, **{"timeout": 60} | options)
        return (self.sandbox or self.open()).run(command, cancel or threading.Event(), on_start)

    def shell(self, script, **options):
        """Return what a script that must succeed prints."""
        ended = self.run("sh", "-ec", script, **options)
        assert ended.code == 0, (ended, self.output)
        return self.output.strip()

    @property
    def output(self):
        return self.log.read_text()
