"""A commit's files as the programs that run there see them: through links, inside submodules, and decoded."""

import difflib
import posixpath
from collections.abc import Collection, Iterator, Mapping
from functools import cache, cached_property

from testguard.adapters.registry import language_of
from testguard.git.tree import LINK_MODE, GitTree
from testguard.model.codes import Code
from testguard.model.finding import GateError
from testguard.model.source import Diff, FileChange

_MOST_HOPS = 16
_MOST_LINKED_FILES = 500_000


class View:
    def __init__(self, tree: GitTree, submodules: Mapping[str, GitTree] | None = None) -> None:
        """`submodules` holds the commits of those whose files are to show."""
        self.tree = tree
        self._submodules = submodules or {}
        self._links = {path for path, entry in tree.entries.items() if entry.mode == LINK_MODE}
        self.routes: dict[str, tuple[str, ...]] = {}
        """For a file that is stored under another path: the links on the way, then that path or its submodule."""
        self._homes: dict[str, tuple[GitTree, str]] = {}
        for link in sorted(self._links):
            self._follow(link)
        for folder, inner in self._submodules.items():
            for path in inner.paths:
                self.routes[f"{folder}/{path}"], self._homes[f"{folder}/{path}"] = (folder,), (inner, path)

    @cached_property
    def opened(self) -> frozenset[str]:
        """The links and submodules that stand for other files."""
        return frozenset(route[0] for route in self.routes.values()).union(self._submodules)

    @property
    def targets(self) -> dict[str, str]:
        return {path: route[-1] for path, route in self.routes.items() if len(route) > 1}

    @cached_property
    def paths(self) -> Collection[str]:
        if not self.routes:
            return self.tree.paths
        return dict.fromkeys([*(path for path in self.tree.paths if path not in self.opened), *self.routes]).keys()

    def read(self, path: str) -> bytes | None:
        content, language = self.stored(path), language_of(path)
        return language.as_interpreted(content) if content and language else content

    def stored(self, path: str) -> bytes | None:
        tree, home = self._home(path)
        return tree.read(home)

    def size(self, path: str) -> int:
        tree, home = self._home(path)
        return tree.size(home)

    def identity(self, path: str) -> str | None:
        tree, home = self._home(path)
        return tree.entries[home].oid if path in self.paths else None

    def _home(self, path: str) -> tuple[GitTree, str]:
        return self._homes.get(path) or (self.tree, path)

    def _follow(self, link: str) -> None:
        route = self._route(link)
        target = route[-1] if route else None
        if target is None or link.startswith(f"{target}/"):
            return
        is_folder = target not in self.tree.paths
        inside = [path for path in self.tree.paths if path.startswith(f"{target}/")] if is_folder else []
        for path in inside or [target]:
            alias = link + path.removeprefix(target)
            if (own := self._route(alias) if inside else route) and own[-1] in self.tree.paths:
                self.routes[alias], self._homes[alias] = own, (self.tree, own[-1])
        if len(self.routes) > _MOST_LINKED_FILES:
            message = f"the links of this repository lead to more than {_MOST_LINKED_FILES:,} files"
            raise GateError(Code.LIMIT_EXCEEDED, message, path=link, help="remove links to large folders")

    def _route(self, path: str) -> tuple[str, ...] | None:
        """There is none for a loop, or a way out of the repository."""
        links: list[str] = []
        while len(links) <= _MOST_HOPS:
            link = next((start for start in _starts(path) if start in self._links), None)
            if link is None:
                return (*links, path)
            links.append(link)
            written = (self.tree.read(link) or b"").decode(errors="surrogateescape")
            path = posixpath.normpath(posixpath.join(posixpath.dirname(link), written) + path.removeprefix(link))
            if path.startswith("/") or path.split("/")[0] in (".", ".."):
                break
        return None


def _starts(path: str) -> Iterator[str]:
    parts = path.split("/")
    return ("/".join(parts[:length]) for length in range(1, len(parts) + 1))


def seen_through(stored: Diff, old: View, new: View) -> Diff:
    """Return the diff of two views, in which a change to a link's target is also a change to the link."""
    aliases = old.routes.keys() | new.routes.keys()
    indirect = aliases | old.opened | new.opened
    direct = [change for change in stored.changes if indirect.isdisjoint(change.paths)]
    rest = aliases | (stored.paths - {path for change in direct for path in change.paths})
    changes = direct + [
        FileChange(path if path in old.paths else None, path if path in new.paths else None)
        for path in sorted(rest)
        if old.identity(path) != new.identity(path)
    ]
    origins = {change.new: change.old or "" for change in changes}

    @cache
    def added_lines(path: str) -> frozenset[int]:
        if path not in origins:
            return frozenset()
        sides = ((old, origins[path]), (new, path))
        before, after = ((view.read(name) or b"").replace(b"\r\n", b"\n") for view, name in sides)
        has_gits_lines = all(
            text == (view.stored(name) or b"").replace(b"\r\n", b"\n")
            for text, (view, name) in zip((before, after), sides, strict=True)
        )
        return stored.added_lines(path) if has_gits_lines and path not in rest else _added_lines(before, after)

    submodules = frozenset(old.tree.submodules.keys() | new.tree.submodules.keys())
    return Diff(old, new, tuple(changes), added_lines, old.targets, new.targets, submodules)


def _added_lines(before: bytes, after: bytes) -> frozenset[int]:
    edits = difflib.SequenceMatcher(None, before.split(b"\n"), after.split(b"\n")).get_opcodes()
    return frozenset(line + 1 for kind, _, _, start, end in edits if kind != "equal" for line in range(start, end))


def as_stored(files: Mapping[str, bytes | None], source: View, onto: View) -> dict[str, bytes | None]:
    """Turn files that were taken from one view into what git must store, so that the other shows them."""
    stored: dict[str, bytes | None] = {}
    for path, content in files.items():
        if path in source.routes or path in onto.routes:
            places = {*source.routes.get(path, (path,)), onto.routes.get(path, (path,))[0]}
            stored |= {place: source.tree.read(place) for place in places}
        else:
            stored[path] = source.stored(path) if content == source.read(path) else content
    return stored
