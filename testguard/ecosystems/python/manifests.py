"""The files in which a Python project names itself and what it depends on."""

import re
from collections.abc import Iterator

from testguard.model.regex import Regex
from testguard.source.config_files import Table, listed, table

PROJECT_FILES = ("pyproject.toml", "setup.cfg", "setup.py")
LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock")
REQUIREMENTS = Regex(r"(^|/)([\w.-]*(requirements|constraints)[\w.-]*|requirements/[\w.-]+)\.(txt|in)$")
# Fits all three project files. The project `pytest-xdist` holds the module `xdist`.
PROJECT_NAME = Regex(r"""(?m)^\s*name\s*=\s*["']?(pytest-)?(?P<module>\w+)["',]*\s*$""")


def groups_of(pyproject: Table) -> Iterator[tuple[str, list[str]]]:
    """Yield the name and the requirements of each dependency group: the standard ones, then Poetry's."""
    standard, poetry = table(pyproject, "dependency-groups"), table(pyproject, "tool", "poetry")
    yield from ((name, _with_included(standard, name)) for name in standard)
    tables = [(name, table(poetry, "group", name, "dependencies")) for name in table(poetry, "group")]
    for name, entries in [("dev", table(poetry, "dev-dependencies")), *tables]:
        if entries:
            yield name, from_poetry(entries)


def _with_included(groups: Table, name: str, depth: int = 4) -> list[str]:
    entries = listed(groups.get(name))
    included = [str(entry.get("include-group")) for entry in entries if isinstance(entry, dict) and depth]
    own = [entry for entry in entries if isinstance(entry, str)]
    return own + [entry for other in included for entry in _with_included(groups, other, depth - 1)]


def from_poetry(entries: Table) -> list[str]:
    """Spell a table of Poetry's as standard requirements."""
    wanted = {name: entry.get("version", "*") if isinstance(entry, dict) else entry for name, entry in entries.items()}
    return [name + as_specifier(str(constraint).strip()) for name, constraint in wanted.items()]


def as_specifier(constraint: str) -> str:
    """A caret fixes the parts up to the first that is not zero, and a tilde the first two."""
    if found := re.fullmatch(r"([~^])(\d+(?:\.\d+)*)", constraint):
        operator, version = found.groups()
        parts = version.split(".")
        up_to_nonzero = next((count for count, part in enumerate(parts, 1) if int(part)), len(parts))
        fixed = parts[:up_to_nonzero] if operator == "^" else parts[:2]
        return f">={version},=={'.'.join(fixed)}.*"
    if constraint == "*":
        return ""
    return f"=={constraint}" if constraint[:1].isdigit() else constraint
