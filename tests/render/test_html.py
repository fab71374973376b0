import json
import re
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings

from testguard.model.codes import Code
from testguard.model.finding import Finding
from testguard.model.measures import Metric
from testguard.model.result import Ledger, Signer
from testguard.render.html import html, sections, table
from testguard.render.html.comparison import side_by_side
from tests.render.browser import chromium
from tests.render.samples import (
    FAILED,
    RENAMED,
    THIN,
    TIMEOUT,
    TRICKS,
    WEAKENED,
    WITNESSED,
    attempt,
    experiment,
    hostile_text,
    ran,
    record,
    record_of_bug_text,
    record_of_text,
    requirement,
    trial,
)
from tests.support import require

REFUND, NET = ran(FAILED.tests[0], "failed", "failed"), ran("tests/test_net.py::test_retry", "failed", "passed")
CARTS = [ran(f"tests/test_cart.py::test_item[{n}]", "passed") for n in range(120)]
MIXED = record(
    *(FAILED, WEAKENED, RENAMED, *(Finding.of(Code.TEST_REMOVED, f"removed number {n}") for n in range(12))),
    tests=[*CARTS, ran("tests/test_new.py::test_extra", "passed", required=False), NET, ran("t.py::gone"), REFUND],
    requirements=[requirement("REQ-1", *CARTS[:3]), requirement("REQ-2", REFUND, CARTS[0])],
)


class Elements(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.found = set()
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.found |= {tag, *(f"{tag} {name}" for name, _ in attrs)}


def data_of(page):
    return json.loads(re.search(r'<script id="data" type="application/json">(.*?)</script>', page)[1])


@settings(max_examples=25)
@given(hostile_text)
def test_the_authors_text_makes_no_element_attribute_or_command(text):
    page = html(record_of_text(text))
    assert Elements(page).found <= Elements(html(record_of_text("x"))).found | {"i"}
    assert len(data_of(page)["tests"]) == 2
    assert not re.search(r"^\s*::|##\[|\x1b|\u202e", page, re.MULTILINE)


def test_only_what_differs_is_marked():
    assert side_by_side("a < 42", "a <= 7") == ("a &lt; <del>42</del>", "a &lt;<ins>=</ins> <ins>7</ins>")


def test_a_claimed_signature_is_never_shown_as_checked():
    claimed = html(replace(record(), signed_by=("SHA256:abc",)))
    checked = html(record(signer=Signer(key_id="SHA256:abc", trusted_by="caller")))
    assert ("Signature not checked" in claimed, "Signature checked" in claimed) == (True, False)
    assert ("Signature not checked" in checked, "Signature checked" in checked) == (False, True)


def test_only_all_is_a_hundred_percent():
    metrics = {"lines": Metric(covered=99_999, total=100_000), "branches": Metric(covered=0, total=0)}
    shown = re.findall(r'<b>(\S+)</b> <span class="muted">(.*?)</span>', html(record(metrics=metrics)))
    assert shown == [("99.9%", "99,999 of 100,000"), ("N/A", "0 of 0")]


def test_a_flood_of_one_code_hides_no_other(monkeypatch):
    monkeypatch.setattr(sections, "MAX_FINDINGS_OF_A_CODE", 2)
    page = html(MIXED)
    assert re.findall(r"<h3>([a-z]+-[a-z]+)</h3>", page) == [
        *("test-failed", "assertion-weakened", "test-removed", "test-removed", "test-renamed")
    ]
    assert "Another 10 of <code>test-removed</code>" in page


def test_past_the_room_for_messages_only_first_lines_are_embedded(monkeypatch):
    monkeypatch.setattr(table, "_FULL_MESSAGE_CHARACTERS", 10)
    tests = [ran(f"t{n}", "failed", message=f"first {n}\nsecond") for n in range(2)]
    messages = [text for text in data_of(html(record(tests=tests)))["texts"] if "first" in text]
    assert messages == ["first 0\nsecond", "first 1 … (the rest is in tests.json)"]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    require("chromium")
    with chromium(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.mark.slow
class TestInChromium:
    @pytest.fixture
    def show(self, browser, tmp_path):
        def show(made, **options):
            (tmp_path / "report.html").write_text(html(made), encoding="utf-8")
            browser.open(tmp_path / "report.html", **options)
            assert browser.seen("Log.entryAdded", "Runtime.exceptionThrown") == []
            return browser

        return show

    def test_the_decision_is_on_the_first_screen_and_nothing_is_fetched(self, show):
        page = show(MIXED)
        assert page.texts("h1") == ["Blocked: test-failed"]
        assert page.run("document.querySelector('.command').getBoundingClientRect().bottom < innerHeight")
        assert page.texts(".job p") == ["122 of 123 required tests executed, and 1 not required"]
        assert len(page.seen("Network.requestWillBeSent")) == 1

    def test_the_policy_stops_any_other_script(self, show):
        page = show(record())
        page.run("document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))")
        assert page.run("window.ran") is None

    def test_trouble_comes_first_and_every_attempt_can_be_opened(self, show):
        page = show(MIXED)
        assert page.texts(".test summary .state")[:4] == ["failed", "missing", "flaky", "passed"]
        page.click(".test:nth-child(3) summary")
        assert page.texts(".history .state") == ["failed", "passed"]
        assert page.texts(".history pre, .history .files") == [
            *("assert 3 == 4", "attempts/candidate/ output.log", "attempts/retry/ output.log")
        ]

    def test_tests_are_paged_and_filtered(self, show):
        page = show(MIXED)
        page.click("#next")
        assert page.texts("#range") == ["51\N{EN DASH}100 of 124"]
        page.type("#test-search", "ITEM[11 cart")
        assert len(page.texts(".test")) == 11
        page.type("#test-search", "tests/")
        page.click("#states .warn")
        assert page.texts(".test summary code") == [NET.id]

    def test_a_finding_a_requirement_and_a_count_lead_to_their_tests(self, show):
        page = show(MIXED)
        for button, ids in {
            ".finding .link": [REFUND.id],
            ".cell.bad": [REFUND.id, CARTS[0].id],
            "[data-state=missing]": ["t.py::gone"],
        }.items():
            page.click(button)
            assert page.texts(".test summary code") == ids

    def test_findings_are_folded_and_filtered(self, show):
        page = show(MIXED)
        assert (len(page.texts(".finding")), page.texts("#more-findings")) == (14, ["Show the other 1"])
        page.click("#more-findings")
        assert len(page.texts(".finding")) == 15
        page.click("button[data-level=review]")
        page.type("#finding-search", "total")
        assert page.texts(".finding h3") == ["assertion-weakened"]

    def test_it_follows_the_systems_theme_until_it_is_switched(self, show):
        is_dark = "parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) < 128"
        assert not show(record(), theme="light").run(is_dark)
        page = show(record(), theme="dark")
        assert page.run(is_dark)
        page.click("#theme")
        assert not page.run(is_dark)

    def test_the_authors_text_is_shown_as_text_and_fits_a_phone(self, show):
        page = show(record_of_text("".join(TRICKS) + "x" * 300), width=360)
        assert page.texts(".test summary code")[0].count("<img src=x onerror=alert(1)>") == 1
        assert page.run("[document.images.length, document.scripts.length]") == [0, 2]
        assert page.run("document.documentElement.scrollWidth <= innerWidth")

    def test_a_finding_shows_its_bugs_and_the_experiments_show_each_fate(self, show):
        experiments = [experiment("caught", "survived", "missed", "void"), experiment("witness", question="weaker")]
        page = show(record(THIN, WITNESSED, experiments=experiments))
        assert page.texts(".finding .diff span")[2:5] == ["- if amount > 100:", "+ if amount >= 100:", "- self.save()"]
        assert page.texts(".bug p")[1] == "Add a test in which amount is exactly 100."
        assert page.texts(".planted .state") == ["caught", "survived", "missed", "void", "now gets through"]
        assert page.texts(".planted td code") == ["tests/test_pay.py::test_total"] * 2

    def test_the_commands_of_experiments_are_folded(self, show):
        page = show(record(attempts=[attempt("candidate"), *map(trial, range(40))]))
        page.click("#evidence details:last-child > summary")
        assert page.texts("#evidence tbody th") == ["candidateunit"]
        assert page.texts(".trials summary") == ["40 commands for experiments 60.0 s"]
        page.click(".trials summary")
        assert (
            page.texts(".trials td .line").count("new code: the candidate's tests with a bug at shop/cart.py:14") == 40
        )

    def test_a_bugs_text_is_shown_as_text_and_fits_a_phone(self, show):
        page = show(record_of_bug_text("".join(TRICKS) + "x" * 300), width=360)
        assert "<img src=x onerror=alert(1)>" in page.texts(".planted td code")[0]
        assert page.run("[document.images.length, document.scripts.length]") == [0, 2]
        assert page.run("document.documentElement.scrollWidth <= innerWidth")

    def test_a_run_that_reached_no_test_has_a_page_too(self, show):
        page = show(replace(record(TIMEOUT, execution="error", metrics={}), ledger=Ledger()))
        assert page.texts("h1, h2") == ["No decision: timeout", "Findings 1", "Evidence"]

    def test_a_hundred_thousand_tests_make_a_small_document_that_finds_the_last(self, show):
        tests = [CARTS[0].model_copy(update={"id": f"tests/test_big.py::test_{n}"}) for n in range(100_000)]
        page = show(record(tests=tests))
        assert page.run("document.querySelectorAll('*').length") < 2000
        page.type("#test-search", "test_99999")
        assert page.texts(".test summary code") == [tests[-1].id]
