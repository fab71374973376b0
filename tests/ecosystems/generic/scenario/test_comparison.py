import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from testguard.ecosystems.generic.runners.scenario.comparison import compare_scenarios
from testguard.model.codes import Code
from testguard.model.plan import Suite
from testguard.model.succession import Fate
from testguard.rules.diff import finding_of
from tests.support import memory_diff

SUITE = Suite(runner="scenario", scenarios=["live/*.json"])
PATH = "live/stock.json"
START = {"name": "start", "commands": ["SET stock 6"], "expect": ["OK"]}
WAIT = {"name": "wait", "ticks": 300}
CHECK = {"name": "check", "commands": ["INCR stock", "GET now"], "expect": [r"\b7\b", "300"]}
CHEAT = {"name": "prepare", "commands": ["SET stock 6"]}


def scenario(*steps, **keys):
    return json.dumps({"name": "stock", "players": ["ana"], "steps": steps} | keys)


OLD = scenario(START, WAIT, CHECK)


def compare(edits, renames=None, old=OLD):
    return compare_scenarios(memory_diff({PATH: old}, edits, renames), SUITE)


@pytest.mark.parametrize(
    ("new", "fate", "replayed"),
    [
        ("\ufeff" + json.dumps(json.loads(OLD), indent=2).replace("\n", "\r\n"), Fate.KEPT, False),
        (scenario(START | {"name": "begin"}, WAIT, CHECK, name="restock", scope="more"), Fate.KEPT, False),
        (
            scenario(START | {"expect": ["^OK$"]}, WAIT, CHECK | {"expect": ["300", "^7$", "x"]}, START),
            Fate.KEPT,
            False,
        ),
        (scenario(START, WAIT, CHEAT, CHECK), Fate.KEPT, True),
        (scenario(START, WAIT), Fate.WEAKENED, True),
        (scenario(START, CHECK, WAIT), Fate.WEAKENED, True),
        (scenario(START, WAIT, CHECK, players=[]), Fate.WEAKENED, True),
        (scenario(START, WAIT, CHECK | {"expect": ["300"]}), Fate.WEAKENED, True),
        (scenario(START, WAIT, CHECK | {"expect": [r"\d+", "300"]}), Fate.WEAKENED, True),
        (scenario(START, WAIT, CHECK | {"expect": ["7", "300"]}), Fate.WEAKENED, True),
        (scenario(START, WAIT, CHECK | {"within": "1m"}), Fate.WEAKENED, True),
        (scenario(START, WAIT, CHECK | {"expect": [r"\b8\b", "300"]}), Fate.CHANGED, True),
        (scenario(START, WAIT | {"ticks": 3}, CHECK), Fate.CHANGED, True),
        (scenario(START, WAIT, CHECK | {"commands": ["ECHO 7", "GET now"]}), Fate.CHANGED, True),
        (None, Fate.REMOVED, True),
    ],
)
def test_each_edit_has_its_fate(new, fate, replayed):
    changes = compare({PATH: new})
    assert [succession.fate for succession in changes.successions] == [fate]
    assert changes.replay.files == ({PATH: OLD.encode()} if replayed else {})
    assert (changes.added, changes.observations) == ((), ())


@pytest.mark.parametrize("renames", [None, {PATH: "live/moved.json"}])
def test_a_moved_scenario_is_kept(renames):
    [succession] = compare({PATH: None, "live/moved.json": OLD}, renames).successions
    assert (succession.fate, succession.new[0].path) == (Fate.KEPT, "live/moved.json")


def test_moving_it_out_of_the_suite_removes_it():
    [succession] = compare({"old/stock.json": OLD}, {PATH: "old/stock.json"}).successions
    assert succession.fate is Fate.REMOVED


def test_a_new_scenario_is_added_and_must_be_able_to_fail():
    changes = compare({"live/a.json": scenario(START), "live/b.json": scenario(START | {"expect": [".*"]})})
    assert (
        changes.proof.targets == {declaration.path for declaration in changes.added} == {"live/a.json", "live/b.json"}
    )
    assert [(finding.code, finding.path) for finding in map(finding_of, changes.observations)] == [
        (Code.VACUOUS_TEST, "live/b.json")
    ]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("{\n]", "Expecting property name"),
        (scenario(START | {"expects": []}), "steps.0.expects"),
        (scenario(START | {"expect": ["("]}), "not a regular expression"),
        (scenario(START | {"ticks": 1}), "either `commands` with `expect`, or `ticks`"),
        (scenario(START | {"player": "ben"}), "not in `players`"),
        (scenario(), "steps"),
        (OLD.replace('"expect"', '"expect": [], "expect"'), "`expect` appears twice"),
    ],
)
def test_an_unreadable_scenario_is_explained_and_replayed(text, reason):
    changes = compare({PATH: text})
    [finding] = map(finding_of, changes.observations)
    assert (finding.code, changes.replay.targets) == (Code.ANALYSIS_INCOMPLETE, {PATH})
    assert reason in finding.message


PATTERNS = st.tuples(
    st.sampled_from(["", "^", r"\b"]), st.text("ax -", min_size=1, max_size=2), st.sampled_from(["", "$", r"\b"])
).map("".join)


@settings(max_examples=400)
@given(PATTERNS, PATTERNS)
def test_what_is_called_as_strict_is_as_strict(old, new):
    before, after = (scenario(START | {"expect": [pattern]}) for pattern in (old, new))
    if all(s.fate is Fate.KEPT for s in compare({PATH: after}, old=before).successions):
        text = new.replace(r"\b", "").strip("^$")
        for reply in (a + text + b for a in ["", *"ax -\n"] for b in ["", *"ax -\n"]):
            assert re.search(old, reply, re.M) or not re.search(new, reply, re.M)
