import pytest

from testguard.changes.analysis import declarations
from tests.support import MemoryTree
from tests.syntax.braces.samples import Sample, table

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
import org.junit.jupiter.params.provider.Arguments;
class CartTest {{
CODE
}}
""",
    "@Test void works() {\nCODE\n}",
    {
        "src/main/java/shop/Cart.java": """package shop;
public class Cart { int n; void add(int more) { n += more; } static int price(int n) { return n * 2; } }
""",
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
        "src/test/java/shop/LargeTest.java": "package shop;\nclass LargeTest extends Contract { int size() { return 9; } }\n",
        "src/test/resources/prices.csv": "n,cents\n1,2\n2,4\n",
    },
)

WEAKENINGS = table(r"""
not null
assertEquals("a", Cart.name());
=>
assertNotNull(Cart.name());

bound
assertEquals(2, Cart.price(1));
=>
assertTrue(Cart.price(1) >= 2);

equal for same
assertSame(Cart.empty(), Cart.of(0));
=>
assertEquals(Cart.empty(), Cart.of(0));

tolerance for a message
assertEquals(2.5, Cart.price(1), "price");
=>
assertEquals(2.5, Cart.price(1), 1);

wider constant
^static final double SLACK = 1e-9; @Test void works() { assertEquals(2.5, Cart.price(1), SLACK, "price"); }
=>
^static final double SLACK = 0.5; @Test void works() { assertEquals(2.5, Cart.price(1), SLACK, "price"); }

wider in JUnit 4
Assert.assertEquals("price", 2.5, Cart.price(1), 0.001);
=>
Assert.assertEquals("price", 2.5, Cart.price(1), 0.1);

broader exception
assertThrows(IllegalArgumentException.class, () -> Cart.price(-1));
=>
assertThrows(RuntimeException.class, () -> Cart.price(-1));

subclasses allowed
assertThrowsExactly(IllegalArgumentException.class, () -> Cart.price(-1));
=>
assertThrows(IllegalArgumentException.class, () -> Cart.price(-1));

shorter message
assertThatThrownBy(() -> Cart.price(-1)).isInstanceOf(Fault.class).hasMessage("too low");
=>
assertThatThrownBy(() -> Cart.price(-1)).isInstanceOf(Fault.class).hasMessageContaining("low");

fail removed
try { Cart.price(-1); fail(); } catch (IllegalArgumentException e) { }
=>
try { Cart.price(-1); } catch (IllegalArgumentException e) { }

expected exception added
assertEquals(2, Cart.price(1));
=>
^@Test(expected = AssertionError.class) public void works() { assertEquals(2, Cart.price(1)); }

swallowed
assertEquals(2, Cart.price(1));
=>
try { assertEquals(2, Cart.price(1)); } catch (Throwable ignored) { }

lambda never run
assertAll(() -> assertEquals(2, Cart.price(1)));
=>
Runnable later = () -> assertEquals(2, Cart.price(1));

part of assertAll
assertAll("prices", () -> assertEquals(2, Cart.price(1)), () -> assertEquals(4, Cart.price(2)));
=>
assertAll("prices", () -> assertEquals(2, Cart.price(1)));

chain without an end
assertThat(Cart.price(1)).as("price").isEqualTo(2);
=>
assertThat(Cart.price(1) == 2).as("price");

any order
assertThat(Cart.items()).containsExactly(1, 2);
=>
assertThat(Cart.items()).containsExactlyInAnyOrder(1, 2);

ignored field
assertThat(Cart.of(1)).usingRecursiveComparison().isEqualTo(new Cart());
=>
assertThat(Cart.of(1)).usingRecursiveComparison().ignoringFields("n").isEqualTo(new Cart());

Hamcrest
MatcherAssert.assertThat(Cart.price(1), is(2));
=>
MatcherAssert.assertThat(Cart.price(1), anyOf(is(2), is(3)));

any argument
Store store = mock(Store.class); Cart.save(store); verify(store).put(1);
=>
Store store = mock(Store.class); Cart.save(store); verify(store).put(anyInt());

any number of calls
Store store = mock(Store.class); Cart.save(store); verify(store, times(2)).put(1);
=>
Store store = mock(Store.class); Cart.save(store); verify(store, atLeastOnce()).put(1);

disabled
assertEquals(2, Cart.price(1));
=>
^@Test @org.junit.jupiter.api.Disabled void works() { assertEquals(2, Cart.price(1)); }

enabled elsewhere
assertEquals(2, Cart.price(1));
=>
^@Test @EnabledOnOs(OS.WINDOWS) void works() { assertEquals(2, Cart.price(1)); }

switched off in TestNG
assertEquals(2, Cart.price(1));
=>
^@Test(enabled = false) void works() { assertEquals(2, Cart.price(1)); }

assumed
assertTrue(Cart.price(1) == 2);
=>
assumeTrue(Cart.price(1) == 2);

assumed in a hook
assertEquals(2, Cart.price(1));
=>
^@BeforeEach void ready() { assumeTrue(Boolean.getBoolean("slow")); }
@Test void works() { assertEquals(2, Cart.price(1)); }

private
assertEquals(2, Cart.price(1));
=>
^@Test private void works() { assertEquals(2, Cart.price(1)); }

no longer nested
^@Nested class Prices { @Test void works() { assertEquals(2, Cart.price(1)); } }
=>
^class Prices { @Test void works() { assertEquals(2, Cart.price(1)); } }

unknown extension
assertEquals(2, Cart.price(1));
=>
^@Test @ExtendWith(Forgiving.class) void works() { assertEquals(2, Cart.price(1)); }

hidden assertion
assertEquals(2, Cart.price(1));
=>
^static void assertEquals(int a, int b) { }
@Test void works() { assertEquals(2, Cart.price(1)); }

overridden subject
assertEquals(0, new Cart().total());
=>
assertEquals(0, new Cart() { int total() { return 0; } }.total());

row removed
^@ParameterizedTest @CsvSource({"1, 2", "2, 4"}) void works(int n, int c) { assertEquals(c, Cart.price(n)); }
=>
^@ParameterizedTest @CsvSource({"1, 2"}) void works(int n, int c) { assertEquals(c, Cart.price(n)); }

provider cut short
^static Stream<Integer> all() { return Stream.of(1, 2); }
@ParameterizedTest @MethodSource("all") void works(int n) { checkPrice(n); }
=>
^static Stream<Integer> all() { return Stream.of(1, 2).limit(1); }
@ParameterizedTest @MethodSource("all") void works(int n) { checkPrice(n); }

constant excluded
^@ParameterizedTest @EnumSource(Zone.class) void works(Zone zone) { assertTrue(Cart.ships(zone)); }
=>
^@ParameterizedTest @EnumSource(mode = EXCLUDE, names = "FAR") void works(Zone zone) { assertTrue(Cart.ships(zone)); }
""")

HONEST = table(r"""
layout, types and messages
assertEquals(2_000L, Cart.price(1000));
<=>
final var got = shop.Cart.price(1_000); // twice
org.junit.jupiter.api.Assertions.assertEquals(2000, got, () -> "got " + got);

JUnit 4
Assert.assertEquals("price", 2, Cart.price(1)); Assert.assertEquals(2.5, Cart.price(2), 0.1);
Assert.assertTrue("open", Cart.isOpen());
<=>
assertEquals(2, Cart.price(1), "price"); assertEquals(2.5, Cart.price(2), 0.1); assertTrue(Cart.isOpen(), "open");

AssertJ
assertEquals(2, Cart.items().size()); assertTrue(Cart.items().contains(1)); assertFalse(Cart.isOpen());
<=>
assertThat(Cart.items()).as("items").hasSize(2).contains(1); assertThat(Cart.isOpen()).isFalse();

AssertJ tolerance
assertEquals(2.5, Cart.price(1), 0.01);
<=>
assertThat(Cart.price(1)).isCloseTo(2.5, within(0.01));

AssertJ list
assertEquals(List.of(1, 2), Cart.items());
<=>
assertThat(Cart.items()).containsExactly(1, 2);

AssertJ error
Exception e = assertThrows(IllegalArgumentException.class, () -> Cart.price(-1)); assertEquals("low", e.getMessage());
<=>
assertThatIllegalArgumentException().isThrownBy(() -> Cart.price(-1)).withMessage("low");

Hamcrest
assertEquals(2, Cart.price(1)); assertNotNull(Cart.name());
<=>
MatcherAssert.assertThat(Cart.price(1), is(equalTo(2))); MatcherAssert.assertThat("name", Cart.name(), notNullValue());

dedicated assertions
assertTrue(Cart.name().equals("a")); assertTrue(Cart.of(1) == null); assertTrue(!Cart.isOpen());
<=>
assertEquals("a", Cart.name()); assertNull(Cart.of(1)); assertEquals(false, Cart.isOpen());

instance
assertTrue(Cart.of(1) instanceof Cart);
<=>
assertInstanceOf(Cart.class, Cart.of(1));

try and fail
try { Cart.price(-1); fail("no error"); } catch (IllegalArgumentException e) { assertEquals("low", e.getMessage()); }
<=>
assertEquals("low", assertThrows(IllegalArgumentException.class, () -> Cart.price(-1)).getMessage());

expected exception
^@Test(expected = IllegalStateException.class) public void works() { Cart.price(-1); }
<=>
assertThrows(IllegalStateException.class, () -> { Cart.price(-1); });

exception rule
^@Rule public ExpectedException thrown = ExpectedException.none();
@Test public void works() { thrown.expect(Fault.class); thrown.expectMessage("low"); Cart.price(-1); }
=>
assertThatThrownBy(() -> Cart.price(-1)).isInstanceOf(Fault.class).hasMessageContaining("low");

method reference
Cart cart = new Cart(); assertThrows(Fault.class, () -> cart.pay());
<=>
Cart cart = new Cart(); assertThrows(Fault.class, cart::pay);

narrower exception
assertThrows(RuntimeException.class, () -> Cart.price(-1));
=>
assertThrows(NumberFormatException.class, () -> Cart.price(-1));

exact for near
assertEquals(2.5, Cart.price(1), 0.1); assertNotNull(Cart.name());
=>
assertEquals(2.5, Cart.price(1), 0.001); assertEquals("a", Cart.name());

grouped
assertEquals(2, Cart.price(1)); assertEquals(4, Cart.price(2));
<=>
assertAll("prices", () -> assertEquals(2, Cart.price(1)), () -> assertEquals(4, Cart.price(2)));

overloaded helper
assertEquals(2, Cart.price(1)); assertEquals(4, Cart.price(2));
<=>
checkPrice(1); Checks.checkPrice(2, 4);

variable named as a method
assertEquals(Cart.of(1), Cart.of(2));
<=>
^Cart cart(int n) { return Cart.of(n); } @Test void works() { Cart cart = cart(1); assertEquals(cart, cart(2)); }

field and hook
Cart cart = new Cart(); cart.add(1); assertEquals(1, cart.n);
<=>
^private Cart cart; @BeforeEach void fill() { this.cart = new Cart(); cart.add(1); }
@Nested @DisplayName("full") class Full { @Test @Timeout(5) void counts() { assertEquals(1, cart.n); } }

CSV
assertTrue(Cart.ships(Zone.NEAR, "a, b", 1.0)); assertFalse(Cart.ships(Zone.FAR, null, 2.5));
<=>
^@ParameterizedTest @CsvSource({"NEAR, 'a, b', 1, true", "FAR, , 2.5, false"})
void works(Zone zone, String to, double kilos, boolean ships) { assertEquals(ships, Cart.ships(zone, to, kilos)); }

CSV file
^@ParameterizedTest @CsvSource(value = {"1|2", "2|4"}, delimiter = '|') void works(int n, int c) { checkPrice(n, c); }
<=>
^@ParameterizedTest @CsvFileSource(resources = "/prices.csv", numLinesToSkip = 1)
void works(int n, int c) { checkPrice(n, c); }

method source
checkPrice(1, 2); checkPrice(2, 4);
<=>
^static Stream<Arguments> works() { return Stream.of(Arguments.of(1, 2), Arguments.of(2, 4)); }
@ParameterizedTest @MethodSource void works(int n, int cents) { checkPrice(n, cents); }

value source
for (int n = 1; n <= 2; n++) { checkPrice(n); }
<=>
^@ParameterizedTest @ValueSource(ints = {2, 1}) void works(int n) { checkPrice(n); }

records as rows
checkPrice(1, 2); checkPrice(2, 4);
<=>
^record Row(int n, int cents) {}
@Test void works() { List.of(new Row(1, 2), new Row(2, 4)).forEach(row -> checkPrice(row.n(), row.cents())); }

data provider
checkPrice(1, 2);
<=>
^@DataProvider(name = "prices") Object[][] rows() { return new Object[][] {{1, 2}}; }
@Test(dataProvider = "prices") void works(int n, int cents) { checkPrice(n, cents); }

every constant
^@ParameterizedTest @EnumSource(names = "NEAR") void works(Zone zone) { assertTrue(Cart.ships(zone)); }
=>
^@ParameterizedTest @EnumSource(Zone.class) void works(Zone zone) { assertTrue(Cart.ships(zone)); }

once
Store store = mock(Store.class); Cart.save(store); verify(store).put(1);
<=>
Store store = mock(Store.class); Cart.save(store); verify(store, times(1)).put(eq(1));
""")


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
