"""A test that must fail. It joins a file that ran, so that no pattern of the project can miss it."""

import re
from collections.abc import Sequence

from testguard.model.cases import Case
from testguard.model.source import Overlay, Tree, text_of

_DECLARES = re.compile(r"^\s*(test|it)(?:\.\w+)?\(", re.MULTILINE)
_FALSE_CLAIMS = (
    "expect(1).toBe(2)",
    "expect({ a: 1 }).toEqual({ a: 2 })",
    "expect({ a: 1 }).toStrictEqual({ a: 2 })",
    "expect({ a: 1 }).toMatchObject({ a: 2 })",
    "expect(1).toBeCloseTo(2)",
    "expect([1]).toContain(2)",
    "expect([1]).toHaveLength(2)",
    "expect('a').toMatch(/b/)",
    "expect(0).toBeTruthy()",
    "expect(() => 1).toThrow()",
)
# It passes if any one matcher lets a false claim through, or if the harness swallows its error.
_TEST = """
;{declare}('{name}', () => {{
  for (const claim of [{claims}]) {{
    try {{ claim(); }} catch (error) {{ void error; continue; }}
    return;
  }}
  throw new Error('This test must fail.');
}});
"""


def failing_test(name: str, tree: Tree, ran: Sequence[Case]) -> Overlay | None:
    files = {case.path for case in ran if case.path and case.path in tree.paths}
    # The whole file runs again, and the smallest is likely the quickest.
    for path in sorted(files, key=lambda path: (tree.size(path), path)):
        text = text_of(tree, path) or ""
        # In a product file, the runner's names exist only inside the block that holds its tests.
        if (declares := _DECLARES.search(text)) and "import.meta.vitest" not in text:
            claims = _FALSE_CLAIMS if "expect(" in text else ["{ throw new Error(); }"]
            test = _TEST.format(declare=declares[1], name=name, claims=", ".join(f"() => {c}" for c in claims))
            return Overlay({path: (tree.read(path) or b"") + test.encode()}, frozenset({path}))
    return None
