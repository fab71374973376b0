"""What is kept of the base's build cache."""

import pytest

from testguard.ecosystems.go.toolchain import TOOLCHAIN
from tests.ecosystems.warmth import branch_with_hidden_edit, failed_tests, log_of, own_shelf, require_namespace
from tests.support import MemoryTree, plan, require


@pytest.mark.slow
def test_only_what_changed_is_compiled_again(project, tmp_path, monkeypatch):
    require("go")
    require_namespace()
    kept = own_shelf(tmp_path, monkeypatch)
    test = 'package shop\nimport "testing"\nfunc TestTotal(t *testing.T) { if Total(3) != 15 { t.Fail() } }\n'
    files = {
        "go.mod": "module shop\n",
        "rates/rates.go": "package rates\nconst Rate = 5\n",
        "shop.go": 'package shop\nimport "shop/rates"\nfunc Total(n int) int { return n * rates.Rate }\n',
        "shop_test.go": test,
        ".testguard.yml": plan({"runner": "go", "command": ["go", "test", "-x", "-vet=off", "."]}),
    }
    project.commit(files)
    branch_with_hidden_edit(project, ("shop.go", "n * rates", "n + rates"))
    result = project.check()
    assert len(failed_tests(result)) == 1
    assert kept()
    compiled = [line for line in log_of(result).splitlines() if "/compile " in line]
    assert any("-p shop " in line for line in compiled)
    assert not any("-p shop/rates " in line or "-p testing " in line for line in compiled)


@pytest.mark.parametrize(("edited", "serves"), [("shop.go", True), ("go.sum", True), ("include/rate.h", False)])
def test_the_build_cache_does_not_serve_a_change_to_a_header(edited, serves):
    caches = [cache for cache in TOOLCHAIN.kept if not cache.is_download]
    assert {cache.serves(MemoryTree({}), MemoryTree({}), [edited]) for cache in caches} == {serves}
