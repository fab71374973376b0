"""What each name stands for: a variable, a declaration of some package of the repository, or a library's."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Self

from tree_sitter import Node

from testguard.ecosystems.go.syntax import library
from testguard.ecosystems.go.syntax.constraints import Constraint, constraints_of
from testguard.ecosystems.go.syntax.packages import Declared, File, Packages, specifications
from testguard.ecosystems.go.syntax.scopes import local_names
from testguard.source.braces.lowering import CLike
from testguard.source.braces.notation import call, every, op
from testguard.source.braces.typed import Typed
from testguard.source.nodes import child_text, field, parts, text
from testguard.source.shape import Attr, Expr, External, Name, Source

_ASSIGNED = r"\b{name}\b(?=[\w, \t]*(?:[-+*/|&]?=[^=]|\+\+|--))|(?<=&){name}\b"


class Names(CLike, Typed):
    def __init__(self, file: File, packages: Packages, lowering_of: Callable[[str], Self]) -> None:
        super().__init__(file.path)
        self.file, self.packages, self._lowering_of = file, packages, lowering_of
        self._locals = cache(lambda position: local_names(self._declarations[position]))
        self._in_package, self.is_reassigned = cache(self._find_in_package), cache(self._is_reassigned)

    def beside(self, declared: Declared) -> Self:
        """Return the lowering of the file that has a declaration."""
        return self._lowering_of(declared.file.path)

    @cached_property
    def constraints(self) -> list[Constraint]:
        return constraints_of(self.file)

    # Local names

    @cached_property
    def _declarations(self) -> list[Node]:
        return list(specifications(self.file.root))

    @cached_property
    def _starts(self) -> list[int]:
        return [node.start_byte for node in self._declarations]

    def local(self, name: Node | None) -> Node | None:
        """Return the name that declares a local one."""
        if name is None or not name.type.endswith("identifier") or not self._starts:
            return None
        return self._locals(bisect_right(self._starts, name.start_byte) - 1).get(name.start_byte)

    def variable(self, name: Node) -> Name:
        """A parameter keeps its name, by which a change of the product's signature is told."""
        declared = self.local(name) or name
        is_parameter = declared.parent is not None and declared.parent.type.endswith("parameter_declaration")
        return Name(text(declared) if is_parameter else f"{text(declared)}@{declared.start_byte}")

    # Packages

    @cached_property
    def imports(self) -> dict[str, str]:
        """The path for each name. One that is imported with a dot is under the dot and its path."""
        named = ((name or self._package_name(path), path) for name, path in self.file.imports if name != "_")
        return {name + path if name == "." else name: path for name, path in named}

    def _package_name(self, path: str) -> str:
        if folder := self.packages.imported(path, self.file.folder):
            return self.packages.name(folder)
        last = re.sub(r"[./]v\d+$", "", path).rpartition("/")[2]
        is_used = re.search(rb"\b%b\." % re.escape(last.encode()), self.file.source)
        if not is_used and re.search(rb"(?<![\w/.])v\d+\.[A-Z]", self.file.source) and re.search(r"/v\d+$", path):
            return path.rpartition("/")[2]  # The last part is the package's name, and no major version.
        return re.sub(r"^go-|[-.]go$", "", last).replace("-", "")

    @cached_property
    def _dotted(self) -> list[str]:
        return [path for name, path in self.imports.items() if name.startswith(".")]

    def imported_member(self, node: Node) -> tuple[str, str] | None:
        """Take `package.Name` apart, into the import path and the name."""
        if node.type not in ("selector_expression", "qualified_type"):
            return None
        owner, *_, member = parts(node)
        is_package = owner.type.endswith("identifier") and text(owner) in self.imports and not self.local(owner)
        return (self.imports[text(owner)], text(member)) if is_package else None

    def declarations(self, node: Node | None) -> Sequence[Declared]:
        """Find what a name of the top level stands for, in this package or in another of the repository."""
        if node is None:
            return ()
        if member := self.imported_member(node):
            return self._exported(*member)
        is_name = node.type in ("identifier", "type_identifier") and not self.local(node)
        return self._in_package(text(node)) if is_name else ()

    def _find_in_package(self, name: str) -> Sequence[Declared]:
        if name in self.file.names:
            return [Declared(self.file, self.file.names[name])]
        found = self.packages.declarations(self.file.folder, name)
        own = [each for each in found if each.file.package == self.file.package]
        return own or [each for path in self._dotted if name[:1].isupper() for each in self._exported(path, name)]

    def _exported(self, path: str, name: str) -> Sequence[Declared]:
        """What a package's own test files export is there only for the tests in that folder."""
        folder = self.packages.imported(path, self.file.folder)
        found = self.packages.declarations(folder, name) if folder else ()
        is_near = folder == self.file.folder
        return [each for each in found if not each.file.is_test or (is_near and each.file.package != self.file.package)]

    def library_name(self, node: Node | None) -> str:
        """Name a member of a library as `Dialect` does. For anything else, this is empty."""
        if node is None or self.local(node) or self.declarations(node):
            return ""
        if member := self.imported_member(node):
            return f"{library.package(member[0])}.{member[1]}"
        if node.type not in ("identifier", "type_identifier"):
            return ""
        if not text(node)[:1].isupper():
            return f"std.{text(node)}" if text(node) in library.BUILT_IN else ""
        names = [f"{library.package(path)}.{text(node)}" for path in self._dotted]
        return next(filter(library.model, names), names[0] if names else "")

    def named(self, node: Node) -> Expr:
        """Lower a name, which may be one of another package."""
        if self.local(node):
            return self.variable(node)
        if found := self.declarations(node):
            return self._declared(found, text(parts(node)[-1] if node.named_child_count else node))
        member = self.imported_member(node)
        if member and (folder := self.packages.imported(member[0], self.file.folder)):
            return Attr(Source(folder), member[1])
        owner, _, name = self.library_name(node).rpartition(".")
        return Attr(External(owner), name) if owner else Attr(Source(self.file.folder), text(node))

    def _declared(self, found: Sequence[Declared], name: str) -> Expr:
        """Of test code's namesakes for different builds, the constraints pick one."""
        chosen: Expr = Attr(Source(found[0].file.path), name)
        if not any(each.file.is_test for each in found):
            return chosen
        for other in found[1:]:
            is_built = every(each.holds for each in self.beside(other).constraints)
            chosen = op("if", is_built, Attr(Source(other.file.path), name), chosen)
        return call(library.READ_VARIABLE, library.variable(name), chosen) if self.is_shared(found, name) else chosen

    def is_shared(self, found: Sequence[Declared], name: str) -> bool:
        """Say whether this is a variable of the tests whose value depends on what has run before."""
        return any(each.file.is_test and self.beside(each).is_reassigned(name) for each in found)

    def _is_reassigned(self, name: str) -> bool:
        spec = self.file.names[name]
        if spec.type != "var_spec":
            return False
        pattern = re.compile(_ASSIGNED.format(name=re.escape(name)).encode())
        for file in (file for file in self.packages.mentioning(self.file.folder, name) if file.is_test):
            uses = (file.root.descendant_for_byte_range(*found.span()) for found in pattern.finditer(file.source))
            free = (
                use for use in uses if use and use.type == "identifier" and not self._lowering_of(file.path).local(use)
            )
            if any(_is_written(use, has_value=field(spec, "value") is not None) for use in free):
                return True
        return False

    # The test's `t`

    def is_tester_type(self, kind: Node | None) -> bool:
        named = parts(kind)[0] if kind and kind.type == "pointer_type" else kind
        return self.library_name(named) in library.TESTER_TYPES

    def is_tester(self, node: Node | None) -> bool:
        """Say whether an expression has the type of a test's `t`."""
        if node is not None and node.type == "selector_expression" and not self.imported_member(node):
            return child_text(node, "field") in self.packages.tester_fields(self.file.folder)
        if node is not None and node.type == "call_expression":
            return child_text(field(node, "function"), "field") == "T" and not parts(field(node, "arguments"))
        declared = self.local(node)
        return declared is not None and self.is_tester_type(field(declared.parent, "type"))


def _is_written(name: Node, *, has_value: bool) -> bool:
    """The address of a variable with a value is mostly taken to pass that value on."""
    holder = name.parent or name
    if holder.type == "unary_expression":
        return not has_value
    statement = holder.parent or holder
    is_target = statement.type in ("assignment_statement", "range_clause") and field(statement, "left") == holder
    return is_target or holder.type in ("inc_statement", "dec_statement")
