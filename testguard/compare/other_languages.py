"""Tests in a language that has no reader. One added line can empty such a test, so no edit to it is proved harmless."""

from collections.abc import Iterator
from itertools import zip_longest

from testguard.adapters.conventions import in_data_folder
from testguard.adapters.registry import harness_for, language_of, languages, languages_of, source_extensions
from testguard.model.observations import Unexamined
from testguard.model.paths import extension, name_of
from testguard.model.plan import PLAN_PATH, Suite
from testguard.model.regex import Regex
from testguard.model.source import MAX_SOURCE_BYTES, Diff, FileChange, Role, RoleOf, source_of, source_text
from testguard.source.projects import is_sample

_CODE = Regex(
    r"(?i)\.(c|cc|cpp|cxx|h|hh|hpp|mm?|cu|zig|nim|d|cr|f90|fs|vb|dart|exs?|erl|gleam|elm|hs|ml|clj[sc]?|el|lisp|rkt"
    r"|lua|pl|pm|t|r|jl|tcl|sh|bash|bats|ps1|sol|coffee|feature|robot)"
)
_DATA = Regex(
    r"(?i)\.(jsonl?|ndjson|ya?ml|toml|ini|cfg|conf|env|properties|[ct]sv|xml|html?|css|svg|txt|md|rst|log|dat|in|out"
    r"|stdout|stderr|snap|golden|expected)|"
)
_NAMED_AS_TEST = Regex(r"(test_.+|.+[_.-](test|spec)|.+[a-z](Tests?|Spec))\.\w+|.+\.(bats|t|feature|robot)")
_CHECKS = Regex(r"(?i)assert|expect|should|verify")
_ADVICE = "ask a reviewer to read the edit and approve it; new tests in a new file need no approval"


def unread_edit(diff: Diff, change: FileChange, suite: Suite) -> Unexamined | None:
    """For a changed file of the suite's tests that none of its readers takes. Data is compared as data."""
    if change.old is None or change.new is None or in_data_folder(change.old):
        return None
    if change.old not in diff.base.paths or change.new not in diff.head.paths:  # A submodule.
        return None
    return _edit(diff, change.old, change.new) if _is_test_code(diff, change.old, suite) else None


def edits_outside_derived_suites(diff: Diff, role_of: RoleOf) -> Iterator[Unexamined]:
    """Without a plan, nobody has decided that the tests which TestGuard cannot detect do not count."""
    for old, new in diff.changes if PLAN_PATH not in diff.base.paths else ():
        if old is None or old not in diff.base.paths or language_of(old):
            continue
        if is_named_as_test(old) and role_of(old) in (Role.OTHER, Role.PRODUCT) and (edit := _edit(diff, old, new)):
            advice = f"ask a reviewer to approve the change, or commit a {PLAN_PATH} that says which tests count"
            yield edit._replace(advice=advice)


def is_named_as_test(path: str) -> bool:
    is_test = _is_code(path) and _NAMED_AS_TEST.fullmatch(name_of(path))
    return bool(is_test) and not is_sample(path) and not in_data_folder(path)


def _is_code(path: str) -> bool:
    return extension(path) in source_extensions() or bool(_CODE.fullmatch(extension(path)))


def _is_test_code(diff: Diff, path: str, suite: Suite) -> bool:
    if harness_for(suite.runner).conventions(suite, diff.base).is_test_file(path):
        return not _DATA.fullmatch(extension(path))  # An extension that is unknown here may be a language's.
    if not _is_code(path):
        return False
    # Beside the tests of a runner with one language, other code is mostly their input.
    runs_any_language = languages_of(suite.runner) == languages()
    return runs_any_language or bool(
        _NAMED_AS_TEST.fullmatch(name_of(path)) or _CHECKS.search(source_text(diff.base, path))
    )


def _edit(diff: Diff, old: str, new: str | None) -> Unexamined | None:
    says = f"{old} is test code in a language that TestGuard cannot compare"
    if new is None or new not in diff.head.paths:
        return Unexamined(f"{says}, and was deleted", old, advice=_ADVICE)
    if max(diff.base.size(old), diff.head.size(new)) > MAX_SOURCE_BYTES:
        return Unexamined(f"{says}, and was changed", new, advice=_ADVICE)
    before, after = _lines(source_of(diff.base, old)), _lines(source_of(diff.head, new))
    for was, now in zip_longest(before, after, fillvalue=(None, b"")):
        if was[1] != now[1]:
            return Unexamined(f"{says}, so this edit may have weakened a test", new, now[0], _ADVICE)
    return None


def _lines(source: bytes) -> list[tuple[int | None, bytes]]:
    """Line ends and empty lines mean nothing in any language. Indentation can."""
    return [(number, line.rstrip()) for number, line in enumerate(source.splitlines(), 1) if line.strip()]
