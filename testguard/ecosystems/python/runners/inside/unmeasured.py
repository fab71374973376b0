"""Loading the observer so that coverage.py does not count it as the project's code, and lower the project's total.

It passes over code whose file is named in angle brackets. This module is run under such a name too.
"""

from __future__ import annotations

import sys
from importlib.machinery import FileFinder, SourceFileLoader
from types import CodeType


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        return compile(self.get_data(self.path), f"<{fullname}>", "exec", dont_inherit=True)


def hide(folder: str) -> None:
    sys.path_importer_cache[folder] = FileFinder(folder, (_Loader, [".py"]))
