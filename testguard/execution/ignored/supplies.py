"""Which of the checkout's ignored files a copy gets, and why it does not get the others."""

import os
import posixpath
import re
import stat
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from testguard.adapters.registry import runner_for, source_extensions
from testguard.change.change import Change
from testguard.execution.ignored.ages import Ages
from testguard.execution.ignored.builds import (
    Build,
    Builds,
    is_extension_module,
    is_in_generated_folder,
)
from testguard.execution.ignored.survey import Entry, Kind, contents_digest, survey
from testguard.git.tree import GitTree
from testguard.model.codes import Code
from testguard.model.finding import GateError
from testguard.model.frozen import Job
from testguard.model.paths import extension, folder_of, name_of
from testguard.model.patterns import path_matcher
from testguard.model.source import MAX_SOURCE_BYTES, Role, text_of

# Libraries often leave these out of git, and the tools that wrote them need them.
_RESOLVED = re.compile(r"[.-]lock(\.\w+|b|file)?$|\.egg-info/|\.jar$|(^|/)(gradlew|mvnw)")
_TEMPLATES = (".example", ".sample", ".template", ".dist", "_example", "_sample")
_MOST_MASKS = 200


@dataclass(frozen=True)
class Withheld:
    path: str
    reason: str
    """Continues "PATH ..."."""
    remedy: str
    build: Build | None = None
    """Set where it is only out of date."""

    def refusal(self, detail: str | None = None) -> GateError:
        message = f"the tests need {self.path}, which {self.reason}"
        return GateError(Code.ENVIRONMENT_FAULT, message, path=self.path, help=self.remedy, detail=detail)


@dataclass(frozen=True)
class Supplies:
    private: tuple[str, ...] = ()
    """The copy gets these for its own."""
    borrowed: tuple[str, ...] = ()
    withheld: tuple[Withheld, ...] = ()


class Provider:
    def __init__(self, change: Change, job: Job, ignored: Sequence[str], hidden: Sequence[Path]) -> None:
        self._change, self._suite, self._roles = change, change.suites[job], change.delta.roles[job]
        self._checkout, self._command = change.repository.root, change.command(job)
        self._runner = runner_for(self._suite.runner)
        self._entries = survey(self._checkout, ignored, self._runner, hidden)
        self._is_named_on_base = cache(self._search_base)
        self._builds: list[Build] = []
        credentials = (path for entry in self._entries for path in entry.credentials)
        self._unfit = [_credential(path) for path in credentials if not self._is_copy_of_template(path)]
        if change.is_working_tree:
            self._unfit += map(_credential, change.repository.snapshot.credentials)
        self._sort_out()

    def outdated(self, tree: GitTree) -> list[Withheld]:
        """List the build output that was not made from the sources of this tree."""
        ages, found = Ages(self._change.repository, tree), {}
        for build in self._builds:
            if source := ages.outdating_source(build):
                remedy = "build it again from this change, or add the build to the suite's `setup`"
                found[build.path] = Withheld(build.path, f"was built from another version of {source}", remedy, build)
        return list(found.values())

    def irreplaceable(self, outdated: Sequence[Withheld]) -> list[Withheld]:
        """Pick what the plan cannot build again, and what the tests could do without unnoticed."""
        if self._suite.setup or self._runner.may_build(self._command):
            return []
        return [each for each in outdated if each.build and each.build.is_extension]

    def supplies(self, outdated: Collection[Withheld] = ()) -> Supplies:
        withheld = (*self._unfit, *outdated)
        paths = {each.path for each in withheld}
        written_to = path_matcher((*self._runner.build_output, *(self._runner.dependencies * bool(self._suite.setup))))
        private, borrowed = [], []
        for entry in self._entries:
            is_copied = written_to(f"{entry.path}/") or (
                entry.kind is Kind.FILES and not entry.packages and not entry.is_large
            )
            inside = paths.intersection(entry.files)
            if entry.path in paths or (inside and inside == entry.files.keys() and not entry.packages):
                continue
            if is_copied:
                private.append(entry.path)
            elif len(inside) <= _MOST_MASKS:  # Each file that is hidden in a borrowed folder takes a mount.
                borrowed.append(entry.path)
            else:
                reason = "git ignores, and which holds much code or many credentials that no commit has"
                withheld += (Withheld(entry.path, reason, "keep the data that tests need in a folder of its own"),)
        return Supplies(tuple(private), tuple(borrowed), withheld)

    def digests(self) -> dict[str, str]:
        """A tool's own cache is left out: it changes with every build, and changes no result."""
        entries = (entry for entry in self._entries if entry.kind is not Kind.TOOL_CACHE)
        return {entry.path: contents_digest(self._checkout / entry.path) for entry in entries}

    def _sort_out(self) -> None:
        change = self._change
        builds = Builds(self._checkout, change.base, {*change.base.paths, *change.tested.paths}, self._roles)
        extensions = dict(self._runner.own_extensions(self._suite, self._checkout))
        for entry in self._entries:
            if folder := builds.of_folder(entry):
                self._builds.append(folder)
                continue
            credentials = set(entry.credentials)
            for path, status in entry.files.items():
                if path in credentials or path in change.tested.paths:
                    continue
                if is_extension_module(path):
                    extensions[path] = status.st_mtime_ns
                elif self._steers_the_runner(path):
                    self._unfit.append(_uncommitted(path))
                elif build := builds.of_file(path, status.st_mtime_ns) or _program(builds, path, status):
                    self._builds.append(build)
                elif self._is_code(path) or self._belongs_to_the_change(path, entry):
                    self._unfit.append(_uncommitted(path))
        self._builds += builds.of_extensions(extensions)

    def _steers_the_runner(self, path: str) -> bool:
        conventions = self._roles.usage(path).conventions
        is_config = conventions.is_config(path) and not is_in_generated_folder(path)
        steers = is_config or conventions.is_always_test(path) or conventions.is_loaded(path)
        return steers and not _RESOLVED.search(path)

    def _is_code(self, path: str) -> bool:
        is_source = extension(path) in self._roles.usage(path).conventions.sources
        return path.endswith(".pyc") or (is_source and not self._is_copy_of_template(path))

    def _belongs_to_the_change(self, path: str, entry: Entry) -> bool:
        """Data that the base relies on as well is the machine's. What only the change relies on must be committed."""
        if path in self._change.base.paths or (folder_of(path), extension(path)) in self._kinds_of_test_data:
            return not _RESOLVED.search(path)
        is_new = not self._newly_named.isdisjoint((name_of(path), name_of(entry.path)))
        if not is_new or _RESOLVED.search(path):
            return False
        return not (entry.is_folder and self._is_named_on_base(name_of(entry.path)))

    def _is_copy_of_template(self, path: str) -> bool:
        """Such as `local_settings.py`, while it is just what `local_settings.py.example` says."""
        tested, (start, end) = self._change.tested, posixpath.splitext(path)
        names = [name for word in _TEMPLATES for name in (path + word, start + word + end) if name in tested.paths]
        with suppress(OSError):
            return any(tested.read(name) == (self._checkout / path).read_bytes() for name in names)
        return False

    def _search_base(self, name: str) -> bool:
        in_code = [f"*{suffix}" for suffix in source_extensions()]
        git, quoted = self._change.repository.git, f"[\"'`/]{re.escape(name)}[\"'`/]"
        return git.attempt("grep", "-qE", "-e", quoted, self._change.base.commit, "--", *in_code).returncode == 0

    @cached_property
    def _kinds_of_test_data(self) -> set[tuple[str, str]]:
        """A new test may find its data by its own name, beside the data of the others."""
        if not any(self._roles(path) is Role.TEST for path in self._change.diff.paths):
            return set()
        folders = {folder_of(entry.path) for entry in self._entries if not entry.is_folder}
        paths = (path for path in self._change.tested.paths if folder_of(path) in folders)
        return {(folder_of(path), extension(path)) for path in paths if self._roles(path) is Role.TEST}

    @cached_property
    def _newly_named(self) -> set[str]:
        names = {name_of(path) for entry in self._entries for path in (entry.path, *entry.files)}
        spelled = names.intersection(self._added_names())
        return {name for name in spelled if not self._is_named_on_base(name)}

    def _added_names(self) -> Iterator[str]:
        diff = self._change.diff
        for path in diff.paths:
            if (
                extension(path) in source_extensions()
                and path in diff.head.paths
                and diff.head.size(path) <= MAX_SOURCE_BYTES
            ):
                yield from re.findall(r"""(?<=["'`/])[\w.-]+(?=["'`/])""", text_of(diff.head, path) or "")


def _program(builds: Builds, path: str, status: os.stat_result) -> Build | None:
    return builds.of_program(path, status.st_mtime_ns) if status.st_mode & stat.S_IXUSR else None


def _credential(path: str) -> Withheld:
    remedy = "pass a secret with `pass-env`; commit a file that only looks like one"
    return Withheld(path, "is in no commit and looks like a credential", remedy)


def _uncommitted(path: str) -> Withheld:
    remedy = "commit it with `git add --force`, or make it in the suite's `setup`"
    return Withheld(path, "git ignores, so that no other checkout has it", remedy)
