"""Cobertura XML, as written by coverage.py, Istanbul, Coverlet, gcovr, llvm-cov and others."""

import re
from pathlib import Path

from testguard.reports.coverage.tally import CoverageReport, FileName, Tally
from testguard.reports.xml_stream import Attributes, XmlReader

_CONDITIONS = re.compile(r"\((\d+)\s*/\s*(\d+)\)")


def read_cobertura(file: Path) -> CoverageReport:
    reader = _Reader(file)
    reader.parse()
    sources = ("".join(parts).strip() for parts in reader.sources)
    files = {FileName(path): tally.frozen() for path, tally in reader.tallies.items()}
    return CoverageReport(files, tuple(filter(None, sources)))


class _Reader(XmlReader):
    def __init__(self, file: Path) -> None:
        super().__init__(file)
        self.tallies: dict[str, Tally] = {}
        self.sources: list[list[str]] = []
        self._tally = Tally()

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag == "line" and "class" in self.open_tags:
            number = int(attributes["number"])
            self._tally.add_line(number, float(attributes["hits"]) > 0)
            if conditions := _CONDITIONS.search(attributes.get("condition-coverage", "")):
                self._tally.add_branches(number, int(conditions[1]), int(conditions[2]))
        elif tag == "project" and len(self.open_tags) == 1:
            self.refuse("is a Clover report; have the tool write Cobertura or LCOV")
        elif tag == "file" and len(self.open_tags) == 1:
            self.refuse("is not a Cobertura report")
        elif tag == "class":
            self._tally = self.tallies.setdefault(attributes["filename"], Tally())
        elif tag == "source":
            self.sources.append([])
            self.send_text_to(self.sources[-1].append)

    def end(self, tag: str) -> None:
        if tag == "source":
            self.send_text_to(None)
