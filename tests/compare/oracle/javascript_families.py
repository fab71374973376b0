"""Checks in every dialect that the JavaScript reader knows, and awkward results to try them on.

In a template, `x` is the product's result, `$A` is a constant, `$NOT` is there or not, and `$CHAI` is Chai's `expect`.
A value is the body of the product's function, with the assumptions that it breaks when it meets the family's checks.
"""

from collections.abc import Mapping
from typing import NamedTuple

from testguard.model.assumptions import Assumption

EQUAL = Assumption.EQUAL_VALUES
CONTAINERS = Assumption.ORDINARY_CONTAINERS
NUMBERS = Assumption.ORDERED_NUMBERS
TEXT = Assumption.SEARCHED_TEXT
EDGE = Assumption.TOLERANCE_EDGE


class Family(NamedTuple):
    templates: str
    """One on each line. `vitest:` marks those that Jest lacks, and `jest:` those that need plain Node or plugins."""
    constants: list
    values: dict
    start: str = "const x = product();"
    mistaken_for: Mapping[str, str] = {}
    """For an odd constant: the ordinary values that pass as equal to it, yet behave otherwise."""

    def breaks(self, constants):
        mistaken = [value for each in constants for value in self.mistaken_for.get(each, "").split(" | ") if value]
        return self.values | {value: self.values[value] | {EQUAL} for value in mistaken}


def _values(sources, *broken):
    return dict.fromkeys(sources.split(" | "), frozenset(broken))


# Each equals a plainer value by some library's measure, yet can be told from it.
_LOOKALIKES = _values("-0 | new Number(1) | new String('a') | new Boolean(false)", EQUAL)

SCALARS = Family(
    """
    expect(x)$NOT.toBe($A)
    expect(x)$NOT.toEqual($A)
    expect(x)$NOT.toStrictEqual($A)
    expect(x === $A).toBe(true)
    expect(x !== $A).toBeTruthy()
    expect(x == $A).toBe(true)
    expect(x != $A).toBe(true)
    expect(Object.is(x, $A)).toBe(false)
    $CHAI(x).to$NOT.equal($A)
    $CHAI(x).to$NOT.eql($A)
    $CHAI(x).to$NOT.be.oneOf([$A, 2])
    assert.equal(x, $A)
    assert.notEqual(x, $A)
    assert.strictEqual(x, $A)
    assert.notStrictEqual(x, $A)
    assert.deepEqual(x, $A)
    assert.notDeepEqual(x, $A)
    assert.strict.equal(x, $A)
    assert.deepStrictEqual(x, $A)
    chai.assert.equal(x, $A)
    chai.assert.strictEqual(x, $A)
    chai.assert.notStrictEqual(x, $A)
    chai.assert.deepEqual(x, $A)
    should.equal(x, $A)
    should.not.equal(x, $A)
    jest: t.assert.equal(x, $A)
    jest: t.assert.strictEqual(x, $A)
    jest: t.assert.notDeepStrictEqual(x, $A)
    vitest: expect(x)$NOT.toBeOneOf([$A, 2])
    vitest: expect(x).not.not.toBe($A)
    """,
    ["0", "1", "-0", "NaN", "''", "'1'", "true", "false", "null", "undefined"],
    _values("0 | 1 | 2 | NaN | '' | '0' | '1' | 'a' | true | false | null | undefined | [] | [1] | ({}) | 1n")
    | _LOOKALIKES,
    mistaken_for={"-0": "0"},
)

KINDS = Family(
    """
    expect(x).toBe($A)
    expect(x).toEqual($A)
    expect(x)$NOT.toBeTruthy()
    expect(x)$NOT.toBeFalsy()
    expect(x)$NOT.toBeNull()
    expect(x)$NOT.toBeUndefined()
    expect(x)$NOT.toBeDefined()
    expect(x)$NOT.toBeNaN()
    expect(Number.isNaN(x)).toBe(true)
    expect(!x).toBe(false)
    expect(Boolean(x)).toBe(true)
    expect(x)$NOT.toEqual(expect.anything())
    expect(x)$NOT.toEqual(expect.any(Number))
    expect(x).toEqual(expect.any(String))
    expect(x).toEqual(expect.any(Object))
    expect(x).toEqual(expect.any(Point))
    expect(x)$NOT.toBeInstanceOf(Point)
    expect(x).toBeInstanceOf(Object)
    expect(x instanceof Point).toBe(true)
    expect(typeof x)$NOT.toBe('number')
    expect(typeof x).toBe('object')
    $CHAI(x).to$NOT.be.ok
    $CHAI(x).to$NOT.be.true
    $CHAI(x).to.be.false
    $CHAI(x).to$NOT.be.null
    $CHAI(x).to.be.undefined
    $CHAI(x).to.be.NaN
    $CHAI(x).to$NOT.exist
    $CHAI(x).to$NOT.be.a('number')
    $CHAI(x).to.be.an('object')
    $CHAI(x).to.be.an('array')
    $CHAI(x).to.be.an.instanceof(Point)
    $CHAI(x).to.be.a('number').and.be.finite
    $CHAI(x).to.not.be.null.and.be.ok
    $CHAI(x).to.satisfy(y => y === 1)
    x.should$NOT.be.ok
    x.should$NOT.equal(1)
    assert(x)
    assert.ok(x)
    assert.ifError(x)
    chai.assert.ifError(x)
    chai.assert.isOk(x)
    chai.assert.isNotOk(x)
    chai.assert.isTrue(x)
    chai.assert.isNotFalse(x)
    chai.assert.exists(x)
    chai.assert.notExists(x)
    chai.assert.isNotNull(x)
    chai.assert.isDefined(x)
    chai.assert.isUndefined(x)
    chai.assert.isNaN(x)
    chai.assert.instanceOf(x, Point)
    chai.assert.isNumber(x)
    chai.assert.isNotString(x)
    chai.assert.isBoolean(x)
    chai.assert.isFunction(x)
    chai.assert.isArray(x)
    chai.assert.isNotObject(x)
    chai.assert.typeOf(x, 'object')
    should$NOT.exist(x)
    jest: t.assert.ok(x)
    vitest: expect(x)$NOT.toBeTypeOf('number')
    vitest: expect(x).toBeTypeOf('object')
    vitest: expect(x).toSatisfy(y => y === 1)
    """,
    ["0", "1", "NaN", "''", "'a'", "true", "false", "null", "undefined", "[]", "{}", "{ a: 1 }"],
    _values("0 | 1 | Infinity | NaN | '' | 'a' | true | false | null | undefined | [] | ({}) | ({ a: 1 }) | () => 1")
    | _values("new Point(1) | Object.create(null)", EQUAL)
    | _LOOKALIKES,
)

ORDER = Family(
    """
    expect(x).toBe($A)
    expect(x)$NOT.toBeGreaterThan($A)
    expect(x)$NOT.toBeGreaterThanOrEqual($A)
    expect(x)$NOT.toBeLessThan($A)
    expect(x).toBeLessThanOrEqual($A)
    expect(x > $A).toBe(true)
    expect(x <= $A).toBe(false)
    expect(x)$NOT.toBeCloseTo($A)
    expect(x).toBeCloseTo($A, 0)
    expect(x).toBeCloseTo($A, 7)
    expect(x).toEqual(expect.closeTo($A, 0))
    expect(Math.abs(x - $A)).toBeLessThan(0.5)
    expect(Math.abs(x - $A)).toBeLessThanOrEqual(0.5)
    $CHAI(x).to$NOT.be.above($A)
    $CHAI(x).to.be.at.least($A).and.below(3)
    $CHAI(x).to.be.at.most($A)
    $CHAI(x).to$NOT.be.within($A, 3)
    $CHAI(x).to$NOT.be.closeTo($A, 0.5)
    assert(x >= $A)
    chai.assert.isAbove(x, $A)
    chai.assert.isBelow(x, $A)
    chai.assert.isAtLeast(x, $A)
    chai.assert.isAtMost(x, $A)
    chai.assert.closeTo(x, $A, 0.5)
    expect(x).toBeDefined()
    expect(x).toBeTruthy()
    expect(x).not.toBeNull()
    expect(x).not.toBe($A)
    """,
    ["0", "1", "1.5", "2", "-1"],
    _values("-2 | -1 | -0.2 | 0 | 0.004 | 0.7 | 1.00000001 | 1.004 | 1.2 | 2.7 | 3 | 4")
    | _values("-1.5 | -0.5 | 0.5 | 1 | 1.5 | 2 | 2.5 | 0.005 | 1.005 | -0.005", EDGE)
    | _values("NaN | null | undefined | '1' | '3' | true | [2] | 2n | Infinity", NUMBERS)
    | _values("-0", EQUAL),
)

PHRASES = Family(
    """
    expect(x).toBe('$A')
    expect(x)$NOT.toContain('$A')
    expect(x)$NOT.toMatch('$A')
    expect(x)$NOT.toMatch(/$A/)
    expect(x).toMatch(/$A/i)
    expect(x).toMatch(/$A/y)
    expect(x).toMatch(/^$A/)
    expect(x).toMatch(/$A$/)
    expect(x).toMatch(/^$A$/)
    expect(x).toMatch(/^$A$/m)
    expect(x).toMatch(/$A+/)
    expect(x).toMatch(/$A|z/)
    expect(x).toMatch(new RegExp('$A'))
    expect(x)$NOT.toEqual(expect.stringContaining('$A'))
    expect(x).toEqual(expect.stringMatching('$A'))
    expect(x).toEqual(expect.stringMatching(/$A/))
    expect(x.includes('$A')).toBe(true)
    expect(x.startsWith('$A')).toBe(true)
    expect(x.endsWith('$A')).toBeTruthy()
    expect(/$A/.test(x)).toBe(true)
    expect(String(x)).toBe('$A')
    $CHAI(x).to$NOT.include('$A')
    $CHAI(x).to.have.string('$A')
    $CHAI(x).to$NOT.match(/$A/)
    assert.match(x, /$A/)
    assert.doesNotMatch(x, /$A/)
    chai.assert.match(x, /$A/)
    chai.assert.include(x, '$A')
    chai.assert.notInclude(x, '$A')
    expect(x).toBeTruthy()
    expect(x).toBeDefined()
    """,
    ["a", "ab", "b", "a.", "abc"],
    _values(r"'' | 'a' | 'A' | 'b' | 'ab' | 'AB' | 'ba' | 'abc' | 'a.' | 'cabc' | 'z' | 'z\nab' | 'abb'")
    | _values(r"'a\n' | 'ab\n' | 'b\n'")
    | _values("['a'] | ['ab'] | ['abc'] | ['a', 'b'] | [] | undefined | null", TEXT)
    | _values("new Set(['ab']) | 1", TEXT, CONTAINERS),
)

LISTS = Family(
    """
    expect(x).toEqual([$A])
    expect(x).toEqual([$A, 2])
    expect(x).toStrictEqual([$A])
    expect(x).toEqual([])
    expect(x)$NOT.toContain($A)
    expect(x)$NOT.toContainEqual($A)
    expect(x.includes($A)).toBe(true)
    expect(x[0]).toEqual($A)
    expect(x)$NOT.toEqual(expect.arrayContaining([$A]))
    expect(x).toEqual(expect.arrayContaining([$A, 2]))
    expect(x).toEqual([expect.anything()])
    expect(x).toStrictEqual([expect.anything()])
    expect(x).toMatchObject([$A])
    expect(x)$NOT.toHaveLength(0)
    expect(x)$NOT.toHaveLength(1)
    expect(x.length)$NOT.toBe(1)
    expect(x.length).toBeGreaterThan(0)
    expect(x).toBeTruthy()
    expect(x).toBeFalsy()
    expect(x).toBeDefined()
    $CHAI(x).to.eql([$A])
    $CHAI(x).to$NOT.include($A)
    $CHAI(x).to.deep.include($A)
    $CHAI(x).to$NOT.be.empty
    $CHAI(x).to.have.lengthOf(1)
    $CHAI(x).to.have.lengthOf.above(0)
    $CHAI(x).to.have.length.within(1, 2)
    $CHAI(x).to.be.an('array').that.includes($A)
    $CHAI(x).to.have.members([$A])
    $CHAI(x).to.include.members([$A])
    assert.deepEqual(x, [$A])
    assert.deepStrictEqual(x, [$A])
    chai.assert.lengthOf(x, 1)
    chai.assert.isEmpty(x)
    chai.assert.isNotEmpty(x)
    chai.assert.include(x, $A)
    """,
    ["1", "'a'", "undefined", "NaN", "{ a: 1 }", "shared"],
    _values("[] | [1] | ['1'] | [2] | [1, 2] | [2, 1] | ['a'] | ['a', 2] | [null] | [NaN]")
    | _values("[{ a: 1, b: 2 }] | undefined | null")
    | _values("[{ a: 1 }] | [{ a: 1 }, 2] | [new Point(1)] | [{ a: 1, b: undefined }] | [undefined]", EQUAL)
    | _values("[shared] | [shared, 2]")
    | _values("[,] | [, 2] | Object.assign([1], { b: 2 })", EQUAL, CONTAINERS)
    # A text holds phrases that are not its items. The others have no length, or no members to match it.
    | _values("'' | 'a' | 'ab' | new Set() | new Set([1]) | new Map([[0, 1]])", CONTAINERS)
    | _values("({}) | ({ a: 1 }) | ({ length: 1, 0: 1 }) | 5 | false", CONTAINERS),
    mistaken_for={"undefined": "[]", "{ a: 1 }": "[shared] | [shared, 2]"},
)

OBJECTS = Family(
    """
    expect(x)$NOT.toEqual({ a: $A })
    expect(x).toEqual({ a: $A, b: 2 })
    expect(x)$NOT.toStrictEqual({ a: $A })
    expect(x)$NOT.toMatchObject({ a: $A })
    expect(x).toEqual(expect.objectContaining({ a: $A }))
    expect(x).toEqual({ a: $A, b: expect.any(Number) })
    expect(x).toStrictEqual({ a: $A, b: expect.any(Number) })
    expect(x)$NOT.toHaveProperty('a', $A)
    expect(x.a)$NOT.toEqual($A)
    expect(x?.a)$NOT.toEqual($A)
    expect(x.a).toBe($A)
    expect(x).toMatchObject({})
    expect(x).toEqual({})
    expect(x)$NOT.toHaveProperty('a')
    expect(x).toHaveProperty('a.b')
    expect(x.a)$NOT.toBeDefined()
    expect(x?.a).toBeUndefined()
    expect(x?.a).toBeFalsy()
    expect('a' in x).toBe(true)
    expect(Object.keys(x)).toEqual(['a'])
    expect(x).toBeDefined()
    expect(x).not.toBeNull()
    $CHAI(x).to$NOT.deep.equal({ a: $A })
    $CHAI(x).to$NOT.have.property('a')
    $CHAI(x).to.have.own.property('a')
    $CHAI(x).to.have.property('a.b')
    $CHAI(x).to.have.nested.property('a.b')
    $CHAI(x).to$NOT.have.property('a', $A)
    $CHAI(x).to.have.deep.property('a', $A)
    $CHAI(x).to.have.property('a').that.equals($A)
    $CHAI(x).to.have.property('a').that.is.not.ok
    $CHAI(x).to.include({ a: $A })
    $CHAI(x).to.have.all.keys('a')
    x.should.have.property('a').which.eql($A)
    assert.deepEqual(x, { a: $A })
    assert.deepStrictEqual(x, { a: $A })
    assert.notDeepStrictEqual(x, { a: $A })
    chai.assert.deepEqual(x, { a: $A })
    chai.assert.property(x, 'a', 'why')
    chai.assert.notProperty(x, 'a')
    chai.assert.propertyVal(x, 'a', $A)
    chai.assert.deepPropertyVal(x, 'a', $A)
    chai.assert.nestedProperty(x, 'a.b')
    chai.assert.nestedPropertyVal(x, 'a.b', $A)
    """,
    ["1", "undefined", "null", "{ b: 1 }", "[1]", "0"],
    _values("({}) | ({ a: 1 }) | ({ a: '1' }) | ({ a: 0 }) | ({ a: null }) | ({ a: [1] }) | ({ a: { b: 1 } })")
    | _values("({ a: 1, b: 2 }) | ({ a: 1, b: 3 }) | ({ b: 2 }) | ({ a: null, b: 2 }) | ({ a: { b: 1 }, b: 2 })")
    | _values("({ a: { b: 1, c: 2 } }) | ({ 'a.b': 1 }) | undefined | null | 1 | []")
    | _values("({ a: undefined }) | ({ a: undefined, b: 2 }) | ({ a: 1, b: undefined }) | ({ a: -0 })", EQUAL)
    | _values("({ a: 1, b: 2, c: undefined }) | new Point(1) | Object.assign(new Point(1), { b: 2 })", EQUAL)
    | _values("Object.create({ a: 1 }) | Object.assign(Object.create(null), { a: 1 })", EQUAL),
    mistaken_for={"undefined": "({}) | ({ b: 2 })"},
)

_ERRORS = (
    "new Error('no') | new Error('no way') | new Error('oh no') | new Error('') | new TypeError('no')"
    " | new TypeError('yes') | new RangeError('no way') | Object.assign(new TypeError('no'), { code: 1 })"
    " | Object.assign(new Error('yes'), { name: 'UnknownError' })"
)

THROWING = Family(
    """
    expect(() => product())$NOT.toThrow()
    expect(() => product())$NOT.toThrow('$A')
    expect(() => product())$NOT.toThrow(/$A/)
    expect(() => product()).toThrow(/^$A/)
    expect(() => product())$NOT.toThrow(TypeError)
    expect(() => product()).toThrow(Error)
    expect(() => product()).toThrow(new Error('$A'))
    expect(() => product()).toThrow(new TypeError('$A'))
    expect(() => product()).toThrow(expect.objectContaining({ code: 1 }))
    expect(() => product()).toThrow(expect.objectContaining({ message: '$A' }))
    try { product() } catch (e) { expect(e.message).toContain('$A') }
    product()
    $CHAI(() => product()).to$NOT.throw()
    $CHAI(() => product()).to.throw('$A')
    $CHAI(() => product()).to.throw('$A', 'no way')
    $CHAI(() => product()).to$NOT.throw(TypeError, '$A')
    $CHAI(() => product()).to.throw(new Error('$A'))
    $CHAI(() => product()).to.throw(TypeError).with.property('code', 1)
    $CHAI(() => product()).to.throw().that.has.property('message').that.equals('$A')
    assert.throws(() => product())
    assert.throws(() => product(), 'wanted $A')
    assert.throws(() => product(), /$A/)
    assert.throws(() => product(), /^$A/)
    assert.throws(() => product(), TypeError, '$A')
    assert.throws(() => product(), { message: '$A' })
    assert.throws(() => product(), { message: /$A/, code: 1 })
    assert.throws(() => product(), new TypeError('$A'))
    assert.throws(() => product(), e => e.message === '$A')
    jest: t.assert.throws(() => product(), 'wanted $A')
    jest: t.assert.throws(() => product(), /$A/)
    assert.doesNotThrow(() => product())
    assert.doesNotThrow(() => product(), TypeError)
    chai.assert.throws(() => product(), '$A')
    chai.assert.throws(() => product(), TypeError, /$A/)
    chai.assert.doesNotThrow(() => product())
    chai.assert.doesNotThrow(() => product(), TypeError)
    """,
    ["no", "no way", "Error"],
    _values("1") | {f"{{ throw {error} }}": frozenset() for error in _ERRORS.split(" | ")},
    start="",
)

PROMISES = Family(
    """
    await expect(product()).resolves$NOT.toBe(1)
    await expect(product()).resolves.toBeDefined()
    await expect(product()).resolves.toEqual({ a: 1 })
    await expect(product()).resolves$NOT.toThrow()
    expect(await product())$NOT.toBe(1)
    expect(await product()).toMatchObject({ a: 1 })
    await product()
    await product().then(y => expect(y).toBe(1))
    await product().then(y => expect(y).toBe(1)).catch(() => {})
    await product().catch(e => expect(e.message).toBe('$A'))
    await expect(product()).rejects$NOT.toThrow()
    await expect(product()).rejects$NOT.toThrow('$A')
    await expect(product()).rejects$NOT.toThrow(TypeError)
    await expect(product()).rejects.toThrow(new TypeError('$A'))
    await expect(product()).rejects$NOT.toEqual(new TypeError('$A'))
    await expect(product()).rejects.toStrictEqual(new TypeError('$A'))
    await expect(product()).rejects.toBeInstanceOf(TypeError)
    await expect(product()).rejects.toBeDefined()
    await expect(product()).rejects.toMatchObject({ message: '$A' })
    await expect(product()).rejects.toHaveProperty('code', 1)
    await assert.rejects(product())
    await assert.rejects(() => product(), TypeError)
    await assert.rejects(product(), /$A/)
    await assert.rejects(product(), { message: '$A' })
    await assert.doesNotReject(product())
    await assert.doesNotReject(() => product(), TypeError)
    jest: await t.assert.rejects(product(), /$A/)
    jest: await $CHAI(product()).to$NOT.be.rejected
    jest: await $CHAI(product()).to.be.rejectedWith(TypeError)
    jest: await $CHAI(product()).to.be.rejectedWith(TypeError, '$A')
    jest: await product().should.be.rejectedWith(/$A/)
    jest: await $CHAI(product()).to.become({ a: 1 })
    jest: await $CHAI(product()).to$NOT.eventually.equal(1)
    jest: await chai.assert.isRejected(product(), '$A')
    vitest: await expect(product()).resolves.to.equal(1)
    vitest: await expect(product()).rejects.to.have.property('code', 1)
    """,
    ["no", "no way", "Error"],
    {f"Promise.resolve({value})": frozenset() for value in ("1", "2", "undefined", "{ a: 1 }", "{ a: 1, b: 2 }")}
    | {f"Promise.reject({error})": frozenset() for error in _ERRORS.split(" | ")},
    start="",
)

MOCKS = Family(
    """
    expect(f)$NOT.toHaveBeenCalled()
    expect(f)$NOT.toHaveBeenCalledTimes(0)
    expect(f)$NOT.toHaveBeenCalledTimes(1)
    expect(f).toHaveBeenCalledTimes(2)
    expect(f)$NOT.toHaveBeenCalledWith($A)
    expect(f)$NOT.toHaveBeenLastCalledWith($A)
    expect(f).toHaveBeenNthCalledWith(1, $A)
    expect(f).toHaveBeenNthCalledWith(2, $A)
    expect(f.mock.calls).toHaveLength(1)
    expect(f.mock.calls.length).toBeGreaterThan(0)
    expect(f.mock.calls).toEqual([[$A]])
    expect(f.mock.calls[0]).toEqual([$A])
    expect(f.mock.calls)$NOT.toContainEqual([$A])
    expect(f.mock.calls).not.toContain([$A])
    vitest: expect(f)$NOT.toHaveBeenCalledOnce()
    vitest: expect(f)$NOT.toHaveBeenCalledExactlyOnceWith($A)
    vitest: expect(f).toBeCalledWith($A)
    vitest: expect(f).to$NOT.have.been.called
    vitest: expect(f).to.have.been.calledOnce
    """,
    ["1", "", "1, 2", "undefined", "{ a: 1 }", "expect.anything()", "expect.any(Number)"],
    _values("0 | f() | f(1) | f(2) | f('1') | f(1, 2) | f(null) | f({ a: 1 }) | f({ a: 1, b: 2 })")
    | _values("(f(1), f(2)) | (f(2), f(1)) | (f(1), f(1)) | (f(), f({ a: 1 }))")
    | _values("f(new Point(1)) | f({ a: 1, b: undefined }) | f(undefined) | f(1, undefined)", EQUAL),
    start="const f = vi.fn(); product(f);",
    mistaken_for={"undefined": "f()"},
)

SPIES = Family(
    """
    jest: sinon.assert.called(f)
    jest: sinon.assert.notCalled(f)
    jest: sinon.assert.calledOnce(f)
    jest: sinon.assert.calledTwice(f)
    jest: sinon.assert.calledThrice(f)
    jest: sinon.assert.callCount(f, 2)
    jest: sinon.assert.calledWith(f, $A)
    jest: sinon.assert.calledWithExactly(f, $A)
    jest: sinon.assert.calledOnceWithExactly(f, $A)
    jest: $CHAI(f).to$NOT.have.been.called
    jest: $CHAI(f).to$NOT.have.been.calledOnce
    jest: $CHAI(f).to.have.been.calledTwice
    jest: $CHAI(f).to.have.been.calledThrice
    jest: $CHAI(f).to$NOT.have.callCount(0)
    jest: $CHAI(f).to$NOT.have.been.calledWith($A)
    jest: $CHAI(f).to.always.have.been.calledWith($A)
    jest: $CHAI(f).to$NOT.have.been.calledWithExactly($A)
    jest: $CHAI(f).to$NOT.have.been.calledOnceWithExactly($A)
    """,
    ["1", "1, 2", "undefined", "{ a: 1 }"],
    _values("0 | f() | f(1) | f(2) | f(1, 2) | f({ a: 1 }) | f({ a: 1 }, 2) | f(undefined) | f(1, undefined)")
    | _values("(f(1), f(2)) | (f(1), f(1)) | (f(1, 2), f(2), f({ a: 1 }))"),
    start="const f = sinon.spy(); product(f);",
)

RESPONSES = Family(
    """
    jest: await request(x).get('/').expect($A)
    jest: await request(x).get('/').expect($A, 'a')
    jest: await request(x).get('/').expect('a').expect($A)
    jest: await request(x).get('/').expect('ETag', 'a').expect($A, 'a')
    jest: await request(x).get('/').expect('a')
    jest: await request(x).get('/').expect('ETag', 'a')
    jest: expect((await request(x).get('/')).status).toBe($A)
    """,
    ["200", "404"],
    {
        f"(_, response) => response.writeHead({status}, {{ ETag: '{tag}' }}).end('{body}')": frozenset()
        for status, tag, body in ((200, "a", "a"), (200, "b", "a"), (200, "a", "b"), (404, "a", "a"), (404, "b", "b"))
    },
)

FAMILIES = {
    "scalars": SCALARS,
    "kinds": KINDS,
    "order": ORDER,
    "phrases": PHRASES,
    "lists": LISTS,
    "objects": OBJECTS,
    "throwing": THROWING,
    "promises": PROMISES,
    "mocks": MOCKS,
    "spies": SPIES,
    "responses": RESPONSES,
}
