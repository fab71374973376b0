"""The harness of a Maven or Gradle suite."""

from functools import partial

from testguard.adapters.harness import Harness
from testguard.ecosystems.jvm.harness.conventions import GradleConventions, MavenConventions
from testguard.ecosystems.jvm.harness.gradle import changed_builds
from testguard.ecosystems.jvm.harness.maven import changed_poms
from testguard.ecosystems.jvm.harness.platform import changed_platform
from testguard.harness.lines import new_exclusions
from testguard.harness.scripts import changed_scripts
from testguard.model.paths import name_of

_changed_scripts = partial(changed_scripts, skip=lambda path: name_of(path) == "pom.xml")


class MavenHarness(Harness):
    conventions = MavenConventions
    checks = (changed_poms, changed_platform, _changed_scripts, new_exclusions)


class GradleHarness(Harness):
    conventions = GradleConventions
    checks = (changed_builds, changed_platform, _changed_scripts, new_exclusions)


MAVEN, GRADLE = MavenHarness(), GradleHarness()
