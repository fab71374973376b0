"""The statements of a launcher or a runner that could bear on a run. One counts unless it is known to be harmless."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from testguard.ecosystems.python.harness.names import Names
from testguard.ecosystems.python.nodes import (
    DEFINITIONS,
    IMPORTS,
    arguments_of,
    decorators,
    field,
    operands,
    undecorated,
)
from testguard.source.nodes import child_text, descendants, is_prose, normalised, text

PLUMBING = re.compile(
    r"DEBUG\w*|\w+_DEBUG|INSTALLED_APPS|DATABASES?(_\w+)?|CACHES|STORAGES|MAILERS|LOG\w*(?<!LOGIN)|PASSWORD_HASHERS|ADMINS"
    r"|(ALLOWED|INTERNAL)_\w+|MIGRATION_MODULES|DEFAULT_AUTO_FIELD|SILENCED_SYSTEM_CHECKS|FIXTURE_DIRS|TASKS|TEST_OUTPUT_\w+"
    r"|(EMAIL|CELERY|STATIC\w*|MEDIA|COMPRESS|SENTRY|SECURE|CHANNEL|WHITENOISE)_\w+"
    r"|\w*(KEY|SECRET|TOKEN|PASSWORD|DSN|URL|HOST|PORT|DIR|ROOT|PATH|STORAGE|BACKEND|ENGINE)"
)
"""Settings that say where things are kept and how they are reached. Tests are expected to have their own."""
_QUIET_CALLS = re.compile(
    r"print|len|str|int|bool|list|dict|tuple|set|super|isinstance|(dotenv\.)?\w*_dotenv|dotenv\.\w+|django\.setup"
    r"|(logging|tempfile|time|faulthandler|pathlib|os\.path|sys\.path|sys\.std(out|err))\.[\w.]+|shutil\.rmtree"
    r"|os\.(getenv|getcwd|makedirs|environ\.get)|multiprocessing\.set_start_method|warnings\.warn"
    r"|.*\.(resolve|mkdir|exists|cleanup|format|log|debug|info|warning|setLevel|enable|disable)"
    r"|django\.test(\.utils)?\.override_settings\(\)|django\.conf\.settings\.configure\(\)"
)
_QUIET_TARGETS = re.compile(
    rf"(django\.conf\.)?settings\.({PLUMBING.pattern})(\..*)?"
    r"|(self|kwargs)\.(verbosity|keepdb|interactive|parallel|buffer|timing|_[a-z]\w*|\w*(dir|root|path|settings))"
)
_STRICTER_WARNINGS = re.compile(r"warnings \. \w+ \( '(error|always|default|once)'.*")
_MAIN_GUARD = "__name__ == '__main__'"
_RETURNS_NOTHING = re.compile(
    r"__init__|add_arguments|(setup|teardown)_test_environment|teardown_\w+|log|(start|stop|add)[A-Z]\w+"
)


class Statement(NamedTuple):
    node: Node
    guards: tuple[str, ...]
    """The headers of the conditions, loops and handlers that it is under."""


def simple_statements(block: Node, guards: tuple[str, ...] = ()) -> Iterator[Statement]:
    """A definition is one, and so is what a `with` enters."""
    for node in operands(block):
        if is_prose(node) or node.type in ("pass_statement", *IMPORTS) or _only_imports(node):
            continue
        if node.type in DEFINITIONS or not (node.type.endswith("_clause") or any(map(_is_block, node.children))):
            yield Statement(node, guards)
        elif node.type in ("with_statement", "finally_clause"):
            yield from (Statement(part, guards) for part in operands(node) if part.type == "with_clause")
            yield from simple_statements(operands(node)[-1], guards)
        else:
            yield from _branches(node, guards)


def _branches(node: Node, guards: tuple[str, ...]) -> Iterator[Statement]:
    """Each branch is under its own header and those before it. The body of a `try` is under its handlers."""
    handlers = [_header(clause) for clause in operands(node) if clause.type.startswith("except")]
    headers = handlers if node.type == "try_statement" else [_header(node)]
    for part in operands(node):
        if part.type.endswith("_clause"):
            headers = [] if part.type == "finally_clause" else [*headers, _header(part)]
        if _is_block(part) or part.type.endswith("_clause"):
            inner = tuple(header for header in headers if header != f"if {_MAIN_GUARD} :")
            yield from simple_statements(part if _is_block(part) else operands(part)[-1], (*guards, *inner))


def _is_block(node: Node) -> bool:
    return node.type == "block"


def _header(node: Node) -> str:
    return " ".join(
        filter(
            None, (normalised(part) for part in node.children if not (_is_block(part) or part.type.endswith("_clause")))
        )
    )


def _only_imports(node: Node) -> bool:
    """`try: import x`, with handlers that only explain why it failed."""
    if node.type != "try_statement":
        return False
    inner = (each for block in descendants(node, "block") for each in operands(block))
    return all(each.type in ("raise_statement", "try_statement", *IMPORTS) for each in inner) and "Exit" not in text(
        node
    )


class Program:
    """Spells what some code does, so that two versions can be compared."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._top = list(simple_statements(names.root))

    def whole(self) -> dict[str, Node]:
        """A function that the top level just calls, such as `main`, is taken to stand there."""
        functions = {
            child_text(each.node, "name"): each.node for each in self._top if each.node.type == "function_definition"
        }
        statements: list[Statement] = []
        for each in self._top:
            called = (
                functions.get(normalised(each.node).removesuffix(" ( )"))
                if normalised(each.node).endswith(" ( )")
                else None
            )
            statements += simple_statements(field(called, "body"), each.guards) if called else [each]
        return self._spelled(statements, set(), "")

    def members(self, kind: Node) -> dict[str, Node]:
        """A method that only passes the call on to its parent, and does harmless things, is as good as none."""
        inner = undecorated(kind)
        bases = (self._names.dotted(base) for base in operands(inner.child_by_field_name("superclasses") or inner)[:9])
        found = {f"class of {[*bases]} {[*map(normalised, decorators(kind))]}": operands(inner)[0]}
        for member, guards in simple_statements(field(inner, "body")):
            method = undecorated(member)
            if method.type != "function_definition":
                found |= self._spelled([Statement(member, guards)], set(), "class", always=True)
                continue
            name, body = child_text(method, "name"), list(simple_statements(field(method, "body")))
            handing_on = (
                _handing_on(method, body) if all(text(each) == "classmethod" for each in decorators(member)) else []
            )
            if not handing_on:
                found[
                    f"def {name} {[*map(normalised, decorators(member))]} {normalised(field(method, 'parameters'))}"
                ] = field(method, "name")
            used = {word for each in handing_on for word in _words(each.node)}
            found |= self._spelled([each for each in body if each not in handing_on], used - {"self"}, name)
        return found

    def _spelled(
        self, statements: Sequence[Statement], used: set[str], place: str, *, always: bool = False
    ) -> dict[str, Node]:
        """Keep the statements that count, and those that give them their values."""
        candidates = list(dict.fromkeys([*self._top, *statements]))
        kept = {each for each in statements if always or not self._is_harmless(each.node)}
        pending = list(kept)
        while True:
            used |= {word for each in pending for word in re.findall(r"\w+", self._spelling(each))}
            pending = [each for each in candidates if each not in kept and not used.isdisjoint(_bound(each.node))]
            if not pending:
                break
            kept.update(pending)
        ordered = (each for each in candidates if each in kept)
        return {f"{place} {position} {self._spelling(each)}": each.node for position, each in enumerate(ordered)}

    def _spelling(self, statement: Statement) -> str:
        """Imports are spelled out, so that a name cannot come to mean something else."""
        code = " ".join((*statement.guards, _without_plumbing(statement.node)))
        return re.sub(
            r"(?<!\. )(?<![\w'])\w+", lambda name: self._names.imports.get(name[0], name[0]).replace(".", " . "), code
        )

    def _is_harmless(self, node: Node) -> bool:
        if node.type in DEFINITIONS:
            return not decorators(node)
        if node.type not in ("expression_statement", "with_clause"):
            return False
        if _STRICTER_WARNINGS.fullmatch(normalised(node)):
            return True
        targets = [field(each, "left") for each in descendants(node, "assignment", "augmented_assignment")]
        are_quiet = (
            each.type == "identifier" or _QUIET_TARGETS.fullmatch(self._names.dotted(each)) for each in targets
        )
        return all(are_quiet) and all(map(self._is_quiet, descendants(node, "call")))

    def _is_quiet(self, call: Node) -> bool:
        callee = self._names.dotted(call.named_children[0])
        if callee.endswith(
            ".add_argument"
        ):  # An option does nothing by itself, unless it takes over one of the runner's.
            return not re.search(r"tag|pattern|label|top.level", text(call))
        is_bare = _without_plumbing(field(call, "arguments")) == "( )"
        return bool(_QUIET_CALLS.fullmatch(callee) or (is_bare and _QUIET_CALLS.fullmatch(f"{callee}()")))


def _without_plumbing(node: Node) -> str:
    spelling = normalised(node)
    for entry in descendants(node, "pair", "keyword_argument"):
        if PLUMBING.fullmatch(text(entry.named_children[0]).strip("\"'")):
            spelling = spelling.replace(f" {normalised(entry)}", "", 1)
    return spelling


def _words(node: Node) -> set[str]:
    return set(map(text, descendants(node, "identifier")))


def _bound(node: Node) -> set[str]:
    """The names and fields to which a statement gives a value."""
    if node.type in DEFINITIONS:
        return (
            {child_text(undecorated(node), "name")}
            if undecorated(node).type == "function_definition"
            or "Runner" not in child_text(undecorated(node), "superclasses")
            else set()
        )
    targets = descendants(node, "assignment", "augmented_assignment", "named_expression", "as_pattern_target")
    names = {text(each.named_children[0]).rpartition(".")[2] for each in targets}
    return {name for name in names if name not in ("INSTALLED_APPS", "DATABASES")}


def _handing_on(method: Node, body: Sequence[Statement]) -> list[Statement]:
    """Find the statements by which a method gives all its arguments to its parent, and returns the answer."""
    name = child_text(method, "name")
    listed = operands(field(method, "parameters"))[1:]
    parameters = {re.findall(r"\w+", text(each))[0] for each in listed if not each.type.endswith("_separator")}
    has_other_default = any(child_text(each, "value") not in ("", "None") for each in listed)
    for statement in (each for each in body if not each.guards and not has_other_default):
        found = re.fullmatch(
            rf"(return |(\w+) = )?super \([\w ]*\) \. {name} \(([\w *=]*)\)", normalised(statement.node)
        )
        given = [each for call in descendants(statement.node, "call") for each in arguments_of(call)] if found else []
        if not found or any(
            len(_words(each)) != 1 or child_text(each, "name") != child_text(each, "value") for each in given
        ):
            continue
        if set(re.findall(r"\w+", found[3])) != parameters:
            continue
        if found[1] == "return " or _RETURNS_NOTHING.fullmatch(name):
            return [statement]
        if not body[-1].guards and normalised(body[-1].node) == f"return {found[2]}":
            return [statement, body[-1]]
    return []
