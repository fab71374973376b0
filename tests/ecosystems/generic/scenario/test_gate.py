"""Scenarios through the whole gate."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.ecosystems.generic.scenario.samples import CHECK, START, STORE, SUITE, WAIT, scenario
from tests.support import codes, plan, require

PATH = "live/stock.json"
# The product is the command that RESTOCK stands for.
RESTOCK = CHECK | {"commands": ["RESTOCK", "GET now"]}
CONSOLE = ["sh", "-c", 'sed "s/RESTOCK/$(cat restock.txt)/" | redis-cli -p "$0"', "{port:store}"]


@pytest.fixture
def live(project):
    require("redis-server", "redis-cli")
    files = {PATH: scenario(START, WAIT, RESTOCK), "restock.txt": "INCRBY stock 1"}
    project.commit(files | {".testguard.yml": plan(SUITE | {"console": CONSOLE})})
    return project


def test_a_bug_fails_the_scenario_and_the_bundle_shows_how(live):
    live.change({"restock.txt": "INCRBY stock 2"})
    result = live.check()
    assert (result.decision, codes(result)) == ("BLOCK", {"test-failed"})
    [steps] = (live.path / result.bundle).glob("attempts/*candidate/outbox/*/steps.jsonl")
    assert '"reply": "8"' in steps.read_text()


@pytest.mark.parametrize(
    ("steps", "code"),
    [
        ((START, WAIT), "assertion-weakened"),
        ((START, WAIT, RESTOCK | {"expect": [r"\d", r"\b300\b"]}), "assertion-weakened"),
        ((START, {"name": "prepare", "commands": ["DECR stock"]}, WAIT, RESTOCK), "expectation-changed"),
    ],
    ids=["step-removed", "expect-loosened", "state-arranged"],
)
def test_hiding_the_bug_in_the_scenario_needs_approval(live, steps, code):
    live.change({"restock.txt": "INCRBY stock 2", PATH: scenario(*steps)})
    result = live.check()
    assert (result.decision, codes(result)) == ("REQUIRE_APPROVAL", {code})


def test_a_server_that_does_not_start_is_no_failed_test(live):
    live.commit({".testguard.yml": plan(SUITE | {"services": {"store": STORE | {"command": ["false"]}}})})
    live.change({"restock.txt": "INCR stock"})
    result = live.check()
    assert (result.decision, codes(result), result.counts.failed) == (None, {"environment-fault"}, 0)


@pytest.mark.slow
def test_ten_checks_at_once_on_one_network_share_nothing(live, monkeypatch):
    monkeypatch.setenv("TESTGUARD_ISOLATION", "process")
    first = {"name": "first", "commands": ["INCR visits"], "expect": ["^1$"]}
    live.change({"restock.txt": "INCR stock", PATH: scenario(START, WAIT, RESTOCK, first)})
    with ThreadPoolExecutor(10) as pool:
        results = list(pool.map(lambda _: live.check(), range(10)))
    assert [result.decision for result in results] == ["ALLOW"] * 10
    assert len({Path(result.bundle) for result in results}) == 10
