"""A throwaway home for a project's own in-process tests."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from testguard.isolation.environment import HOME_FOLDERS, hermetic, is_personal, passed
from testguard.isolation.toolchains import furnish


@contextmanager
def isolated_home(
    home: str | os.PathLike[str] | None = None,
    *,
    env: Mapping[str, str | None] | None = None,
    pass_env: Iterable[str] = (),
    pass_home: Iterable[str] = (),
    clear: Iterable[str] = (),
) -> Iterator[Path]:
    """Point `os.environ` at a throwaway home, yield its path, and restore everything afterwards.

    home: a folder to use instead of a new one. Nothing in it is overwritten, and it is not deleted.
    env: variables to set; None removes one. An empty value or None cannot undo HOME, XDG_* or the locale.
    pass_env: credentials and configuration variables to keep.
    pass_home: files or folders of the real home to copy.
    clear: further variables to remove.
    """
    before = dict(os.environ)
    with ExitStack() as undo:
        own = Path(undo.enter_context(tempfile.TemporaryDirectory(prefix="testguard-home-"))).resolve()
        path = own / "home" if home is None else Path(home).absolute()
        for created in prepare_home(path, pass_home):
            undo.callback(_remove_if_plain, created)
        tools = furnish(own / "toolchains")
        cleared = {*clear, *filter(is_personal, before), *tools.env}
        inherited = {name: value for name, value in before.items() if name not in cleared} | passed(pass_env)
        undo.callback(_replace_environment, before)
        _replace_environment(hermetic(inherited, path, env or {}, tools.env))
        yield path


def prepare_home(home: Path, pass_home: Iterable[str]) -> list[Path]:
    """Add the usual folders and the chosen files of the real home, where missing. Return what was made, in order."""
    real = Path.home()
    files = [file for name in pass_home for file in _files_of(real, name)]
    created = []
    for folder in [*map(Path, HOME_FOLDERS.values()), *(file.parent for file in files)]:
        for path in [*reversed((home / folder).parents), home / folder]:
            if not path.exists():
                path.mkdir(mode=0o700)
                created.append(path)
    for file in files:
        if not os.path.lexists(home / file):
            created.append(Path(shutil.copy(real / file, home / file)))
    return created


def _files_of(real: Path, name: str) -> list[Path]:
    if Path(name).is_absolute() or ".." in Path(name).parts:
        raise ValueError(f"{name!r} must be a path inside the home folder, such as '.gitconfig'")
    return [path.relative_to(real) for path in [real / name, *(real / name).rglob("*")] if path.is_file()]


def _remove_if_plain(path: Path) -> None:
    """A folder in which the caller has since put something stays."""
    with suppress(OSError):
        path.rmdir() if path.is_dir() else path.unlink()


def _replace_environment(env: Mapping[str, str]) -> None:
    for name in os.environ.keys() - env.keys():
        del os.environ[name]
    os.environ.update(env)
