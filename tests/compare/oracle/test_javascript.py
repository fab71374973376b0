"""What the comparison proves of JavaScript checks, against what the real assertion libraries make of them."""

import json
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

from tests.compare.oracle.javascript_families import FAMILIES
from tests.compare.oracle.pairs import SEEDS, audit, chosen
from tests.ecosystems.source_edits import Sample
from tests.support import ROOT, require, unavailable

pytestmark = pytest.mark.slow

INSTALLED = ROOT / ".tools/node/node_modules"
CONSTANTS_FOR_A_SEED = 2
IMPORTS = {
    "jest": """import * as chai from "chai";
import { expect } from "expect";
import * as vi from "jest-mock";
import { test } from "node:test";
import asPromised from "chai-as-promised";
import sinon from "sinon";
import sinonChai from "sinon-chai";
import request from "supertest";
chai.use(asPromised);
chai.use(sinonChai);
""",
    "vitest": 'import { chai, expect, it, vi } from "vitest";\n',
}
MAIN = {
    "jest": 'test("runs the checks", (t) => run({ expect, chai, vi, t, sinon, request }));',
    "vitest": 'it("runs the checks", () => run({ expect, chai, vi }), 0);',
}
COMMANDS = {
    "jest": ["node", "all.test.mjs"],
    "vitest": ["node", "node_modules/vitest/vitest.mjs", "run", "--pool=threads", "--no-cache"],
}
SAMPLE = Sample(
    "vitest",
    "test/a.test.js",
    """import assert from "node:assert";
import * as chai from "chai";
import { expect, it, vi } from "vitest";
import sinon from "sinon";
import request from "supertest";
import { Point, product, shared } from "../src/a.js";
const should = chai.should();
CODE
""",
    'it("works", async (t) => {\nCODE\n});',
    {
        "src/a.js": """export class Point {}
export const shared = make();
export function product(f) { return compute(f) }
"""
    },
)


def constants_of(family, seed):
    return chosen(seed, family.constants, CONSTANTS_FOR_A_SEED)


def checks_of(family, library, seed):
    found = []
    for line in family.templates.strip().splitlines():
        template = line.strip().removeprefix(f"{library}: ")
        if template.startswith(("vitest: ", "jest: ")):
            continue
        template = template.replace("$CHAI", "expect" if library == "vitest" else "chai.expect")
        for constant in constants_of(family, seed):
            found += [template.replace("$A", constant).replace("$NOT", word) for word in ("", ".not")]
    return [f"{family.start} {check}".strip() for check in dict.fromkeys(found)]


@pytest.fixture(scope="module")
def executed(tmp_path_factory):
    """For a library: the values on which each check of each family passes. One process runs those of all seeds."""
    require("node")
    if not INSTALLED.is_dir():
        unavailable("the Node packages are not installed; run .ci/install.d/node.sh")

    @cache
    def execute(library):
        folder, jobs = tmp_path_factory.mktemp(library), {}
        for name, family in FAMILIES.items():
            checks = {check for seed in SEEDS for check in checks_of(family, library, seed)}
            jobs[name] = {"checks": sorted(checks), "values": list(family.values)}
        (folder / "node_modules").symlink_to(INSTALLED)
        (folder / "jobs.json").write_text(json.dumps(jobs))
        shutil.copy(Path(__file__).with_name("javascript_checks.mjs"), folder)
        runner = 'import { run } from "./javascript_checks.mjs";\n'
        (folder / "all.test.mjs").write_text(IMPORTS[library] + runner + MAIN[library])
        subprocess.run(COMMANDS[library], cwd=folder, check=True, timeout=600)
        return json.loads((folder / "results.json").read_text())

    return execute


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("library", "name"),
    [(library, name) for library in COMMANDS for name in FAMILIES if checks_of(FAMILIES[name], library, 0)],
)
def test_no_value_refutes_a_proof(executed, library, name, seed):
    family, results = FAMILIES[name], executed(library)[name]
    passing = {check: set(results[check]) for check in checks_of(family, library, seed)}

    result = audit(SAMPLE, passing, family.breaks(constants_of(family, seed)))

    assert not result.wrong, "\n".join(result.wrong)
    assert sum(bool(passing[new]) for _, new in result.proved) >= len(passing)
