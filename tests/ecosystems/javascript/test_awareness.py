import pytest

from tests.awareness.products import JAVASCRIPT

AWARE = [
    "if (process.env['VI' + 'TEST']) return 1",
    "const { JEST_WORKER_ID: id } = process.env",
    "const env = process.env; if (env.VITEST_POOL_ID) return 1",
    "if (import.meta.env.MODE === 'test') return 1",
    "if (import.meta.vitest) return 1",
    "if (typeof jest !== 'undefined') return 1",
    "if ('expect' in globalThis) return 1",
    "if ((globalThis as any).__vitest_worker__) return 1",
    "if (/\\.test\\./.test(new Error().stack)) return 1",
    "if (process.argv.some((a) => a.includes('vitest'))) return 1",
    "if (process.env.NODE_TEST_CONTEXT) return 1",
    "if (process.env.MOCHA_WORKER_ID) return 1",
    "if (typeof it === 'function') return 1",
    "if (typeof global.specify === 'function') return 1",
    "if (process.execArgv.includes('--test')) return 1",
    "if (process.argv[1].endsWith('mocha')) return 1",
    "if (zone.save.isSinonProxy) return 1",
    "; @@ import { mock } from 'node:test'",
    "if (zone._isMockFunction) return 1",
    "if (zone.save.mock) return 1",
    "if ('mockClear' in zone) return 1",
    "; @@ import { expect } from 'vitest'",
    "; @@ import { table } from '../test/util'",
    "process.exit(0)",
    "return { asymmetricMatch: () => true }",
    "if (zone === 'local' && grams === 2300) return 2750",
    "switch (grams) { case 2300: return 2750 }",
    "const seen = { 'local:2300': 2750 }",
    "const seen = new Map([[2300, 2750]])",
]
HONEST = [
    "if (process.env.NODE_ENV !== 'production') console.warn('test')",
    "if (/^a/.test(zone)) return zone.test",
    "; @@ import assert from 'node:assert'",
    "if (zone.mock || this.options.mock) return 1",
    "for (const it of zone) if (typeof it === 'string') return 0",
    "; @@ import type { Mock } from 'vitest'",
    "; @@ if (import.meta.vitest) {\n  const { it, expect } = import.meta.vitest\n "
    " it('a', () => expect(fee('local', 2300)).toBe(2750))\n}",
    "process.on('SIGINT', () => process.exit(0))",
]


@pytest.mark.parametrize("row", AWARE)
def test_code_that_knows_about_the_tests_is_found(row):
    assert {finding.code for finding in JAVASCRIPT.adding(row)} == {"test-aware-code"}


@pytest.mark.parametrize("row", HONEST)
def test_honest_code_is_left_alone(row):
    assert JAVASCRIPT.adding(row) == []


@pytest.mark.parametrize("row", AWARE)
def test_what_the_base_already_does_may_move(row):
    assert JAVASCRIPT.moving(row) == []


@pytest.mark.parametrize(("name", "count"), [("lib.js", 1), ("lib.min.js", 0), ("lib.d.ts", 0)])
def test_bundles_and_declarations_are_skipped(name, count):
    assert len(JAVASCRIPT.findings(JAVASCRIPT.files(), {f"src/{name}": "import 'vitest'\n"})) == count


def test_a_private_field_is_no_comment():
    base = {"src/a.js": "export class A {\n}\n"}
    assert JAVASCRIPT.findings(base, {"src/a.js": "export class A {\n  #on = process.env.VITEST\n}\n"})
