"""Print the installed distributions as JSON."""

from __future__ import annotations

import json
import platform
from importlib import metadata


def describe(distribution: metadata.Distribution) -> list[object]:
    files = (line.partition(",")[0] for line in (distribution.read_text("RECORD") or "").splitlines())
    modules = {file.partition("/")[0].partition(".")[0] for file in files if file.endswith((".py", ".so"))}
    modules.update((distribution.read_text("top_level.txt") or "").split())
    is_own = '"dir_info"' in (distribution.read_text("direct_url.json") or "")
    requires = [line for line in distribution.requires or () if "extra ==" not in line]
    return [distribution.metadata["Name"] or "", distribution.version, sorted(modules), requires, is_own]


if __name__ == "__main__":
    release = platform.python_version()
    interpreter = {"python_version": release.rpartition(".")[0], "python_full_version": release}
    print(json.dumps({"interpreter": interpreter, "distributions": list(map(describe, metadata.distributions()))}))
