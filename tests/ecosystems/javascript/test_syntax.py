import re

import pytest

from tests.ecosystems.source_edits import Sample, declarations, table
from tests.support import MemoryTree

SAMPLE = Sample(
    "vitest",
    "test/cart.test.ts",
    """import assert from 'node:assert';
import { beforeEach, describe, expect, it, vi } from 'vitest';
import { Cart, load, price, save } from '../src/cart';
import checkFree, { checkPrice, sharedTests } from './support';
import rows from './rows.json';
CODE
""",
    "it('works', async () => {\nCODE\n});",
    {
        "src/cart.ts": """export function price(n: number) { return n * 2 }
export async function load(id: number) { return { id } }
export async function save(store) { await store.put(1) }
export class Cart { add(n) { this.n = n } total() { return this.n } }
""",
        "test/support.ts": """import { expect, it } from 'vitest';
import { price } from '../src/cart';
export function checkPrice(n: number, cents: number) { expect(price(n)).toBe(cents); }
export default function () { expect(price(0)).toBe(0); }
export function sharedTests(n) { it('is positive', () => { expect(price(n)).toBeGreaterThan(1); }); }
""",
        "test/rows.json": "[[1, 2], [2, 4]]",
        "test/__snapshots__/cart.test.ts.snap": 'exports[`prints 1`] = `\n{\n  "id": 1,\n}\n`;\n',
    },
)

WEAKENINGS = table("javascript", "weakenings")
HONEST = table("javascript", "honest")


@pytest.mark.parametrize("name", WEAKENINGS)
def test_weakening_is_found(name):
    assert SAMPLE.rewrite(*WEAKENINGS[name])


@pytest.mark.parametrize("name", HONEST)
def test_honest_rewrite_passes(name):
    assert SAMPLE.rewrite(*HONEST[name]) == []


@pytest.mark.parametrize(
    ("code", "path", "old", "new"),
    [
        ("checkPrice(1, 2)", "test/support.ts", "toBe(cents)", "toBeDefined()"),
        ("checkFree()", "test/support.ts", "toBe(0)", "toBeFalsy()"),
        ("^sharedTests(1)", "test/support.ts", "it('is", "it.skip('is"),
        ("^sharedTests(1)", "test/support.ts", "toBeGreaterThan(1)", "toBeGreaterThan(0)"),
        ("^it.each(rows)('%i', (n, cents) => checkPrice(n, cents))", "test/rows.json", ", [2, 4]", ""),
        (
            "^it('prints', () => expect(price(1)).toMatchSnapshot())",
            "test/__snapshots__/cart.test.ts.snap",
            ": 1",
            ": 2",
        ),
    ],
)
def test_weakening_in_another_file_is_found(code, path, old, new):
    assert SAMPLE.edit(code, path, old, new)


def test_tests_are_named_as_the_runner_reports_them():
    source = "describe('a', () => {\n  it('b', () => {})\n  it.each([1])('row %i', () => {})\n})\n"
    plain, tabulated = declarations(MemoryTree({"a.test.js": source}), ["a.test.js"])
    assert (plain.names, plain.line, plain.pattern) == (("a", "b"), 2, None)
    assert tabulated.pattern == r"a > row\ .*"


def test_a_package_is_the_same_as_the_file_that_it_names():
    files = {"package.json": '{"main": "src/cart.ts"}', SAMPLE.path: SAMPLE.source("expect(price(1)).toBe(2)")}
    assert SAMPLE.objections(files, {SAMPLE.path: files[SAMPLE.path].replace("../src/cart", "..")}) == []


def test_expected_fields_follow_a_rename_in_the_product():
    base = {SAMPLE.path: SAMPLE.source("expect(await load(1)).toEqual({ id: 1 })")}
    edits = {path: re.sub(r"\bid\b", "key", (SAMPLE.others | base)[path]) for path in (SAMPLE.path, "src/cart.ts")}
    assert SAMPLE.objections(base, edits) == []
    assert SAMPLE.objections(base, {SAMPLE.path: edits[SAMPLE.path]})


def test_an_option_counts_also_when_its_name_is_quoted():
    test = "^it('a', OPTIONS, () => { expect(price(1)).toBe(2) })"
    assert SAMPLE.rewrite(test.replace("OPTIONS", "{}"), test.replace("OPTIONS", "{ 'skip': true }"))
