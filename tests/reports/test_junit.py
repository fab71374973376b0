import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from testguard.model.cases import MAX_MESSAGE_CHARACTERS
from testguard.reports import files, junit, xml_stream
from testguard.reports.junit import read_junit, without_addresses
from testguard.rules.problems import CODES

FAILURE = '<failure message="no"/>'


def case(name, body="", attributes='classname="c"'):
    return f'<testcase {attributes} name="{name}">{body}</testcase>'


def suite(*parts, header=""):
    return f"<testsuite {header}>{''.join(parts)}</testsuite>"


@pytest.fixture
def read(tmp_path):
    def read(content):
        file = tmp_path / "report.xml"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_junit(file)

    return read


def seen(report):
    return [f"{entry.id} {entry.outcome}" for entry in report.entries] + [
        CODES[problem.trouble] for problem in report.problems
    ]


@pytest.mark.parametrize(
    ("bodies", "outcome"),
    [
        (["", ""], "flaky"),
        ([FAILURE, ""], "flaky"),
        ([FAILURE, "<error/>", ""], "flaky"),
        ([FAILURE, FAILURE], "failed"),
        (["", FAILURE], "failed"),
        ([FAILURE, "<skipped/>"], "failed"),
    ],
)
def test_a_repeat_that_the_header_counts_once_is_a_retry(read, bodies, outcome):
    report = read(suite(case("other"), *(case("t", body) for body in bodies), header='tests="2"'))
    assert seen(report) == ["c::other passed", f"c::t {outcome}"]


@pytest.mark.parametrize("header", ['tests="2"', "", 'tests="0"'])
def test_a_namesake_is_not_a_retry(read, header):
    assert seen(read(suite(case("t", FAILURE), case("t"), header=header))) == ["c::t failed", "c::t passed"]


def test_a_name_in_another_class_or_suite_is_not_a_retry(read):
    classes = suite(case("t", FAILURE), case("t", attributes='classname="d"'), header='tests="1"')
    browsers = f"<testsuites>{suite(case('t', FAILURE), header='''tests='1' ''')}{suite(case('t'))}</testsuites>"
    assert seen(read(classes)) == ["c::t failed", "d::t passed"]
    assert seen(read(browsers)) == ["c::t failed", "c::t passed"]


def test_retries_mixed_with_namesakes_keep_the_failure_and_give_no_clean_pass(read):
    report = read(suite(case("a", FAILURE), case("a"), case("b"), case("b"), case("z"), header='tests="4"'))
    assert seen(report) == ["c::a failed", "c::a flaky", "c::b flaky", "c::b flaky", "c::z passed"]


def test_the_miscounted_header_of_surefire_makes_no_retry(read):
    header = 'xsi:noNamespaceSchemaLocation="surefire-test-report-3.0.xsd" tests="1"'
    assert seen(read(suite(case("rows"), case("rows"), header=header))) == ["c::rows passed"] * 2


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        (f"<skipped/>{FAILURE}", "failed"),
        (f"{FAILURE}<skipped/>", "failed"),
        ("<flakyFailure/><error/>", "failed"),
        ("<flakyError/><skipped/>", "skipped"),
        ("<flakyFailure/>", "flaky"),
        ("<rerunFailure/>", "flaky"),
        ("<system-out><error/>failure</system-out>", "passed"),
    ],
)
def test_the_worst_of_several_outcomes_counts(read, body, outcome):
    assert seen(read(suite(case("t", body)))) == [f"c::t {outcome}"]


@pytest.mark.parametrize(
    ("attribute", "outcome"),
    [
        *((a, "skipped") for a in ['status="notrun"', 'status="DISABLED"', 'result="suppressed"', 'ignored="true"']),
        ('status="run" result="skipped"', "skipped"),
        ('status="failed"', "failed"),
        ('status="run" skipped="0"', "passed"),
    ],
)
def test_an_outcome_marked_only_by_an_attribute(read, attribute, outcome):
    assert seen(read(suite(case("t", attributes=attribute)))) == [f"t {outcome}"]


@pytest.mark.parametrize(
    "text",
    [
        suite(case("t"), header='failures="1"'),
        suite(case("t"), header='errors="2"'),
        f'<testsuites failures="1">{suite(case("t"))}</testsuites>',
        f"""<testsuites errors="1">{suite(case("t"), header='errors="1"')}</testsuites>""",
        suite("<error>class not found</error>", case("t")),
    ],
)
def test_a_failure_only_in_the_header_or_on_the_suite_is_one_problem(read, text):
    assert seen(read(text)) == ["c::t passed", "report-contradicted"]


def test_a_header_failure_that_retries_explain_is_no_problem(read):
    retried = case("t", "<flakyFailure/><flakyError/>")
    assert seen(read(suite(retried, header='failures="2"'))) == ["c::t flaky"]
    assert seen(read(suite(retried, header='failures="3"'))) == ["c::t flaky", "report-contradicted"]


def test_a_failure_in_one_suite_does_not_explain_the_header_of_another(read):
    report = read(suite(suite(case("a", FAILURE)), suite(case("b"), header='failures="1"')))
    assert seen(report) == ["c::a failed", "c::b passed", "report-contradicted"]


def test_cases_at_any_depth(read):
    deep = suite(suite(case("deep", FAILURE, ""), header='name="inner"'), case("beside"))
    report = read(f"<testsuites>{case('top', case('child', '<skipped/>'))}{deep}</testsuites>")
    assert seen(report) == ["c::child skipped", "c::top passed", "inner::deep failed", "c::beside passed"]
    assert seen(read(case("alone", FAILURE))) == ["c::alone failed"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("t[shop.Rule@1b6d3586]", "t[shop.Rule@74a144]"),
        ("t[[Ljava.lang.String;@4554617c]", "t[[Ljava.lang.String;@1540e19d]"),
        ("t[A$$Lambda$412/0x0000000800c4b000@6d06d69c]", "t[A$$Lambda$97/0x00007f1a2c001a00@7852e922]"),
        ("t[<Rule object at 0x7f3a2c1d0e50>]", "t[<Rule object at 0x10a4c2f10>]"),
        ("is #<Rule:0x000055d0c0a81234>", "is #<Rule:0x00007fa1b2c3d4e5>"),
        ("TestRule/0xc000012345", "TestRule/0xc0001a2b30"),
    ],
)
def test_object_addresses_leave_ids(one, other):
    assert without_addresses(one) == without_addresses(other)


@pytest.mark.parametrize(
    "name", ["t[ana@face.com]", "t[0xdeadbeefcafe]", "t[@decade]", "pkg@1.2.3", "t[me@cafe-x.org]"]
)
def test_values_that_resemble_addresses_stay(name):
    assert without_addresses(name) == name


@pytest.mark.parametrize("escape", ["\x1b", "&#27;", "&#x1B;"])
def test_colour_codes_are_dropped(read, escape):
    report = read(suite(case(f"{escape}[1mt", f"<failure>wanted {escape}[32mblue{escape}[39m\x00&#0;&#10;!</failure>")))
    assert seen(report) == ["c::t failed"]
    assert report.entries[0].message == "wanted blue\n!"


@pytest.mark.parametrize("size", range(1, 12))
def test_the_size_of_a_chunk_changes_nothing(read, monkeypatch, size):
    monkeypatch.setattr(files, "_CHUNK_BYTES", size)
    report = read(suite(case("größe", "<failure>a &amp; &#x1b;[31mb\x1b[0m</failure>")))
    assert (seen(report), report.entries[0].message) == (["c::größe failed"], "a & b")


@pytest.mark.parametrize(
    ("declared", "encoding", "mark"),
    [
        ("UTF-16", "utf-16-le", codecs.BOM_UTF16_LE),
        ("UTF-16", "utf-16-be", codecs.BOM_UTF16_BE),
        ("UTF-8", "utf-16-le", codecs.BOM_UTF16_LE),
        ("ISO-8859-1", "utf-16-le", codecs.BOM_UTF16_LE),
        ("UTF-8", "utf-8", codecs.BOM_UTF8),
        ("ISO-8859-2", "iso-8859-2", b""),
    ],
)
def test_encodings(read, declared, encoding, mark):
    text = f'<?xml version="1.0" encoding="{declared}"?>\r\n{suite(case("měna", FAILURE))}\r\n'
    assert seen(read(mark + text.encode(encoding))) == ["c::měna failed"]


def test_colour_codes_are_dropped_from_utf_16_too(read):
    assert seen(read(suite(case("\x1b[1mt")).encode("utf-16"))) == ["c::t passed"]


@pytest.mark.parametrize(
    ("encoding", "cause"), [("cp1250", "the file's encoding"), ("utf-16-le", "byte order mark"), ("utf-32", "UTF-32")]
)
def test_an_encoding_that_the_file_does_not_name_is_not_guessed(read, encoding, cause):
    [problem] = read(suite(case("měna")).encode(encoding)).problems
    assert cause in problem.message


def test_utf_16_that_is_cut_within_a_character_keeps_its_failures(read):
    report = read(suite(case("t", FAILURE)).encode("utf-16")[:-1])
    assert seen(report) == ["c::t failed", "report-unreadable"]
    assert "is cut off or is not UTF-16" in report.problems[0].message


@pytest.mark.parametrize(
    "entry", ['<testcase time="0"/>', case("t", '<skipped message="Unable to find executable"/>', 'status="notrun"')]
)
def test_a_run_that_stopped_early_or_never_started_a_test(read, entry):
    assert seen(read(suite(case("first"), entry)))[-1] == "report-contradicted"


def test_no_cut_is_green_or_loses_a_failure_that_came_before_it(read):
    text = suite(case("a"), case("b", '<failure message="no">long text</failure>'), case("c"))
    for end in range(len(text)):
        got = seen(read(text[:end]))
        assert got[-1] == "report-unreadable"
        assert ("c::b failed" in got) == (end >= text.index("long"))
        assert "c::b passed" not in got


def test_a_12_mb_cdata_section(read):
    noise = "<![CDATA[" + "a <b> line\n" * 1_200_000 + "]]>"
    report = read(suite(case("a", f"<failure>{noise}</failure>"), case("b", f"<system-out>{noise}</system-out>")))
    assert seen(report) == ["c::a failed", "c::b passed"]
    assert len(report.entries[0].message) == MAX_MESSAGE_CHARACTERS


def test_entities_are_refused_and_no_dtd_is_loaded(read, tmp_path):
    (tmp_path / "own.dtd").write_text('<!ATTLIST testcase status CDATA "failed"> not even a DTD')
    assert seen(read(f'<!DOCTYPE testsuite SYSTEM "{tmp_path}/own.dtd">{suite(case("t"))}')) == ["c::t passed"]
    bomb = '<!ENTITY e0 "x">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    for declarations in (bomb, f'<!ENTITY e9 SYSTEM "{tmp_path}/own.dtd">'):
        report = read(f"<!DOCTYPE testsuite [{declarations}]>{suite(case('t', '&e9;'))}")
        assert seen(report) == ["report-unreadable"]
        assert "entity" in report.problems[0].message


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "is empty"),
        ("all passed", "not well-formed"),
        ("<html/>", "root is <html>"),
        ("<testsuite/><testsuite/>", "junk after"),
        ('<?xml version="1.0" encoding="nonsense"?><testsuite/>', "nonsense"),
        ("<testsuite>" * 300, "256 deep"),
        (suite(case("t") * 11), "more than 10 tests"),
        (f'<testsuite name="{"x" * 2**22}"/>', "a tag of more than 1 MiB"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_their_cause(read, monkeypatch, text, reason):
    monkeypatch.setattr(junit, "MAX_ENTRIES", 10)
    monkeypatch.setattr(xml_stream, "MAX_TAG_BYTES", 2**20)
    [problem] = read(text).problems
    assert CODES[problem.trouble] == "report-unreadable"
    assert reason in problem.message


def test_a_report_past_the_size_limit_is_not_read(tmp_path):
    with (tmp_path / "huge.xml").open("wb") as file:
        file.truncate(files.MAX_REPORT_BYTES + 1)
    assert "the limit is 1,024 MiB" in read_junit(tmp_path / "huge.xml").problems[0].message


@pytest.mark.parametrize(("time", "seconds"), [("1,234.5", 1234.5), ("0,25", 0.25), ("-3", 0), ("NaN", 0), ("", 0)])
def test_times(read, time, seconds):
    assert read(case("t", attributes=f'time="{time}"')).entries[0].seconds == seconds


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from(["", FAILURE, "<skipped/>"]))), st.integers(0, 9))
def test_no_header_makes_a_failure_vanish(tmp_path_factory, entries, declared):
    file = tmp_path_factory.getbasetemp() / "property.xml"
    file.write_text(suite(*(case(*entry) for entry in entries), header=f'tests="{declared}"'))
    noted = {entry.name for entry in read_junit(file).entries if entry.outcome in ("failed", "flaky")}
    assert noted >= {name for name, body in entries if body == FAILURE}
