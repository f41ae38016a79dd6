"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

DatasetName = Annotated[
    str, Argument(metavar="DATASET", description="An imported set's name, or a folder, zip or manifest.")
]
AllViews = Annotated[bool, Option("--all-views", description="Use the side views of London and KDEF too.")]
KeepDuplicates = Annotated[
    bool, Option("--keep-duplicates", description="Keep copies of one picture, as the thesis does.")
]
EditsFile = Annotated[
    Path | None,
    Option(
        metavar="FILE.json",
        exists=True,
        dir_okay=False,
        description="Corrections, as the Anonymize page saves them: who is the participant, who stays visible, and more.",
    ),
]
Cluster = Annotated[
    str | None,
    Option(
        metavar="ADDRESS", description="Your Dask scheduler: tls://HOST:PORT, or tcp:// on this computer."
    ),
]
Yes = Annotated[bool, Option("--yes", "-y", description="Don't ask first.")]


def recognizer_option(description: str) -> Any:
    return Option(metavar="FILE.onnx", exists=True, dir_okay=False, description=description)
