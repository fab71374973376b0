import pytest

from testguard.ecosystems.javascript.imports import Resolver
from tests.support import MemoryTree

TSCONFIG = """{"compilerOptions": {
  // "baseUrl": "./", "paths": {},
  "paths": {"@shop/*": ["./src/*", "./old/*"],},
}}"""
FILES = ["src/a.tsx", "src/b/index.mjs", "src/c.js", "src/c.tsx", "lib/main.ts", "index.js"]


@pytest.mark.parametrize(
    ("specifier", "expected"),
    [
        ("../src/a.jsx", "src/a.tsx"),
        ("../src/b", "src/b/index.mjs"),
        ("../src/c?raw", "src/c.js"),
        ("..", "index.js"),
        ("../lib", "lib/main.ts"),
        ("@shop/a", "src/a.tsx"),
        ("~/a", "src/a.tsx"),
        ("src/a", None),
    ],
)
def test_an_import_names_the_file_that_the_runner_loads(specifier, expected):
    settings = {"tsconfig.json": TSCONFIG, "test/tsconfig.json": "{broken", "lib/package.json": '{"main": "main.js"}'}
    assert Resolver(MemoryTree(dict.fromkeys(FILES, "") | settings)).resolve("test/a.test.ts", specifier) == expected
