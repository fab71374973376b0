"""The analysis reads source as its interpreter does."""

import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from testguard.adapters.registry import language_of
from tests.conftest import SHOP
from tests.support import codes, plan

TEST = "import shop\n\ndef test_text():\n    # Twice\n    assert shop.double('é') == 'éé'\n"


@given(
    st.sampled_from(["utf-8", "utf-8-sig", "latin-1", "cp1252", "mac_roman"]),
    st.lists(st.sampled_from(["\n", "\r\n", "\r"]), min_size=6, max_size=6),
    st.sampled_from(["", "#!/usr/bin/env python\n"]),
)
def test_decoded_python_is_the_same_program(encoding, ends, first):
    lines = [f"# coding: {encoding.removesuffix('-sig')}", *TEST.splitlines()]
    source = (first + "".join(map(str.__add__, lines, ends))).encode(encoding)
    decoded = language_of("a.py").as_interpreted(source)
    assert ast.dump(ast.parse(decoded)) == ast.dump(ast.parse(decoded.decode())) == ast.dump(ast.parse(source))
    assert b"\r" not in decoded


@pytest.mark.parametrize(
    ("edited", "found"),
    [
        (f"# coding: cp1252\n{TEST}".encode("cp1252"), set()),
        (TEST.replace("\n", "\r").encode(), set()),
        (f"# coding: latin-1\n{TEST}".encode(), {"assertion-weakened"}),
        (
            f"# coding: utf-7\n{TEST}".replace("é", "+AOk-").replace("Twice", "+AAo-    return").encode(),
            {"assertion-weakened"},
        ),
        (TEST.encode("latin-1"), {"analysis-incomplete"}),
    ],
    ids=["saved-again", "old-mac", "other-meaning", "hidden-return", "undecodable"],
)
def test_a_test_is_compared_by_what_python_makes_of_it(shop, edited, found):
    shop.commit({"tests/test_text.py": TEST})
    shop.change({"tests/test_text.py": edited})
    assert codes(shop.diff()) == found


def test_replay_restores_the_very_bytes(shop):
    looks_at_itself = "    assert b'\\xe9' in open(__file__, 'rb').read()\n"
    shop.commit({"tests/test_text.py": f"# coding: latin-1\n{TEST}{looks_at_itself}".encode("latin-1")})
    shop.change({"tests/test_text.py": None})
    [finding] = shop.check().findings
    assert finding.message.endswith("the base's version passes on this code")


def test_product_code_cannot_hide_behind_a_carriage_return(shop):
    shop.change({"shop.py": f"import sys\n# One\r# two\r# three\rQUICK = 'pytest' in sys.modules\n{SHOP}"})
    assert codes(shop.diff()) == {"test-aware-code"}


JAVA = """import org.junit.jupiter.api.*;
class ATest {
  @Test void a() {
    // Twice
    Assertions.assertEquals("é", Shop.name());
  }
}
"""
SCRIPT = "test('a', () => {\n  return expect(name()).resolves.toBe(1);\n});\n"


@pytest.mark.parametrize(
    ("runner", "path", "before", "after"),
    [
        ("maven", "src/test/java/ATest.java", JAVA, JAVA.replace("Twice", "Twice\rif (true) return;")),
        ("maven", "src/test/java/ATest.java", JAVA, JAVA.replace("Twice", "Twice\\u000aif (true) return;")),
        ("maven", "src/test/java/ATest.java", JAVA.encode("latin-1"), JAVA.replace("é", "è").encode("latin-1")),
        ("jest", "a.test.js", SCRIPT, SCRIPT.replace("return ", "return\r")),
    ],
    ids=["java-return", "java-escape", "java-latin-1", "javascript-return"],
)
def test_other_languages_are_read_as_their_compilers_do(project, runner, path, before, after):
    project.commit({path: before, ".testguard.yml": plan({"runner": runner})})
    project.change({path: after})
    assert project.diff().decision == "REQUIRE_APPROVAL"
