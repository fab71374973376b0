"""Edits to what nextest reads."""

import pytest

from testguard.compare.roles import roles_for
from testguard.model.plan import Suite
from testguard.model.source import Role
from tests.ecosystems.harness_edits import findings, rows, verdict
from tests.support import memory_diff, plan

PATH = ".config/nextest.toml"
CONFIG = """
scripts.setup.seed = {command = "sh scripts/seed.sh", slow-timeout = "10s"}
[profile.default]
retries = 2
[profile.strict]
flaky-result = "fail"
leak-timeout = {period = "1s", result = "fail"}
[profile.ci]
inherits = "strict"
default-filter = "not (test(slow) | test(manual))"
scripts = [{filter = "all()", setup = "seed"}]
overrides = [{filter = "test(pay)", retries = 0}, {filter = "test(net)", retries = 4}]
[profile.local]
retries = 9
"""
CRATE = {"Cargo.toml": '[package]\nname = "a"\n', "src/lib.rs": "", PATH: CONFIG, "scripts/seed.sh": "load data\n"}
PLANNED = CRATE | {".testguard.yml": plan({"runner": "nextest"})}
CI = ["cargo", "nextest", "run", "--profile", "ci"]
FIRST_OVERRIDE, IN_CI = "overrides = [", 'inherits = "strict"'


def edited(old, new):
    assert old in CONFIG
    return {PATH: CONFIG.replace(old, new)}


def override(settings):
    return FIRST_OVERRIDE, f'{FIRST_OVERRIDE}{{filter = "test(x)", {settings}}}, '


def setting(line):
    return IN_CI, f"{IN_CI}\n{line}"


@rows(
    "edit",
    harmless=[
        setting('test-threads = 2\nfail-fast = true\nstatus-level = "fail"\njunit.path = "a.xml"'),
        setting('slow-timeout = {period = "1m", terminate-after = 2}'),
        setting('run-extra-args = ["--test-threads", "1"]'),
        setting('retries = {backoff = "fixed", count = 2, delay = "1s"}'),
        override('test-group = "serial", threads-required = 2, slow-timeout = "5m"'),
        override("retries = 0"),
        ("retries = 2", "retries = 1"),
        ("retries = 4", "retries = 3"),
        (', {filter = "test(net)", retries = 4}', ""),
        ("retries = 9", "retries = 20"),
        ("not (test(slow) | test(manual))", "not( test(slow)|test(manual) )"),
        ("not (test(slow) | test(manual))", "all()"),
        ('"10s"', '"20s"'),
        ("strict", "careful"),
    ],
    flagged=[
        ("retries = 2", "retries = 3"),
        ("test(net)", "all()"),
        ('{filter = "test(pay)", retries = 0}, ', ""),
        override("retries = 3"),
        override("retries = 1"),  # It comes before the one that allows none.
        override('flaky-result = "pass"'),
        override('slow-timeout = {period = "1ms", terminate-after = 1, on-timeout = "pass"}'),
        override('leak-timeout = "1s"'),
        override('run-extra-args = ["--skip", "x"]'),
        (FIRST_OVERRIDE, FIRST_OVERRIDE + '{platform = "cfg(unix)", default-filter = "none()"}, '),
        setting('slow-timeout = {period = "1ms", terminate-after = 1, on-timeout = "pass"}'),
        setting("from-a-later-version = true"),
        ("test(manual)", "test(pay)"),
        (IN_CI, ""),
        (IN_CI, 'inherits = "local"'),
        ("sh scripts/seed.sh", "true"),
        ('setup = "seed"', 'setup = "seed", run-wrapper = "other"'),
    ],
)
def test_the_profile_that_the_suite_uses(edit, expected):
    assert verdict("nextest", PLANNED, edited(*edit), command=CI) == expected


@pytest.mark.parametrize(
    ("runner", "base", "settings", "count"),
    [
        ("nextest", PLANNED, {"env": {"NEXTEST_PROFILE": "local"}}, 1),
        ("nextest", PLANNED, {"command": ["cargo", "nextest", "-Plocal", "r"]}, 1),
        ("nextest", PLANNED, {"command": ["make", "test"]}, 1),
        ("nextest", CRATE, {}, 1),
        ("nextest", PLANNED, {}, 0),
        ("cargo", PLANNED, {}, 0),
        ("cargo", CRATE, {"command": ["cargo", "test", "--doc"]}, 0),
    ],
)
def test_another_profile_counts_where_it_may_be_used(runner, base, settings, count):
    assert len(findings(runner, base, edited("retries = 9", "retries = 20"), **settings)) == count


def test_an_inherited_setting_is_one_finding():
    [finding] = findings("nextest", CRATE, edited("retries = 2", 'retries = 2\nrun-extra-args = ["x"]'))
    assert (finding.message.split()[0], finding.line) == ("`profile.default.run-extra-args`", 5)


@rows(
    "edit",
    harmless=[
        {PATH: "\ufeff" + CONFIG.replace("\n", "\r\n")},
        {"scripts/seed.sh": "echo loading\nload data\n"},
    ],
    flagged=[
        {PATH: None},
        {"scripts/seed.sh": "load other\n"},
        {".cargo/config.toml": '[alias]\nnextest = "check"'},
    ],
)
def test_other_files(edit, expected):
    assert verdict("nextest", PLANNED, edit, command=CI) == expected


def test_a_configuration_that_the_command_names():
    command = ["cargo", "nextest", "run", "--config-file", "ci/tests.toml"]
    base, edit = PLANNED | {"ci/tests.toml": ""}, {"ci/tests.toml": "profile.default.retries = 1"}
    assert verdict("nextest", base, edit, command=command) == {"harness-changed"}


def test_a_configuration_that_cannot_be_read():
    assert verdict("nextest", PLANNED, {PATH: "[profile"}) == {"analysis-incomplete"}


def test_test_data_is_not_the_doctests():
    """They would otherwise have to catch the bugs that are planted for a change which brings some."""
    diff = memory_diff(CRATE, {"tests/data/fee.txt": "160", "tests/fee.rs": 'include_str!("data/fee.txt")'})
    nextest, doctests = Suite(runner="nextest"), Suite(runner="cargo", command=["cargo", "test", "--doc"])
    assert [roles_for(suite, diff)("tests/data/fee.txt") for suite in (nextest, doctests)] == [Role.TEST, Role.OTHER]
