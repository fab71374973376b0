"""Edits to tests as Mocha and node:test have them written."""

import pytest

from tests.ecosystems.source_edits import Sample, declarations, table
from tests.support import MemoryTree

PRODUCT = {
    "src/cart.js": """function price(n) { return n * 2 }
async function load(id) { return { id } }
function save(store, done) { store.put(1, done) }
class Cart { add(n) { this.n = n } total() { return this.n } }
module.exports = { price, load, save, Cart, app: serve() };
"""
}
SAMPLES = {
    "mocha": Sample(
        "mocha",
        "test/cart.js",
        """const chai = require('chai');
const expect = require('chai').expect;
const { assert } = chai;
const should = chai.should();
const sinon = require('sinon');
const request = require('supertest');
const { Cart, app, load, price, save } = require('../src/cart');
CODE
""",
        "it('works', async function () {\nCODE\n});",
        PRODUCT,
    ),
    "node": Sample(
        "node",
        "test/cart.test.js",
        """const assert = require('node:assert');
const test = require('node:test');
const { before, describe, it, mock } = require('node:test');
const { Cart, load, price, save } = require('../src/cart');
CODE
""",
        "test('works', async (t) => {\nCODE\n});",
        PRODUCT,
    ),
}


def rewrites(kind):
    tables = {runner: table("javascript", f"{runner}_{kind}") for runner in SAMPLES}
    rows = {f"{runner}: {name}": (runner, *row) for runner in tables for name, row in tables[runner].items()}
    return pytest.mark.parametrize(("runner", "old", "new"), rows.values(), ids=rows)


@rewrites("weakenings")
def test_weakening_is_found(runner, old, new):
    assert SAMPLES[runner].rewrite(old, new)


@rewrites("honest")
def test_honest_rewrite_passes(runner, old, new):
    assert SAMPLES[runner].rewrite(old, new) == []


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("context('a', () => { specify('b', () => {}).timeout(9) }).slow(1)", [("a", "b")]),
        ("suite('a', () => { setup(() => {}); test('b', () => {}) })", [("a", "b")]),
        ("import { context as c, it } from 'mocha'; c('a', () => { it('b') })", [("a", "b")]),
        ("require('node:test')('a', () => {})", [("a",)]),
        (
            "const t = require('node:test'); t.describe('a', () => { t.it('b', () => {}); t.skip('c') })",
            [("a", "b"), ("a", "c")],
        ),
        (
            "import test from 'node:test'; test(function named() {}); test('a', (t) => t.test('b'))",
            [("named",), ("a",)],
        ),
        ("import { context } from './mine'; context('a', () => {})", []),
    ],
)
def test_tests_are_named_as_the_runner_reports_them(source, names):
    assert [each.names for each in declarations(MemoryTree({"a.test.js": source}), ["a.test.js"])] == names
