"""Which kept caches one copy starts with, and whether its own are kept."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from testguard.adapters.kept import WORK_FOLDER, KeptCache
from testguard.adapters.registry import runner_for
from testguard.adapters.runner import Place
from testguard.adapters.toolchain import known_tools
from testguard.execution.checkpoints.checkpoint import differing
from testguard.execution.kept.files import lay_out, next_moment, written_since
from testguard.execution.kept.shelf import Key
from testguard.execution.session import Session
from testguard.git.tree import GitTree
from testguard.isolation.collect import remove, stays_inside
from testguard.isolation.redaction import secrets_of
from testguard.isolation.sandbox import Sandbox
from testguard.isolation.toolchains import sifted_folder
from testguard.model.evidence import Purpose
from testguard.model.facts import Reading
from testguard.model.frozen import Job
from testguard.model.paths import is_within, name_of
from testguard.model.plan import Isolation
from testguard.model.wire import digest_of


class _Placed(NamedTuple):
    cache: KeptCache
    root: Path
    key: Key


class Warmth:
    def __init__(self, session: Session, job: Job, tree: GitTree, level: Isolation) -> None:
        self._session, self._job, self._tree, self._level = session, job, tree, level
        self._suite, self._base = session.change.suites[job], session.change.base
        # A tool may write a secret into its cache, or what it fetched with one.
        has_secrets = self._suite.pass_home or secrets_of(self._suite.pass_env)
        self._shelf = session.cache.shelf if session.cache and not has_secrets else None
        self._missing: list[_Placed] = []
        self._started = 0
        self._home = Path()

    def replaced(self) -> dict[str, frozenset[str]]:
        """List the files of the caller's caches that the shelf will bring, by the variable of each cache."""
        return {
            cache.replaces: self._shelf.paths(self._key(cache))
            for cache in self._of_the_home()
            if cache.replaces and self._shelf and self._shelf.has(self._key(cache)) and self._serves(cache)
        }

    def start(self, place: Place, sandbox: Sandbox) -> bool:
        """Call this once, before the first command. Say whether files may have appeared among the project's."""
        copy, self._home, adds_to_project = sandbox.stored.copy, sandbox.stored.home, False
        if self._shelf is None or not stays_inside(copy, WORK_FOLDER):
            return False
        # A clone has the caches of its origin. Of those, only the ones in the work folder could be unfit for its tree.
        is_clone = os.path.lexists(copy / WORK_FOLDER)
        with suppress(OSError):
            _renew(copy, WORK_FOLDER)
            missing = []
            for each in self._placed(place, copy):
                is_aside = is_within(each.cache.folder, WORK_FOLDER)
                if is_clone and not is_aside:
                    continue
                if self._lay_out(each, copy):
                    adds_to_project |= each.root == copy and not is_aside
                elif self._is_purely_the_base(sandbox.layout.withheld) and _is_sound(each.cache, copy):
                    missing.append(each)
            if missing:
                self._started, self._missing = next_moment(copy / WORK_FOLDER), missing
        return adds_to_project

    @property
    def may_keep(self) -> bool:
        return bool(self._missing)

    def finish(self, reading: Reading) -> None:
        """Call this after each attempt. Only a copy's first can be kept, and only if it was a whole run of the base."""
        missing, self._missing, attempt = self._missing, [], reading.attempt
        is_whole = reading.sound and not attempt.changed_files
        if self._shelf and is_whole and attempt.purpose in (Purpose.LISTING, Purpose.BASELINE):
            for each in missing:
                with suppress(OSError):
                    if sources := dict(self._sources(each)):
                        self._shelf.store(each.key, sources)

    def _placed(self, place: Place, copy: Path) -> Iterator[_Placed]:
        yield from (_Placed(cache, self._home, self._key(cache)) for cache in self._of_the_home())
        for cache in runner_for(self._suite.runner).kept(place):
            is_of_use = self._level is Isolation.NAMESPACE or not cache.goes_by_paths
            if is_of_use and not any(path.startswith(f"{cache.folder}/") for path in self._tree.paths):
                yield _Placed(cache, copy, self._key(cache))

    def _of_the_home(self) -> Iterator[KeptCache]:
        can_download = bool(self._suite.setup or self._suite.network)
        for cache in known_tools().kept:
            is_needed = not cache.markers or any(name_of(path) in cache.markers for path in self._tree.paths)
            if is_needed and (can_download or not cache.is_download):
                yield cache

    def _lay_out(self, each: _Placed, copy: Path) -> bool:
        """Say whether the shelf has the entry, even if it does not serve this tree."""
        cache = each.cache
        if not (self._shelf and self._shelf.has(each.key)):
            return False
        if not self._serves(cache) or not _is_sound(cache, copy):
            return True
        with self._shelf.opened(each.key) as entry:
            if entry:
                # No output may pass for newer than a source, though the base may have run since this copy was made.
                before_the_copy = (copy / ".git/HEAD").lstat().st_mtime_ns - 10**9
                lay_out(entry, each.root, cache.folder, cache.unchanging, before_the_copy)
            return entry is not None

    def _serves(self, cache: KeptCache) -> bool:
        return cache.serves is None or cache.serves(self._base, self._tree, self._differing)

    def _sources(self, each: _Placed) -> Iterator[tuple[str, Path]]:
        cache, folder = each.cache, each.root / each.cache.folder
        written = written_since(each.root, cache.folder, self._started)
        own = set(written)
        for path in cache.pick(folder, written) if written else ():
            if path in own:
                yield path, folder / path
            elif cache.replaces and (shown := sifted_folder(self._home, cache.replaces) / path).is_file():
                yield path, shown

    def _is_purely_the_base(self, withheld: Collection[str]) -> bool:
        """The base may have to run with build output of the candidate's."""
        is_base = self._tree.commit == self._base.commit
        return is_base and self._outdated_for_base.issubset(withheld)

    @cached_property
    def _outdated_for_base(self) -> set[str]:
        return {each.path for each in self._session.providers[self._job].outdated(self._base)}

    @cached_property
    def _differing(self) -> list[str]:
        return differing(self._base, self._tree)

    def _key(self, cache: KeptCache) -> Key:
        tools = None if cache.is_download else self._session.environments[self._job].result()
        slot = [str(self._session.change.repository.root), str(self._job), cache.folder, self._level]
        return Key(digest_of(slot), digest_of([self._base.commit, self._session.change.binding.plan, tools]))


def _is_sound(cache: KeptCache, copy: Path) -> bool:
    return cache.is_sound_for is None or cache.is_sound_for(copy)


def _renew(copy: Path, folder: str) -> None:
    remove(copy, folder)
    (copy / folder).mkdir()
    owner = copy.lstat()
    os.chown(copy / folder, owner.st_uid, -1)
