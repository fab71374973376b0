"""Real runs of `go test`, and exactly what is read from them."""

import subprocess
from pathlib import Path

import pytest

from testguard.adapters.runner import Haste, Place, Request
from testguard.ecosystems.go.runners.gotest import RUNNER
from testguard.model.cases import Case, Outcome
from testguard.model.evidence import Purpose, Shard
from testguard.model.plan import Suite
from tests.ecosystems.driving import drive, fixture_files, outcomes, problems
from tests.ecosystems.go.conftest import GO_MOD, package
from tests.support import MemoryTree, require

slow = pytest.mark.slow
PASSES = "func TestA(t *testing.T) {}"


@pytest.fixture
def empty(project):
    require("go")
    project.write(GO_MOD)
    return project


@slow
def test_every_kind_of_test_is_found_where_it_is_declared(module):
    report = drive(module, "go", suite={"command": ["go", "test", "-tags=wholesale", "-count=2", "./..."]})
    assert (set(outcomes(report).values()), report.problems) == ({"passed"}, ())
    rows = ("", "/one_item", "/several", "/several#01", "/one_is_free")
    assert {case.id: (case.path, case.line, *case.names) for case in report.cases} == {
        **{f"cart::TestTotal{row}": ("cart/cart_test.go", 10, "TestTotal") for row in rows},
        "cart::TestReceipt": ("cart/cart_test.go", 32, "TestReceipt"),
        "cart::TestPallet": ("cart/wholesale_test.go", 7, "TestPallet"),
        "cart::ExampleTotal": ("cart/example_test.go", 9, "ExampleTotal"),
        "pay::TestRefunds": ("pay/pay_test.go", 15, "TestRefunds"),
        "pay::TestRefunds/TestInTime": ("pay/pay_test.go", 19, "RefundSuite", "TestInTime"),
        "pay::TestRefunds/TestTooLate": ("pay/pay_test.go", 23, "RefundSuite", "TestTooLate"),
        **{f"pay::FuzzRefund{seed}": ("pay/pay_test.go", 27, "FuzzRefund") for seed in ("", "/seed#0", "/negative")},
    }


@slow
def test_nothing_that_goes_wrong_is_a_pass(troubled_run):
    assert outcomes(RUNNER.read(troubled_run)) == {
        **{f"odd::TestNames{row}": "passed" for row in ("", "/a_b", "/a_b#01", "/x/y", "/é(1)_[*")},
        "odd::TestNames/#00": "skipped",
        "odd::TestLiar": "failed",
        "odd::TestLiar/row": "failed",
        "odd::TestMarked": "failed",
        "panics::TestBefore": "passed",
        "panics::TestWaiting": "unfinished",
        "panics::TestPanic": "failed",
        "panics::TestAfter": "listed",
        "exits::TestExit": "failed",
        "vanishes::TestExit": "unfinished",
        "hangs::TestHang": "failed",
        "idle::TestA": "deselected",
        "pretends::TestA": "deselected",
        "hides::TestA": "failed",
        "leaks::TestA": "passed",
    }


@slow
def test_each_trouble_is_named_with_its_cause(troubled_run):
    report = RUNNER.read(troubled_run)
    assert sorted(problems(report), key=str) == [
        *(("build-failed", f"{folder}/a_test.go") for folder in ("leaks", "unbuilt", "unvetted")),
        ("harness-rigged", None),
        ("report-contradicted", None),
    ]
    details = {problem.path: problem.detail for problem in report.problems}
    assert "undefined: absent" in details["unbuilt/a_test.go"]
    assert "a leak" in details["leaks/a_test.go"]
    messages = {case.id: case.message for case in report.cases}
    assert messages["odd::TestNames/#00"].endswith("no name")
    assert messages["odd::TestLiar/row"].endswith("wrong total")
    assert messages["panics::TestPanic"].startswith("panic: boom")
    assert messages["hangs::TestHang"].startswith("panic: test timed out after 2s")


@slow
def test_a_crash_on_the_base_never_makes_the_required_set_smaller_in_silence(troubled_run):
    listing = troubled_run.attempt.model_copy(update={"purpose": Purpose.LISTING})
    assert ("report-contradicted", "panics/a_test.go") in problems(RUNNER.read(troubled_run._replace(attempt=listing)))


@slow
def test_a_stopped_run_keeps_what_had_finished(empty):
    empty.write(package("a", f"{PASSES}\nfunc TestB(t *testing.T) {{ time.Sleep(time.Hour) }}"))
    report = drive(empty, "go", kill_when=lambda log: "RUN   TestB" in log)
    assert (outcomes(report), report.problems) == ({"a::TestA": "passed", "a::TestB": "unfinished"}, ())


@slow
def test_one_failure_among_repeats_is_a_failure_and_namesakes_stay_apart(empty):
    empty.write(package("a", f"{PASSES}\nvar n int\nfunc TestB(t *testing.T) {{ if n++; n == 1 {{ t.Fail() }} }}"))
    empty.write({"a/b_test.go": 'package p_test\nimport "testing"\nfunc TestA(t *testing.T) { t.Skip() }'})
    empty.write(package("a", PASSES, "a_plan9_test.go") | {"a/0_test.go": f"//go:build old\n\npackage p\n{PASSES}"})
    report = drive(empty, "go", suite={"env": {"GOFLAGS": "-count=2 -failfast"}})
    assert {case.id: (case.outcome, case.path) for case in report.cases} == {
        "a::TestA": ("passed", "a/a_test.go"),
        "a::TestA #2": ("skipped", "a/b_test.go"),
        "a::TestB": ("failed", "a/a_test.go"),
    }


@slow
def test_a_cached_pass_never_counts(empty):
    empty.write(package("a", PASSES))
    subprocess.run(["go", "test", "-json", "./..."], cwd=empty.path, check=True, capture_output=True)
    assert outcomes(drive(empty, "go", suite={"command": ["sh", "-c", "go test {args} ./..."]})) == {
        "a::TestA": "passed"
    }
    report = drive(empty, "go", suite={"command": ["sh", "-c", "go test -json ./..."]})
    assert (report.cases, problems(report)) == ([], [("report-contradicted", None)])


@slow
def test_a_pass_when_a_wrapper_runs_the_failed_tests_again_is_flaky(empty):
    empty.write(
        package("a", f'{PASSES}\nfunc TestB(t *testing.T) {{ if os.Mkdir("seen", 0o700) == nil {{ t.Fail() }} }}')
    )
    script = "for name in Test TestB TestA; do go test {args} -run $name ./a; done"
    report = drive(empty, "go", suite={"command": ["sh", "-c", script]})
    assert outcomes(report) == {"a::TestA": "passed", "a::TestB": "flaky"}


@slow
def test_a_makefile_gets_the_arguments_where_the_plan_says(empty):
    require("make")
    empty.write(package("a", PASSES) | {"Makefile": "test:\n\tgo test $(FLAGS) ./...\n"})
    assert outcomes(drive(empty, "go", suite={"command": ["make", "test", "FLAGS={args}"]})) == {"a::TestA": "passed"}
    [problem] = drive(empty, "go", suite={"command": ["make", "test"]}).problems
    assert '"TESTFLAGS={args}"' in problem.help


@slow
@pytest.mark.parametrize(
    ("files", "env", "expected", "words"),
    [
        ({"go.mod": "module m\n\ngo 1.999.0\n"}, {"GOTOOLCHAIN": "local"}, ("tool-missing", None), "needs Go 1.999.0"),
        ({"go.mod": "module m\n\ntoolchain go1.999.1\n"}, {"GOTOOLCHAIN": "auto"}, ("tool-missing", None), "1.999.1"),
        ({"go.mod": "module m\nnonsense\n"}, {}, ("build-failed", "go.mod"), "does not build"),
        ({"a/b.go": 'package p\nimport _ "example.com/other"'}, {}, ("build-failed", "a/b.go"), "does not build"),
        # Build errors are plain text before Go 1.24.
        ({"a/b.go": "package p\nvar _ = x"}, {"GODEBUG": "gotestjsonbuildtext=1"}, ("build-failed", "a/b.go"), "b.go"),
        ({"a/b.go": 'package p\nimport "C"'}, {"CC": "absent", "CGO_ENABLED": "1"}, ("tool-missing", None), "cgo"),
    ],
    ids=["newer-go", "newer-toolchain", "bad-manifest", "unknown-import", "older-go", "no-c-compiler"],
)
def test_what_keeps_go_from_building_is_named(empty, files, env, expected, words):
    empty.write(package("a", PASSES) | files)
    report = drive(empty, "go", suite={"env": env})
    assert problems(report) == [expected]
    assert words in report.problems[0].message


@slow
def test_a_module_that_is_not_there_is_not_downloaded(module, tmp_path):
    report = drive(module, "go", suite={"command": ["go", "test", "./pay"], "env": {"GOMODCACHE": str(tmp_path / "m")}})
    assert problems(report) == [("tool-missing", None)]
    assert "go mod download" in report.problems[0].help


@slow
def test_the_shards_of_a_workspace_run_each_test_once(empty):
    empty.write({"go.work": "go 1.21\nuse (\n.\n./api\n)\n", "api/go.mod": "module example.com/api\n\ngo 1.21\n"})
    empty.write(package("a", PASSES) | package("api/v1", PASSES) | package("tagged/inner", PASSES))
    empty.write({"tagged/a_test.go": "//go:build other\n\npackage p\n"})
    empty.write(package("x/vendor", PASSES) | package("old/a", PASSES) | package("_old", PASSES))
    empty.write({"go.mod": GO_MOD["go.mod"] + "ignore ./old\n"})
    reports = [drive(empty, "go", shard=Shard(index=index, count=5)) for index in range(1, 6)]
    assert sorted(list(outcomes(report)) for report in reports) == [
        [],
        *([f"{folder}::TestA"] for folder in ("a", "api/v1", "tagged/inner", "x/vendor")),
    ]
    assert not any(report.problems for report in reports)


def arguments(command, env=None, **selection):
    suite = Suite(runner="go", command=command.split(), env=env or {})
    place = Place(suite, MemoryTree(fixture_files("go")), *[Path("/copy")] * 4)
    argv = RUNNER.invocation(place, Request(Path("/in"), Path("/out"), Path("/events"), **selection)).argv
    return " ".join(argv).replace("-json -failfast=false -count=1", "OWN")


RETRY = {"only": [Case("cart::TestTotal/several#01", Outcome.FAILED), Case("cart::ExampleTotal", Outcome.FAILED)]}
NAMES = "-run=^(ExampleTotal|TestTotal)$"
REPLAY = {"files": ["pay/pay_test.go"]}
SECOND = {"shard": Shard(index=2, count=2)}


@pytest.mark.parametrize(
    ("command", "selection", "expected"),
    [
        ("go test ./... -short -skip Slow", RETRY, f"go test -short -skip=Slow OWN {NAMES} ./cart"),
        ("go test -run Total ./...", RETRY, f"go test OWN {NAMES} ./cart"),
        ("go test -run Total/several ./...", RETRY, "go test -run=Total/several OWN ./cart"),
        ("go test ./...", RETRY | {"env": {"GOFLAGS": "-run=Total/several"}}, "go test OWN ./cart"),
        ("go test ./... -args -test.run=a/b", RETRY, "go test OWN ./cart -args -test.run=a/b"),
        ("go test ./... -db x -failfast", REPLAY, "go test OWN ./pay -db x"),
        ("go test example.com/shop/... {args}", REPLAY, "go test OWN ./pay"),
        ("go test ./cart", REPLAY, "go test OWN -run=- ./cart"),
        ("go test ./...", {"files": ["cart/testdata/receipt.txt"]}, "go test OWN ./..."),
        ("go test all", REPLAY, "go test OWN all"),
        ("go test -new ./...", REPLAY, "go test OWN -new ./..."),
        ("go test -C cart ./...", REPLAY, "go test -C=cart OWN ./..."),
        ("go test all", SECOND, "go test OWN -run=- all"),
        ("go test ./...", SECOND, "go test OWN ./pay"),
        (
            "go test ./...",
            SECOND | {"durations": {"pay::FuzzRefund": 9, "cart::TestTotal": 1}},
            "go test OWN ./cart ./internal/money",
        ),
        ("sh test.sh", REPLAY | SECOND, "sh test.sh -json -count=1 -failfast=false -run=-"),
        ("gotestsum", REPLAY, "gotestsum --jsonfile=/events --max-fails=0 -- OWN ./pay"),
        (
            "gotestsum --packages=./... -- -short",
            REPLAY,
            "gotestsum --packages=./... --jsonfile=/events --max-fails=0 -- -short OWN",
        ),
        ("go test -count 3 .", {"haste": Haste(stops_early=True)}, "go test -count=3 -json -failfast=true -vet=off ."),
    ],
)
def test_a_selection_stays_within_what_the_command_selects(command, selection, expected):
    assert arguments(command, **selection) == expected
