"""What the reports of the JavaScript runners share."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from testguard.model.cases import MAX_MESSAGE_CHARACTERS, Case, Outcome, Problem, Trouble
from testguard.reports.files import UnreadableReportError, load_json
from testguard.reports.logs import COLOUR

Locate = Callable[[str], str]
"""Turns a path as the runner wrote it into the one to show."""

UNEXPLAINED_FAILURE = Problem(Trouble.CONTRADICTION, "the report says that the run failed, but no test did")

# JavaScript allows half a surrogate pair in a title, and UTF-8 does not.
Text = Annotated[str, AfterValidator(lambda text: text.encode(errors="backslashreplace").decode())]


class Shape(BaseModel):
    """The part of a JSON object that TestGuard reads."""

    model_config = ConfigDict(alias_generator=to_camel, defer_build=True, allow_inf_nan=False)


_Shape = TypeVar("_Shape", bound=Shape)


def load_shape(file: Path, shape: type[_Shape], writer: str) -> _Shape:
    try:
        return shape.model_validate(load_json(file))
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        place = ".".join(map(str, fault["loc"][:12])) or "the top level"
        raise UnreadableReportError(file, f"is not a report of {writer}: at {place}: {fault['msg']}") from error


def case_id(project: str, file: str, names: Iterable[str]) -> str:
    title = " > ".join((file, *names))
    return f"[{project}] {title}" if project else title


def plain(*messages: str) -> str:
    return COLOUR.sub("", "\n".join(messages)).strip()[:MAX_MESSAGE_CHARACTERS]


def any_failed(cases: Iterable[Case]) -> bool:
    return any(case.outcome is Outcome.FAILED for case in cases)


def broken_file(path: str | None, message: str, *, loaded: bool) -> Problem:
    what = "failed outside its tests" if loaded else "cannot be loaded"
    return Problem(Trouble.NOT_BUILT, f"{path or 'the run'} {what}", path=path, detail=plain(message))
