"""`user` isolation: also a uid of its own and, where the kernel has Landlock, a list of what it may open."""

import os
import stat
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from testguard.adapters.toolchain import known_tools
from testguard.git.temporary import temporary_root
from testguard.isolation.claims import claim_uid
from testguard.isolation.command import Command
from testguard.isolation.ignored import is_module_folder
from testguard.isolation.process_level import Sandbox
from testguard.isolation.supervisor.orders import Orders
from testguard.isolation.visibility import SYSTEM, around, named_paths, needed_to_run, secret_places, within
from testguard.model.plan import Isolation

# The kernel counts threads. This only has to stop a fork bomb until `limits.processes` is next checked.
_THREADS_PER_PROCESS, _SPARE_THREADS = 2, 2048


class ConfinedSandbox(Sandbox):
    """What `user` and `namespace` share: a list of what can be seen and, under root, another uid."""

    _uid: int | None = None

    def _confine(self, stack: ExitStack) -> None:
        super()._confine(stack)
        if os.getuid() == 0:
            self._uid = stack.enter_context(claim_uid())
            for folder in self.stored:
                _hand_over(folder, self._uid)
                # Shut the door, because the uid goes to another sandbox later.
                stack.callback(_take_back, folder)
            stack.callback(_take_back, self._folders)

    def _enclose(self, command: Command, orders: Orders) -> list[str]:
        if self._uid is not None:
            for folder in self._folders.iterdir():
                _hand_over(folder, self._uid)
            orders["confinement"]["identity"] = (self._uid, self._uid)
            orders["confinement"]["threads"] = command.limits.processes * _THREADS_PER_PROCESS + _SPARE_THREADS
        return super()._enclose(command, orders)

    def _visible(self, command: Command, orders: Orders) -> tuple[set[Path], list[Path]]:
        """Return what the tests may read outside their own folders, and what within that they may not."""
        layout = self.layout
        ignored = [layout.checkout / path for path in (*layout.borrowed, *layout.private)]
        named = named_paths(value for name, value in orders["env"].items() if name not in ("PATH", "TMPDIR"))
        named = [path for path in named if not within(path, (self.root, self.home, layout.scratch))]
        named += [*self._tools.installations, *(folder for folder in ignored if folder.is_symlink())]
        shown = needed_to_run(self._program_folders(orders, ignored), named, layout.checkout)
        shown = {path for path in shown if not within(path, [hidden.resolve() for hidden in layout.hidden])}
        hidden = secret_places(layout.checkout, (*layout.hidden, *layout.withheld_from_borrowed))
        hidden += [path / ".git" for path in shown]
        return {*filter(Path.exists, SYSTEM), *shown}, [path for path in hidden if os.access(path, os.F_OK)]

    def _program_folders(self, orders: Orders, ignored: list[Path]) -> list[Path]:
        layout, markers = self.layout, known_tools().environment_markers
        commands = [orders["argv"], orders["console"], *(service["argv"] for service in orders["services"])]
        folders = [Path(argv[0]).parent for argv in commands if argv and argv[0].startswith("/")]
        folders += map(Path, orders["env"]["PATH"].split(os.pathsep))
        # What tests wrote must not widen their own view, so links are looked up in the checkout, not the copy.
        folders = [layout.checkout / f.relative_to(self.root) if within(f, [self.root]) else f for f in folders]
        # Nor must a link that the candidate committed.
        writable = (layout.checkout, self.home, layout.scratch)
        folders = [f for f in folders if within(f, ignored) or not within(f, writable)]
        return folders + [folder / "bin" for folder in ignored if any((folder / name).is_file() for name in markers)]


class UserSandbox(ConfinedSandbox):
    level = Isolation.USER

    def _confine(self, stack: ExitStack) -> None:
        super()._confine(stack)
        self.layout.copy.chmod(0o700)
        temporary = temporary_root(self.layout.checkout)
        for folder in {self.layout.scratch, *self.layout.scratch.parents, *self.layout.copy.parents}:
            # The caller's own temporary folders must let the uid pass; nothing else on the machine is changed.
            if folder == self.layout.scratch or temporary in folder.parents:
                folder.chmod(folder.stat().st_mode | stat.S_IXOTH)

    def closed_place(
        self, programs: Iterable[str], path: Iterable[Path], directory: str = ".", homes: Iterable[str] = ()
    ) -> str | None:
        found = [self._find(program, path, directory) for program in sorted(programs)]
        places = [file for file in found if file and self._is_the_machines(file)]
        places += [folder for variable in homes for folder in self._tools.homes.get(variable, ())]
        places += [self.layout.checkout / folder for folder in self.layout.borrowed if is_module_folder(folder)]
        return self._first_closed(places, path)

    def _enclose(self, command: Command, orders: Orders) -> list[str]:
        layout = self.layout
        shown, hidden = self._visible(command, orders)
        shown |= {*self._tools.mirrored, *layout.objects, *(layout.checkout / path for path in layout.borrowed)}
        hidden.append(layout.checkout)
        readable = [part for path in shown for part in around(path.resolve(), hidden)]
        # An import may find nothing in a folder that it cannot list, even if only a `.git` in it is hidden.
        orders["confinement"]["listable"] = [str(path) for path in shown if path.is_dir() and path not in hidden]
        orders["confinement"]["readable"] = ["/proc", *map(str, readable)]
        orders["confinement"]["writable"] = ["/dev", *map(str, self.stored), str(layout.scratch)]
        return super()._enclose(command, orders)


def _hand_over(folder: Path, uid: int) -> None:
    os.chown(folder, uid, uid, follow_symlinks=False)
    pending = [str(folder)]
    while pending:
        with os.scandir(pending.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
                elif entry.is_symlink() or entry.stat().st_nlink > 1:
                    # A hard link is also a file of the checkout.
                    continue
                os.chown(entry, uid, uid, follow_symlinks=False)


def _take_back(folder: Path) -> None:
    os.chown(folder, os.getuid(), os.getgid(), follow_symlinks=False)
    folder.chmod(0o700)
