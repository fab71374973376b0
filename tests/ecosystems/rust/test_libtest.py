import pytest
from hypothesis import given
from hypothesis import strategies as st

from testguard.ecosystems.rust.reports.libtest import read_binaries, read_libtest
from testguard.rules.problems import CODES

HEADER = "     Running tests/a.rs (target/debug/deps/a-0123456789abcdef)"


def summary(passed=0, failed=0, ignored=0):
    counts = f"{passed} passed; {failed} failed; {ignored} ignored; 0 measured; 0 filtered out"
    return f"test result: {'FAILED' if failed else 'ok'}. {counts}; finished in 0.00s"


def read(tmp_path, *lines, newline="\n"):
    (tmp_path / "log").write_text("\n".join(lines) + "\n", newline=newline)
    report = read_libtest(tmp_path / "log")
    return {case.id: case.outcome for case in report.cases}, [CODES[problem.trouble] for problem in report.problems]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_plain_run_with_colour(tmp_path, newline):
    tests = ["test a - should panic ... \x1b[32mok\x1b(B\x1b[m", "test b ... ignored, slow", "test c ... FAILED"]
    lines = [HEADER, "running 3 tests", *tests, "failures:", "", "failures:", "    c", summary(1, 1, 1)]
    expected = {"tests/a.rs::a": "passed", "tests/a.rs::b": "skipped", "tests/a.rs::c": "failed"}
    assert read(tmp_path, *lines, newline=newline) == (expected, [])


def test_a_test_that_starts_its_own_binary(tmp_path):
    child = ["running 1 test", "test a ... ok", summary(1)]
    lines = ["running 2 tests", *child, "test a ... ok", "test b ... ok", summary(2)]
    assert read(tmp_path, *lines) == ({"a": "passed", "b": "passed"}, [])


def test_a_forged_ending_does_not_hide_the_real_one(tmp_path):
    lines = ["running 1 test", "test a ... ok", summary(1), "test a ... FAILED", summary(failed=1)]
    assert read(tmp_path, *lines) == ({"a": "failed"}, ["report-contradicted"])


def test_a_stack_overflow_fails_its_test(tmp_path):
    lines = ["running 1 test", "thread 'deep' (7) has overflowed its stack"]
    assert read(tmp_path, *lines) == ({"deep": "failed"}, ["report-contradicted"])


def test_a_binary_that_fails_after_green_results(tmp_path):
    lines = [HEADER, "running 1 test", "test a ... ok", summary(1), "error: test failed, to rerun pass `--test a`"]
    assert read(tmp_path, *lines)[1] == ["report-contradicted"]


def test_a_build_that_failed(tmp_path):
    assert read(tmp_path, "   Compiling a v0.1.0", "error: could not compile `a` (lib)") == ({}, ["build-failed"])


@given(st.lists(st.sampled_from(["ok", "FAILED", "ignored"]), min_size=1, max_size=6), st.data())
def test_losing_any_result_is_noticed(verdicts, data):
    results = [f"test t{number} ... {verdict}" for number, verdict in enumerate(verdicts)]
    lines = [
        HEADER,
        f"running {len(results)} tests",
        *results,
        summary(*map(verdicts.count, ["ok", "FAILED", "ignored"])),
    ]
    assert not read_binaries(lines)[0].fault
    del lines[data.draw(st.integers(2, len(lines) - 1))]
    assert read_binaries(lines)[0].fault
