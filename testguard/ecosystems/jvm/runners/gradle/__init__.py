"""Gradle. An init script selects the classes and reports each test as it ends."""

import json
from importlib import resources

from testguard.adapters.runner import Invocation, Place, RawEvidence, Request
from testguard.ecosystems.jvm.runners.builds import BuildTool
from testguard.ecosystems.jvm.runners.gradle.reading import class_of, read_run
from testguard.ecosystems.jvm.runners.selection import classes_left_out
from testguard.ecosystems.jvm.runners.sources import Sources
from testguard.model.cases import MAX_MESSAGE_CHARACTERS, Report
from testguard.model.paths import join
from testguard.model.plan import Suite
from testguard.model.source import Tree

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


class Gradle(BuildTool):
    name = program = "gradle"
    wrapper_settings = "gradle/wrapper/gradle-wrapper.properties"
    distributions = ".gradle/wrapper/dists"
    fetching = r"(?:.*:)?(?:clean|dependencies|classes|testClasses|test)"
    stale = ("build/", ".gradle/", ".kotlin/", "*.class", "test-results/")
    homes = ("JAVA_HOME", "GRADLE_USER_HOME")

    def default_command(self, suite: Suite, tree: Tree) -> tuple[str, ...]:
        return "gradle", "test"

    def invocation(self, place: Place, request: Request) -> Invocation:
        script = request.inbox / _INIT_SCRIPT
        script.write_bytes(resources.files(__name__).joinpath(_INIT_SCRIPT).read_bytes())
        settings = {
            "events": str(request.events),
            "partial": request.is_partial,
            "leftOut": classes_left_out(Sources(place.tree), request, class_of),
            "longestMessage": MAX_MESSAGE_CHARACTERS,
        }
        (request.inbox / "request.json").write_text(json.dumps(settings))
        arguments = [*_ALWAYS, "--init-script", str(script), *([] if place.suite.network else ["--offline"])]
        command = self.command(place, arguments)
        reports = "/" + join(place.suite.directory, "**/build/test-results/*/TEST-*.xml")
        # What lies deeper in a build folder was written by a test, such as one of a Gradle plugin.
        return Invocation(command, (reports, "!**/build/**/build/test-results/**", *place.suite.reports))

    def read(self, raw: RawEvidence) -> Report:
        return read_run(raw)


RUNNER = Gradle()
