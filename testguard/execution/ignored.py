"""Which of the checkout's ignored files come along into a copy."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from testguard.model.patterns import path_matcher
from testguard.model.plan import Suite
from testguard.runners import runner_for

_CREDENTIALS = (".env", ".env.*", ".envrc", "*.pem", "*.key", ".netrc", ".npmrc", ".pypirc", "gha-creds-*.json")
_CACHES = ("/.testguard/", "__pycache__/", ".*_cache/", ".hypothesis/", ".tox/", ".nox/", ".idea/", ".vscode/")
_LARGE_FILES = 5000
_LARGE_BYTES = 200 * 2**20


def split_ignored(
    ignored: Sequence[str], suite: Suite, checkout: Path, hidden: Sequence[Path]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the paths that the copy gets for its own, and the folders that it only borrows."""
    runner = runner_for(suite.runner)
    stays_behind = path_matcher((*_CREDENTIALS, *_CACHES, *runner.stale))
    written_to = path_matcher((*runner.build_output, *(runner.dependencies if suite.setup else ())))
    private: list[str] = []
    borrowed: list[str] = []
    for entry in ignored:
        path = checkout / entry
        if stays_behind(entry) or path in hidden or (path / ".git").exists():
            continue
        is_dependency = path_matcher(runner.dependencies)(entry) or path.name == "node_modules"
        only_read = not written_to(entry) and (is_dependency or (path / "pyvenv.cfg").exists() or _is_large(path))
        (borrowed if only_read else private).append(entry.rstrip("/"))
    return tuple(private), tuple(borrowed)


def _is_large(folder: Path) -> bool:
    """Copying a data set, or another language's build, for every run would cost more than the tests."""
    size = 0
    for count, file in enumerate(folder.rglob("*")):
        with suppress(OSError):
            size += file.lstat().st_size
        if count >= _LARGE_FILES or size > _LARGE_BYTES:
            return True
    return False
