"""What is happening during a long run."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from testguard.model.regex import Regex
from testguard.render.words import printable

_HEARTBEAT_SECONDS = 30
_COUNTER = Regex(r" \([\d,]+ of [\d,]+\)$")


@contextmanager
def progress_display(stream: TextIO) -> Iterator[Callable[[str], None]]:
    with _spinner(stream) if stream.isatty() else _lines(stream) as update:
        yield lambda text: update(printable(text).replace("\n", " "))


@contextmanager
def _spinner(stream: TextIO) -> Iterator[Callable[[str], None]]:
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=Console(file=stream), transient=True, refresh_per_second=4) as display:
        task = display.add_task("reading the change")
        yield lambda text: display.update(task, description=text)


@contextmanager
def _lines(stream: TextIO) -> Iterator[Callable[[str], None]]:
    """Print each step, and a sign of life now and then, which CI platforms need.

    A step that counts, as in "(3 of 12)", is printed once. The sign of life says how far it has come.
    """
    started = time.monotonic()
    done = threading.Event()
    printed: set[str] = set()
    held_back = ""

    def write(text: str) -> None:
        stream.write(f"testguard: {text}\n")
        stream.flush()

    def update(text: str) -> None:
        nonlocal held_back
        step, has_counter = _COUNTER.subn("", text)
        if has_counter and step in printed:
            held_back = f"; {text}"
            return
        printed.add(step)
        held_back = ""
        write(text)

    def heartbeat() -> None:
        while not done.wait(_HEARTBEAT_SECONDS):
            write(f"still running after {time.monotonic() - started:.0f} s{held_back}")

    threading.Thread(target=heartbeat, daemon=True).start()
    try:
        yield update
    finally:
        done.set()
