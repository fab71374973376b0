"""Lines for the job's log."""

import sys

from testguard.render.words import printable


def say(text: str) -> None:
    print("testguard:", printable(text).replace("\n", " "), file=sys.stderr, flush=True)
