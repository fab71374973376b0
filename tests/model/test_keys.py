import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import (
    BestAvailableEncryption,
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)

from testguard.evidence.signing import generate_key
from testguard.model.keys import check_public_key, private_key, public_key

PRIVATE, PUBLIC = generate_key()
P256 = ec.generate_private_key(ec.SECP256R1())


@pytest.mark.parametrize("line_break", [b"\r\n", b" ", b"\\n", b"\n    ", b""])
def test_a_key_survives_the_ways_it_gets_pasted(line_break):
    public, private = (b"\xef\xbb\xbf" + pem.replace(b"\n", line_break) for pem in (PUBLIC, PRIVATE))
    assert public_key(public) == private_key(private).public_key() == public_key(PUBLIC)


@pytest.mark.parametrize(
    ("pem", "cause"),
    [
        (b"ssh-ed25519 AAAA", "found none"),
        (PUBLIC + PUBLIC, "found 2 keys"),
        (PRIVATE, "this is a private key"),
        (PUBLIC[:40] + PUBLIC[44:], "damaged"),
        (PUBLIC.replace(b"MC", "é".encode()), "damaged"),
        (P256.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo), "not an Ed25519 key"),
    ],
    ids=["ssh", "two", "private", "cut", "garbled", "p256"],
)
def test_a_bad_public_key_is_refused_with_its_cause(pem, cause):
    with pytest.raises(ValueError, match=cause):
        check_public_key(pem.decode())


@pytest.mark.parametrize(
    ("pem", "cause"),
    [
        (PUBLIC, "found PUBLIC KEY"),
        (PRIVATE[:40] + PRIVATE[44:], "damaged"),
        (P256.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()), "not an Ed25519 key"),
        (P256.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, BestAvailableEncryption(b"x")), "found ENCRYPTED"),
    ],
    ids=["public", "cut", "p256", "encrypted"],
)
def test_a_bad_private_key_is_refused_without_being_repeated(pem, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        private_key(pem)
    assert pem.splitlines()[1].decode() not in str(caught.value)
