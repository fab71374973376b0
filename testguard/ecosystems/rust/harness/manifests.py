"""What Cargo's manifests, configuration and build scripts do to a test run."""

import re
from collections.abc import Iterator
from fnmatch import fnmatch

from testguard.adapters.harness import SuiteDiff
from testguard.adapters.parsing import syntax_of
from testguard.ecosystems.rust.harness.conventions import CARGO_CONFIG, CargoConventions
from testguard.ecosystems.rust.manifests import MANIFEST, targets
from testguard.harness.effects import Effect, compare_effects
from testguard.harness.settings import (
    FREE,
    Rule,
    Rules,
    Site,
    compare_settings,
    grows,
    not_off,
    removed,
    shrinks,
)
from testguard.model.observations import HarnessEdit
from testguard.model.paths import folder_of, join, name_of
from testguard.model.regex import Regex
from testguard.model.source import Role, Tree
from testguard.source.commands import commands_of
from testguard.source.config_files import Table, listed, read_toml, strings, table
from testguard.source.nodes import descendants, normalised

_TARGET = r"(lib|(bin|test|example)\.[^.]+)"
_DEPENDENCIES = r"(workspace\.|target\..*\.)?(dev[-_]|build[-_])?dependencies"
_ASSERTING = (
    r"(pretty_assertions|assert\w*|insta|proptest|quickcheck|rstest|test-case|trybuild|approx|claims?|similar-asserts)"
)
_LINT_FLAG = Regex(
    r"-[DWF]\S*|--(deny|warn)\S*|warnings|clippy::\S+|-C|(-C)?(target-cpu|link-arg|debuginfo|split-debuginfo|linker)\S*"
)
_BUILD_EFFECT = Regex(
    r"rustc-(cfg|env|link-arg|flags)|\b(write|remove_file|remove_dir_all|rename|copy|create) \("
    r"|'[^']*\btests?\b|PROFILE|CARGO_CFG_(TEST|DEBUG)"
)


def _flags_harmless(old: object, new: object) -> bool:
    """Only flags for lints and linking may come, and none that turns on a check may go."""
    before, after = (set(" ".join(strings(flags)).split()) for flags in (old, new))
    loses_check = any(re.search("overflow|assertions|cfg", flag) for flag in before - after)
    return all(map(_LINT_FLAG.fullmatch, after - before)) and not loses_check


_SHARED: Rules = {
    r"profile\.(dev|test)\.(.*\.)?(debug-assertions|overflow-checks)": Rule(
        "turns off checks that make tests fail", not_off
    ),
    r"profile\.(dev|test)\.(.*\.)?(panic|rustflags|inherits)": Rule("changes how the tests are compiled", removed),
    r"profile\..*\.[\w-]+": FREE,
    r"(patch\.[^.]+|replace)\.[^.]+|paths": Rule("replaces a dependency by other code", removed),
}
_MANIFEST: Rules = {
    r"package\.auto(tests|lib|bins)": Rule("decides whether Cargo finds test targets by itself", not_off),
    rf"{_TARGET}\.harness": Rule("decides whether `#[test]` functions run at all", not_off),
    rf"{_TARGET}\.(test|doctest)": Rule("decides whether this target's tests run", not_off),
    r"(lib|(bin|test)\.[^.]+)\.required-features": Rule(
        "leaves the target out unless these features are on", shrinks()
    ),
    r"(lib|test\.[^.]+)\.path": Rule("decides which file is compiled for this target"),
    r"lib\.crate-type": Rule(
        "decides whether doctests run", lambda _, new: new is None or not {"lib", "rlib"}.isdisjoint(listed(new))
    ),
    r"package\.build": Rule(
        "names a script that runs before the build", lambda _, new: new in (None, False, "build.rs")
    ),
    r"features\.default": Rule("decides which code and tests are compiled", grows()),
    r"workspace\.default-members": Rule(
        "decides which packages are tested", lambda a, b: b is None or (a is not None and grows()(a, b))
    ),
    rf"{_DEPENDENCIES}\.({_ASSERTING}\.(path|git|package)|(std|core|test)(\..*)?)": Rule(
        "replaces a test library by other code", removed
    ),
    **_SHARED,
}
_CONFIG: Rules = {
    r"(net|http|term|doc|cargo-new|future-incompat-report|install|registr(y|ies)|resolver|cache)(\..*)?"
    r"|build\.(jobs|incremental|target-dir|build-dir)|env\.RUST_(BACKTRACE|LOG|TEST_THREADS)": FREE,
    r"target\..*\.runner|build\.rust(c|doc)(-workspace)?(-wrapper)?": Rule(
        "puts another program between Cargo and the tests", removed
    ),
    r"(build|target\..*)\.rust(doc)?flags": Rule("changes how the code under test is compiled", _flags_harmless),
    r"target\..*\.linker": FREE,
    r"env\.[^.]+": Rule("sets the environment that the tests and their runner see"),
    **_SHARED,
}
_TOOLCHAIN: Rules = {r"toolchain\.path": Rule("replaces Cargo and the compiler", removed)}


def changed_manifests(change: SuiteDiff) -> Iterator[HarnessEdit]:
    diff = change.diff
    for path in change.harness_paths(lambda path: name_of(path) == MANIFEST):
        if path in diff.base.paths and path in diff.head.paths:
            old, new = _comparable(diff.base, path), _comparable(diff.head, path)
            rules = {**_particular(change, path, old, new), **_MANIFEST}
            yield from compare_settings(Site(diff, path), old, new, rules, FREE)
    # An alias matters only if the suite's command uses it, and none can take the place of `test`.
    named = {change.suite.runner, *(word for argv in commands_of(change.suite) for word in argv)}
    used = "|".join(map(re.escape, named - {"test"}))
    aliases = {rf"alias\.(?!({used})$).*": FREE}
    for path in change.harness_paths(CARGO_CONFIG.search):
        twins = [path.removesuffix(".toml"), path.removesuffix(".toml") + ".toml"]  # The one without an extension wins.
        old, new = (read_toml(tree, twins[twins[0] not in tree.paths]) for tree in (diff.base, diff.head))
        yield from compare_settings(Site(diff, path), old, new, {**aliases, **_CONFIG})
    for path in change.harness_paths(lambda path: name_of(path) == "rust-toolchain.toml"):
        old, new = read_toml(diff.base, path), read_toml(diff.head, path)
        yield from compare_settings(Site(diff, path), old, new, _TOOLCHAIN, FREE)


def changed_build_scripts(change: SuiteDiff) -> Iterator[HarnessEdit]:
    files = [file for file in change.files(Role.HARNESS) if file.paths[-1].endswith(".rs")]
    scripts = CargoConventions(change.suite, change.diff.head).build_scripts if files else frozenset()

    def effects_of(tree: Tree, path: str) -> Iterator[Effect]:
        for node in (node for block in descendants(syntax_of(tree, path), "block") for node in block.named_children):
            # Only the innermost statements are judged, so that one edit is not reported at every depth.
            code = "" if any(descendants(node, "block")) else normalised(node)
            if _BUILD_EFFECT.search(code) and not re.search("rerun-if|check-cfg", code):
                yield Effect("a statement of the build script", "can change which code and tests are compiled", node)

    yield from compare_effects(change.diff, [file for file in files if file.new in scripts], effects_of)


def _comparable(tree: Tree, path: str) -> Table:
    """Key the targets by name, and leave out paths that only restate the default."""
    manifest = read_toml(tree, path)
    for kind in ("bin", "test", "example"):
        manifest[kind] = {str(target.get("name")): target for target in targets(manifest, kind)}
    by_stem = {f"tests/{name}": target for name, target in manifest["test"].items()}
    for stem, target in (by_stem | {"src/lib": table(manifest, "lib")}).items():
        if target.get("path") in (f"{stem}.rs", f"{stem}/main.rs"):
            del target["path"]
    return manifest


def _particular(change: SuiteDiff, path: str, old: Table, new: Table) -> Rules:
    """Rules that depend on what else the repository holds."""
    diff, crate = change.diff, folder_of(path)
    rules: dict[str, Rule] = {}
    moved_to = {file.new for file in diff.changes if file.old}
    for name, target in new["test"].items():
        files = [join(crate, file) for file in (target.get("path", ""), f"tests/{name}.rs", f"tests/{name}/main.rs")]
        if name not in old["test"] and not any(file in diff.base.paths or file in moved_to for file in files):
            rules[rf"test\.{re.escape(name)}"] = FREE  # A new target cannot hide an old test.
    for name, target in old["test"].items():
        # Without its entry, a target still runs if Cargo finds its file by itself.
        if name not in new["test"] and ("path" in target or table(new, "package").get("autotests") is False):
            rules[rf"test\.{re.escape(name)}"] = Rule("decides whether this target's tests run")
    # A package that the change adds or deletes may join or leave the workspace with it.
    crates = [folder_of(other) for other in diff.head.paths if name_of(other) == MANIFEST and other in diff.base.paths]

    def members(patterns: object) -> set[str]:
        return {other for other in crates if any(fnmatch(other, join(crate, glob)) for glob in strings(patterns))}

    rules[r"workspace\.members"] = Rule("decides which packages are tested", lambda a, b: members(a) <= members(b))
    rules[r"workspace\.exclude"] = Rule("takes packages out of the workspace", lambda a, b: members(b) <= members(a))
    own = re.escape(str(table(new, "package").get("name")))
    rules[rf"dev[-_]dependencies\.{own}"] = Rule("turns on features for the tests that users do not get", removed)
    return rules
