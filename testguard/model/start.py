"""Settings for a whole interpreter. They are for TestGuard's own processes, and never for a caller of the library."""

import gc
import os
import sys
from types import ModuleType


def start_quickly() -> None:
    """Call this before pydantic is imported."""
    # Nearly all that a command allocates lives until it ends, so collecting often only costs time.
    gc.set_threshold(200_000)
    # No installed package gets a say in how plans and evidence are validated, and none has to be searched for.
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"
    # Before it reads that variable, pydantic's loader imports `importlib.metadata`, and with it `email` and `zipfile`.
    # That would be a thirtieth of a `diff`, so put in its place the answer that it would give.
    loader = ModuleType("pydantic.plugin._loader")
    vars(loader)["get_plugins"] = tuple
    sys.modules.setdefault(loader.__name__, loader)
