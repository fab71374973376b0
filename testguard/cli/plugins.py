"""No installed package gets a say in how plans and evidence are validated."""

import os
import sys
from types import ModuleType


def without_pydantic_plugins() -> None:
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"
    # Before it reads that variable, pydantic's loader imports `importlib.metadata`, and with it `email` and `zipfile`.
    # That is a twentieth of a `diff`, so put in its place the answer that it would give.
    loader = ModuleType("pydantic.plugin._loader")
    vars(loader)["get_plugins"] = tuple
    sys.modules.setdefault(loader.__name__, loader)
