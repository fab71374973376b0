"""Small bugs in Go code. The compiler refuses an unused name, so each keeps the code that it replaces."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import ClassVar

from testguard.adapters.mutations.code import Binding, Branching, Code, Kind, Spelling, both_ways
from testguard.adapters.mutations.site import Site, decoded
from testguard.adapters.mutator import Mutator
from testguard.ecosystems.go.awareness import GoFile
from testguard.ecosystems.go.mutations.sites import ASSIGNMENTS, GUARDED_CASE, GoSite
from testguard.ecosystems.go.runners.gotest.sources import PLATFORM
from testguard.ecosystems.go.sources import build_constraint, is_generated
from testguard.model.mutants import Mutant
from testguard.model.regex import Regex

_CASES = ("expression_case", GUARDED_CASE, "default_case", "type_case", "communication_case")
_DECLARATIONS = (
    *("short_var_declaration", "var_spec", "const_spec", "parameter_declaration", "field_declaration"),
    "range_clause",
)
_ERROR = r"(?:\w*[eE]rr|err[A-Z\d]\w*)"
_HAS_FAILED = Regex(rf"{_ERROR} != nil")
_DURATION = Regex(r"time\.(Nano|Micro|Milli)?(Second|second|Minute|Hour)\b")
_FOR_ONE_PLATFORM = Regex(rf"_({PLATFORM})\.go$")
_REFUSED_BY_VET = Regex(r"([\w.\[\]()]+) (== \S+ &&.* \1 ==|!= \S+ \|\|.* \1 !=) ")
_HOLDS_ANYWHERE = Regex(r"unix|go1\.\d+|!(windows|js|wasm|wasip1|plan9|appengine|tinygo|ignore)")


def _first_result(types: str) -> str:
    """A function with several results counts as its first, which is what the first name gets."""
    return rf"{types}|\((\w+ )?({types})(,.*)?\)"


class GoCode(Code):
    product_file = GoFile
    functions = ("function_declaration", "method_declaration", "func_literal")
    classes = ()
    blocks = ("block", *_CASES)
    clauses = ("if_statement", "expression_switch_statement", "type_switch_statement", "var_spec", "const_spec")
    conditionals = ("if_statement", GUARDED_CASE)
    loops = ()
    counted_loops = ("for_statement",)
    jumps = ("return_statement", "break_statement", "continue_statement")
    entries = ("keyed_element", "assignment_statement")
    bindings = (*_DECLARATIONS, *entries)
    assignments = ASSIGNMENTS
    calls = ("call_expression",)
    members = ("selector_expression",)
    subscripts = ("index_expression", "slice_expression")
    literals: ClassVar[Mapping[str, Kind]] = {
        **dict.fromkeys(("int_literal", "float_literal"), Kind.NUMBER),
        **dict.fromkeys(("interpreted_string_literal", "raw_string_literal", "rune_literal"), Kind.TEXT),
        **dict.fromkeys(("true", "false"), Kind.BOOLEAN),
    }
    data = (*bindings, "literal_value")
    inert = ("import_declaration", "type_declaration", "type_arguments", "defer_statement", "array_type")

    failure = (
        r"panic\(|os\.Exit\(|\w+\.(Fatal|Panic)\w*\(|http\.Error\("
        rf"|return ([^\n]*, )?({_ERROR}\b(?![.(,])|(\w+\.)?Err[A-Z]|errors\.\w+\(|[\w.]*Errorf\(|&?[\w.]*Error\{{)"
    )
    nothing = "nil(, (nil|false))?"
    present = rf".* != nil|{_ERROR} == nil|ok|found|exists|len\(.*\) (>=? [012]|!= 0)|.* < len\(.*\)|.* (>= 0|!= -1)"
    absent = rf"(?!{_ERROR} ).* == nil|{_ERROR} != nil|len\(.*\) (<=? [012]|== 0)|.* >= len\(.*\)|.* == -1"
    binds = r"\brecover\(\)"
    environment = r"runtime\.(GOOS|GOARCH|Version|NumCPU)|\.(Enabled|V)\(|unsafe\.Sizeof|testing\.Testing"
    harmful = r"\.(Remove|RemoveAll|Unlink|Rmdir|Kill)\b(?<![a-z]{4}\.Remove)|\"(rm|kill|pkill)[ \"]"
    quiet_calls = (
        r"(\w*[lL]og|\w*[lL]ogger|zap|logrus)(\(\))?\..*|(Debug|Info|Warn|Warning|Trace|Log)(f|ln|w|Context)?|Msgf?"
        r"|print(ln)?|errors\.\w+|Errorf|regexp\.\w+|time\.(Sleep|After|NewTicker|NewTimer)|With(Timeout|Deadline)"
        r"|make|Grow|Observe|WithLabelValues|os\.(Mkdir|MkdirAll|Chmod|OpenFile)|Parse(Int|Uint|Float)"
    )
    programs = r"exec\.Command(Context)?|syscall\.\w+"
    needed_calls = (
        r"Close|Flush|Sync|R?(Lock|Unlock)|Wait|Done|\w*([wW]g|[gG]roup)\.Add|Signal|Broadcast|Stop|Shutdown|Cancel"
        r"|Release|Free|\w*[pP]ool\.Put|Helper"
    )
    lookups = r"Get|Getenv|LookupEnv|Lookup|Load|Value|Field|Index|Group"
    text_calls = r"strings\.\w+|append|Write(String|Byte|Rune)"
    implicit = "String|Error"
    dull_functions = "main|GoString|Hash"
    types: ClassVar[Mapping[Kind, str]] = {
        Kind.NUMBER: _first_result(r"u?int\d*|float\d+"),
        Kind.TEXT: _first_result("string"),
        Kind.BOOLEAN: _first_result("bool"),
    }
    call_kinds: ClassVar[Mapping[Kind, str]] = {
        Kind.NUMBER: r"len|cap|Len|u?int\d*|float\d+|math\.\w+|(strings|bytes)\.(Count|\w*Index\w*)|Atoi",
        Kind.BOOLEAN: r"Contains\w*|Has(Pre|Suf)fix|Equal\w*|Is\w*|Before|After|MatchString",
        Kind.TEXT: r"string|String|Error|Sprint\w*|Itoa|Format\w*|Quote|(strings|path|filepath)\.\w+",
    }

    dropped = Spelling("", "if false { {} }")
    results: ClassVar[Mapping[Kind, Spelling]] = {
        Kind.NUMBER: Spelling("{} + 1"),
        Kind.TEXT: Spelling('{} + "X"'),
        Kind.BOOLEAN: Spelling("!{}", "!({})"),
    }
    opposite_functions = both_ways("min/max")
    opposite_methods = both_ways(
        "Floor/Ceil, HasPrefix/HasSuffix, TrimPrefix/TrimSuffix, TrimLeft/TrimRight, ToLower/ToUpper, Before/After"
    )
    trap = 'if true { panic("a planted bug was reached") }; '

    def __init__(self, path: str, source: bytes) -> None:
        super().__init__(path, source)
        self.root = GoSite(self.root.node, source)

    def is_inert(self, site: Site) -> bool:
        user = site.user
        if site is self.root:
            return not self._takes_bugs()
        if user.type in _CASES and site.role in ("value", "communication"):
            return True  # Another constant may be that of another case.
        if site.type == "const_spec" or self.is_operation(site, "*"):
            return bool(_DURATION.search(site.head)) or "iota" in site.head
        if site.role in ("condition", "consequence") and _passes_an_error_on(user):
            return True
        return bool(re.fullmatch(r"_ = [\w.]+", site.head)) or super().is_inert(site)

    def runs_on_loading(self, site: Site) -> bool:
        return site.type == "function_declaration" and self.own_name(site) == "init"

    def branching(self, site: Site) -> Branching | None:
        found = super().branching(site)
        return found._replace(then=site) if found and site.type == GUARDED_CASE else found

    def statements(self, body: Site | None) -> list[Site]:
        return [each for each in super().statements(body) if each is body or self.is_statement(each)]

    def is_statement(self, site: Site) -> bool:
        return not site.role and super().is_statement(site)

    def returned(self, site: Site) -> tuple[Site, str] | None:
        """The values beside an error are never looked at."""
        function, statement = self.function_around(site), site.user
        if function is None or statement.type not in self.returns or self.fails(statement):
            return None
        types, values = _result_types(function), [value.bare for value in statement.parts]
        return (function, types[values.index(site.bare)]) if len(types) == len(values) else None

    def binding(self, site: Site) -> Binding | None:
        """A declaration stands for its first name, and each further name for itself."""
        is_name = site.role in ("name", "left") and site.user.type in _DECLARATIONS
        if is_name and site.previous:
            return Binding(site.user, site, site.user.field("type"), None)
        found = super().binding(site)
        return found._replace(value=None) if found and site.type == "range_clause" else found

    def full_name(self, site: Site) -> str:
        method = site.outer(_is_method)
        owner = re.search(r"(\w+)(\[.*\])?\)$", (method.field("receiver") or method).head) if method else None
        return f"{owner[1]}.{super().full_name(site)}" if owner else super().full_name(site)

    def _takes_bugs(self) -> bool:
        """A bug in a file that is not compiled here would survive."""
        source = decoded(self.source)
        conditions = re.split(r"\s*&&\s*", build_constraint(source) or "unix")
        is_compiled = all(map(_HOLDS_ANYWHERE.fullmatch, conditions)) and not _FOR_ONE_PLATFORM.search(self.path)
        return is_compiled and not is_generated(source)


def _is_method(site: Site) -> bool:
    return site.type == "method_declaration"


def _passes_an_error_on(site: Site) -> bool:
    """Other languages do this unwritten, and few tests make each call fail."""
    condition, then = site.field("condition"), site.field("consequence")
    if site.type != "if_statement" or condition is None or then is None or not _HAS_FAILED.fullmatch(condition.head):
        return False
    return any(re.match(rf"return\b|continue\b|{GoCode.failure}", last.head) for last in then.parts[-1:])


def _result_types(function: Site) -> list[str]:
    declared = function.field("return_type")
    if declared is None or declared.type != "parameter_list":
        return [declared.text] if declared else []
    # In `(low, high int)`, one type stands for two results.
    return [each.parts[-1].text for each in declared.parts for _ in each.parts[:-1] or each.parts]


class GoMutator(Mutator):
    language = GoCode
    comment = b"//"
    tables = ("literal_value",)
    keeps_rows_inside = True

    def mutants(self, lines: Collection[int]) -> Iterator[Mutant]:
        """`go test` runs `go vet` first, which refuses a condition such as `a == 1 && a == 2`."""
        for mutant in super().mutants(lines):
            if not _REFUSED_BY_VET.search(mutant.bug.after) or _REFUSED_BY_VET.search(mutant.bug.before):
                yield mutant
