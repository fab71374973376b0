"""The names of each runner's config files."""

import re

from testguard.model.paths import name_of

# Both in order of precedence.
_STEMS = {"vitest": ("vitest.config", "vite.config"), "jest": ("jest.config",), "playwright": ("playwright.config",)}
_EXTENSIONS = ("ts", "mts", "cts", "js", "mjs", "cjs", "json")

_MOCHA_CONFIGS = [f".mocharc.{extension}" for extension in ("cjs", "js", "mjs", "yaml", "yml", "jsonc", "json")]

RUNNERS = (*_STEMS, "mocha", "node")


def default_configs(runner: str) -> list[str]:
    """The names that a runner looks for when its command gives none."""
    if runner == "mocha":
        return _MOCHA_CONFIGS
    return [f"{stem}.{extension}" for stem in _STEMS.get(runner, ()) for extension in _EXTENSIONS]


def is_read_unasked(runner: str, name: str) -> bool:
    """Beside its config, Vitest looks for a list of projects."""
    lists = ("vitest.workspace", "vitest.projects") if runner == "vitest" else ()
    return name in default_configs(runner) or name.rpartition(".")[0] in lists


def is_config_name(runner: str, path: str) -> bool:
    """Variants such as `jest.e2e.config.js` count, as a script or another config may name them."""
    if runner == "mocha":
        return bool(re.fullmatch(r"[\w.-]*mocharc[\w.-]*\.([cm]?js|jsonc?|ya?ml)", name_of(path)))
    stem = "vite(st)?" if runner == "vitest" else runner
    pattern = rf"{stem}[.-]([\w.-]+\.)?(config|workspace|projects)(\.[\w-]+)*\.([cm]?[jt]s|json)"
    return bool(re.fullmatch(pattern, name_of(path)))
