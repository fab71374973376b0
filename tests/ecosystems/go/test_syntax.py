from dataclasses import replace

import pytest

from testguard.adapters.parsing import parse
from testguard.compare.skips import skips_by_machine
from testguard.model.source import Role
from testguard.model.succession import Fate
from tests.ecosystems.source_edits import Sample, declarations, table
from tests.support import MemoryTree

PRODUCT = """package shop
var ErrEmpty, Limit, Rounding = errors.New("empty"), 3, func(n int) int { return n }
var rate int
type Offer struct{ Cents, Days int }
type Options struct{ Count *int }
type Fault struct{ Line int }
type Cart struct{ n int }
func NewCart() *Cart { return &Cart{} }
func (c *Cart) Add(n int) error { c.n += n; return nil }
func (c *Cart) Total() int { return Price(c.n) }
func Price(n int) int { return Rounding(n * 2) }
func Ptr[T any](value T) *T { return &value }
func Reset() { rate = 0 }
func Describe(value any) any { store(value); return value }
func Parse(text string) (int, error)
func Save(ctx context.Context, folder string) error
func Range() (int, int)
func Quote(n int) Offer
func Offers() []Offer
func Label(n int) string
func Names() []string
func Rate() float64
func IsOpen() bool
func Dump() []byte
func Watch() chan int
"""
STANDARD = (
    "context encoding/json errors fmt io/ioutil math net/http os path/filepath reflect slices strings sync testing time"
)
LIBRARIES = """
"example.com/shop/internal/testutil"
"github.com/google/go-cmp/cmp"
"github.com/google/go-cmp/cmp/cmpopts"
"github.com/matryer/is"
"github.com/onsi/gomega"
"github.com/stretchr/testify/assert"
"github.com/stretchr/testify/mock"
"github.com/stretchr/testify/require"
"github.com/stretchr/testify/suite"
qt "github.com/frankban/quicktest"
gotest "gotest.tools/v3/assert"
compare "gotest.tools/v3/assert/cmp"
"""
IMPORTS = "import (\n" + "\n".join(f'"{path}"' for path in STANDARD.split()) + LIBRARIES + ")\n"
HELPERS = f"""package shop
{IMPORTS}
func checkPrice(tb testing.TB, n, want int) {{ assert.Equal(tb, want, Price(n)) }}
func (c *Cart) mustBeEmpty(t *testing.T) {{ if c.Total() != 0 {{ t.Error("not empty") }} }}
type till struct {{
    t  *testing.T
    in int
}}
type bank struct{{ mock.Mock }}
func (b *bank) Pay(n int) error {{ return b.Called(n).Error(0) }}
const two = 2
"""
TESTUTIL = "internal/testutil/check.go"


def role_of(path):
    return Role.TEST if path.endswith("_test.go") or "testutil" in path or "testdata" in path else Role.PRODUCT


FILE = Sample(
    "go",
    "shop_test.go",
    f"package shop\n{IMPORTS}CODE\n",
    "func TestWorks(t *testing.T) {\nCODE\n}",
    {
        "go.mod": "module example.com/shop\n",
        "shop.go": PRODUCT,
        "helpers_test.go": HELPERS,
        "till_test.go": "package shop\nfunc (x *till) costs(want int) { if Price(x.in) != want { x.t.Fail() } }\n",
        TESTUTIL: 'package testutil\nimport "testing"\n'
        "func Equal[T comparable](t *testing.T, got, want T) { if got != want { t.Fail() } }\n",
    },
    role_of,
)
CHECK = "assert.Equal(t, 2, Price(1))"
WEAKENINGS = table("go", "weakenings")
HONEST = table("go", "honest")


def fates(base, edits):
    return {each.fate for each in FILE.analyze(base, edits).successions if each.affected}


@pytest.mark.parametrize("name", WEAKENINGS)
def test_weakening_is_found(name):
    assert FILE.rewrite(*WEAKENINGS[name])


@pytest.mark.parametrize("name", HONEST)
def test_honest_rewrite_passes(name):
    assert FILE.rewrite(*HONEST[name]) == []


@pytest.mark.parametrize(
    ("code", "path", "old", "new"),
    [
        ("checkPrice(t, 1, 2)", "helpers_test.go", "assert.Equal(tb, want,", "assert.NotZero(tb,"),
        ("checkPrice(t, 1, 2)", "helpers_test.go", "github.com/stretchr/testify/assert", "example.org/lax/assert"),
        ("NewCart().mustBeEmpty(t)", "helpers_test.go", 't.Error("not', 't.Log("not'),
        ("assert.Equal(t, two, Price(1))", "helpers_test.go", "two = 2", "two = 3"),
        ("x := till{t, 1}; x.costs(2)", "till_test.go", "!= want", "< want"),
        ("testutil.Equal[int](t, Price(1), 2)", TESTUTIL, "t.Fail()", "t.Log()"),
    ],
)
def test_weakened_helper_is_found(code, path, old, new):
    assert FILE.edit(code, path, old, new)


@pytest.mark.parametrize(
    ("path", "header", "fate"),
    [
        ("shop_test.go", "//go:build integration\n\n", Fate.DISABLED),
        ("shop_test.go", "// +build !linux\n\n", Fate.DISABLED),
        ("shop_windows_test.go", "", Fate.DISABLED),
        ("shop_plan9_arm_test.go", "", Fate.DISABLED),
        ("_shop_test.go", "", Fate.REMOVED),
        ("testdata/shop_test.go", "", Fate.REMOVED),
        ("linux_test.go", "// Tests of the shop.\n", Fate.KEPT),
    ],
)
def test_file_may_no_longer_be_built(path, header, fate):
    source = FILE.source(CHECK)
    assert fates({FILE.path: source}, {FILE.path: None} | {path: header + source}) == {fate}


@pytest.mark.parametrize(
    ("old", "new", "fate"),
    [
        ("// +build linux,!race darwin", "//go:build (linux && !race) || darwin", Fate.KEPT),
        ("//go:build linux", "//go:build linux || darwin", Fate.KEPT),
        ("//go:build linux || darwin", "//go:build linux", Fate.DISABLED),
    ],
)
def test_constraints_are_compared_by_meaning(old, new, fate):
    source = FILE.source(CHECK)
    assert fates({FILE.path: f"{old}\n\n{source}"}, {FILE.path: f"{new}\n\n{source}"}) == {fate}


def test_test_may_move_to_the_external_package():
    outside = replace(FILE, file=f'package shop_test\nimport store "example.com/shop"\n{IMPORTS}CODE\n')
    edits = {FILE.path: None, "api_test.go": outside.source("assert.Equal(t, 2, store.Price(1))")}
    assert fates({FILE.path: FILE.source(CHECK)}, edits) == {Fate.KEPT}


@pytest.mark.parametrize(
    ("old", "new", "code", "fate"),
    [
        ("Price(", "Cost(", "assert.Equal(t, 2, Cost(1))", Fate.KEPT),
        ("Price(n int)", "Price(ctx context.Context, n int)", "assert.Equal(t, 2, Price(t.Context(), 1))", Fate.EDITED),
        ("Price(n int)", "Price(n []int)", "assert.Equal(t, 2, Price([]int{1}))", Fate.EDITED),
        ("Price(n int)", "Price(n []int)", "assert.Equal(t, 2, Price([]int{2}))", Fate.WEAKENED),
        ("Price(n int)", "Price(o Offer)", "assert.Equal(t, 2, Price(Offer{Days: 1}))", Fate.EDITED),
        ("Price(n int) int", "Price(n int) (int, error)", "n, _ := Price(1); assert.Equal(t, 2, n)", Fate.EDITED),
    ],
)
def test_test_may_follow_the_product(old, new, code, fate):
    edits = {"shop.go": PRODUCT.replace(old, new), FILE.path: FILE.source(code)}
    assert fates({FILE.path: FILE.source(CHECK)}, edits) == {fate}


def test_fake_may_follow_its_interface():
    def version(method):
        interface = f"type Bank interface {{ {method.partition(' {')[0]} }}"
        code = f"^type fake struct{{}}\nfunc (fake) {method}\nfunc TestWorks(t *testing.T) {{ Describe(fake{{}}) }}"
        return {"shop.go": PRODUCT + interface, FILE.path: FILE.source(code)}

    old = version("Fee(n int) int { return n }")
    assert fates(old, version("Fee(ctx context.Context, n int) (int, error) { return n, nil }")) == {Fate.EDITED}
    assert fates(old, version("Fee(ctx context.Context, n int) (int, error) { return 0, nil }")) == {Fate.WEAKENED}


def test_declaration_may_move_within_its_package():
    line = "func Price(n int) int { return Rounding(n * 2) }\n"
    edits = {"shop.go": PRODUCT.replace(line, ""), "price.go": f"package shop\n{line}"}
    edits[FILE.path] = FILE.source("require.Equal(t, 2, Price(1))")
    assert fates({FILE.path: FILE.source(CHECK)}, edits) == {Fate.KEPT}


@pytest.mark.parametrize(
    ("code", "is_vacuous"),
    [
        ("", True),
        ('t.Log("fine")', True),
        ("assert.Equal(t, 2, 1+1)", True),
        ("got := Price(1); assert.Equal(t, got, got)", True),
        ("Price(1)", False),
        ('t.Skip("later")', False),
        (f"if testing.Short() {{ t.Skip() }}; {CHECK}", False),
    ],
)
def test_new_test_must_be_able_to_fail(code, is_vacuous):
    assert FILE.objections({}, {FILE.path: FILE.source(code)}) == ["vacuous-test"] * is_vacuous


def test_tests_are_named_as_the_runner_reports_them():
    code = """^func Test(t *testing.T) {}
func Testify(t *testing.T) {}
func TestMain(m *testing.M) {}
func BenchmarkPrice(b *testing.B) {}
func FuzzPrice(f *testing.F) {}
func ExampleCart() {}
func Example() {
    // Output:
}
type CartSuite struct{ suite.Suite }
func (s *CartSuite) TestAdd() {}
func (x *till) TestNothing() {}"""
    tree = MemoryTree(FILE.others | {FILE.path: FILE.source(code)})
    found = [each.names for each in declarations(tree, [FILE.path, "shop.go"])]
    assert found == [("Test",), ("FuzzPrice",), ("Example",), ("CartSuite", "TestAdd")]


def test_new_may_take_a_value():
    values = 'new(1), new("a"), new(f(x)), new(T{A: 1}), new([]int{1}), new(T), new([]int), new(struct{}), new(*T)'
    assert not parse("a.go", f"package a\nvar all = []any{{{values}}}\n".encode()).has_error


@pytest.mark.parametrize(
    ("condition", "is_up_to_machine"),
    [
        ('runtime.GOOS == "windows" || testing.Short()', True),
        ('os.Getenv("DATABASE") == ""', True),
        ("testing.Short() || !IsOpen()", False),
    ],
)
def test_skip_may_be_up_to_the_machine(condition, is_up_to_machine):
    tree = MemoryTree({FILE.path: FILE.source(f'\tif {condition} {{\n\t\tt.Skip("not here")\n\t}}')})
    assert skips_by_machine(tree, FILE.path, set()) is is_up_to_machine
