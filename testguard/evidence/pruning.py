"""Deleting old bundles from the default folder."""

import shutil
import time
from pathlib import Path

from testguard.evidence.bundle import RESULT_FILE, RUNS_FOLDER

_SECONDS_PER_DAY = 24 * 3600


def prune_bundles(checkout: Path, keep: int, days: float) -> list[Path]:
    """Delete the bundles that are neither among the newest `keep` nor younger than `days`, and return them."""
    runs = checkout.resolve() / RUNS_FOLDER
    results = [file for file in runs.glob(f"*/{RESULT_FILE}") if file.resolve() == file]
    newest_first = sorted(results, key=lambda file: -file.stat().st_mtime)
    old = [file.parent for file in newest_first[keep:] if time.time() - file.stat().st_mtime > days * _SECONDS_PER_DAY]
    for bundle in old:
        shutil.rmtree(bundle)
    return old
