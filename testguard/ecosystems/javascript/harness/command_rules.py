"""What the options of Mocha and Node do to a run. A change to one that is not listed is reported."""

import re

from testguard.ecosystems.javascript.harness.arguments import LAUNCHER
from testguard.ecosystems.javascript.harness.options import CONFIG_CODE, added
from testguard.harness.settings import FREE, Rule, Rules, falls, is_off, removed, rises, stays_on
from testguard.model.regex import Regex
from testguard.source.config_files import listed

_REPORTERS = Regex(r"[a-z][a-z0-9]*|json-stream|mocha-(junit|multi|github-actions|sonarqube)-reporters?")
# nyc and c8 as far as they only measure and print.
_MEASURES = Regex(r"\b(nyc|c8)( (--reporter[= ]|-r )[\w-]+| --(all|clean|100|check-coverage))*")


def _reporters_known(old: object, new: object) -> bool:
    return all(_REPORTERS.fullmatch(str(name)) for name in added(old, new))


def _launched_alike(old: object, new: object) -> bool:
    """Coverage may be added, or measured by the other tool. A demand for it must stay."""
    before, after = (" ".join(map(str, listed(words))).replace("_mocha", "mocha") for words in (old, new))
    demands = re.findall(r"\b(?:nyc|c8)\b|--100|--check-coverage", before.replace("nyc", "c8"))
    is_same_program = _MEASURES.sub("", before).split() == _MEASURES.sub("", after).split()
    return is_same_program and all(demand in after.replace("nyc", "c8").split() for demand in demands)


COMMAND_RULES: Rules = {
    # These bear on output, speed, time limits or the build: not on which tests run, or on what they demand.
    r"\$schema|color|diff|inline-diffs|full-trace|slow|timeout|exit|bail|sort|parallel|jobs|watch(-.*)?|clear-screen"
    r"|reporter-option|posix-exit-codes|global|allow-uncaught|package|fail-hook-affected-tests"
    r"|test-(timeout|concurrency|force-exit|reporter-destination|randomize|random-seed)|experimental-test-coverage"
    r"|(no-)?(warnings|deprecation)|disable-warning|trace-[\w-]+|enable-source-maps|expose[-_]gc|max-old-space-size"
    r"|(experimental-)?(strip|transform)-types|experimental-(vm-modules|test-(module-mocks|snapshots))": FREE,
    re.escape(LAUNCHER): Rule("starts the runner", _launched_alike),
    "retries": Rule("runs a failed test again until it passes", falls),
    "f?grep|invert|test-(name-pattern|skip-pattern|only|shard|rerun-failures)": Rule(
        "selects which tests run", removed
    ),
    "dry-run|pass-on-failing-test-suite": Rule("lets a failing test pass", is_off),
    "forbid-(only|pending)|fail-zero|check-leaks|async-only|throw-deprecation": Rule(
        "makes the run stricter", stays_on
    ),
    "(test-)?reporter": Rule("loads a reporter, which can alter the exit status", _reporters_known),
    "ui": Rule("loads the code that registers the tests", lambda old, new: {str(old), str(new)} == {"None", "bdd"}),
    "test-update-snapshots": Rule("accepts whatever the code produces as the snapshot", is_off),
    "test-coverage-(lines|branches|functions)": Rule("is the least coverage that passes", rises),
    **CONFIG_CODE,
}
