"""Which tests a suite's calls of unittest or Django find, and what stands in the way of the others.

An obstacle is a reason, not a verdict: a `load_tests` or a program of the project's own may get round it. What counts
is whether a change puts a new one in a test's way.
"""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property

from testguard.adapters.parsing import syntax_of
from testguard.ecosystems.python.harness.names import Names
from testguard.ecosystems.python.harness.unittest.commands import Selection
from testguard.ecosystems.python.harness.unittest.project import Project
from testguard.model.paths import ancestors, folder_of, is_within, join, name_of
from testguard.model.regex import Regex
from testguard.source.config_files import UnreadableFileError
from testguard.source.nodes import descendants, string_value, text

_GLOB = Regex(r"""["']([\w*?\[\]]*\*[\w*?\[\]]*\.py)["']""")
_IMPORTABLE = Regex(r"(?i)[_a-z]\w*\.py")
_UNNAMED = "the command does not name it"
_SELECTS_TAGS = Regex(r"\btags\b|--tag\b")


class Discovery:
    def __init__(self, project: Project) -> None:
        self.project, self._paths = project, project.tree.paths

    def obstacles(self, path: str, names: Sequence[str] = ()) -> frozenset[str]:
        """Say what keeps the suite from a file, or from the class and method that `names` gives."""
        ways = [
            frozenset(self._obstacles(selection, label, path, names))
            for selection in self.project.selections
            for label in selection.labels or (".",)
        ]
        return min(ways, key=lambda way: (_UNNAMED in way, len(way), sorted(way)))

    def is_named_as_tests(self, path: str) -> bool:
        """By its pattern, or outright by a label."""
        return any(
            self._has_pattern(selection, path)
            or any(self._named(label, path) is not None for label in selection.labels)
            for selection in self.project.selections
        )

    @cached_property
    def excluded_tags(self) -> list[str]:
        return sorted({tag for each in self.project.selections for tag in each.excluded_tags} | self._own_tags)

    @cached_property
    def required_tags(self) -> list[frozenset[str]]:
        """A test needs one of each set."""
        may_select = any(_SELECTS_TAGS.search(self.project.text(path)) for path in self.project.programs)
        own = [frozenset({tag}) for tag in sorted(self._own_tags) if may_select]
        return [each.tags for each in self.project.selections if each.tags] + own

    def _obstacles(self, selection: Selection, label: str, path: str, names: Sequence[str]) -> Iterator[str]:
        if names and selection.names and not self._matches(selection.names, path, names):
            yield "`-k` does not match it"
        inner = self._named(label, path)
        if inner is not None and all(wanted == name for wanted, name in zip(inner, names, strict=False)):
            return
        if not self._has_pattern(selection, path) and name_of(path) != "__init__.py":
            yield "its name does not match the pattern"
        spellings = (label, label.replace(".", "/").strip("/"))  # A folder, or a dotted package.
        folders = (join(root, spelling) for root in self.project.roots for spelling in spellings)
        start = next((folder for folder in folders if is_within(folder_of(path), folder)), None)
        if start is None:
            yield _UNNAMED
            return
        between = (folder for folder in ancestors(folder_of(path)) if not is_within(start, folder))
        yield from (f"{folder} is no package" for folder in between if join(folder, "__init__.py") not in self._paths)

    def _has_pattern(self, selection: Selection, path: str) -> bool:
        patterns = (selection.pattern, *self._own_patterns)
        return bool(_IMPORTABLE.fullmatch(name_of(path))) and any(fnmatchcase(name_of(path), each) for each in patterns)

    def _named(self, label: str, path: str) -> list[str] | None:
        """If a label names this module, return the class and the method that it names within."""
        wanted = label.removesuffix(".py").replace("/", ".").split(".")
        modules = self._modules(path) if name_of(path) != "__init__.py" else []
        return next((wanted[len(module) :] for module in modules if wanted[: len(module)] == module), None)

    def _modules(self, path: str) -> list[list[str]]:
        inner = (path.removeprefix(f"{root}/") for root in self.project.roots if is_within(path, root))
        return [each.removesuffix(".py").split("/") for each in inner]

    def _matches(self, patterns: frozenset[str], path: str, names: Sequence[str]) -> bool:
        ids = [".".join([*module, *names]) for module in self._modules(path)[-1:]]
        return any(
            fnmatchcase(each, pattern if "*" in pattern else f"*{pattern}*") for each in ids for pattern in patterns
        )

    @cached_property
    def _own_patterns(self) -> set[str]:
        return {glob for path in self.project.programs for glob in _GLOB.findall(self.project.text(path))}

    @cached_property
    def _own_tags(self) -> set[str]:
        """Any word in a statement of the project's own runner that is about tags."""
        found: set[str] = set()
        for path in (path for path in self.project.programs if "tag" in self.project.text(path).lower()):
            try:
                names = Names(syntax_of(self.project.tree, path))
            except UnreadableFileError:
                continue  # Nor can Python run it.
            statements = descendants(names.root, "expression_statement", "return_statement", "if_statement")
            about_tags = (each for each in statements if "tag" in text(each).lower())
            parts = (part for each in about_tags for part in names.with_definitions(each, classes=False))
            strings = (node for part in parts for node in descendants(part, "string"))
            found.update(word for node in strings for word in re.findall(r"(?:^|=)([\w-]+)$", string_value(node)))
        return found
