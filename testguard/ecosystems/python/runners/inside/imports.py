"""Making the copy the code under test when the project is installed from somewhere else."""

from __future__ import annotations

import importlib.util
import os
import sys
from pathlib import Path
from typing import Any


def point_at_copy(request: dict[str, Any]) -> None:
    root, checkout = Path(request["root"]).resolve(), Path(request["checkout"]).resolve()
    before = set(sys.path)
    if root != checkout:
        sys.path[:] = [_moved(entry, checkout, root) for entry in sys.path]
        # setuptools keeps the folders of some editable installs in a finder, not on the path.
        for name, finder in list(sys.modules.items()):
            if name.startswith("__editable___") and hasattr(finder, "MAPPING"):
                finder.MAPPING.update({key: _moved(path, checkout, root) for key, path in finder.MAPPING.items()})
    for name, folder in request["packages"].items():
        # Bugs are planted in the source, so a trial cannot use what `setup` has installed.
        may_swap = not request["installed_by_setup"] or (request["haste"] and _is_mere_copy(name, root / folder))
        if may_swap and _is_plain_python_elsewhere(name, root):
            sys.path.insert(0, str(root / folder))
    # Interpreters that the tests start must see the same code.
    added = [entry for entry in dict.fromkeys(sys.path) if entry not in before]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*added, os.environ.get("PYTHONPATH")]))
    importlib.invalidate_caches()


def foreign_code(request: dict[str, Any]) -> str | None:
    """Name a module of the project that was imported from outside the copy, and differs from the copy's."""
    root, checkout = Path(request["root"]).resolve(), Path(request["checkout"]).resolve()
    for name, module in list(sys.modules.items()):
        # Not getattr: that would wake lazy modules.
        origin = object.__getattribute__(module, "__dict__").get("__file__") if type(module) is type(sys) else None
        if not isinstance(origin, str) or not origin.endswith(".py"):
            continue
        folder = request["packages"].get(name.partition(".")[0])
        if folder is None and (root == checkout or not origin.startswith(str(checkout))):
            continue
        file = Path(origin).resolve()
        if checkout != root and checkout in file.parents and not _in_environment(file):
            own = root / file.relative_to(checkout)
        elif folder is not None and not request["installed_by_setup"]:
            depth = len(name.split(".")) + (file.name == "__init__.py")
            own = root.joinpath(folder, *file.parts[-depth:])
        else:
            continue
        if own.is_file() and file.is_file() and own.read_bytes() != file.read_bytes():
            return str(file)
    return None


def _moved(entry: str, checkout: Path, root: Path) -> str:
    path = Path(entry).resolve()
    if checkout not in (path, *path.parents) or _in_environment(path):
        return entry
    return str(root / path.relative_to(checkout))


def _in_environment(path: Path) -> bool:
    return Path(sys.prefix).resolve() in path.parents


def _is_plain_python_elsewhere(name: str, root: Path) -> bool:
    """An installed package with compiled modules cannot be swapped for its source."""
    spec = None if name in sys.modules else importlib.util.find_spec(name)
    if spec is None or spec.origin is None or not spec.has_location:
        return False
    origin = Path(spec.origin).resolve()
    if root in origin.parents and not _in_environment(origin):
        return False
    return not any(any(Path(folder).rglob("*.so")) for folder in spec.submodule_search_locations or ())


def _is_mere_copy(name: str, source: Path) -> bool:
    """Installing the package has built no file that its source lacks."""
    spec = None if name in sys.modules else importlib.util.find_spec(name)
    folders = [Path(folder) for folder in (spec and spec.submodule_search_locations) or ()]
    files = (file.relative_to(folder.parent) for folder in folders for file in folder.rglob("*"))
    return all((source / file).exists() for file in files if "__pycache__" not in file.parts)
