import base64
import json
import subprocess

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_public_key
from securesystemslib.dsse import Envelope as TheirEnvelope
from securesystemslib.signer import SSlibKey

from testguard.evidence import statement
from testguard.evidence.bundle import read_manifest, write_document
from testguard.evidence.dsse import Envelope
from testguard.evidence.signing import check_signature, claimed_signers, generate_key, read_with_origin, sign_bundle
from testguard.model.approval import Approval
from testguard.model.finding import GateError
from testguard.model.keys import private_key
from testguard.model.result import Signer
from tests.render.samples import BINDING, FAILED, TIMEOUT, WEAKENED, ran, record, write_bundle
from tests.support import require

PRIVATE, PUBLIC = generate_key()
OTHER_PRIVATE, OTHER_PUBLIC = generate_key()
PREDICATE = "https://in-toto.io/attestation/test-result/v0.1"


@pytest.fixture
def signed(tmp_path):
    folder = write_bundle(tmp_path / "bundle")
    sign_bundle(folder, PRIVATE)
    return folder


def envelope_of(folder):
    return json.loads((folder / "attestation.json").read_text())


def statement_of(folder):
    return json.loads(base64.b64decode(envelope_of(folder)["payload"]))


def edit_envelope(folder, **fields):
    (folder / "attestation.json").write_text(json.dumps(envelope_of(folder) | fields))


def refusal(folder, keys=(PUBLIC,)):
    with pytest.raises(GateError) as caught:
        check_signature(folder, keys)
    assert caught.value.finding.code == "evidence-invalid"
    return caught.value.finding.message


def test_any_trusted_key_verifies_and_is_named(signed):
    assert (check_signature(signed, [OTHER_PUBLIC, PUBLIC]),) == claimed_signers(signed)


def test_other_keys_and_no_keys_are_refused(signed):
    assert "no trusted key signed" in refusal(signed, [OTHER_PUBLIC])
    assert "no key is trusted" in refusal(signed, [])
    assert "private key" in refusal(signed, [PRIVATE])


def test_an_unsigned_bundle_is_refused_and_claims_nothing(tmp_path):
    folder = write_bundle(tmp_path)
    assert "is not signed" in refusal(folder)
    assert claimed_signers(folder) == ()


@pytest.mark.parametrize(
    "name", ["bundle.json", "plan.json", "result.json", "tests.json", "attempts/candidate/output.log"]
)
def test_every_file_is_covered(signed, name):
    (signed / name).write_bytes((signed / name).read_bytes() + b" ")
    assert f"{name} was changed" in refusal(signed)
    (signed / name).unlink()
    assert f"{name} was removed" in refusal(signed)


@pytest.mark.parametrize("name", [".hidden", "candidate", "attempts/attestation.json"])
def test_an_added_file_is_refused(signed, name):
    (signed / name).touch()
    assert f"{name} was added" in refusal(signed)


def test_a_link_is_refused(signed, tmp_path):
    (signed / "result.json").rename(tmp_path / "result.json")
    (signed / "result.json").symlink_to(tmp_path / "result.json")
    assert "is a link" in refusal(signed)


def test_a_changed_statement_is_refused(signed):
    forged = json.dumps(statement_of(signed)).encode()
    edit_envelope(signed, payload=base64.b64encode(forged).decode())
    assert "no trusted key signed" in refusal(signed)


@pytest.mark.parametrize("moved", ["b" * 40, "c" * 40, "d" * 40, "e" * 64, '"rules": 1'])
def test_a_signed_statement_about_another_binding_is_refused(signed, moved):
    forged = json.dumps(statement_of(signed)).replace(moved, moved[:-1] + "2")
    envelope = Envelope.around(forged.encode()).signed_with(private_key(PRIVATE))
    (signed / "attestation.json").write_text(envelope.model_dump_json(by_alias=True))
    assert "other commits or another plan" in refusal(signed)


@pytest.mark.parametrize(
    "fields", [{"payload": "%%"}, {"payload": 1}, {"payloadType": "text/plain"}, {"signatures": [{"sig": "AA=="}] * 33}]
)
def test_a_malformed_envelope_is_refused(signed, fields):
    edit_envelope(signed, **fields)
    assert "not a DSSE envelope" in refusal(signed)


def test_the_key_id_is_only_a_hint_and_either_alphabet_is_read(signed):
    real = check_signature(signed, [PUBLIC])
    url_safe = envelope_of(signed)["signatures"][0]["sig"].translate(str.maketrans("+/", "-_"))
    edit_envelope(signed, signatures=[{"keyid": "the boss", "sig": url_safe}], unknown=True)
    assert claimed_signers(signed) == ("the boss",)
    assert check_signature(signed, [PUBLIC]) == real


def test_a_second_key_adds_its_signature(signed):
    sign_bundle(signed, OTHER_PRIVATE)
    sign_bundle(signed, OTHER_PRIVATE)
    assert claimed_signers(signed) == (check_signature(signed, [PUBLIC]), check_signature(signed, [OTHER_PUBLIC]))


def test_a_planted_statement_is_not_countersigned(tmp_path):
    folder = write_bundle(tmp_path, FAILED)
    sign_bundle(folder, OTHER_PRIVATE)
    forged = json.dumps(statement_of(folder)).replace("FAILED", "PASSED")
    edit_envelope(folder, payload=base64.b64encode(forged.encode()).decode())
    with pytest.raises(GateError, match="says something other"):
        sign_bundle(folder, PRIVATE)


@pytest.mark.parametrize("already_signed", [True, False])
def test_changed_evidence_is_not_signed(signed, already_signed):
    if not already_signed:
        (signed / "attestation.json").unlink()
    (signed / "attempts/candidate/output.log").write_text("2 passed")
    with pytest.raises(GateError, match="changed"):
        sign_bundle(signed, OTHER_PRIVATE)


def without_ledger(folder, execution, findings, run_errors):
    write_bundle(folder, *findings, decision=None, execution=execution)
    (folder / "tests.json").unlink()
    manifest = read_manifest(folder)
    runs = (manifest.runs[0].model_copy(update={"errors": run_errors}),)
    write_document(folder, "bundle.json", manifest.model_copy(update={"runs": runs}))
    return folder


@pytest.mark.parametrize(("execution", "errors"), [("running", ()), ("completed", ()), ("error", (TIMEOUT,))])
def test_what_run_wrote_is_not_signed(tmp_path, execution, errors):
    with pytest.raises(GateError, match="has not been judged"):
        sign_bundle(without_ledger(tmp_path, execution, errors, errors), PRIVATE)
    assert not (tmp_path / "attestation.json").exists()


def test_an_error_of_the_judges_own_is_signed(tmp_path):
    sign_bundle(without_ledger(tmp_path, "error", [TIMEOUT], ()), PRIVATE)
    assert statement_of(tmp_path)["predicate"]["result"] == "FAILED"


@pytest.mark.parametrize(
    ("findings", "fields", "verdict"),
    [
        ([], {}, "PASSED"),
        ([FAILED], {}, "FAILED"),
        ([TIMEOUT], {"execution": "error"}, "FAILED"),
        ([WEAKENED], {}, "FAILED"),
        ([WEAKENED], {"approval": Approval(digest=record(WEAKENED).result.digest, by="ben", via="review")}, "WARNED"),
    ],
)
def test_other_tools_read_a_pass_only_for_allow(tmp_path, findings, fields, verdict):
    sign_bundle(write_bundle(tmp_path, *findings, **fields), PRIVATE)
    assert statement_of(tmp_path)["predicate"]["result"] == verdict


def test_the_statement_names_the_commit_and_the_tests_and_cuts_no_list(tmp_path, monkeypatch):
    monkeypatch.setattr(statement, "MAX_NAMED_TESTS", 1)
    tests = [ran("a", "passed"), ran("b", "passed"), ran("c", "failed"), ran("d", "failed", "passed")]
    sign_bundle(write_bundle(tmp_path, FAILED, tests=tests), PRIVATE)
    said = statement_of(tmp_path)
    assert said["subject"][0]["digest"] == {"gitCommit": BINDING.candidate}
    assert {key: names for key, names in said["predicate"].items() if key.endswith("Tests")} == {
        "failedTests": ["c"],
        "warnedTests": ["d"],
    }


def test_a_signer_that_the_bundle_records_is_not_believed(tmp_path):
    folder = write_bundle(tmp_path, signer=Signer(key_id="SHA256:claimed", trusted_by="plan"))
    sign_bundle(folder, PRIVATE)
    assert read_with_origin(folder, []).result.signer is None
    assert read_with_origin(folder, [PUBLIC]).result.signer == Signer(
        key_id=claimed_signers(folder)[0], trusted_by="caller"
    )


def test_securesystemslib_verifies_it(signed):
    key = SSlibKey.from_crypto(load_pem_public_key(PUBLIC), keyid=claimed_signers(signed)[0])
    assert list(TheirEnvelope.from_dict(envelope_of(signed)).verify([key], 1)) == [key.keyid]


@pytest.mark.slow
def test_cosign_verifies_it_and_refuses_another_file_or_key(signed, tmp_path):
    require("cosign")

    def cosign(public, file):
        (tmp_path / "key.pub").write_bytes(public)
        options = ["--key", tmp_path / "key.pub", "--signature", signed / "attestation.json", "--type", PREDICATE]
        offline = ["--insecure-ignore-tlog", "--new-bundle-format=false"]
        return subprocess.run(["cosign", "verify-blob-attestation", *options, *offline, file], capture_output=True)

    (tmp_path / "other").write_text("other")
    assert b"Verified OK" in cosign(PUBLIC, signed / "result.json").stderr
    assert cosign(PUBLIC, tmp_path / "other").returncode != 0
    assert cosign(OTHER_PUBLIC, signed / "result.json").returncode != 0
