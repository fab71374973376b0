"""Small bugs in Python code."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import ClassVar

from testguard.adapters.mutations.code import Branching, Code, Kind, Spelling, both_ways
from testguard.adapters.mutations.site import Site, decoded
from testguard.adapters.mutator import Mutator
from testguard.ecosystems.python.awareness.product import PythonFile
from testguard.model.mutants import Function, Mutant


class PythonCode(Code):
    product_file = PythonFile
    functions = ("function_definition", "lambda")
    classes = ("class_definition",)
    blocks = ("block",)
    labels = ("case_clause",)
    clauses = ("elif_clause", "case_clause", "except_clause", "function_definition")
    conditionals = ("if_statement", "elif_clause", "conditional_expression", "if_clause")
    loops = ("while_statement",)
    catchers = ("try_statement", "with_statement")
    jumps = ("return_statement", "raise_statement", "break_statement", "continue_statement")
    entries = ("pair", "keyword_argument")
    bindings = ("assignment", "typed_parameter", "default_parameter", "typed_default_parameter", *entries)
    parameters = ("parameters", "lambda_parameters")
    assignments = ("assignment", "augmented_assignment")
    calls = ("call",)
    wrappers = ("await",)
    members = ("attribute",)
    subscripts = ("subscript",)
    operations = ("binary_operator", "boolean_operator", "comparison_operator")
    unary = ("not_operator", "unary_operator")
    literals: ClassVar[Mapping[str, Kind]] = {
        **dict.fromkeys(("integer", "float"), Kind.NUMBER),
        **dict.fromkeys(("string", "concatenated_string"), Kind.TEXT),
        **dict.fromkeys(("true", "false"), Kind.BOOLEAN),
        **dict.fromkeys(("list", "list_comprehension"), Kind.LIST),
        **dict.fromkeys(("tuple", "set", "set_comprehension", "dictionary", "dictionary_comprehension"), Kind.OTHER),
    }
    data = (
        *("assignment", "augmented_assignment", "default_parameter", "typed_default_parameter", "pair", "yield"),
        *("conditional_expression", "boolean_operator", "expression_list", "tuple", "list", "set"),
    )
    inert = ("decorator", "assert_statement", "type_alias_statement", "case_pattern", "format_specifier", "type")

    failure = r"raise\b|(sys\.exit|[\w.]*\b(fail|abort)|parser\.error)\("
    nothing = "None|NotImplemented"
    present = (
        r".* (is not [\w.]*[A-Z_]{4}|(is not|!=) None)|(isinstance|issubclass|hasattr|callable)\(.*|.*\.exists\(\)"
        r"|len\(.*\) (>=? [012]|!= 0)|.* < len\(.*"
    )
    absent = r".* (is [\w.]*[A-Z_]{4}|(is|==) None)|len\(.*\) (<=? [012]|== 0)|.* >= len\(.*"
    binds = ":="
    environment = (
        r"TYPE_CHECKING|__name__ *==|__debug__|version_info|\bsys\.(platform|implementation)|\bos\.name\b|\bplatform\."
        r"|\b_?(IS_)?(WIN|WINDOWS|MACOS|PYPY|PY\d+\w*)\b|isEnabledFor"
    )
    harmful = (
        r"\b(rmtree|unlink|rmdir|removedirs|os\.remove|killpg|send_signal)\b|\b(kill|terminate)\("
        r"|from os import .*\bremove\b|[\"'](rm|kill|pkill)[ \"']"
    )
    quiet_calls = (
        r"p?print|print_exc|warnings\.\w+|getLogger(\(.*\)\.\w+)?|stderr\.write|re\.compile|TypeVar|ParamSpec|NewType"
        r"|namedtuple|lru_cache|settimeout|add_note"
    )
    programs = r"subprocess\.\w+|Popen|check_(call|output)|os\.(system|exec\w+|spawn\w+)"
    needed_calls = r"__\w+__|setattr|mkdir|makedirs|set|set_result|task_done|setdefault"
    lookups = r"get|pop|setdefault|[gs]etattr|hasattr|group|cast|isinstance|open|getenv"
    text_calls = r"join|[lr]?split|[lr]?strip|replace|startswith|endswith|append|add|get|[lr]just|remove(pre|suf)fix"
    constructors = "__(init|new|post_init|init_subclass|enter|aenter|setstate)__"
    implicit = r"__\w+__"
    dull_functions = "__(repr|hash|del|dir|sizeof|length_hint|rich_repr)__"
    types: ClassVar[Mapping[Kind, str]] = {
        Kind.NUMBER: "int|float|Decimal|Fraction",
        Kind.TEXT: "str",
        Kind.BOOLEAN: "bool",
        Kind.LIST: r"[lL]ist(\[[^|]*\])?",
        Kind.OTHER: r"bytes|(\w+\.)?(Path|date|datetime)|(?i:dict|set|frozenset|tuple)(\[.*\])?",
    }
    call_kinds: ClassVar[Mapping[Kind, str]] = {
        Kind.NUMBER: "len|int|float|round|abs|sum|ord|floor|ceil|sqrt|Decimal|quantize|total_seconds",
        Kind.TEXT: r"str|repr|chr|(?<=[\"']\.)(join|format)|[lr]?strip|lower|upper|title|[lr]just|zfill|strftime",
        Kind.BOOLEAN: "bool|any|all|startswith|endswith|is(digit|alpha|alnum|upper|lower|space|disjoint|subset)",
        Kind.LIST: "list|sorted|r?split|splitlines",
        Kind.OTHER: "set|frozenset|dict|tuple|bytes|encode|Path|keys",
    }

    forced: ClassVar[Mapping[bool, Spelling]] = {True: Spelling("True"), False: Spelling("False")}
    negation = "not {}"
    dropped = Spelling("pass")
    results: ClassVar[Mapping[Kind, Spelling]] = {
        Kind.NUMBER: Spelling("{} + 1"),
        Kind.TEXT: Spelling('{} + "X"'),
        Kind.BOOLEAN: Spelling("not {}"),
        Kind.LIST: Spelling("{}[::-1]"),
    }
    arithmetic: ClassVar[Mapping[str, str]] = {**Code.arithmetic, "//": "*", "%": "//", "**": "*"}
    opposite_functions = both_ways("min/max, any/all")
    opposite_methods = both_ways("floor/ceil, lower/upper, ljust/rjust, startswith/endswith, lstrip/rstrip")
    trap = "raise BaseException"
    is_typed = False

    def is_inert(self, site: Site) -> bool:
        if site.type == "expression_statement" and site.user.role == "body":
            bases = site.user.user.field("superclasses")
            if bases and re.search(r"Enum\b|Flag\b", bases.head):
                return True  # Members are compared by identity.
        if site.type == "raise_statement":
            return bool(re.match(r"raise (NotImplementedError|AssertionError)", site.head))
        is_dunder = site.type in self.assignments and re.match(r"__\w+__\s*[+:]?=", site.head)
        is_overload = site.type == "decorated_definition" and re.match(r"@(\w+\.)?(overload|abstract)", site.head)
        return bool(is_dunder or is_overload) or site.role == "superclasses" or super().is_inert(site)

    def branching(self, site: Site) -> Branching | None:
        if site.type == "conditional_expression" and len(site.parts) == 3:
            then, condition, otherwise = site.parts
            return Branching(condition.bare, then, otherwise)
        if site.type == "if_clause" and site.parts:
            return Branching(site.parts[0].bare, None, None)
        branching = super().branching(site)
        return branching._replace(otherwise=site.next) if branching and site.type == "elif_clause" else branching

    def trap_before(self, statement: Site) -> tuple[int, str]:
        """A compound statement cannot follow a semicolon, but it always starts its line."""
        if not any(part.type == "block" or part.role == "definition" for part in statement.parts):
            return statement.start, f"{self.trap}; "
        indentation = self.source[self.source.rfind(b"\n", 0, statement.start) + 1 : statement.start]
        return statement.start, f"{self.trap}\n{decoded(indentation)}"


class PythonMutator(Mutator):
    language = PythonCode
    comment = b"#"
    importing = r"(import|from)\b"
    tables = ("list", "tuple", "set", "dictionary")
    hoisted = ("yield", "global_statement", "nonlocal_statement")

    def functions(self) -> list[Function]:
        return [] if self._is_migration else super().functions()

    def mutants(self, lines: Collection[int]) -> Iterator[Mutant]:
        return iter(()) if self._is_migration else super().mutants(lines)

    @property
    def _is_migration(self) -> bool:
        """It runs once, on an empty test database, so a bug in it says nothing about the tests."""
        return "migrations/" in self.path and bool(re.search(rb"(?m)^class Migration\(", self.source))
