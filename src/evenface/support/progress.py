"""Messages and progress, always on standard error."""

import sys
import time
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Self, TypeVar

T = TypeVar("T")

QUIET_SECONDS = 2.0
TERMINAL_INTERVAL = 0.2
LOG_INTERVAL = 20.0


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that a file name can't drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def say(message: str) -> None:
    clear_progress()
    print(printable(message), file=sys.stderr, flush=True)


def clear_progress() -> None:
    """Erase a progress line, before printing anything else to the terminal."""
    if sys.stderr.isatty():
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)


class Progress:
    """A count with the time left: redrawn in a terminal, an occasional line in a log, silent for short work."""

    def __init__(self, job: str, total: int | None = None, done: int = 0) -> None:
        self.job, self.total, self.done = job, total, done
        self._done_before = done
        self._started = time.monotonic()
        self._next_line = self._started + QUIET_SECONDS

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        clear_progress()

    def advance(self, count: int = 1, note: str = "") -> None:
        self.done += count
        now = time.monotonic()
        if now < self._next_line:
            return
        terminal = sys.stderr.isatty()
        self._next_line = now + (TERMINAL_INTERVAL if terminal else LOG_INTERVAL)
        line = f"{self.job}: {self.done:,}"
        if self.total:
            pace = (now - self._started) / max(1, self.done - self._done_before)
            line += f" of {self.total:,}, {timedelta(seconds=round(pace * max(0, self.total - self.done)))} left"
        clear_progress()
        print(printable(f"{line}  {note}".rstrip()), end="" if terminal else "\n", file=sys.stderr, flush=True)


def track(items: Iterable[T], job: str, total: int | None = None) -> Iterator[T]:
    with Progress(job, total) as progress:
        for item in items:
            yield item
            progress.advance()
