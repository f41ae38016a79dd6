"""`mien anonymize` and `mien alter`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from mien.cli.console import EXIT_STATUS, say, warn, with_progress
from mien.cli.options import Cluster, EditsFile, recognizer_option
from mien.core.base.choices import CoverName, FolderLayout, Method, Verdict
from mien.core.base.errors import MienError

if TYPE_CHECKING:
    from mien.core.pipeline.report import Report

app = typer.Typer()
Overwrite = Annotated[
    bool,
    Option(
        "--overwrite", description="Also replace files in OUT that Mien did not make from the same input."
    ),
]


@app.command()
def anonymize(
    inputs: Annotated[
        list[Path],
        Argument(
            metavar="INPUT...", description="Photos, videos and folders of them, or an imported set's name."
        ),
    ],
    out: Annotated[Path, Option("--out", "-o", description="A folder, or a file for one input.")],
    method: Annotated[
        Method, Option(case_sensitive=False, description="All but the default are for comparison.")
    ] = Method.DEFAULT,
    cover: Annotated[
        CoverName | None,
        Option(
            case_sensitive=False,
            description="'face' keeps hair, body and background; 'portrait' writes the new faces alone; 'scene' draws each person on a plain ground, and keeps no pixel. By default 'face', and for an imported set 'portrait'.",
        ),
    ] = None,
    model: Annotated[
        str | None,
        Option(metavar="RUN", description="A finished run, or a model's folder, in place of the default."),
    ] = None,
    landmarks: Annotated[
        str | None,
        Option(metavar="SET", description="For --method landmarks: a set's name, or indices such as 48-67."),
    ] = None,
    privacy: Annotated[
        float,
        Option(ge=0, le=1, description="0 keeps the whole expression; 1 only pose, parted lips and smile."),
    ] = 0,
    key_file: Annotated[
        Path | None,
        Option(
            exists=True,
            dir_okay=False,
            description="A secret that makes the stand-ins repeatable. Or set MIEN_KEY.",
        ),
    ] = None,
    linkable: Annotated[
        bool, Option("--linkable", description="Keep one stand-in for each labelled person: pseudonymize.")
    ] = False,
    keep_audio: Annotated[
        bool, Option("--keep-audio", description="Keep a video's sound, which identifies people.")
    ] = False,
    cluster: Cluster = None,
    keep_faceless: Annotated[
        bool, Option("--keep-faceless", description="Also write files in which no face was found.")
    ] = False,
    edits: EditsFile = None,
    measures: Annotated[
        bool,
        Option("--measures", description="Write a CSV of pose, gaze and blendshapes beside each output."),
    ] = False,
    report: Annotated[
        Path | None, Option(metavar="FILE.json", description="Write what was done to each file and face.")
    ] = None,
    overwrite: Overwrite = False,
    layout: Annotated[
        FolderLayout | None,
        Option(description="For --linkable: what the names in a folder's paths stand for."),
    ] = None,
    confirmed_labels: Annotated[
        list[str] | None,
        Option(
            "--confirm-label",
            metavar="LABEL",
            description="For an imported set: publish this label, which Mien doesn't know.",
        ),
    ] = None,
    keep_labels: Annotated[
        list[str] | None,
        Option(
            "--keep-label",
            metavar="NAME",
            description="For an imported set: keep this column of its labels, unless it singles people out.",
        ),
    ] = None,
    recognizer: Annotated[
        Path | None, recognizer_option("For an imported set: the recogniser of its audit. By default, SFace.")
    ] = None,
) -> None:
    """Anonymize photos and videos. Exit status: 0 all written, 1 some withheld or failed, 2 wrong call, 3 a set not verified."""
    from mien.core.base.keys import Key
    from mien.core.workflows.anonymizing import anonymize_files

    result = anonymize_files(
        inputs,
        out,
        cover=cover,
        key=Key.load(key_file),
        method=method,
        model=model,
        landmarks=landmarks,
        privacy=privacy,
        linkable=linkable,
        keep_audio=keep_audio,
        keep_faceless=keep_faceless,
        edits=edits,
        measures=measures,
        overwrite=overwrite,
        report=report,
        layout=layout,
        confirmed_labels=confirmed_labels or ask_about_labels,
        keep_labels=keep_labels or (),
        recognizer=recognizer,
        cluster=cluster,
        progress=with_progress,
        notify=warn,
    )
    finish(result)


def ask_about_labels(labels: list[str]) -> bool:
    if not (sys.stdin and sys.stdin.isatty()):
        return False
    warn(f"Mien doesn't know these labels: {', '.join(map(repr, labels))}.")
    return typer.confirm("Do they name nobody, and may they be published?", err=True)


def finish(report: Report) -> None:
    for line in report.lines():
        say(line)
    raise typer.Exit(EXIT_STATUS[report.verdict or Verdict.PASSED] if report.complete else 1)


@app.command()
def alter(
    inputs: Annotated[
        list[Path],
        Argument(metavar="INPUT...", description="Photos and folders; with --k, one labelled set."),
    ],
    out: Annotated[Path, Option("--out", "-o", description="A folder, or a file for one input.")],
    gender: Annotated[str | None, Option(description="keep, neutralise, female or male.")] = None,
    age: Annotated[str | None, Option(description="keep, neutralise, young, middle or old.")] = None,
    race: Annotated[
        str | None, Option(description="keep, neutralise, or one of FairFace's labels, such as 'East Asian'.")
    ] = None,
    others: Annotated[
        list[str] | None, Option("--set", metavar="MODE=CLASS", description="Any other mode of the model.")
    ] = None,
    identity: Annotated[
        bool, Option("--identity", description="Replace the identity, irreversibly.")
    ] = False,
    intensity: Annotated[float, Option(ge=0, le=3)] = 2.0,
    model: Annotated[
        str | None, Option(metavar="NAME", description="A model from `mien data fit-attributes`.")
    ] = None,
    key_file: Annotated[
        Path | None, Option(exists=True, dir_okay=False, description="As for anonymize.")
    ] = None,
    k: Annotated[
        int | None,
        Option("--k", ge=2, description="Give at least this many people one new identity residual."),
    ] = None,
    sensitive: Annotated[str | None, Option(description="The attribute that --l and --t protect.")] = None,
    diversity: Annotated[int, Option("--l", ge=1, description="Its values in each group, at least.")] = 1,
    closeness: Annotated[
        float, Option("--t", ge=0, le=1, description="A group's distance from the whole set, at most.")
    ] = 1,
    overwrite: Overwrite = False,
) -> None:
    """Change how a face's gender, age or race is perceived, or its identity, and keep the rest."""
    from mien.core.base.keys import Key
    from mien.core.datasets.store import imported
    from mien.core.methods.attribute_edits import parse_edit
    from mien.core.methods.attribute_models import load_attributes
    from mien.core.methods.guarantees import Guarantee, SharedResiduals
    from mien.core.workflows.altering import alter_dataset, alter_files

    if any("=" not in wish for wish in others or []):
        raise MienError("--set takes MODE=CLASS, such as expression=happy.")
    if not k and (sensitive or diversity > 1 or closeness < 1):
        raise MienError("--sensitive, --l and --t need --k.")
    if k and len(inputs) > 1:
        raise MienError("--k takes one labelled set.")
    mmda, key = load_attributes(model), Key.load(key_file)
    wishes = {"gender": gender, "age": age, "race": race} | dict(wish.split("=", 1) for wish in others or [])
    edit = parse_edit(mmda, wishes, identity, intensity)
    if k:
        dataset = imported(str(inputs[0]), with_progress)
        shared = SharedResiduals(dataset, mmda, edit, Guarantee(k, diversity, closeness), sensitive, key)
        finish(alter_dataset(dataset, shared, out, key, overwrite, with_progress, warn))
    else:
        finish(alter_files(inputs, out, mmda, edit, key, overwrite, with_progress, warn))
