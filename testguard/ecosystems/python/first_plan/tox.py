"""What tox installs for the tests. The plan installs the same, because tox itself wants the network at every run."""

import re
import shlex
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from testguard.adapters.first_plan import Folder
from testguard.source.config_files import ini_sections, table

_CONDITION = re.compile(r"([\w{}!,.-]+(?:,\s*[\w{}!.-]+)*):\s+(.*)")
_REFERENCE = re.compile(r"\{\[([^\]]+)\](\w+)\}")
_ROOT = re.compile(r"\{tox(?:inidir|_root)\}(?:/|\{/\})?")
_BRACES = re.compile(r"\{([^{}]*)\}")
_PYTHON = re.compile(r"(?:py|pypy|cpython)?[\d.]*t?")
_UNRELEASED = re.compile(r"dev|main|master|nightly|git|tip|head|pre$")
_MOST_NAMES = 1000
_PLAIN = frozenset({"py", "test", "tests"})
_INSTALLER = re.compile(r"(poetry|pdm|uv)(?![\w.-])")
# Settings of Python, coverage and the installers are for tox's own environment, so the plan does not copy them.
_VARIABLE = re.compile(r"(?!PYTHON|COVERAGE|PIP_|UV_)([A-Za-z_]\w*)\s*=\s*([^{}]*)")


@dataclass(frozen=True)
class Tox:
    extras: list[str]
    groups: list[str]
    files: list[str]
    packages: list[str]
    env: dict[str, str]
    commands: list[str]


def read_tox(folder: Folder, pyproject: dict[str, Any]) -> Tox:
    settings = _settings(folder, pyproject)
    deps = [_ROOT.sub("", line) for line in settings("deps")]
    literal = [line for line in deps if "{" not in line]  # Only tox can fill in the others.
    variables = (_VARIABLE.fullmatch(line) for line in settings("setenv") + settings("set_env"))
    return Tox(
        extras=_names(settings("extras")),
        groups=_names(settings("dependency_groups")),
        files=[line[2:].strip() for line in literal if line.startswith("-r") and folder.has(line[2:].strip())],
        packages=[line for line in literal if line[:1].isalnum() and not _INSTALLER.match(line)],
        env={match[1]: match[2] for match in variables if match},
        commands=[_ROOT.sub("", line) for line in settings("commands")],
    )


def _names(lines: list[str]) -> list[str]:
    return [name for line in lines if "{" not in line for name in re.findall(r"[\w.-]+", line)]


def _settings(folder: Folder, pyproject: dict[str, Any]) -> Callable[[str], list[str]]:
    embedded = table(pyproject, "tool", "tox")
    ini = (
        folder.parsed("tox.ini", parse_ini)
        | folder.parsed("setup.cfg", parse_ini)
        | parse_ini(str(embedded.get("legacy_tox_ini", "")))
    )
    if "testenv" in ini:
        core = {**ini.get("tox:tox", {}), **ini.get("tox", {})}
        factors = _PLAIN | _variant(core.get("env_list") or core.get("envlist") or "")
        return lambda key: _ini_lines(ini, "testenv", key, factors)
    base = table(folder.parsed("tox.toml", tomllib.loads) or embedded, "env_run_base")
    return lambda key: _toml_lines(key, base.get(key))


def _toml_lines(key: str, value: object) -> list[str]:
    if isinstance(value, dict):
        return [f"{name}={text}" for name, text in value.items() if isinstance(text, str)]
    if key == "commands" and isinstance(value, list):
        return [shlex.join(lines_of(command)) for command in value]
    return lines_of(value)


def _variant(env_list: str) -> frozenset[str]:
    """Where every test environment has factors beside its Python, as in `py312-django5`, take a released one.

    Of those that go with the most versions of Python, it is the last.
    """
    names = [name.split("-") for name in _expanded(env_list)]
    tests = [name for name in names if any(factor and _PYTHON.fullmatch(factor) for factor in name)]
    variants = [frozenset(factor for factor in name if not _PYTHON.fullmatch(factor)) for name in tests]
    released = [variant for variant in variants if not any(map(_UNRELEASED.search, variant))]
    has_no_plain_one = released and all(variant - _PLAIN for variant in released)
    return max(reversed(released), key=released.count) if has_no_plain_one else frozenset()


def _expanded(text: str) -> list[str]:
    """`py{38,39}-a, docs` is three names."""
    names: list[str] = []
    for name in re.findall(r"(?:[\w!.-]|\{[^{}]*\})+", text):
        parts = [[choice.strip() for choice in part.split(",")] for part in _BRACES.split(name)]
        names += map("".join, islice(product(*parts), _MOST_NAMES))
    return names


def _ini_lines(
    ini: dict[str, dict[str, str]], section: str, key: str, factors: frozenset[str], depth: int = 4
) -> list[str]:
    lines = []
    for line in lines_of(re.sub(r"\s*\\\n\s*", " ", ini.get(section, {}).get(key, ""))):
        if conditional := _CONDITION.fullmatch(line):
            line = conditional[2] if _holds(conditional[1], factors) else ""
        reference = _REFERENCE.fullmatch(line)
        if reference and depth:
            lines += _ini_lines(ini, reference[1], reference[2], factors, depth - 1)
        else:
            lines += lines_of(line)
    return lines


def _holds(condition: str, factors: frozenset[str]) -> bool:
    """Judge a line's factors for a test environment with no particular version of Python."""
    return any(
        all(factor.startswith("!") != (factor.lstrip("!") in factors) for factor in choice.split("-"))
        for choice in _expanded(condition)
    )


def parse_ini(text: str) -> dict[str, dict[str, str]]:
    return ini_sections(text, inline_comment_prefixes="#")


def lines_of(value: object) -> list[str]:
    """A list's strings, or a text's lines."""
    items = value.splitlines() if isinstance(value, str) else value if isinstance(value, list | tuple) else []
    return [item.strip() for item in items if isinstance(item, str) and item.strip()]
