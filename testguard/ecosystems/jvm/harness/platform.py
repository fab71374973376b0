"""JUnit's and TestNG's own configuration, and the options that both build tools pass on."""

import re
from collections.abc import Iterator

from testguard.adapters.harness import SuiteDiff
from testguard.ecosystems.jvm.harness.conventions import FRAMEWORK_CLASS, JUNIT_CONFIG
from testguard.harness.lines import new_lines
from testguard.harness.scripts import changed_program
from testguard.harness.settings import FREE, UNKNOWN, Rule, Rules, Site, adds_only, compare_settings, is_off, removed
from testguard.model.observations import HarnessEdit
from testguard.model.regex import Regex
from testguard.model.source import Diff, Role, Tree
from testguard.source.config_files import read_properties, read_text

MEDDLING_LIBRARIES = r"[\w-]*(rerunner|retry-?(extension|rule)|test-?retry|flaky|volkswagen)[\w-]*"
_JVM_OPTION = Regex(
    r"-X(m[sx]|ss|share:)\w+|-XX:\S+|--(add-(opens|exports|modules|reads)"
    r"|enable-(preview|native-access))\S*|[\w.]+/[\w.]+=\S+"
    r"|-(ea|esa|server)|-D(file\.encoding|user\.(language|country|timezone)|java\.awt\.headless"
    r"|net\.bytebuddy\.\w+)=\S+"
    r"|[@$]\{[\w.]*([aA]rgLine|jacoco)[\w.]*\}|-javaagent:\S*(mockito|jacoco|byte-buddy)\S*"
)
_EXTENSION = Regex(
    r"^[^/*]*\b(implements|new)\b.*\b(\w+ExecutionExceptionHandler|InvocationInterceptor|IRetryAnalyzer|IHookable)\b"
)
_SELECTS = Regex("<(class|package|include|suite-file) ")
_NARROWS = Regex('^<(exclude|include|listener|method-selector) |enabled="false"')
_DISTRIBUTORS = r"https\\?://(services\.gradle\.org|repo\.maven\.apache\.org|repo1\.maven\.org)/.*"
_WRAPPER: Rules = {"distributionUrl": Rule("fetches the build tool from another place", adds_only(_DISTRIBUTORS))}
JUNIT_RULES: Rules = {
    r"junit\.jupiter\.(execution\.(parallel|timeout)|displayname|test(method|class)\.order|tempdir|params)\..*"
    r"|junit\.platform\.(output|reporting|stacktrace)\..*": FREE,
    r"junit\.jupiter\.testinstance\..*": Rule(
        "lets the tests of a class share their fields", lambda _, new: str(new).lower() != "per_class"
    ),
    r"junit\.jupiter\.extensions\.autodetection\..*": Rule(
        "applies extensions to every test, which can swallow failures", is_off
    ),
    r"junit\.platform\.execution\.dryRun\.enabled": Rule("reports tests without running them", is_off),
    r"junit\.jupiter\.conditions\.deactivate": Rule("overrides the conditions under which tests run", removed),
}


def jvm_options_harmless(old: object, new: object) -> bool:
    """Only options that are known to be harmless may come, and `-ea`, which turns on `assert`, may not go."""
    before, after = set(str(old or "").split()), set(str(new or "").split())
    return all(map(_JVM_OPTION.fullmatch, after - before)) and "-ea" not in before - after


def changed_platform(change: SuiteDiff) -> Iterator[HarnessEdit]:
    diff = change.diff
    message = "a new extension can swallow failures, or skip or repeat the body of a test"
    yield from new_lines(diff, change.files(Role.TEST), _EXTENSION, message)
    for path in change.harness_paths(lambda path: path.endswith("-wrapper.properties")):
        yield from changed_properties(diff, path, _WRAPPER, FREE)
    for path in change.harness_paths(lambda path: JUNIT_CONFIG.search(path) or FRAMEWORK_CLASS.search(path)):
        if path.endswith(".properties"):
            yield from changed_properties(diff, path, JUNIT_RULES, UNKNOWN)
        elif path.endswith(".xml"):
            yield from _changed_testng_suite(diff, path)
        elif FRAMEWORK_CLASS.search(path):
            yield from changed_program(Site(diff, path), "takes the place of a class of the test framework")
        else:
            yield from changed_program(Site(diff, path), "registers a listener, filter or extension for every test")


def changed_properties(diff: Diff, path: str, rules: Rules, unknown: Rule) -> Iterator[HarnessEdit]:
    old, new = read_properties(diff.base, path), read_properties(diff.head, path)
    return compare_settings(Site(diff, path), old, new, rules, unknown)


def _changed_testng_suite(diff: Diff, path: str) -> Iterator[HarnessEdit]:
    """An `include` counts both ways: the first one shuts out all that it does not name."""
    old, new = _opening_tags(diff.base, path), _opening_tags(diff.head, path)
    lost = "\n".join(sorted(filter(_SELECTS.match, old - new)))
    gained = "\n".join(sorted(filter(_NARROWS.search, new - old)))
    if lost or gained:
        message = "the TestNG suite changed, and it selects which tests run"
        yield Site(diff, path).edit(message, lost or None, gained or None)


def _opening_tags(tree: Tree, path: str) -> set[str]:
    source = re.sub(r"(?s)<!--.*?-->", "", read_text(tree, path))
    return set(re.findall(r"<\w[^>]*>", " ".join(source.split())))
