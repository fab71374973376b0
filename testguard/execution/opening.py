"""Making a workspace: from a checkpoint of `setup` where one fits, and otherwise from the commit."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from testguard.adapters.registry import runner_for
from testguard.execution.checkpoints.checkpoint import Checkpoint
from testguard.execution.checkpoints.saving import Saver
from testguard.execution.checkpoints.sharing import Sharing
from testguard.execution.ignored.supplies import Supplies
from testguard.execution.kept.warmth import Warmth
from testguard.execution.scratch import scratch_folder
from testguard.execution.session import Session
from testguard.execution.workspace import Workspace
from testguard.git.copies import make_copy
from testguard.git.tree import GitTree
from testguard.isolation.command import Layout
from testguard.isolation.sandbox import Sandbox, open_sandbox
from testguard.model.evidence import Purpose
from testguard.model.frozen import Job
from testguard.model.plan import Isolation


@contextmanager
def open_workspace(
    session: Session, job: Job, tree: GitTree, level: Isolation, supplies: Supplies, purpose: Purpose | None
) -> Iterator[Workspace]:
    """The `purpose` of its first attempt says with whom it may share the result of `setup`. With None, nobody."""
    sharing = Sharing(session, job, purpose, level, supplies) if purpose else None
    with ExitStack() as stack:

        def afresh() -> Sandbox:
            layout = _layout(session, job, tree, level, supplies, _new_folder(session, stack))
            return stack.enter_context(open_sandbox(level, layout))

        checkpoint = sharing and sharing.best_for(tree)
        if checkpoint and (twin := _restored(session, job, tree, checkpoint, stack)):
            # A proof that breaks raises no alarm.
            fallback = None if purpose is Purpose.PROOF else afresh
            yield Workspace(session, job, tree, twin, start=checkpoint, afresh=fallback)
        else:
            sandbox = afresh()
            saver = partial(Saver, sharing, stack) if sharing and sharing.saves else None
            yield Workspace(session, job, tree, sandbox, saver=saver)


def _new_folder(session: Session, stack: ExitStack) -> Path:
    folder = stack.enter_context(scratch_folder(session.change.repository.root))
    (folder / "sandbox").mkdir()
    return folder


def _layout(session: Session, job: Job, tree: GitTree, level: Isolation, supplies: Supplies, folder: Path) -> Layout:
    repository = session.change.repository
    # Some projects depend on the name of their folder.
    copy = folder / "copy" / (repository.root.name or "root")
    copy.parent.mkdir()
    make_copy(repository, tree, copy)
    return Layout(
        checkout=folder / "empty" / copy.name if session.options.is_bare else repository.root,
        copy=copy,
        scratch=folder / "sandbox",
        private=supplies.private,
        borrowed=supplies.borrowed,
        withheld=frozenset(each.path for each in supplies.withheld),
        objects=repository.object_folders,
        hidden=session.hidden,
        home_files=session.change.suites[job].pass_home,
        has_caches=not session.options.is_bare,
        replaced_caches=Warmth(session, job, tree, level).replaced(),
    )


def _restored(session: Session, job: Job, tree: GitTree, checkpoint: Checkpoint, stack: ExitStack) -> Sandbox | None:
    folder, compiled = _new_folder(session, stack), runner_for(session.change.suites[job].runner).compiled
    clone = checkpoint.restore(session.change.repository, tree, folder / "clone", compiled)
    return checkpoint.sandbox.twin(clone, folder / "sandbox", stack) if clone else None
