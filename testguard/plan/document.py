"""YAML from git objects, with the line of every key for error messages."""

import difflib
import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from testguard.adapters.registry import runners
from testguard.model.codes import Code
from testguard.model.finding import GateError
from testguard.model.plan import POLICY_CODES, Location
from testguard.model.regex import Regex
from testguard.model.source import Tree
from testguard.model.structs import struct

MAX_PLAN_BYTES = 2**20
MAX_PLAN_VALUES = 200_000
MAX_PLAN_DEPTH = 20

Model = TypeVar("Model", bound=BaseModel)

_MERGE = "tag:yaml.org,2002:merge"
_NULL = "tag:yaml.org,2002:null"
# Text that was copied from a web page brings these.
_NO_BREAK_SPACE = Regex(rb"^[ -]*(?:[\w-]+:)?\xc2\xa0", re.MULTILINE)


@struct(frozen=True)
class Document:
    """Scalars stay text, so `3.10` and `007` mean what was typed; the models convert them."""

    path: str
    content: object
    lines: Mapping[Location, int]

    def error(self, location: Sequence[str | int], problem: str) -> GateError:
        known = tuple(location)
        while known and known not in self.lines:
            known = known[:-1]
        key = ".".join(str(part) for part in location if part != "[key]")
        message = f"{key}: {problem}" if key else problem
        return GateError(Code.PLAN_INVALID, message, path=self.path, line=self.lines.get(known, 1))

    def validate(self, model: type[Model]) -> Model:
        try:
            return model.model_validate(self.content, by_name=False, context=list(runners()))
        except ValidationError as error:
            # A mistyped key also makes the right one missing, and the former is the one to report.
            first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
            raise self.error(first["loc"], _explain(first, model)) from error


def read_document(tree: Tree, path: str) -> Document:
    if tree.size(path) > MAX_PLAN_BYTES:
        raise GateError(Code.PLAN_INVALID, f"the file is larger than {MAX_PLAN_BYTES // 2**20} MiB", path=path, line=1)
    return parse_document(tree.read(path) or b"", path)


def parse_document(source: bytes, path: str) -> Document:
    if space := _NO_BREAK_SPACE.search(source):
        message = "this line has a no-break space where YAML needs a plain one"
        raise GateError(Code.PLAN_INVALID, message, path=path, line=source.count(b"\n", 0, space.end()) + 1)
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = MAX_PLAN_DEPTH
    try:
        root = yaml.compose(source)
    except MaxDepthExceededError as error:
        message = f"the file is nested more than {MAX_PLAN_DEPTH} levels deep"
        raise GateError(Code.PLAN_INVALID, message, path=path, line=error.problem_mark.line + 1) from error
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        if "'\\t'" in problem:
            problem = "it has a tab where YAML needs spaces"
        line = mark.line + 1 if mark else 1
        raise GateError(Code.PLAN_INVALID, f"this is not valid UTF-8 YAML: {problem}", path=path, line=line) from error
    reader = _Reader(path)
    return Document(path, {} if root is None else reader.value(root, ()), reader.lines)


class _Reader:
    def __init__(self, path: str) -> None:
        self.lines: dict[Location, int] = {}
        self._path = path
        self._values = 0

    def value(self, node: Node, location: Location) -> Any:
        # Aliases can make a small file expand without end.
        self._values += 1
        if self._values > MAX_PLAN_VALUES or len(location) > MAX_PLAN_DEPTH:
            limits = f"{MAX_PLAN_VALUES:,} values or {MAX_PLAN_DEPTH} levels"
            raise self._error(node, f"with its aliases expanded, the file has more than {limits}")
        self.lines.setdefault(location, node.start_mark.line + 1)
        if isinstance(node, SequenceNode):
            return [self.value(item, (*location, index)) for index, item in enumerate(node.value)]
        if isinstance(node, MappingNode):
            return self._mapping(node, location)
        return node.value

    def _mapping(self, node: MappingNode, location: Location) -> dict[str, Any]:
        inherited: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, item in node.value:
            if key.tag == _MERGE:
                merged = self.value(item, (*location, "<<"))
                for source in merged if isinstance(merged, list) else [merged]:
                    if not isinstance(source, dict):
                        raise self._error(key, "`<<` takes a mapping")
                    inherited = source | inherited
            elif not isinstance(key.value, str):
                raise self._error(key, 'a key must be text; put a placeholder such as "{args}" in quotes')
            elif key.value in own:
                raise self._error(key, f"{key.value!r} is given twice")
            else:
                self.lines[(*location, key.value)] = key.start_mark.line + 1
                own[key.value] = None if item.tag == _NULL else self.value(item, (*location, key.value))
        return inherited | own

    def _error(self, node: Node, problem: str) -> GateError:
        return GateError(Code.PLAN_INVALID, problem, path=self._path, line=node.start_mark.line + 1)


def _explain(problem: ErrorDetails, model: type[BaseModel]) -> str:
    if problem["type"] == "extra_forbidden":
        schema = model.model_json_schema()
        keys = {key for part in (schema, *schema.get("$defs", {}).values()) for key in part.get("properties", ())}
        key = str(problem["loc"][-1])
        if key in keys or key in POLICY_CODES:
            return "this key does not belong here; check its indentation"
        return "unknown key" + "".join(f"; did you mean {near!r}?" for near in difflib.get_close_matches(key, keys, 1))
    if problem["type"] == "missing":
        return "this key is required"
    if problem["type"] == "string_type" and isinstance(problem["input"], dict):
        return 'expected text; put a value with braces or a colon, such as "{args}", in quotes'
    if problem["type"] in ("model_type", "dict_type"):
        return "expected keys and values"
    if problem["type"] == "tuple_type":
        return "expected a list"
    if problem["type"].startswith("date_"):
        return f"{problem['input']!r} is not a date such as 2027-03-01"
    return problem["msg"].removeprefix("Value error, ")
