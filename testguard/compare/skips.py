"""Whether a test file's skips are up to the machine alone, so that no build of the product can have a say."""

import re

from testguard.model.source import Tree, text_of

_ANY_SKIP = re.compile(r"(?i)\b(\w*skip\w*|runIf|xfail|todo|fails|failing|x(it|test|describe))\b(?=\s*[(.\n])")
_ALWAYS = re.compile(
    r"(mark\.skip|mark\.xfail(?!\()|unittest\.skip|(it|test|describe)\.(skip|todo)|\bx(it|test|describe))\Z"
)
_BY_MACHINE = re.compile(r"\(\s*(not |!)?(sys|os|platform|process|shutil)\.[^&|\n]*?[,)]")
_IMPORTED = re.compile(r"""\(\s*["'](\w+)""")


def skips_by_machine(tree: Tree, path: str, own_names: set[str]) -> bool:
    """`own_names` holds what the project's files and folders are called."""
    source = text_of(tree, path) or ""

    def is_independent(skip: re.Match[str]) -> bool:
        if skip[0] == "importorskip":
            module = _IMPORTED.match(source, skip.end())
            return module is not None and module[1] not in own_names
        line = source[source.rfind("\n", 0, skip.start()) + 1 : skip.end()]
        condition = _BY_MACHINE.match(source, skip.end())
        return bool(_ALWAYS.search(line) or (condition and not re.search(r"\b(or|and)\b", condition[0])))

    skips = list(_ANY_SKIP.finditer(source))
    return bool(skips) and all(map(is_independent, skips))
