"""How an ecosystem says what gives away product code that knows about the tests. Declare only what applies.

The words of all ecosystems are pooled, because they cross languages: a Python server that Jest starts can look for
`JEST_WORKER_ID`. So every `Signs` is loaded for a change to any product code, and must be quick to import.
What holds for one language alone, its node types and its own checks, is in its `ProductFile`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from testguard.adapters.ecosystem import Part
    from testguard.adapters.product_file import ProductFile, Step


class Words(NamedTuple):
    """Regular expressions without global flags. A name has to match whole; in code, a match anywhere counts."""

    # Names that give a test run away.
    markers: str = ""  # Variables and properties that only a test run has.
    tools: str = ""  # Test tools and their classes and options, in any case.
    hints: str = ""  # Like "test", these mean something only if they are looked for in one of the places below.

    # Code that looks in a place where such a name can be found.
    environment: str = ""
    call_stack: str = ""
    loaded_modules: str = ""
    interpreter_state: str = ""
    thread_name: str = ""
    command_line: str = ""
    lookups: str = ""  # Anything else that can tell whether a tool is there.
    reads: str = ""  # It loads a file.
    own_folder: str = ""  # It starts a path from where the source is.
    flag_keywords: str = ""  # What comes before the name in the declaration of a constant.

    # Ending the process.
    exits: str = ""  # The names of functions that take an exit status.
    clean_exits: str = ""  # Other whole statements, spelled compactly, that make the status a success.
    at_exit: str = ""  # Code that registers a hook for the end of the process.
    interruptions: str = ""  # Code that handles an honest reason to stop, such as Ctrl-C.
    main_guard: str = ""  # Code that asks whether the file was started as a program.
    programs: str = ""  # Code that only a program has, such as a parser of arguments.

    # Equality.
    equal: str = ""  # The names of methods that return true for equal values,
    unequal: str = ""  # of those that return false,
    ordering: str = ""  # and of those that return zero.
    declines: str = ""  # The result that leaves the answer to the other value.
    is_instance: str = ""  # A whole result, spelled compactly, that only tests a value's type.
    type_tests: str = ""  # Code in a condition that asks for a type or an identity.
    fields: str = ""  # Code in a class that gives its instances a value.

    # Special cases for the inputs of tests.
    comparisons: str = ""  # Code that compares, besides `==` and the usual methods.
    tables: str = ""  # The end of the name of a function that takes keys and values in turn.
    containers: str = ""  # What comes before the bracket of a list, or of a wrapper around one value.
    mappings: str = ""  # The same for a mapping.
    literal_types: str = ""  # Those of both that are no plain name and come before a brace. With no capturing group.
    conversions: str = ""  # The names of functions that keep a value but for its type. It may have no capturing group.
    errors: str = ""  # The start of a result that is a failure.
    test_start: str = ""  # The start of a test's first line.
    inline_tests: str = ""  # The whole of a test or doctest in a product file. It may have no capturing group.
    snapshots: str = ""  # The extensions of files that hold expected output.

    # Products that are meant to know about tests.
    tool_imports: str = ""  # What follows `import` or `from` in a line that imports a test tool.
    helper_names: str = ""  # Part of the path of a file that is shipped for the tests of others.


class Signs(NamedTuple):
    file: Part[type[ProductFile]]
    words: Words
    string_functions: Mapping[str, Step] = {}
    """By a pattern for their names, the functions by which a constant string can be disguised."""
    tool_manifests: Mapping[str, str] = {}
    """For each name of a manifest, a pattern that it matches if the project extends a test runner."""
    common_files: frozenset[str] = frozenset()
    """Names that every project has. Product code that spells one need not mean the one among the tests."""
    runtime_names: Callable[[str], Iterable[str]] = lambda path: ()
    """The names, besides its path, by which running code can find a test file."""
    loads_folders: bool = False
    """Code imports a whole folder, so a file is in use though nothing names it."""
    skipped: tuple[str, ...] = ()
    """The endings of files that are not looked at, such as bundles and declarations of types."""
