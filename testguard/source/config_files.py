"""Reading config files. One that cannot be read raises `analysis-incomplete`."""

import re
from collections.abc import Iterator
from copy import deepcopy
from functools import lru_cache
from typing import Any

from testguard.model.codes import Code
from testguard.model.finding import GateError
from testguard.model.source import MAX_SOURCE_BYTES, Tree, text_of

Table = dict[str, Any]


class UnreadableFileError(GateError):
    def __init__(self, path: str, reason: object) -> None:
        cause = str(reason).partition("\n")[0]
        message = f"{path} cannot be read, so its effect is unknown: {cause}"
        super().__init__(Code.ANALYSIS_INCOMPLETE, message, path=path)
        self.path = path


def read_text(tree: Tree, path: str | None) -> str:
    """A file that is not there is empty."""
    if path is None or path not in tree.paths:
        return ""
    if tree.size(path) > MAX_SOURCE_BYTES:
        raise UnreadableFileError(path, f"it is larger than {MAX_SOURCE_BYTES // 2**20} MiB")
    return (text_of(tree, path) or "").replace("\r\n", "\n")


def read_toml(tree: Tree, path: str) -> Table:
    """The caller may change what it gets."""
    try:
        return deepcopy(_parsed_toml(read_text(tree, path)))
    except (ValueError, RecursionError) as error:
        raise UnreadableFileError(path, error) from error


@lru_cache(maxsize=32)  # Many checks read the same manifest, on both sides.
def _parsed_toml(source: str) -> Table:
    import tomllib

    return tomllib.loads(source)


def read_json(tree: Tree, path: str) -> Table:
    """Comments and trailing commas are allowed, as in `tsconfig.json`, which may also hold nothing else."""
    if path not in tree.paths:
        return {}
    import pyjson5

    # JSON allows half a surrogate pair, and the parser does not. Without its backslash, the text stays distinct.
    source = re.sub(r"(\\\\)|\\(?=u[dD][89a-fA-F])", r"\1", read_text(tree, path))
    try:
        return table(pyjson5.decode(source, maxdepth=-1))
    except pyjson5.Json5DecoderException as error:
        cause = str(error.message)
        if cause.startswith("No JSON data"):
            return {}
        # The parser counts characters, and people look for a line.
        cause = re.sub(r"near (\d+)", lambda near: f"in line {len(source[: int(near[1])].splitlines())}", cause)
        raise UnreadableFileError(path, cause) from error


def read_ini(tree: Tree, path: str) -> dict[str, dict[str, str]]:
    """`[DEFAULT]` is a section like any other, so that a change to it is seen once, where it was made."""
    import configparser

    try:
        return ini_sections(read_text(tree, path), path, allow_no_value=True, default_section="")
    except (configparser.Error, AttributeError) as error:  # AttributeError: a continuation of a key with no value.
        raise UnreadableFileError(path, error) from error


def ini_sections(text: str, path: str = "<string>", **dialect: Any) -> dict[str, dict[str, str]]:
    """`dialect` is passed to `ConfigParser`."""
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False, **dialect)
    parser.read_string(text, path)
    return {name: {key: value or "" for key, value in keys.items()} for name, keys in parser.items() if name}


def read_properties(tree: Tree, path: str) -> dict[str, str]:
    """Lines of `key=value`, `key: value` or `key value`. A backslash continues one; `#` and `!` start comments."""
    lines = re.sub(r"\\\n\s*", "", read_text(tree, path))
    return dict(re.findall(r"(?m)^[ \t]*([^#!\s=:][^\s=:]*)[ \t]*[=:]?[ \t]*(.*?)[ \t]*$", lines))


def table(value: object, *keys: str) -> Table:
    """Descend through mappings; whatever is missing or of another type is empty."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def merged(first: Table, second: Table) -> Table:
    """Lay one mapping over another, at every depth."""
    return first | {
        key: merged(table(first, key), value) if isinstance(value, dict) else value for key, value in second.items()
    }


def listed(value: object) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def strings(value: object) -> Iterator[str]:
    """Every string among the values, at any depth."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)
