"""Where temporary folders go."""

import os
import stat
import tempfile
from pathlib import Path

from testguard.model.codes import Code
from testguard.model.finding import GateError


def temporary_root(checkout: Path | None = None) -> Path:
    """Return `TMPDIR`, unless a copy made there would lie inside the checkout or be closed to the tests' uid."""
    folders = [Path(name).resolve() for name in (tempfile.gettempdir(), "/tmp", "/var/tmp")]
    usable = [
        folder
        for folder in folders
        if os.access(folder, os.W_OK) and not (checkout and folder.is_relative_to(checkout.resolve()))
    ]
    if not usable:
        advice = "set TMPDIR to a folder outside it"
        raise GateError(Code.ENVIRONMENT_FAULT, f"there is no temporary folder outside {checkout}", help=advice)
    return next(filter(_lets_tests_pass, usable), usable[0])


def _lets_tests_pass(folder: Path) -> bool:
    """Only root gives the tests another uid."""
    is_root = hasattr(os, "getuid") and os.getuid() == 0
    return not is_root or all(each.stat().st_mode & stat.S_IXOTH for each in (folder, *folder.parents))
