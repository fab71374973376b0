"""Whether a test file's skips are up to the machine alone, so that no build of the product can have a say."""

import re

from testguard.adapters.ecosystem import MachineSkips
from testguard.adapters.registry import language_of
from testguard.model.regex import Regex
from testguard.model.source import Tree, text_of

# Wider than any runner's words, since one skip that is not understood withdraws the excuse from the whole file.
_ANY_SKIP = Regex(r"(?i)\b(\w*skip\w*|runIf|xfail|todo|fails|failing|x(it|test|describe))\b(?=\s*[(.\n])")
_IMPORTED = Regex(r"""\(\s*["'](\w+)""")


def skips_by_machine(tree: Tree, path: str, own_names: set[str]) -> bool:
    """`own_names` holds what the project's files and folders are called."""
    language = language_of(path)
    if language is None or language.machine_skips is None:
        return False
    source, known = text_of(tree, path) or "", language.machine_skips
    unconditional = {found.end() for found in re.finditer(known.always, source)}
    by_machine = re.compile(rf"\(\s*(?:{known.condition})[^&|\n]*?[,)]")

    def is_independent(skip: re.Match[str]) -> bool:
        if skip[0] == known.unless_installed:
            module = _IMPORTED.match(source, skip.end())
            return module is not None and module[1] not in own_names
        condition = by_machine.match(source, skip.end())
        # A second operand could ask the product.
        is_simple = condition and not re.search(r"\b(or|and)\b", condition[0])
        return skip.end() in unconditional or bool(is_simple)

    skips = _skips_in(source, known)
    return bool(skips) and all(map(is_independent, skips))


def may_skip(tree: Tree, path: str) -> bool:
    language = language_of(path)
    return bool(language and language.machine_skips and _skips_in(text_of(tree, path) or "", language.machine_skips))


def _skips_in(source: str, known: MachineSkips) -> list[re.Match[str]]:
    return list(re.finditer(known.any_kind, source) if known.any_kind else _ANY_SKIP.finditer(source))
