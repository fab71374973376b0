"""Values as people type them in a plan: `10m`, `2GiB`, a number where text is meant, a path."""

import json
import posixpath
import re
import shlex
from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

_SECONDS = {"ms": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600}
_BYTES = {"b": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9, "kib": 2**10, "mib": 2**20, "gib": 2**30}
_AMOUNT = r"(\d+(?:\.\d+)?)\s*([a-z]+)\s*"


def _amount(value: object, units: Mapping[str, float], example: str) -> float:
    text = str(value).strip().lower()
    if re.fullmatch(r"\d+(\.\d+)?", text):
        return float(text)
    parts = re.findall(_AMOUNT, text) if len(text) < 64 and re.fullmatch(f"(?:{_AMOUNT})+", text) else []
    if not parts or any(unit not in units for _, unit in parts):
        raise ValueError(f"cannot read {value!r}; write it like {example}")
    return sum(float(number) * units[unit] for number, unit in parts)


def _text(value: object) -> object:
    return json.dumps(value) if isinstance(value, bool | int | float) else value


def _arguments(value: object) -> object:
    if isinstance(value, str):
        raise ValueError(f"commands never pass through a shell, so write a list: {json.dumps(shlex.split(value))}")
    return value


def _one_or_many(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _inside_repository(path: str) -> str:
    normal = posixpath.normpath(path)
    if normal.startswith("/") or normal.split("/")[0] == "..":
        raise ValueError(f"{path!r} must be a relative path that stays inside its root")
    return normal


def _expression(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from error
    return pattern


_NUMBER_OR_TEXT = WithJsonSchema({"type": ["number", "string"]})
_ONE_OR_MANY = WithJsonSchema({"type": ["array", "string"], "items": {"type": "string"}})

Seconds = Annotated[
    float, Field(gt=0), BeforeValidator(lambda value: _amount(value, _SECONDS, "600, 90s or 10m")), _NUMBER_OR_TEXT
]
Size = Annotated[
    int, Field(gt=0), BeforeValidator(lambda value: int(_amount(value, _BYTES, "64MiB or 2GB"))), _NUMBER_OR_TEXT
]
Percent = Annotated[
    float, Field(ge=0, le=100), BeforeValidator(lambda value: str(value).removesuffix("%").strip()), _NUMBER_OR_TEXT
]
Text = Annotated[
    str, Field(pattern=r"^[^\x00]*$"), BeforeValidator(_text), WithJsonSchema({"type": ["string", "number", "boolean"]})
]
Argv = Annotated[tuple[Text, ...], Field(min_length=1), BeforeValidator(_arguments)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_one_or_many), _ONE_OR_MANY]
RelativePath = Annotated[str, AfterValidator(_inside_repository)]
RelativePaths = Annotated[tuple[RelativePath, ...], BeforeValidator(_one_or_many), _ONE_OR_MANY]
Expression = Annotated[str, AfterValidator(_expression)]
Name = Annotated[str, Field(pattern=r"^\w[\w.+-]*$", max_length=64), BeforeValidator(_text)]
