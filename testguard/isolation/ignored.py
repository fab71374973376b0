"""Bringing the checkout's ignored files, such as build output and installed packages, into a copy."""

import os
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from testguard.adapters.toolchain import any_of, known_tools
from testguard.isolation.collect import stays_inside
from testguard.isolation.command import Layout
from testguard.isolation.visibility import within
from testguard.model.paths import folder_of

_LARGEST_LAUNCHER = 8192


class Importer:
    """Whatever is in the copy already wins, and nothing is written through a link that the candidate committed."""

    def __init__(self, layout: Layout, root: Path, seen_as: Callable[[Path], Path] = Path) -> None:
        """`seen_as` says where the tests will find a folder of the machine. If elsewhere, they can only read it."""
        self._seen_as = seen_as
        self._checkout, self._copy, self._root = layout.checkout, layout.copy, root
        self._hidden = {str(path.resolve()) for path in layout.hidden}
        self._hidden |= {str(layout.checkout / path) for path in layout.withheld}
        self._above_hidden = {str(folder) for path in self._hidden for folder in Path(path).parents}
        self._is_replaced_whole = any_of(known_tools().replaced_whole).search

    def vacant(self, paths: Iterable[str]) -> Iterator[str]:
        """Yield the paths that the copy has room for, with their parents made."""
        for path in paths:
            source = self._checkout / path
            if stays_inside(self._copy, path) and self._hidden.isdisjoint(map(str, (source, *source.parents))):
                (self._copy / path).parent.mkdir(parents=True, exist_ok=True)
                yield path.rstrip("/")

    def copy(self, path: str, *, hard_links: bool = False) -> None:
        """Copy a file or folder with its modification times, which build tools go by."""
        pending, is_needless = [path], any_of(known_tools().never_read).search
        while pending:
            path = pending.pop()
            source, target = self._checkout / path, self._copy / path
            taken = _kind(target)
            if str(source) in self._hidden or is_needless(path) or taken not in (None, stat.S_IFDIR):
                continue
            # An ignored file may vanish or be another user's; the run then does without it, as a fresh clone would.
            with suppress(FileNotFoundError, PermissionError, FileExistsError):
                kind = _kind(source, follows=str(source) in self._above_hidden)
                if kind == stat.S_IFLNK:
                    self._relink(path)
                elif kind == stat.S_IFDIR:
                    target.mkdir(exist_ok=True)
                    pending += [f"{path}/{name}" for name in self._names(path)]
                elif kind == stat.S_IFREG and not taken and not self._lend(path):
                    _copy_file(source, target, hard_links)
                    self._retarget_script(target)

    def link(self, path: str) -> None:
        """Make a real folder of links to the checkout, so that what is new in it stays in the copy."""
        is_plain_link = (self._checkout / path).is_symlink() and not self.holds_hidden(path)
        if is_plain_link or not (self._checkout / path).is_dir():
            self.copy(path)
            return
        if (self._copy / path).is_symlink() or (self._copy / path).is_file():
            return
        (self._copy / path).mkdir(exist_ok=True)
        for name in self._names(path):
            child = f"{path}/{name}"
            source = self._checkout / child
            if str(source) in self._hidden:
                continue
            # A link to a whole folder would show what is hidden in it, and keep its links pointing at the checkout.
            is_group = any(fnmatchcase(name, group) for group in known_tools().module_groups)
            if is_group or self.holds_hidden(child) or not source.is_dir() or source.is_symlink():
                self.link(child)
            elif not os.path.lexists(self._copy / child):
                (self._copy / child).symlink_to(source)

    def _lend(self, path: str) -> bool:
        """Link to a large file that its tool only reads or replaces, if the tests cannot write through the link."""
        if not self._is_replaced_whole(path) or self.holds_hidden(folder_of(path)):
            return False
        source = self._checkout / path
        is_public = source.stat().st_mode & stat.S_IROTH and source.parent.stat().st_mode & stat.S_IXOTH
        if not is_public or (folder := self._seen_as(source.parent)) == source.parent:
            return False
        (self._copy / path).symlink_to(folder / source.name)
        return True

    def holds_hidden(self, path: str) -> bool:
        return str(self._checkout / path) in self._above_hidden

    def links_to_workspace(self, path: str) -> bool:
        """Say whether a module folder has a package that is really a folder of the checkout."""
        if not is_module_folder(path):
            return False
        modules = self._checkout / path
        # What is hidden belongs to the tools, and is no package.
        groups = (f"{group}/*" for group in known_tools().module_groups if not group.startswith("."))
        packages = (package for pattern in ("[!.]*", *groups) for package in modules.glob(pattern))
        targets = (package.resolve() for package in packages if package.is_symlink())
        return any(within(target, [self._checkout]) and modules.name not in target.parts for target in targets)

    def _names(self, path: str) -> list[str]:
        skipped = known_tools().module_caches if is_module_folder(path) else ()
        with suppress(PermissionError, FileNotFoundError):
            return [child.name for child in (self._checkout / path).iterdir() if child.name not in skipped]
        return []

    def _retarget_script(self, script: Path) -> None:
        """An installed script names its interpreter in full, so the copy's installer would write to the checkout."""
        if self._root == self._checkout or script.parent.name != "bin" or script.stat().st_nlink > 1:
            return
        with script.open("rb") as file:
            text = file.read(_LARGEST_LAUNCHER)
        if text.startswith(b"#!") and len(text) < _LARGEST_LAUNCHER and (old := bytes(self._checkout) + b"/") in text:
            script.write_bytes(text.replace(old, bytes(self._root) + b"/", 1))

    def _relink(self, path: str) -> None:
        """A link to a place in the checkout leads to that place in the copy; any other, to where it did."""
        source = self._checkout / path
        written = source.readlink()
        target = Path(os.path.normpath(source.parent / written))
        if within(target, [self._checkout]):
            target = self._root / target.relative_to(self._checkout) if written.is_absolute() else written
        (self._copy / path).symlink_to(target)


def is_module_folder(path: str) -> bool:
    return Path(path).name in known_tools().module_folders


def _kind(place: Path, *, follows: bool = False) -> int | None:
    try:
        return stat.S_IFMT(place.stat(follow_symlinks=follows).st_mode)
    except OSError:
        return None


def _copy_file(source: Path, target: Path, hard_link: bool) -> None:
    if hard_link:
        # Another file system cannot share the file.
        with suppress(OSError):
            target.hardlink_to(source)
            return
    shutil.copy2(source, target)
