"""JaCoCo XML, also as written by Kover and Pester."""

import posixpath
from pathlib import Path

from testguard.reports.coverage.tally import CoverageReport, FileName, Tally
from testguard.reports.files import UnreadableReportError
from testguard.reports.xml_stream import Attributes, XmlReader


def read_jacoco(file: Path) -> CoverageReport:
    reader = _Reader(file)
    reader.parse()
    if not reader.recognised:
        raise UnreadableReportError(file, "is not a JaCoCo report: it has no session, package or counter")
    return CoverageReport({name: tally.frozen() for name, tally in reader.tallies.items()}, by_package=True)


class _Reader(XmlReader):
    def __init__(self, file: Path) -> None:
        super().__init__(file)
        self.tallies: dict[FileName, Tally] = {}
        self.recognised = False
        self._group = self._package = ""
        self._tally = Tally()

    def start(self, tag: str, attributes: Attributes) -> None:
        self.recognised |= tag in ("sessioninfo", "package", "counter")
        if tag == "line" and self.open_tags[-1] == "sourcefile":
            number, taken = int(attributes["nr"]), int(attributes.get("cb", 0))
            self._tally.add_line(number, int(attributes.get("ci", 0)) > 0)
            self._tally.add_branches(number, taken, taken + int(attributes.get("mb", 0)))
        elif tag == "sourcefile":
            name = FileName(posixpath.join(self._package, attributes["name"]), self._group)
            self._tally = self.tallies.setdefault(name, Tally())
        elif tag == "package":
            self._package = attributes["name"]
        elif tag == "group":
            self._group = attributes["name"]
