"""Whether build output can have been made from the sources of a tree."""

from contextlib import suppress
from functools import cache, cached_property

from testguard.execution.ignored.builds import Build
from testguard.git.reflog import Reflog
from testguard.git.repository import Repository
from testguard.git.tree import GitTree


class Ages:
    def __init__(self, repository: Repository, tree: GitTree) -> None:
        self._repository = repository
        self._unlike = cache(lambda other: repository.differing(tree.commit, other))

    def outdating_source(self, build: Build) -> str | None:
        """Name a source of which the checkout has another version, or that changed after the build."""
        for source in sorted(build.sources):
            if source in self._unlike(self._repository.snapshot.tree):
                return source
            with suppress(OSError):
                written = (self._repository.root / source).stat().st_mtime_ns
                if written > build.built_at and not self._only_switched(source, written, build.built_at):
                    return source
        return None

    def _only_switched(self, source: str, written: int, built_at: int) -> bool:
        """A visit to another branch and back writes a file again, and leaves it as it was built from."""
        heads = self._reflog.heads_at(built_at / 1e9)
        was_the_same = bool(heads) and all(source not in self._unlike(head) for head in heads)
        return was_the_same and self._reflog.wrote_files_at(written / 1e9)

    @cached_property
    def _reflog(self) -> Reflog:
        return Reflog(self._repository.git)
