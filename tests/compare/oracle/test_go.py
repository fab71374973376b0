"""Plain checks and testify's assertions, run by `go test`."""

import os
import re
import shutil
import subprocess

import pytest

from testguard.model.source import Role
from tests.compare.oracle.pairs import SEEDS
from tests.compare.oracle.typed.families import families
from tests.ecosystems.source_edits import Sample
from tests.support import FIXTURES, require

pytestmark = pytest.mark.slow

FAMILIES = families("go")
FILE = """package shop
import ("errors"; "fmt"; "math"; "reflect"; "slices"; "strings"; "testing"; "github.com/stretchr/testify/assert")
var _ = []any{errors.Is, fmt.Sprint, math.Abs, reflect.DeepEqual, slices.Equal[[]int], strings.Contains, assert.Equal}
CODE
"""
PRODUCT = """package shop
import ("errors"; "fmt"; "math")
type Quote struct{ Cents, Days int }
type Fault struct{ Line int }
func (f *Fault) Error() string { return fmt.Sprint("line ", f.Line) }
var ErrEmpty, ErrFull, NaN = errors.New("empty"), errors.New("full"), math.NaN()
var chosen int
CODE
"""
# A panic fails a check, and must not end the run.
RUNNER = """func each(t *testing.T, values int, check func(*testing.T)) {
    for chosen = 0; chosen < values; chosen++ {
        t.Run(fmt.Sprint(chosen), func(t *testing.T) { defer func() { if recover() != nil { t.Fail() } }(); check(t) })
    }
}
"""


def product_function(family):
    return f"func {family.name}() {family.type} {{ return []{family.type}{{{', '.join(family.values)}}}[chosen] }}"


def body_of(family):
    return f"(t *testing.T) {{\ngot := {family.name}()\nCODE\n}}"


def sample_of(family):
    others = {"go.mod": "module example.com/shop\n", "shop.go": PRODUCT.replace("CODE", product_function(family))}

    def role_of(path):
        return Role.TEST if path.endswith("_test.go") else Role.PRODUCT

    return Sample("go", "shop_test.go", FILE, f"func TestWorks{body_of(family)}", others, role_of)


@pytest.fixture(scope="module", params=SEEDS)
def passing(request, tmp_path_factory):
    """For each family and each of its checks, the values on which the check passed."""
    require("go")
    checks, folder = {family.name: family.checks(request.param) for family in FAMILIES}, tmp_path_factory.mktemp("go")
    tests = (
        f"func Test_{family.name}_{number}(t *testing.T) {{ "
        f"each(t, {len(family.values)}, func{body_of(family).replace('CODE', check)}) }}"
        for family in FAMILIES
        for number, check in enumerate(checks[family.name])
    )
    for name in ("go.mod", "go.sum"):
        shutil.copy(FIXTURES / "go" / name, folder)
    (folder / "shop.go").write_text(PRODUCT.replace("CODE", "\n".join(map(product_function, FAMILIES))))
    (folder / "shop_test.go").write_text(FILE.replace("CODE", RUNNER + "\n".join(tests)))
    command = ["go", "test", "-v", "-vet=off", "-gcflags=-N -l"]
    run = subprocess.run(command, cwd=folder, env=os.environ | {"GOPROXY": "off"}, capture_output=True, text=True)
    outcomes = {name: outcome for outcome, name in re.findall(r"--- (PASS|FAIL): Test_(\w+/\d+) ", run.stdout)}
    if not outcomes:
        pytest.fail(run.stderr)
    return {
        family.name: {
            check: {
                value for at, value in enumerate(family.values) if outcomes[f"{family.name}_{number}/{at}"] == "PASS"
            }
            for number, check in enumerate(checks[family.name])
        }
        for family in FAMILIES
    }


@pytest.mark.parametrize("family", [family.parameter for family in FAMILIES])
def test_what_is_proved_holds_when_the_checks_run(family, passing):
    family.assert_sound(sample_of(family), passing[family.name])
