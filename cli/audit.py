"""`mien audit`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from core.console import say, say_table, with_progress
from core.errors import MienError

app = typer.Typer()


@app.command()
def audit(
    originals: Path,
    anonymized: Path,
    recognizer: Annotated[
        Path | None,
        Option(
            metavar="FILE.onnx",
            exists=True,
            dir_okay=False,
            help="An ArcFace-style recogniser. By default, SFace.",
        ),
    ] = None,
    report: Annotated[Path | None, Option(metavar="FILE.csv", help="Write each face's figures.")] = None,
) -> None:
    """Check any tool's output against the originals. Exit status 1: a face still matches."""
    from core.audit.folders import audit_folders
    from core.audit.recognizers import best_recognizer
    from core.tables import as_csv

    if report and report.exists():
        raise MienError(f"{report} exists. Name a new file for the report.")
    attacker = best_recognizer(recognizer)
    result = audit_folders(originals, anonymized, attacker, with_progress)
    faces = result.face_table()
    say_table(faces if len(faces) <= 30 else faces[faces.matches])
    for name, why in result.unchecked.items():
        say(f"Not checked: {name}: {why}")
    if result.attacks:
        say_table(result.attack_table())
        say(
            "Most often named: "
            + ", ".join(f"{person} ({share:.0f}%)" for person, share in result.worst_people().items())
        )
    say(result.summary())
    say(attacker.notice())
    if report:
        report.write_bytes(as_csv(faces))
    raise typer.Exit(int(faces.matches.any()))
