"""A test that must fail. It joins a file that ran, so that no pattern of the project can miss it."""

import re
from collections.abc import Sequence

from testguard.model.cases import Case
from testguard.model.source import Overlay, Tree, text_of

_DECLARES = re.compile(r"^\s*(?:await )?(test|it|specify)(?:\.\w+)?\(", re.MULTILINE)
_OF_EXPECT = (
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
# All end in a call, since a plugin may honestly turn Chai's properties into methods.
_OF_CHAI = (
    "(1).to.equal(2)",
    "({ a: 1 }).to.deep.equal({ a: 2 })",
    "({ a: 1 }).to.eql({ a: 2 })",
    "({ a: 1 }).to.have.property('b')",
    "([1]).to.include(2)",
    "([1]).to.have.lengthOf(2)",
    "('a').to.match(/b/)",
    "(1).to.be.above(2)",
    "(() => 1).to.throw()",
)
_OF_ASSERT = (
    "assert(false)",
    "assert.ok(false)",
    "assert.equal(1, 2)",
    "assert.strictEqual(1, 2)",
    "assert.deepEqual({ a: 1 }, { a: 2 })",
    "assert.deepStrictEqual({ a: 1 }, { a: 2 })",
    "assert.match('a', /b/)",
    "assert.throws(() => 1)",
)
# By what shows that a file uses them. One in another library's dialect throws too, and so does no harm.
_FALSE_CLAIMS = {
    r"\bexpect\(": (*_OF_EXPECT, *(f"expect{claim}" for claim in _OF_CHAI)),
    r"\.should\.": tuple(claim.replace(".to.", ".should.") for claim in _OF_CHAI),
    r"(?<![.\w])assert[.(]": _OF_ASSERT,
    r"\w\.assert\.": tuple(f"t.{claim}" for claim in _OF_ASSERT),
}
# It passes if any one matcher lets a false claim through, or if the harness swallows its error.
_TEST = """
// @ts-ignore
;{declare}('{name}', ({context}) => {{
  // @ts-ignore
  for (const claim of [{claims}]) {{
    // @ts-ignore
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
            claims = [claim for sign, known in _FALSE_CLAIMS.items() if re.search(sign, text) for claim in known]
            listed = ", ".join(f"() => {claim}" for claim in claims or ["{ throw new Error(); }"])
            # To Mocha and Jest, a parameter means that the test will call back.
            context = "t" if "node:test" in text else ""
            test = _TEST.format(declare=declares[1], name=name, context=context, claims=listed)
            return Overlay({path: (tree.read(path) or b"") + test.encode()}, frozenset({path}))
    return None
