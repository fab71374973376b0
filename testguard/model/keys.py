"""Ed25519 keys in PEM. cryptography is imported late, because most commands never see a key."""

import base64
import hashlib
import re
from typing import TYPE_CHECKING

from testguard.model.regex import Regex

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

KEY_VARIABLE = "TESTGUARD_SIGNING_KEY"
APP_KEY_VARIABLE = "TESTGUARD_APP_KEY"
SUBMODULE_TOKEN_VARIABLE = "TESTGUARD_SUBMODULE_TOKEN"
TEST_SECRETS_VARIABLE = "TESTGUARD_TEST_SECRETS"
SECRET_VARIABLES = (KEY_VARIABLE, APP_KEY_VARIABLE, "TESTGUARD_TOKEN", SUBMODULE_TOKEN_VARIABLE, TEST_SECRETS_VARIABLE)

_ARMOUR = Regex(r"-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END \1-----", re.DOTALL)


def check_public_key(pem: str) -> None:
    """Raise `ValueError` unless this is one Ed25519 public key."""
    public_key(pem.encode())


def public_key(pem: bytes) -> "Ed25519PublicKey":
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
    from cryptography.hazmat.primitives.serialization import load_der_public_key

    if b"PRIVATE KEY-----" in pem:
        raise ValueError("this is a private key; if it was ever committed or shared, make a new pair")
    body = _body(pem, "PUBLIC KEY")
    try:
        key = load_der_public_key(base64.b64decode(body))
    except (ValueError, UnsupportedAlgorithm) as error:
        raise ValueError("the public key is damaged; copy it again in full") from error
    if not isinstance(key, Ed25519PublicKey):
        raise ValueError("the public key is not an Ed25519 key")
    return key


def private_key(pem: bytes) -> "Ed25519PrivateKey":
    """No error repeats any part of the key."""
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import load_der_private_key

    body = _body(pem, "PRIVATE KEY")
    try:
        key = load_der_private_key(base64.b64decode(body), password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise ValueError("the private key is damaged; copy it again in full") from None
    if not isinstance(key, Ed25519PrivateKey):
        raise ValueError("the private key is not an Ed25519 key")
    return key


def key_id(key: "Ed25519PublicKey") -> str:
    """Return the key's OpenSSH fingerprint, which is the id that cosign's DSSE library expects."""
    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

    blob = base64.b64decode(key.public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).split()[1])
    return "SHA256:" + base64.b64encode(hashlib.sha256(blob).digest()).decode().rstrip("=")


def _body(pem: bytes, label: str) -> str:
    """YAML folding and CI variable forms turn a key's line breaks into spaces or `\\n`, so layout is ignored."""
    blocks = _ARMOUR.findall(pem.decode(errors="replace"))
    if len(blocks) != 1:
        found = f"{len(blocks)} keys" if blocks else "none"
        raise ValueError(f"expected one key from '-----BEGIN {label}-----' to '-----END {label}-----', found {found}")
    [(found, body)] = blocks
    if found != label:
        raise ValueError(f"expected a PEM block of type {label}, found {found}")
    return re.sub(r"\s|\\[nr]", "", body)
