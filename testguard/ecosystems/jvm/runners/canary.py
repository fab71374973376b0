"""A Java test that must fail, in the framework, folder and naming style of one that ran."""

import posixpath
import re
from collections.abc import Sequence

from testguard.model.cases import Case
from testguard.model.source import Overlay, Tree, text_of

_PREAMBLE = re.compile(r"\A.*?^package\s+[\w.]+\s*;", re.DOTALL | re.MULTILINE)
_FRAMEWORK = re.compile(r"^import\s+(org\.junit\.jupiter\.api|org\.junit|org\.testng\.annotations)\.(?:Test|\*);", re.M)
_CLASS = """{preamble}

import {framework}.Test;

public class {name} {{
    @Test
    public void {method}() {{
        throw new AssertionError("This test must be reported as failing.");
    }}
}}
"""


def failing_class(name: str, tree: Tree, ran: Sequence[Case]) -> Overlay | None:
    for path in dict.fromkeys(case.path for case in ran if case.path and case.path.endswith(".java")):
        text = text_of(tree, path) or ""
        framework = _FRAMEWORK.search(text)
        if framework is None or re.search(r"\babstract\s+class\b|\binterface\s+\w", text):
            continue
        folder, sibling = posixpath.split(path.removesuffix(".java"))
        # Builds pick test classes by how their names start or end.
        title = f"{sibling}{name.title()}{sibling}"
        # The preamble holds the licence header that some builds insist on.
        preamble = "".join(_PREAMBLE.findall(text))
        source = _CLASS.format(preamble=preamble, framework=framework[1], name=title, method=name)
        file = posixpath.join(folder, f"{title}.java")
        return Overlay({file: source.encode()}, frozenset({file}))
    return None
