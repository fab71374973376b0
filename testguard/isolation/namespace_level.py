"""`namespace` isolation: bubblewrap gives the tests their own processes, network and view of the files."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from testguard.adapters.toolchain import known_tools
from testguard.isolation.collect import stays_inside
from testguard.isolation.command import Command, Layout
from testguard.isolation.ignored import Importer, is_module_folder
from testguard.isolation.seat import Folders
from testguard.isolation.supervisor.orders import Orders
from testguard.isolation.toolchains import locate
from testguard.isolation.user_level import ConfinedSandbox
from testguard.isolation.visibility import SYSTEM, outermost, search_path, within
from testguard.isolation.watch import SUPERVISOR, supervisor_command
from testguard.model.plan import Isolation

_OWN = Path("/run/testguard")
_Mounts = dict[Path, tuple[str, ...]]
"""For each place in the sandbox, the options of bubblewrap that come before it."""


@dataclass(frozen=True)
class Bubblewrap:
    """One way of starting bubblewrap."""

    command: tuple[str, ...]
    privileged: bool
    overlays: bool


class NamespaceSandbox(ConfinedSandbox):
    level = Isolation.NAMESPACE
    twins_run_at_once = True

    def __init__(self, layout: Layout, bubblewrap: Bubblewrap) -> None:
        super().__init__(layout)
        self.root = layout.checkout
        self._bubblewrap = bubblewrap
        self._originals: dict[Path, Path] = {}
        self._mounted: list[str] = []

    def take_turn(self) -> None:
        """Each twin has mounts of its own."""

    def _move_into(self, clone: Folders) -> None:
        self.stored, self.layout = clone, replace(self.layout, copy=clone.copy)

    def _confine(self, stack: ExitStack) -> None:
        super()._confine(stack)
        uid, gid = (self._uid, self._uid) if self._uid else (os.getuid(), os.getgid())
        # Many programs look the home up by uid, and the machine up by its name.
        self._write_etc("passwd", [*_other_than(uid, _etc("passwd")), f"testguard:x:{uid}:{gid}::{self.home}:/bin/sh"])
        self._write_etc("group", [*_other_than(gid, _etc("group")), f"testguard:x:{gid}:"])
        self._write_etc("hosts", [f"127.0.0.1 localhost {os.uname().nodename}", *_etc("hosts")])

    def _write_etc(self, name: str, lines: list[str]) -> None:
        (self.layout.scratch / name).write_bytes(os.fsencode("".join(f"{line}\n" for line in lines)))
        (self.layout.scratch / name).chmod(0o644)

    def _seen_as(self, folder: Path) -> Path:
        return self._originals.setdefault(folder, _OWN / "originals" / str(len(self._originals)) / folder.name)

    def _borrow(self, importer: Importer, paths: list[str]) -> None:
        for path in paths:
            source, target = self.layout.checkout / path, self.layout.copy / path
            # A mount is read-only unless it gets an overlay, and a run must be able to write to a module folder.
            gets_overlay = self._bubblewrap.overlays and not importer.holds_hidden(path)
            can_mount = source.is_dir() and not source.is_symlink() and not os.path.lexists(target)
            if can_mount and (gets_overlay or not is_module_folder(path)):
                target.mkdir()
                self._mounted.append(path)
            elif source.is_symlink() and importer.holds_hidden(path):
                importer.link(path)
            else:
                importer.copy(path)

    def _level_variables(self) -> dict[str, str]:
        return {variable: str(original) for variable, original, _ in self._replaced_caches()}

    def _replaced_caches(self) -> Iterator[tuple[str, Path, Path]]:
        """Yield the variable, the original and the mirror of each cache whose mirror takes the original's place."""
        for cache in (cache for cache in known_tools().caches if cache.keeps_its_path and self.layout.has_caches):
            original, mirror = locate(cache.variable, cache.places), self.stored.home / cache.places[0]
            # An earlier command may have put a link there, which bubblewrap would follow.
            is_plain = stays_inside(self.stored.home, f"{cache.places[0]}/.x") and mirror.is_dir()
            if original and is_plain and not within(original, [self.root]):
                yield cache.variable, original.resolve(), mirror

    def _on_host(self, path: Path) -> Path:
        if within(path, [self.home]):
            return self.stored.home / path.relative_to(self.home)
        if not within(path, [self.root]) or within(path, (self.root / folder for folder in self._mounted)):
            return path
        return self.layout.copy / path.relative_to(self.root)

    def _enclose(self, command: Command, orders: Orders) -> list[str]:
        super()._enclose(command, orders)
        confinement = orders["confinement"]
        confinement["drop_capabilities"] = True
        if self._bubblewrap.privileged:
            confinement.setdefault("identity", (os.getuid(), os.getgid()))
        shown, hidden = self._visible(command, orders)
        borrowed, confinement["overlays"] = self._borrowed_folders(hidden)
        mounts = self._machine(shown, hidden) | self._own_folders(command.network) | borrowed
        options = ["--unshare-pid", "--unshare-ipc", "--as-pid-1", "--die-with-parent", "--new-session"]
        options += [] if command.network else ["--unshare-net"]
        if not self._bubblewrap.privileged:
            # The supervisor mounts the overlays with these, and drops them before the tests start.
            capabilities = ("CAP_SYS_ADMIN", "CAP_DAC_OVERRIDE") if confinement["overlays"] else ()
            options += ["--unshare-user", *(word for name in capabilities for word in ("--cap-add", name))]
        inside = supervisor_command(_OWN / SUPERVISOR.name)
        return [*self._bubblewrap.command, *options, *_in_order(mounts), "--remount-ro", "/", "--chdir", "/", *inside]

    def _borrowed_folders(self, hidden: list[Path]) -> tuple[_Mounts, dict[str, list[str]]]:
        """Return their mounts, and those that get an overlay, each with the caches that start empty."""
        mounts: _Mounts = {}
        overlays = {}
        # An earlier command may have put a link in the way, which bubblewrap would follow.
        for path in (path for path in self._mounted if stays_inside(self.layout.copy, f"{path}/.x")):
            folder = self.root / path
            masks = {secret: _mask(secret) for secret in hidden if within(secret, [folder])}
            mounts |= {folder: ("--ro-bind", str(folder)), **masks}
            # An overlay sees only the folder itself, not the masks that are mounted in it.
            if self._bubblewrap.overlays and not masks:
                caches = (folder / name for name in known_tools().module_caches)
                overlays[str(folder)] = [cache.name for cache in caches if cache.is_dir() and not cache.is_symlink()]
        return mounts, overlays

    def _machine(self, shown: set[Path], hidden: list[Path]) -> _Mounts:
        """Show the machine's files read-only, and mask the secrets among them that nothing else will cover."""
        replaced: _Mounts = {original: ("--bind", str(mirror)) for _, original, mirror in self._replaced_caches()}
        bound = [path for path in outermost(shown, hidden) if not within(path, replaced)]
        mounts: _Mounts = {
            path: ("--symlink", str(path.readlink()))
            if path in SYSTEM and path.is_symlink()
            else ("--ro-bind", str(path))
            for path in bound
        }
        for secret in outermost(hidden, bound):
            if within(secret, bound) and not within(secret, [self.root, *replaced]):
                mounts[secret] = _mask(secret)
        for folder in ("/tmp", "/var/tmp", "/dev/shm"):
            mounts[Path(folder)] = ("--perms", "1777", "--tmpfs")
        mounts |= {Path("/proc"): ("--proc",), Path("/dev"): ("--dev",)}
        return mounts | replaced

    def _own_folders(self, network: bool) -> _Mounts:
        scratch = self.layout.scratch
        mounts: _Mounts = {place: ("--ro-bind", str(folder)) for folder, place in self._originals.items()}
        mounts[self._folders] = ("--bind", str(self._folders))
        mounts[self.home] = ("--bind", str(self.stored.home))
        mounts[self.root] = ("--bind", str(self.layout.copy))
        mounts[_OWN / "layers"] = ("--perms", "0700", "--tmpfs")
        # The supervisor has more rights than the tests, so neither it nor its interpreter may come from the copy.
        mounts[_OWN / SUPERVISOR.name] = ("--ro-bind", str(SUPERVISOR))
        if within(interpreter := Path(sys.base_prefix).resolve(), [self.root]):
            mounts[interpreter] = ("--ro-bind", str(interpreter))
        for name in ("passwd", "group") if network else ("passwd", "group", "hosts"):
            if Path("/etc", name).exists():
                mounts[Path("/etc", name).resolve()] = ("--ro-bind", str(scratch / name))
        return mounts


def ways_to_start() -> list[Bubblewrap]:
    """Return what is worth trying on this machine, best first."""
    program, sudo = (shutil.which(name, path=os.pathsep.join(map(str, search_path()))) for name in ("bwrap", "sudo"))
    if program is None:
        return []
    commands: list[tuple[tuple[str, ...], bool]] = [((program,), os.getuid() == 0)]
    if os.getuid() != 0 and sudo:
        commands.append(((sudo, "-n", program), True))
    return [Bubblewrap(command, root, overlays) for command, root in commands for overlays in (True, False)]


def _etc(name: str) -> list[str]:
    return os.fsdecode(Path("/etc", name).read_bytes()).splitlines() if Path("/etc", name).exists() else []


def _other_than(number: int, accounts: list[str]) -> list[str]:
    return [line for line in accounts if line.split(":")[2:3] != [str(number)]]


def _mask(path: Path) -> tuple[str, ...]:
    return ("--tmpfs",) if path.is_dir() else ("--ro-bind", os.devnull)


def _in_order(mounts: _Mounts) -> list[str]:
    """Outer places come first. Parents are made by name, because bubblewrap would shut other users out of them."""
    parents: _Mounts = {parent: ("--dir",) for place in mounts for parent in place.parents[:-1]}
    return [word for place, options in sorted((parents | mounts).items()) for word in (*options, str(place))]
