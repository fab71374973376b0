"""The assertions of the standard library, approx, assert_matches, claims and pretty_assertions, run by libtest."""

import json
import os
import re
import shutil
import subprocess

import pytest

from tests.compare.oracle.pairs import SEEDS
from tests.compare.oracle.typed.families import families
from tests.ecosystems.source_edits import Sample
from tests.support import FIXTURES, require, unavailable

pytestmark = pytest.mark.slow

FAMILIES = families("rust")
FILE = """use approx::{assert_abs_diff_eq, assert_abs_diff_ne, assert_relative_eq};
use assert_matches::{assert_matches, debug_assert_matches};
use claims::{assert_err, assert_ok};
use shop::Fault::*;
use shop::*;
use std::panic::catch_unwind;
CODE
"""
PRODUCT = """#[derive(Clone, Debug, PartialEq)]
pub enum Fault { Empty, Bad(char), Pair(i32, i32), At { line: u32 }, After { line: u32 } }
#[derive(Clone, Debug, PartialEq)]
pub struct Quote { pub cents: i32, pub days: i32 }
fn chosen() -> usize { std::env::var("VALUE").unwrap().parse().unwrap() }
CODE
"""


def product_function(family):
    arms = " ".join(f"{number} => {value}," for number, value in enumerate(family.values))
    return f"pub fn {family.name}() -> {family.type} {{ match chosen() {{ {arms} _ => unreachable!() }} }}"


def sample_of(family):
    test = f"#[test]\nfn works() {{\nlet got = {family.name}();\nCODE\n}}"
    others = {
        "Cargo.toml": '[package]\nname = "shop"\n',
        "src/lib.rs": PRODUCT.replace("CODE", product_function(family)),
    }
    return Sample("cargo", "tests/checks.rs", FILE, test, others)


def module_of(family, checks):
    sample = sample_of(family)
    tests = (check[1:] if check.startswith("^") else sample.test.replace("CODE", check) for check in checks)
    code = "\n".join(test.replace("fn works(", f"fn check{number}(") for number, test in enumerate(tests))
    return f"mod of_{family.name} {{\n{FILE.replace('CODE', code)}}}\n"


def cargo(crate, *arguments):
    command = ["cargo", *arguments, "--offline"]
    environment = os.environ | {"CARGO_TARGET_DIR": str(crate / "target")}
    return subprocess.run(command, cwd=crate, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def crate(tmp_path_factory):
    """One for all seeds, so that the libraries are built once."""
    require("cargo")
    folder = shutil.copytree(FIXTURES / "rust-libraries", tmp_path_factory.mktemp("rust") / "shop")
    if cargo(folder, "fetch").returncode:
        unavailable("the assertion libraries for Rust are not installed")
    (folder / "src/lib.rs").write_text(PRODUCT.replace("CODE", "\n".join(map(product_function, FAMILIES))))
    (folder / "tests").mkdir()
    return folder


@pytest.fixture(scope="module", params=SEEDS)
def passing(request, crate):
    """For each family and each of its checks, the values on which the check passed."""
    checks = {family.name: family.checks(request.param) for family in FAMILIES}
    modules = (module_of(family, checks[family.name]) for family in FAMILIES)
    (crate / "tests/checks.rs").write_text("#![allow(warnings)]\n" + "".join(modules))
    built = cargo(crate, "test", "--no-run", "--test", "checks", "--message-format", "json-render-diagnostics")
    if built.returncode:
        pytest.fail(built.stderr)
    [program] = filter(None, (json.loads(line).get("executable") for line in built.stdout.splitlines()))

    passed = {name: {check: set() for check in listed} for name, listed in checks.items()}
    for family in FAMILIES:
        for position, value in enumerate(family.values):
            environment = os.environ | {"VALUE": str(position), "RUST_BACKTRACE": "0"}
            run = subprocess.run([program, f"of_{family.name}::"], env=environment, capture_output=True, text=True)
            outcomes = dict(re.findall(r"(?m)^test \w+::check(\d+) .*\.\.\. (ok|FAILED)$", run.stdout))
            for number, check in enumerate(checks[family.name]):
                if outcomes[str(number)] == "ok":
                    passed[family.name][check].add(value)
    return passed


@pytest.mark.parametrize("family", [family.parameter for family in FAMILIES])
def test_what_is_proved_holds_when_the_checks_run(family, passing):
    family.assert_sound(sample_of(family), passing[family.name])
