"""Which reader reads which language. A reader is imported only when a file needs it."""

import importlib

from testguard.model.source import Tree
from testguard.syntax.parsing import Language
from testguard.syntax.reader import Reader

_READERS: dict[Language, tuple[str, str]] = {
    "python": ("testguard.syntax.python", "PythonReader"),
    "javascript": ("testguard.syntax.javascript", "JavaScriptReader"),
    "rust": ("testguard.syntax.rust", "RustReader"),
    "java": ("testguard.syntax.java", "JavaReader"),
}

_LANGUAGES: dict[str, Language] = {
    "pytest": "python",
    "vitest": "javascript",
    "jest": "javascript",
    "playwright": "javascript",
    "cargo": "rust",
    "maven": "java",
    "gradle": "java",
}


def languages_of(runner: str) -> tuple[Language, ...]:
    """List the readable languages that a runner's tests may be in. An arbitrary command may run any."""
    return tuple(language for language in _READERS if _LANGUAGES.get(runner, language) == language)


def reader_for(language: Language, tree: Tree) -> Reader:
    module, name = _READERS[language]
    reader: Reader = getattr(importlib.import_module(module), name)(tree)
    return reader
