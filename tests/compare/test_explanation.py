from tests.compare.samples import judge

SHOP = "def ring(): ...\ndef tick():\n    clock.advance()\ndef parse(text): ...\ndef fine(word): ...\n"


def findings(old, new):
    header = "import shop\n"
    base = {"shop.py": SHOP, "tests/test_it.py": header + old}
    return [(finding.code, finding.message) for finding in judge(base, {"tests/test_it.py": header + new})[0]]


def test_a_lost_test_is_not_taken_for_a_neighbour_that_checks_the_same_call():
    neighbour = "def test_later():\n    shop.tick()\n    assert shop.ring() == {}\n"
    lost = "def {}_now():\n    assert shop.ring() == 1\n"
    found = findings(neighbour.format("1") + lost.format("test"), neighbour.format("0 + 1") + lost.format("check"))
    assert found == [("test-removed", "tests/test_it.py::test_now was removed, or is no longer collected")]


def test_another_input_to_a_loop_over_unknown_items_is_not_called_a_lost_case():
    test = "def test_it():\n    for word in shop.parse({!r}):\n        assert shop.fine(word)\n"
    found = findings(test.format("a b"), test.format("a"))
    assert found == [
        ("assertion-weakened", "tests/test_it.py::test_it now checks something else, or uses another input")
    ]
