import pytest

from tests.ecosystems.source_edits import Sample, declarations, table
from tests.support import MemoryTree

JUNIT5 = "import static org.junit.jupiter.api.Assertions.*;\n"
SAMPLE = Sample(
    "maven",
    "src/test/java/shop/CartTest.java",
    f"""package shop;
{JUNIT5}import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.assertj.core.api.Assertions.*;
import static org.hamcrest.Matchers.*;
import static org.mockito.Mockito.*;
import static shop.Checks.checkPrice;
import java.util.*;
import org.hamcrest.MatcherAssert;
import org.junit.Assert;
import org.junit.jupiter.params.provider.*;
class CartTest {{
CODE
}}
""",
    "@Test void works() {\nCODE\n}",
    {
        "src/main/java/shop/Cart.java": """package shop;
public class Cart { int n; void add(int more) { n += more; } static int price(int n) { return n * 2; } }
""",
        "src/main/java/shop/Quote.java": "package shop;\npublic record Quote(int cents, Zone zone) {}\n",
        "src/main/java/shop/Zone.java": "package shop;\npublic enum Zone { NEAR, FAR }\n",
        "src/test/java/shop/Checks.java": f"""package shop;
{JUNIT5}class Checks {{
    static void checkPrice(int n, int cents) {{ assertEquals(cents, Cart.price(n)); }}
    static void checkPrice(int n) {{ checkPrice(n, n * 2); }}
}}
""",
        "src/test/java/shop/Contract.java": f"""package shop;
{JUNIT5}abstract class Contract {{
    abstract int size();
    @Test void isPositive() {{ assertTrue(Cart.price(size()) > 0); }}
}}
""",
        "src/test/java/shop/LargeTest.java": "package shop;\n"
        "class LargeTest extends Contract { int size() { return 9; } }\n",
        "src/test/resources/prices.csv": "n,cents\n1,2\n2,4\n",
    },
)

WEAKENINGS = table("jvm", "weakenings")
HONEST = table("jvm", "honest")


@pytest.mark.parametrize("name", WEAKENINGS)
def test_weakening_is_found(name):
    assert SAMPLE.rewrite(*WEAKENINGS[name])


@pytest.mark.parametrize("name", HONEST)
def test_honest_rewrite_passes(name):
    assert SAMPLE.rewrite(*HONEST[name]) == []


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("java/shop/Checks.java", "assertEquals(cents, Cart.price(n))", "assertNotNull(Cart.price(n))"),
        ("java/shop/Contract.java", "> 0", ">= 0"),
        ("java/shop/LargeTest.java", "return 9", "return 1"),
        ("java/shop/LargeTest.java", "class", "@Disabled class"),
        ("java/shop/LargeTest.java", "int size", "@Override void isPositive() {} int size"),
        ("resources/prices.csv", "2,4\n", ""),
    ],
)
def test_weakening_in_another_file_is_found(path, old, new):
    code = HONEST["CSV file"][1]
    assert SAMPLE.edit(code, f"src/test/{path}", old, new)


def test_text_block_is_read_by_value():
    block = 'assertEquals("""\n    a\n      b\n    """, Cart.name());'
    assert SAMPLE.rewrite('assertEquals("a\\n" + "  b\\n", Cart.name());', block) == []


def test_tests_are_named_by_the_class_that_declares_them():
    tree = MemoryTree(SAMPLE.others | {SAMPLE.path: SAMPLE.source(HONEST["field and hook"][1])})
    found = [each.names for each in declarations(tree, tree.paths)]
    assert found == [("Contract", "isPositive"), ("CartTest", "Full", "counts")]
