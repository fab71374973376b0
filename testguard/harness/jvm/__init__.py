"""The harness of a Maven or Gradle suite."""

from collections.abc import Iterator

from testguard.harness.base import Change, Harness
from testguard.harness.files import name_of
from testguard.harness.jvm.gradle import changed_builds
from testguard.harness.jvm.layout import GradleLayout, MavenLayout
from testguard.harness.jvm.maven import changed_poms
from testguard.harness.jvm.platform import changed_platform
from testguard.harness.lines import new_exclusions
from testguard.harness.scripts import changed_scripts
from testguard.model.finding import Finding


def _changed_scripts(change: Change) -> Iterator[Finding]:
    return changed_scripts(change, skip=lambda path: name_of(path) == "pom.xml")


class MavenHarness(Harness):
    layout = MavenLayout
    checks = (changed_poms, changed_platform, _changed_scripts, new_exclusions)


class GradleHarness(Harness):
    layout = GradleLayout
    checks = (changed_builds, changed_platform, _changed_scripts, new_exclusions)
