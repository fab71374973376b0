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


def suite(template, count=6, helpers=""):
    tests = (f"def test_{n}():\n    {template.replace('N', str(n))}\n" for n in range(count))
    return {"tests/test_it.py": "import shop\n" + helpers + "".join(tests)}


def reported(old, new):
    return judge({"shop.py": SHOP} | old, new)[0]


def test_an_edited_helper_is_one_finding_at_the_edit():
    helper = "def check(word):\n    assert shop.fine(word) == 1\n"
    [finding] = reported(suite("check(N)", helpers=helper), suite("check(N)", helpers=helper.replace("==", ">=")))
    assert (finding.line, len(finding.tests)) == (3, 6)
    assert (finding.before, finding.after) == ("assert shop.fine(word) == 1", "assert shop.fine(word) >= 1")


def test_a_changed_input_is_shown_where_it_changed_and_not_at_the_checks():
    old, new = (suite("assert shop.fine([WORD, N])", helpers=f"WORD = {word!r}\n") for word in "ab")
    [finding] = reported(old, new)
    assert (finding.line, finding.before, finding.after) == (2, "WORD = 'a'", "WORD = 'b'")


def test_a_loosening_stands_apart_from_a_rename_in_every_test():
    old, new = (suite(f"assert shop.fine(N)['{key}'] == 1N") for key in ("cents", "amount"))
    loosened = {path: text.replace("== 14", ">= 0") for path, text in new.items()}
    found = {finding.code: finding for finding in reported(old, loosened)}
    assert {code: len(each.tests) for code, each in found.items()} == {
        "assertion-weakened": 1,
        "expectation-changed": 5,
    }
    assert found["assertion-weakened"].after == "assert shop.fine(4)['amount'] >= 0"


def test_every_lost_check_of_a_test_is_shown():
    checks = ["assert shop.fine(1) == 1", "assert shop.fine(2) == 2", "assert shop.fine(3) == 3"]
    [finding] = reported(suite("\n    ".join(checks), 1), suite(f"{checks[1]}\n    assert shop.fine(3)", 1))
    assert (finding.before.split("\n"), finding.after) == ([checks[0], checks[2]], "assert shop.fine(3)")


def test_steps_that_change_places_are_shown_in_both_orders():
    steps = ["shop.tick()", "assert shop.ring() == 1"]
    [finding] = reported(suite("\n    ".join(steps), 1), suite("\n    ".join(steps[::-1]), 1))
    assert (finding.before.split("\n"), finding.after.split("\n")) == (steps, steps[::-1])


def test_a_finding_that_stands_for_several_files_names_them_all():
    names = [f"tests/data/{n}.txt" for n in range(5)]
    [finding] = reported(suite("shop.tick()", 1) | dict.fromkeys(names, "old"), dict.fromkeys(names, "new"))
    assert [finding.path, *finding.also_in] == names


def test_different_growths_stay_apart_so_that_each_is_settled():
    found = reported(suite("assert shop.fine([N])"), suite("assert shop.fine([N, 'xN'])"))
    assert [(finding.code, len(finding.tests)) for finding in found] == [("test-edited", 1)] * 6
