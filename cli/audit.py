"""`mien audit`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from mien.cli.console import EXIT_STATUS, say, say_table, with_progress
from mien.cli.options import recognizer_option

app = typer.Typer()


@app.command()
def audit(
    originals: Path,
    anonymized: Path,
    recognizer: Annotated[
        Path | None, recognizer_option("An ArcFace-style recogniser. By default, SFace.")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.csv", description="Write each face's figures.")
    ] = None,
) -> None:
    """Check any tool's output against the originals. Exit status 0: passed; 1: failed; 3: not verified."""
    from mien.core.workflows import auditing

    result = auditing.audit(
        originals, anonymized, recognizer=recognizer, report=report, progress=with_progress
    )
    if len(faces := result.face_table()) <= 30:
        say_table(faces)
    if len(result.readings):
        say_table(result.agreement_table())
    for line in result.lines():
        say(line)
    if result.attacks:
        say_table(result.attack_table())
        named = (f"{person} ({share:.0f}%)" for person, share in result.worst_people().items())
        say(f"Most often named: {', '.join(named)}")
    say(result.recognizer.notice())
    say(result.summary())
    raise typer.Exit(EXIT_STATUS[result.verdict])
