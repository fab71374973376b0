"""The workspaces of a repository that have tests, and whether the project runs those with nextest."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from testguard.adapters.parsing import parse
from testguard.ecosystems.rust.crates import Crates, module_stem
from testguard.ecosystems.rust.manifests import MANIFEST, manifest_in, package_of, workspace_root
from testguard.ecosystems.rust.nextest_config import CONFIG, config_in, profile_names
from testguard.model.paths import folder_of, is_within, join, name_of
from testguard.model.source import Tree, source_text, text_of
from testguard.source.commands import MAKEFILES, shell_lines
from testguard.source.config_files import listed, table
from testguard.source.projects import project_folders

_TEST = re.compile(rb"#\[\s*[\w:]*test")
_EXAMPLE = re.compile(rb"^\s*//[/!]\s*```", re.MULTILINE)
_INCLUDED_DOCUMENT = re.compile(r'^\s*#!?\[(?:cfg_attr\(\s*doctest,\s*)?doc\s*=\s*include_str!\("([^"]+)"\)', re.M)
_TASK_FILES = (*MAKEFILES, "Makefile.toml", "Taskfile.yml", "Taskfile.yaml", "mise.toml", ".mise.toml")
_CI_FILE = re.compile(r"(\.github/(workflows|actions)/.+|\.gitlab-ci|\.circleci/config)\.ya?ml")
_CALL = re.compile(r"(?<!miri )\bnextest (run|r)\b|\bllvm-cov( [-\w=.]+)* nextest\b|--test-runner[ =]nextest")
_PROFILE = re.compile(r"""(?:nextest\b.* (?:--profile|-P)[ =]|NEXTEST_PROFILE ?[:=] ?)["']?([\w-]+)""")


class Workspace(NamedTuple):
    tree: Tree
    folder: str
    sources: list[str]

    @property
    def uses_nextest(self) -> bool:
        is_chosen = join(self.folder, CONFIG) in self.tree.paths or any(map(_CALL.search, self._script_lines()))
        return is_chosen and any(_TEST.search(self.tree.read(path) or b"") for path in self.sources)

    @property
    def nextest_profile(self) -> str | None:
        """The profile `ci` if the project uses it, else the one that all its calls name."""
        lines = list(self._script_lines())
        named = {found[1] for found in map(_PROFILE.search, lines) if found}
        named &= set(profile_names(config_in(self.tree, join(self.folder, CONFIG))))
        if "ci" in named:
            return "ci"
        is_unanimous = len(named) == 1 and all(_PROFILE.search(line) for line in lines if _CALL.search(line))
        return named.pop() if is_unanimous else None

    @property
    def has_doctests(self) -> bool:
        """Their suite costs a build, so examples count only in a library, and if they are not ignored."""
        crates = Crates(self.tree)
        return any(self._is_in_library(crates, path) and self._has_examples(path) for path in self.sources)

    def _is_in_library(self, crates: Crates, path: str) -> bool:
        package = package_of(self.tree, path) or "."
        library = table(manifest_in(self.tree, package), "lib")
        is_linkable = not {"lib", "rlib", "proc-macro"}.isdisjoint(listed(library.get("crate-type", "lib")))
        root = join(package, str(library.get("path", "src/lib.rs")))
        if not is_linkable or library.get("doctest") is False or root not in self.tree.paths:
            return False
        # A library and a program share their folder, so only a declaration tells whose module a file is.
        top = next((file for file in reversed(crates.lineage(path)) if not crates.is_root(file)), path)
        is_declared = re.search(rf"\bmod\s+{re.escape(name_of(module_stem(top)))}\b", source_text(self.tree, root))
        return path == root or (is_within(path, folder_of(root)) and bool(is_declared))

    def _has_examples(self, path: str) -> bool:
        from testguard.ecosystems.rust.syntax.doctests import has_running_example

        source = source_text(self.tree, path)
        documents = [source_text(self.tree, join(folder_of(path), name)) for name in _INCLUDED_DOCUMENT.findall(source)]
        as_comments = ["".join(f"//! {line}\n" for line in document.splitlines()) for document in documents]
        texts = (text for text in (source, *as_comments) if re.search("```|~~~", text))
        return any(has_running_example(parse(path, text.encode())) for text in texts)

    def _script_lines(self) -> Iterator[str]:
        """A file at the top speaks for a workspace further down only if it names that folder."""
        for path in sorted(self.tree.paths):
            is_task_file = name_of(path) in _TASK_FILES
            is_own = is_task_file and folder_of(path) == self.folder
            if is_own or (is_task_file and folder_of(path) == ".") or _CI_FILE.fullmatch(path):
                text = text_of(self.tree, path) or ""
                if is_own or self.folder == "." or self.folder in text:
                    yield from shell_lines(text)


def tested_workspaces(tree: Tree) -> Iterator[Workspace]:
    roots = {folder: workspace_root(tree, folder) for folder in project_folders(tree, MANIFEST)}
    sources: dict[str, list[str]] = {}
    for path in tree.paths if roots else ():
        if path.endswith(".rs") and (root := roots.get(package_of(tree, path) or "")):
            sources.setdefault(root, []).append(path)
    for folder, paths in sorted(sources.items()):
        if any(_TEST.search(text) or _EXAMPLE.search(text) for text in map(tree.read, paths) if text):
            yield Workspace(tree, folder, paths)
