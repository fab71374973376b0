"""Signing a bundle, and checking where one came from."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat
from pydantic import ValidationError

from testguard.evidence.bundle import (
    LEDGER_FILE,
    bundle_files,
    check_attempts,
    file_digest,
    read_manifest,
    read_record,
    write_atomically,
)
from testguard.evidence.dsse import Envelope
from testguard.evidence.merging import refuse_trial
from testguard.evidence.statement import Statement, statement_for
from testguard.model.codes import Code
from testguard.model.evidence import MANIFEST_FILE, Manifest, SignedManifest
from testguard.model.finding import GateError
from testguard.model.keys import KEY_VARIABLE, key_id, private_key, public_key
from testguard.model.record import Record
from testguard.model.result import Signer

ATTESTATION = "attestation.json"
MAX_ATTESTATION_BYTES = 128 * 2**20
_MAX_KEY_BYTES = 2**16


def generate_key() -> tuple[bytes, bytes]:
    """Return a new Ed25519 pair as PEM, the private key first."""
    key = Ed25519PrivateKey.generate()
    return (
        key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()),
        key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo),
    )


def read_key(path: Path) -> bytes:
    """Read a key's file. Someone may have given the key itself for its name, so no error repeats the name."""
    try:
        with path.open("rb") as file:
            return file.read(_MAX_KEY_BYTES)
    except OSError as error:
        advice = f"give the path of a PEM file, never the key itself; a private key may also be in {KEY_VARIABLE}"
        raise GateError(Code.USAGE_ERROR, f"cannot read the key's file: {error.strerror}", help=advice) from None


def sign_bundle(folder: Path, private_pem: bytes) -> None:
    """Add an attestation to a judged bundle, or a further signature to the one that it has."""
    try:
        key = private_key(private_pem)
    except ValueError as error:
        raise GateError(
            Code.USAGE_ERROR, f"cannot use the signing key: {error}", help="`testguard keygen` makes one"
        ) from error
    digests = _digests(folder)
    record = read_record(folder)
    refuse_trial(folder, record.manifest)
    if not _judged(record, has_ledger=LEDGER_FILE in digests):
        raise _invalid(f"{folder} has not been judged", "sign the bundle that `testguard check` or `judge` writes")
    statement = statement_for(record, digests)
    envelope = _read_envelope(folder)
    if envelope is None:
        check_attempts(folder, (attempt for run in record.manifest.runs for attempt in run.attempts))
        envelope = Envelope.around(statement.model_dump_json(exclude_none=True).encode())
    else:
        # Nobody has checked this payload, so it is countersigned only if we would have said the same.
        _compare(_statement(envelope).files(), digests)
        if _statement(envelope) != statement:
            raise _invalid(f"the {ATTESTATION} in {folder} says something other than its files do")
    write_atomically(folder / ATTESTATION, envelope.signed_with(key).model_dump_json(by_alias=True).encode() + b"\n")


def check_signature(folder: Path, public_pems: Sequence[bytes]) -> str:
    """Return the id of the trusted key that vouches for exactly these files, or raise `GateError`."""
    key, statement = _signed_statement(folder, public_pems)
    # 2. A genuine attestation could have been put beside other files.
    _compare(statement.files(), _digests(folder))
    _manifest_of(statement, folder)
    return key_id(key)


def signed_manifest(folder: Path, public_pems: Sequence[bytes]) -> SignedManifest:
    """Return the manifest that a trusted key vouches for, and through it for the files of each attempt."""
    _, statement = _signed_statement(folder, public_pems)
    manifest = _manifest_of(statement, folder)
    _compare(
        {MANIFEST_FILE: statement.files().get(MANIFEST_FILE, "")}, {MANIFEST_FILE: file_digest(folder / MANIFEST_FILE)}
    )
    return SignedManifest(manifest, passed=statement.predicate.result != "FAILED")


def _signed_statement(folder: Path, public_pems: Sequence[bytes]) -> tuple[Ed25519PublicKey, Statement]:
    keys = _trusted(public_pems)
    envelope = _read_envelope(folder)
    if envelope is None:
        raise _invalid(f"{folder} is not signed: it has no {ATTESTATION}", "sign it with `testguard sign`")
    # 1. The signature first, so that only bytes which a trusted key signed are parsed.
    key = envelope.signer(keys)
    if key is None:
        raise _invalid(
            f"no trusted key signed {folder}, or its {ATTESTATION} was changed",
            "check that the signer's public key is among the trusted ones",
            detail="trusted: " + ", ".join(map(key_id, keys)),
        )
    return key, _statement(envelope)


def _manifest_of(statement: Statement, folder: Path) -> Manifest:
    manifest = read_manifest(folder)
    # 3. Other tools read the statement and the judge reads the manifest: both must name the same commits and plan.
    if not statement.is_about(manifest.binding):
        raise _invalid(f"the {ATTESTATION} in {folder} is about other commits or another plan than its evidence")
    return manifest


def claimed_signers(folder: Path) -> tuple[str, ...]:
    """Return the key ids that the attestation names. Anyone can write them: see `check_signature`."""
    envelope = _read_envelope(folder)
    return tuple(signature.keyid or "unnamed key" for signature in envelope.signatures) if envelope else ()


def read_with_origin(folder: Path, public_pems: Sequence[bytes]) -> Record:
    """Read a bundle for a report. It has a signer only if one of these keys is checked now, whatever it records."""
    signer = Signer(key_id=check_signature(folder, public_pems), trusted_by="caller") if public_pems else None
    record = read_record(folder)
    result = record.result.model_copy(update={"signer": signer, "bundle": str(folder)})
    return replace(record, result=result, signed_by=claimed_signers(folder))


def _judged(record: Record, has_ledger: bool) -> bool:
    """The judge's own error is a verdict too, and later attempts must trust the failures stored beside it.

    `run` writes no ledger, and no finding but the errors of its own run.
    """
    of_runs = {error for run in record.manifest.runs for error in run.errors}
    if record.result.execution == "running":
        return False
    return has_ledger or not of_runs.issuperset(record.result.findings)


def _trusted(public_pems: Sequence[bytes]) -> list[Ed25519PublicKey]:
    if not public_pems:
        raise _invalid("no key is trusted", "list the signer's public key under `keys` in the base's plan")
    try:
        return [public_key(pem) for pem in public_pems]
    except ValueError as error:
        raise _invalid(f"cannot use a trusted key: {error}", "give the public key that `keygen` wrote") from error


def _digests(folder: Path) -> dict[str, str]:
    return {name: file_digest(folder / name) for name in bundle_files(folder) if name != ATTESTATION}


def _compare(signed: Mapping[str, str], found: Mapping[str, str]) -> None:
    differences = [
        f"{name} was {'added' if name not in signed else 'removed' if name not in found else 'changed'}"
        for name in sorted(signed.keys() | found.keys())
        if signed.get(name) != found.get(name)
    ]
    if differences:
        detail = "\n".join(differences[:50]) if len(differences) > 1 else None
        raise _invalid(f"{differences[0]} after the bundle was signed", detail=detail)


def _read_envelope(folder: Path) -> Envelope | None:
    if ATTESTATION not in bundle_files(folder):
        return None
    path = folder / ATTESTATION
    if path.stat().st_size > MAX_ATTESTATION_BYTES:
        raise _invalid(f"{path} is larger than {MAX_ATTESTATION_BYTES // 2**20} MiB")
    try:
        return Envelope.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise _invalid(f"{path} is not a DSSE envelope around an in-toto statement") from error


def _statement(envelope: Envelope) -> Statement:
    try:
        return Statement.model_validate_json(envelope.payload)
    except ValidationError as error:
        raise _invalid(f"{ATTESTATION} does not hold an in-toto v1 test result") from error


def _invalid(message: str, help: str | None = None, *, detail: str | None = None) -> GateError:
    return GateError(Code.EVIDENCE_INVALID, message, help=help, detail=detail)
