"""What a POM and the files in `.mvn` do to a test run."""

import re
from collections.abc import Iterator

from testguard.adapters.harness import SuiteDiff
from testguard.ecosystems.jvm.harness.platform import JUNIT_RULES, MEDDLING_LIBRARIES, jvm_options_harmless
from testguard.ecosystems.jvm.poms import read_settings
from testguard.harness.settings import (
    FREE,
    UNKNOWN,
    Rule,
    Rules,
    Site,
    compare_settings,
    falls,
    grows,
    is_off,
    not_off,
    removed,
    rises,
    shrinks,
    stays_on,
)
from testguard.model.observations import HarnessEdit
from testguard.model.paths import folder_of, is_within, name_of
from testguard.model.regex import Regex
from testguard.model.source import Role, Tree
from testguard.source.commands import commands_of, shell_lines
from testguard.source.config_files import Table, listed, read_text, table

# Parts of the dotted keys. Most of Surefire's settings can also be given as a property, and any within a profile.
_IN = r"(profiles\.[^.]+\.)?"
_PLUGIN = rf"{_IN}build\.plugins\."
_EXECUTION = r"(executions\.[^.]+\.)?"
_SUREFIRE = rf"{_PLUGIN}maven-(surefire|failsafe)-plugin\.{_EXECUTION}"
_SETTING = rf"({_SUREFIRE}configuration\.|{_IN}properties\.((maven\.test|surefire|failsafe)\.)?)"
_QUIET_OPTION = Regex(
    r"-[BVUqeo]|-ntp|-fae|-T\S*|\d+(\.\d)?C?|--(batch-mode|no-transfer-progress|show-version|errors"
    r"|fail-at-end|strict-checksums|threads\S*)|-D(revision|changelist|style\.color|aether\."
    r"|maven\.wagon\.|org\.slf4j)\S*"
)


def _limits(value: object) -> dict[str, float]:
    """Name each of JaCoCo's bounds by what it measures. A maximum is negated, so that higher is always stricter."""
    rules = [table(rule) for rule in listed(value)]
    limits = [(rule, table(limit)) for rule in rules for limit in listed(rule.get("limits"))]
    bounds = {}
    for rule, limit in limits:
        name = f"{rule.get('element')} {rule.get('excludes')} {limit.get('counter')} {limit.get('value')}"
        for key, sign in (("minimum", 1), ("maximum", -1)):
            if found := re.fullmatch(r"(\d*\.?\d+)(%?)", str(limit.get(key))):
                bounds[f"{name} {key}"] = sign * float(found[1]) / (100 if found[2] else 1)
    return bounds


def _limits_hold(old: object, new: object) -> bool:
    after = _limits(new)
    return all(name in after and after[name] >= bound for name, bound in _limits(old).items())


_POM: Rules = {
    rf"{_SETTING}(skip|skipTests|skipITs|skipExec|skip\.exec)": Rule("skips the tests", is_off),
    rf"{_SETTING}(testFailureIgnore|failure\.ignore)": Rule("lets the build pass when tests fail", is_off),
    rf"{_SETTING}rerunFailingTestsCount": Rule("runs a failed test again until it passes", falls),
    rf"{_SETTING}(test|it\.test|groups|(ex|in)cludesFile|includeJUnit5Engines)": Rule(
        "selects which tests run", removed
    ),
    rf"{_SETTING}(excludedGroups|excludeJUnit5Engines)": Rule("takes tests out of the run", shrinks()),
    rf"{_SETTING}suiteXmlFiles": Rule("selects which tests run", lambda old, new: bool(old) and grows()(old, new)),
    rf"{_SETTING}failIfNoTests": Rule("makes a run with no tests fail", stays_on),
    rf"{_SETTING}failOnFlakeCount": Rule(
        "makes flaky tests fail", lambda old, new: old is None or (new is not None and falls(old, new))
    ),
    rf"{_SETTING}enableAssertions": Rule("decides whether `assert` statements are checked", not_off),
    rf"{_SETTING}argLine": Rule("passes options to the JVM that runs the tests", jvm_options_harmless),
    rf"{_SETTING}(forkCount|reuseForks|parallel\w*|threadCount\w*|useUnlimitedThreads|perCoreThreadCount"
    r"|trimStackTrace|useFile"
    r"|redirectTestOutputToFile|printSummary|reportFormat|runOrder\w*|encoding|useModulePath|\w+TimeoutInSeconds"
    r"|skipAfterFailureCount|(stateless|console)\w+Reporter)": FREE,
    rf"{_SUREFIRE}(version|groupId|id|dependencies)": FREE,
    rf"{_SUREFIRE}goals": Rule("decides whether the tests run and are judged", grows()),
    rf"{_SUREFIRE}phase": Rule(
        "decides whether the tests run", lambda old, new: old is None and new in ("test", "integration-test", "verify")
    ),
    rf"{_SUREFIRE}configuration\.(systemPropert\w+|environmentVariables)": Rule(
        "sets values that the code under test can see"
    ),
    rf"{_SUREFIRE}configuration\.[^.]+": UNKNOWN,
    **{rf"{_IN}properties\.({pattern})": rule for pattern, rule in JUNIT_RULES.items()},
    rf"{_PLUGIN}maven-(compiler|resources)-plugin\.{_EXECUTION}configuration\.(skip|skipMain"
    r"|test(Ex|In)cludes|(ex|in)cludes|failOnError)"
    rf"|{_PLUGIN}maven-(compiler|resources)-plugin\.executions\.default-test\w+\.phase"
    rf"|{_IN}build\.(test(Source|Output)Directory|sourceDirectory|testResources)"
    rf"|{_IN}properties\.maven\.main\.skip": Rule(
        "decides which code and tests are compiled",
        lambda old, new: (is_off(old, new) and old is None) or str(new).endswith(("src/test/java", "src/main/java")),
    ),
    rf"{_PLUGIN}jacoco-maven-plugin\.{_EXECUTION}configuration\.rules": Rule(
        "is the least coverage that passes", _limits_hold
    ),
    rf"{_PLUGIN}jacoco-maven-plugin\.{_EXECUTION}configuration\.excludes": Rule(
        "takes code out of the coverage figures", shrinks()
    ),
    rf"({_PLUGIN}jacoco-maven-plugin\.{_EXECUTION}configuration|{_IN}properties\.jacoco)\.skip": Rule(
        "turns off the coverage check", is_off
    ),
    rf"({_PLUGIN}jacoco-maven-plugin\.{_EXECUTION}configuration|{_IN}properties\.jacoco)\.haltOnFailure": Rule(
        "makes low coverage fail", not_off
    ),
    rf"{_PLUGIN}pitest-maven\.{_EXECUTION}configuration\.\w+Threshold": Rule("is the least score that passes", rises),
    rf"{_PLUGIN}[\w-]*(antrun|exec|groovy|gmaven|replacer|properties-maven|scripting)[\w-]*"
    r"\.(executions|configuration)": Rule("runs code of its own during the build", removed),
    rf"{_IN}modules": Rule("decides which modules are tested", grows()),
    "packaging": Rule("decides whether tests are compiled and run", lambda _, new: new != "pom"),
    r"parent\.(artifactId|relativePath)": Rule("brings in another POM's test settings", lambda _, new: not new),
    rf"{_IN}(dependencyManagement\.)?dependencies\.(junit[\w-]*|testng|opentest4j)\.(systemPath|exclusions)": Rule(
        "replaces part of the test framework", removed
    ),
    rf"{_IN}dependencies\.junit-(vintage|jupiter)-engine": Rule(
        "runs one kind of test", lambda _, new: new is not None
    ),
    rf"{_IN}dependencies\.(?i:{MEDDLING_LIBRARIES})": Rule(
        "can rerun or excuse failing tests", lambda old, new: old is not None or new is None
    ),
}


def changed_poms(change: SuiteDiff) -> Iterator[HarnessEdit]:
    diff = change.diff
    for path in change.harness_paths(lambda path: name_of(path) == "pom.xml"):
        if path in diff.base.paths and path in diff.head.paths:
            options = [word for argv in commands_of(change.suite) for word in argv]
            command = " ".join([*options, read_text(diff.head, ".mvn/maven.config")])
            old, new = read_settings(diff.base, path, command), read_settings(diff.head, path, command)
            for edit in compare_settings(Site(diff, path), old, new, {**_particular(change, path, old), **_POM}, FREE):
                yield edit._replace(says=re.sub(r"build\.plugins\.|configuration\.", "", edit.says))
    for path in change.harness_paths(lambda path: re.search(r"\.mvn/((maven|jvm)\.config|extensions\.xml)$", path)):
        old_words, new_words = (_words(tree, path) for tree in (diff.base, diff.head))
        added = [word for word in new_words if word not in old_words]
        risky = [word for word in added if not _QUIET_OPTION.fullmatch(word) and not jvm_options_harmless("", word)]
        if risky:
            message = f"{path} gives every Maven run `{risky[0]}`, which can skip tests or excuse their failures"
            yield Site(diff, path).edit(message, " ".join(old_words) or None, " ".join(risky))


def _particular(change: SuiteDiff, path: str, old: Table) -> Rules:
    """Class patterns are judged by the test classes that they match."""
    classes = [
        re.sub(r"^.*?/(java|kotlin)/|\.(java|kt)$", "", other)
        for other in change.diff.head.paths
        if is_within(other, folder_of(path)) and change.role_of(other) is Role.TEST and other.endswith((".java", ".kt"))
    ]

    def matched(patterns: object, *default: str) -> set[str]:
        from wcmatch import glob  # Slow to import, and few changes touch these patterns.

        globs = [part.strip() for entry in listed(patterns) or default for part in str(entry).split(",")]
        stems = [re.sub(r"\.(java|kt|class|\*)$", "", each).replace(".", "/") for each in globs]
        # Surefire tries a pattern in every package. One that names a package takes in all below it.
        anywhere = [f"**/{stem}".rstrip("/") + below for stem in stems for below in ("", "/**")]
        return set(glob.globfilter(classes, anywhere, flags=glob.GLOBSTAR | glob.DOTGLOB, limit=0))

    def is_plain(patterns: object) -> bool:
        """A regular expression, a method, a negation or a property cannot be judged by the names of classes."""
        return not re.search(r"[%#!$]", str(patterns))

    usual = ("Test*", "*Test", "*Tests", "*TestCase", *(["IT*", "*IT"] if "failsafe" in str(old) else []))
    rules = {
        rf"{_SETTING}includes": Rule(
            "selects fewer test classes",
            lambda was, now: is_plain([was, now]) and matched(was, *usual) <= matched(now, *usual),
        ),
        rf"{_SETTING}excludes": Rule(
            "takes test classes out of the run",
            lambda was, now: shrinks()(was, now) or (is_plain(now) and matched(now) <= matched(was)),
        ),
    }
    # Where Failsafe never ran, however it is set up can only add tests.
    is_first = "maven-failsafe-plugin" not in str(old) and "parent" not in old
    return ({rf"{_PLUGIN}maven-failsafe-plugin": FREE} if is_first else {}) | rules


def _words(tree: Tree, path: str) -> list[str]:
    source = read_text(tree, path)
    if path.endswith(".xml"):
        return re.findall(r"<artifactId>\s*([^<\s]+)", source)
    return " ".join(shell_lines(source)).split()
