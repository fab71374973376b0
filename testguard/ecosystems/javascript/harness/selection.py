"""Which files a JavaScript runner's config selects."""

import re
from collections.abc import Callable

from testguard.ecosystems.javascript.harness.values import Opaque
from testguard.harness.globs import glob_expression, matcher
from testguard.model.paths import is_within, join
from testguard.source.config_files import Table, listed

SELECTING = (
    r"include|exclude|dir|root|rootDir|roots|test(Match|Regex|Dir|Ignore|PathIgnorePatterns)|modulePathIgnorePatterns"
)
_BY_NAME = r"\.(test|spec)\.[cm]?[jt]sx?$"
_DEFAULTS = {"jest": [r"/__tests__/.*\.[cm]?[jt]sx?$", r"[./](test|spec)\.[cm]?[jt]sx?$"]}


def selector(runner: str, folder: str, settings: Table) -> Callable[[str], bool] | None:
    """None where a setting is computed, or uses a pattern that cannot be followed."""
    chosen = {key: listed(value) for key, value in settings.items() if re.fullmatch(SELECTING, key)}
    expressions = {key: [_expression(runner, key, item) for item in items] for key, items in chosen.items()}
    if any(None in items for items in expressions.values()):
        return None

    def gather(*keys: str) -> list[str]:
        return [expression for key in keys for expression in expressions.get(key, ()) if expression]

    for key in ("root", "rootDir", "dir", "testDir"):
        folder = join(folder, str(settings.get(key, ".")).replace("<rootDir>", "."))
    wanted = gather("include", "testMatch", "testRegex")
    has_own = not chosen.keys().isdisjoint(("include", "testMatch", "testRegex"))
    includes = matcher(wanted if has_own else _DEFAULTS.get(runner, [_BY_NAME]))
    negated = [expression[1:] for expression in wanted if expression.startswith("!")]
    excludes = matcher(
        [*negated, *gather("exclude", "testIgnore", "testPathIgnorePatterns", "modulePathIgnorePatterns")]
    )
    in_roots = matcher(gather("roots") or [""])

    def selects(path: str) -> bool:
        inner = path.removeprefix(f"{folder}/")
        return is_within(path, folder) and in_roots(inner) and includes(inner) and not excludes(inner)

    return selects


def _expression(runner: str, key: str, item: object) -> str | None:
    if isinstance(item, Opaque):
        if re.fullmatch(r"configDefaults\.exclude|defaultExclude", str(item)):
            return "/node_modules/"
        literal = re.fullmatch(r"/ ?(.*?) ?/( [a-z]+)?", item.code)
        return _valid(literal[1]) if literal else None
    if not isinstance(item, str) or "!(" in item:
        return None
    if key == "testRegex" or key.endswith("Patterns"):
        return _valid(item)
    if item in (".", "./", "<rootDir>", "<rootDir>/"):
        return "^"
    glob = item.removeprefix("!")
    expression = _valid(glob_expression(f"**/{glob}" if runner == "playwright" else glob))
    return expression and item[: len(item) - len(glob)] + expression


def _valid(expression: str) -> str | None:
    try:
        re.compile(expression)
    except re.error:
        return None
    return expression
