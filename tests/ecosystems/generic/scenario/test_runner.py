"""The scenario runner in a real sandbox, against a real Redis."""

import json
from datetime import UTC, datetime

import pytest

from testguard.adapters.runner import Place, RawEvidence, Request
from testguard.ecosystems.generic.runners.scenario import RUNNER
from testguard.isolation.sandbox import available_levels
from testguard.model.cases import Outcome
from testguard.model.codes import Code
from testguard.model.evidence import Attempt, Purpose, Shard
from testguard.model.frozen import Job
from testguard.model.plan import Isolation, Suite
from testguard.rules.problems import CODES
from tests.ecosystems.generic.scenario.samples import CHECK, START, STORE, SUITE, WAIT, scenario
from tests.isolation.world import World
from tests.support import MemoryTree, require


@pytest.fixture
def world():
    require("redis-server", "redis-cli")
    with World(next(level for level in available_levels() if level is not Isolation.USER)) as opened:
        yield opened


def play(world, tracked, keys=None, **selection):
    suite, tree, sandbox = Suite.model_validate(SUITE | (keys or {})), MemoryTree(tracked), world.open()
    inbox, world.outbox = sandbox.new_folder("in"), sandbox.new_folder("out")
    place = Place(suite, tree, world.checkout, world.copy, sandbox.root, sandbox.home)
    call = RUNNER.invocation(place, Request(inbox, world.outbox, inbox / "events", **selection))
    world.ended = world.run(*call.argv, env=call.env, services=suite.services, console=suite.console)
    attempt = Attempt.model_construct(
        job=Job(suite="live"), purpose=Purpose.CANDIDATE, started=datetime.now(UTC), exit=world.ended
    )
    return RUNNER.read(RawEvidence(attempt, suite, tree, world.log, inbox / "events", {}, {}))


def failure(world, *steps, players=(), **keys):
    [case] = play(world, {"live/a.json": scenario(*steps, players=players)}, keys).cases
    assert (case.outcome, world.ended.code) == ((Outcome.FAILED, 1) if case.message else (Outcome.PASSED, 0))
    return case.message


def test_each_scenario_gets_a_fresh_server_and_folder(world):
    count = {"name": "count", "commands": ["INCR visits", "SAVE"], "expect": ["^1$", "OK"]}
    files = {f"live/{name}.json": scenario(START, WAIT, CHECK, count, name=name) for name in "ab"}
    report = play(world, files)
    assert [(case.id, case.outcome) for case in report.cases] == [(f"live/{n}.json::{n}", Outcome.PASSED) for n in "ab"]
    assert (report.problems, world.ended.code, list(world.outbox.glob("*/folders"))) == ((), 0, [])


def test_a_failure_keeps_the_scenario_its_replies_and_the_servers_folder(world):
    wrong = {"name": "wrong", "commands": ["SAVE", "GET stock"], "expect": ["^5$"]}
    assert failure(world, START, wrong, CHECK) == "step 2 (`wrong`): nothing matches `^5$` in the replies:\nOK\n6"
    folder = world.outbox / "001-a"
    steps = [json.loads(line) for line in (folder / "steps.jsonl").read_text().splitlines()]
    assert [(step["event"], step["step"]) for step in steps] == [
        ("before", 1),
        ("after", 1),
        ("before", 2),
        ("after", 2),
    ]
    assert steps[-1]["replies"][-1] == {"command": "GET stock", "reply": "6"}
    assert json.loads((folder / "scenario.json").read_text())["steps"][1] == wrong
    assert (folder / "folders/world/dump.rdb").exists()


def test_an_earlier_steps_reply_does_not_count(world):
    assert "nothing matches `OK`" in failure(
        world, START, {"name": "again", "commands": ["GET stock"], "expect": ["OK"]}
    )


@pytest.mark.parametrize(
    ("clock", "message"),
    [
        ({"advance": "INCRBY now 301", "read": "GET now"}, "moved by 301 ticks, not by 300"),
        ({"advance": "INCRBY now 7", "read": "GET now"}, "stopped after 7 of 300 ticks"),
        ({"advance": "PING", "read": "INCRBY now 100"}, "moved by 400 ticks, not by 300"),
        ({"advance": "PING", "read": "PING"}, "holds no number"),
    ],
)
def test_ticks_are_measured_on_the_servers_clock(world, clock, message):
    assert message in failure(world, START, WAIT | {"within": 0.2}, clock=clock)


def test_a_step_can_wait_for_its_reply(world):
    assert failure(world, {"name": "poll", "commands": ["INCR n"], "expect": ["^3$"], "within": 60}) == ""


def test_each_player_has_a_client_of_their_own(world):
    client = ["sh", "-c", 'redis-cli -p $1 SADD online "$0"; exec redis-cli -p $1', "{player}", "{port:store}"]
    steps = [
        {"name": "joined", "commands": ["SMEMBERS online"], "expect": ["ana", "ben"], "within": 60},
        {"name": "name", "player": "ana", "commands": ["CLIENT SETNAME first"], "expect": ["OK"]},
        {"name": "own", "player": "ben", "commands": ["CLIENT INFO"], "expect": ["name= "]},
    ]
    assert failure(world, *steps, players=["ana", "ben"], client=client) == ""


def test_a_client_that_crashes_fails_the_scenario(world):
    wait = {"name": "wait", "commands": ["BLPOP none 0.3"]}
    assert "client of `ana` ended with status 3" in failure(world, wait, players=["ana"], client=["sh", "-c", "exit 3"])


def test_an_unclean_stop_is_no_pass(world):
    services = {"store": STORE | {"stopped": "never printed"}}
    assert failure(world, START, services=services) == "the service `store` did not stop cleanly"


def test_listing_and_selecting_start_no_server(world):
    files = {f"live/{name}.json": scenario(START, name=name) for name in "abcde"}
    broken = {"services": {"store": STORE | {"command": ["false"]}}}
    chosen = [f"live/{name}.json" for name in "bcde"]
    report = play(world, files, broken, listing=True, files=chosen, shard=Shard(index=2, count=2))
    assert [(case.names, case.outcome) for case in report.cases] == [((n,), Outcome.LISTED) for n in "ce"]


def test_an_invalid_file_is_a_broken_build_and_the_rest_still_run(world):
    files = {"live/a.json": "{\n]", "live/b.json": scenario(START), "live/c.json": scenario(START, players=["ana"])}
    report = play(world, files)
    problems = [(CODES[problem.trouble], problem.path, problem.line) for problem in report.problems]
    assert problems == [(Code.BUILD_FAILED, "live/a.json", 2), (Code.BUILD_FAILED, "live/c.json", None)]
    assert ([case.outcome for case in report.cases], world.ended.code) == ([Outcome.PASSED], 1)


def test_a_missing_client_is_no_failed_test(world):
    report = play(world, {"live/a.json": scenario(START, players=["ana"])}, {"client": ["no-such-bot"]})
    assert [CODES[problem.trouble] for problem in report.problems] == [Code.TOOL_MISSING]
    assert [case.outcome for case in report.cases] == [Outcome.UNFINISHED]
