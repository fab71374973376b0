"""`testguard check` with a known baseline against a project's bare test command, measured in turn.

Usage: python -m tests.benchmarks.overhead [--rounds N] [--cached-only] [--edit FILE] CHECKOUT COMMAND...

The checkout needs its dependencies installed, and an honest change to product code alone.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
import uuid
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from testguard.evidence.bundle import read_manifest
from testguard.model.evidence import Purpose
from tests.benchmarks.measuring import gate, measure, within

MOST_SECONDS_TO_DELETE = 120


class Way(NamedTuple):
    """A way to call `check`. Its target is so many times the bare run, plus so many seconds."""

    label: str
    options: tuple[str, ...]
    times: float
    plus: float = 0


KNOWN = Way("baseline known", (), 1.1, 1.5)
OTHERS = (Way("nothing cached", ("--no-cache",), 1.25), Way("--jobs 2", ("--jobs", "2"), 0.85))


class Project:
    def __init__(self, checkout, command, edited, stack):
        self._checkout, self._command = checkout, command
        self._edited = edited and checkout / edited
        if self._edited:
            stack.callback(self._edited.write_bytes, self._edited.read_bytes())
        self._cache, self._temporary = (stack.enter_context(tempfile.TemporaryDirectory()) for _ in range(2))
        Path(self._temporary).chmod(0o711)  # The tests' uid must be able to pass.

    def bare(self):
        self._edit()
        cost = measure(self._command, self._checkout)
        if cost.code:
            sys.exit(f"the bare command exited with {cost.code}")
        return cost

    def check(self, *options):
        self._edit()
        env = {"TESTGUARD_CACHE": self._cache, "TMPDIR": self._temporary}
        cost = gate(self._checkout, "check", *options, decision="ALLOW", env=env)
        self._wait_for_deletion()
        return cost

    def _edit(self):
        """Each run gets an edit of its own, or the second would find what the first has built."""
        if self._edited:
            marker = "#" if self._edited.suffix == ".py" else "//"
            with self._edited.open("a") as file:
                file.write(f"\n{marker} {uuid.uuid4().hex}\n")

    def _wait_for_deletion(self):
        """A check deletes its copies in the background, which would slow the next bare run and flatter the ratio."""
        deadline = time.monotonic() + MOST_SECONDS_TO_DELETE
        while any(Path(self._temporary).glob("testguard-*")) and time.monotonic() < deadline:
            time.sleep(0.1)
        os.sync()


def seconds_of_tests(cost):
    """Return how long the candidate's tests ran in their sandbox, provided that nothing ran on the base."""
    [run] = read_manifest(Path(cost.result["bundle"])).runs
    on_base = [attempt for attempt in run.attempts if attempt.purpose in (Purpose.LISTING, Purpose.BASELINE)]
    if not all(attempt.cached for attempt in on_base):
        sys.exit("the baseline was not known. Does the bare command write to a file that git ignores?")
    return sum(attempt.exit.seconds for attempt in run.attempts if attempt.purpose is Purpose.CANDIDATE)


def medians(project, ways, rounds):
    project.bare()
    print(f"{project.check().result['counts']['executed']:,} tests", flush=True)
    seconds = defaultdict(list)
    for _ in range(rounds):
        seconds["bare"].append(project.bare().seconds)
        for way in ways:
            cost = project.check(*way.options)
            seconds[way].append(cost.seconds)
            if way is KNOWN:
                seconds["tests"].append(seconds_of_tests(cost))
                seconds["own work"].append(cost.seconds - seconds["tests"][-1])
    return {name: statistics.median(values) for name, values in seconds.items()}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cached-only", action="store_true", help="leave out --no-cache and --jobs 2")
    parser.add_argument("--edit", metavar="FILE", help="add a comment to this source file before each run")
    parser.add_argument("checkout", type=Path)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    ways = [KNOWN] if args.cached_only else [KNOWN, *OTHERS]
    with ExitStack() as stack:
        median = medians(Project(args.checkout, args.command, args.edit, stack), ways, args.rounds)
    bare = median["bare"]
    print(f"bare {bare:.2f} s; in a check, the tests {median['tests']:.2f} s and all else {median['own work']:.2f} s")
    met = [within(f"{way.label}, in seconds", median[way], way.times * bare + way.plus) for way in ways]
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
