import pytest

from testguard.adapters.parsing import parse
from testguard.source.nodes import descendants, text

GAP = 'f<typeof import("./a")>();\n'


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.ts", "await importOriginal<typeof import('@scope/a')>()"),
        ("a.ts", "f<typeof import(\n  './a'\n)>()"),
        ("a.ts", "let a: import('node:fs').Dirent[]; let b: import('a').B<C>"),
        ("a.ts", "let a: import('a', { with: { 'resolution-mode': 'import' } }).B[]"),
        ("a.ts", "type A = typeof import.meta.env"),
        ("a.ts", r"type A = `a\n$\{${B}`"),
        ("a.ts", "it.each<{ a: number; b: 'x' }>`a`('b', () => {}); sql<Row[]>`c`"),
        ("a.ts", "export type * from './a'; export type * as b from './b'"),
        ("a.ts", "export { a } from './a.json' with { type: 'json' }"),
        ("a.ts", "import defer * as a from 'a'"),
        ("a.ts", "export default function (a: string): void;"),
        ("a.ts", "declare module 'a' {\n  global {\n    var b: 1\n  }\n}"),
        ("a.ts", "interface A<in T, out U, in out V> {}"),
        ("a.ts", "type A = { [K in keyof readonly any[]]? : 1 }"),
        ("a.ts", "abstract class A { abstract override a: T; static accessor b = 1 }"),
        ("a.ts", "for (await using a of b) {}"),
        ("a.ts", "interface A {\n  a: 1\n  abstract: 1\n  in: 1\n  in_stock: 1\n}"),
        ("a.ts", "type A = [symbol?: string, readonly: 1]"),
        ("a.ts", "for (let i = 0; i < unique.length; i++) using(i)"),
        ("a.ts", "interface A {\n  (a: 1): B\n  <T>(a: T): B\n}"),
        ("a.tsx", "<a href='?a=1&b=2'>Q&A &amp; more</a>"),
        ("a.js", "import a from './a.json' assert { type: 'json' }; export { a as null }"),
        ("a.js", r"String.raw`C:\users\xavier`"),
    ],
)
def test_valid_code_parses_and_keeps_its_text(path, code):
    root = parse(path, code.encode())
    assert not root.has_error
    assert text(root) == code


def test_a_gap_leaves_the_code_around_it_as_it_is():
    code = r"import('./b').then(c); d('import(\'e\').F\n', /\./, g & h); i<j>(k ? number: l)"

    def nodes(source):
        found = descendants(parse("a.ts", source.encode()), "call_expression", "string", "regex", "identifier")
        return [(node.type, text(node)) for node in found if node.start_point.row]

    assert nodes(GAP + code) == nodes(f"f();\n{code}")


def test_a_real_error_is_still_one():
    assert parse("a.ts", f"{GAP}const = ;".encode()).has_error
