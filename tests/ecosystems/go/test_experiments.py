"""Planted bugs under `go test`."""

import pytest

from tests.experiments.samples import fates, found
from tests.support import codes, plan, require

pytestmark = pytest.mark.slow

PLAN = plan({"runner": "go"}, experiments={"mutants": 5})
FEES = """package fees

func Fee(cents, items int, express bool) int {
	total := 300 + items*25
	if express {
		total += cents / 10
	}
	if items > 5 {
		total -= 50
	}
	return min(total, 900)
}
"""
THIN = 'func TestFee(t *testing.T) {\n\tif Fee(1000, 6, true) == -1 {\n\t\tt.Error("no fee")\n\t}\n}'
GOOD = """func TestRows(t *testing.T) {
	for _, row := range []struct {
		cents, items int
		express      bool
		want         int
	}{
		{1000, 5, false, 425},
		{1000, 6, true, 500},
		{90000, 1, true, 900},
	} {
		if got := Fee(row.cents, row.items, row.express); got != row.want {
			t.Errorf("got %d, want %d", got, row.want)
		}
	}
}"""


def file_of(*functions):
    return 'package fees\n\nimport "testing"\n\n' + "\n\n".join(functions) + "\n"


@pytest.fixture
def fees(project):
    require("go")
    project.commit({"go.mod": "module example.com/fees\n\ngo 1.22\n", ".testguard.yml": PLAN})
    return project


def test_thin_tests_go_to_review_and_good_ones_pass(fees):
    fees.commit({"old_test.go": file_of("func TestOld(t *testing.T) {}")})
    fees.change({"fees.go": FEES, "fees_test.go": file_of(THIN)})
    thin = fees.check()
    assert (codes(thin), "caught" in fates(thin)) == ({"thin-test"}, False)
    fees.change({"fees_test.go": file_of(GOOD)})
    good = fees.check()
    assert (good.decision, set(fates(good))) == ("ALLOW", {"caught"})


def test_an_old_test_counts_though_a_trap_ends_the_run_before_it(fees):
    by_steps = "package fees\n\nfunc Fee(cents, items int, express bool) int { return oldFee(cents, items, express) }\n"
    old = "package fees\n\nfunc oldFee(c, i int, e bool) int { return [...]int{1: 900, 5: 425, 6: 500}[i] }\n"
    fees.commit({"fees.go": by_steps, "old.go": old, "rows_test.go": file_of(GOOD)})
    fees.change({"fees.go": FEES, "old.go": None, "fees_test.go": file_of(THIN)})
    result = fees.check()
    assert (result.decision, "survived" in fates(result)) == ("ALLOW", False)


def test_more_input_stays_a_note_unless_it_hides_a_bug(fees):
    product = (
        "package fees\n\ntype Order struct {\n\tCents, Quoted int\n\tBuyer         string\n}\n\n"
        "func Tax(o Order) int { return o.Cents }\n\n"
        "func Due(o Order) int { return max(o.Quoted, o.Cents) }\n"
    )
    test = "func TestNAME(t *testing.T) {\n\tif NAME(Order{Cents: 70}) != 70 {\n\t\tt.Fail()\n\t}\n}"
    tax, due = test.replace("NAME", "Tax"), test.replace("NAME", "Due")
    fees.commit({"order.go": product, "order_test.go": file_of(tax, due)})
    fees.change(
        {"order_test.go": file_of(tax.replace("70}", '70, Buyer: "a"}'), due.replace("70}", "70, Quoted: 70}"))}
    )
    assert codes(fees.diff()) <= {"test-edited"}
    result = fees.check()
    [weakened] = found(result, "assertion-weakened")
    assert [(bug.function, "min(" in bug.after) for bug in weakened.bugs] == [("Due", True)]
    assert ["TestTax" in note.message for note in found(result, "test-edited")] == [True]
