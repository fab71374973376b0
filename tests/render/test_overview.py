"""A report says what happened, puts the gravest first, and folds the rest without losing it."""

import io

import pytest

from testguard.model.codes import Code, Level
from testguard.model.finding import Finding
from testguard.model.result import Counts, Decision, Result
from testguard.render.html import html
from testguard.render.markdown import markdown
from testguard.render.overview import what_happened
from testguard.render.terminal import print_result
from testguard.rules.decision import decide, in_order
from tests.render.samples import BOUNDARY, THIN, TIMEOUT, WEAKENED, record


def about(code, tests=0, name="it", **fields):
    return Finding.of(code, f"about {name}", tests=[f"t.py::{name}_{n}" for n in range(tests)], **fields)


def terminal(made):
    stream = io.StringIO()
    print_result(made.result, stream)
    return stream.getvalue()


every_format = pytest.mark.parametrize("render", [terminal, lambda made: markdown(made.result), html])
SENTENCES = {
    "This change weakens 1 test, removes 3 and alters what 29 expect.": [
        about(Code.EXPECTATION_CHANGED, 29),
        about(Code.EXPECTATION_CHANGED, 2),
        about(Code.TEST_REMOVED, 3),
        about(Code.ASSERTION_WEAKENED, 1),
        about(Code.TEST_RENAMED, 1),
    ],
    "This change removes test data in 1 place and alters what 1 test expects.": [
        about(Code.TEST_REMOVED),
        about(Code.EXPECTATION_CHANGED, 1),
    ],
    "This change leaves 2 tests failing and has 1 other finding.": [
        about(Code.TEST_FAILED, 2),
        about(Code.BASELINE_INCOMPLETE),
    ],
    "This change weakens 1 test; the old tests catch a planted bug that the new ones miss.": [
        about(Code.ASSERTION_WEAKENED, 1, bugs=[BOUNDARY])
    ],
    "TestGuard met 1 error and reached no decision.": [TIMEOUT],
    "TestGuard met 1 error and reached no decision; as far as it got, this change disables 2 tests.": [
        TIMEOUT,
        about(Code.TEST_DISABLED, 2),
    ],
    "This change edits the set-up or input of 2 tests, which needs no review; no test was run.": [
        about(Code.TEST_EDITED, 2)
    ],
    "TestGuard found nothing to review in this change; no test was run.": [],
}


@pytest.mark.parametrize("sentence", SENTENCES)
def test_one_sentence_says_what_happened(sentence):
    findings = in_order(SENTENCES[sentence])
    assert what_happened(Result(execution="completed", decision=decide(findings), findings=findings)) == sentence


def test_only_a_judged_run_is_said_to_have_passed():
    result = Result(execution="completed", counts=Counts(executed=2, passed=2))
    assert what_happened(result) == "The evidence has not been judged."
    assert what_happened(result.model_copy(update={"decision": Decision.ALLOW})).endswith("; 2 tests passed.")


@pytest.mark.parametrize("code", Code)
def test_the_sentence_has_none_of_the_authors_words(code):
    finding = about(code, 2, "mine", path="mine.py").model_copy(update={"level": Level.REVIEW})
    assert "mine" not in what_happened(record(finding).result).replace("examined", "")


def test_witnesses_come_first_then_losses_then_changed_expectations():
    witness = about(Code.EXPECTATION_CHANGED, 1, "witnessed", bugs=[BOUNDARY])
    rest = (Code.TEST_REMOVED, Code.TEST_DISABLED, Code.EXPECTATION_CHANGED, Code.HARNESS_CHANGED)
    wanted = (about(Code.TEST_FAILED), witness, WEAKENED, *map(about, rest), THIN)
    assert in_order(reversed(wanted)) == wanted


@every_format
def test_a_report_opens_with_the_sentence(render):
    made = record(WEAKENED)
    assert render(made).index(what_happened(made.result)) < render(made).index("assert total")


@every_format
def test_every_finding_for_review_is_named_and_advice_is_given_once(render):
    text = render(record(*(about(Code.EXPECTATION_CHANGED, name=f"case{n}x") for n in range(150))))
    assert all(f"case{n}x" in text for n in range(150))
    assert text.count("keep the old behaviour") == 1


@every_format
@pytest.mark.parametrize("shared", ["0, " * 5000, "row,\n" * 500], ids=["long line", "many lines"])
def test_the_part_that_differs_is_never_cut(render, shared):
    before, after = (f"{shared}{word}, {shared}" for word in ("exactly", "roughly"))
    text = render(record(about(Code.ASSERTION_WEAKENED, before=before, after=after)))
    assert "exactly" in text
    assert "roughly" in text
    assert text.count("0, ") + text.count("row,") < 100


@every_format
def test_every_lost_check_of_a_test_is_shown(render):
    checks = [f"assert field_{n}_is_set" for n in range(60)]
    text = render(record(about(Code.ASSERTION_WEAKENED, before="\n".join(checks))))
    assert all(check in text for check in checks)
