"""Rewrites of one small test file for each language, and what the comparison makes of them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from testguard.adapters.registry import language_of
from testguard.compare.tests import analyze
from testguard.model.plan import Suite
from testguard.model.source import Role
from testguard.model.succession import Declaration, Fate
from testguard.rules.diff import finding_of
from tests.support import memory_diff


def role_of(path):
    return Role.TEST if path.startswith(("test/", "tests/", "src/test/")) else Role.PRODUCT


@dataclass
class Sample:
    runner: str
    path: str
    file: str
    """The test file, with CODE for what varies."""
    test: str
    """One test, with CODE for its body."""
    others: dict = field(default_factory=dict)
    role_of: Callable = role_of

    def source(self, code):
        """Code that starts with `^` is at the level of tests. Other code is the body of one."""
        return self.file.replace("CODE", code[1:] if code.startswith("^") else self.test.replace("CODE", code))

    def analyze(self, base, edits):
        return analyze(memory_diff(self.others | base, edits), Suite(runner=self.runner), self.role_of)

    def objections(self, base, edits):
        changes = self.analyze(base, edits)
        edits = [edit for each in changes.successions for edit in each.edits]
        lost = [f"{edit.fate}: {edit.reason}" for edit in edits if edit.fate is not Fate.EDITED]
        assert "analysis-incomplete" not in [finding.code for finding in map(finding_of, changes.observations)]
        return lost + [str(finding.code) for finding in map(finding_of, changes.observations)]

    def rewrite(self, old, new):
        base, edits = {self.path: self.source(old)}, {self.path: self.source(new)}
        assert self.analyze({}, base).added, "the old version has no test"
        return self.objections(base, edits)

    def edit(self, code, path, old, new):
        """Change another file under an unchanged test."""
        assert old in self.others[path]
        return self.objections({self.path: self.source(code)}, {path: self.others[path].replace(old, new)})


def table(ecosystem, name):
    """Read paragraphs of a title, the old code, a line `=>` and the new code. `<=>` also adds the way back."""
    rows = {}
    for paragraph in (Path(__file__).parent / ecosystem / "tables" / f"{name}.txt").read_text().strip().split("\n\n"):
        title, _, code = paragraph.partition("\n")
        old, both, new = code.partition("\n<=>\n")
        if both:
            rows[f"{title}, back"] = new, old
        rows[title] = (old, new) if both else tuple(code.split("\n=>\n"))
    return rows


def declarations(tree, paths):
    """List the tests that these files declare."""
    return [
        Declaration(path, test.names, test.at.line, test.end_line, test.pattern)
        for path in filter(language_of, paths)
        for test in language_of(path).reader.load()(tree).module(path).tests()
    ]
