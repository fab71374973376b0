"""The base of every model that is stored or printed."""

import hashlib
import json
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict


def printable(text: str) -> str:
    """A file name need not be UTF-8, and JSON must be. Spell out the bytes that are not."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


Printable = Annotated[str, BeforeValidator(lambda value: printable(value) if isinstance(value, str) else value)]


class Wire(BaseModel):
    """Frozen, closed to unknown keys, and built on first use so that importing stays cheap."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, validate_by_name=True, serialize_by_alias=True
    )


def digest_of(value: object) -> str:
    """Return `sha256:HEX` of a JSON value, whatever the order of its keys."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()
