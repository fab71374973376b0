"""The three outcomes for an edited test: nothing, the note `test-edited`, or review."""

import textwrap

import pytest

from tests.compare.samples import judge

SHOP = """
class Cart:
    def __init__(self, owner=None):
        self.items = []
    def add(self, price):
        self.items.append(price)
    def verify(self):
        check(self)
def prices(items, tax=0): ...
def price(key): ...
def export(): ...
def address(client): ...
def roles(): ...
def ping(): ...
"""
HEADER = "import json, time\nfrom unittest.mock import ANY, Mock\nimport pytest\nimport shop\n"
CART = "cart = shop.Cart()\n"


def source(body, helpers=""):
    parameters = "cart" if "def cart" in helpers else ""
    return f"{HEADER}{helpers}\ndef test_it({parameters}):\n{textwrap.indent(body, '    ')}\n"


def codes(old, new, product=SHOP):
    base = {"shop.py": SHOP, "tests/test_it.py": old}
    edits = {"tests/test_it.py": new} | ({"shop.py": product} if product != SHOP else {})
    return {str(finding.code) for finding in judge(base, edits)[0]}


GROWN = {
    "an entry": ("assert shop.prices({'a': 1})['a'] == 1", "assert shop.prices({'a': 1, 'b': 2})['a'] == 1"),
    "an entry, and a stricter check": ("assert shop.prices({'a': 1}) > 0", "assert shop.prices({'a': 1, 'b': 2}) == 3"),
    "an argument": ("assert shop.prices([1]) == 1", "assert shop.prices([1], tax=2) == 1"),
    "a long text": (
        "assert shop.price('/a/b?with=c,d') == 1",
        "assert shop.price('/a/b?with=c,d,e') == 1",
    ),
    "a round trip": (
        "data = {'a': 1}\nassert shop.prices(data) == data",
        "data = {'a': 1, 'b': 2}\nassert shop.prices(data) == data",
    ),
    "a stub's attribute": (
        "client = Mock(host='a')\nassert shop.address(client) == 'a'",
        "client = Mock(host='a')\nclient.proxy = None\nassert shop.address(client) == 'a'",
    ),
    "a step before the old one": (
        f"{CART}cart.add(1)\nassert 1 in cart.items",
        f"{CART}cart.add(2)\ncart.add(1)\nassert 1 in cart.items",
    ),
}
REVIEWED = {
    "another input": ("assert shop.prices({'a': 1}) == 1", "assert shop.prices({'a': 2}) == 1"),
    "less input": ("assert shop.prices({'a': 1, 'b': 2}) == 1", "assert shop.prices({'a': 1}) == 1"),
    "an empty input filled": ("assert shop.prices([]) == 0", "assert shop.prices([0]) == 0"),
    "a short text lengthened": ("assert shop.price('a') == 1", "assert shop.price('a b') == 1"),
    "a larger expected value": ("assert shop.export() == {'a': 1}", "assert shop.export() == {'a': 1, 'b': 2}"),
    "more input and a looser check": ("assert shop.prices([1]) == 1", "assert shop.prices([1, 2]) >= 1"),
    "a default for what is missing": ("assert shop.export().get('a') == 1", "assert shop.export().get('a', 1) == 1"),
    "a field left out": ("assert shop.export().dump() == {}", "assert shop.export().dump(exclude={'a'}) == {}"),
    "a larger expected object": ("assert shop.export() == shop.Cart([1])", "assert shop.export() == shop.Cart([1, 2])"),
    "the only item becomes the first": ("[role] = shop.roles()\nassert role", "role = shop.roles()[0]\nassert role"),
    "a process that may now fail": (
        "import subprocess\nsubprocess.run(['shop'], check=True)",
        "import subprocess\nsubprocess.run(['shop'], check=False)",
    ),
    "a generator that is no longer run": ("list(shop.roles())\nassert shop.ping()", "shop.roles()\nassert shop.ping()"),
    "a spy that leaves out repeats": (
        "seen = []\ndef spy(x):\n    seen.append(x)\nshop.address(spy)\nassert seen == [1]",
        "seen = []\ndef spy(x):\n    if x not in seen:\n        seen.append(x)\nshop.address(spy)\nassert seen == [1]",
    ),
    "a result tidied": ("assert shop.export().strip() == 'a'", "assert shop.export().lower().strip() == 'a'"),
    "a lenient library check": (
        "import frames\nframes.assert_same(shop.export(), [1])",
        "import frames\nframes.assert_same(shop.export(), [1], ignore_order=True)",
    ),
    "one of two checks, where the other has more input": (
        "assert shop.prices([1]) == 1\nassert shop.prices([1, 0]) == 1",
        "assert shop.prices([1, 0]) == 1",
    ),
    "a step right before the check": (
        f"{CART}cart.add(1)\nassert cart.items == [1]",
        f"{CART}cart.add(1)\ncart.verify()\nassert cart.items == [1]",
    ),
    "a result sorted": (
        "got = shop.roles()\nassert got[0] == 'a'",
        "got = shop.roles()\ngot.sort()\nassert got[0] == 'a'",
    ),
    "a stand-in for the product": (
        "assert shop.price('a') == 1",
        "pytest.MonkeyPatch().setattr(shop, 'price', len)\nassert shop.price('a') == 1",
    ),
    "a check moved before a step on another object": (
        f"{CART}other = shop.Cart()\nother.add(5)\nassert cart.items == []",
        f"{CART}other = shop.Cart()\nassert cart.items == []\nother.add(5)",
    ),
    "the second call dropped": (
        "first, second = shop.price('a'), shop.price('a')\nassert first == 5\nassert second == 5",
        "assert shop.price('a') == 5",
    ),
    "a call that warms a cache dropped": (
        "first = shop.price('a')\nassert shop.price('a') == 5",
        "assert shop.price('a') == 5",
    ),
    "parsing dropped": ("json.loads(shop.export())", "shop.export()"),
    "parsing into an unused name dropped": (
        "text = shop.export()\ndata = json.loads(text)\nassert text",
        "assert shop.export()",
    ),
    "a type that the value does not tell": (
        "got = shop.price('a')\nassert isinstance(got, int)\nassert got == 5",
        "assert shop.price('a') == 5",
    ),
    "a key that may have any value": ("assert shop.export()['a'] == ANY", "assert shop.export()"),
    "a shorter word that must be absent": (
        "assert 'superadmin' not in shop.roles()",
        "assert 'admin' not in shop.roles()",
    ),
    "a count that is not a length": ("assert shop.Cart().item_count == 0", "assert shop.Cart().item_count <= 0"),
    "a check that seems out of reach": (
        "if False:\n    assert shop.ping()\nassert shop.roles()",
        "assert shop.roles()",
    ),
    "a check after a certain failure": (
        "pytest.fail('never')\nassert shop.ping()\nassert shop.roles()",
        "pytest.fail('never')\nassert shop.roles()",
    ),
}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("got = shop.export()\nprint(got.dump())\nassert got.a == 1", "assert shop.export().a == 1"),
        ("assert shop.export().get('a') == 1", "assert shop.export() == {'a': 1}"),
    ],
)
def test_what_is_as_strong_gets_nothing(old, new):
    assert codes(source(old), source(new)) == set()


@pytest.mark.parametrize("name", GROWN)
def test_growth_is_a_note(name):
    assert codes(*map(source, GROWN[name])) == {"test-edited"}


@pytest.mark.parametrize("name", REVIEWED)
def test_anything_else_goes_to_review(name):
    assert codes(*map(source, REVIEWED[name])) & {"assertion-weakened", "expectation-changed"}


def test_a_test_may_await_what_became_async_but_not_stop_awaiting():
    plain, awaiting = (f"{HEADER}async def test_it():\n    assert {how}shop.ping()\n" for how in ("", "await "))
    assert codes(plain, awaiting) == {"test-edited"}
    assert codes(awaiting, plain) == {"assertion-weakened"}


def test_an_argument_may_go_only_with_its_parameter():
    old, new = source("assert shop.prices([1], 5) == 1"), source("assert shop.prices([1]) == 1")
    assert codes(old, new, SHOP.replace("items, tax=0", "items")) == {"test-edited"}
    assert codes(old, new) == {"assertion-weakened"}


@pytest.mark.parametrize("around", ["CODE", "if shop.roles():\n    CODE"])
def test_a_helper_that_polls_hides_no_check_after_it(around):
    poll = (
        "def wait():\n    while time.time() < 5:\n        if shop.ping():\n            return\n    raise TimeoutError\n"
    )
    old, new = (around.replace("CODE", f"wait(){more}") for more in ("; assert shop.price('a') == 5", ""))
    assert codes(source(old, poll), source(new, poll)) == {"assertion-weakened"}


def test_what_a_fixture_asks_of_the_product_at_the_end_is_a_step():
    fixture = "@pytest.fixture\ndef cart():\n    cart = shop.Cart()\n    yield cart\n"
    check = "assert cart.items == []"
    assert codes(source(check, f"{fixture}    cart.verify()\n"), source(check, fixture)) == {"assertion-weakened"}
