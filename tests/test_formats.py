"""What a release stored still opens, whole. Never change the fixtures: add a folder for a new format version."""

import json
import subprocess

import pytest

import testguard
from testguard.evidence.bundle import read_record
from testguard.render.formats import FORMATS
from tests.support import FIXTURES

V1 = FIXTURES / "formats/v1"
BUNDLE = V1 / "bundle"


def holds(read, stored):
    """A later release may add fields, but may not lose or change one."""
    if isinstance(stored, dict):
        return all(key in read and holds(read[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(read) == len(stored) and all(map(holds, read, stored))
    return read == stored


def test_a_plan_keeps_its_meaning(project):
    files = {"always-charge.patch": "", "durations.json": "{}", "specs/none.requirements.yml": "requirements: {}\n"}
    project.commit({".testguard.yml": (V1 / "every-key.yml").read_text(), "app/pay.py": "", **files})
    frozen = testguard.freeze(project.path, "main")
    assert frozen.binding.plan == "sha256:82c0380f4e8e0fe5fcb3c33d6c73745027bbf5b687fd43569f617b8c23606f63"


def test_each_document_is_read_whole():
    record = read_record(BUNDLE)
    read = {"result": record.result, "plan": record.plan, "bundle": record.manifest, "tests": record.ledger}
    for name, document in read.items():
        assert holds(document.model_dump(mode="json"), json.loads((BUNDLE / f"{name}.json").read_text())), name


@pytest.mark.parametrize("name", FORMATS)
def test_the_signed_bundle_gives_each_report(project, name):
    done = project.cli("report", BUNDLE, "--format", name, "--pubkey", V1 / "key.pub")
    assert (done.returncode, "test_pay.py" in done.stdout.replace("\\", "")) == (0, True), done.stderr


def test_the_bundle_verifies_against_its_commits(project):
    subprocess.run(["git", "fast-import"], cwd=project.path, input=(V1 / "history.txt").read_bytes(), check=True)
    result, stored = testguard.verify(BUNDLE, project.path, "main", candidate="change"), read_record(BUNDLE).result
    assert (result.decision, result.signer.trusted_by) == ("ALLOW", "plan"), result.findings
    assert (result.approval, result.counts, result.metrics) == (stored.approval, stored.counts, stored.metrics)
