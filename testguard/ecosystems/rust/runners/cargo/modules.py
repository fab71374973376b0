"""From a test's module path to the file and line that declare it."""

import posixpath
import re
from dataclasses import dataclass, field
from functools import cache

from testguard.model.paths import join
from testguard.model.source import MAX_SOURCE_BYTES, Tree, text_of

_ITEM = re.compile(
    r"""//[^\n]*|(?s:/\*.*?\*/)|\br(?P<hashes>\#*)"(?s:.*?)"(?P=hashes)|"(?:\\(?s:.)|[^"\\])*"|'(?:\\.|[^'\\])'"""
    r"""|\#\[\s*path\s*=\s*"(?P<path>[^"]+)"\s*\]"""
    r"|\bmod\s+(?:r\#)?(?P<module>\w+)\s*(?P<opens>[;{])|\bfn\s+(?:r\#)?(?P<function>\w+)|(?P<brace>[{}])"
)


@dataclass
class _Outline:
    """The items of one file, by their path through its inline modules."""

    functions: dict[tuple[str, ...], int] = field(default_factory=dict)
    files: dict[tuple[str, ...], str | None] = field(default_factory=dict)
    """Each `mod NAME;`, with its `#[path]` if it has one."""
    inline: set[tuple[str, ...]] = field(default_factory=set)


class Modules:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._outline = cache(self._read)

    def locate(self, root: str, name: str) -> tuple[str, tuple[str, ...], int | None]:
        """Return a test's file, its names within that file, and its line where a plain `fn` declares it."""
        *modules, function = (part.removeprefix("r#") for part in name.split("::"))
        path, folder = root, posixpath.dirname(root)
        inline: tuple[str, ...] = ()
        for module in modules:
            inline = (*inline, module)
            if found := self._file_of(path, folder, inline):
                (path, folder), inline = found, ()
        names = (*inline, function)
        functions = self._outline(path).functions
        # rstest and test-case turn a function into a module of rows.
        declared = next((names[:end] for end in range(len(names), 0, -1) if names[:end] in functions), None)
        if declared is None or (declared != names and declared in self._outline(path).inline):
            return path, names, None
        return path, declared, functions[declared]

    def _file_of(self, path: str, folder: str, module: tuple[str, ...]) -> tuple[str, str] | None:
        """Return the file of a module, and the folder of its own modules."""
        outline = self._outline(path)
        if module in outline.inline:
            return None
        if named := outline.files.get(module):
            file = join(posixpath.join(folder, *module[:-1]) if module[:-1] else posixpath.dirname(path), named)
            return (file, posixpath.dirname(file)) if file in self._tree.paths else None
        # A macro may have declared it, so the file decides.
        below = posixpath.join(folder, *module)
        return next(((file, below) for file in (f"{below}.rs", f"{below}/mod.rs") if file in self._tree.paths), None)

    def _read(self, path: str) -> _Outline:
        readable = path in self._tree.paths and self._tree.size(path) <= MAX_SOURCE_BYTES
        text = (readable and text_of(self._tree, path)) or ""
        outline = _Outline()
        blocks: list[str | None] = []
        named = None
        line, counted = 1, 0
        for item in _ITEM.finditer(text):
            if item["function"] or item["module"]:
                names = (*filter(None, blocks), item["function"] or item["module"])
                line, counted = line + text.count("\n", counted, item.start()), item.start()
                if item["function"]:
                    outline.functions.setdefault(names, line)
                elif item["opens"] == ";":
                    outline.files.setdefault(names, named)
                else:
                    outline.inline.add(names)
                    blocks.append(item["module"])
                named = None
            elif item["path"]:
                named = item["path"]
            elif item["brace"]:
                blocks[:] = [*blocks, None] if item["brace"] == "{" else blocks[:-1]
        return outline
