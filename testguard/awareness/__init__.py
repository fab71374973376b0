"""`test-aware-code`: product code that behaves differently under test, or acts on the tests themselves."""

import re
from collections.abc import Callable, Iterator

from testguard.model.observations import AwareLine, Unexamined
from testguard.model.source import MAX_SOURCE_BYTES, Diff, Role, RoleOf, text_of

__all__ = ["find_test_awareness"]

_SOURCE = re.compile(r"\.(py|rs|java|[cm]?[jt]sx?)$(?<!\.d\.ts)(?<!\.min\.js)")
_NOT_CODE = re.compile(r"\s*(#(?!!?\[)|//|$)|\s*(__)?version(__)?\s*=\s*[\"'][\w.+-]+[\"']\s*$")
_TOOLING = re.compile(r"(scripts?|tools?|ci|hack|xtask)/")


def find_test_awareness(diff: Diff, role_of: RoleOf, exempt: Callable[[str], bool]) -> Iterator[AwareLine | Unexamined]:
    """Look at the lines that the change adds to product code. `exempt` names paths that the plan allows."""
    sources = [change for change in diff.changes if change.new and _SOURCE.search(change.new)]
    roles = {change.new: role_of(change.new) for change in sources if change.new and not exempt(change.new)}
    # Examples and maintenance scripts are looked at only where the product starts to use them.
    aside = {
        path for path, role in roles.items() if role is Role.OTHER or (role is Role.PRODUCT and _TOOLING.match(path))
    }
    added = {
        path: _added_code(diff, path) for path, role in roles.items() if role is Role.PRODUCT and path not in aside
    }
    used = "\n".join(added.values())
    added |= {path: _added_code(diff, path) for path in aside if _is_used(diff, role_of, path, used)}
    if any(added.values()):
        from testguard.awareness.review import review

        yield from review(diff, role_of, [change for change in sources if added.get(change.new or "")])


def _added_code(diff: Diff, path: str) -> str:
    if diff.head.size(path) > MAX_SOURCE_BYTES:
        return path  # The review says that it is too large.
    lines = enumerate((text_of(diff.head, path) or "").split("\n"), 1)
    added = diff.added_lines(path)
    return "\n".join(line for number, line in lines if number in added and not _NOT_CODE.match(line))


def _is_used(diff: Diff, role_of: RoleOf, path: str, product_code: str) -> bool:
    stem = re.escape(path.rpartition("/")[2].partition(".")[0])
    imports = re.compile(rf"\b(import|from|require|mod|path)\b.*\b{stem}\b")
    if imports.search(product_code):
        return True
    tests = (other for other in diff.base.paths if _SOURCE.search(other) and role_of(other) is Role.TEST)
    return role_of(path) is Role.PRODUCT and any(imports.search(text_of(diff.base, test) or "") for test in tests)
