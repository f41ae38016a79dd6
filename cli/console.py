"""Printing to a terminal."""

import sys
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

import typer

from mien.core.base.choices import Verdict

if TYPE_CHECKING:
    from pandas import DataFrame
    from rich.progress import Progress

EXIT_STATUS = {Verdict.PASSED: 0, Verdict.FAILED: 1, Verdict.NOT_VERIFIED: 3}


def say(line: str, err: bool = False) -> None:
    """Print one line. File names can hold escape codes and line breaks, so those are spelled out."""
    typer.echo("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line), err=err)


def warn(line: str) -> None:
    say(line, err=True)


def say_table(table: DataFrame, index: bool = False) -> None:
    for line in table.to_string(index=index, na_rep="-").splitlines() if len(table) else []:
        say(line)


def with_progress[T](items: Iterable[T], total: int, label: str) -> Iterable[T]:
    """Bars can nest, as a clip's frames do within a folder's files."""
    return _tracked(items, total, label) if sys.stderr.isatty() and total > 1 else items


def _tracked[T](items: Iterable[T], total: int, label: str) -> Iterator[T]:
    bars = _bars()
    bar = bars.add_task(label, total=total)
    bars.start()
    try:
        yield from bars.track(items, total, task_id=bar)
    finally:
        bars.remove_task(bar)
        if not bars.tasks:
            bars.stop()


@cache
def _bars() -> Progress:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "left"
    # By default the speed is that of the last 30 s, in which a folder of clips may finish no file.
    return Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=24 * 3600,
    )
