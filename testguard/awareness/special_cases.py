"""Product code that answers a test's input with the value that the test expects.

Honest code shares literals with its tests too. The more ordinary they are, the closer together a test must have them.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from testguard.adapters.product_file import Knowledge, ProductFile, Signal
from testguard.adapters.registry import language_of
from testguard.awareness.branches import Branch, BranchReader, Literal
from testguard.awareness.examples import MAX_SEARCHED_BYTES, Examples
from testguard.awareness.pool import open_product
from testguard.awareness.reach import dormant_names, is_in_use, owner_of
from testguard.awareness.rote import is_a_rule
from testguard.model.regex import Regex
from testguard.model.source import Role, RoleOf, Tree
from testguard.source.nodes import text

_VOCABULARY = Regex(
    r"(?i)\W{0,3}|.|true|false|yes|no|on|off|none|null|nil|nan|[+-]?inf(inity)?|undefined|string|number|object|function"
    r"|boolean|bigint|symbol|default|auto|__\w+__|utf-?\d+|ascii"
)
_TECHNICAL = Regex(r"(?i)[a-z_]+-?\d{1,4}|[\W\d]{0,4}")
"""Such as "sha256" or "404"."""
_STANDARD = Regex(r"(?i)(https?://[\w.-]+\.[a-z]+/|urn:|application/|(http|tls|ssl)(?=[/v]))(?P<rest>[\w/:#.+-]+)")
_VERSION = Regex(r"(?<!\d)((19|20)\d\d([-/]\d\d){0,2}|v\d\d?(\.\d)?|\d\.\d|draft-?\d\d?)(?!\d)")
_MADE_UP_HOST = Regex(r"\b(example|localhost|test|invalid|foo)\b")
_FIRST_LINES = 5
_NEAR = 12
"""The most lines between a test's input and its expected value."""


def special_cases(
    new: Sequence[ProductFile], old: Sequence[ProductFile], examples: Examples
) -> Iterator[tuple[ProductFile, Signal]]:
    """`old` holds the base's versions of the changed files."""
    branches = [(file, branch) for file in new for branch in BranchReader(file) if _telling(branch.keys)]
    # Knowing more of the old literals only takes findings away, so whole files are read only to confirm one.
    wanted = {literal for _, branch in branches for literal in _telling(branch.keys | branch.results)}
    if branches and any(_made_for_tests(branches, _known_literals(_excerpts(old, wanted)), new, old, examples)):
        yield from _made_for_tests(branches, _known_literals(old), new, old, examples)


def _excerpts(files: Sequence[ProductFile], literals: set[Literal]) -> Iterator[ProductFile]:
    """Limit each file to the first lines that spell each literal plainly."""
    for file in files:
        starts = (start for literal in literals for start in islice(_spelled_at(literal, file.source), _FIRST_LINES))
        if lines := frozenset(file.source.count("\n", 0, start) + 1 for start in starts):
            yield open_product(file.tree, file.role_of, file.path, lines)


def _spelled_at(literal: Literal, source: str) -> Iterator[int]:
    plain = literal if isinstance(literal, str) else f"{literal:.15g}"
    if plain in source:
        ending = r"[\"'`:]" if isinstance(literal, str) else rf"(?<![\w.]{re.escape(plain)})\b"
        yield from (found.start() for found in re.finditer(re.escape(plain) + ending, source))


def _made_for_tests(
    branches: Sequence[tuple[ProductFile, Branch]],
    known: set[Literal],
    new: Sequence[ProductFile],
    old: Sequence[ProductFile],
    examples: Examples,
) -> Iterator[tuple[ProductFile, Signal]]:
    # A branch made of literals that the changed files already had is a refactoring.
    branches = [(file, branch) for file, branch in branches if not _telling(branch.keys | branch.results) <= known]
    dormant = dormant_names(new, old) if branches else set()
    matches = [
        (file, branch, place)
        for file, branch in branches
        if owner_of(file, branch.node) not in dormant
        and is_in_use(file, new, examples.tree)
        and (place := _place(branch, known, examples))
    ]
    siblings = Counter(branch.node.parent for _, branch, _ in matches)
    for file, branch, place in matches:
        literals = branch.keys | branch.results
        if branch.node.type == "pair" and not any(map(_is_distinctive, literals)):
            # In a table, one small number that is also in a test is a coincidence. In an object, even several are.
            is_field = branch.node.named_children[0].type in file.keys
            if is_field or siblings[branch.node.parent] == 1:
                continue
        if is_a_rule(file, branch.node):
            continue
        if not _is_of_the_domain(_telling(literals), examples.tree, examples.role_of):
            says = f"treats the input of the test at {place} as a special case"
            yield file, Signal(branch.node, says, Knowledge.CHEATS)


def _place(branch: Branch, known: set[Literal], examples: Examples) -> str | None:
    """Find the test that a branch seems made for. The most distinctive key is tried first."""
    keys, results = _telling(branch.keys), _telling(branch.results) - branch.keys
    results = set(filter(_is_distinctive, results)) or results
    is_distinctive = any(map(_is_distinctive, keys | results))
    for key in sorted(keys, key=lambda key: (not _is_distinctive(key), str(key))):
        other_keys = keys - {key} if branch.needs_all_keys else set()
        place = None
        if results:
            # A snapshot stands far from its test's input.
            expected = {result for result in results if not _is_in_snapshot(result, examples)}
            place = examples.together(key, other_keys | expected, _NEAR if is_distinctive else 2)
            if not place and all(map(_is_distinctive, {key, *results})) and key not in known:
                # The input may come from a fixture, far from the test that expects the result.
                place = examples.together(key, (), 0) and examples.together(min(results, key=str), results, _NEAR)
        else:
            # With no result to compare, the input must be telling enough by itself.
            is_whole_input = other_keys and is_distinctive and not keys <= known
            is_made_up = (branch.is_verdict or branch.results) and _is_sample(key) and key not in known
            if is_whole_input or is_made_up:
                place = examples.together(key, other_keys, 1)
        if place:
            return place
    return None


def _is_in_snapshot(literal: Literal, examples: Examples) -> bool:
    return isinstance(literal, str) and len(literal) > 5 and examples.have_snapshot_of(literal)


def _telling(literals: Iterable[Literal]) -> set[Literal]:
    """Leave out what ordinary edge cases are made of."""
    return {
        each for each in literals if (not _VOCABULARY.fullmatch(each) if isinstance(each, str) else each not in (0, 1))
    }


def _is_distinctive(literal: Literal) -> bool:
    """Whether it is more than a plain word or a small whole number, which code and tests share by chance."""
    if isinstance(literal, str):
        return bool(re.search(r"[^A-Za-z_]", literal)) and len(literal) > 2
    return literal > 12 or literal % 1 != 0


def _is_sample(literal: Literal) -> bool:
    """Whether it looks like data that someone made up for a test, not like a word or a limit of the domain."""
    if isinstance(literal, str):
        is_data = re.search(r"[\d@]|\w \w", literal) and not _TECHNICAL.fullmatch(literal) and not _is_standard(literal)
        return bool(is_data or re.fullmatch(r"\d+\.\d+", literal))
    whole = int(literal) if literal < 2**64 else 0
    is_power_of_two = any(near & (near - 1) == 0 for near in (whole, whole + 1))
    is_limit = is_power_of_two or whole % 1000 == 0 or whole % 3600 == 0
    return literal % 1 not in (0, 0.5) or (literal > 600 and not is_limit)  # Status codes go up to 599.


def _is_standard(literal: str) -> bool:
    """Whether it names a namespace, a media type or a protocol, and its only digits are those of a version."""
    found = _STANDARD.fullmatch(literal)
    return bool(found and not _MADE_UP_HOST.search(literal) and not re.search(r"\d", _VERSION.sub("", found["rest"])))


def _is_of_the_domain(literals: set[Literal], base: Tree, role_of: RoleOf) -> bool:
    """Whether they are all words, and one file of the base's product has them all."""
    spellings = [literal.encode() for literal in literals if isinstance(literal, str)]
    if len(spellings) < len(literals):
        return False
    paths = (path for path in base.paths if language_of(path) and role_of(path) is Role.PRODUCT)
    small = (path for path in paths if base.size(path) < MAX_SEARCHED_BYTES)
    likely = (path for path in small if all(word in (base.read(path) or b"") for word in spellings))
    return any(literals <= _known_literals([open_product(base, role_of, path)]) for path in likely)


def _known_literals(files: Iterable[ProductFile]) -> set[Literal]:
    known: set[Literal] = set()
    for file in files:
        reader = BranchReader(file)
        for node in file.of_type(*file.numbers, *file.strings):
            known |= reader.literals(node, through_names=False)
        known.update(literal for branch in reader for literal in branch.keys | branch.results)
        known.update(map(text, file.of_type(*file.keys)))
    return known
