"""What the user sees: bars on a terminal, plain lines in a log. Results alone go to stdout."""

import json
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import timedelta

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Table

_LOG_EVERY = 15.0  # seconds

# Markup is off because ids, paths and transcripts are the user's text.
_errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str) -> None:
    """Tell the user something that is not the command's result."""
    _errors.print(message)


def print_json(value: object) -> None:
    """Print a command's result for a program."""
    print(json.dumps(value, indent=2, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """Print a command's result for a person."""
    table = Table(*header, title=title or None, box=box.SIMPLE_HEAD, title_justify="left")
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*map(str, row))
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200
    console.print(table)


class _Meter:
    def __init__(self, total: int, unit: str) -> None:
        self.total, self.unit, self.done = total, unit, 0
        self.began = self.moved = time.monotonic()

    def advance(self, amount: int) -> None:
        self.done, self.moved = self.done + amount, time.monotonic()

    def __str__(self) -> str:
        count = f"{self.done}/{self.total} {self.unit}"
        if not self.done:
            return count
        rate = self.done / max(self.moved - self.began, 1e-6)
        left = timedelta(seconds=round(max(self.total - self.done, 0) / rate))
        return f"{count}, {rate:.1f}/s, {left} left"


@contextmanager
def progress(title: str, total: int, unit: str = "clips") -> Iterator[Callable[[int], None]]:
    """Show the rate and the time left. Call what this yields with each amount of work done."""
    meter, ended = _Meter(total, unit), threading.Event()
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[meter]}", markup=False),
        console=_errors,
        transient=True,
    )
    task = bar.add_task(title, total=total, meter=meter)

    def advance(amount: int) -> None:
        meter.advance(amount)
        bar.update(task, completed=meter.done)

    def log() -> None:
        while not ended.wait(_LOG_EVERY):
            say(f"{title}: {meter}")

    with ExitStack() as stack:
        if _errors.is_terminal:
            stack.enter_context(bar)
        else:
            stack.callback(ended.set)
            threading.Thread(target=log, daemon=True).start()
        yield advance
    if meter.done and (seconds := time.monotonic() - meter.began) > 1:
        took = timedelta(seconds=round(seconds))
        say(f"{title}: {meter.done} {unit} in {took}, {meter.done / seconds:.1f}/s")
