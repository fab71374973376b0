"""Finding builds, joining reported tests to their source, and choosing classes."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from testguard.adapters.registry import runner_for
from testguard.adapters.runner import Place, Request
from testguard.ecosystems.jvm.runners.gradle.reading import class_of as gradle_class
from testguard.ecosystems.jvm.runners.maven.reading import class_of
from testguard.ecosystems.jvm.runners.selection import classes_left_out
from testguard.ecosystems.jvm.runners.sources import Sources
from testguard.model.cases import Case, Outcome
from testguard.model.evidence import Shard
from testguard.model.plan import Suite
from tests.ecosystems.jvm.samples import FREE_TEST, fixture_files, java_test
from tests.support import MemoryTree

FAILSAFE = "<plugin><artifactId>maven-failsafe-plugin</artifactId></plugin>"
SOURCES = {
    "src/test/java/a/CartTest.java": """\ufeffpackage a;\r
        /* class Commented { void adds() {} } */\r
        class CartTest extends Base<Cart> {\r
            String text = "class Quoted { }" + '{' + Cart.class;\r
            @Test @Timeout(2) void adds() { new Object() { void inner() {} }; shared(); }\r
            @Nested class Empty { @Test void adds() {} }\r
        }\r
        class SecondTest { @Test void two() {} @Test void two(int n) {} }""",
    "src/test/java/a/Base.java": "package a;\nabstract class Base<T> implements Contract {\n@Test void shared() {} }",
    "src/test/java/b/Contract.java": "package b;\ninterface Contract { @Test default void holds() {} }",
    "src/test/kotlin/Money.kt": "package c\nclass Row(val n: Int)\nclass MoneyTest {\n@Test fun `isn't free`() {} }",
    "app/src/test/java/a/CartTest.java": "package a; class CartTest { @Test void adds() {} }",
    "src/main/java/a/Cart.java": "package a; class Cart {}",
}


def request(**selection):
    return Request(Path(), Path(), Path(), **selection)


def left_out(tree, **selection):
    return classes_left_out(Sources(MemoryTree(tree)), request(**selection), class_of)


@pytest.mark.parametrize(
    ("classname", "test", "module", "origin"),
    [
        ("a.CartTest", "adds(int, String)[2]", ".", ("src/test/java/a/CartTest.java", ("CartTest", "adds"), 5)),
        ("a.CartTest", "adds[0: x]", "app", ("app/src/test/java/a/CartTest.java", ("CartTest", "adds"), 1)),
        ("a.CartTest$Empty", "adds()", ".", ("src/test/java/a/CartTest.java", ("CartTest", "Empty", "adds"), 6)),
        ("a.CartTest", "shared", ".", ("src/test/java/a/Base.java", ("Base", "shared"), 3)),
        ("a.CartTest", "holds", ".", ("src/test/java/b/Contract.java", ("Contract", "holds"), 2)),
        ("a.CartTest", "", ".", ("src/test/java/a/CartTest.java", ("CartTest",), None)),
        ("a.SecondTest", "two{int}[1]", ".", ("src/test/java/a/CartTest.java", ("SecondTest", "two"), None)),
        ("c.MoneyTest", "isn't free()", ".", ("src/test/kotlin/Money.kt", ("MoneyTest", "isn't free"), 4)),
        ("z.CartTest", "adds", ".", (None, ("CartTest", "adds"), None)),
    ],
)
def test_origin(classname, test, module, origin):
    assert Sources(MemoryTree(SOURCES)).origin(classname, test, module) == origin


def test_the_class_in_an_id():
    assert class_of("core/a.B$C(jdk8)#t(a.D)[x/y#z]") == "a.B$C"
    assert gradle_class(":core:test a.B$C.t(a.D)[1]") == gradle_class("a.B$C.is free. really") == "a.B$C"


def test_a_file_runs_with_its_heirs_and_a_suite_always_runs():
    files = SOURCES | java_test("All", "@Suite class Inner {}")
    assert left_out(files, files=["src/test/java/b/Contract.java"]) == ["c/MoneyTest", "c/Row"]
    only = [Case("a.CartTest$Empty#adds", Outcome.FAILED)]
    assert left_out(files, only=only) == ["a/Base", "a/SecondTest", "b/Contract", "c/MoneyTest", "c/Row"]


def test_what_cannot_be_placed_runs_everything():
    assert left_out(SOURCES, files=["src/test/resources/rows.csv"]) == []
    assert left_out(SOURCES, only=[Case("A display name#adds", Outcome.FAILED)]) == []


@given(st.lists(st.none() | st.floats(0, 100), max_size=12), st.integers(1, 5))
def test_every_class_is_in_exactly_one_shard(times, count):
    files = {path: text for n in range(len(times)) for path, text in java_test(f"T{n}", "@Test void t() {}").items()}
    durations = {f"shop.T{n}#t": seconds for n, seconds in enumerate(times) if seconds is not None}
    shards = [left_out(files, shard=Shard(index=n + 1, count=count), durations=durations) for n in range(count)]
    assert all(sum(f"shop/T{n}" not in shard for shard in shards) == 1 for n in range(len(times)))


def test_shards_are_balanced_by_durations():
    files = java_test("A", "") | java_test("B", "") | java_test("C", "")
    durations = {"shop.A#t": 1, "shop.B#t": 4, "shop.B$N#t": 4, "shop.C#t": 6}
    assert left_out(files, shard=Shard(index=1, count=2), durations=durations) == ["shop/A", "shop/C"]


@pytest.mark.parametrize(
    ("builds", "found"),
    [
        ({"pom.xml": "<module>app</module>", "app/pom.xml": "", "examples/x/build.gradle": ""}, [(".", "mvn test")]),
        ({"pom.xml": "<module>app</module>", "app/pom.xml": FAILSAFE}, [(".", "mvn verify")]),
        ({"pom.xml": f"<pluginManagement>{FAILSAFE}</pluginManagement><!-- {FAILSAFE} -->"}, [(".", "mvn test")]),
        ({"pom.xml": f"<profile>{FAILSAFE}</profile>"}, [(".", "mvn test")]),
        ({"app/pom.xml": "", "untested/pom.xml": "", "examples/x/pom.xml": ""}, [("app", "mvn test")]),
        ({"settings.gradle.kts": "", "app/build.gradle.kts": ""}, [(".", "gradle test")]),
        ({"pom.xml": "", "build.gradle": ""}, [(".", "mvn test")]),
        ({"pom.xml": "", "build.gradle": "", "gradlew": ""}, [(".", "gradle test")]),
        ({"pom.xml": "", "build.gradle": "", "gradlew": "", ".gitlab-ci.yml": "- mvn -B test"}, [(".", "mvn test")]),
    ],
)
def test_detection(builds, found):
    tree = MemoryTree(builds | java_test("ATest", "", "app") | java_test("BTest", "", "examples/x"))
    suites = [suite for name in ("maven", "gradle") for suite in runner_for(name).detect(tree)]
    assert [(suite.directory, " ".join(suite.command)) for suite in suites] == found


@pytest.mark.parametrize(("stored", "start"), [("gradle-8.5/bin/gradle", ("sh", "./gradlew")), ("x.part", ("gradle",))])
def test_the_wrapper_is_used_only_when_its_distribution_is_there(project, stored, start):
    project.write({f".gradle/wrapper/dists/gradle-8.5-bin/hash/{stored}": ""})
    settings = "distributionUrl=https\\://example.com/distributions/gradle-8.5-bin.zip\r\n"
    tree = MemoryTree({"gradlew": "", "gradle/wrapper/gradle-wrapper.properties": settings})
    folder = project.path
    place = Place(Suite(runner="gradle"), tree, folder, folder, folder, folder)
    argv = runner_for("gradle").invocation(place, Request(folder, folder, folder / "events")).argv
    assert argv[: len(start) + 1] == (*start, "test")


def test_the_canary_is_named_and_written_like_its_neighbour():
    tree = MemoryTree(fixture_files("maven"))
    ran = [Case("shop.FreeTest#zeroIsFree", Outcome.PASSED, FREE_TEST)]
    overlay = runner_for("maven").canary("check1", Suite(runner="maven"), tree, ran)
    [(path, source)] = overlay.files.items()
    assert path == "src/test/java/shop/FreeTestCheck1FreeTest.java"
    assert Sources(MemoryTree({path: source})).origin("shop.FreeTestCheck1FreeTest", "check1", ".").line == 7
    assert b"import org.junit.jupiter.api.Test;" in source
