"""Which of the checkout's ignored files come along into a copy."""

from collections.abc import Sequence
from pathlib import Path

from testguard.model.patterns import path_matcher
from testguard.model.plan import Suite
from testguard.runners import runner_for

_CREDENTIALS = (".env", ".env.*", ".envrc", "*.pem", "*.key", ".netrc", ".npmrc", ".pypirc", "gha-creds-*.json")
_CACHES = ("/.testguard/", "__pycache__/", ".*_cache/", ".hypothesis/", ".tox/", ".nox/", ".idea/", ".vscode/")


def split_ignored(
    ignored: Sequence[str], suite: Suite, checkout: Path, hidden: Sequence[Path]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the paths that the copy gets for its own, and the folders that it only borrows."""
    runner = runner_for(suite.runner)
    stays_behind = path_matcher((*_CREDENTIALS, *_CACHES, *runner.stale))
    own_dependencies = path_matcher(runner.dependencies)
    private: list[str] = []
    borrowed: list[str] = []
    for entry in ignored:
        path = checkout / entry
        if stays_behind(entry) or path in hidden or (path / ".git").exists():
            continue
        is_dependency = own_dependencies(entry) or path.name == "node_modules" or (path / "pyvenv.cfg").exists()
        installed_into = bool(suite.setup) and own_dependencies(entry)
        (borrowed if is_dependency and not installed_into else private).append(entry.rstrip("/"))
    return tuple(private), tuple(borrowed)
