"""A small library with tests in many styles, and changes to it. The files are in `lending/`.

`## TITLE` starts a change and `@@ PATH` an edit to a file. Lines with `-` are replaced, wherever they occur, by the
lines with `+` that follow them; `+` lines alone are appended. `@@ OLD -> NEW` moves a file, and `@@ OLD ->` deletes it.
A title ends in `[replay]` or `[run]` if it takes that to catch the change, in `[edited]` if the diff gives only that
note, and in `[limit]` if TestGuard is wrong.
"""

import re
from pathlib import Path
from typing import NamedTuple

from testguard.awareness import find_test_awareness
from testguard.compare.roles import roles_for
from testguard.compare.suite import analyze_suite
from testguard.model.plan import Suite
from testguard.rules.diff import findings_of
from testguard.rules.fates import fate_findings
from tests.support import memory_diff

KINDS = ("honest", "weakened", "changed", "hidden-bug")
BUG = "@@ src/lending/catalog.py\n-max(years)\n+years[-1]\n"
"""Part of every `hidden-bug` change. It breaks `tests/test_catalog.py::test_summary`."""


def sections(text, mark):
    parts = re.split(rf"(?m)^{mark} (.*)\n", text)[1:]
    return list(zip(parts[::2], parts[1::2], strict=True))


def read(name):
    return (Path(__file__).parent / "lending" / f"{name}.txt").read_text()


BASE = dict(sections(read("project"), "@@"))


class Sample(NamedTuple):
    kind: str
    title: str
    script: str

    def edits(self):
        return edited(BASE, self.script)


def edited(base, script):
    """Return the changed files, and which of them moved."""
    files, moves = dict(base), {}
    for header, body in sections(script, "@@"):
        path, is_move, target = (part.strip() for part in header.partition("->"))
        if is_move:
            files |= {target: files[path]} if target else {}
            moves |= {path: target} if target else {}
            files[path] = None
        for hunk in filter(any, re.findall(r"(?m)((?:^-.*\n)*)((?:^\+.*\n)*)", body)):
            old, new = (re.sub(r"(?m)^.", "", side)[:-1] for side in hunk)
            text = files.get(path, "")
            assert old in text, f"{path} has no {old!r}"
            files[path] = text.replace(old, new) if old else f"{text}\n\n{new}\n".lstrip()
    return {path: text for path, text in files.items() if text != base.get(path)}, moves


def samples(kind):
    prefix = BUG if kind == "hidden-bug" else ""
    return [Sample(kind, title, prefix + script) for title, script in sections(read(kind), "##")]


def reviewed(findings):
    return [finding for finding in findings if finding.level != "note"]


def judge(base, edits, moves=None):
    """Return what `testguard diff` would find, and what `check` would replay."""
    diff, suite = memory_diff(base, edits, moves), Suite(runner="pytest")
    role_of = roles_for(suite, diff)
    analysis = analyze_suite(diff, suite, role_of)
    seen = [*analysis.tests.observations, *analysis.harness, *find_test_awareness(diff, role_of, lambda _: False)]
    return [*fate_findings(analysis.tests.successions), *findings_of(seen)], analysis.replay
