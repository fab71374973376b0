import pytest

from testguard.model.cases import Case, Outcome
from testguard.model.succession import Declaration
from testguard.rules.matching import Declarations

ONLY = Declaration("a.js", ("only",), 1, 3)
FIRST, SECOND = Declaration("a.js", ("twin",), 5, 7), Declaration("a.js", ("twin",), 9, 11)
ADDS = Declaration("a.js", ("adds %i",), 13, 20, r"adds .*")
TAKES = Declaration("a.js", ("takes %i",), 13, 20, r"takes .*")
ADDS_LATER = Declaration("a.js", ("adds %s",), 22, 24, r"adds .*")
KNOWN = Declarations([ONLY, FIRST, SECOND, ADDS_LATER, ADDS, TAKES])


@pytest.mark.parametrize(
    ("name", "line", "declaration"),
    [
        pytest.param("only", 6, ONLY, id="a name outweighs a line"),
        pytest.param("twin", 9, SECOND, id="a namesake by its first line"),
        pytest.param("twin", 11, SECOND, id="a namesake by its last line"),
        pytest.param("twin", None, FIRST, id="a namesake without a line"),
        pytest.param("twin", 2, FIRST, id="a namesake on another test's line"),
        pytest.param("computed", 2, ONLY, id="a computed title by its line"),
        pytest.param("takes 3", None, TAKES, id="a row by its pattern"),
        pytest.param("takes 3", 30, TAKES, id="a row on a helper's line"),
        pytest.param("adds 3", 14, ADDS, id="a row by line and pattern"),
        pytest.param("unknown", None, None, id="no match"),
    ],
)
def test_a_reported_case_finds_its_declaration(name, line, declaration):
    assert KNOWN.of(Case("id", Outcome.PASSED, "a.js", (name,), line)) == declaration


def test_a_namesake_in_another_file_is_another_test():
    assert KNOWN.group([Case("id", Outcome.PASSED, "b.js", ("only",), 1)]) == {}
