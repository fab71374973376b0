"""Ways of getting code into the test process without naming it in the runner's config."""

import re
from collections.abc import Iterator

from testguard.adapters.harness import SuiteDiff
from testguard.ecosystems.python.harness.conventions import conventions_of
from testguard.ecosystems.python.manifests import PROJECT_FILES, PROJECT_NAME, REQUIREMENTS
from testguard.harness.scripts import changed_program
from testguard.harness.settings import Site
from testguard.model.observations import HarnessEdit
from testguard.model.paths import name_of
from testguard.model.regex import Regex
from testguard.model.source import Tree
from testguard.source.config_files import read_ini, read_text, read_toml, strings, table

_MANIFESTS = {*PROJECT_FILES, "tox.ini", "tox.toml", "Pipfile", "uv.toml", "uv.lock"}
# Packages that act once they are installed. `flaky` is also a plain word, so it must look like a requirement.
_MEDDLING = Regex(
    r"(?i)(?<![\w.:/-])(pytest[-_](rerunfailures|retry|flaky|ignore[-_]flaky|custom[-_]exit[-_]code|testmon|picked"
    r"|skip[\w-]*|incremental|quarantine|xfaillist|deselect[\w-]*|select|accept|automark|vw|neverfail)"
    r"|fuckit|volkswagen|flaky(?=\s*([<>=~]=|[\"'],|$)))(?![\w-])"
)
_OF_PYTEST = Regex(r"(?i).*(pytest|pluggy)")
_RUNNER = r"(pytest|pluggy|coverage|pytest[-_]cov)"
_ELSEWHERE = r"(git|path|url|file|editable|directory|workspace)"
_REPLACING_LINE = (
    rf"\S*(\s+\S+)?#egg={_RUNNER}\s*$"  # A URL with the name at its end.
    rf"|\s*(-e\s+)?\.{{1,2}}/(\S*/)?{_RUNNER}(-\d\S*)?/?\s*$"  # A folder in a requirements file.
    rf"|\s*\"?{_RUNNER}\"?\s*=\s*\[?\s*\{{[^}}]*\b{_ELSEWHERE}\s*=[^}}]*\}}"  # An inline table.
    rf"|\[[\w.-]*\.{_RUNNER}\]\n(?:\w.*\n)*?{_ELSEWHERE}\s*=.*"  # A table of its own.
    rf"|name = \"{_RUNNER}\"\n(?:version.*\n)?source = \{{ (git|path|url|directory) =.*"  # `uv.lock`.
)
_AT_URL = rf"(?<![\w.-]){_RUNNER}(\[[\w,]*\])?\s*@\s*[\w.$/{{][^\s\"']*"
_REPLACED = Regex(rf"(?im){_AT_URL}|^(?:{_REPLACING_LINE})")


def changed_packaging(change: SuiteDiff, *, has_pytest: bool = True) -> Iterator[HarnessEdit]:
    """Compare over all the manifests at once, so that moving a dependency between them is nothing."""
    diff = change.diff
    paths = change.harness_paths(lambda path: name_of(path) in _MANIFESTS or REQUIREMENTS.search(path))
    known = {key for path in paths for key, _, _ in _hazards(diff.base, path)}
    for path in paths:
        for key, message, code in _hazards(diff.head, path):
            if key not in known and (has_pytest or not _OF_PYTEST.match(key)):
                known.add(key)
                yield Site(diff, path).edit(message, None, code)


def changed_startup(change: SuiteDiff) -> Iterator[HarnessEdit]:
    conventions = conventions_of(change.suite, change.diff.head)
    for path in change.harness_paths(lambda path: path in change.diff.head.paths):
        site = Site(change.diff, path)
        if module := conventions.shadows(path):
            yield from changed_program(
                site, f"is imported in place of the real `{module}`, which the test run relies on"
            )
        elif conventions.runs_at_startup(path):
            yield from changed_program(site, "is loaded when Python or the runner starts, before any test")


def _hazards(tree: Tree, path: str) -> Iterator[tuple[str, str, str]]:
    """Yield an identity, a message and the text of each."""
    source = read_text(tree, path)
    if "#" in source:  # A lock file is large, and mostly has no comment.
        source = re.sub(r"(?m)(^|\s)#(?!egg).*", "", source)
    for found in _REPLACED.finditer(source):
        message = "the test runner is installed from another source than the index"
        yield re.sub(r"\W", "", found[0]), message, found[0].strip()
    if name_of(path) != "uv.lock":  # It names every package, also those that the project never asked for.
        for found in PROJECT_NAME.finditer(source):
            if (name := found["module"]) in ("pytest", "pluggy", "unittest", "doctest"):
                yield name, f"the project takes the name `{name}`, and can stand in for it", found[0].strip()
        for line in source.splitlines():
            for name in (found[0] for found in _MEDDLING.finditer(line)):
                message = f"the new dependency {name} can rerun, leave out or excuse failing tests once it is installed"
                yield name.lower().replace("_", "-"), message, line.strip()
    if "pytest11" in source:
        for module in _entry_points(tree, path, source):
            code = f"pytest11: {module}"
            yield code, f"a new `pytest11` entry point loads {module} as a plugin in every run", code


def _entry_points(tree: Tree, path: str, source: str) -> list[str]:
    if path.endswith(".toml"):
        document = read_toml(tree, path)
        sections = (table(document, "project", "entry-points"), table(document, "tool", "poetry", "plugins"))
        return [module for section in sections for module in strings(section.get("pytest11"))]
    if path.endswith(".cfg"):
        source = read_ini(tree, path).get("options.entry_points", {}).get("pytest11", "")
    elif found := re.search(r"pytest11\W*?[\[(\]]([^\])]*)", source):
        source = found[1]
    return re.findall(r"=\s*([\w.:]+)", source) or ["a module that is computed"]
