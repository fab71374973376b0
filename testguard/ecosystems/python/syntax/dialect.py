"""What Python's standard library and test libraries mean. The assertions themselves are in `models.txt`."""

import builtins
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from testguard.adapters.parsing import parse
from testguard.adapters.reader import Dialect
from testguard.ecosystems.python.syntax.expressions import MODELS
from testguard.ecosystems.python.syntax.lowering import Lowering
from testguard.source import shape

_SAME_NAME = "len str abs all any range enumerate zip sorted reversed isinstance map filter bool repr type round"
_ALSO_PURE = "int float bytes sum min max hasattr callable issubclass id hash ord chr divmod frozenset format"
_MUTATORS = "append appendleft extend insert pop popleft popitem remove discard clear update setdefault add sort"
_ERRORS = {
    name: kind for name, kind in vars(builtins).items() if isinstance(kind, type) and issubclass(kind, BaseException)
}
_UNITS = ("days", "seconds", "microseconds", "milliseconds", "minutes", "hours", "weeks")
_DATE: dict[str, shape.Scalar] = dict.fromkeys(("year", "month", "day"))
_TIME: dict[str, shape.Scalar] = {"hour": 0, "minute": 0, "second": 0, "microsecond": 0, "tzinfo": None}

DIALECT = Dialect(
    operators={
        **{name: name for name in f"{_SAME_NAME} {_ALSO_PURE}".split()},
        **{name: f"as {name}" for name in ("list", "tuple", "set")},
        **dict.fromkeys(("pathlib.Path", "os.path.join"), "path"),
        "os.path.dirname": "parent",
        "json.loads": "json",
        "tomllib.loads": "toml",
        "re.escape": "escape",
        "textwrap.dedent": "dedent",
        "shlex.split": "shell words",
        "asyncio.run": "await",
        ".startswith": "startswith",
        ".endswith": "endswith",
    },
    harmless=frozenset(
        {"print", "pprint", "time.sleep", "asyncio.sleep", "gc.collect", "pytest.mark", "typing.assert_type"}
        | {f"logging.{level}" for level in ("debug", "info", "warning")}
        | {"pytest.register_assert_rewrite", "hypothesis.note", "hypothesis.event"}
    ),
    effects=frozenset(
        {f".{name}" for name in _MUTATORS.split()}
        | {".start", ".drain", "setattr", "delattr", "exec", "pytest.monkeypatch", "pytest.mocker.patch"}
    ),
    handles=frozenset(
        {"unittest.mock.patch", "pytest.mocker.patch", "pytest.MonkeyPatch", "pytest.monkeypatch"}
        | {"importlib.import_module", "__import__", "globals"}
    ),
    standard=frozenset(
        {*sys.stdlib_module_names, *vars(builtins), "pytest", "hypothesis", "__name__"} - {"subprocess"}
    ),
    values=frozenset(
        {f"datetime.{name}" for name in ("date", "time", "datetime", "timedelta", "timezone")}
        | {"decimal.Decimal", "fractions.Fraction", "uuid.UUID"}
    ),
    judges=frozenset({"unittest", "pytest"}),
    dispensable=frozenset({"sys.path"}),
    globals=frozenset({"os.environ", "os.putenv", "sys", "importlib.reload", "warnings", "exec"}),
    signatures={
        "datetime.date": _DATE,
        "datetime.time": _TIME,
        "datetime.datetime": _DATE | _TIME,
        "datetime.timedelta": dict.fromkeys(_UNITS, 0),
        "decimal.Decimal": {"value": "0"},
        ".read_text": {"encoding": "utf-8"},
        ".write_text": {"data": None, "encoding": "utf-8"},
        ".encode": {"encoding": "utf-8"},
        ".decode": {"encoding": "utf-8"},
    },
    lasting=r"""\bdef pytest_|\Apytest_\w+ *=|scope *= *["'](session|package)|def (setUp|tearDown)Module""",
    unpacks_exactly=True,
    follows_instances=True,
    contexts_can_swallow=True,
    failures=frozenset({"AssertionError", "Exception", "BaseException", "pytest.fail.Exception"}),
    supertypes={name: kind.__mro__[1].__name__ for name, kind in _ERRORS.items() if kind is not BaseException},
    constructor="__init__",
)

_ORM_WRITES = r"a?(save|delete|update|add|remove|set|clear|(bulk_|get_or_|update_or_)?create(_\w+)?|bulk_update)"
_REQUESTS = r"a?(post|put|patch|(force_)?login|logout)|call_command"
DJANGO_DIALECT = DIALECT._replace(
    persists=rf"{_ORM_WRITES}|{_REQUESTS}|make|(?!.*Request)\w+Factory",
    judges=DIALECT.judges | {"django.conf.settings"},
    signatures={
        **DIALECT.signatures,
        **{f".{verb}": {"path": None, "data": None} for verb in ("post", "put", "patch")},
    },
)


def model(name: str, file: str = "models.txt") -> shape.Function | None:
    """A model is lowered only if a test uses it."""
    lowered = _models(file).get(name)
    function = lowered() if lowered else None
    return function if isinstance(function, shape.Function) else None


@cache
def _models(file: str) -> dict[str, shape.Lazy[shape.Expr]]:
    source = Path(__file__).with_name(file).read_bytes()
    return dict(_functions(Lowering(MODELS, None).block(parse(MODELS, source)), "", {}))


def _functions(
    body: shape.Body, prefix: str, outer: Mapping[str, shape.Lazy[shape.Expr]]
) -> Iterator[tuple[str, shape.Lazy[shape.Expr]]]:
    """Name each model by the classes around it. An assignment gives an earlier model a second name."""
    known = dict(outer)
    for statement in body:
        if isinstance(statement, shape.Assign) and isinstance(statement.target, shape.Name):
            yield prefix + statement.target.name, known[getattr(statement.value, "name", "")]
        elif isinstance(statement, shape.Define):
            if statement.at.text.startswith("class ") and isinstance(value := statement.value(), shape.Class):
                inner = "." if value.name == "method" else f"{prefix}{value.name}."
                yield from _functions(value.members(), inner, known)
            else:
                known[statement.name] = statement.value
                yield prefix + statement.name, statement.value
