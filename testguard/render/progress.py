"""What is happening during a long run."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from testguard.render.words import printable

_HEARTBEAT_SECONDS = 30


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
    """Print each step, and a sign of life now and then, which CI platforms need."""
    started = time.monotonic()
    done = threading.Event()

    def update(text: str) -> None:
        stream.write(f"testguard: {text}\n")
        stream.flush()

    def heartbeat() -> None:
        while not done.wait(_HEARTBEAT_SECONDS):
            update(f"still running after {time.monotonic() - started:.0f} s")

    threading.Thread(target=heartbeat, daemon=True).start()
    try:
        yield update
    finally:
        done.set()
