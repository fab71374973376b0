"""Maven, with Surefire and Failsafe."""

import re
from collections.abc import Iterable

from testguard.adapters.runner import Invocation, Place, RawEvidence, Request
from testguard.ecosystems.jvm.poms import reactor, replaces_default_excludes, runs_failsafe
from testguard.ecosystems.jvm.runners.builds import BuildTool
from testguard.ecosystems.jvm.runners.maven.reading import class_of, read_run
from testguard.ecosystems.jvm.runners.selection import classes_left_out
from testguard.ecosystems.jvm.runners.sources import Sources
from testguard.model.cases import Report
from testguard.model.paths import join
from testguard.model.plan import Suite
from testguard.model.source import Tree

_PLUGINS = ("surefire", "failsafe")
_ALWAYS = (
    "--batch-mode",
    "--fail-at-end",
    # Otherwise a failing test stops Failsafe, and every module that depends on its own.
    "-Dmaven.test.failure.ignore=true",
    "-Dsurefire.skipAfterFailureCount=0",
    "-Dfailsafe.skipAfterFailureCount=0",
    "-Dmaven.build.cache.enabled=false",
)
_COMMITTED_CLASS = re.compile(r"(?:^|/)target/.*\.class$")


class Maven(BuildTool):
    name = "maven"
    program = "mvn"
    wrapper_settings = ".mvn/wrapper/maven-wrapper.properties"
    distributions = ".m2/wrapper/dists"
    fetching = r"clean|compile|test-compile|test|dependency:(?:go-offline|resolve.*)"
    stale = ("target/", "*.class", "surefire-reports/", "failsafe-reports/")
    homes = ("JAVA_HOME", "MAVEN_USER_HOME")

    def default_command(self, suite: Suite, tree: Tree) -> tuple[str, ...]:
        return "mvn", "verify" if any(map(runs_failsafe, reactor(tree, suite.directory).values())) else "test"

    def invocation(self, place: Place, request: Request) -> Invocation:
        poms = reactor(place.tree, place.suite.directory)
        arguments = [*_ALWAYS, *([] if place.suite.network else ["--offline"])]
        if any(map(_COMMITTED_CLASS.search, place.tree.paths)):
            arguments.append("-DlastModGranularityMs=-2000000000")  # No class is then newer than its source.
        if request.is_partial:
            arguments += _selection(place, request, poms.values())
        # A folder's name becomes part of a pattern, in which it must stand for itself.
        modules = [re.sub(r"[\\*?\[]", r"\\\g<0>", folder) for folder in poms]
        reports = [f"/{join(folder, '*')}/{kind}-reports/**/TEST-*.xml" for folder in modules for kind in _PLUGINS]
        return Invocation(self.command(place, arguments), (*reports, *place.suite.reports))

    def read(self, raw: RawEvidence) -> Report:
        return read_run(raw)


def _selection(place: Place, request: Request, poms: Iterable[str]) -> list[str]:
    arguments = ["-DfailIfNoTests=false"]
    if request.shard is None:
        arguments.append("-Djacoco.haltOnFailure=false")  # A few tests cannot reach the build's own coverage limits.
    left_out = classes_left_out(Sources(place.tree), request, class_of)
    if left_out:
        # A plain pattern would also match the same name in a longer package.
        patterns = [rf"%regex[{re.escape(name)}(\$.*)?\.class]" for name in left_out]
        # Any exclude switches off Surefire's default one, which is for nested classes.
        patterns += [] if any(map(replaces_default_excludes, poms)) else ["**/*$*"]
        file = request.inbox / "excludes.txt"
        file.write_text("\n".join(patterns) + "\n", encoding="utf-8")
        arguments += [f"-D{plugin}.excludesFile={file}" for plugin in _PLUGINS]
    return arguments


RUNNER = Maven()
