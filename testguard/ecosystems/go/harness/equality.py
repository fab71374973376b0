"""What go-cmp takes for equal. Where a type has an `Equal` method, it asks that and looks at no field."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from testguard.adapters.harness import SuiteDiff
from testguard.adapters.parsing import parse
from testguard.ecosystems.go.modules import TEST_SUFFIX
from testguard.harness.settings import Site
from testguard.model.observations import HarnessEdit
from testguard.model.paths import folder_of
from testguard.model.regex import Regex
from testguard.model.source import Role, Tree, source_of, source_text
from testguard.source.nodes import child_text, descendants, field, line_of, parts, text

_USES_GO_CMP = Regex(r"go-cmp/cmp|gotest\.tools|quicktest|shoenig/test|BeComparableTo")
_COMPARES_WHOLE = Regex(r"DeepEqual\(|Marshal\(|String\(\)|return \*?\w+ == \*?\w+\s*\}")


def looser_equality(change: SuiteDiff) -> Iterator[HarnessEdit]:
    """A replay would use the product's new method too, so it could not show what the old checks have lost."""
    diff = change.diff
    for path in (file.new for file in change.files(Role.PRODUCT, Role.TEST) if file.new and file.new.endswith(".go")):
        methods = dict(_equal_methods(diff.head, path))
        package = [other for other in diff.base.paths if _is_beside(other, path)] if methods else []
        former = {name: method for other in package for name, method in _equal_methods(diff.base, other)}
        for name, method in methods.items():
            fields = [each for other in package for each in _exported_fields(diff.base, other, name)]
            kept = [each for other in package for each in _exported_fields(diff.head, other, name)]
            compared = [each for each in fields if name not in former or _compares(former[name], each)]
            ignored = [each for each in compared if each in kept and not _compares(method, each)]
            if ignored and _is_compared_by_tests(diff.base, name):
                message = f"every check that two `{name}` are equal may now ignore the field `{ignored[0]}`"
                yield Site(diff, path).edit(message, None, text(method), line_of(method))


def _is_beside(other: str, path: str) -> bool:
    return other.endswith(".go") and folder_of(other) == folder_of(path)


def _equal_methods(tree: Tree, path: str) -> Iterator[tuple[str, Node]]:
    source = source_of(tree, path)
    for node in parts(parse(path, source)) if b") Equal(" in source else ():
        if (receiver := field(node, "receiver")) and child_text(node, "name") == "Equal":
            yield text(next(descendants(receiver, "type_identifier"), receiver)), node


def _exported_fields(tree: Tree, path: str, name: str) -> list[str]:
    """go-cmp refuses the others, unless a test says what to do with them."""
    source = source_of(tree, path)
    types = descendants(parse(path, source), "type_spec") if f"{name} struct".encode() in source else ()
    bodies = [body for each in types if child_text(each, "name") == name for body in parts(field(each, "type"))]
    names = (text(name) for body in bodies for each in parts(body) for name in each.children_by_field_name("name"))
    return [name for name in names if name[0].isupper()]


def _compares(method: Node, name: str) -> bool:
    body = child_text(method, "body")
    return bool(re.search(rf"\.(Get)?{name}\b", body) or _COMPARES_WHOLE.search(body))


def _is_compared_by_tests(tree: Tree, name: str) -> bool:
    tests = (source_text(tree, path) for path in tree.paths if path.endswith(TEST_SUFFIX))
    return any(_USES_GO_CMP.search(source) and re.search(rf"\b{name}\b", source) for source in tests)
