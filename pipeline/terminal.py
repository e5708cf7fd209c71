"""What the user sees: bars on a terminal, plain lines in a log. Results alone go to stdout."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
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


@contextmanager
def progress(title: str, total: int, unit: str = "clips") -> Iterator[Callable[[int], None]]:
    """Show the rate and the time left. Call what this yields with each amount of work done."""
    began = logged = time.monotonic()
    done = 0
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[status]}", markup=False),
        console=_errors,
        disable=not _errors.is_terminal,
        transient=True,
    )
    task = bar.add_task(title, total=total, status=f"0/{total} {unit}")

    def status() -> str:
        rate = done / max(time.monotonic() - began, 1e-6)
        left = timedelta(seconds=round(max(total - done, 0) / rate)) if rate else "?"
        return f"{done}/{total} {unit}, {rate:.1f}/s, {left} left"

    def advance(amount: int) -> None:
        nonlocal done, logged
        done += amount
        if not bar.disable:
            bar.update(task, completed=done, status=status())
        elif time.monotonic() - logged > _LOG_EVERY:
            logged = time.monotonic()
            say(f"{title}: {status()}")

    with bar:
        yield advance
    if (seconds := time.monotonic() - began) > 1:
        say(
            f"{title}: {done} {unit} in {timedelta(seconds=round(seconds))}, {done / seconds:.1f}/s"
        )
