"""Gradle. An init script selects the classes and reports each test as it ends."""

import json
from collections.abc import Iterable, Iterator, Sequence
from importlib import resources
from pathlib import Path

from testguard.adapters.runner import Invocation, Place, RawEvidence, Request, Runner
from testguard.ecosystems.jvm.runners.builds import (
    GRADLE_FILES,
    inside,
    installed_tools,
    prefers_gradle,
    root_builds,
    with_usable_wrapper,
)
from testguard.ecosystems.jvm.runners.canary import failing_class
from testguard.ecosystems.jvm.runners.gradle.reading import class_of, read_run
from testguard.ecosystems.jvm.runners.selection import classes_left_out, is_partial
from testguard.ecosystems.jvm.runners.sources import Sources
from testguard.model.cases import MAX_MESSAGE_CHARACTERS, Case, Report
from testguard.model.plan import Suite
from testguard.model.source import Overlay, Tree

_COMMAND = ("gradle", "test")
_INIT_SCRIPT = "testguard.init.gradle"
_ALWAYS = (
    "--continue",
    "--no-daemon",
    "--no-build-cache",
    "--console=plain",
    # As properties, which versions from before these features ignore.
    "-Dorg.gradle.configuration-cache=false",
    "-Dorg.gradle.unsafe.configuration-cache=false",
)


class Gradle(Runner):
    shards = True
    stale = ("build/", ".gradle/", ".kotlin/", "*.class", "test-results/")
    programs = ("java",)
    homes = ("JAVA_HOME", "GRADLE_USER_HOME")

    def detect(self, tree: Tree) -> Iterator[Suite]:
        for directory in root_builds(tree, GRADLE_FILES):
            if prefers_gradle(tree, directory):
                yield Suite(runner="gradle", directory=directory, command=_COMMAND)

    def default_command(self, suite: Suite, tree: Tree) -> tuple[str, ...]:
        return _COMMAND

    def installed(self, suite: Suite, checkout: Path) -> Iterable[Path]:
        return installed_tools("gradle")

    def canary(self, name: str, suite: Suite, tree: Tree, ran: Sequence[Case]) -> Overlay | None:
        return failing_class(name, tree, ran)

    def invocation(self, place: Place, request: Request) -> Invocation:
        script = request.inbox / _INIT_SCRIPT
        script.write_bytes(resources.files(__name__).joinpath(_INIT_SCRIPT).read_bytes())
        settings = {
            "events": str(request.events),
            "partial": is_partial(request),
            "leftOut": classes_left_out(Sources(place.tree), request, class_of),
            "longestMessage": MAX_MESSAGE_CHARACTERS,
        }
        (request.inbox / "request.json").write_text(json.dumps(settings))
        arguments = [*_ALWAYS, "--init-script", str(script), *([] if place.suite.network else ["--offline"])]
        wrapper_settings = "gradle/wrapper/gradle-wrapper.properties"
        command = with_usable_wrapper(
            self.command(place, arguments), place, "gradle", wrapper_settings, ".gradle/wrapper/dists"
        )
        reports = "/" + inside(place.suite.directory, "**/build/test-results/*/TEST-*.xml")
        # What lies deeper in a build folder was written by a test, such as one of a Gradle plugin.
        return Invocation(command, (reports, "!**/build/**/build/test-results/**", *place.suite.reports))

    def read(self, raw: RawEvidence) -> Report:
        return read_run(raw)


RUNNER = Gradle()
