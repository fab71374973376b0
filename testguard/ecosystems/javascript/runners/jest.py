"""Jest. Most versions can list only files, so the base is run."""

import re
from collections.abc import Collection, Sequence

from testguard.adapters.runner import Invocation, Place, Request
from testguard.ecosystems.javascript.reports.jest import read_jest
from testguard.ecosystems.javascript.runners.shared import REPORT, JavaScriptRunner, path_expression, selected_files
from testguard.ecosystems.javascript.runners.shared.packages import Footprint
from testguard.ecosystems.javascript.runners.shared.scripts import Call

# They end with a switch, because an option that takes a list would swallow the file names after it.
_SWITCHES = (
    *("--json", "--testLocationInResults", "--ci", "--updateSnapshot=false", "--bail=0", "--no-watchman"),
    *("--watch=false", "--watchAll=false", "--passWithNoTests"),
)


class Jest(JavaScriptRunner):
    reporter = "jest.cjs"
    read_report = staticmethod(read_jest)
    footprint = Footprint(
        runner="jest",
        dependency="jest",
        program=re.compile(r"jest(\.js)? |(react-scripts|react-app-rewired|craco) test "),
        default=Call(("jest",), ()),
        interactive=re.compile(r"-[uo]|--(watch|watchAll|updateSnapshot|onlyChanged|lastCommit|notify)(=.*)?"),
    )

    def invocation(self, place: Place, request: Request) -> Invocation:
        values = {"--outputFile": str(request.outbox / REPORT)}
        if request.is_partial:
            values["--coverageThreshold"] = "{}"
        arguments = [f"--reporters={name}" for name in ("default", self.install_reporter(place, request))]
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

    def can_reside(self, place: Place) -> bool:
        return True

    def order(self, place: Place, request: Request) -> object:
        return {"patterns": list(map(path_expression, request.files or ()))}


def _without(command: Sequence[str], options: Collection[str]) -> list[str]:
    """Drop `--option=value` and `--option value`."""
    pairs = zip(("", *command), command, strict=False)
    return [word for before, word in pairs if before not in options and word.partition("=")[0] not in options]


RUNNER = Jest()
