"""For the tests of kept caches."""

import os
from pathlib import Path

from testguard.isolation.sandbox import available_levels
from testguard.model.plan import Isolation
from tests.support import attempts, unavailable


def own_shelf(tmp_path, monkeypatch):
    """Give the test a cache of its own, and return what reads all that is kept there."""
    monkeypatch.setenv("TESTGUARD_CACHE", str(tmp_path / "cache"))
    return lambda: {file: file.read_bytes() for file in tmp_path.glob("cache/kept/*/*")}


def require_namespace():
    """Only there does every copy have the same path, which is part of a compiler's keys."""
    if Isolation.NAMESPACE not in available_levels():
        unavailable("`namespace` isolation does not work here")


def branch_with_hidden_edit(project, *edits):
    """Start a branch from `main` whose edits keep the size and the modification time of each file."""
    project.git("checkout", "-qB", "other", "main")
    for name, old, new in edits:
        before = (project.path / name).stat()
        project.write(project.edited(name, old, new))
        os.utime(project.path / name, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert (project.path / name).stat().st_size == before.st_size
        project.git("rm", "-q", "--cached", name)  # Git goes by size and time too.
    project.commit({})


def log_of(result, purpose="candidate"):
    folders = (Path(result.bundle, "attempts", attempt.id) for attempt in attempts(result, purpose))
    return "\n".join((folder / "output.log").read_text() for folder in folders)


def failed_tests(result):
    return {test for finding in result.findings if finding.code == "test-failed" for test in finding.tests}
