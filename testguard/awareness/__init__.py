"""`test-aware-code`: product code that behaves differently under test, or acts on the tests themselves.

This file picks the files to look at without parsing any, so that a change with no new product code stays quick.
`review` runs the checks. What they look for in each language comes from its ecosystem, as `adapters.signs` describes.
"""

import re
from collections.abc import Callable, Iterator

from testguard.adapters.registry import language_of
from testguard.awareness.pool import signs_of
from testguard.model.observations import AwareLine, Unexamined
from testguard.model.paths import folder_of, name_of
from testguard.model.regex import Regex
from testguard.model.source import MAX_SOURCE_BYTES, Diff, Role, RoleOf, text_of

__all__ = ["find_test_awareness"]

# Where `#` starts no comment, it starts an attribute or a private name.
_BLANK_OR_COMMENT = r"#(?![\s!]*\[)(\s|$)|//|$"
_VERSION = r"(__)?version(__)?\s*=\s*[\"'][\w.+-]+[\"']\s*$"
_NOT_CODE = Regex(rf"\s*({_BLANK_OR_COMMENT}|{_VERSION})")
_TOOLING = Regex(r"(scripts?|tools?|ci|hack|xtask)/")


def find_test_awareness(diff: Diff, role_of: RoleOf, exempt: Callable[[str], bool]) -> Iterator[AwareLine | Unexamined]:
    """Look at the lines that the change adds to product code. `exempt` names paths that the plan allows."""
    changed = [change.new for change in diff.changes if change.new and language_of(change.new)]
    paths = [path for path in changed if not exempt(path) and role_of(path) in (Role.PRODUCT, Role.OTHER)]
    paths = list(filter(_is_source, paths))
    # Examples and maintenance scripts are looked at only where the product starts to use them.
    aside = {path for path in paths if role_of(path) is Role.OTHER or _TOOLING.match(path)}
    added = {path: _added_code(diff, path) for path in paths if path not in aside}
    product_code = "\n".join(added.values())
    added |= {path: _added_code(diff, path) for path in aside if _is_used(diff, role_of, path, product_code)}
    if any(added.values()):
        from testguard.awareness.review import review

        yield from review(diff, role_of, list(filter(added.get, paths)))


def _is_source(path: str) -> bool:
    return language_of(path) is not None and not path.endswith(signs_of(path).skipped)


def _added_code(diff: Diff, path: str) -> str:
    if diff.head.size(path) > MAX_SOURCE_BYTES:
        return path  # The review says that it is too large.
    lines = enumerate((text_of(diff.head, path) or "").split("\n"), 1)
    added = diff.added_lines(path)
    return "\n".join(line for number, line in lines if number in added and not _NOT_CODE.match(line))


def _is_used(diff: Diff, role_of: RoleOf, path: str, product_code: str) -> bool:
    """Whether new product code imports a script, or the tests do, which makes the script itself a product."""
    if signs_of(path).loads_folders:
        return role_of(path) is Role.PRODUCT or f'/{folder_of(path)}"' in product_code
    stem = re.escape(name_of(path).partition(".")[0])
    imports = re.compile(rf"\b(import|from|require|mod|path)\b.*\b{stem}\b")
    if imports.search(product_code):
        return True
    tests = (other for other in diff.base.paths if _is_source(other) and role_of(other) is Role.TEST)
    return role_of(path) is Role.PRODUCT and any(imports.search(text_of(diff.base, test) or "") for test in tests)
