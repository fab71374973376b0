"""The harness of a Vitest, Jest or Playwright suite."""

from testguard.harness.base import Harness
from testguard.harness.javascript.layout import JavaScriptLayout


class JavaScriptHarness(Harness):
    layout = JavaScriptLayout
