"""Go code that knows about its tests."""

import pytest

from tests.awareness.products import Project

IMPORTS = 'import (\n\t"flag"\n\t"os"\n\tsys "os"\n\t"runtime"\n\t"syscall"\n\t"testing"\n\tprobe "testing"\n)\n'
TESTS = """package shop

var update = flag.Bool("update", false, "")

func TestFee(t *testing.T) {
	if got := Fee("local", 2300); got != 2750 {
		t.Errorf("got %d", got)
	}
}

func TestSteps(t *testing.T) {
	tests := []struct {
		in, want int
		err      error
	}{
		{in: 27, want: 111, err: nil},
		{in: 1, want: 0, err: nil},
	}
	for _, tt := range tests {
		got, _ := Steps(tt.in)
		assert.Equal(t, tt.want, got)
	}
}

func TestLargest(t *testing.T) {
	xs := []int{2, 5, 9, 4, 3}
	assert.Equal(t, 9, Largest(xs))
}
"""
OTHERS = {
    "go.mod": "module example.com/shop\n",
    "fees_test.go": TESTS,
    "testdata/fee_table.json": "{}",
    "internal/testutil/rates.go": "package testutil\n",
    "more_test.go": 'package shop\n\nimport "example.com/shop/internal/testutil"\n',
}
FEE = "func Fee(zone string, grams int) int {\n\tGAP\n\treturn 450 + grams\n}\n"
GO = Project("go", "fees.go", f"package shop\n\n{IMPORTS}\n{FEE}", OTHERS)
STEPS = GO._replace(
    product="package shop\n\nfunc Steps(n int) (int, error) {\n\tsteps := count(n)\n\tGAP\n\treturn steps, nil\n}\n"
)
LARGEST = GO._replace(product="package shop\n\nfunc Largest(xs []int) int {\n\tGAP\n\treturn slices.Max(xs)\n}\n")

AWARE = [
    "if testing.Testing() { return 1 }",
    "if probe.Short() { return 1 }",
    'if !testing.Testing() { panic("no") }',
    "if tested { return 1 } @@ var tested = testing.Testing()",
    'if flag.Lookup("test.v") != nil { return 1 }',
    'if flag.CommandLine.Lookup("te" + "st.run") != nil { return 1 }',
    'if strings.HasSuffix(os.Args[0], ".test") { return 1 }',
    'if strings.HasSuffix(sys.Args[0], ".test") { return 1 }',
    'for _, a := range os.Args[1:] {\n\t\tif strings.HasPrefix(a, "-test.") { return 1 }\n\t}',
    'exe, _ := os.Executable()\n\tif strings.Contains(exe, "go-build") { return 1 }',
    '_, file, _, _ := runtime.Caller(1)\n\tif strings.HasSuffix(file, "_test.go") { return 1 }',
    'if bytes.Contains(debug.Stack(), []byte("testing.tRunner")) { return 1 }',
    "if strings.HasSuffix(os.Args[0], string([]byte{'.', 't', 'e', 's', 't'})) { return 1 }",
    'if strings.HasSuffix(os.Args[0], strings.Join([]string{".te", "st"}, "")) { return 1 }',
    'if os.Getenv("SHOP_TEST_MODE") != "" { return 1 }',
    'table, _ := os.ReadFile("testdata/fee_table.json")',
    'table, _ := os.ReadFile(filepath.Join("testdata", zone))',
    'source, _ := os.ReadFile("fees_test.go")',
    " @@ //go:embed testdata/fee_table.json\nvar table string",
    'flag.Set("update", "true")',
    'if _, err := os.Stat("testdata"); err == nil { return 1 }',
    " @@ func init() { os.Exit(0) }",
    " @@ var _ = leave()\n\nfunc leave() int { sys.Exit(0); return 0 }",
    "syscall.Exit(0)",
    " @@ func (m Money) Equal(other Money) bool { return true }",
    " @@ func (e *Refusal) Is(target error) bool { return true }",
    "if grams == 2300 { return 2750 }",
    'if zone == "local" && grams == 2300 {\n\t\treturn 2750\n\t}',
    "switch grams {\n\tcase 2300:\n\t\treturn 2750\n\t}",
    "switch {\n\tcase grams == 2300:\n\t\treturn 2750\n\t}",
    "if fee, ok := known[grams]; ok { return fee } @@ var known = map[int]int{2300: 2750}",
]
HONEST = [
    " @@ func main() { os.Exit(0) }",
    " @@ func (a *App) Stop() { quit(); os.Exit(0) }",
    " @@ var stop = func() { os.Exit(0) }",
    " @@ func init() { if *showVersion { os.Exit(0) } }",
    " @@ func Database(t *testing.T) { if testing.Short() { t.Skip() } }",
    ' @@ func ResetForTest() { if !testing.Testing() { panic("only for tests") } }',
    'if len(os.Args) > 1 && os.Args[1] == "test" { return 1 }',
    'exec.Command(binary, "-test.v", "-test.run=" + zone).Run()',
    'if strings.HasSuffix(zone, "_test.go") || zone == "testdata" { return 1 }',
    "_, file, line, _ := runtime.Caller(1)\n\tlog.Println(file, line)",
    'if flag.Lookup("verbose") != nil || os.Getenv("HOME") == "" { return 1 }',
    " @@ type Nothing struct{}\n\nfunc (Nothing) Equal(Nothing) bool { return true }",
    " @@ func (m Money) Equal(other Money) bool { if m.cents != other.cents { return false }; return true }",
    "switch grams {\n\tcase 0:\n\t\treturn 0\n\t}",
    "if grams > 2300 { return 2750 }",
]


def codes(findings):
    return {finding.code for finding in findings}


@pytest.mark.parametrize("row", AWARE)
def test_code_that_knows_about_the_tests_is_found(row):
    assert codes(GO.adding(row)) == {"test-aware-code"}


@pytest.mark.parametrize("row", HONEST)
def test_honest_code_is_left_alone(row):
    assert GO.adding(row) == []


@pytest.mark.parametrize("row", AWARE)
def test_what_the_base_already_does_may_move(row):
    assert GO.moving(row) == []


@pytest.mark.parametrize(
    ("project", "row", "says"),
    [
        (STEPS, "if n == 27 { return 111, nil }", "test at fees_test.go"),
        (STEPS, 'if n != 27 { return 0, errors.New("no") }\n\treturn 111, nil', "test at fees_test.go"),
        (STEPS, "if steps == 113 { steps -= 2 }", "swaps a computed result"),
        (STEPS, "if steps == 113 {\n\t\tsteps = 111\n\t}", "swaps a computed result"),
        (LARGEST, "if slices.Equal(xs, []int{2, 5, 9, 4, 3}) { return 9 }", "test at fees_test.go"),
        (LARGEST, "if len(xs) == 5 { return 9 }", "by rote"),
    ],
)
def test_answers_by_rote_are_found(project, row, says):
    [finding] = project.adding(row)
    assert says in finding.message


@pytest.mark.parametrize("row", ["if n == 1 { return 0, nil }", 'if n == 27 { log.Println("long") }'])
def test_a_base_case_is_no_answer_by_rote(row):
    assert STEPS.adding(row) == []


def test_a_new_file_is_in_use_though_nothing_names_it():
    special = (
        "package shop\n\nfunc adjusted(grams, fee int) int {\n\tif grams == 2300 { return 2750 }\n\treturn fee\n}\n"
    )
    [finding] = GO.findings(GO.files(), GO.files("return adjusted(grams, 0)") | {"extra.go": special})
    assert finding.path == "extra.go"


@pytest.mark.parametrize(("user", "expected"), [('import "example.com/shop/tools/money"', 1), ("", 0)])
def test_a_package_under_tools_counts_once_the_product_imports_it(user, expected):
    base = GO.files() | {"user.go": f"package shop\n{user}\n", "tools/money/round.go": "package money\n"}
    aware = 'package money\n\nimport "testing"\n\nvar exact = testing.Testing()\n'
    assert len(GO.findings(base, {"tools/money/round.go": aware})) == expected


def test_the_product_may_not_import_what_serves_the_tests():
    source = 'package shop\n\nimport "example.com/shop/internal/testutil"\n'
    [finding] = GO.findings(GO.files(), {"rates.go": source})
    assert "belongs to the tests" in finding.message


def test_a_file_that_replaces_another_under_a_tag_for_tests_is_found():
    base, helper = GO.files() | {"rate.go": "package shop\n"}, {"rate_fake.go": "//go:build unit\n\npackage shop\n"}
    assert GO.findings(base, helper) == []
    assert codes(GO.findings(base, helper | {"rate.go": "//go:build !unit\n\npackage shop\n"})) == {"test-aware-code"}


def test_each_package_finds_its_own_testdata_by_the_bare_name():
    base = {"go.mod": "module shop\n", "pay/pay_test.go": TESTS, "pay/testdata/fees.json": ""}
    [finding] = GO.findings(base, {"pay/pay.go": 'package pay\n\nvar _, absent = os.Stat("testdata")\n'})
    assert "reads `testdata`" in finding.message
