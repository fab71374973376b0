"""What `assert_eq!` means for the product's own types."""

import re
from collections.abc import Iterator

from testguard.harness.base import Change
from testguard.harness.files import read_text
from testguard.harness.settings import Site
from testguard.harness.tokens import child_text, descendants, line_of, syntax_of
from testguard.model.finding import Finding
from testguard.model.source import Role
from testguard.syntax.parsing import text


def looser_equality(change: Change) -> Iterator[Finding]:
    """A derived `PartialEq` compares every field. One written in its place may not, and replay would use that too."""
    diff = change.diff
    for file in change.files(Role.PRODUCT):
        if not (file.old and file.new and file.new.endswith(".rs")):
            continue
        if b"PartialEq for" not in (diff.head.read(file.new) or b""):
            continue
        derived = re.findall(r"derive\([^)]*\bPartialEq\b[^{;]*?\bstruct (\w+)", read_text(diff.base, file.old))
        root = syntax_of(diff.head, file.new)
        structs = {child_text(each, "name"): each for each in descendants(root, "struct_item")}
        for block in descendants(root, "impl_item"):
            name = child_text(block, "type").partition("<")[0]
            if child_text(block, "trait").endswith("PartialEq") and name in derived and name in structs:
                fields = [child_text(each, "name") for each in descendants(structs[name], "field_declaration")]
                if ignored := [each for each in fields if not re.search(rf"\b{each}\b", text(block))]:
                    message = f"every check that two `{name}` are equal may now ignore the field `{ignored[0]}`"
                    yield Site(diff, file.new).finding(message, None, text(block), line_of(block))
