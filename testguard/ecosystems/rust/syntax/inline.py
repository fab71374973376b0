"""The tests that live in product files: their text, and how to put the base's into the candidate's file."""

from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from testguard.ecosystems.rust.syntax.attributes import Item, items
from testguard.ecosystems.rust.syntax.doctests import Documentation, documentation, examples
from testguard.model.regex import Regex
from testguard.source.nodes import text

MAY_HAVE_TESTS = Regex(rb"#\[[^\]]*test|```|~~~")
_Edit = tuple[int, int, str]


def texts(root: Node) -> list[bytes]:
    found = [each.text for each in _test_items(root)]
    for documented in documentation(root):
        found += (f"{documented.names} {sorted(each.flags)} {each.lines}" for each in examples(documented.comments))
    if found:  # A change to one of these can change every test of the file.
        found += (text(node) for node in root.children if node.type in ("macro_definition", "inner_attribute_item"))
    return [each.encode(errors="replace") for each in found]


def _test_items(container: Node | None) -> Iterator[Item]:
    for each in items(container):
        if _is_test_code(each) or each.holds_tests:
            yield each
        else:
            yield from _test_items(each.module_body)


def _is_test_code(each: Item) -> bool:
    is_generator = each.node.type == "macro_invocation" and "test" in text(each.node)
    return is_generator or each.is_test_only or (each.node.type == "mod_item" and each.name in ("test", "tests"))


def splice(base: Node, head: Node, source: bytes) -> bytes:
    edits = [*_item_edits(base, head, len(source)), *_doc_edits(base, head)]
    pieces: list[bytes] = []
    done = 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        if start >= done:
            pieces += source[done:start], replacement.encode(errors="replace")
            done = end
    return b"".join((*pieces, source[done:]))


def _item_edits(base: Node | None, head: Node, end: int) -> Iterator[_Edit]:
    """Replace the candidate's tests by the base's. A helper that only the candidate has may be needed to build."""
    old = [each for each in items(base) if _is_test_code(each)]
    ours = [each for each in items(head) if not _is_test_code(each)]
    # A helper that the candidate has made part of the product must not be defined twice.
    promoted = {_identity(each) for each in ours if not each.attributes}
    replaced = set(map(_identity, old))
    modules = {each.name: each.module_body for each in items(base) if each.node.type == "mod_item"}
    for each in filter(_is_test_code, items(head)):
        if each.is_test or each.holds_tests or _identity(each) in replaced or each.node.type == "macro_invocation":
            # In place where possible, because some suites test the layout of the source with `cargo fmt --check`.
            twin = next((at for at, other in enumerate(old) if _identity(other) == _identity(each)), None)
            yield each.first.start_byte, _end(each), "" if twin is None else _whole(old.pop(twin))
    for each in ours:
        if body := each.module_body:
            yield from _item_edits(modules.get(each.name), body, body.end_byte - 1)
    if restored := [each for each in old if _identity(each) not in promoted]:
        yield end, end, "".join(f"\n{_whole(each)}\n" for each in restored)


def _whole(each: Item) -> str:
    return each.text + ";" * (_end(each) > each.node.end_byte)


def _identity(each: Item) -> tuple[str, str]:
    return each.node.type, each.name or text(each.node).partition("{" if each.node.type == "impl_item" else ";")[0]


def _end(each: Item) -> int:
    """A macro's call may be followed by a semicolon that is not part of it."""
    following = each.node.next_sibling
    return following.end_byte if following and text(following) == ";" else each.node.end_byte


def _doc_edits(base: Node, head: Node) -> Iterator[_Edit]:
    """Put back the base's doc comment wherever either side has an example in it."""
    old = dict(_numbered(base))
    for key, new in _numbered(head):
        comments = old[key].comments if key in old else ()
        is_same = list(map(text, comments)) == list(map(text, new.comments))
        if not is_same and (any(examples(comments)) or any(examples(new.comments))):
            start = new.before.start_byte if new.before else new.comments[0].start_byte if new.comments else None
            if start is not None or not new.names:
                yield start or 0, start or 0, "".join(text(each).rstrip("\n") + "\n" for each in comments)
                yield from ((each.start_byte, each.end_byte, "") for each in new.comments)


def _numbered(root: Node) -> Iterator[tuple[object, Documentation]]:
    """Namesakes, such as two `impl` blocks of one type, are paired by their order."""
    seen: Counter[object] = Counter()
    for documented in documentation(root):
        key = documented.names, documented.before is None
        seen[key] += 1
        yield (key, seen[key]), documented
