"""Regular expressions that cost nothing until they are used."""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, AnyStr, Generic


class Regex(Generic[AnyStr]):
    """Stands in for `re.compile` in a constant. A command uses few of those that it imports, and compiling is slow."""

    search: Callable[..., re.Match[AnyStr] | None]
    match: Callable[..., re.Match[AnyStr] | None]
    fullmatch: Callable[..., re.Match[AnyStr] | None]
    finditer: Callable[..., Iterator[re.Match[AnyStr]]]
    findall: Callable[..., list[Any]]
    split: Callable[..., list[AnyStr]]
    sub: Callable[..., AnyStr]
    subn: Callable[..., tuple[AnyStr, int]]

    def __init__(self, pattern: AnyStr, flags: int = 0) -> None:
        self.pattern: AnyStr = pattern
        self.flags = flags

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            if name not in Regex.__annotations__:
                raise AttributeError(name)
            # From now on the compiled pattern's own method is found, without coming here.
            method = vars(self)[name] = getattr(re.compile(self.pattern, self.flags), name)
            return method
