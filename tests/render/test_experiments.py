"""Planted bugs and experiments, in every format."""

import json
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings

from testguard.forges.github.job import annotation_commands
from testguard.model.codes import Level
from testguard.model.frozen import Job
from testguard.render.annotations import annotations
from testguard.render.bugs import diff_lines
from testguard.render.experiments import experiment_lines
from testguard.render.formats import FORMATS
from testguard.render.guard import guard
from testguard.render.words import next_step
from tests.render.samples import (
    BOUNDARY,
    DROPPED,
    SURVIVOR,
    THIN,
    WEAKENED,
    WITNESSED,
    experiment,
    hostile_text,
    record,
    record_of_bug_text,
)
from tests.render.test_html import Elements
from tests.render.test_markdown import Page

READERS = {
    "text": lambda made: FORMATS["text"](made),
    "markdown": lambda made: Page(FORMATS["markdown"](made)).text,
    "junit": lambda made: "".join(ElementTree.fromstring(FORMATS["junit"](made)).itertext()),
    "sarif": lambda made: sarif_run(made)["results"][0]["message"]["text"],
    "codequality": lambda made: json.loads(FORMATS["codequality"](made))[0]["description"],
    "guard": lambda made: json.loads(guard(made)["facts.json"])["facts"][0]["source"],
}


def sarif_run(made):
    return json.loads(FORMATS["sarif"](made))["runs"][0]


@pytest.mark.parametrize("name", READERS)
def test_a_survivor_asks_for_a_test_and_a_witness_speaks_of_the_base(name):
    thin, witnessed = (READERS[name](record(finding)) for finding in (THIN, WITNESSED))
    for text in (thin, witnessed):
        assert re.search(r"shop/cart.py:14.*\s*- if amount > 100:\s+\+ if amount >= 100:\s", text)
    assert re.search(r"- self.save\(\)\s+[Aa]dd a test that needs this step", thin)
    assert ("now let it through" in thin, "now let it through" in witnessed) == (False, True)
    assert "dd a test" not in witnessed


def test_a_note_in_the_terminal_is_its_bug():
    assert FORMATS["text"](record(SURVIVOR)).splitlines()[2:8] == [
        "note[mutant-survived]: no test notices a bug",
        "      bug: shop/tax.py:3",
        "           - RATE = 20",
        "           + RATE = 21",
        "           add a test that checks `RATE`",
        "",
    ]


@pytest.mark.parametrize("shared", ["x" * 5000, "a,\n" * 500])
def test_the_difference_shows_in_a_huge_statement(shared):
    lines = diff_lines(BOUNDARY.model_copy(update={"before": f"{shared}OLD{shared}", "after": f"{shared}NEW{shared}"}))
    assert [line[0] for line in lines if "OLD" in line or "NEW" in line] == ["-", "+"]
    assert len("\n".join(lines)) < 400


@pytest.mark.parametrize(
    ("tried", "lines"),
    [
        (experiment(*["caught"] * 4, "void", "survived"), ["new code: 4 of 5 planted bugs caught, 1.2 s"]),
        (experiment("missed", out_of_time=True), ["new code: 0 of 1 planted bug caught, ran out of time after 1.2 s"]),
        (experiment(out_of_time=True), ["new code: no planted bug was tested, ran out of time after 1.2 s"]),
        (
            experiment("caught", "witness", question="weaker"),
            ["edited tests: 1 of 2 planted bugs caught, 1 caught only by the base's version, 1.2 s"],
        ),
        (experiment("void"), []),
    ],
)
def test_an_experiment_is_one_line(tried, lines):
    made = record(experiments=[tried])
    assert experiment_lines(made.result) == lines
    assert all(line in READERS[name](made) for line in lines for name in ("text", "markdown"))


def test_the_line_names_its_job_among_several():
    [job] = record().result.jobs
    other = Job(suite="unit", environment="pg")
    made = record(experiments=[experiment("caught", job=other)], jobs=[job, job.model_copy(update={"job": other})])
    assert experiment_lines(made.result) == ["new code in unit (pg): 1 of 1 planted bug caught, 1.2 s"]


@pytest.mark.parametrize("name", ["text", "markdown", "html"])
def test_without_experiments_nothing_is_said_of_them(name):
    assert not re.search("Experiments|planted bug|tried:", FORMATS[name](record(WEAKENED)))


def test_a_thin_test_is_not_mended_by_undoing():
    assert next_step(record(THIN).result).startswith("Add the missing tests")
    assert next_step(record(THIN, WEAKENED).result).startswith("Undo")


def test_each_bug_is_annotated_at_its_line_after_all_findings():
    found = annotations(record(THIN, WITNESSED, SURVIVOR).result)
    assert [(item.finding.code, item.path, item.line) for item in found] == [
        ("assertion-weakened", "tests/test_pay.py", 12),
        ("thin-test", "shop/cart.py", 14),
        ("mutant-survived", "shop/tax.py", 3),
        ("assertion-weakened", "shop/cart.py", 14),
        ("thin-test", "shop/cart.py", 22),
        ("thin-test", "shop/tax.py", 3),
    ]
    assert "- self.save()" in found[4].text
    assert len({item.fingerprint for item in found}) == 6


def test_a_fingerprint_follows_the_bug_and_ignores_a_witness():
    def fingerprint(finding):
        return annotations(record(finding).result)[0].fingerprint

    def survivor(bug):
        return SURVIVOR.model_copy(update={"path": bug.path, "line": bug.line, "bugs": (bug,)})

    assert fingerprint(WITNESSED) == fingerprint(WEAKENED)
    assert fingerprint(survivor(BOUNDARY)) == fingerprint(survivor(BOUNDARY.model_copy(update={"line": 99})))
    assert fingerprint(survivor(BOUNDARY)) != fingerprint(survivor(DROPPED))


def test_sarif_links_to_each_bug_as_a_related_location():
    [result] = sarif_run(record(THIN))["results"]
    related = [(item["id"], item["physicalLocation"]["region"]["startLine"]) for item in result["relatedLocations"]]
    assert related == [(1, 14), (2, 22), (3, 3)]
    assert "+ RATE = 21" in result["relatedLocations"][2]["message"]["text"]
    assert result["message"]["text"].endswith("[bug 1](1), [bug 2](2), [bug 3](3)")


def test_a_sarif_rule_has_the_plans_level():
    [rule] = sarif_run(record(THIN.model_copy(update={"level": Level.BLOCK})))["tool"]["driver"]["rules"]
    assert (rule["defaultConfiguration"]["level"], "approve" in rule["help"]["text"]) == ("error", False)


@settings(max_examples=60)
@given(hostile_text.filter(bool))
def test_a_bugs_text_stays_text(text):
    made, harmless = record_of_bug_text(text), record_of_bug_text("x")
    shown = {name: FORMATS[name](made) for name in ("text", "markdown", "html", "sarif", "junit", "codequality")}
    for name, output in shown.items():
        assert not re.search(r"^\s*::|##\[|[\x00\x1b\r\u202e]", output, re.MULTILINE), name
    page = Page(shown["markdown"])
    assert set(page.tags) <= set(Page(FORMATS["markdown"](harmless)).tags)
    assert not re.search(r"[@#!$~&<>\[\]`*_|\\]|://|www\.|:\w+:", page.outside_code.replace("REQUIRE_APPROVAL", ""))
    assert Elements(shown["html"]).found <= Elements(FORMATS["html"](harmless)).found
    assert ElementTree.fromstring(shown["junit"]).get("failures") == "1"
    for command in annotation_commands(made.result):
        assert re.fullmatch(r"::\w+ file=[^,:\n]*,line=\d+,title=[a-z-]+::[^\r\n]*", command)
