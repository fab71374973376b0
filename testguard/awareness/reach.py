"""Which new code the base's tests can reach. What they cannot is a new feature, and no way of passing them."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from testguard.adapters.product_file import ProductFile, callee_of
from testguard.adapters.registry import module_path
from testguard.awareness.pool import signs_of
from testguard.model.source import Tree
from testguard.source.nodes import child_text, text


def is_in_use(file: ProductFile, new: Sequence[ProductFile], base: Tree) -> bool:
    """The base's tests reach a new file only if another changed one names it."""
    if signs_of(file.path).loads_folders:
        return True
    names = re.findall(r"\w+", "/".join(module_path(file.path)))[-1:]
    is_new = file.path not in base.paths and len(file.lines or ()) >= file.source.count("\n")
    return not is_new or any(name in other.source for other in new if other is not file for name in names)


def is_called(name: str, new: Sequence[ProductFile], old: Sequence[ProductFile]) -> bool:
    """Whether added code that the base's tests can reach calls something."""
    calls = ((file, call) for file in new for call in file.of_type(*file.calls))
    callers = {owner_of(file, call) for file, call in calls if callee_of(call).rpartition(".")[2] == name}
    return bool(callers) and not callers <= dormant_names(new, old)


def dormant_names(new: Sequence[ProductFile], old: Sequence[ProductFile]) -> set[str]:
    """New definitions that no old code comes to use."""
    existing = {word for file in old for word in re.findall(r"\w+", file.source)}
    uses: dict[str, set[str]] = {}
    for file in new:
        for name in file.of_type(*file.names):
            outer = file.nodes_above(name)
            if not any(node.type in file.imports for node in outer):
                uses.setdefault(_owner_among(file, outer), set()).add(text(name))
    # Code at the top level, an assignment to a member and a special method all run without being named.
    live = [name for name in uses if name in existing or not name.isidentifier() or name.startswith("__")]
    for owner in live:
        live += sorted(uses[owner].intersection(uses).difference(live))
    return uses.keys() - live


def owner_of(file: ProductFile, node: Node) -> str:
    """The name of the outermost function or variable that a node is part of. It is empty if there is none."""
    return _owner_among(file, file.nodes_above(node))


def _owner_among(file: ProductFile, outer: Sequence[Node]) -> str:
    for holder in outer:
        if holder.type in file.functions or holder.type in file.bindings:
            return child_text(holder, file.bindings[holder.type][0] if holder.type in file.bindings else "name")
    return ""
