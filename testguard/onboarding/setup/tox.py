"""What tox installs for the tests. The plan installs the same, because tox itself wants the network at every run."""

import re
import shlex
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from testguard.onboarding.setup.recipe import Folder, parse_ini, strings, table

_CONDITION = re.compile(r"([\w{}!,.-]+(?:,\s*[\w{}!.-]+)*):\s+(.*)")
_REFERENCE = re.compile(r"\{\[([^\]]+)\](\w+)\}")
_ROOT = re.compile(r"\{tox(?:inidir|_root)\}(?:/|\{/\})?")
_INSTALLER = re.compile(r"(poetry|pdm|uv)(?![\w.-])")
_VARIABLE = re.compile(r"(?!PYTHON|COVERAGE|PIP_|UV_)([A-Za-z_]\w*)\s*=\s*([^{}]*)")


@dataclass(frozen=True)
class Tox:
    extras: list[str]
    groups: list[str]
    files: list[str]
    packages: list[str]
    env: dict[str, str]
    command: str
    """Its call of pytest, to show to the reader."""


def read_tox(folder: Folder, pyproject: dict[str, Any]) -> Tox:
    settings = _settings(folder, pyproject)
    deps = [_ROOT.sub("", line) for line in settings("deps")]
    literal = [line for line in deps if "{" not in line]
    variables = (_VARIABLE.fullmatch(line) for line in settings("setenv") + settings("set_env"))
    return Tox(
        extras=_names(settings("extras")),
        groups=_names(settings("dependency_groups")),
        files=[line[2:].strip() for line in literal if line.startswith("-r") and folder.has(line[2:].strip())],
        packages=[line for line in literal if line[:1].isalnum() and not _INSTALLER.match(line)],
        env={match[1]: match[2] for match in variables if match},
        command=next((line for line in settings("commands") if "pytest" in line), ""),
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
        return lambda key: _ini_lines(ini, "testenv", key)
    base = table(folder.parsed("tox.toml", tomllib.loads) or embedded, "env_run_base")
    return lambda key: _toml_lines(key, base.get(key))


def _toml_lines(key: str, value: object) -> list[str]:
    if isinstance(value, dict):
        return [f"{name}={text}" for name, text in value.items() if isinstance(text, str)]
    if key == "commands" and isinstance(value, list):
        return [shlex.join(strings(command)) for command in value]
    return strings(value)


def _ini_lines(ini: dict[str, dict[str, str]], section: str, key: str, depth: int = 4) -> list[str]:
    lines = []
    for line in strings(re.sub(r"\s*\\\n\s*", " ", ini.get(section, {}).get(key, ""))):
        if conditional := _CONDITION.fullmatch(line):
            line = conditional[2] if _holds(conditional[1]) else ""
        reference = _REFERENCE.fullmatch(line)
        lines += _ini_lines(ini, reference[1], reference[2], depth - 1) if reference and depth else strings(line)
    return lines


def _holds(condition: str) -> bool:
    """Judge a line's factors for a plain test environment, with no particular version of anything."""
    return any(
        all(factor.startswith("!") != (factor.lstrip("!") in ("py", "test", "tests")) for factor in choice.split("-"))
        for choice in re.split(r",\s*", condition)
    )
