"""From a test's module path to the file and line that declare it.

Files are scanned, not parsed: a parser does not see the functions and modules in the call of a macro like `proptest!`.
"""

import re
from dataclasses import dataclass, field
from functools import cache

from testguard.ecosystems.rust.crates import module_file
from testguard.model.cases import Case
from testguard.model.paths import folder_of, join, relative
from testguard.model.source import Tree, source_text

# Comments and literals come first, so that what they hold is passed over.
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

    def placed(self, case: Case, root: str, directory: str) -> Case:
        """Turn a case that has libtest's name into one of the target with this root, in a suite in `directory`."""
        path, names, line = self.locate(root, case.id)
        return case._replace(id=f"{relative(root, directory)}::{case.id}", path=path, names=names, line=line)

    def locate(self, root: str, name: str) -> tuple[str, tuple[str, ...], int | None]:
        """Return a test's file, its names within that file, and its line where a plain `fn` declares it."""
        *modules, function = (part.removeprefix("r#") for part in name.split("::"))
        path, folder = root, folder_of(root)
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
        # A module that the file does not show may come from a macro, so its own file is looked for all the same.
        named = outline.files.get(module)
        file = None if module in outline.inline else module_file(self._tree, path, folder, module, named)
        return (file, folder_of(file) if named else join(folder, *module)) if file else None

    def _read(self, path: str) -> _Outline:
        text = source_text(self._tree, path)
        outline = _Outline()
        blocks: list[str | None] = []  # None for a block that is not a module.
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
