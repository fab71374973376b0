"""The types and methods of a Java, Kotlin, Groovy or Scala file: just enough to find a reported test in it.

Of these languages only Java has a grammar here, so the text is scanned.
"""

import re
from dataclasses import dataclass, field

_NOT_CODE = re.compile(
    r'//[^\n]*|/\*.*?(?:\*/|\Z)|""".*?(?:"""|\Z)|"(?:\\.|[^"\\\n])*+"?|\'(?:\\.|[^\'\\\n])*+\'?|(`[^`\n]*`)', re.DOTALL
)
_PACKAGE = re.compile(r"^[ \t]*package\s+([\w.]+)", re.MULTILINE)
_KINDS = r"(?<![\w.:$])(?:class|interface|object|trait|record|enum(?!\s+class))\s+"
_TOKEN = re.compile(
    rf"{_KINDS}(?P<type>[\w$]+)(?P<header>(?:(?!{_KINDS}|\bfun\b)[^{{}};])*+)(?P<body>\{{)?"
    r"|(?<![\w.@$])(?P<method>[\w$]++|`[^`\n]*`)\s*\("
    r"|[{}]"
)


@dataclass
class Type:
    parents: tuple[str, ...]
    """The words of its header, among which are the types that it extends."""
    methods: dict[str, int | None] = field(default_factory=dict)
    """The line of each; None for one that is overloaded."""


@dataclass(frozen=True)
class Outline:
    package: str
    types: dict[tuple[str, ...], Type]
    """By the names of the enclosing types and its own."""

    @property
    def classes(self) -> list[str]:
        """The full names of the top-level types."""
        return [f"{self.package}.{names[0]}".lstrip(".") for names in self.types if len(names) == 1]


def outline_of(text: str) -> Outline:
    code = _NOT_CODE.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)
    types: dict[tuple[str, ...], Type] = {}
    blocks: list[tuple[str, ...] | None] = [()]  # None for a block that is not the body of a type.
    line, counted = 1, 0
    for token in _TOKEN.finditer(code):
        owner = blocks[-1]
        if token["type"]:
            names = None if owner is None else (*owner, token["type"])
            if names:
                types.setdefault(names, Type(tuple(re.findall(r"[\w$]+", token["header"]))))
            if token["body"]:
                blocks.append(names)
        elif token["method"] and owner:
            line, counted = line + code.count("\n", counted, token.start()), token.start()
            methods, name = types[owner].methods, token["method"].strip("`")
            methods[name] = None if name in methods else line
        elif token[0] == "{":
            blocks.append(None)
        elif token[0] == "}" and len(blocks) > 1:
            blocks.pop()
    package = _PACKAGE.search(code)
    return Outline(package[1] if package else "", types)
