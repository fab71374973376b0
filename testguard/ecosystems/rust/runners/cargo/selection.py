"""The options that make Cargo run less than the whole suite. Where that is not certain, there are none."""

import re
from collections.abc import Collection, Sequence

from testguard.adapters.runner import Place
from testguard.ecosystems.rust.manifests import manifest_in, package_of, targets, workspace_root
from testguard.model.cases import Case
from testguard.model.paths import name_of
from testguard.model.source import Tree
from testguard.model.succession import DOCTEST
from testguard.source.config_files import table

_MOST_FILTERS = 500
_NAMES_TARGETS = re.compile(r"--(lib|bins?|tests?|examples?|bench(es)?|all-targets|doc)(=.*)?")
_INTEGRATION_TEST = re.compile(r"tests/([\w-]+)(?:\.rs|/main\.rs)")
_MAY_HOLD_DOCTESTS = re.compile(rb"```|~~~|//[/!]\s{5}|include_str!")


def may_select_targets(place: Place, command: Sequence[str]) -> bool:
    """Target options add up, so ours would widen a command that names its own.

    Cargo also refuses to select a target of a package that the command leaves out.
    """
    if any(map(_NAMES_TARGETS.fullmatch, command)):
        return False
    if any(word.startswith(("-p", "--package", "--exclude", "--manifest-path")) for word in command):
        return False
    root = workspace_root(place.tree, place.suite.directory)
    return "workspace" not in manifest_in(place.tree, root) or not {"--workspace", "--all"}.isdisjoint(command)


def target_options(tree: Tree, files: Collection[str], *, doctests: bool = True) -> list[str]:
    """An integration test can be built alone. Any other file needs `--tests`, which leaves out the doctests."""
    names = [_integration_test(tree, path) for path in files]
    if all(names):
        return [f"--test={name}" for name in sorted(set(map(str, names)))]
    sources = (path for path, name in zip(files, names, strict=True) if not name)
    if doctests and any(not p.endswith(".rs") or _MAY_HOLD_DOCTESTS.search(tree.read(p) or b"") for p in sources):
        return []
    return ["--tests"]


def name_filters(cases: Sequence[Case]) -> list[str]:
    """All the doctests of a file run together, because namesakes among them are numbered by position."""
    filters = {name_of(case.path or "") if is_doctest(case) else libtest_name(case) for case in cases}
    return sorted(filters) if all(filters) and len(filters) <= _MOST_FILTERS else []


def is_doctest(case: Case) -> bool:
    return case.names[:1] == (DOCTEST,)


def libtest_name(case: Case) -> str:
    """Take off the file, and the number that tells namesakes apart."""
    return re.sub(r" #\d+$", "", case.id.partition(".rs::")[2])


def _integration_test(tree: Tree, path: str) -> str | None:
    """Return the name of the target that this file is the root of, if Cargo finds it by itself."""
    package = package_of(tree, path)
    if package is None or path not in tree.paths:
        return None
    found = _INTEGRATION_TEST.fullmatch(path.removeprefix(f"{package}/"))
    manifest = manifest_in(tree, package)
    finds_tests = "package" in manifest and "autotests" not in table(manifest, "package")
    # Naming a declared target would run it even with `test = false`, or fail for want of its features.
    return found[1] if found and finds_tests and not targets(manifest, "test") else None
