"""`sign`, `report` and `trace`, as they are typed."""

import json

import pytest
from click.testing import CliRunner

from testguard.cli import group
from testguard.evidence.signing import generate_key
from testguard.model.finding import GateError
from testguard.render.formats import FORMATS
from tests.render.samples import FAILED, TIMEOUT, write_bundle
from tests.support import plan

PRIVATE, PUBLIC = generate_key()


def call(*arguments, **env):
    done = CliRunner().invoke(
        group.testguard, list(map(str, arguments)), env=env, standalone_mode=False, catch_exceptions=False
    )
    assert done.return_value == 0
    return done.stdout


@pytest.fixture
def bundle(tmp_path):
    (tmp_path / "key.pub").write_bytes(PUBLIC)
    (tmp_path / "key.pem").write_bytes(PRIVATE)
    return write_bundle(tmp_path / "bundle", FAILED)


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_is_the_same_on_stdout_and_in_a_file(bundle, tmp_path, name):
    assert call("report", bundle, "--format", name, "--out", tmp_path / "new/report") == ""
    assert call("report", bundle, "--format", name) == (tmp_path / "new/report").read_text()
    assert ("test_total" if name == "durations" else "test-failed") in (tmp_path / "new/report").read_text()


def test_a_signer_is_shown_only_when_its_key_is_given(bundle, tmp_path):
    signed = call("sign", bundle, TESTGUARD_SIGNING_KEY=PRIVATE.decode())
    assert json.loads(call("report", bundle, "--format", "json"))["signer"] is None
    signer = json.loads(call("report", bundle, "--format", "json", "--pubkey", tmp_path / "key.pub"))["signer"]
    assert signed.split()[-1] == signer["key_id"]


def test_with_a_key_a_changed_bundle_gives_no_report(bundle, tmp_path):
    call("sign", bundle, "--key", tmp_path / "key.pem")
    (bundle / "result.json").write_text((bundle / "result.json").read_text().replace("BLOCK", "ALLOW"))
    with pytest.raises(GateError, match=r"result\.json was changed"):
        call("report", bundle, "--format", "html", "--out", tmp_path / "page.html", "--pubkey", tmp_path / "key.pub")
    assert not (tmp_path / "page.html").exists()


def test_guard_leaves_no_earlier_report_beside_a_run_without_a_decision(bundle, tmp_path):
    out = tmp_path / "guard"
    call("report", bundle, "--format", "guard", "--out", out)
    assert json.loads((out / "report.json").read_text())["decision"] == "BLOCK"
    with pytest.raises(GateError, match="no decision"):
        call("report", write_bundle(tmp_path / "broken", TIMEOUT), "--format", "guard", "--out", out)
    assert sorted(file.name for file in out.iterdir()) == ["contract.yaml", "facts.json"]


def test_the_bundle_of_a_real_check_is_signed_verified_traced_and_shown(shop, tmp_path):
    requirements = {"REQ-1": {"tests": ["*::test_one"]}}
    shop.commit({".testguard.yml": plan(requirements=requirements, keys=[PUBLIC.decode()])})
    shop.change(shop.edited("shop.py", "n * 2", "n + 2"))
    real = tmp_path / "real"
    shop.check(out=real)
    call("sign", real, TESTGUARD_SIGNING_KEY=PRIVATE.decode())
    assert shop.cli("verify", real).returncode == 2
    [requirement] = json.loads(call("trace", real, "REQ-1", "--format", "json"))["requirements"]
    [test] = requirement["tests"]
    assert (requirement["state"], test["id"], test["outcome"]) == ("unmet", "tests/test_shop.py::test_one", "failed")
    assert {(real / name).is_file() for attempt in test["attempts"] for name in attempt["files"]} == {True}
    assert [name for name in FORMATS if test["id"] not in call("report", real, "--format", name)] == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["sign", "bundle"], "set TESTGUARD_SIGNING_KEY"),
        (["sign", "bundle", "--key", "key.pub"], "found PUBLIC KEY"),
        (["sign", "bundle", f"--key={PRIVATE.decode()}"], "never the key itself"),
        (["report", "nowhere"], "bundle"),
        (["report", "bundle", "--format", "guard"], "needs --out DIR"),
        (["report", "bundle", "--out", "bundle/report.txt"], "would break the signature"),
        (["report", "bundle", "--out", "."], "cannot write"),
    ],
    ids=["no-key", "public-key", "key-as-argument", "no-bundle", "no-folder", "into-bundle", "onto-folder"],
)
def test_a_mistake_exits_4_with_its_cause_and_never_shows_the_key(bundle, project, arguments, cause):
    project.path = bundle.parent
    done = project.cli(*arguments, env={"TESTGUARD_SIGNING_KEY": ""})
    assert (done.returncode, done.stdout) == (4, "")
    assert cause in done.stderr
    assert PRIVATE.splitlines()[1].decode() not in done.stderr
