"""The harness of a Maven or Gradle suite."""

from testguard.harness.base import Harness
from testguard.harness.jvm.layout import GradleLayout, MavenLayout


class MavenHarness(Harness):
    layout = MavenLayout


class GradleHarness(Harness):
    layout = GradleLayout
