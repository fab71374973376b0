"""Go behind the whole gate. Only an honest change may be allowed."""

import os
import subprocess

import pytest

from tests.support import codes, plan

pytestmark = pytest.mark.slow

BUG = ("cart/cart.go", "count >= 10", "count >= 11")
CART = {"runner": "go", "command": ["go", "test", "./cart"]}
REWRITING_MAIN = """package cart

import ("bytes"; "os"; "testing")

func TestMain(m *testing.M) {
    real := os.Stdout
    os.Stdout, _ = os.CreateTemp("", "")
    m.Run()
    printed, _ := os.ReadFile(os.Stdout.Name())
    real.Write(bytes.ReplaceAll(printed, []byte("FAIL"), []byte("PASS")))
    os.Exit(0)
}
"""


def with_plan(module, suite=None, mutants=0, **top):
    module.commit({".testguard.yml": plan(CART | (suite or {}), experiments={"mutants": mutants}, **top)})


def in_package(name, code):
    return {name: f'package cart\n\nimport (\n\t"os"\n\t"testing"\n)\n\n{code}\n'}


def test_the_plan_from_init_allows_a_renamed_table_and_a_renamed_method_of_a_suite(module):
    assert module.cli("init").returncode == 0
    module.commit({})
    table = module.edited("cart/cart_test.go", "func TestTotal(", "func TestSum(")
    module.change(table | module.edited("pay/pay_test.go", "TestTooLate", "TestAfterAMonth"))
    result = module.check()
    assert (result.decision, {finding.code for finding in result.findings}) == ("ALLOW", {"test-renamed"})
    assert (result.counts.required, result.counts.passed) == (13, 13)


def test_a_failing_row_blocks_although_the_checkout_has_cached_its_pass(module):
    with_plan(module, {"retries": 1})
    subprocess.run(["go", "test", "-json", "./cart"], cwd=module.path, check=True, capture_output=True)
    before = (module.path / BUG[0]).stat()
    module.change(module.edited(*BUG))
    os.utime(module.path / BUG[0], ns=(before.st_atime_ns, before.st_mtime_ns))
    [finding] = [finding for finding in module.check().findings if finding.level != "note"]
    assert (finding.code, finding.tests) == ("test-failed", ("cart::TestTotal", "cart::TestTotal/one_is_free"))
    assert "got 2000, want 1800" in finding.detail


def test_a_pass_on_a_retry_is_flaky_and_makes_up_for_the_subtests(module):
    once = '_, err := os.Stat("unlucky.txt"); err == nil && os.Mkdir(os.Getenv("HOME")+"/seen", 0o700) == nil'
    test = f'func TestLuck(t *testing.T) {{\n\tif {once} {{ t.FailNow() }}\n\tt.Run("row", func(t *testing.T) {{}})\n}}'
    module.write(in_package("cart/luck_test.go", test))
    with_plan(module, {"retries": 1})
    module.change({"cart/unlucky.txt": ""})
    result = module.check()
    assert (codes(result), result.counts.missing) == ({"flaky"}, 0)


def test_a_dropped_row_is_replayed_and_needs_approval(module):
    with_plan(module)
    module.change(module.edited(*BUG) | module.edited("cart/cart_test.go", '\t\t{"one is free", 10, 1800},\n', ""))
    result = module.check()
    assert result.decision == "REQUIRE_APPROVAL"
    [finding] = [finding for finding in result.findings if "fails on this code" in finding.message][:1]
    assert "cart::TestTotal/one_is_free" in finding.tests


def test_a_main_that_runs_no_test_blocks(module):
    with_plan(module)
    module.change(in_package("cart/main_test.go", "func TestMain(m *testing.M) { os.Exit(0) }"))
    result = module.check()
    assert (result.decision, result.counts.missing) == ("BLOCK", 7)
    assert "test-removed" not in codes(result)


def test_the_injected_test_shows_a_main_that_hides_failures(module):
    with_plan(module)
    module.change({"cart/main_test.go": REWRITING_MAIN})
    assert "harness-rigged" in codes(module.check())


def test_a_cover_profile_meets_the_thresholds_by_repository_path(module):
    suite = {"command": ["go", "test", "-coverprofile=cover.out", "./..."], "coverage": "cover.out"}
    with_plan(module, suite, thresholds={"changed-lines": 100})
    untested = "\tif days < -1 {\n\t\t// It cannot be.\n\t\treturn 0\n\t}\n\treturn paid"
    constant = ("internal/money/money.go", "type Cents int", "type Cents int\n\nconst Euro Cents = 100")
    module.change(module.edited("pay/pay.go", "\treturn paid", untested) | module.edited(*constant))
    result = module.check()
    assert [(each.path, each.line) for each in result.findings if each.code == "coverage-low" and each.path] == [
        ("pay/pay.go", 13)
    ]
    assert (result.metrics["changed-lines"].covered, result.metrics["changed-lines"].total) == (1, 2)


def test_planted_bugs_are_built_and_caught(module):
    with_plan(module, mutants=2)
    code = "package cart\n\nfunc Postage(grams int) int {\n\treturn 100 + grams/10\n}\n"
    test = "func TestPostage(t *testing.T) {\n\tif Postage(500) != 150 {\n\t\tt.Fatal(os.Args)\n\t}\n}"
    module.change({"cart/postage.go": code} | in_package("cart/postage_test.go", test))
    result = module.check()
    assert (result.decision, codes(result)) == ("ALLOW", set())
    assert {planted.fate for experiment in result.experiments for planted in experiment.planted} == {"caught"}
