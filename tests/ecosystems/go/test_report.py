"""`testguard inspect` on Go's events and cover profiles."""

import json

import pytest

from testguard.pipeline.inspection import inspect_report
from tests.support import codes

PROFILE = "mode: set\nshop/a.go:3.10,5.2 1 1\nshop/a.go:5.3,6.2 1 0\nshop/a.go:8.1,8.2 0 0\n"


@pytest.fixture
def inspected(tmp_path):
    def inspect(text):
        (tmp_path / "report").write_bytes(text.encode())
        return inspect_report(tmp_path / "report")

    return inspect


def events_of(run, *folders):
    packages = {f"example.com/m/{folder}" for folder in folders}
    lines = run.log.read_text().splitlines(keepends=True)
    return [line for line in lines if line.startswith("{") and json.loads(line).get("Package") in packages]


@pytest.mark.slow
def test_a_real_run_is_counted_however_it_was_saved(troubled_run):
    log = troubled_run.log
    found = inspect_report(log)
    assert (found.format, found.exit_code) == ("test2json", 2)
    assert (found.counts.passed, found.counts.failed, found.counts.skipped) == (7, 9, 1)
    saved = log.with_name("saved")
    saved.write_bytes(b"\xef\xbb\xbfgo: downloading a v1\r\n" + log.read_bytes().replace(b"\n", b"\r\n"))
    again = inspect_report(saved)
    assert (again.counts, codes(again)) == (found.counts, codes(found))


@pytest.mark.slow
def test_a_broken_or_cut_run_is_never_clean(troubled_run, inspected):
    assert codes(inspected("".join(events_of(troubled_run, "unbuilt")))) == {"build-failed"}
    lines = events_of(troubled_run, "leaks")
    assert all(inspected("".join(lines[:end])).exit_code for end in range(1, len(lines) + 1))


@pytest.mark.slow
def test_a_pass_in_a_later_run_is_flaky(troubled_run, inspected):
    passing = "".join(events_of(troubled_run, "leaks")).replace('"Action":"fail"', '"Action":"pass"')
    assert inspected(passing).exit_code == 0
    assert codes(inspected(passing.replace('"Action":"pass"', '"Action":"fail"') + passing)) == {"flaky"}


@pytest.mark.parametrize(
    ("text", "covered"),
    [(PROFILE, 3), ("\ufeff" + PROFILE.replace("\n", "\r\n"), 3), (f"{PROFILE}mode: set\nshop/a.go:5.3,6.2 1 7\n", 4)],
    ids=["plain", "from-windows", "joined"],
)
def test_a_line_ran_if_any_block_on_it_did(inspected, text, covered):
    found = inspected(text)
    assert (found.format, found.metrics["lines"].covered, found.metrics["lines"].total) == ("coverprofile", covered, 4)


@pytest.mark.parametrize("record", ["shop/a.go:9.1,9", "shop/a.go:9.1,2.1 1 1", "a.go:1.1,9999999.1 1 1\n" * 2 + "x"])
def test_a_damaged_profile_is_refused(inspected, record):
    assert codes(inspected(PROFILE + record)) == {"report-unreadable"}
