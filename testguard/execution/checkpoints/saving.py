"""Following the steps of one `setup`, and saving what they made."""

import re
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from testguard.execution.checkpoints.checkpoint import Checkpoint, cloned
from testguard.execution.checkpoints.opened import OpenedFiles
from testguard.execution.checkpoints.sharing import Sharing
from testguard.model.source import Role

# These take files from git's objects, where nothing watches.
_READS_THE_COMMIT = re.compile(
    r"\bgit (?:-\S+ (?:\S+ )?)*(?:archive|cat-file|checkout|clone (?:-\S+ )*(?:\.|\S*PWD)|restore|show|worktree)"
    r"|git\+file:"
)


class Saver:
    def __init__(self, sharing: Sharing, stack: ExitStack, start: Checkpoint) -> None:
        """`start` describes the copy before the first step. The checkpoints last as long as `stack`."""
        self._sharing, self._so_far, self._stack = sharing, start, stack
        self._steps = (*start.tooling.before_setup, *sharing.suite.setup)
        self._opened = OpenedFiles(start.sandbox.stored.copy, start.tree.paths, stack)
        self._read = frozenset[str]()

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Run a step in this. What TestGuard itself opens between steps does not count."""
        self._opened.since_last_time()
        yield
        self._read = self._opened.since_last_time()

    def after_step(self, touched: Collection[str], new: Collection[str]) -> None:
        was = self._so_far
        inputs = self._read.intersection(was.tree.paths).union(touched)
        listed = self._read - inputs
        if _READS_THE_COMMIT.search(" ".join(self._steps[was.steps])):
            inputs = frozenset(was.tree.paths)
        # A later step could use what this one compiled.
        if all(map(self._sharing.only_fetches, self._steps[was.steps :])):
            inputs = frozenset(path for path in inputs if self._sharing.role_of(path) is Role.HARNESS)
            was = replace(was, by_products=was.by_products.union(new))
        else:
            was = replace(was, listed=was.listed | listed)
        self._so_far = replace(was, steps=was.steps + 1, inputs=was.inputs | inputs)
        if self._sharing.wants(self._so_far, steps_left=len(self._steps) - self._so_far.steps):
            self._save()

    def _save(self) -> None:
        sandbox = self._so_far.sandbox
        if saved := cloned(sandbox.stored, sandbox.layout.scratch.with_name(f"checkpoint-{self._so_far.steps}")):
            self._sharing.offer(replace(self._so_far, saved=saved), self._stack)
