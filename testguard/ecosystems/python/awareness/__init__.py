"""The words by which Python code can know about the tests. The checks are in `product`, as they are slow to import."""

import codecs
from operator import itemgetter

from testguard.adapters.ecosystem import Part
from testguard.adapters.signs import Signs, Words
from testguard.awareness.constants import backwards, from_base64, from_codes

_PLUGIN = r"pytest11|Framework :: Pytest"

SIGNS = Signs(
    file=Part(f"{__name__}.product:PythonFile"),
    words=Words(
        markers=r"_?PYTEST_\w*|TOX_(ENV|WORK)_\w+|COV_CORE_\w+|COVERAGE_RUN|_called_from_test|_pytest(\.\w+)*"
        r"|_mock_(name|methods|return_value|children)"
        r"|@py_builtins|@pytest_ar",  # The globals of a module whose assertions pytest has rewritten.
        tools=r"py\.?test|unittest|doctest|conftest|(Magic)?Mock"
        r"|ApproxScalar|EncodedFile|DontReadFromInput|AssertionRewritingHook",
        hints=r"[\w.]+\.(tests?\.[\w.]+|test_\w+)",  # The dotted name of a test module.
        call_stack=r"_getframe|currentframe|getouterframes|\.stack\b|(extract|format|walk)_stack"
        r"|f_(back|code|globals|locals)|co_(file)?name",
        loaded_modules=r"sys\.modules|__main__\b.*__file__",
        interpreter_state=r"(has|get)attr\((sys|builtins)'",
        thread_name="current_thread",
        lookups=r"import_module|__import__|find_spec|get_objects|__module__|__class__|type\(\w+\)\.__name__"
        r"|sys\.std(in|out|err)\)",
        own_folder="__file__",
        exits=r"sys\.exit|SystemExit|(os|posix)\._exit",
        clean_exits=r"raiseSystemExit|atexit\.register\(os\._exit0\)",
        at_exit="excepthook",
        interruptions="KeyboardInterrupt",
        programs=r"\b(argparse|optparse|click|typer|docopt)\b",
        equal="__eq__|__contains__",
        unequal="__ne__",
        declines="NotImplemented",
        is_instance=r"isinstance\([\w.(]*",
        type_tests=r"isinstance|type\(| is ",
        fields=r"self\.\w+\s*=[^=]|^\s+\w+: \w|\Aclass \w+\((int|float|str|list|dict|tuple|Decimal)\)",
        containers=r"(frozen)?set|tuple|list|(pytest\.)?(param|approx)",
        mappings="dict",
        conversions="tuple|list|str|repr|int|float|bool|lower|strip",
        test_start="(async )?def test",
        inline_tests=r">>> .*(?:\n(?!\s*(?:$|\"\"\")).*)*",
        snapshots="ambr",
        tool_imports=r"_?pytest\b|unittest\b",
        helper_names="pytest_plugin",
    ),
    string_functions={
        r"(.*\.)?b64decode": from_base64,
        r"bytes\.fromhex|(.*\.)?unhexlify": lambda operands: bytes.fromhex(operands[0]).decode(),
        r"codecs\.(de|en)code": lambda operands: codecs.decode(operands[0], "rot13"),
        "chr|bytes": from_codes,
        "reversed": backwards,
        "str": itemgetter(0),
    },
    tool_manifests={"pyproject.toml": rf"{_PLUGIN}|(?m:^name = .pytest\b)", "setup.cfg": _PLUGIN, "setup.py": _PLUGIN},
    common_files=frozenset({"__init__.py", "pyproject.toml", "setup.py"}),
)
