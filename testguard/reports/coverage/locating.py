"""Finding a coverage report's files in the repository. A name that fits two files equally well fits none."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from pathlib import PurePosixPath

from testguard.model.measures import Coverage
from testguard.reports.coverage.tally import CoverageReport, FileName, merge


def locate(
    coverage: CoverageReport, *, report_path: str, root: str, directory: str, paths: Collection[str]
) -> Coverage:
    """Key the coverage by repository path, and drop what is not a file of the repository.

    `root` is where the tests saw the repository; `report_path` and the suite's `directory` are relative to it.
    """
    known = frozenset(paths)
    if coverage.by_package:
        find = _by_package(report_path, known)
    else:
        find = _by_folder(coverage, report_path, root, directory, known)
    candidates = ((find(name), file) for name, file in coverage.files.items())
    return merge({found.pop(): file} for found, file in candidates if len(found) == 1)


def _by_folder(
    coverage: CoverageReport, report_path: str, root: str, directory: str, known: frozenset[str]
) -> Callable[[FileName], set[str]]:
    def under(folder: str, name: FileName) -> str:
        return posixpath.relpath(posixpath.join(root, folder, name.path.replace("\\", "/")), root)

    if coverage.sources:
        folders = [posixpath.join(directory, source) for source in coverage.sources]
    else:
        # The tool ran in the suite's directory or in a package above the report. All its names start there.
        above = [str(folder) for folder in PurePosixPath(report_path).parents]
        inside = {directory, *(folder for folder in above if PurePosixPath(folder).is_relative_to(directory))}
        folders = _best(
            {*inside, *above},
            lambda folder: (sum(under(folder, name) in known for name in coverage.files), folder in inside),
        )
    return lambda name: {path for folder in folders if (path := under(folder, name)) in known}


def _by_package(report_path: str, known: frozenset[str]) -> Callable[[FileName], set[str]]:
    by_name = defaultdict(list)
    for path in known:
        by_name[posixpath.basename(path)].append(path)

    def find(name: FileName) -> set[str]:
        def nearness(path: str) -> tuple[bool, int]:
            return name.module in path.split("/"), len(posixpath.commonpath([path, report_path]))

        namesakes = by_name.get(posixpath.basename(name.path), [])
        return set(_best([path for path in namesakes if f"/{path}".endswith(f"/{name.path}")], nearness))

    return find


def _best(items: Iterable[str], score: Callable[[str], tuple[int, int]]) -> list[str]:
    scores = {item: score(item) for item in items}
    top = max(scores.values(), default=None)
    return [item for item, value in scores.items() if value == top]
