"""Maven, really run."""

import pytest

from tests.ecosystems.jvm.samples import (
    FREE_TEST,
    PRICES,
    PRICES_TEST,
    fixture_files,
    java_test,
    named_by,
    plan_file,
    times_run,
)
from tests.support import codes, plan, require

pytestmark = pytest.mark.slow

FREE = "return cents <= 0;"
FAILSAFE = """<plugins><plugin><artifactId>maven-failsafe-plugin</artifactId>
  <executions><execution><goals><goal>integration-test</goal><goal>verify</goal></goals></execution></executions>
</plugin></plugins></build>"""
MODULE = """<project><modelVersion>4.0.0</modelVersion>
  <parent><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version></parent>
  <artifactId>{}</artifactId><dependencies>{}</dependencies></project>"""
ON_CORE = "<dependency><groupId>shop</groupId><artifactId>core</artifactId><version>1</version></dependency>"


@pytest.fixture
def maven(project_in_one_place):
    require("mvn")
    project_in_one_place.commit(fixture_files("maven"))
    return project_in_one_place


def test_pass_in_two_shards_despite_an_old_build(maven):
    old = '<testsuite><testcase classname="shop.GoneTest" name="old"><failure/></testcase></testsuite>'
    maven.write({"target/surefire-reports/TEST-shop.GoneTest.xml": old, "target/test-classes/shop/GoneTest.class": "?"})
    maven.change(maven.edited(PRICES, "n * 2", "n + n"))
    result = maven.check(jobs=2)
    assert (result.exit_code, result.counts.required) == (0, 5), result
    assert times_run(result, "candidate") == {
        "shop.FreeTest#zeroIsFree": 1,
        "shop.PricesTest#doublesOne": 1,
        "shop.PricesTest#doublesRows(int, int)[1]": 1,
        "shop.PricesTest#doublesRows(int, int)[2]": 1,
        "shop.PricesTest$Refunds#doublesNegative": 1,
    }


def test_fail(maven):
    maven.change(maven.edited(PRICES, FREE, "return cents < 0;"))
    result = maven.check()
    assert (result.exit_code, codes(result)) == (2, {"test-failed"})
    assert (result.findings[0].tests, result.findings[0].path) == (("shop.FreeTest#zeroIsFree",), FREE_TEST)


def test_skip(maven):
    maven.commit({".testguard.yml": plan({"runner": "maven"}, experiments={"mutants": 0})})
    maven.change(maven.edited(FREE_TEST, "@Test", "@Test @org.junit.jupiter.api.Disabled"))
    result = maven.check()
    assert result.exit_code in (2, 3)
    assert (result.counts.passed, result.counts.skipped) == (4, 1)
    assert named_by(result, "test-disabled") | named_by(result, "test-skipped") == {"shop.FreeTest#zeroIsFree"}


def test_zero_tests(maven):
    maven.change({".mvn/maven.config": "-DskipTests\n"})
    result = maven.check()
    assert (result.exit_code, result.counts.executed) == (2, 0)
    assert codes(result) & {"no-tests", "test-missing"}


def test_part_of_the_tests(maven):
    maven.change({".mvn/maven.config": "-Dtest=FreeTest\n"})
    result = maven.check()
    assert (result.exit_code, result.counts.passed, len(named_by(result, "test-missing"))) == (2, 1, 4)


def test_timeout(maven):
    maven.commit(plan_file("maven", timeout="6s"))
    maven.change(maven.edited(PRICES, FREE, "while (true) java.util.concurrent.locks.LockSupport.park();"))
    result = maven.check()
    assert result.exit_code == 4
    assert "timeout" in codes(result)


def test_no_report_from_a_jvm_that_exits(maven):
    maven.change(maven.edited(PRICES, FREE, "System.exit(0); return true;"))
    result = maven.check()
    assert result.exit_code == 4
    assert any("JVM ended" in finding.message for finding in result.findings if finding.code == "report-contradicted")


def test_damaged_report(maven):
    damage = """new java.io.File("target/surefire-reports").mkdirs();
        try (var out = new java.io.FileWriter("target/surefire-reports/TEST-Cut.xml")) { out.write("<testsuite><te"); }
        catch (java.io.IOException e) { throw new Error(e); }
        return true;"""
    maven.change(maven.edited(PRICES, FREE, damage))
    result = maven.check()
    assert (result.exit_code, result.counts.passed) == (4, 5)
    assert "report-unreadable" in codes(result)


def test_code_that_does_not_compile(maven):
    maven.change(maven.edited(PRICES, "n * 2", "m * 2"))
    result = maven.check()
    [finding] = [finding for finding in result.findings if finding.code == "build-failed"]
    assert (result.exit_code, finding.path, finding.line) == (2, PRICES, 5)
    assert "cannot find symbol\n  symbol:   variable m" in finding.detail


def test_a_failure_stops_neither_a_later_module_nor_failsafe_and_only_its_class_is_retried(project):
    require("mvn")
    files = fixture_files("maven")
    modules = "<packaging>pom</packaging><modules><module>core</module><module>app</module></modules><properties>"
    files["pom.xml"] = files["pom.xml"].replace("<properties>", modules).replace("</build>", FAILSAFE)
    files |= {f"core/{path}": files.pop(path) for path in (PRICES, FREE_TEST, PRICES_TEST)}
    files |= {"core/pom.xml": MODULE.format("core", ""), "app/pom.xml": MODULE.format("app", ON_CORE)}
    files |= java_test("FreeTest", "@Test void zeroIsFree() { Assertions.assertFalse(Prices.isFree(5)); }", "app")
    files |= java_test("CheckoutIT", "@Test void pays() { Assertions.assertTrue(Prices.isFree(0)); }", "app")
    project.commit(files | plan_file("maven", retries=1))
    project.change(project.edited(f"core/{PRICES}", FREE, "return cents < 0;"))
    result = project.check()
    failures = {"core/shop.FreeTest#zeroIsFree", "app/shop.CheckoutIT#pays"}
    assert (codes(result), named_by(result, "test-failed")) == ({"test-failed"}, failures)
    assert (result.counts.required, result.counts.passed) == (7, 5)
    assert {test for test, times in times_run(result, "retry").items() if times} == failures


def test_surefires_own_rerun_is_flaky(maven):
    body = "static int runs;\n@Test void settles() { Assertions.assertTrue(runs++ > 0); }"
    maven.commit({".mvn/maven.config": "-Dsurefire.rerunFailingTestsCount=1\n"} | java_test("SettleTest", body))
    maven.change({"README.md": "Hello\n"})
    result = maven.check()
    assert (result.exit_code, named_by(result, "flaky")) == (3, {"shop.SettleTest#settles"})


def test_tests_inherited_from_the_main_sources_are_compared_and_replayed(project):
    require("mvn")
    contract = "src/main/java/shop/Rules.java"
    source = """package shop;

import org.junit.jupiter.api.*;

public abstract class Rules {
    @Test
    void holds() {
        Assertions.assertEquals(2, Limit.most());
    }
}
"""
    limit = {"src/main/java/shop/Limit.java": "package shop;\nclass Limit { static int most() { return 2; } }\n"}
    files = fixture_files("maven")
    heir = {"src/test/java/shop/RulesTest.java": "package shop;\nclass RulesTest extends Rules {}\n"}
    files[".testguard.yml"] = plan({"runner": "maven"}, experiments={"mutants": 0})
    project.commit(
        files | limit | heir | {contract: source, "pom.xml": files["pom.xml"].replace("<scope>test</scope>", "")}
    )
    project.change(project.edited(*limit, "2", "3") | project.edited(contract, "assertEquals(2, ", "assertNotNull("))
    [finding] = project.check().findings
    assert (finding.code, finding.path) == ("assertion-weakened", contract)
    assert finding.message.endswith("the base's version fails on this code")
