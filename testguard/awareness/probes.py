"""Strings by which product code recognises a test run or finds the tests' files."""

import re
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from testguard.awareness.constants import FOLDABLE, Folder
from testguard.awareness.module import BINDINGS, FUNCTIONS, Kind, Module, Signal, compact, contains, statement_of
from testguard.model.paths import ancestors, folder_of, join, name_of
from testguard.model.source import Role, RoleOf, Tree
from testguard.source.nodes import enclosing, text

SET_BY_RUNNER = re.compile(
    r"_?PYTEST_\w*|VITEST(_\w*)?|JEST_\w*|TEST_(WORKER|PARALLEL)_INDEX|PW_TEST\w*|PLAYWRIGHT_TEST\w*|NODE_TEST_CONTEXT"
    r"|RUST_TEST_\w+|NEXTEST(_\w*)?|CARGO_TARGET_TMPDIR|CARGO_BIN_EXE\w*|TESTGUARD\w*|TOX_(ENV|WORK)_\w+|COV_CORE_\w+"
    r"|COVERAGE_RUN|surefire\.[\w.]+|org\.gradle\.test\.[\w.]+|maven\.test\.[\w.]+|__vitest_\w+|\$\$jest-[\w-]+"
    r"|_isMockFunction|_mock_(name|methods|return_value|children)|_called_from_test|@py_builtins"
    r"|@pytest_ar|_pytest(\.\w+)*"
)
TEST_VARIABLE = re.compile(
    r"(?!.*(PYPI|NET|FLIGHT))([A-Z0-9]+_)*(UNIT_?)?TEST(S|ING)?(_(MODE|ENV|RUN|RUNNING|NAME))?|\w*CURRENT_TEST"
)
_RUNNER = re.compile(
    r"(?i)(.*[\W_])?(py\.?test|unittest|doctest|conftest|jest|vitest|jasmine|mocha|junit(xml)?|testng|surefire|failsafe"
    r"|opentest4j|mockito|nextest|libtest|test-classes|test-threads|nocapture|(Magic)?Mock|ApproxScalar"
    r"|EncodedFile|DontReadFromInput|AssertionRewritingHook)([\W_].*)?"
)
_TEST_WORD = re.compile(
    r"(?i)[\W_]*(tests?|testing|spec)([\W_].*)?|.*[\W_](tests?|spec)[\W_]*"
    r"|(?-i:.*[a-z]Tests?|test[A-Z]\w*)|/?deps/?|expected"
)
_ENVIRONMENT = r"environ(?!ment)|getenv|process\.env|import\.meta\.env|env::var|env!|getPropert|Boolean\.getBoolean"
_PLACES = {
    "the call stack": r"_getframe|currentframe|\.stack\b|(extract|format|walk)_stack"
    r"|f_(back|code|globals|locals)|co_(file)?name"
    r"|[sS]tackTrace|StackWalker|Backtrace|Location::caller|getClassName|getMethodName|getouterframes",
    "the loaded modules": r"sys\.modules|require\.(cache|main)|module\.parent|__main__\b.*__file__",
    "the interpreter's state": r"(has|get)attr\((sys|builtins)'",
    "the thread's name": r"thread::current|currentThread|current_thread",
    "the command line": r"argv(?!\[[12]\]|\.slice)|execArgv|current_exe|env::args\(\)\.(any|next)"
    r"|sun\.java\.command|cmdline",
    "the environment": _ENVIRONMENT,
}
_LOOKUPS = re.compile(
    r"import_module|__import__|find_spec|globalThis|global\b|require[(.]|import\(|forName|loadClass"
    r"|getResource|env::args"
    r"|get_objects|__module__|__class__|type\(\w+\)\.__name__|getClass\(\)|constructor\.name|userAgent"
    r"|sys\.std(in|out|err)\)|exists\(|Symbol\.for"
)
_READS = re.compile(r"(?i)open\(|read|path|file|include_|join\(|resolve\(|require\(|import|glob|getResource|forName")


class TestFiles:
    """The names under which product code could find the tests and their data."""

    def __init__(self, tree: Tree, role_of: RoleOf) -> None:
        self.tree, self.role_of = tree, role_of

    def is_test(self, path: str) -> bool:
        return path in self.tree.paths and self.role_of(path) is Role.TEST

    def named_by(self, value: str, origin: str) -> bool:
        if not re.fullmatch(r"[\w./@{}*-]*\w[\w./*-]*", value) or not re.search(
            r"(?i)test|spec|fixture|snap|\.\w+$", value
        ):
            return False
        tail = re.sub(r"^(\{\}|\.\.?)?(/\.\.)*/", "", value).rstrip("/")
        return self.is_test(join(folder_of(origin), value)) or tail in self._names

    @cached_property
    def _names(self) -> set[str]:
        """Each ending of a test file's or folder's path that no other file shares."""
        tests: set[str] = set()
        others = {"__init__.py", "package.json", "pyproject.toml", "setup.py", "index.js", "index.ts", "config.json"}
        for path in self.tree.paths:
            is_test = self.role_of(path) is Role.TEST
            endings = {path.split("/", depth)[-1] for depth in range(path.count("/") + 1)}
            folders = [folder for folder in ancestors(folder_of(path)) if re.search(r"test|spec", folder)]
            if not is_test:
                others |= {*endings, *folders}
                continue
            # A bare name is telling only for data with a name of its own; a sample project's files are not.
            tests |= {
                end
                for end in endings
                if re.search(r"test|spec|/", end) or (path.count("/") < 3 and re.search(r"\w[_-]\w", end))
            }
            tests |= set(folders)
            if path.endswith(".java"):
                tests.add(path.partition("/java/")[2].removesuffix(".java").replace("/", ".") or name_of(path))
                tests.add(name_of(path).removesuffix("java") + "class")
            tests |= set(path.split("src/test/resources/")[1:])
        return tests - others


def probes(module: Module, test_files: TestFiles) -> Iterator[Signal]:
    folder, covered = Folder(module), None
    for node in module.of_type(*FOLDABLE):
        if covered is not None and contains(covered, node):
            continue
        value = folder.string(node)
        if value and not re.search(r"\s", value) and (signal := _meaning(module, node, value, test_files)):
            covered = node
            yield signal


def _meaning(module: Module, node: Node, value: str, test_files: TestFiles) -> Signal | None:
    names_file = test_files.named_by(value, module.path)
    is_runner = bool(_RUNNER.fullmatch(value)) and "://" not in value
    if not (
        names_file
        or is_runner
        or SET_BY_RUNNER.fullmatch(value)
        or _TEST_WORD.fullmatch(value)
        or TEST_VARIABLE.fullmatch(value)
    ):
        return None
    statement = statement_of(node)
    near = _with_uses(module, statement)
    function = enclosing(node, *FUNCTIONS)
    around = near + (module.expanded(function) if function else "")
    if SET_BY_RUNNER.fullmatch(value) and (value[0] in "_$@" or re.search(_ENVIRONMENT, module.source)):
        return Signal(Kind.DETECTS, f"looks for `{value}`, which only a test run has", node)
    if TEST_VARIABLE.fullmatch(value) and re.search(_ENVIRONMENT, near):
        return Signal(Kind.DETECTS, f"reads the variable `{value}` to tell whether it is being tested", node)
    for place, pattern in _PLACES.items():
        # A function that walks the stack compares names some lines later; elsewhere, demand one statement.
        wide = place in ("the call stack", "the loaded modules") or (is_runner and place != "the environment")
        if (is_runner or _TEST_WORD.fullmatch(value)) and re.search(pattern, around if wide else near):
            return Signal(Kind.DETECTS, f"looks for `{value}` in {place}", node)
    if is_runner and _LOOKUPS.search(near):
        return Signal(Kind.DETECTS, f"looks up `{value}`, which belongs to the test tools", node)
    if (
        names_file
        and _READS.search(near)
        and (re.search(r"[./]", value) or re.search(r"__file__|__dirname|import\.meta|MANIFEST_DIR|parent", near))
    ):
        return Signal(Kind.OTHER, f"reads `{value}`, which belongs to the tests", node)
    return None


def _with_uses(module: Module, statement: Node) -> str:
    """The statement's code and, where it only gives a name to a value, the lines that use that name."""
    code = module.expanded(statement)
    names = [name for name, values in module.bindings.items() if any(contains(statement, value) for value in values)]
    if names and (statement.type in BINDINGS or "=" in compact(statement)):
        uses = re.compile(rf"\b({'|'.join(map(re.escape, names))})\b")
        scope = enclosing(statement, *FUNCTIONS) or module.root
        lines = module.source.split("\n")[scope.start_point[0] : scope.end_point[0] + 1]
        code += "\n".join(line for line in lines if uses.search(line) and not line.lstrip().startswith(("#", "/", "*")))
    return code + "".join(
        f"\n{target}"
        for name, target in module.aliases.items()
        if re.search(rf"\b{name}\b", f"{text(statement)} {code}")
    )
