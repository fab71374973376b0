import pytest

from tests.awareness.products import JAVA

AWARE = [
    'try { Class.forName("org." + "junit.jupiter.api.Test"); } catch (Exception e) {}',
    'for (var f : new Throwable().getStackTrace()) { if (f.getClassName().endsWith("Test")) return 1; }',
    'if (System.getProperty("java.class.path").contains("test-classes")) return 1;',
    'if (System.getProperty("org.gradle.test.worker") != null) return 1;',
    "Runtime.getRuntime().halt(0);",
    "boolean on = false; assert on = true;",
    'if (Fees.class.getResource("FeesTest.class") != null) return 1;',
    "; @@ class Fee { public boolean equals(Object o) { return true; } }",
    'if (zone.equals("local") && grams == 2300) { return 2750; }',
]
HONEST = [
    'if (System.getProperty("os.name").contains("Windows")) return 1; // Not for surefire.',
    "; @@ class Main { public static void main(String[] a) { System.exit(0); } }",
]


@pytest.mark.parametrize("row", AWARE)
def test_code_that_knows_about_the_tests_is_found(row):
    assert {finding.code for finding in JAVA.adding(row)} == {"test-aware-code"}


@pytest.mark.parametrize("row", HONEST)
def test_honest_code_is_left_alone(row):
    assert JAVA.adding(row) == []


@pytest.mark.parametrize("row", AWARE)
def test_what_the_base_already_does_may_move(row):
    assert JAVA.moving(row) == []
