"""Settings for a whole interpreter. They are for TestGuard's own processes, and never for a caller of the library."""

import gc
import os


def start_quickly() -> None:
    """Call this before any library is imported."""
    # Nearly all that a command allocates lives until it ends, so collecting often only costs time.
    gc.set_threshold(200_000)
    # No installed package gets a say in how plans and evidence are validated, and none has to be searched for.
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"
