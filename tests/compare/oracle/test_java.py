"""JUnit 4 and 5, TestNG, AssertJ, Truth, Hamcrest and Mockito. JUnit 4 runs every check as a test."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.compare.oracle.pairs import SEEDS
from tests.compare.oracle.typed.families import families
from tests.ecosystems.source_edits import Sample
from tests.support import FIXTURES, require, unavailable

pytestmark = pytest.mark.slow

FAMILIES = families("java")
FILE = """package shop;
import static org.junit.jupiter.api.Assertions.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.byLessThan;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.offset;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.hamcrest.Matchers.*;
import static org.mockito.Mockito.*;
import com.google.common.truth.Truth;
import java.util.*;
import org.hamcrest.MatcherAssert;
import org.hamcrest.Matchers;
import org.junit.Assert;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.ExpectedException;
import org.mockito.Mockito;
public class ShopTest {
@Rule public ExpectedException thrown = ExpectedException.none();
CODE
}
"""
PRODUCT = """package shop;
import java.util.*;
import java.util.function.*;
public class Shop {
    public interface Store { void put(String item); void clear(); }
    public interface Action { void run(); }
    static int chosen;
    static void raise(RuntimeException error) { throw error; }
    static void raise(Error error) { throw error; }
CODE
}
"""
RUNNER = """package shop;
import org.junit.runner.*;
public class Main {
    public static void main(String[] given) throws Exception {
        for (int at = 0; at < given.length; at += 2) {
            Request tests = Request.aClass(Class.forName("shop." + given[at]));
            for (Shop.chosen = 0; Shop.chosen < Integer.parseInt(given[at + 1]); Shop.chosen++) {
                Result result = new JUnitCore().run(tests);
                System.out.print(given[at] + " " + result.getRunCount());
                result.getFailures().forEach(each -> System.out.print(" " + each.getDescription().getMethodName()));
                System.out.println();
            }
        }
    }
}
"""
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")


def product_method(family):
    cases = " ".join(f"case {number}: return {value};" for number, value in enumerate(family.values))
    return f"static {family.type} {family.name}() {{ switch (chosen) {{ {cases} }} throw new Error(); }}"


def sample_of(family):
    test = f"@Test public void works() {{\n{family.type} got = Shop.{family.name}();\nCODE\n}}"
    product = {"src/main/java/shop/Shop.java": PRODUCT.replace("CODE", product_method(family))}
    return Sample("maven", "src/test/java/shop/ShopTest.java", FILE, test, product)


def class_of(family, checks):
    sample = sample_of(family)
    tests = (check[1:] if check.startswith("^") else sample.test.replace("CODE", check) for check in checks)
    code = "\n".join(test.replace("void works(", f"void check{number}(") for number, test in enumerate(tests))
    return sample.file.replace("ShopTest", f"Of{family.name}").replace("CODE", code)


def class_path():
    listed = (FIXTURES / "java-libraries/SHA256SUMS").read_text().split()[1::2]
    jars = [Path.home() / ".m2/repository" / jar for jar in listed]
    if not all(jar.exists() for jar in jars):
        unavailable("the assertion libraries for Java are not installed")
    return os.pathsep.join(map(str, [".", *jars]))


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        pytest.fail(done.stderr)
    return done.stdout


@pytest.fixture(scope="module", params=SEEDS)
def passing(request, tmp_path_factory):
    """For each family and each of its checks, the values on which the check passed."""
    require("javac", "java")
    folder, libraries = tmp_path_factory.mktemp("java"), class_path()
    checks = {family.name: family.checks(request.param) for family in FAMILIES}
    sources = {f"Of{family.name}.java": class_of(family, checks[family.name]) for family in FAMILIES}
    sources |= {"Shop.java": PRODUCT.replace("CODE", "\n".join(map(product_method, FAMILIES))), "Main.java": RUNNER}
    for name, source in sources.items():
        (folder / name).write_text(source)
    run(folder, "javac", *(f"-J{flag}" for flag in QUICK_START), "-proc:none", "-cp", libraries, "-d", ".", *sources)
    counts = [word for family in FAMILIES for word in (f"Of{family.name}", str(len(family.values)))]
    lines = iter(run(folder, "java", *QUICK_START, "-cp", libraries, "shop.Main", *counts).splitlines())

    passed = {name: {check: set() for check in listed} for name, listed in checks.items()}
    for family in FAMILIES:
        for value in family.values:
            name, count, *failed = next(lines).split()
            assert (name, int(count)) == (f"Of{family.name}", len(checks[family.name]))
            for number, check in enumerate(checks[family.name]):
                if f"check{number}" not in failed:
                    passed[family.name][check].add(value)
    return passed


@pytest.mark.parametrize("family", [family.parameter for family in FAMILIES])
def test_what_is_proved_holds_when_the_checks_run(family, passing):
    family.assert_sound(sample_of(family), passing[family.name])
