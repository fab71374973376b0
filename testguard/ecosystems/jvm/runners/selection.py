"""Running part of a suite. Classes are left out, never named, so the build's own includes and excludes still hold."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection

from testguard.adapters.runner import Request
from testguard.adapters.shards import share
from testguard.ecosystems.jvm.runners.sources import Sources

_TEST = re.compile(r"@(?:\w+\.)*(?:\w*Test|TestFactory|TestTemplate)\b|\bvoid\s+test")
_RUNS_OTHER_CLASSES = re.compile(r"@(?:\w+\.)*(?:Suite|SuiteClasses|Factory)\b|Suite(?:\.|::)class|\bTestSuite\b")


def classes_left_out(sources: Sources, request: Request, class_of: Callable[[str], str]) -> list[str]:
    """Return them as `shop/CartTest`. `class_of` finds the class in a test's id."""
    if not request.is_partial:
        return []

    def top_class(test_id: str) -> str:
        return class_of(test_id).partition("$")[0]

    files = {name: path for path in sources.paths for name in sources.outline(path).classes}
    wanted = set(files)
    if request.only is not None:
        named = {top_class(case.id) for case in request.only}
        # A class that the sources do not show may be reported under a display name.
        if named <= wanted:
            wanted = named | _suites(sources)
    elif request.files is not None and set(request.files) <= set(sources.paths):
        wanted = _with_heirs(sources, request.files) | _suites(sources)
    if request.shard is not None and request.only is None:
        seconds: dict[str, float] = defaultdict(float)
        for test_id, duration in request.durations.items():
            seconds[top_class(test_id)] += duration
        sizes = {name: len(_TEST.findall(sources.text(path))) for name, path in files.items()}
        wanted &= share(request.shard, sizes, seconds)
    return sorted(name.replace(".", "/") for name in files.keys() - wanted)


def _suites(sources: Sources) -> set[str]:
    """A wanted class may run only as part of one of these."""
    paths = [path for path in sources.paths if _RUNS_OTHER_CLASSES.search(sources.text(path))]
    return {name for path in paths for name in sources.outline(path).classes}


def _with_heirs(sources: Sources, files: Collection[str]) -> set[str]:
    """The tests of a file also run in each class that inherits them."""
    chosen: set[str] = set()
    added = set(files) & set(sources.paths)
    while added:
        chosen |= added
        declared = {names[-1] for path in added for names in sources.outline(path).types}
        others = ((path, kind) for path in sources.paths for kind in sources.outline(path).types.values())
        added = {path for path, kind in others if not declared.isdisjoint(kind.parents)} - chosen
    return {name for path in chosen for name in sources.outline(path).classes}
