"""Which changes to the settings of coverage.py can raise the figures without a test, or lower the bar."""

import re
from collections.abc import Iterator
from fnmatch import fnmatch

from testguard.adapters.harness import SuiteDiff
from testguard.ecosystems.python.harness.conventions import conventions_of
from testguard.harness.settings import FREE, Rule, Site, adds_only, compare_settings, grows, is_off, rises, stays_on
from testguard.model.observations import HarnessEdit
from testguard.model.paths import join
from testguard.model.source import Role, Tree
from testguard.source.config_files import Table, listed, read_ini, read_toml, table

_NAMES = (".coveragerc", ".coveragerc.toml", "setup.cfg", "tox.ini", "pyproject.toml")  # By precedence.
# Lines that no test can reach or that hold no behaviour.
_CUSTOMARY = (
    r"(?i).*(pragma|no.?cover|TYPE_CHECKING|__main__|NotImplemented|overload|abstract|Protocol|assert_never|\\\.\\\.).*"
)


def changed_coverage(change: SuiteDiff) -> Iterator[HarnessEdit]:
    diff, folder = change.diff, change.suite.directory
    if not change.harness_paths():
        return
    before, after = (conventions_of(change.suite, tree).config for tree in (diff.base, diff.head))
    paths = [join(folder, name) for name in (*before.option("--cov-config"), *_NAMES)]
    touched = [path for path in (*paths, after.path, before.path) if path and path in diff.paths]
    if not touched:
        return
    (_, old), (path, new) = _effective(diff.base, paths), _effective(diff.head, paths)
    for settings, config in ((old, before), (new, after)):
        if threshold := config.option("--cov-fail-under"):  # pytest-cov's option overrules the file.
            settings["report"] = table(settings, "report") | {"fail_under": threshold}
    if not old and not change.suite.coverage:
        return  # Nothing was measured, so nothing can be measured less.

    def omits_no_product(was: object, now: object) -> bool:
        patterns = [re.sub(r"^\./", "", pattern) for pattern in listed(now) if pattern not in listed(was)]
        files = (file for file in diff.head.paths if file.endswith(".py") and change.role_of(file) is Role.PRODUCT)
        return not any(fnmatch(f"/{file}", f"*{pattern}") for file in files for pattern in patterns)

    rules = {
        r"\w+\.omit": Rule("takes product files out of the coverage figures", omits_no_product),
        r"(run|report)\.(include|source\w*)": Rule("decides which files are measured", _measures_as_much),
        r"report\.(exclude|partial)_\w+": Rule("takes lines out of the coverage figures", adds_only(_CUSTOMARY)),
        r"report\.fail_under": Rule("is the least coverage that passes", rises),
        r"report\.ignore_errors": Rule("hides files that cannot be measured", is_off),
        r"run\.branch": Rule("decides whether branches are measured", stays_on),
        r"run\.plugins": Rule(
            "loads code that can alter the coverage figures", adds_only("covdefaults|Cython.*|django.*")
        ),
    }
    yield from compare_settings(Site(diff, path if path in touched else touched[0]), old, new, rules, FREE)


def _measures_as_much(old: object, new: object) -> bool:
    """A first list is harmless if it names whole packages."""
    if old is None:
        return adds_only(r"(\./|\*/)?(src/?)?[\w*-]*(/\*+(\.py)?)?/?|\.")(old, new)
    return new is None or grows()(old, new)


def _effective(tree: Tree, paths: list[str]) -> tuple[str, Table]:
    """coverage.py uses the first file that has settings for it. An rc file counts even when it is empty."""
    for path in paths:
        if path in tree.paths and ((sections := _sections(tree, path)) or path.endswith("rc")):
            return path, {
                name: {key: _value(key, value) for key, value in table(section).items()}
                for name, section in sections.items()
            }
    return "", {}


def _sections(tree: Tree, path: str) -> Table:
    if path.endswith(".toml"):
        return table(read_toml(tree, path), "tool", "coverage")
    shared = path.endswith(("setup.cfg", "tox.ini"))
    sections = read_ini(tree, path).items()
    return {
        name.removeprefix("coverage:"): keys for name, keys in sections if name.startswith("coverage:") or not shared
    }


def _value(key: str, value: object) -> list[str]:
    if not isinstance(value, str):
        return [str(item) for item in listed(value)]
    separator = r"\n" if key.startswith(("exclude", "partial")) else r"[\n,]"  # A pattern may hold a comma.
    return [part.strip() for part in re.split(separator, value) if part.strip()]
