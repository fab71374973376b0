"""What `go.mod`, `go.work` and `vendor/` do to a test run: where its checks come from, and which packages it sees."""

import re
from collections.abc import Callable, Iterator

from testguard.adapters.harness import SuiteDiff
from testguard.ecosystems.go.modules import (
    MANIFEST,
    TEST_SUFFIX,
    WORKSPACE,
    Modules,
    directives,
    is_passed_over,
    members,
    module_of,
    values,
    workspace_of,
)
from testguard.harness.selection import dropped_files, leaves_out
from testguard.harness.settings import Site
from testguard.model.observations import HarnessEdit
from testguard.model.paths import folder_of, is_within, join, name_of, relative
from testguard.model.regex import Regex
from testguard.model.source import Role, Tree, source_text

_TEST_LIBRARY = Regex(
    r"(gotest\.tools|go\.uber\.org/(mock|goleak)|pgregory\.net/rapid|gopkg\.in/check\.v1"
    r"|.*/(testify|go-cmp|gomega|ginkgo|quicktest|qt|goconvey|assert|assertions|goldie|cupaloy|go-snaps|autogold"
    r"|go-testdeep|go-sqlmock|go-internal|golang/mock|matryer/is|go-test/deep|shoenig/test|kylelemons/godebug))(/v\d+)?"
)


def replaced_libraries(change: SuiteDiff) -> Iterator[HarnessEdit]:
    """Another version of a library is trusted, and other code under its name is not."""
    diff = change.diff
    for path in change.harness_paths(lambda path: name_of(path) in (MANIFEST, WORKSPACE)):
        before = {each for old in _manifests(diff.base) for each in _replacements(diff.base, old)}
        for library, source in sorted(set(_replacements(diff.head, path)) - before):
            message = f"`{library}` now comes from `{source}`, and it decides what the tests' checks mean"
            yield Site(diff, path).edit(message, None, f"{library} => {source}")
    code = [path for path in sorted(diff.paths) if path.endswith(".go") and not path.endswith(TEST_SUFFIX)]
    in_place = {each for path in _manifests(diff.base) for each in _replacements(diff.base, path)} if code else ()
    for library, folder in sorted(in_place):
        edited = [path for path in code if is_within(path, folder) and not is_within(change.suite.directory, folder)]
        if edited and not _is_the_product(diff.base, library):
            yield _edited_library(Site(diff, edited[0]), library)


def edited_vendored_libraries(change: SuiteDiff) -> Iterator[HarnessEdit]:
    """`go mod vendor` alters a package only along with its version. Otherwise it adds or removes whole ones."""
    diff = change.diff
    vendored = change.harness_paths(lambda path: "vendor/" in path and path.endswith(".go"))
    in_both = set(map(folder_of, diff.base.paths)) & set(map(folder_of, diff.head.paths)) if vendored else set()
    for vendor in sorted({path.partition("vendor/")[0] + "vendor" for path in vendored}):
        old, new = (_vendored(tree, vendor) for tree in (diff.base, diff.head))
        for library in (name for name in new if _TEST_LIBRARY.fullmatch(name) and old.get(name) == new[name]):
            edited = (
                path for path in vendored if is_within(path, join(vendor, library)) and folder_of(path) in in_both
            )
            if path := next(edited, None):
                yield _edited_library(Site(diff, path), library)


def hidden_packages(change: SuiteDiff) -> Iterator[HarnessEdit]:
    diff, home = change.diff, change.suite.directory
    manifests = change.harness_paths(lambda path: name_of(path) in (MANIFEST, WORKSPACE))
    moved = [file.new for file in change.files(Role.TEST) if file.old and file.new and file.old != file.new]
    if not manifests and not moved:
        return
    dropped = dropped_files(diff, _is_seen(diff.base, home), _is_seen(diff.head, home))
    # A file that is no longer named as a test is a removed test, and a new one has never run.
    hidden = [path for path in dropped if path.endswith(TEST_SUFFIX) and (path in diff.base.paths or path in moved)]
    if hidden:
        causes = [path for path in manifests if is_within(hidden[0], folder_of(path))] or manifests
        cause = hidden[0] if hidden[0] in moved else max(causes, key=len, default=hidden[0])
        yield Site(diff, cause).edit(f"`./...` now {leaves_out(hidden)}", None, None)


def _is_seen(tree: Tree, home: str) -> Callable[[str], bool]:
    """Make the test for whether the wildcards of a suite reach a test file."""
    own, workspace = module_of(tree, home), workspace_of(tree, home)
    modules = {own, *(members(tree, workspace) if workspace is not None else ())} - {None}
    ignored = {module: values(tree, join(module, MANIFEST), "ignore") for module in modules if module}

    def is_seen(path: str) -> bool:
        module = module_of(tree, folder_of(path)) if path.endswith(TEST_SUFFIX) and is_within(path, home) else None
        if module is None or module not in ignored:
            return False
        inner = relative(path, module)
        # With `./` in front, a folder is ignored only at the top, and without it at any depth.
        is_ignored = any(f"/{each.strip('/')}/" in f"/./{inner}" for each in ignored[module])
        return not is_ignored and not is_passed_over(inner)

    return is_seen


def _manifests(tree: Tree) -> list[str]:
    return [path for path in tree.paths if name_of(path) in (MANIFEST, WORKSPACE) and not is_passed_over(path)]


def _replacements(tree: Tree, path: str) -> Iterator[tuple[str, str]]:
    """Yield each test library that is taken from another module or from a folder, with that source."""
    for verb, words in directives(source_text(tree, path)):
        if verb == "replace" and "=>" in words[:-1]:
            library, source = words[0], words[words.index("=>") + 1]
            if _TEST_LIBRARY.fullmatch(library) and source != library:
                yield library, join(folder_of(path), source) if source.startswith(".") else source
        elif verb == "use" and words:
            folder = join(folder_of(path), words[0])
            library = Modules(tree).paths.get(folder, "")
            if _TEST_LIBRARY.fullmatch(library):
                yield library, folder


def _is_the_product(tree: Tree, library: str) -> bool:
    """A project may have a module of its own with such a name."""
    others = [path for path in Modules(tree).paths.values() if path != library]
    return any(path.split("/")[:3] == library.split("/")[:3] for path in others)


def _vendored(tree: Tree, vendor: str) -> dict[str, str]:
    """The version of each module."""
    return dict(re.findall(r"(?m)^# (\S+) (v.*)", source_text(tree, join(vendor, "modules.txt"))))


def _edited_library(site: Site, library: str) -> HarnessEdit:
    return site.edit(f"the copy of `{library}` was edited, and it decides what the tests' checks mean", None, None)
