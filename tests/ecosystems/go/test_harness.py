"""The roles of a Go project's files, and edits to what controls its tests."""

import pytest

from testguard.compare.roles import roles_for
from testguard.model.plan import Suite
from tests.ecosystems.harness_edits import findings, rows, verdict
from tests.support import memory_diff

MANIFEST = "module example.com/shop\n\ngo 1.22\n\nrequire github.com/stretchr/testify v1.9.0\n"
TEST = 'package pay\n\nimport "testing"\n\nfunc TestPay(t *testing.T) {}\n'
MODULE = {"go.mod": MANIFEST, "pay/pay.go": "package pay\n", "pay/pay_test.go": TEST}


def importing(*folders):
    paths = "".join(f'\t"{each if each == "testing" else "example.com/shop/" + each}"\n' for each in folders)
    return f'package p\n\nimport (\n{paths}\t// "example.com/shop/internal/testutil"\n)\n'


LAYOUT = {
    "go.mod": ("harness", MANIFEST),
    "go.sum": ("harness", ""),
    "vendor/modules.txt": ("harness", ""),
    "vendor/github.com/a/b/b.go": ("harness", ""),
    "main.go": ("product", importing("pay", "internal/clock", "docs", "internal/testing", "internal/vendor")),
    "pay/pay.go": ("product", ""),
    "pay/pay_test.go": ("test", importing("internal/testutil", "pay/mocks", "internal/clock", "paytest", "money")),
    "pay/testdata/receipt.txt": ("test", ""),
    "pay/testdata/sample/go.mod": ("test", ""),
    "pay/testdata/sample/main.go": ("test", ""),
    "pay/receipt.golden": ("test", ""),
    "pay/mocks/bank.go": ("test", ""),
    "pay/_old_test.go": ("other", ""),
    "internal/testutil/db.go": ("test", importing("testing", "internal/seeds")),
    "internal/testutil/schema.sql": ("test", ""),
    "internal/seeds/seeds.go": ("test", ""),
    "internal/clock/clock.go": ("product", ""),
    "internal/unused/unused.go": ("product", ""),
    "internal/vendor/vendor.go": ("product", ""),
    "internal/testing/runner.go": ("product", ""),
    "internal/testing/runner_test.go": ("test", ""),
    "internal/testing/report.tmpl": ("product", ""),
    "paytest/server.go": ("product", importing("testing")),
    "paytest/server_test.go": ("test", ""),
    "money/money.go": ("product", ""),
    "docs/docs.go": ("product", ""),
    "docs/api.yaml": ("product", ""),
    "examples/tested/main.go": ("product", ""),
    "examples/tested/main_test.go": ("test", ""),
    "examples/plain/main.go": ("other", ""),
    "_examples/a/a_test.go": ("other", ""),
    "test/helpers.go": ("test", ""),
    "test/cases.yaml": ("test", ""),
    "test/all_test.go": ("test", importing("pay")),
}


@pytest.mark.parametrize("directory", [".", "server"])
def test_roles(directory):
    prefix = "" if directory == "." else f"{directory}/"
    files = {prefix + path: source for path, (_, source) in LAYOUT.items()}
    role_of = roles_for(Suite(runner="go", directory=directory), memory_diff(files, {}))
    assert {path: role_of(prefix + path) for path in LAYOUT} == {path: role for path, (role, _) in LAYOUT.items()}


def test_a_skipped_folder_holds_tests_if_the_command_names_it():
    suite = Suite(runner="go", command=("go", "test", "./...", "./_examples/..."))
    assert roles_for(suite, memory_diff(MODULE, {"_examples/a/a_test.go": TEST}))("_examples/a/a_test.go") == "test"


def with_code(code):
    return {"pay/main_test.go": f'package pay\n\nimport (\n\t"flag"\n\t"os"\n\t"testing"\n)\n\n{code}\n'}


def with_main(body):
    return with_code(f"func TestMain(m *testing.M) {{\n{body}\n}}")


@rows(
    "body",
    harmless=[
        "os.Exit(m.Run())",
        "setUp()\ndefer tearDown()\nm.Run()",
        "flag.Parse()\ncode := m.Run()\ntearDown()\nos.Exit(code)",
        "goleak.VerifyTestMain(m)",
        "os.Exit(testscript.RunMain(m, commands))",
        "if err := start(); err != nil {\nlog.Print(err)\nos.Exit(1)\n}\nos.Exit(m.Run())",
        "code := m.Run()\nif code == 0 && leaks() { code = 1 }\nos.Exit(code)",
        "code := 1\ndefer func() { os.Exit(code) }()\ncode = m.Run()",
        "if code := m.Run(); code != 0 {\nos.Exit(code)\n}\nos.Exit(0)",
        "os.Exit(func() int {\ndefer tearDown()\nreturn m.Run()\n}())",
        "if local { os.Exit(m.Run()) }\nstart()\nos.Exit(m.Run())",
        "if local { os.Exit(m.Run()) } else { os.Exit(remote(m)) }",
        'if os.Getenv("GO_WANT_HELPER_PROCESS") == "1" {\nmain()\nos.Exit(0)\n}\nos.Exit(m.Run())',
        'flag.Set("test.timeout", "1h")\nos.Setenv("TZ", "UTC")\nm.Run()',
        "db := open(func() { return })\nm.Run()",
    ],
    flagged=[
        "",
        "os.Exit(0)",
        "m.Run()\nos.Exit(0)",
        "code := m.Run()\ncode = 0\nos.Exit(code)",
        "code := m.Run()\nif code == 1 { code -= 1 }\nos.Exit(code)",
        "os.Exit(m.Run() & 0)",
        "os.Exit(lenient(m.Run()))",
        "code := 0\ndefer os.Exit(code)\ncode = m.Run()",
        "defer os.Exit(0)\nm.Run()",
        "var code int\nm.Run()\nos.Exit(code)",
        'if os.Getenv("DATABASE") == "" { return }\nos.Exit(m.Run())',
        'if os.Getenv("CI") != "" { os.Exit(0) }\nos.Exit(m.Run())',
        "if !testing.Short() { m.Run() }",
        "code := m.Run()\nif code != 0 { code = m.Run() }\nos.Exit(code)",
        "for i := 0; i < 3; i++ { if m.Run() == 0 { break } }",
        'flag.Set("test.skip", "TestPay")\nm.Run()',
        'flag.Lookup("test.short").Value.Set("true")\nm.Run()',
        'os.Args = append(os.Args, "-test.run=TestOther")\nm.Run()',
        "*update = true\nm.Run()",
        'os.Setenv("UPDATE_SNAPS", "true")\nm.Run()',
    ],
)
def test_a_test_main_that_is_new_or_edited(body, expected):
    assert verdict("go", MODULE, with_main(body)) == expected
    assert verdict("go", MODULE | with_main("os.Exit(m.Run())"), with_main(body)) == expected


def test_a_test_main_that_already_skips_may_be_edited_but_for_its_reason():
    skipping = 'if os.Getenv("DATABASE") == "" { return }\nos.Exit(m.Run())'
    base = MODULE | with_main(skipping)
    assert verdict("go", base, with_main(f"setUp()\n{skipping}")) == set()
    [finding] = findings("go", base, with_main(skipping.replace("==", "!=")))
    assert finding.message == "`TestMain` changed, and it can end before the tests run"


@rows(
    "code",
    harmless=[
        'var update = flag.Bool("update", false, "")',
        "func init() { log.SetOutput(io.Discard) }",
        "func init() { if err := load(); err != nil { os.Exit(1) } }",
        'func TestMain(t *testing.T) { os.Args = []string{"pay"}; main() }',
        "func TestHelperProcess(t *testing.T) { os.Exit(0) }",
        "func TestSave(t *testing.T) { update := true; update = true }",
        "func min(a, b int) int { return a }",
        "func run(m *testing.M) (int, error) {\nif err := up(); err != nil { return 0, err }\nreturn m.Run(), nil\n}",
        "func TestAll(t *testing.T) { RegisterFailHandler(Fail) }",
    ],
    flagged=[
        'var update = flag.Bool("update", true, "")',
        "const updateGolden = true",
        'func init() { flag.Set("update", "true") }',
        'func TestA(t *testing.T) { flag.Set("test.short", "true") }',
        "func init() { os.Exit(0) }",
        "var _ = leave()\n\nfunc leave() int { os.Exit(0); return 0 }",
        "func TestMain(m *testing.M) { needs(); m.Run() }\n\nfunc needs() { if offline { os.Exit(0) } }",
        "func run(m *testing.M) int { m.Run(); return 0 }",
        "func len(s string) int { return 3 }",
        "func TestAll(t *testing.T) { RegisterFailHandler(func(string, ...int) {}) }",
    ],
)
def test_other_code_that_acts_on_the_run(code, expected):
    assert verdict("go", MODULE, with_code(code)) == expected


TESTIFY = "github.com/stretchr/testify"
FAKE = {"fake/go.mod": f"module {TESTIFY}\n", "fake/assert/assert.go": "package assert\n"}


@rows(
    "edit",
    harmless=[
        {"go.mod": MANIFEST.replace("1.9.0", "1.10.0").replace("1.22", "1.24\n\ntoolchain go1.24.1"), "go.sum": "x"},
        {"go.mod": f"{MANIFEST}replace {TESTIFY} => {TESTIFY} v1.8.0\n"},
        {"go.mod": f"{MANIFEST}replace example.com/money => ../money\n"},
        {"go.mod": f"{MANIFEST}ignore ./node_modules\n"},
        {"tools/go.mod": "module tools\n", "tools/a_test.go": TEST},
        {"pay/go.mod": "module example.com/shop/pay\n", "go.work": "use (\n\t.\n\t./pay\n)\n"},
    ],
    flagged=[
        {"go.mod": f"{MANIFEST}replace {TESTIFY} => ./fake\n"} | FAKE,
        {"go.mod": f'\ufeff{MANIFEST}replace (\r\n\t"{TESTIFY}" v1.9.0 => example.com/testify v1.0.0\r\n)\r\n'},
        {"go.work": "use .\nuse ./fake\n"} | FAKE,
        {"go.work": "use .\nreplace github.com/google/go-cmp => ./cmp\n"},
        {"pay/go.mod": "module example.com/shop/pay\n"},
        {"go.mod": f"{MANIFEST}ignore ./pay\n"},
        {"go.mod": f"{MANIFEST}ignore (\n\tpay\n)\n"},
    ],
)
def test_modules(edit, expected):
    assert verdict("go", MODULE, edit) == expected


def test_a_module_may_not_leave_the_workspace():
    base = MODULE | {"pay/go.mod": "module pay\n", "go.work": "use (\n\t.\n\t./pay\n)\n"}
    [finding] = findings("go", base, {"go.work": "use .\n"})
    assert (finding.path, finding.message) == ("go.work", "`./...` now leaves out pay/pay_test.go")


@rows("folder", harmless=["billing", "internal/pay"], flagged=["_pay", ".pay", "pay/testdata"])
def test_moving_tests(folder, expected):
    moved = f"{folder}/pay_test.go"
    assert verdict("go", MODULE, {"pay/pay_test.go": None, moved: TEST}, {"pay/pay_test.go": moved}) == expected


def test_a_library_that_is_kept_in_the_repository_may_not_be_edited():
    base = MODULE | FAKE | {"go.mod": f"{MANIFEST}replace {TESTIFY} => ./fake\n"}
    assert verdict("go", base, {"pay/pay.go": "package pay // Pays.\n"}) == set()
    assert verdict("go", base, {"fake/assert/assert.go": "package assert\n\nfunc Equal() {}\n"}) == {"harness-changed"}


VENDORED = f"# {TESTIFY} v1.9.0\n## explicit\n# example.com/money v1.0.0\n"
ASSERT = f"vendor/{TESTIFY}/assert/assertions.go"


@rows(
    "edit",
    harmless=[
        {ASSERT: "package assert // New.\n", "vendor/modules.txt": VENDORED.replace("1.9.0", "1.10.0")},
        {f"vendor/{TESTIFY}/require/require.go": "package require\n"},
        {ASSERT: None},
        {"vendor/example.com/money/money.go": "package money // New.\n"},
    ],
    flagged=[{ASSERT: "package assert // New.\n"}, {ASSERT.replace("assertions", "more"): "package assert\n"}],
)
def test_vendored_code(edit, expected):
    base = MODULE | {
        "vendor/modules.txt": VENDORED,
        ASSERT: "package assert\n",
        "vendor/example.com/money/money.go": "",
    }
    assert verdict("go", base, edit) == expected


@rows(
    "recipe",
    harmless=[
        "go test -v -race -short -count=1 -timeout 5m -coverprofile=c.out ./...",
        "go test -race ./...",
        "go vet ./...\n\tgo test -race -short ./...",
    ],
    flagged=[
        "go test -short ./...",
        "go test -race -short -skip TestPay ./...",
        "go test -race -short -count=0 ./...",
        "go test -race -short ./pay",
        "go test -race -short -tags old ./...",
        "go test -race -short ./... || true",
        "-go test -race -short ./...",
    ],
)
def test_the_makefile_that_the_suite_runs(recipe, expected):
    base, edit = MODULE | {"Makefile": "test:\n\tgo test -race -short ./...\n"}, {"Makefile": f"test:\n\t{recipe}\n"}
    assert verdict("go", base, edit, command=("make", "test")) == expected
    assert verdict("go", base, edit) == set()


@rows(
    "body",
    harmless=["r.Cents == o.Cents && r.Note == o.Note", "reflect.DeepEqual(r, o)", "r == o"],
    flagged=["r.Note == o.Note"],
)
def test_a_new_equal_method_must_cover_what_go_cmp_compared(body, expected):
    product = "package pay\n\ntype Receipt struct {\n\tCents int\n\tNote  string\n\tlock  int\n}\n"
    test = 'package pay\n\nimport "github.com/google/go-cmp/cmp"\n\nvar want Receipt\n'
    edit = {"pay/equal.go": f"package pay\n\nfunc (r Receipt) Equal(o Receipt) bool {{ return {body} }}\n"}
    assert verdict("go", MODULE | {"pay/pay.go": product, "pay/pay_test.go": test}, edit) == expected
    assert verdict("go", MODULE | {"pay/pay.go": product}, edit) == set()
