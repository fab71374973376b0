"""Which of the checkout's ignored files a copy gets, and why it does not get the others."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property

from testguard.adapters.registry import runner_for, source_extensions
from testguard.adapters.toolchain import any_of, known_tools
from testguard.change.change import Change
from testguard.execution.ignored.ages import Ages
from testguard.execution.ignored.builds import Build, Builds, is_extension_module, is_generated_path
from testguard.execution.ignored.survey import FolderUse, IgnoredItem
from testguard.git.tree import GitTree
from testguard.model.codes import Code
from testguard.model.credentials import TEMPLATE_SUFFIXES
from testguard.model.finding import GateError
from testguard.model.frozen import Job
from testguard.model.paths import extension, folder_of, name_of
from testguard.model.patterns import path_matcher
from testguard.model.source import Role, source_text

# Wider than the list in `model.credentials`, where the name alone excuses a file. Here its content must be committed.
_TEMPLATES = (*TEMPLATE_SUFFIXES, "_example", "_sample")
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
    """It shares these with the checkout."""
    withheld: tuple[Withheld, ...] = ()


class Provider:
    """What no commit has must not decide a pass, and what the tests honestly need must still be there."""

    def __init__(self, change: Change, job: Job, items: Sequence[IgnoredItem]) -> None:
        self._change, self._suite, self._roles = change, change.suites[job], change.delta.roles[job]
        self._checkout, self._command = change.repository.root, change.command(job)
        self._runner = runner_for(self._suite.runner)
        self._items = items
        self._is_named_on_base = cache(self._search_base)
        self._builds: list[Build] = []
        credentials = (path for item in self._items for path in item.credentials)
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
        installed_into = self._runner.dependencies if self._suite.setup else ()
        is_written_to = path_matcher((*self._runner.build_output, *installed_into))
        private, borrowed = [], []
        for item in self._items:
            inside = paths.intersection(item.files)
            has_nothing_left = inside and inside == item.files.keys() and not item.holds_packages
            if item.path in paths or has_nothing_left:
                continue
            is_cheap_to_copy = item.use is FolderUse.FILES and not item.holds_packages and not item.is_large
            if is_cheap_to_copy or is_written_to(f"{item.path}/"):
                private.append(item.path)
            elif len(inside) <= _MOST_MASKS:  # Each file that is hidden in a borrowed folder takes a mount.
                borrowed.append(item.path)
            else:
                reason = "git ignores, and which holds much code or many credentials that no commit has"
                withheld += (Withheld(item.path, reason, "keep the data that tests need in a folder of its own"),)
        return Supplies(tuple(private), tuple(borrowed), withheld)

    @property
    def offered(self) -> list[str]:
        """The ignored files and folders that may have a say in a result."""
        return [item.path for item in self._items if item.use is not FolderUse.TOOL_CACHE]

    def _sort_out(self) -> None:
        """Tell build output, which is fit while it is up to date, from what is never fit. The rest comes along."""
        change = self._change
        builds = Builds(self._checkout, change.base, {*change.base.paths, *change.tested.paths}, self._roles)
        extensions = dict(self._runner.own_extensions(self._suite, self._checkout))
        for item in self._items:
            if folder := builds.of_folder(item):
                self._builds.append(folder)
                continue
            credentials = set(item.credentials)
            for path, status in item.files.items():
                if path in credentials or path in change.tested.paths:
                    continue
                if is_extension_module(path):
                    extensions[path] = status.st_mtime_ns
                elif self._steers_the_runner(path):  # Even if it says that it was generated.
                    self._unfit.append(_uncommitted(path))
                elif build := builds.of_file(path, status.st_mtime_ns) or builds.of_program(path, status):
                    self._builds.append(build)
                elif self._is_code(path) or self._belongs_to_the_change(path, item):
                    self._unfit.append(_uncommitted(path))
        self._builds += builds.of_extensions(extensions)

    def _steers_the_runner(self, path: str) -> bool:
        conventions = self._roles.usage(path).conventions
        is_config = conventions.is_config(path) and not is_generated_path(f"{folder_of(path)}/")
        steers = is_config or conventions.is_always_test(path) or conventions.is_loaded(path)
        return steers and not _is_resolved(path)

    def _is_code(self, path: str) -> bool:
        is_source = extension(path) in self._roles.usage(path).conventions.sources
        return path.endswith(known_tools().bytecode) or (is_source and not self._is_copy_of_template(path))

    def _belongs_to_the_change(self, path: str, item: IgnoredItem) -> bool:
        """Data that the base relies on as well is the machine's. What only the change relies on must be committed."""
        if path in self._change.base.paths or (folder_of(path), extension(path)) in self._kinds_of_test_data:
            return not _is_resolved(path)
        is_new = not self._newly_named.isdisjoint((name_of(path), name_of(item.path)))
        if not is_new or _is_resolved(path):
            return False
        return not (item.is_folder and self._is_named_on_base(name_of(item.path)))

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
        folders = {folder_of(item.path) for item in self._items if not item.is_folder}
        paths = (path for path in self._change.tested.paths if folder_of(path) in folders)
        return {(folder_of(path), extension(path)) for path in paths if self._roles(path) is Role.TEST}

    @cached_property
    def _newly_named(self) -> set[str]:
        """The names of ignored files that changed code spells out, and the base's code does not."""
        names = {name_of(path) for item in self._items for path in (item.path, *item.files)}
        spelled = names.intersection(self._added_names())
        return {name for name in spelled if not self._is_named_on_base(name)}

    def _added_names(self) -> Iterator[str]:
        diff = self._change.diff
        for path in diff.paths:
            if extension(path) in source_extensions():
                yield from re.findall(r"""(?<=["'`/])[\w.-]+(?=["'`/])""", source_text(diff.head, path))


def _is_resolved(path: str) -> bool:
    return bool(any_of(known_tools().resolved).search(path))


def _credential(path: str) -> Withheld:
    remedy = "pass a secret with `pass-env`; commit a file that only looks like one"
    return Withheld(path, "is in no commit and looks like a credential", remedy)


def _uncommitted(path: str) -> Withheld:
    remedy = "commit it with `git add --force`, or make it in the suite's `setup`"
    return Withheld(path, "git ignores, so that no other checkout has it", remedy)
