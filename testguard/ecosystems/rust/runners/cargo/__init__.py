"""`cargo test` on stable Rust: unit tests, integration tests and doctests of a whole workspace."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from testguard.adapters.kept import KeptCache
from testguard.adapters.runner import Invocation, Place, RawEvidence, Request, Runner, Tooling
from testguard.ecosystems.rust.manifests import MANIFEST, manifest_in, without_libtest, workspace_root
from testguard.ecosystems.rust.runners.cargo.kept import kept_target
from testguard.ecosystems.rust.runners.cargo.selection import (
    is_doctest,
    may_select_targets,
    name_filters,
    target_options,
)
from testguard.ecosystems.rust.runners.detection import tested_workspaces
from testguard.model.cases import Case, Report
from testguard.model.paths import ancestors, is_within
from testguard.model.plan import Suite
from testguard.model.source import Overlay, Tree
from testguard.source.projects import project_folders

_MESSAGE_FORMAT = "--message-format=json-render-diagnostics"
_OWN_OPTIONS = ("--no-fail-fast", _MESSAGE_FORMAT)
# These change the text that the results are read from, and not what runs.
_ONLY_DISPLAY = re.compile(r"-q|-v+|--(quiet|verbose|no-?capture|no-fail-fast|(message-)?format=.*|color=.*)")
_PLAIN_TEXT = {
    "CARGO_TERM_COLOR": "never",
    "CARGO_TERM_QUIET": "false",
    "CARGO_TERM_VERBOSE": "false",
    "CARGO_TERM_PROGRESS_WHEN": "never",
    "RUST_TEST_NOCAPTURE": "0",
}


class Cargo(Runner):
    lists = True
    build_output = ("target/",)
    programs: tuple[str, ...] = ("cargo", "rustc")
    homes = ("RUSTUP_HOME", "CARGO_HOME")

    def detect(self, tree: Tree) -> Iterator[Suite]:
        for workspace in tested_workspaces(tree):
            command = _command(tree, workspace.folder)
            if not workspace.uses_nextest:
                yield Suite(runner="cargo", directory=workspace.folder, command=command)
            elif workspace.has_doctests:
                # nextest runs all the others.
                yield Suite(runner="cargo", directory=workspace.folder, command=(*command, "--doc"))

    def default_command(self, suite: Suite, tree: Tree) -> tuple[str, ...]:
        return _command(tree, suite.directory)

    def tooling(self, place: Place) -> Tooling:
        # Cargo trusts modification times. A wrapper is part of the hash of the workspace's own crates alone, so
        # none of the checkout's binaries can count, while its compiled dependencies still do.
        target = place.root / workspace_root(place.tree, place.suite.directory) / "target"
        return Tooling(env={"CARGO_TARGET_DIR": str(target), "RUSTC_WORKSPACE_WRAPPER": "/usr/bin/env"})

    def kept(self, place: Place) -> Iterable[KeptCache]:
        return [kept_target(place.tree, workspace_root(place.tree, place.suite.directory))]

    def installed(self, suite: Suite, checkout: Path) -> Iterable[Path]:
        yield from (checkout / folder / "Cargo.lock" for folder in ancestors(suite.directory))
        rustup = Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")
        yield from (rustup / "settings.toml", *sorted(rustup.glob("toolchains/*/bin/rustc")))
        if cargo := shutil.which("cargo"):
            yield Path(cargo).resolve()

    def canary(self, name: str, suite: Suite, tree: Tree, ran: Sequence[Case]) -> Overlay | None:
        paths = {case.path for case in ran if case.path and "::" in case.id and not is_doctest(case)} & set(tree.paths)
        if not paths:
            return None
        # An integration test is the quickest to build.
        path = min(paths, key=lambda path: ("/tests/" not in f"/{path}", tree.size(path), path))
        test = f"\n#[test]\nfn {name}() {{\n    assert_eq!(1, 2);\n}}\n"
        return Overlay({path: (tree.read(path) or b"") + test.encode()}, frozenset({path}))

    def invocation(self, place: Place, request: Request) -> Invocation:
        return self.cargo_test(place, request, self.command(place, ()))

    def cargo_test(
        self, place: Place, request: Request, command: Sequence[str], unless_narrowed: Sequence[str] = ()
    ) -> Invocation:
        """`unless_narrowed` names the targets for a request that does not narrow them."""
        start = next((at for at, word in enumerate(command) if Path(word).name == "cargo"), None)
        if start is None:
            # What a wrapper adds is unknown, so it gets no selection.
            return Invocation(self.command(place, _OWN_OPTIONS), env=environment(place.suite))
        own = [word for word in command[start:] if not _ONLY_DISPLAY.fullmatch(word)]
        split = own.index("--") if "--" in own else len(own)
        for_cargo, for_libtest = own[:split], own[split + 1 :]
        if may_select_targets(place, for_cargo):
            for_cargo += _targets(place.tree, request) or unless_narrowed
        if _takes_libtest_options(place, own):
            for_libtest += ["--list"] if request.listing else _filters(request, for_libtest)
        argv = (*command[:start], *for_cargo, *_OWN_OPTIONS, *(["--", *for_libtest] if for_libtest else []))
        return Invocation(argv, env=environment(place.suite))

    def read(self, raw: RawEvidence) -> Report:
        from testguard.ecosystems.rust.runners.cargo.reading import read_run

        return read_run(raw)


def is_cargo_run(command: Sequence[str]) -> bool:
    return _MESSAGE_FORMAT in command


def _command(tree: Tree, folder: str) -> tuple[str, ...]:
    return ("cargo", "test", *package_options(tree, folder))


def package_options(tree: Tree, folder: str) -> tuple[str, ...]:
    return ("--workspace",) if "workspace" in manifest_in(tree, folder) else ()


def environment(suite: Suite) -> dict[str, str]:
    return _PLAIN_TEXT if suite.network else {**_PLAIN_TEXT, "CARGO_NET_OFFLINE": "true"}


def _targets(tree: Tree, request: Request) -> list[str]:
    if request.only and not any(map(is_doctest, request.only)):
        return target_options(tree, {case.path or "" for case in request.only}, doctests=False)
    return target_options(tree, request.files) if request.files else []


def _filters(request: Request, given: Sequence[str]) -> list[str]:
    # With `--exact`, the name of a doctest's file would match nothing.
    return name_filters(request.only) if request.only and "--exact" not in given else []


def _takes_libtest_options(place: Place, command: Sequence[str]) -> bool:
    """A program with a harness of its own may refuse them. Benchmarks mostly have one."""
    if "--doc" in command:
        return True
    if any(word.startswith(("--all-targets", "--bench")) for word in command):
        return False
    root = workspace_root(place.tree, place.suite.directory)
    return not any(
        target.get("test", kind not in ("bench", "example"))
        for package in project_folders(place.tree, MANIFEST)
        if is_within(package, root)
        for kind, target in without_libtest(manifest_in(place.tree, package))
    )


RUNNER = Cargo()
