"""The `mien` command: parses, calls, prints. Each command imports what it needs, so that help is quick."""

import atexit
import gc
import io
import os
import signal
import sys
from typing import Annotated

import typer
from typer import Option

from mien import __version__
from mien.cli import anonymize, audit, dashboard, data, jobs
from mien.cli.console import say
from mien.core.base.errors import FileError, MienError, in_one_line

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for group in (dashboard, anonymize, audit, data, jobs):
    app.add_typer(group.app)


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # files run in parallel; idle BLAS threads spin
    gc.set_threshold(100_000)  # else a sixth of the start goes to searching fresh modules for garbage
    atexit.register(gc.freeze)  # and as much to searching them again at the end
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clears scratch files, as Ctrl-C does
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows a redirected one lacks most letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="mien")
    except (MienError, OSError) as error:
        from mien.core.base.models import ModelError

        say(f"Error: {in_one_line(error)}", err=True)
        sys.exit(1 if isinstance(error, (ModelError, FileError, OSError)) else 2)


@app.callback(invoke_without_command=True)
def mien(version: Annotated[bool, Option("--version", description="Print the version.")] = False) -> None:
    """Replace faces with invented people who wear the same expression."""
    if version:
        say(f"mien {__version__}")
        raise typer.Exit
