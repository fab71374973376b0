"""Which pytest fixture a name means."""

from collections.abc import Iterator, Mapping, Sequence

from tree_sitter import Node

from testguard.ecosystems.python.nodes import indexed_arguments, last_name, undecorated
from testguard.ecosystems.python.syntax.lowering import FIXTURES
from testguard.ecosystems.python.syntax.outline import Entry
from testguard.model.structs import struct
from testguard.source.nodes import text
from testguard.source.shape import Name


@struct(eq=False)
class Fixture:
    entry: Entry
    autouse: bool
    params: Node | None
    is_shared: bool
    """Whether several tests get the same value."""


def is_fixture(entry: Entry) -> bool:
    return any(last_name(decorator) in FIXTURES for decorator in entry.decorators)


def fixtures_in(names: Mapping[str, Entry]) -> dict[str, Fixture]:
    found = {}
    for name, entry in names.items():
        for decorator in entry.decorators:
            if last_name(decorator) in FIXTURES:
                options = indexed_arguments(decorator)
                autouse = "autouse" in options and text(options["autouse"]) != "False"
                alias = text(options["name"]).strip("\"'") if "name" in options else name
                is_shared = "scope" in options and "function" not in text(options["scope"])
                found[alias] = Fixture(entry, autouse, options.get("params"), is_shared)
    return found


def requested(function: Entry) -> list[str]:
    """List the parameters that pytest fills."""
    parameters = function.home.lowering.parameters(undecorated(function.node))
    has_receiver = function.owner is not None and "staticmethod" not in map(last_name, function.decorators)
    return [
        parameter.target.name
        for parameter in parameters[has_receiver:]
        if isinstance(parameter.target, Name) and parameter.default is None and parameter.kind in ("plain", "keyword")
    ]


@struct()
class Fixtures:
    levels: Sequence[Mapping[str, Fixture]]
    """From the nearest: classes, the module, conftest files, plugins."""

    def definitions(self, name: str) -> list[Fixture]:
        """List a fixture and then those that it overrides."""
        return [level[name] for level in self.levels if name in level]

    def automatic(self) -> list[str]:
        return [name for level in reversed(self.levels) for name in sorted(level) if level[name].autouse]

    def implicit(self) -> Iterator[str]:
        """Yield the functions that a test may depend on without spelling their names."""
        for level in self.levels:
            for name, fixture in level.items():
                if fixture.autouse or name != fixture.entry.name:
                    yield fixture.entry.name
