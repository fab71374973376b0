"""Holding the installed packages against manifests that the change edits. Without `setup`, nothing installs them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from testguard.adapters.packages import Package, Packages, Wish
from testguard.model.codes import Code
from testguard.model.finding import GateError
from testguard.model.source import Diff, Role, RoleOf, Tree, source_text, text_of

_COMMENT = re.compile(r"(?m)(^|[ \t]+)#.*")
_REMEDY = "install the dependencies of this change, or add a `setup` step to the plan that does"


class Dependencies:
    def __init__(self, packages: Packages, diff: Diff, role_of: RoleOf) -> None:
        self._packages, self._diff, self._role_of = packages, diff, role_of
        self._edited: list[tuple[str, str, set[str], set[str]]] = []
        """Manifest, package, and the versions that the base and the candidate ask for."""
        for path in sorted(filter(self._is_manifest, diff.paths)):
            before, after = (_by_name(self._wishes(tree, path)) for tree in (diff.base, diff.head))
            names = sorted(name for name in before.keys() | after.keys() if before[name] != after[name])
            self._edited += [(path, name, before[name], after[name]) for name in names]

    def demand_fit(self) -> None:
        """Raise unless the tests would meet the packages that the candidate asks for."""
        for path, name, before, wanted in self._edited:
            package = self._in_use(name, path)
            if package and wanted and not self._fits(package, wanted) and self._governs(path, name, before, package):
                message = (
                    f"{path} now asks for {name} {' or '.join(sorted(wanted))}, and {package.version} is installed"
                )
                raise GateError(Code.ENVIRONMENT_FAULT, message, path=path, help=_REMEDY)
            if package and not wanted and self._is_dropped(name) and self._certain.intersection(package.modules):
                message = f"{path} no longer asks for {name}, which is still installed and still imported"
                raise GateError(Code.ENVIRONMENT_FAULT, message, path=path, help=f"ask for it again, or {_REMEDY}")

    def demand_presence(self, not_found: Iterable[tuple[str, str]]) -> None:
        """Raise if the run missed a module while a package that the candidate adds is not installed."""
        absent = [(path, name) for path, name, was, now in self._edited if now and not was and self._lacks(name, path)]
        for module, words in not_found if absent else ():
            top = module.casefold().replace("_", "-").partition(".")[0]
            for path, name in absent:
                if top and (top in name or f"{top}/".startswith(f"{name}/")):
                    message = f"{path} now asks for {name}, which is not installed"
                    raise GateError(Code.ENVIRONMENT_FAULT, message, path=path, help=_REMEDY, detail=words)

    def unlike_base(self) -> Iterator[tuple[str, str]]:
        """Yield each manifest and package for which the base would have another version."""
        for path, name, wanted, _ in self._edited:
            if wanted and (package := self._in_use(name, path)) and not self._fits(package, wanted):
                yield path, name

    def _is_manifest(self, path: str) -> bool:
        return self._packages.is_manifest(path) and self._role_of(path) is Role.HARNESS

    def _governs(self, manifest: str, name: str, before: set[str], package: Package) -> bool:
        """A list of the oldest versions that work never did fit a machine that was set up from another manifest."""
        others = {wish.versions for path, wish in self._all_wishes if wish.name == name and path != manifest}
        return not before or self._fits(package, before) or not self._fits(package, others)

    def _is_dropped(self, name: str) -> bool:
        """A new line of a manifest may ask for it in a form that is not read here."""
        spelling = "[-_.]".join(map(re.escape, name.split("-")))
        return name not in self._declared and not re.search(rf"(?i)(?<![\w-]){spelling}(?![\w-])", self._new_lines)

    @cached_property
    def _new_lines(self) -> str:
        lines: set[str] = set()
        for path in filter(self._is_manifest, self._diff.paths):
            before, after = (_COMMENT.sub("", text_of(tree, path) or "") for tree in (self._diff.base, self._diff.head))
            lines |= set(after.splitlines()) - set(before.splitlines())
        return "\n".join(lines)

    def _lacks(self, name: str, path: str) -> bool:
        return self._packages.installed(name, path) is None

    def _fits(self, package: Package, wanted: set[str]) -> bool:
        """Several wishes for one package are for several platforms, or for several places in a tree of packages."""
        return any(self._packages.fits(package.version, versions) for versions in wanted)

    def _in_use(self, name: str, manifest: str) -> Package | None:
        package = self._packages.installed(name, manifest)
        if package is None or package.is_own:
            return None
        return package if self._is_loaded(name, package) or name in self._needed else None

    def _is_loaded(self, name: str, package: Package) -> bool:
        return self._packages.runs_tests(name) or not self._imported.isdisjoint(package.modules)

    @cached_property
    def _needed(self) -> set[str]:
        """What the tests can load. Another version of a linter changes no result."""
        return self._with_requirements(
            (path, wish.name)
            for path, wish in self._all_wishes
            if (package := self._packages.installed(wish.name, path))
            and (wish.is_needed_to_run or self._is_loaded(wish.name, package))
        )

    @cached_property
    def _declared(self) -> set[str]:
        return self._with_requirements((path, wish.name) for path, wish in self._all_wishes)

    def _with_requirements(self, roots: Iterable[tuple[str, str]]) -> set[str]:
        pending, found = list(roots), set()
        while pending:
            path, name = pending.pop()
            if name not in found:
                found.add(name)
                package = self._packages.installed(name, path)
                pending += [(path, other) for other in package.requires] if package and not package.is_own else []
        return found

    @cached_property
    def _all_wishes(self) -> list[tuple[str, Wish]]:
        head = self._diff.head
        return [(path, wish) for path in filter(self._is_manifest, head.paths) for wish in self._wishes(head, path)]

    def _wishes(self, tree: Tree, path: str) -> list[Wish]:
        # The comparison of the harness reports a manifest that cannot be read.
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            return list(self._packages.wishes(tree, path))
        return []

    @cached_property
    def _imported(self) -> set[str]:
        return {module for source in self._sources for module in self._packages.imports(source)}

    @cached_property
    def _certain(self) -> set[str]:
        return {module for source in self._sources for module in self._packages.imports(source, only_certain=True)}

    @cached_property
    def _sources(self) -> list[str]:
        head = self._diff.head
        paths = (path for path in head.paths if path.endswith(self._packages.sources))
        return [source_text(head, path) for path in paths if self._role_of(path) is not Role.OTHER]


def _by_name(wishes: Iterable[Wish]) -> dict[str, set[str]]:
    versions = defaultdict(set)
    for wish in wishes:
        versions[wish.name].add(wish.versions)
    return versions
