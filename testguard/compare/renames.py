"""Which modules and symbols of the product a change renames, so that tests may follow without being accused."""

import operator
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import field
from functools import lru_cache
from itertools import takewhile

from tree_sitter import Node

from testguard.adapters.parsing import identifiers, parse
from testguard.adapters.registry import language_of, module_path
from testguard.model.regex import Regex
from testguard.model.source import Diff, Role, RoleOf, source_of
from testguard.model.structs import struct
from testguard.source.nodes import child_text, descendants, parts, text

_WORD = Regex(r"\w+")
_TOKEN = Regex(r"\w+|\S")
_REFERENCE = Regex(r"_\w+|\w+(\.\w+)+")
_DECLARATION = Regex(
    r"(definition|declaration|declarator|_item|signature|parameters?|pattern(_list)?|assignment(_expression)?|variant|pair|_spec|method_elem)$"
    r"|^(enum_(constant|body)|export_specifier|aliased_import|use_as_clause|object|token_tree|class|keyword_argument)$"
)


@lru_cache(maxsize=8192)
def words(source: str) -> frozenset[str]:
    return frozenset(_WORD.findall(source))


def only_gains_tokens(before: str, after: str, *, least: int = 0) -> bool:
    """Say whether a text of at least so many tokens still has them all, in their order."""
    tokens, rest = _TOKEN.findall(before), iter(_TOKEN.findall(after))
    return len(tokens) >= least and all(token in rest for token in tokens)


@struct(frozen=True)
class Renames:
    paths: Mapping[str, str] = field(default_factory=dict)
    names: Mapping[str, str] = field(default_factory=dict)
    arrivals: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each identifier, the changed product files that now have it. A moved symbol is in one of them."""
    fresh: frozenset[str] = frozenset()
    retired: frozenset[str] = frozenset()
    """The names that a file of the product starts to declare, and those that one stops declaring."""

    reshaped: Mapping[str, tuple[Sequence[str], Sequence[str]]] = field(default_factory=dict)
    """The functions and methods that take or return something else now, with their parameters before and after."""

    def __bool__(self) -> bool:
        return bool(self.paths or self.arrivals)

    def reference(self, literal: str) -> str:
        """Rename inside a string that names code, such as the target of a patch."""
        if not self or not _REFERENCE.fullmatch(literal):
            return literal
        return ".".join(self.names.get(part, part) for part in self._modules(literal).split("."))

    def apply(self, path: str, source: bytes, keep: Collection[str]) -> bytes:
        """Rewrite a test file so that it follows. Words in `keep` evidently mean something else there."""
        result, end = [], 0
        for node in (node for node in descendants(parse(path, source)) if not node.named_child_count):
            word = text(node)
            renamed = self.names.get(word, word) if node.type.endswith("identifier") else self.reference(word)
            if renamed != word and word not in keep:
                result += [source[end : node.start_byte], renamed.encode()]
                end = node.end_byte
        # Latin-1 gives every byte back as it was, whatever the file's encoding.
        return self._modules(b"".join([*result, source[end:]]).decode("latin-1")).encode("latin-1")

    def _modules(self, source: str) -> str:
        """Rewrite the paths of moved modules, from the last folder that both places share, with any separator."""
        for old, new in self.paths.items():
            before, after = module_path(old), module_path(new)
            if before[-1] not in source:
                continue
            shared = len(list(takewhile(bool, map(operator.eq, before[:-1], after[:-1]))))
            for separator in (".", "/", "::"):
                spelling, replacement = (separator.join(each[max(shared - 1, 0) :]) for each in (before, after))
                source = re.sub(rf"\b{re.escape(spelling)}\b", replacement.replace("\\", r"\\"), source)
        return source


def find_renames(diff: Diff, role_of: RoleOf) -> Renames:
    """A rename is an identifier that leaves the file that declared it, and a new one that stands wherever it stood."""
    paths: dict[str, str] = {}
    names: dict[str, str] = {}
    arrivals: dict[str, list[str]] = defaultdict(list)
    fresh: set[str] = set()
    retired: set[str] = set()
    reshaped: dict[str, tuple[Sequence[str], Sequence[str]]] = {}
    for change in diff.changes:
        if not all(language_of(path) and role_of(path) is Role.PRODUCT for path in change.paths):
            continue
        old, new = (
            source_of(tree, path) if path else b"" for tree, path in ((diff.base, change.old), (diff.head, change.new))
        )
        old_nodes, new_nodes = _identifiers(change.old, old), _identifiers(change.new, new)
        gone, come = old_nodes.keys() - new_nodes.keys(), new_nodes.keys() - old_nodes.keys()
        retired |= {name for name in gone if any(map(_declares, old_nodes[name]))}
        fresh |= {name for name in come if any(map(_declares, new_nodes[name]))}
        retired |= set(module_path(change.old)) if change.old and change.old != change.new else set()
        if change.new:
            for name in new_nodes:
                arrivals[name].append(change.new)
        if change.old and change.new:
            reshaped |= _reshaped(old_nodes, new_nodes)
            names |= _replacements(old.decode(errors="replace"), gone, new.decode(errors="replace"), come)
            if change.old != change.new:
                paths[change.old] = change.new
    # To use another error type or library function is a change of behaviour, though it looks like a rename.
    names = {old: new for old, new in names.items() if old in retired}
    return Renames(paths, names, dict(arrivals), frozenset(fresh), frozenset(retired), reshaped)


@lru_cache(maxsize=256)  # Each suite of a monorepo asks.
def _identifiers(path: str | None, source: bytes) -> dict[str, list[Node]]:
    found = defaultdict(list)
    for node in identifiers(path, source) if path else ():
        found[text(node)].append(node)
    return found


def _declares(name: Node) -> bool:
    holder = name.parent or name
    if holder.type in ("attribute", "member_expression") and name == holder.named_children[-1]:
        name, holder = holder, holder.parent or holder  # Such as `self.total = 0`.
    is_used = any(holder.child_by_field_name(part) == name for part in ("type", "return_type", "value", "right"))
    return bool(_DECLARATION.search(holder.type)) and not is_used


def _reshaped(
    old: Mapping[str, Sequence[Node]], new: Mapping[str, Sequence[Node]]
) -> dict[str, tuple[Sequence[str], Sequence[str]]]:
    versions = ((name, _signatures(old[name]), _signatures(new[name])) for name in old.keys() & new.keys())
    return {
        name: (before[min(gone)], after[min(come)])
        for name, before, after in versions
        if (gone := before.keys() - after.keys()) and (come := after.keys() - before.keys())
    }


def _signatures(namesakes: Sequence[Node]) -> dict[str, list[str]]:
    """For each function that is declared by one of these names, map the spelling of its types to its parameters."""
    found = {}
    for name in namesakes:
        holder = name.parent or name
        if (parameters := holder.child_by_field_name("parameters")) and holder.child_by_field_name("name") == name:
            declared = [
                (text(one), child_text(each, "type"))
                for each in parts(parameters)
                for one in each.children_by_field_name("name") or [each]
                if one.is_named
            ]
            spelling = " ".join([*(kind for _, kind in declared), child_text(holder, "result")])
            found[spelling] = [parameter for parameter, _ in declared]
    return found


def _replacements(old: str, gone: set[str], new: str, come: set[str]) -> dict[str, str]:
    """Pair names by whole lines first, and then the rest by their nearest neighbours."""
    pairs: dict[str, str] = {}
    for reach in (1000, 1) if gone and come else ():
        before = _places(old, gone - pairs.keys(), reach)
        after = _places(new, come - set(pairs.values()), reach)
        votes = Counter(
            pair
            for place, names in before.items()
            if len(names) == len(after.get(place, ()))
            for pair in zip(names, after[place], strict=True)
        )
        taken = set(pairs.values())
        for (source, target), _ in votes.most_common():
            if source not in pairs and target not in taken:
                pairs[source] = target
                taken.add(target)
    return pairs


def _places(source: str, names: set[str], reach: int) -> dict[tuple[str, str], list[str]]:
    """Group the names by the tokens to their left and right, in which all of these names look alike."""
    places = defaultdict(list)
    for line in source.splitlines():
        tokens = _TOKEN.findall(line[:1000])
        masked = ["?" if token in names else token for token in tokens]
        for at, token in enumerate(tokens):
            if token in names:
                left, right = masked[max(at - reach, 0) : at], masked[at + 1 : at + 1 + reach]
                places[" ".join(left), " ".join(right)].append(token)
    return places
