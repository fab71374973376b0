import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings, strategies
from markdown_it import MarkdownIt

from testguard.model.approval import Approval
from testguard.model.codes import Code
from testguard.model.evidence import Trigger
from testguard.model.finding import Finding
from testguard.model.result import Result, Signer
from testguard.render.markdown import markdown
from testguard.render.markup import prose
from tests.render.samples import (
    FAILED,
    RENAMED,
    TIMEOUT,
    WEAKENED,
    hostile_text,
    ran,
    record,
    record_of_text,
    requirement,
)


class Page(HTMLParser):
    """The summary as a CommonMark reader shows it."""

    def __init__(self, source):
        super().__init__()
        self.tags, self.open, self.text, self.outside_code = [], [], "", ""
        self.feed(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(source))

    def handle_starttag(self, tag, attrs):
        assert not attrs
        self.tags.append(tag)
        self.open += [tag] * (tag != "br")
        self.text += " "

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_comment(self, data):
        pytest.fail(f"a comment: {data}")

    def handle_data(self, data):
        self.text += data
        self.outside_code += " " if "code" in self.open else data + " "


def summary(made, max_bytes=60_000):
    return markdown(made.result, max_bytes=max_bytes, ledger=made.ledger)


def test_it_leads_with_the_decision_and_the_next_step():
    first, happened, second = summary(record(WEAKENED, FAILED)).split("\n\n")[:3]
    assert first == "## ❌ Blocked: test-failed"
    assert happened.startswith("This change leaves 1 test failing")
    assert second.startswith("**TestGuard: BLOCK.** Fix the blocking findings")


def test_a_review_shows_the_comment_to_post_and_both_sides():
    made = record(WEAKENED)
    text = summary(made)
    assert f"<pre><code>testguard approve {made.result.digest}</code></pre>" in text
    assert re.search(r"<tr><td>.*assert total == 42.*</td><td>.*assert total<.*</td></tr>", text)


def test_an_approval_replaces_the_request_and_the_authors_own_is_called_out():
    digest = record(WEAKENED).result.digest
    other = summary(record(WEAKENED, approval=Approval(digest=digest, by="ben", via="review")))
    own = summary(record(WEAKENED, approval=Approval(digest=digest, by="ana", via="comment", by_author=True)))
    assert "Approved by <code>ben</code> in a review" in other
    assert "testguard approve" not in other
    assert ("approved their own change" in own, "approved their own change" in other) == (True, False)


@pytest.mark.parametrize("editable", [True, False])
def test_an_editable_workflow_is_called_out(editable):
    made = record(trigger=Trigger(platform="github", event="pull_request", editable=editable))
    assert ("could have edited the workflow" in summary(made)) == editable


def test_metrics_have_denominators_and_nothing_of_nothing_is_not_a_percentage():
    text = Page(summary(record())).text
    assert "Lines covered 90.0% (90 of 100)" in text
    assert "Branches covered N/A" in text


def test_unmet_requirements_come_first():
    good, bad = ran("t.py::good", "passed"), ran("t.py::bad", "failed")
    made = record(tests=[good, bad], requirements=[requirement("REQ-1", good), requirement("REQ-2", good, bad)])
    assert re.search(
        r"REQ-2\s+❌ unmet\s+t.py::bad did not pass 1 of 2\s+REQ-1\s+✅ met 1 of 1", Page(summary(made)).text
    )


@pytest.mark.parametrize("outcomes", [("passed", "failed"), ("failed", "passed"), ("failed", "failed")])
def test_every_attempt_of_a_repeated_test_is_shown(outcomes):
    text = Page(summary(record(tests=[ran("t.py::twice", *outcomes), ran("t.py::steady", "passed", "passed")]))).text
    assert re.search(rf"t.py::twice .*1\. {outcomes[0]}.*2\. {outcomes[1]}", text)
    assert "steady" not in text


def test_only_a_checked_signature_is_called_one():
    assert "No signature was checked" in summary(record())
    assert "Signature checked" in summary(record(signer=Signer(key_id="SHA256:abc", trusted_by="plan")))


def test_an_error_before_any_run_has_no_counts():
    text = markdown(Result(execution="error", findings=[TIMEOUT]), max_bytes=5000)
    assert "no decision" in text
    assert "Required" not in text


def test_a_cut_keeps_failures_and_says_what_an_approval_would_also_cover():
    reviews = [Finding.of(Code.TEST_REMOVED, f"test_{n} was removed", before="é" * 900) for n in range(500)]
    text = summary(record(*reviews, FAILED, RENAMED), max_bytes=10_000)
    shown = text.count("<b>test-removed</b>")
    assert "assert 3 == 4" in text
    assert "90 of 100" in text
    assert f"Findings not shown: {500 - shown} review, 1 note. An approval covers those for review too." in text


def test_findings_too_many_to_list_are_said_to_be_covered_by_an_approval():
    text = summary(record(*(Finding.of(Code.TEST_REMOVED, f"test_{n} was removed") for n in range(500))))
    assert "And 295 more of this kind, in the evidence. An approval covers those too." in text


@given(strategies.integers(0, 4000))
def test_it_never_exceeds_its_bytes_or_leaves_a_tag_open(limit):
    made = record(WEAKENED, FAILED, *(Finding.of(Code.FLAKY, "日本語" * n) for n in range(1, 20)))
    text = summary(made, limit)
    assert len(text.encode()) <= limit
    assert Page(text).open == []
    assert limit < 40 or text.startswith("## ❌ Blocked")


@settings(max_examples=150)
@given(hostile_text.filter(bool))
def test_the_authors_text_stays_text(text):
    source = summary(record_of_text(text))
    page, harmless = Page(source), Page(summary(record_of_text("x")))
    assert set(page.tags) <= {*harmless.tags, "i"}
    structure = [
        [tag for tag in tags if tag in ("h2", "h3", "strong", "p", "tr")] for tags in (page.tags, harmless.tags)
    ]
    assert structure[0] == structure[1]
    assert not re.search(r"[@#!$~&<>\[\]`*_|\\]|://|www\.|:\w+:|\w-\d|[0-9a-f]{7}", page.outside_code)
    assert not re.search(r"^\s*(/|::)|##\[|[\x00-\x08\x0b-\x1f\u202e]", source, re.MULTILINE)


def test_ids_and_quotations_are_set_as_code_and_read_the_same():
    assert prose('cart > is empty lost `a == 1`, "twice", says @ana #1...', ["cart > is empty"]) == (
        '<code>cart &gt; is empty</code> lost <code>a == 1</code>, "twice", says <code>&#64;ana #1</code>...'
    )
