from pathlib import Path

import pytest

from testguard.model.finding import GateError
from testguard.model.measures import FileCoverage
from testguard.reports.coverage import locate, merge, read_coverage

LCOV = "TN:\nSF:src/a.js\nDA:1,2\nDA:2,0,checksum\nBRDA:1,0,0,1\nBRDA:1,0,x, y,-\nLF:9\nLH:9\nend_of_record\n"


def cobertura(*names, sources=()):
    classes = "".join(f'<class filename="{n}"><lines><line number="1" hits="1"/></lines></class>' for n in names)
    return f"<coverage><sources>{''.join(f'<source>{s}</source>' for s in sources)}</sources>{classes}</coverage>"


def lcov(*names):
    return "".join(f"SF:{name}\nDA:1,1\nend_of_record\n" for name in names)


def package(covered=1):
    return f'<package name="shop"><sourcefile name="A.java"><line nr="1" ci="{covered}"/></sourcefile></package>'


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "report").write_bytes(text.encode(encoding))
        return read_coverage(tmp_path / "report")

    return read


def test_a_report_written_by_jacoco():
    [(name, file)] = read_coverage(Path(__file__).parent / "samples/coverage/jacoco.xml").files.items()
    assert name.path == "shop/Prices.java"
    assert file == FileCoverage({3: False, 5: True, 9: True}, {9: (1, 2)})


def test_cobertura_counts_a_line_once_whatever_the_header_says(read):
    line = '<line number="4" hits="{}" branch="true" condition-coverage="50% ({}/2)"/>'
    text = f"""<!DOCTYPE coverage SYSTEM "coverage-04.dtd"><coverage lines-covered="99">
        <class filename="a.cs"><methods><method><lines>{line.format(3, 1)}</lines></method></methods>
            <lines>{line.format(3, 1)}<line number="5" hits="0"/></lines></class>
        <class filename="a.cs"><lines>{line.format(0, 0)}</lines></class></coverage>"""
    assert [*read(text).files.values()] == [FileCoverage({4: True, 5: False}, {4: (1, 2)})]


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")])
def test_lcov(read, newline, encoding):
    [(name, file)] = read(LCOV.replace("\n", newline), encoding).files.items()
    assert (name.path, file) == ("src/a.js", FileCoverage({1: True, 2: False}, {1: (1, 2)}))


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_lcov_lines_may_span_chunks(read, monkeypatch, newline):
    whole = read(LCOV)
    monkeypatch.setattr("testguard.reports.files._CHUNK_BYTES", 7)
    assert read(LCOV.replace("\n", newline)) == whole


def test_the_branches_of_two_lcov_records_add_up(read):
    again = "SF:src/a.js\nDA:2,1\nBRDA:1,0,0,0\nBRDA:1,0,x, y,4\nend_of_record\n"
    assert [*read(LCOV + again).files.values()] == [FileCoverage({1: True, 2: True}, {1: (2, 2)})]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (LCOV.removesuffix("end_of_record\n"), "cut off"),
        ("SF:a\nDA:1,1\n" + LCOV, "line 4"),
        (LCOV.replace("DA:1,2", "DA:one"), "line 3"),
        (cobertura("a")[:-5], "cut off"),
        (cobertura("a").replace(' hits="1"', ""), "hits"),
        (cobertura("a").replace("hits", 'condition-coverage="(3/2)" hits'), "3 of 2"),
        ("<coverage><project/></coverage>", "Clover"),
        ("<report><row/></report>", "not a JaCoCo report"),
        ("<testsuite/>", "not a Cobertura, JaCoCo or LCOV"),
        ("", "empty"),
    ],
)
def test_a_damaged_report_is_refused(read, text, reason):
    with pytest.raises(GateError, match=reason) as caught:
        read(text)
    assert caught.value.finding.code == "report-unreadable"


@pytest.mark.parametrize(
    ("text", "report", "directory", "found"),
    [
        (cobertura("a.py", sources=["/repo/lib"]), "coverage.xml", ".", {"lib/a.py"}),
        (cobertura("a.py", sources=["lib"]), "web/coverage.xml", "web", {"web/lib/a.py"}),
        (cobertura("a.py", "b.py", sources=["/repo/lib", "/repo/web/lib"]), "coverage.xml", ".", {"lib/b.py"}),
        (cobertura("lib/a.py", sources=["/usr/site-packages"]), "coverage.xml", ".", set()),
        (cobertura("repo/lib/a.py", sources=["/"]), "coverage.xml", ".", {"lib/a.py"}),
        (cobertura("lib\\a.py"), "coverage.xml", ".", {"lib/a.py"}),
        (lcov("/repo/lib/a.py", "/repository/lib/b.py", "../lib/b.py"), "lcov.info", ".", {"lib/a.py"}),
        (lcov("./lib/a.py"), "web/coverage/lcov.info", "web", {"web/lib/a.py"}),
        (lcov("lib/a.py"), "lcov.info", "web", {"web/lib/a.py"}),
        (lcov("web/lib/a.py"), "web/lcov.info", "web", {"web/lib/a.py"}),
        (lcov("lib/a.py", "lib/c.py"), "web/coverage/lcov.info", ".", {"web/lib/a.py", "web/lib/c.py"}),
        (lcov("lib/a.py"), "web/coverage/lcov.info", ".", set()),
        (f"<report>{package()}</report>", "app/target/jacoco.xml", ".", {"app/src/main/java/shop/A.java"}),
        (f"<report>{package()}</report>", "all/target/jacoco.xml", ".", set()),
    ],
)
def test_locating(read, text, report, directory, found):
    paths = ["lib/a.py", "lib/b.py", "web/lib/a.py", "web/lib/c.py"]
    paths += ["app/src/main/java/shop/A.java", "core/src/main/java/shop/A.java", "all/src/main/java/myshop/A.java"]
    assert set(locate(read(text), report_path=report, root="/repo", directory=directory, paths=paths)) == found


def test_the_groups_of_a_jacoco_report_keep_namesakes_apart(read):
    report = read(f'<report><group name="app">{package(0)}</group><group name="core">{package(1)}</group></report>')
    paths = ["app/src/shop/A.java", "core/src/shop/A.java"]
    located = locate(report, report_path="core/target/all.xml", root="/repo", directory=".", paths=paths)
    assert [located[path].lines[1] for path in paths] == [False, True]


def test_merging_never_claims_more_branches_than_one_run_took():
    one = {"a": FileCoverage({1: True, 2: False}, {1: (1, 2)})}
    two = {"a": FileCoverage({1: False, 3: True}, {1: (1, 2)}), "b": FileCoverage({1: False}, {})}
    expected = {"a": FileCoverage({1: True, 2: False, 3: True}, {1: (1, 2)}), "b": two["b"]}
    assert merge([one, two]) == merge([two, one, two]) == expected
