"""A PATH like that of a fresh CI machine: the system's programs and the toolchains, and nothing installed with them."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from testguard.adapters.registry import ecosystems
from testguard.isolation.sandbox import available_levels
from testguard.isolation.visibility import search_path
from testguard.model.source import Tree

_SYSTEM = ("/usr/sbin", "/usr/bin", "/sbin", "/bin")
_OWN_PROGRAMS = ("git", "git-lfs")


class BareMachine:
    def __init__(self, folder: Path) -> None:
        self._programs = folder / "bin"
        self._real_path = os.pathsep.join(map(str, search_path()))
        self._path = os.pathsep.join((str(self._programs), *_SYSTEM))

    def lacks(self, program: str) -> bool:
        return shutil.which(program, path=self._path) is None

    def original(self, program: str) -> str | None:
        """Find a program on the real machine."""
        return shutil.which(program, path=self._real_path)

    def lend(self, program: str) -> None:
        self._programs.mkdir(exist_ok=True)
        if (original := self.original(program)) and not os.path.lexists(self._programs / program):
            (self._programs / program).symlink_to(original)

    @contextmanager
    def in_place(self) -> Iterator[None]:
        """Runners look for their programs before there is a sandbox, so it is this process's own PATH that changes."""
        os.environ["PATH"] = self._path
        try:
            yield
        finally:
            os.environ["PATH"] = self._real_path


@contextmanager
def bare_machine(checkout: Path, tree: Tree) -> Iterator[BareMachine]:
    available_levels()  # The ways to make a sandbox are found once, and that needs the real PATH.
    with tempfile.TemporaryDirectory(prefix="testguard-bare-") as name:
        folder = Path(name).resolve()
        folder.chmod(0o755)  # The tests may run as another user.
        programs = list(_OWN_PROGRAMS)
        for ecosystem in ecosystems():
            provisions = ecosystem.provisions.load()
            programs += provisions.programs
            if provisions.fresh_installation and any(path.endswith(tuple(ecosystem.sources)) for path in tree.paths):
                argv = [part.format(folder=folder) for part in provisions.fresh_installation]
                # In the checkout, a version manager picks the project's version. Without one, the run names the lack.
                with suppress(OSError):
                    subprocess.run(argv, cwd=checkout, capture_output=True, check=False)
        machine = BareMachine(folder)
        for program in programs:
            machine.lend(program)
        yield machine
