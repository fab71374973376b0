"""The base of every model that is stored or printed."""

import hashlib
import json

from pydantic import BaseModel, ConfigDict


class Wire(BaseModel):
    """Frozen, closed to unknown keys, and built on first use so that importing stays cheap."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, validate_by_name=True, serialize_by_alias=True
    )


def digest_of(value: object) -> str:
    """Return `sha256:HEX` of a JSON value, whatever the order of its keys."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()
