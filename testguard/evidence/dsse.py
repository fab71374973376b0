"""The DSSE envelope, version 1.0.2. Nothing here touches a file."""

import base64
from collections.abc import Sequence
from typing import Annotated, Literal

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from pydantic import BaseModel, Field, PlainSerializer, PlainValidator

from testguard.model.keys import key_id

MAX_SIGNATURES = 32


def _decoded(value: object) -> bytes:
    if isinstance(value, bytes):
        return value
    if not isinstance(value, str):
        raise ValueError("expected base64 text")
    # The specification allows both the standard and the URL-safe alphabet.
    return base64.b64decode(value, altchars=b"-_" if "-" in value or "_" in value else None, validate=True)


_Base64 = Annotated[bytes, PlainValidator(_decoded), PlainSerializer(lambda raw: base64.b64encode(raw).decode())]


class Signature(BaseModel):
    keyid: str = ""
    """An unsigned hint. It never decides which key is tried."""
    sig: _Base64


class Envelope(BaseModel):
    """Unknown fields are ignored, as the specification demands."""

    payload_type: Literal["application/vnd.in-toto+json"] = Field(alias="payloadType")
    payload: _Base64
    signatures: Annotated[list[Signature], Field(max_length=MAX_SIGNATURES)]

    @classmethod
    def around(cls, statement: bytes) -> "Envelope":
        return cls(payloadType="application/vnd.in-toto+json", payload=statement, signatures=[])

    def signed_with(self, key: Ed25519PrivateKey) -> "Envelope":
        """Add this key's signature, and keep those of other keys."""
        own = Signature(keyid=key_id(key.public_key()), sig=key.sign(self._message()))
        others = [signature for signature in self.signatures if signature.keyid != own.keyid]
        return self.model_copy(update={"signatures": [*others[1 - MAX_SIGNATURES :], own]})

    def signer(self, keys: Sequence[Ed25519PublicKey]) -> Ed25519PublicKey | None:
        """Return the first of these keys that signed the payload."""
        message = self._message()
        return next((key for key in keys for signature in self.signatures if _holds(key, signature, message)), None)

    def _message(self) -> bytes:
        kind = self.payload_type.encode()
        return b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(self.payload), self.payload)


def _holds(key: Ed25519PublicKey, signature: Signature, message: bytes) -> bool:
    try:
        key.verify(signature.sig, message)
    except InvalidSignature:
        return False
    return True
