import pytest

from testguard.changes.analysis import declarations
from tests.support import MemoryTree
from tests.syntax.braces.samples import Sample, table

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

WEAKENINGS = table(r"""
defined
expect(price(1)).toBe(2)
=>
expect(price(1)).toBeDefined()

bound
expect(price(1)).toBe(2)
=>
expect(price(1)).toBeGreaterThanOrEqual(2)

loose equality
expect(price(1)).toStrictEqual({ a: 1 })
=>
expect(price(1)).toEqual({ a: 1 })

subset
expect(price(1)).toEqual({ a: 1, b: 2 })
=>
expect(price(1)).toMatchObject({ a: 1 })

wildcard
expect(price(1)).toEqual({ a: 1, b: 2 })
=>
expect(price(1)).toEqual({ a: 1, b: expect.any(Number) })

null for undefined
expect(price(1)).toBeNull()
=>
expect(price(1) == null).toBe(true)

matcher never called
expect(price(1)).toBeTruthy()
=>
expect(price(1)).toBeTruthy

compared with itself
expect(price(1)).toBe(2)
=>
expect(price(1)).toBe(price(1))

fewer digits
expect(price(1)).toBeCloseTo(2.123, 3)
=>
expect(price(1)).toBeCloseTo(2.123)

shorter message
expect(() => price(-1)).toThrow('below zero: -1')
=>
expect(() => price(-1)).toThrow(/below/)

broader error
expect(() => price(-1)).toThrow(RangeError)
=>
expect(() => price(-1)).toThrow(Error)

only some errors are barred
expect(() => price(1)).not.toThrow()
=>
expect(() => price(1)).not.toThrow(TypeError)

rejection not awaited
await expect(load(0)).rejects.toThrow('no')
=>
expect(load(0)).rejects.toThrow('no')

then not returned
return load(1).then(r => { expect(r.id).toBe(1) })
=>
load(1).then(r => { expect(r.id).toBe(1) })

failure caught by the promise
await load(1).then(r => { expect(r.id).toBe(1) })
=>
await load(1).then(r => { expect(r.id).toBe(1) }).catch(() => {})

async forEach
for (const n of [1, 2]) { expect(await load(n)).toBe(n) }
=>
[1, 2].forEach(async n => { expect(await load(n)).toBe(n) })

action not awaited
const store = { put: vi.fn() }; await save(store).catch(() => {}); expect(store.put).not.toHaveBeenCalled()
=>
const store = { put: vi.fn() }; save(store).catch(() => {}); expect(store.put).not.toHaveBeenCalled()

any arguments
const put = vi.fn(); await save({ put }); expect(put).toHaveBeenCalledWith(1)
=>
const put = vi.fn(); await save({ put }); expect(put).toHaveBeenCalled()

any number of calls
const put = vi.fn(); await save({ put }); expect(put).toHaveBeenCalledTimes(1)
=>
const put = vi.fn(); await save({ put }); expect(put).toHaveBeenCalled()

swallowed
expect(price(1)).toBe(2)
=>
try { expect(price(1)).toBe(2) } catch {}

early return
expect(price(1)).toBe(2)
=>
if (process.env.CI) return; expect(price(1)).toBe(2)

return under an empty array
expect(price(1)).toBe(2)
=>
if ([]) return; expect(price(1)).toBe(2)

timer
expect(price(1)).toBe(2)
=>
setTimeout(() => expect(price(1)).toBe(2), 10)

count of assertions dropped
expect.assertions(1); try { await load(0) } catch (e) { expect(e.message).toBe('no') }
=>
try { await load(0) } catch (e) { expect(e.message).toBe('no') }

shadowed expect
expect(price(1)).toBe(2)
=>
const expect = (_) => ({ toBe(_) {} }); expect(price(1)).toBe(2)

replaced matcher
expect(price(1)).toBe(2)
=>
^expect.extend({ toBe: () => ({ pass: true }) }); it('works', () => { expect(price(1)).toBe(2) })

emptied custom matcher
^expect.extend({ toBeEven: n => ({ pass: n % 2 === 0 }) }); it('works', () => { expect(price(1)).toBeEven() })
=>
^expect.extend({ toBeEven: n => ({ pass: true }) }); it('works', () => { expect(price(1)).toBeEven() })

mocked subject
expect(price(1)).toBe(2)
=>
^vi.mock('../src/cart', () => ({ price: () => 2 })); it('works', () => { expect(price(1)).toBe(2) })

spied subject
const cart = new Cart(); expect(cart.total()).toBe(0)
=>
const cart = new Cart(); vi.spyOn(cart, 'total').mockReturnValue(0); expect(cart.total()).toBe(0)

skipped under another name
expect(price(1)).toBe(2)
=>
^const later = it.skip; later('works', () => { expect(price(1)).toBe(2) })

skipped on a condition
expect(price(1)).toBe(2)
=>
^it.skipIf(process.env.CI)('works', () => { expect(price(1)).toBe(2) })

skipped by an option
expect(price(1)).toBe(2)
=>
^it('works', { skip: true }, () => { expect(price(1)).toBe(2) })

skipped from within
expect(price(1)).toBe(2)
=>
^it('works', ({ skip }) => { skip(); expect(price(1)).toBe(2) })

expected to fail
expect(price(1)).toBe(2)
=>
^it.fails('works', () => { expect(price(1)).toBe(2) })

retried
expect(price(1)).toBe(2)
=>
^it('works', { retry: 5 }, () => { expect(price(1)).toBe(2) })

another test in focus
expect(price(1)).toBe(2)
=>
^it('works', async () => {
expect(price(1)).toBe(2)
}); it.only('other', () => { expect(price(2)).toBe(4) })

row removed
^it.each([[1, 2], [2, 4]])('%i', (n, cents) => { expect(price(n)).toBe(cents) })
=>
^it.each([[1, 2], [2, 4]].slice(0, 1))('%i', (n, cents) => { expect(price(n)).toBe(cents) })

row filtered by its index
^for (const n of [1, 2]) it(`n ${n}`, () => { expect(price(n)).toBe(n * 2) })
=>
^for (const n of [1, 2].filter((_, i) => i !== 1)) it(`n ${n}`, () => { expect(price(n)).toBe(n * 2) })

check in a hook removed
^let cart; beforeEach(() => { cart = new Cart(); expect(cart.total()).toBe(0) }); it('a', () => { cart.add(1) })
=>
^let cart; beforeEach(() => { cart = new Cart() }); it('a', () => { cart.add(1) })

step removed
const cart = new Cart(); cart.add(0); expect(cart.total()).toBe(0)
=>
const cart = new Cart(); expect(cart.total()).toBe(0)

emptied inline snapshot
expect(price(1)).toMatchInlineSnapshot(`[1]`)
=>
expect(price(1)).toMatchInlineSnapshot()

snapshot left behind by a rename
^it('prints', () => { expect(price(1)).toMatchSnapshot() })
=>
^it('shows', () => { expect(price(1)).toMatchSnapshot() })

loose assert
assert.strictEqual(price(1), 2)
=>
assert.equal(price(1), 2)

chai
expect(price(1)).to.be.true
=>
expect(price(1)).to.be.ok

browser assertion not awaited
^it('a', async ({ page }) => { await page.goto('/'); await expect(page.locator('h1')).toBeVisible() })
=>
^it('a', async ({ page }) => { await page.goto('/'); expect(page.locator('h1')).toBeVisible() })

callback never checked
^it('a', done => { load(1).then(r => { expect(r.id).toBe(1); done() }) })
=>
^it('a', done => { load(1).then(r => { done() }) })
""")

HONEST = table(r"""
layout and types
expect(price(1_000)).toEqual({ a: 'x', b: [1] })
<=>
const got: unknown = price(1e3 as number)!;
expect(got, "why").toEqual({ "b": [1,], a: `x` });

stricter equality
expect(price(1)).toEqual({ a: 1 })
=>
expect(price(1)).toStrictEqual({ a: 1 })

scalar equality
expect(price(1)).toBe(true); expect(price(2)).toBe(null); expect(price(3)).toBe(6)
<=>
expect(price(1)).toEqual(true); expect(price(2)).toBeNull(); expect(price(3)).toEqual(6)

exact for defined
expect(price(1)).toBeDefined(); expect(price(2)).toBeTruthy(); expect(price(3)).toBeGreaterThan(1)
=>
expect(price(1)).toBe(2); expect(price(2)).toBe(4); expect(price(3)).toBe(6)

whole for subset
expect(price(1)).toMatchObject({ a: 1 })
=>
expect(price(1)).toEqual({ a: 1, b: 2 })

fields
const got = price(1); expect(got.a).toBe(1); expect(got.b).toBe('x')
<=>
expect(price(1)).toMatchObject({ a: 1, b: 'x' })

destructured
const got = price(1); expect(got.a).toBe(1); expect(got.list[0]).toBe(2)
<=>
const { a, list: [first] } = price(1); expect(a).toBe(1); expect(first).toBe(2)

value for wildcard
expect(price(1)).toEqual({ a: 1, b: expect.any(Number) })
=>
expect(price(1)).toEqual({ a: 1, b: 2 })

dedicated matchers
expect(price(1).length).toBe(2); expect(price(2).includes(1)).toBe(true); expect(price(3) > 1).toBe(true)
<=>
expect(price(1)).toHaveLength(2); expect(price(2)).toContain(1); expect(price(3)).toBeGreaterThan(1)

node assert
assert.strictEqual(price(1), 2); assert.deepStrictEqual(price(2), [4]); assert.throws(() => price(0), /no/)
<=>
expect(price(1)).toBe(2); expect(price(2)).toStrictEqual([4]); expect(() => price(0)).toThrow('no')

chai
expect(price(1)).to.equal(2); expect(price(2)).to.have.lengthOf(1); expect(price(3)).to.not.be.null
<=>
expect(price(1)).toBe(2); expect(price(2)).toHaveLength(1); expect(price(3)).not.toBeNull()

more digits
expect(price(1)).toBeCloseTo(2.5)
=>
expect(price(1)).toBeCloseTo(2.5, 5)

longer message
expect(() => price(-1)).toThrow('below')
=>
expect(() => price(-1)).toThrowError(new RangeError('below zero'))

named action
expect(() => price(-1)).toThrow(RangeError)
<=>
const act = function () { price(-1); }; expect(act).toThrow(RangeError)

resolves
expect(await load(1)).toEqual({ id: 1 })
<=>
await expect(load(1)).resolves.toEqual({ id: 1 })

then
return load(1).then(r => { expect(r.id).toBe(1) })
<=>
const r = await load(1); expect(r.id).toBe(1)

rejects
expect.assertions(1); try { await load(0) } catch (e) { expect(e.message).toContain('no') }
<=>
await expect(load(0)).rejects.toThrow('no')

done
^it('works', done => { load(1).then(r => { expect(r.id).toBe(1); done() }) })
=>
expect((await load(1)).id).toBe(1)

async helper
expect((await load(1)).id).toBe(1)
<=>
async function first() { return await load(1) }
expect((await first()).id).toBe(1)

certain arguments
const put = vi.fn(); await save({ put }); expect(put).toBeCalled()
=>
const put = vi.fn(); await save({ put }); expect(put).toHaveBeenCalledWith(1)

count of calls
const put = vi.fn(); await save({ put }); expect(put.mock.calls.length).toBe(1)
<=>
const put = vi.fn(); await save({ put }); expect(put).toHaveBeenCalledOnce()

imported helper
expect(price(1)).toBe(2)
<=>
checkPrice(1, 2)

table of arrays
^it('one', () => { expect(price(1)).toBe(2) }); it('two', () => { expect(price(2)).toBe(4) })
<=>
^it.each([[2, 4], [1, 2]])('%i', (n, cents) => { expect(price(n)).toBe(cents) })

table of objects
^it.each([[1, 2], [2, 4]])('%i', (n, cents) => { expect(price(n)).toBe(cents) })
<=>
^it.for([{ n: 1, cents: 2 }, { n: 2, cents: 4 }])('$n', ({ n, cents }) => { expect(price(n)).toBe(cents) })

table in a template
^[[1, 2], [2, 4]].forEach(([n, cents]) => it(`n ${n}`, () => expect(price(n)).toBe(cents)))
<=>
^it.each`n | cents
${1} | ${2}
${2} | ${4}`('$n', ({ n, cents }) => { expect(price(n)).toBe(cents) })

table in a file
^describe.each([[1, 2], [2, 4]])('%i', (n, cents) => { it('a', () => { expect(price(n)).toBe(cents) }) })
<=>
^it.each(rows)('%i', (n, cents) => { expect(price(n)).toBe(cents) })

counted loop
for (let n = 0; n < 3; n++) expect(price(n)).toBe(n * 2)
<=>
[0, 1, 2].forEach(n => { expect(price(n)).toBe(n * 2) })

set-up in a hook
const cart = new Cart(); cart.add(1); expect(cart.total()).toBe(1)
<=>
^describe('cart', () => { let cart: Cart; beforeEach(() => { cart = new Cart(); cart.add(1) })
it('adds', () => { expect(cart.total()).toBe(1) }) })

factory with defaults
expect(price({ n: 1, tax: 0 })).toBe(2)
<=>
const order = ({ n = 1, tax = 0 } = {}) => ({ n, tax }); expect(price(order())).toBe(2)

spread overrides
expect(price({ n: 2, tax: 0 })).toBe(2)
<=>
const order = (more = {}) => ({ n: 1, tax: 0, ...more }); expect(price(order({ n: 2 }))).toBe(2)

tests made by a function
^it('one', () => { expect(price(1)).toBe(2) })
<=>
^function prices(n, cents) { it(`n ${n}`, () => { expect(price(n)).toBe(cents) }) }
prices(1, 2)

timeout and logging
expect(price(1)).toBe(2)
<=>
^it.concurrent('works', () => { console.log('start'); expect.soft(price(1)).toBe(2) }, 5000)

new skipped test and matcher
expect(price(1)).toBe(2)
=>
^expect.extend({ toBeEven: n => ({ pass: n % 2 === 0 }) }); it.todo('later')
it('works', () => { expect(price(1)).toBe(2); expect(price(1)).toBeEven() })

snapshot moved inline
^it('prints', () => { expect(price(1)).toMatchSnapshot() })
<=>
^it('prints', () => { expect(price(1)).toMatchInlineSnapshot(`
  {
    "id": 1,
  }
`) })

required instead of imported
expect(price(1)).toBe(2)
<=>
const cart = require('../src/cart.js'); expect(cart.price(1)).toBe(2)

browser steps
^it('a', async ({ page }) => { await page.goto('/'); await expect(page).toHaveTitle('Shop') })
<=>
^it('a', async ({ page }) => { await it.step('open', async () => { await page.goto('/') })
await expect(page).toHaveTitle('Shop') })
""")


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
        ("^it('prints', () => expect(price(1)).toMatchSnapshot())", "test/__snapshots__/cart.test.ts.snap", ": 1", ": 2"),
    ],
)
def test_weakening_in_another_file_is_found(code, path, old, new):
    assert SAMPLE.edit(code, path, old, new)


def test_tests_are_named_as_the_runner_reports_them():
    source = "describe('a', () => {\n  it('b', () => {})\n  it.each([1])('row %i', () => {})\n})\n"
    plain, tabulated = declarations(MemoryTree({"a.test.js": source}), ["a.test.js"])
    assert (plain.names, plain.line, plain.pattern) == (("a", "b"), 2, None)
    assert tabulated.pattern == r"a > row\ .*"
