"""What `assert_eq!` means for the product's own types."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from testguard.adapters.harness import SuiteDiff
from testguard.adapters.parsing import syntax_of
from testguard.harness.settings import Site
from testguard.model.observations import HarnessEdit
from testguard.model.source import Role
from testguard.source.config_files import read_text
from testguard.source.nodes import child_text, descendants, line_of, text


def looser_equality(change: SuiteDiff) -> Iterator[HarnessEdit]:
    """A derived `PartialEq` compares every field. One written in its place may not, and replay would use that too."""
    diff = change.diff
    for file in change.files(Role.PRODUCT):
        if not (file.old and file.new and file.new.endswith(".rs")):
            continue
        if b"PartialEq for" not in (diff.head.read(file.new) or b""):
            continue
        derived = re.findall(
            r"derive\([^)]*\bPartialEq\b[^{;]*?\b(?:struct|enum) (\w+)", read_text(diff.base, file.old)
        )
        root = syntax_of(diff.head, file.new)
        types = {child_text(each, "name"): each for each in descendants(root, "struct_item", "enum_item")}
        for block in descendants(root, "impl_item"):
            name = child_text(block, "type").partition("<")[0]
            is_replacement = child_text(block, "trait").endswith("PartialEq") and name in derived and name in types
            if is_replacement and (ignored := next(_ignored_parts(types[name], text(block)), None)):
                message = f"every check that two `{name}` are equal may now ignore {ignored}"
                yield Site(diff, file.new).edit(message, None, text(block), line_of(block))


def _ignored_parts(definition: Node, equality: str) -> Iterator[str]:
    for field in descendants(definition, "field_declaration"):
        if not re.search(rf"\b{child_text(field, 'name')}\b", equality):
            yield f"the field `{child_text(field, 'name')}`"
    for positional in descendants(definition, "ordered_field_declaration_list"):
        owner = child_text(positional.parent or definition, "name")
        count = len(positional.children_by_field_name("type"))
        # Values without names are reached by a pattern that leaves none out, or each as `self.N`.
        patterns = re.findall(rf"\b{owner}\s*\(([^()]*)\)", equality)
        is_unpacked = bool(patterns) and not any(re.search(r"\b_\b|\.\.", pattern) for pattern in patterns)
        if not is_unpacked and not all(f"self.{position}" in equality for position in range(count)):
            yield f"what `{owner}` holds"
