"""Which files a config selects: as tests, and as the product whose coverage is measured.

Each answer is None where a setting is computed, or uses a pattern that cannot be followed.
"""

import re

from testguard.ecosystems.javascript.globs import Matcher, any_of, glob_matcher, regex_matcher
from testguard.ecosystems.javascript.harness.arguments import SPEC, takes_options
from testguard.ecosystems.javascript.harness.values import Opaque, literals
from testguard.model.paths import folder_of, is_within, join, relative
from testguard.source.config_files import Table, listed, table

_FOLDERS = ("root", "rootDir", "dir", "testDir")
_INCLUDING = ("include", "testMatch", "testRegex")
_EXCLUDING = ("exclude", "testIgnore", "testPathIgnorePatterns", "modulePathIgnorePatterns")
_REGEXES = ("testRegex", "testPathIgnorePatterns", "modulePathIgnorePatterns")
SELECTING = (*_FOLDERS, *_INCLUDING, *_EXCLUDING, "roots")
SELECTING_BY_SPEC = (SPEC, "ignore", "extension", "recursive")

_DEFAULT = r"\.(test|spec)\.[cm]?[jt]sx?$"
_JEST_DEFAULT = r"(/__tests__/.*|[./](test|spec))\.[cm]?[jt]sx?$"
_NODE_DEFAULT = r"(/test/.*|/test(-[^/]*)?|[._-]test)\.[cm]?[jt]s$"
_MOCHA_EXTENSIONS = ("js", "cjs", "mjs")


def tests_selected(runner: str, folder: str, settings: Table) -> Matcher | None:
    if takes_options(runner):
        return _selected_by_spec(runner, folder, settings)
    items = [(key, item) for key in SELECTING for item in listed(settings.get(key)) if item != ""]
    patterns = [(key, key not in _REGEXES and str(item)[:1] == "!", _matcher(runner, key, item)) for key, item in items]
    if any(matcher is None for _, _, matcher in patterns):
        return None

    def under(*keys: str, negated: bool = False) -> list[Matcher | None]:
        return [matcher for key, is_negated, matcher in patterns if key in keys and is_negated == negated]

    for key in _FOLDERS:
        folder = join(folder, str(settings.get(key, ".")).replace("<rootDir>", "."))
    default = regex_matcher(_JEST_DEFAULT if runner == "jest" else _DEFAULT)
    includes = any_of([default] if settings.keys().isdisjoint(_INCLUDING) else under(*_INCLUDING))
    excludes = any_of(under(*_EXCLUDING) + under(*_INCLUDING, negated=True))
    in_roots = any_of(under("roots") or [_everything])

    def selects(path: str) -> bool:
        inner = path.removeprefix(f"{folder}/")
        return is_within(path, folder) and in_roots(inner) and includes(inner) and not excludes(inner)

    return selects


def _selected_by_spec(runner: str, folder: str, settings: Table) -> Matcher | None:
    if any(isinstance(item, Opaque) for key in SELECTING_BY_SPEC for item in listed(settings.get(key))):
        return None
    specs = [join(str(spec)) for spec in listed(settings.get(SPEC))] or ["test" if runner == "mocha" else "."]
    named = [glob_matcher(spec, below=False) for spec in specs]
    ignored = [glob_matcher(str(glob), below=False) for glob in listed(settings.get("ignore"))]
    if None in named + ignored:
        return None
    is_named, is_ignored = any_of(named), any_of(ignored)
    extensions = ",".join(map(str, listed(settings.get("extension")) or _MOCHA_EXTENSIONS)).split(",")
    endings = tuple(f".{each.strip('. ')}" for each in extensions)

    def is_found_in(spec: str, path: str) -> bool:
        """A spec may be a folder, and Mocha's may leave out the extension."""
        if runner == "node":
            return is_within(path, spec) and bool(re.search(_NODE_DEFAULT, f"/{path}"))
        is_inside = is_within(path, spec) if settings.get("recursive") else folder_of(path) == spec
        return path.endswith(endings) and (is_inside or path.rpartition(".")[0] == spec)

    def selects(path: str) -> bool:
        inner = relative(path, folder)
        return (is_named(inner) or any(is_found_in(spec, inner) for spec in specs)) and not is_ignored(inner)

    return selects


def files_measured(settings: Table) -> Matcher | None:
    """Paths are relative to the config. Jest puts what it leaves out into the same list, after a `!`."""
    coverage = table(settings, "coverage")
    globs = list(literals([coverage.get("include"), settings.get("collectCoverageFrom")]))
    wanted = [
        glob_matcher(glob if glob.startswith(("<rootDir>/", "./")) else f"**/{glob}")
        for glob in globs
        if not glob.startswith("!")
    ]
    omitted = [glob_matcher(glob[1:]) for glob in globs if glob.startswith("!")]
    omitted += map(glob_matcher, literals(coverage.get("exclude")))
    if None in wanted + omitted:
        return None
    omitted += map(regex_matcher, literals(settings.get("coveragePathIgnorePatterns")))
    includes, excludes = any_of(wanted or [_everything]), any_of(omitted)
    return lambda path: includes(path) and not excludes(path)


def _matcher(runner: str, key: str, item: object) -> Matcher | None:
    if isinstance(item, Opaque):
        # Vitest's advice is to spread its defaults into `exclude`.
        if str(item) in ("configDefaults.exclude", "defaultExclude"):
            return regex_matcher("/node_modules/")
        literal = re.fullmatch(r"/ ?(.*?) ?/( [a-z]+)?", item.code)
        return regex_matcher(literal[1]) if literal else None
    if not isinstance(item, str) or "!(" in item:  # Glob libraries disagree on what `!(...)` leaves.
        return None
    if key in _REGEXES:
        return regex_matcher(item)
    if runner == "playwright":  # It uses minimatch, to which `[!a]` is `[^a]`.
        item = item.replace("[!", "[^")
    if item in (".", "./", "<rootDir>", "<rootDir>/"):
        return _everything
    glob = item.removeprefix("!")
    return glob_matcher(f"**/{glob}" if runner == "playwright" else glob)  # Playwright's fit at any depth.


def _everything(_path: str) -> bool:
    return True
