"""One module per test runner. Each has a `RUNNER`, and is imported only when it is needed."""

import importlib

from testguard.model.plan import RunnerName
from testguard.model.source import Tree
from testguard.runners.base import Runner

# The runners that can be detected, each with the endings of a path without which it is not even imported.
_MARKERS: dict[RunnerName, tuple[str, ...]] = {
    "pytest": (".py",),
    "vitest": ("package.json",),
    "jest": ("package.json",),
    "playwright": ("package.json",),
    "cargo": ("Cargo.toml",),
    "maven": ("pom.xml",),
    "gradle": (".gradle", ".gradle.kts"),
}


def runner_for(name: RunnerName) -> Runner:
    runner: Runner = importlib.import_module(f"{__name__}.{name}").RUNNER
    return runner


def possible_runners(tree: Tree) -> list[RunnerName]:
    return [name for name, endings in _MARKERS.items() if any(path.endswith(endings) for path in tree.paths)]
