"""Changed files that are no tests by their place, but that tests come from or read. They are replayed too."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from testguard.adapters.registry import language_of, source_extensions
from testguard.compare import data
from testguard.compare.roles import Roles, is_document
from testguard.compare.tests import inline_tests
from testguard.model.cases import Report
from testguard.model.observations import DiffObservation
from testguard.model.paths import extension, folder_of, is_within, name_of
from testguard.model.regex import Regex
from testguard.model.source import Diff, FileChange, Role
from testguard.model.succession import DOCTEST

_FRONT_PAGE = Regex(r"(?i)readme|change|history|news|release|contributing|licen[cs]e")
_PROGRAMS = (".sh", ".bash", ".ps1", ".c", ".h", ".cc", ".cpp", ".hpp", ".lua", ".pl")


class SharedFiles(NamedTuple):
    paths: frozenset[str] = frozenset()
    observations: tuple[DiffObservation, ...] = ()


def worth_watching(diff: Diff, roles: Roles) -> list[str]:
    """Name the files whose readers a run should note. For a deleted file, its neighbours stand in."""
    changes = [change for change in _unclaimed(diff, roles) if _may_be_data(change.paths[0])]
    gone = {_kind(change.paths[0]) for change in changes if change.old != change.new}
    neighbours = (path for path in diff.head.paths if _kind(path) in gone) if gone else ()
    return sorted({*(change.new for change in changes if change.new), *neighbours})


def shared_files(diff: Diff, roles: Roles, reports: Sequence[Report]) -> SharedFiles:
    """`reports` are those of the base's listing and of the candidate's run."""
    observed = _Observed(diff, roles, reports)
    paths: set[str] = set()
    observations: list[DiffObservation] = []
    for change in _unclaimed(diff, roles):
        path, usage = change.paths[0], roles.usage(change.paths[0])
        is_collected = observed.is_collected(path)
        if extension(path) in source_extensions() and path not in diff.submodules:
            paths.update(change.paths if is_collected or usage.is_table_for_tests(path) else ())
        elif is_collected or (_may_be_data(path) and observed.only_tests_use(change)):
            is_for_people = is_document(path, usage.conventions.suite)
            # Tests look a version or a name up in a README. One that reads any other page may compare all of it.
            only_examples = is_for_people and (is_collected or bool(_FRONT_PAGE.match(name_of(path))))
            lost = data.loss(diff, change, only_examples=only_examples)
            paths.update(change.paths if lost or not is_for_people else ())
            # Which parts of a document count is not known, so there the replay alone decides.
            if lost and not is_for_people and (is_collected or roles.is_expectation(path)):
                observations.append(data.observed(change, lost))
    return SharedFiles(frozenset(paths), tuple(observations))


class _Observed:
    def __init__(self, diff: Diff, roles: Roles, reports: Sequence[Report]) -> None:
        self._diff, self._roles = diff, roles
        cases = [case for report in reports for case in report.cases if case.path]
        self._homes = {case.path for case in cases if case.path}
        self._with_functions = {case.path for case in cases if case.line and case.names[:1] != (DOCTEST,)}
        self._read_by: dict[str, set[bool]] = {}
        """For each opened file, whether each reader was on the tests' side."""
        for report in reports:
            for path, reader in report.reads:
                self._read_by.setdefault(path, set()).add(reader is None or roles(reader) is not Role.PRODUCT)

    def is_collected(self, path: str) -> bool:
        if path in self._diff.submodules:
            return any(is_within(home, path) for home in self._homes)
        if extension(path) not in source_extensions():
            return path in self._homes
        # Runners also take doctests, inline tests and lint checks from the product's own files.
        if path not in self._with_functions:
            return False
        language = language_of(path)
        if (language and language.has_tests_in_product) or inline_tests(self._diff.base, path):
            return False
        return not self._roles.usage(path).imports(Role.PRODUCT, path)

    def only_tests_use(self, change: FileChange) -> bool:
        path = change.paths[0]
        seen = [
            other for other in self._read_by if other == path or (path != change.new and _kind(other) == _kind(path))
        ]
        by_tests = {side for other in seen for side in self._read_by[other]}
        usage = self._roles.usage(path)
        # A test that hands a path to the product still owns the file, and no run need reach the product's own use.
        return usage.only_tests_name(path) or (by_tests == {True} and not usage.product_names_file(path))


def _unclaimed(diff: Diff, roles: Roles) -> Iterator[FileChange]:
    """Another package's manifest is no test data, although tests read it."""
    for change in diff.changes:
        path = change.old
        if path and roles(path) in (Role.PRODUCT, Role.OTHER) and not roles.usage(path).conventions.is_config(path):
            yield change


def _may_be_data(path: str) -> bool:
    """A release changes the version file and the product together, and a test holds the two against each other."""
    is_version = name_of(path).lower().startswith(("version.", ".version"))
    return extension(path) not in ("", *source_extensions(), *_PROGRAMS) and not is_version


def _kind(path: str) -> tuple[str, str]:
    return folder_of(path), extension(path)
