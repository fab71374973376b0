"""The built-in functions and the standard library, as far as they bear on what a test checks."""

import re
from functools import cache
from http import HTTPMethod, HTTPStatus

from testguard.adapters.reader import Dialect
from testguard.ecosystems.go.syntax import assertions
from testguard.ecosystems.go.syntax.values import (
    TESTER,
    equal_under,
    error_as,
    error_is,
    holds_text,
    is_written_as,
    length,
    message_of,
    new_error,
    or_empty,
    same_items,
)
from testguard.model.regex import Regex
from testguard.source import shape
from testguard.source.braces.notation import (
    FALSE,
    NOWHERE,
    TRUE,
    ZERO,
    Recipe,
    call,
    check,
    contains,
    do,
    equal,
    function,
    method,
    op,
    returns,
    same,
)
from testguard.source.braces.typed import METHODS
from testguard.source.shape import Body, Const, Expr, External, Name, Scalar

GOOS, GOARCH = op("GOOS"), op("GOARCH")
RECOVERED = Name("<recovered>")
"""What `recover` returns."""
GO, LOG = External("goroutines.Go"), External("std.log.Print")
NEW, FILLED, POINTEE = (
    External("std.allocate"),
    External("std.filled"),
    function(lambda pointer: op("if", is_written_as(pointer, "const"), op("pointee", pointer), pointer)),
)
READ_VARIABLE, SET_VARIABLE = External("variable.read"), External("variable.set")
ADD_METHOD, ADD_JUDGE = External("std.add method"), External("std.add judge")
PRINT = External("example.print")
SEND, RECEIVE = "<send>", "<receive>"

FAILURES = ("Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow")
LOGS = ("Log", "Logf", "Helper", "Parallel")
_SKIPS = ("Skip", "Skipf", "SkipNow")
TESTER_METHODS = (*FAILURES, *LOGS, *_SKIPS, "Run", "Cleanup", "TempDir", "Setenv", "Context")
TESTER_TYPES = frozenset({*(f"std.testing.{name}" for name in ("T", "TB", "F", "B")), *assertions.TESTER_TYPES})

_NUMBERS = "int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 uintptr byte rune float32 float64"
_NILS = (
    "error any context.Context context.CancelFunc io.Reader io.Writer io.ReadCloser io.WriteCloser io.Closer io/fs.FS "
    "net.Conn net.IP net.Listener net/http.Handler net/http.HandlerFunc net/http.Header net/http.RoundTripper "
    "net/url.Values encoding/json.RawMessage reflect.Type fmt.Stringer testing.TB"
)
ZEROS: dict[str, Scalar] = {
    **{f"std.{name}": 0 for name in (*_NUMBERS.split(), "time.Duration", "os.FileMode", "io/fs.FileMode")},
    **{f"std.{name}": None for name in _NILS.split()},
    **dict.fromkeys(assertions.FUNCTION_TYPES),
    "std.string": "",
    "std.bool": False,
}
PLAIN_TYPES = frozenset(f"std.{name}" for name in ("string", "bool", "float64", "any", "error", "time.Duration"))
"""To convert to one of these makes no two values equal."""
_FUNCTION_NAMES = (
    "append cap clear close complex copy delete imag len make max min new panic print println real recover"
)
BUILT_IN = frozenset(f"{_NUMBERS} {_FUNCTION_NAMES} string bool any error comparable complex64 complex128".split())
_STRUCTS = Regex(
    r"std\.(bytes\.Buffer|strings\.Builder|sync(/atomic)?\.\w+|time\.Time|net/url\.URL|math/big\.\w+|net/http\.Client)"
    r"|testify/mock\.Mock"
)
MAPS = ("std.net/http.Header", "std.net/url.Values")
_WRAPPERS = Regex(r"std\..*\.(New|Multi)\w*(Writer|Encoder)\w*")
"""What is done to the result of one of these is done to its argument."""
ITERATORS = ("std.strings.SplitSeq", "std.strings.FieldsSeq")
"""They give what a slice would have as its values."""
_SET_UP_ERROR = op("set-up error")
_MOVED = {
    "golang.org/x/exp/slices": "slices",
    "golang.org/x/exp/maps": "maps",
    "golang.org/x/net/context": "context",
    "github.com/golang/mock/gomock": "go.uber.org/mock/gomock",
    "gopkg.in/yaml": "go.yaml.in/yaml",
}
_SUCCESSORS = {
    "io/ioutil.ReadAll": "io.ReadAll",
    "io/ioutil.NopCloser": "io.NopCloser",
    "io/ioutil.Discard": "io.Discard",
    "io/ioutil.ReadFile": "os.ReadFile",
    "io/ioutil.WriteFile": "os.WriteFile",
    "io/ioutil.ReadDir": "os.ReadDir",
    "io/ioutil.TempDir": "os.MkdirTemp",
    "io/ioutil.TempFile": "os.CreateTemp",
    "os.ErrNotExist": "io/fs.ErrNotExist",
    "os.ErrExist": "io/fs.ErrExist",
    "os.ErrPermission": "io/fs.ErrPermission",
    "reflect.Ptr": "reflect.Pointer",
    "strings.SplitSeq": "strings.Split",
    "strings.FieldsSeq": "strings.Fields",
    "sort.Strings": "slices.Sort",
    "sort.Ints": "slices.Sort",
    "bytes.NewBufferString": "bytes.NewBuffer",
}
_SILENT = "fmt.Print fmt.Printf fmt.Println log.Print log.Printf log.Println print println"

DIALECT = Dialect(
    harmless=frozenset(
        {*(f"std.{name}" for name in _SILENT.split()), *(f"{TESTER.name}.{name}" for name in LOGS)}
        | {"goroutines.Add", "goroutines.Done"}
    ),
    effects=frozenset({"std.setting", f".{RECEIVE}"}),
    handles=frozenset({READ_VARIABLE.name, "std.os.Create", "std.os.CreateTemp", "std.os.OpenFile"}),
    standard=frozenset({"std", GO.name, SET_VARIABLE.name, *assertions.STANDARD}),
    values=frozenset({"std.time.Date", NEW.name}),
    judges=frozenset({ADD_JUDGE.name}),
    dispensable=frozenset({"std.time.Sleep"}),
    strict_booleans=True,
    exact_signatures=True,
    wordiness=4,
    reporter=TESTER.name,
    constructor="<none>",
)


def package(import_path: str) -> str:
    """Name a package as `Dialect` does. Its major version is left out."""
    path = re.sub(r"[./]v\d+(?=/|$)", "", import_path) if "." in import_path else import_path
    path = _MOVED.get(path, path)
    # What starts another program may well start the product.
    is_standard = "." not in path.partition("/")[0] and path != "os/exec"
    return f"std.{path}" if is_standard else assertions.LIBRARIES.get(path, path)


def is_struct(name: str) -> bool:
    return bool(_STRUCTS.fullmatch(name))


def variable(name: str) -> Expr:
    return op("variable", Const(name))


def _setting(name: str) -> Recipe:
    """It changes the process or its files. That it succeeds is no check of the product."""
    return lambda *given: do(call(External("std.setting"), Const(name), op("*", *given))) + returns(_SET_UP_ERROR)


def _exit(code: Expr) -> Body:
    return (shape.If(NOWHERE, equal(code, ZERO), (shape.Skip(NOWHERE),), check(FALSE)),)


def _fuzz(target: Expr) -> Body:
    inputs = (op("given", Const(f"fuzz input {position}")) for position in range(16))
    return (shape.Case(NOWHERE, do(call(target, TESTER, *inputs)), is_test=True),)


def _subtest(_name: Expr, action: Expr) -> Body:
    return (shape.Case(NOWHERE, do(call(action, TESTER)), is_test=True), *returns(TRUE))


def _difference(left: Expr, right: Expr, *options: Expr) -> Expr:
    return op("if", equal_under(left, right, *options), Const(""), Const("<difference>"))


def _cut(whole: Expr, separator: Expr) -> Expr:
    return op(
        "tuple", op("text before", whole, separator), op("text after", whole, separator), holds_text(whole, separator)
    )


def _temporary() -> Expr:
    return op("given", Const("tmp_path"))


_OF_TESTER: dict[str, Recipe] = {
    **dict.fromkeys(FAILURES, lambda *_: check(FALSE)),
    **dict.fromkeys(_SKIPS, lambda *_: (shape.Skip(NOWHERE),)),
    "Run": _subtest,
    "Cleanup": lambda action: do(op("clean up later", action)),
    "TempDir": _temporary,
    "Setenv": _setting("Setenv"),
    "Chdir": _setting("Chdir"),
    "Context": lambda: op("context"),
    "Name": lambda: op("test name"),
    "Failed": lambda: FALSE,
    "Add": lambda *seed: check(op("is tried", *seed)),
    "Fuzz": _fuzz,
}
_STANDARD: dict[str, Recipe] = {
    **{f"tester.{name}": recipe for name, recipe in _OF_TESTER.items()},
    **{f"os.{name}": _setting(name) for name in ("Setenv", "Chdir", "WriteFile", "MkdirAll")},
    **dict.fromkeys(("log.Fatal", "log.Fatalf", "log.Fatalln"), lambda *_: check(FALSE)),
    **dict.fromkeys(("context.Background", "context.TODO"), lambda: op("context")),
    **dict.fromkeys(("os.Exit", "syscall.Exit"), _exit),
    **dict.fromkeys(("bytes.Equal", "slices.Equal", "maps.Equal"), same_items),
    **dict.fromkeys(("strings.Contains", "bytes.Contains"), holds_text),
    **dict.fromkeys(("strings.HasPrefix", "bytes.HasPrefix"), lambda whole, start: op("startswith", whole, start)),
    **dict.fromkeys(("strings.HasSuffix", "bytes.HasSuffix"), lambda whole, end: op("endswith", whole, end)),
    **dict.fromkeys(("strconv.Itoa", "fmt.Sprint"), lambda value: op("str", value)),
    **dict.fromkeys(("path/filepath.Join", "path.Join"), lambda *pieces: op("joined path", op("*", *pieces))),
    "strings.Cut": _cut,
    "strings.ReplaceAll": lambda *given: call(External("std.strings.Replace"), op("*", *given), Const(-1)),
    "len": length,
    "append": lambda items, *more: op("+", or_empty(items), op("list", op("*", *more))),
    "panic": lambda value: check(op("throw", value)),
    "runtime.Goexit": lambda: (shape.Skip(NOWHERE),),
    "testing.Short": lambda: op("is short"),
    "testing.Verbose": lambda: op("is verbose"),
    "testing/synctest.Test": _subtest,
    "os.MkdirTemp": lambda *_: op("tuple", _temporary(), _SET_UP_ERROR),
    "reflect.DeepEqual": equal,
    "slices.Contains": lambda items, item: contains(or_empty(items), item),
    "math.Abs": lambda value: op("abs", value),
    "regexp.MustCompile": same,
    "errors.New": new_error,
    "errors.Is": error_is,
    "errors.As": error_as,
    "errors.AsType": lambda error, kind: op("tuple", op("unwrapped as", error, kind), error_as(error, kind)),
    "os.IsNotExist": lambda error: call(External("std.errors.Is"), error, External("std.io/fs.ErrNotExist")),
}
_FUNCTIONS: dict[str, Recipe] = {
    **{f"std.{name}": recipe for name, recipe in _STANDARD.items()},
    "github.com/google/go-cmp/cmp.Equal": lambda left, right, *options: equal_under(left, right, *options),
    "github.com/google/go-cmp/cmp.Diff": _difference,
    **dict.fromkeys(("k8s.io/utils/ptr.To", "github.com/samber/lo.ToPtr"), same),
}
_METHODS: dict[str, Recipe] = {
    **{name: recipe for name, recipe in METHODS.items() if "<" in name},
    ".Error": message_of,
    "const.MatchString": lambda pattern, whole: op("matches", whole, pattern),
    **dict.fromkeys(("self.T", "parameter.T"), lambda _: TESTER),
}
_CONSTANTS: dict[str, Expr] = {
    **{f"std.{old}": External(f"std.{new}") for old, new in _SUCCESSORS.items()},
    **{f"std.net/http.Method{each.name.title()}": Const(each.value) for each in HTTPMethod},
    **{f"std.net/http.Status{re.sub('[ -]', '', each.phrase)}": Const(each.value) for each in HTTPStatus},
    "std.runtime.GOOS": GOOS,
    "std.runtime.GOARCH": GOARCH,
}


@cache
def model(name: str) -> shape.Function | None:
    if name in _CONSTANTS:
        return function(lambda: _CONSTANTS[name], receiver="property")
    if name in _FUNCTIONS:
        return function(_FUNCTIONS[name])
    if _WRAPPERS.fullmatch(name):
        return function(lambda *given: op(name, op("*", *given)))
    return method(_METHODS[name]) if name in _METHODS else assertions.model(name)
