"""Joining what a runner reported to what the source declares."""

import re
from collections import defaultdict
from collections.abc import Iterable

from testguard.model.cases import Case
from testguard.model.succession import Declaration


class Declarations:
    def __init__(self, declarations: Iterable[Declaration]) -> None:
        self._by_name: dict[tuple[str | None, tuple[str, ...]], list[Declaration]] = defaultdict(list)
        self._by_path: dict[str | None, list[Declaration]] = defaultdict(list)
        for declaration in dict.fromkeys(declarations):
            self._by_name[declaration.path, declaration.names].append(declaration)
            self._by_path[declaration.path].append(declaration)

    def of(self, case: Case) -> Declaration | None:
        namesakes = self._by_name.get((case.path, case.names), [])
        if len(namesakes) == 1:
            return namesakes[0]
        candidates = namesakes or self._by_path.get(case.path, [])
        if case.line is not None:
            around = [known for known in candidates if known.line <= case.line <= known.end_line]
            if len(around) == 1:
                return around[0]
            candidates = around or candidates
        title = " > ".join(case.names)
        fitting = (known for known in candidates if known.pattern and re.fullmatch(known.pattern, title, re.DOTALL))
        return next(fitting, namesakes[0] if namesakes else None)

    def group(self, cases: Iterable[Case]) -> dict[Declaration, list[Case]]:
        groups = defaultdict(list)
        for case in cases:
            if case.path in self._by_path and (declaration := self.of(case)):
                groups[declaration].append(case)
        return dict(groups)
