"""Which files are product, test or harness, and what a change to the harness means. It reads git objects only."""

import importlib

from testguard.harness.base import Harness
from testguard.model.plan import RunnerName

__all__ = ["Harness", "harness_for"]

_FAMILIES: dict[RunnerName, tuple[str, str]] = {
    "pytest": ("pytest", "PytestHarness"),
    "vitest": ("javascript", "JavaScriptHarness"),
    "jest": ("javascript", "JavaScriptHarness"),
    "playwright": ("javascript", "JavaScriptHarness"),
    "cargo": ("cargo", "CargoHarness"),
    "maven": ("jvm", "MavenHarness"),
    "gradle": ("jvm", "GradleHarness"),
    "junit": ("generic", "GenericHarness"),
    "scenario": ("generic", "GenericHarness"),
}


def harness_for(runner: RunnerName) -> Harness:
    module, name = _FAMILIES[runner]
    harness: Harness = getattr(importlib.import_module(f"{__name__}.{module}"), name)()
    return harness
