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
    """Check any tool's output against the originals. Exit status 0: passed; 1: failed; 3: not verified."""
    from core.audit.folders import audit_folders
    from core.audit.recognizers import best_recognizer
    from core.audit.verdict import Verdict
    from core.tables import as_csv

    if report and report.exists():
        raise MienError(f"{report} exists. Name a new file for the report.")
    attacker = best_recognizer(recognizer)
    result = audit_folders(originals, anonymized, attacker, with_progress)
    faces = result.face_table()
    if len(faces) <= 30:
        say_table(faces)
    for line in result.match_lines():
        say(f"Match: {line}")
    for name, why in result.unchecked.items():
        say(f"Not checked: {name}: {why}")
    if result.attacks:
        say_table(result.attack_table())
        say(
            "Most often named: "
            + ", ".join(f"{person} ({share:.0f}%)" for person, share in result.worst_people().items())
        )
    say(attacker.notice())
    say(result.summary())
    if report:
        report.write_bytes(as_csv(faces))
    raise typer.Exit({Verdict.PASSED: 0, Verdict.FAILED: 1, Verdict.NOT_VERIFIED: 3}[result.verdict])
