"""Jest. Most versions can list only files, so the base is run."""

import json
import os
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from testguard.adapters.ecosystem import Part
from testguard.adapters.runner import Invocation, Place, Request
from testguard.ecosystems.javascript.runners.shared import REPORT, JavaScriptRunner, path_expression, selected_files
from testguard.ecosystems.javascript.runners.shared.kept import TRANSFORMS
from testguard.ecosystems.javascript.runners.shared.packages import Footprint
from testguard.ecosystems.javascript.runners.shared.scripts import Call
from testguard.isolation.collect import remove, stays_inside
from testguard.model.paths import name_of
from testguard.model.regex import Regex
from testguard.model.source import text_of
from testguard.source.commands import scripts_of

_FORWARDER = ".git/testguard-reporter.cjs"
# Jest makes a regular expression of a cache's path inside the project, and does not quote it.
_MAY_BREAK_A_PATTERN = Regex(r"[][(){}+*?\\]")
_CACHE_OPTION = Regex(r"--cache-?[Dd]irectory")
# They end with a switch, because an option that takes a list would swallow the file names after it.
_SWITCHES = (
    *("--json", "--testLocationInResults", "--ci", "--updateSnapshot=false", "--bail=0", "--no-watchman"),
    *("--watch=false", "--watchAll=false", "--passWithNoTests"),
)


class Jest(JavaScriptRunner):
    reporter = "jest.cjs"
    cache = TRANSFORMS
    read_report = Part("testguard.ecosystems.javascript.reports.jest:read_jest")
    footprint = Footprint(
        runner="jest",
        dependency="jest",
        program=re.compile(r"jest(\.js)? |(react-scripts|react-app-rewired|craco) test "),
        default=Call(("jest",), ()),
        interactive=re.compile(r"-[uo]|--(watch|watchAll|updateSnapshot|onlyChanged|lastCommit|notify)(=.*)?"),
    )

    def invocation(self, place: Place, request: Request) -> Invocation:
        values = {"--outputFile": str(request.outbox / REPORT)}
        reporter = self.install_reporter(place, request)
        if cache := self.cache_folder(place, request):
            reporter = _at_a_fixed_path(reporter, place)
            values["--cacheDirectory"] = cache
        if request.is_partial:
            values["--coverageThreshold"] = "{}"
        arguments = [f"--reporters={name}" for name in ("default", reporter)]
        arguments += (f"{option}={value}" for option, value in values.items())
        if request.shard:
            arguments.append(f"--shard={request.shard}")
        if request.haste:
            arguments.append("--coverage=false")
        arguments += (*_SWITCHES, *map(path_expression, selected_files(request)))
        # Jest makes a list of an option that comes twice, and then cannot use it.
        command = _without(self.command(place, ["{args}"]), values)
        at = command.index("{args}")
        return Invocation((*command[:at], *arguments, *command[at + 1 :]))

    def cache_folder(self, place: Place, request: Request) -> str | None:
        folder = super().cache_folder(place, request)
        return None if not folder or _MAY_BREAK_A_PATTERN.search(folder) or _names_its_own_cache(place) else folder

    def can_reside(self, place: Place) -> bool:
        return True

    def order(self, place: Place, request: Request) -> object:
        return {"patterns": list(map(path_expression, request.files or ()))}


def _names_its_own_cache(place: Place) -> bool:
    """The option cannot be taken out of a script, and Jest cannot use it twice."""
    manifests = (path for path in place.tree.paths if name_of(path) == "package.json")
    scripts = (text_of(place.tree, path) or "" for path in {*manifests, *scripts_of(place.suite, place.tree)})
    return any(map(_CACHE_OPTION.search, (*(place.suite.command or ()), *scripts)))


def _at_a_fixed_path(reporter: Path, place: Place) -> Path:
    """The paths of the reporters are part of the key of each transformed file."""
    if stays_inside(place.copy, _FORWARDER):
        with suppress(OSError):
            remove(place.copy, _FORWARDER)
            with (place.copy / _FORWARDER).open("x") as file:
                file.write(f"module.exports = require({json.dumps(str(reporter))});\n")
                os.fchmod(file.fileno(), 0o644)
            return place.root / _FORWARDER
    return reporter


def _without(command: Sequence[str], options: Collection[str]) -> list[str]:
    """Drop `--option=value` and `--option value`."""
    pairs = zip(("", *command), command, strict=False)
    return [word for before, word in pairs if before not in options and word.partition("=")[0] not in options]


RUNNER = Jest()
