"""Cover profiles, as `go test -coverprofile` writes them: a line for each block of statements."""

import re
from collections import defaultdict
from pathlib import Path

from testguard.ecosystems.go.modules import TEST_SUFFIX, Modules
from testguard.model.measures import Coverage, FileCoverage
from testguard.model.paths import folder_of, join, name_of
from testguard.model.source import Tree, source_text
from testguard.reports.coverage.tally import CoverageReport, FileName, Tally
from testguard.reports.files import UnreadableReportError, opened
from testguard.reports.logs import plain_lines

_BLOCK = re.compile(r"(.+):(\d{1,7})\.\d+,(\d{1,7})\.\d+ (\d{1,9}) (\d{1,20})")
_MOST_LINES = 20_000_000
_NO_STATEMENT = re.compile(r"[})]*,?\s*(//.*)?")
_FUNCTION = re.compile(r"^func\b|\bfunc\(.{0,500}\{", re.MULTILINE)


def read_profile(file: Path) -> CoverageReport:
    """A line ran if any block on it did. Go measures no branches."""
    tallies: defaultdict[str, Tally] = defaultdict(Tally)
    lines_left = _MOST_LINES
    for (path, first, last), ran in _blocks(file).items():
        lines_left -= last - first
        if lines_left < 0:
            raise UnreadableReportError(file, f"has blocks of more than {_MOST_LINES:,} lines")
        for number in range(first, last + 1):
            tallies[path].add_line(number, ran)
    return CoverageReport({FileName(path): tally.frozen() for path, tally in tallies.items()})


def _blocks(file: Path) -> dict[tuple[str, int, int], bool]:
    """With `-coverpkg`, each block comes up once for every package that was tested."""
    blocks: defaultdict[tuple[str, int, int], bool] = defaultdict(bool)
    with opened(file) as stream:
        for number, line in enumerate(plain_lines(stream), 1):
            # Projects join several profiles, and leave the heading of each in.
            if not line or line.startswith("mode: "):
                continue
            block = _BLOCK.fullmatch(line)
            if block is None or int(block[2]) > int(block[3]):
                raise UnreadableReportError(file, f"has a damaged record at line {number}: {line[:80]!r}")
            if int(block[4]):
                blocks[block[1], int(block[2]), int(block[3])] |= int(block[5]) > 0
    return blocks


def locate_profile(report: CoverageReport, tree: Tree, directory: str) -> Coverage:
    """A profile names each file by the import path of its package."""
    modules = Modules(tree)
    coverage: dict[str, FileCoverage] = {}
    for name, file in report.files.items():
        folder = modules.folder(folder_of(name.path), directory)
        if folder and (path := join(folder, name_of(name.path))) in tree.paths:
            coverage[path] = _only_statements(file, source_text(tree, path))
    # It has no record of a file that only declares types and constants, which must not count as untested.
    others = (path for path in tree.paths if path.endswith(".go") and not path.endswith(TEST_SUFFIX))
    unmeasured = (path for path in others if path not in coverage and "vendor" not in path.split("/"))
    return coverage | {path: FileCoverage({}, {}) for path in unmeasured if not _has_functions(tree, path)}


def _only_statements(file: FileCoverage, source: str) -> FileCoverage:
    """A block also spans blank lines, comments and its closing brace."""
    idle = {number for number, line in enumerate(source.split("\n"), 1) if _NO_STATEMENT.fullmatch(line.strip())}
    return file._replace(lines={number: ran for number, ran in file.lines.items() if number not in idle})


def _has_functions(tree: Tree, path: str) -> bool:
    return _FUNCTION.search(source_text(tree, path)) is not None
