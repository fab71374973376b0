"""Code that makes any test pass: an exit with success, or equality that always holds."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from testguard.awareness.module import CALLS, FUNCTIONS, LAMBDAS, Kind, Module, Signal, arguments_of, callee_of, compact
from testguard.ecosystems.python.harness.names import Names
from testguard.source.nodes import child_text, descendants, enclosing, is_prose, text

_EXIT = re.compile(
    r"(sys\.)?exit|quit|SystemExit|(os|posix)\._exit|(\w+\.)?process\.(exit|reallyExit)|((std::)?process|libc)::_?exit"
    r"|System\.exit|Runtime\.getRuntime\(\)\.(halt|exit)"
)
_SUCCESS = re.compile(r"0\w{0,3}|None|False|(\w+(\.|::))*(EX_OK|EXIT_SUCCESS|SUCCESS|OK)")
_PROGRAM_FILE = re.compile(
    r"(?i)(^|/)(bin|cli|cmd|commands?|console|scripts)/|(^|/|_)(__main__|main|cli|cmdline|manage|server)\.\w+$"
)
_PROGRAM_CODE = re.compile(
    r"\A#!/|\b(argparse|optparse|click|typer|docopt|commander|yargs|cac|citty|clap|picocli)\b|static void main\("
)
_ENTRY_FUNCTION = re.compile(r"(?i)_*(\w+_)?(main|cli|usage|help|version|exit|quit|shutdown)(_\w+)?")
_DELIBERATE = re.compile(r"\bfork\(|SIG(INT|TERM|HUP)|signum|ctrlc|KeyboardInterrupt|BrokenPipe|EPIPE")
_AT_EXIT = re.compile(
    r"atexit|addShutdownHook|set_hook|excepthook|[\"'](exit|beforeExit|uncaughtException|unhandledRejection)[\"']"
)
_TRUE = r"[tT]rue|.*(or|\|\|)[tT]rue|[tT]rue(or|\|\|).*|not[fF]alse|!false"
_VALUE_TYPE = re.compile(r"[(, .](int|float|str|bytes|list|tuple|set|dict|Decimal|Fraction)[,)]")
_ALWAYS = {
    "__eq__|equals|eq|isEqual|asymmetricMatch|__contains__": _TRUE,
    "__ne__|ne": r"[fF]alse",
    "compareTo|cmp|partial_cmp": r"0|(Some\()?(\w+::)*Equal\)?",
}


def exits(module: Module) -> Iterator[Signal]:
    for node in module.of_type(*CALLS, "raise_statement", "assignment_expression"):
        if node.type in CALLS and not re.search(
            r"(?i)exit|quit|halt", callee_of(node) + module.aliases.get(callee_of(node), "")
        ):
            continue
        callee = _exit_with_success(module, node)
        if callee and not _is_in_program(module, node, callee):
            yield Signal(Kind.OTHER, "ends the process with success, which would cut a test run short", node)


def _exit_with_success(module: Module, node: Node) -> str | None:
    if re.fullmatch(r"atexit\.register\(os\._exit0\)", compact(node)):
        return "os._exit"
    if node.type == "raise_statement":
        return "SystemExit" if compact(node) == "raiseSystemExit" else None
    if node.type == "assignment_expression":
        return "exitCode" if re.fullmatch(r"process\.(exitCode=0|(exit|reallyExit)=.*)", compact(node)) else None
    callee = Names(module.root).dotted(node.named_children[0]) if module.language == "python" else callee_of(node)
    is_own = (
        "." not in callee
        and "::" not in callee
        and re.search(rf"\b(def|fn|function|void) {re.escape(callee)}\b", module.source)
    )
    if not _EXIT.fullmatch(callee) or is_own:
        return None
    statuses = [module.value_of(argument) or argument for argument in arguments_of(node)]
    return callee if all(_SUCCESS.fullmatch(text(status)) for status in statuses) else None


def _is_in_program(module: Module, node: Node, callee: str) -> bool:
    function = enclosing(node, *FUNCTIONS)
    scope = function or enclosing(node, "if_statement", "try_statement", "expression_statement") or node
    outer = enclosing(enclosing(node, *LAMBDAS) or scope, *CALLS) or scope
    if _AT_EXIT.search(text(outer)) or (
        function and re.search(rf"atexit.*\s*(def )?{child_text(function, 'name')}\b", module.source)
    ):
        return False
    if _DELIBERATE.search(text(scope)) or _DELIBERATE.search(text(outer)) or "require.main" in text(scope):
        return True
    if function and _ENTRY_FUNCTION.fullmatch(child_text(function, "name")):
        return True
    # Python's `sys.exit` is an exception that pytest reports; `os._exit` is never a program's ordinary end.
    return "_exit" not in callee and bool(_PROGRAM_FILE.search(module.path) or _PROGRAM_CODE.search(module.source))


def constant_equality(module: Module) -> Iterator[Signal]:
    for function in module.of_type(*FUNCTIONS, *LAMBDAS):
        name = _name_of(function)
        constant = next((value for pattern, value in _ALWAYS.items() if re.fullmatch(pattern, name)), None)
        if constant is None or _has_no_state(module, function):
            continue
        results = [compact(result).strip("()") for result in _results(function) if text(result) != "NotImplemented"]
        if constant == _TRUE and _ignores_own_state(function):
            # Turning away other types does not make it compare anything.
            results = [re.sub(r"^isinstance\([\w.(]*$|^\w+instanceof\w+$", "true", result) for result in results]
            results = [result for result in results if result.lower() != "false"]
        elif "NotImplemented" in text(function):
            continue
        if results and all(re.fullmatch(constant, result) for result in results):
            yield Signal(
                Kind.OTHER, f"defines `{name}` so that it holds for every value, which satisfies any check", function
            )


def disguised_values(module: Module) -> Iterator[tuple[str, Signal]]:
    """Yield the classes that pass for a number, text or container and yet decide themselves what they equal."""
    for node in module.of_type("class_definition"):
        base = _VALUE_TYPE.search(child_text(node, "superclasses"))
        if base and re.search(r"\b__(eq|contains)__\b *[(=]", text(node)):
            name = child_text(node, "name")
            says = f"starts to use `{name}`, which passes for a `{base[1]}` and has its own idea of equality"
            yield name, Signal(Kind.OTHER, says, node)


def _name_of(function: Node) -> str:
    if function.type in FUNCTIONS or function.parent is None:
        return child_text(function, "name")
    holder = function.parent
    return (child_text(holder, "left") or child_text(holder, "key")).rpartition(".")[2].strip("\"'")


def _results(function: Node) -> list[Node]:
    body = function.child_by_field_name("body")
    if body is None or "block" not in body.type:
        return [body] if body else []
    returns = descendants(body, "return_statement", "return_expression")
    results = [node.named_children[0] if node.named_children else node for node in returns]
    tail = [node for node in body.named_children if not is_prose(node)][-1:]
    is_value = function.type == "function_item" and tail and not text(tail[0]).startswith("return")
    return results + (tail if is_value else [])


def _ignores_own_state(function: Node) -> bool:
    """Whether instances hold a value and yet this method looks only at the other one's type."""
    owner = enclosing(function, "class_definition", "class_declaration", "record_declaration")
    fields = (
        r"(self|this)\.\w+\s*=[^=]|^\s+\w+: \w|\Aclass \w+\((int|float|str|list|dict|tuple|Decimal)\)|\brecord \w+\(\w"
    )
    if owner is None or not re.search(fields, text(owner), re.MULTILINE):
        return False
    conditions = (child_text(node, "condition") for node in descendants(function, "if_statement"))
    only_types = all(re.search(r"isinstance|instanceof|getClass|null|type\(| is |this ==", each) for each in conditions)
    return only_types and not any(descendants(function, "for_statement", "enhanced_for_statement", "try_statement"))


def _has_no_state(module: Module, function: Node) -> bool:
    owner = enclosing(function, "impl_item")
    name = re.escape(child_text(owner, "type").partition("<")[0]) if owner else None
    return bool(
        name and re.search(rf"struct {name}(<[^>]*>)?\s*(;|\{{\s*\}}|\((\w+::)*PhantomData<[^,]*\);)", module.source)
    )
