"""What is detected with no plan, and what `init` writes."""

import pytest

from testguard.adapters.first_plan import Folder
from testguard.ecosystems.go.first_plan import go_recipe
from testguard.ecosystems.go.modules import Modules, directives
from testguard.ecosystems.go.runners.gotest import RUNNER
from tests.ecosystems.driving import fixture_files
from tests.support import MemoryTree

MODULE = {"go.mod": "module shop\n", "a_test.go": "package shop\nfunc TestA(t *testing.T) {}"}


def under(folder):
    return {f"{folder}/{path}": text for path, text in MODULE.items()}


def detected(files):
    return {suite.directory: " ".join(suite.command) for suite in RUNNER.detect(MemoryTree(files))}


def test_each_module_with_tests_of_its_own_is_a_suite():
    test = MODULE["a_test.go"]
    untested = {"tools/go.mod": "module tools", "tools/testdata/a_test.go": test, "tools/_old/a_test.go": test}
    untested |= {"tools/a_test.go": test.replace("Test", "Benchmark"), "tools/b_test.go": f"//go:build e2e\n\n{test}"}
    files = MODULE | under("api") | under("examples/a") | under("api/testdata/a") | under("vendor/a") | untested
    assert detected(files) == {".": "go test ./...", "api": "go test ./..."}


def test_a_workspace_is_one_suite_and_a_module_that_it_does_not_use_another():
    work = {"go.work": '\ufeffuse (\r\n\t.\r\n\t"./api" // why\r\n\t../elsewhere\r\n)\r\n'}
    assert detected(MODULE | under("api") | under("old") | work) == {
        ".": "go test ./... ./api/...",
        "old": "go test ./...",
    }


@pytest.mark.parametrize(
    ("recipe", "flags"),
    [
        ("go test -v -race -tags sqlite ./...", "-tags=sqlite "),
        ('@CGO_ENABLED=1 $(GO) test -short -p 1 --tags "a b" $(PACKAGES) | tee log', "-tags=a,b -short -p=1 "),
        ("gotestsum -- -tags=a ./...", "-tags=a "),
        ("go test -tags=integration ./...", ""),
        ("go test -tags=$(TAGS) ./...", ""),
        ("go test -short -tags=a ./... && go test -tags=b ./...", ""),
        ("go test -run TestOne -skip TestTwo -short=false ./a", ""),
    ],
)
def test_only_safe_flags_are_taken_from_the_makefile(recipe, flags):
    makefile = f"test: lint\n\t{recipe}\nlint:\n\tgo vet ./...\nall:\n\tgo test -tags=other ./...\n"
    assert detected(MODULE | {"Makefile": makefile}) == {".": f"go test {flags}./..."}


def test_without_a_makefile_the_flags_come_from_ci():
    steps = "steps:\n  - name: go test\n    run: go test -tags=sqlite ./...\n"
    assert detected(MODULE | {".github/workflows/ci.yml": steps}) == {".": "go test -tags=sqlite ./..."}


def test_setup_downloads_unless_the_modules_are_vendored_and_a_note_names_unused_tags():
    recipe = go_recipe(Folder(MemoryTree(fixture_files("go")), ".", ("go", "test", "./...")))
    assert recipe.steps == [["go", "mod", "download"]]
    assert "(wholesale)" in recipe.notes[0]
    others = {"vendor/modules.txt": "", "b_windows_test.go": "//go:build !race && !lite && go1.22\n\npackage shop"}
    recipe = go_recipe(Folder(MemoryTree(fixture_files("go") | others), ".", ("go", "test", "-tags=wholesale")))
    assert (recipe.steps, recipe.notes) == ([], [])


def test_a_workspace_fetches_only_what_its_tests_need_so_that_its_sums_stay():
    command = ("go", "test", "-tags=a", "-short", "./api/...")
    [step] = go_recipe(Folder(MemoryTree(under("api") | {"go.work": "use ./api"}), ".", command)).steps
    assert step == ["go", "list", "-e", "-deps", "-test", "-tags=a", "./api/..."]


def test_the_lines_of_a_block_have_its_verb():
    text = 'module "a.b/c" // x\nuse ()\nrequire (\n\tx v1 // indirect\n)\nreplace a => ../b//c\n'
    assert list(directives(text)) == [
        ("module", ("a.b/c",)),
        ("require", ("x", "v1")),
        ("replace", ("a", "=>", "../b")),
    ]


def test_an_import_path_leads_to_the_folder_of_its_own_module():
    modules = Modules(MemoryTree({"go.mod": "module a/b", "x/go.mod": "module a/b/x/v2", "copy/go.mod": "module a/b"}))
    paths = ("a/b", "a/b/y", "a/b/x/v2/y", "a/bc")
    assert [modules.folder(path) for path in paths] == [".", "y", "x/y", None]
    assert (modules.folder("a/b/y", near="copy"), modules.import_path("x/y")) == ("copy/y", "a/b/x/v2/y")
