"""What a bare machine has of Python, and which of the project's lists holds a missing module."""

import re
import tomllib
from collections.abc import Iterator
from importlib.metadata import distributions

from packaging.utils import canonicalize_name

from testguard.adapters.provisions import Failure, Lack, Provisions
from testguard.ecosystems.python.first_plan.needs import Source, sources_of
from testguard.ecosystems.python.runners.environment import installed_paths
from testguard.model.regex import Regex
from testguard.source.config_files import listed, table

_PIP = ["python", "-m", "pip", "install"]
_NO_MODULE = Regex(r"No module named '?(\w+)")
_PROJECT = ["-e", "."]


def _missing_packages(failure: Failure) -> Iterator[Lack]:
    for module in dict.fromkeys(_NO_MODULE.findall(failure.output)):
        says, advice = f"the module {module} is not installed", "add this to the suite"
        if any(map(failure.folder.has, (f"src/{module}/__init__.py", f"src/{module}.py"))):
            yield Lack(says, advice, {"setup": [[*_PIP, *_PROJECT]]})
            continue
        known = _installed_package(failure, module)
        arguments = _from_own_lists(failure, known or module)
        if not arguments and not known:
            advice = f"no list of the project's names it; if its package is also called {module}, {advice}"
        yield Lack(says, advice, {"setup": [[*_PIP, *(arguments or [known or module])]]})


def _installed_package(failure: Failure, module: str) -> str | None:
    """A module is often named unlike its package. The user's own environment knows which it came from."""
    folders = [str(path) for path in installed_paths(failure.suite, failure.checkout) if path.is_dir()]
    for package in distributions(path=folders):
        if re.search(rf"(?m)^{module}(/__init__)?\.", package.read_text("RECORD") or ""):
            return package.name
    return None


def _from_own_lists(failure: Failure, package: str) -> list[str] | None:
    """Return the arguments that install the package at the version that the project asks for."""

    def has_it(entries: list[str]) -> bool:
        names = (re.split(r"[^\w.-]", entry.strip(), maxsplit=1)[0] for entry in entries)
        return canonicalize_name(package) in map(canonicalize_name, names)

    pyproject = failure.folder.parsed("pyproject.toml", tomllib.loads)
    if has_it(list(map(str, listed(table(pyproject, "project").get("dependencies"))))):
        return _PROJECT
    source = next((source for source in sources_of(failure.folder, pyproject) if has_it(source.entries)), None)
    return _arguments(source) if source else None


def _arguments(source: Source) -> list[str]:
    if source.kind == "file":
        return ["-r", source.name]
    return ["-e", f".[{source.name}]"] if source.kind == "extra" else source.entries


PROVISIONS = Provisions(
    fresh_installation=("python3", "-I", "-m", "venv", "{folder}"),
    installers={
        name: [[*_PIP, name]] for name in ("uv", "tox", "nox", "poetry", "pipenv", "hatch", "pdm", "pytest", "coverage")
    },
    missing_program=(r"FileNotFoundError: .* directory: '([\w+-]+)'",),
    missing_variable=(r"KeyError: '([A-Z][A-Z0-9_]+)'", r"([A-Z][A-Z0-9_]+) not found\. Declare it"),
    missing_packages=_missing_packages,
)
