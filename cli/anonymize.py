"""`mien anonymize` and `mien alter`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from cli.options import Cluster
from core.choices import Cover, Method
from core.console import say, with_progress
from core.datasets.folder_layout import FolderLayout
from core.errors import MienError

if TYPE_CHECKING:
    from core.anonymize.task import FileOutcome
    from core.datasets.dataset import Dataset

app = typer.Typer()
Overwrite = Annotated[
    bool,
    Option("--overwrite", help="Also replace files in OUT that Mien did not make from the same input."),
]


@app.command()
def anonymize(
    inputs: Annotated[
        list[Path],
        Argument(metavar="INPUT...", help="Photos, videos and folders of them, or an imported set's name."),
    ],
    out: Annotated[Path, Option("--out", "-o", help="A folder, or a file for one input.")],
    method: Annotated[
        Method, Option(case_sensitive=False, help="All but the default are for comparison.")
    ] = Method.DEFAULT,
    cover: Annotated[
        Cover | None,
        Option(
            case_sensitive=False,
            help="'face' keeps hair, body and background; 'portrait' writes the new faces alone. By default 'face', and for an imported set 'portrait'.",
        ),
    ] = None,
    model: Annotated[
        str | None,
        Option(metavar="RUN", help="A finished run, or a model's folder, in place of the default."),
    ] = None,
    landmarks: Annotated[
        str | None,
        Option(metavar="SET", help="For --method landmarks: a set's name, or indices such as 48-67."),
    ] = None,
    privacy: Annotated[
        float, Option(min=0, max=1, help="0 keeps the whole expression; 1 only pose, parted lips and smile.")
    ] = 0,
    key_file: Annotated[
        Path | None,
        Option(
            exists=True, dir_okay=False, help="A secret that makes the stand-ins repeatable. Or set MIEN_KEY."
        ),
    ] = None,
    linkable: Annotated[
        bool, Option("--linkable", help="Keep one stand-in for each labelled person: pseudonymize.")
    ] = False,
    keep_audio: Annotated[
        bool, Option("--keep-audio", help="Keep a video's sound, which identifies people.")
    ] = False,
    cluster: Cluster = None,
    keep_faceless: Annotated[
        bool, Option("--keep-faceless", help="Also write files in which no face was found.")
    ] = False,
    report: Annotated[
        Path | None, Option(metavar="FILE.json", help="Write what was done to each file and face.")
    ] = None,
    overwrite: Overwrite = False,
    layout: Annotated[
        FolderLayout | None, Option(help="For --linkable: what the names in a folder's paths stand for.")
    ] = None,
    confirmed_labels: Annotated[
        list[str] | None,
        Option(
            "--confirm-label",
            metavar="LABEL",
            help="For an imported set: publish this label, which Mien doesn't know.",
        ),
    ] = None,
    recognizer: Annotated[
        Path | None,
        Option(
            metavar="FILE.onnx",
            exists=True,
            dir_okay=False,
            help="For an imported set: the recogniser of its audit. By default, SFace.",
        ),
    ] = None,
) -> None:
    """Anonymize photos and videos. Exit status: 0 all written, 1 some withheld or failed, 2 wrong call, 3 a set not verified."""
    from core.anonymize.batch import anonymize_files
    from core.anonymize.plan import plan
    from core.anonymize.report import check_report_path
    from core.anonymize.settings import Key, Settings
    from core.anonymizers.methods import make_anonymizer
    from core.shelves import names_a_dataset

    whole_set = len(inputs) == 1 and names_a_dataset(inputs[0])
    if (confirmed_labels or recognizer) and not whole_set:
        raise MienError(
            "--confirm-label and --recognizer are for an imported set. Check a folder with `mien audit`."
        )
    if layout and (whole_set or not linkable):
        raise MienError("--layout is for folders with --linkable.")
    cover = cover or (Cover.PORTRAIT if whole_set else Cover.FACE)
    files = [] if whole_set else plan(inputs, out)
    if report:
        check_report_path(report, out)
    weights = None
    if landmarks is not None:
        from core.analysis.landmark_sets import find_landmark_set

        weights = find_landmark_set(landmarks).weights()
    anonymizer = make_anonymizer(method, model, weights, privacy)
    settings = Settings(anonymizer, cover, Key.load(key_file), keep_faceless, keep_audio)
    if method is not Method.DEFAULT:
        say(
            f"The method '{method}' is for comparison. People can still be recognised in its output.",
            err=True,
        )
    if linkable:
        from core.anonymize.linking import with_people

        files = files and with_people(files, inputs, layout)
        again = " Give --key-file for later visits to get the same ones." * (not settings.key.given)
        say(
            f"Each labelled person keeps one stand-in, so the output is pseudonymized, not anonymous.{again}",
            err=True,
        )

    asked = {
        "method": method,
        "cover": cover,
        "privacy": privacy,
        "linkable": linkable,
        "keep_faceless": keep_faceless,
        "keep_audio": keep_audio,
    }
    if whole_set:
        from core.audit.recognizers import best_recognizer
        from core.audit.verdict import Verdict
        from core.datasets.share import share_dataset
        from core.datasets.store import load_dataset

        dataset = load_dataset(str(inputs[0]))
        labels, judge = confirmed_labels or ask_about_labels(dataset), best_recognizer(recognizer)
        shared = share_dataset(dataset, out, settings, linkable, judge, labels, with_progress, cluster)
        all_written = tell_outcomes(shared.outcomes, report, asked)
        for paragraph in (*shared.audit, shared.notice()):
            say(paragraph)
        raise typer.Exit(1 if not all_written else 0 if shared.verdict is Verdict.PASSED else 3)
    outcomes = anonymize_files(files, settings, with_progress, cluster, overwrite=overwrite)
    raise typer.Exit(0 if tell_outcomes(with_progress(outcomes, len(files), "Files"), report, asked) else 1)


def ask_about_labels(dataset: "Dataset") -> list[str]:
    """The unknown labels that the user confirms. Without a terminal, none."""
    from core.datasets.share import unknown_labels

    if not (labels := unknown_labels(dataset)) or not (sys.stdin and sys.stdin.isatty()):
        return []
    say(f"Mien doesn't know these labels: {', '.join(map(repr, labels))}.", err=True)
    return labels if typer.confirm("Do they name nobody, and may they be published?", err=True) else []


def tell_outcomes(coming: Iterable["FileOutcome"], report: Path | None, asked: dict[str, object]) -> bool:
    """Whether all were written."""
    from core.anonymize.report import all_written, told, write_report

    outcomes = []
    try:
        for outcome in coming:
            outcomes.append(outcome)
    finally:
        for line in told(outcomes) if outcomes else ():
            say(line)
        if report:
            write_report(report, outcomes, **asked)
    return all_written(outcomes)


@app.command()
def alter(
    inputs: Annotated[
        list[Path], Argument(metavar="INPUT...", help="Photos and folders; with --k, one labelled set.")
    ],
    out: Annotated[Path, Option("--out", "-o", help="A folder, or a file for one input.")],
    gender: Annotated[str | None, Option(help="keep, neutralise, female or male.")] = None,
    age: Annotated[str | None, Option(help="keep, neutralise, young, middle or old.")] = None,
    race: Annotated[
        str | None, Option(help="keep, neutralise, or one of FairFace's labels, such as 'East Asian'.")
    ] = None,
    others: Annotated[
        list[str] | None, Option("--set", metavar="MODE=CLASS", help="Any other mode of the model.")
    ] = None,
    identity: Annotated[bool, Option("--identity", help="Replace the identity, irreversibly.")] = False,
    intensity: Annotated[float, Option(min=0, max=3)] = 2.0,
    model: Annotated[
        str | None, Option(metavar="NAME", help="A model from `mien data fit-attributes`.")
    ] = None,
    key_file: Annotated[Path | None, Option(exists=True, dir_okay=False, help="As for anonymize.")] = None,
    k: Annotated[
        int | None, Option("--k", min=2, help="Give at least this many people one new identity residual.")
    ] = None,
    sensitive: Annotated[str | None, Option(help="The attribute that --l and --t protect.")] = None,
    diversity: Annotated[int, Option("--l", min=1, help="Its values in each group, at least.")] = 1,
    closeness: Annotated[
        float, Option("--t", min=0, max=1, help="A group's distance from the whole set, at most.")
    ] = 1,
    overwrite: Overwrite = False,
) -> None:
    """Change how a face's gender, age or race is perceived, or its identity, and keep the rest."""
    from core.anonymize.batch import anonymize_files
    from core.anonymize.plan import plan
    from core.anonymize.settings import Key, Settings
    from core.anonymizers.alter import Alter
    from core.attributes.batch import alter_dataset
    from core.attributes.edits import NOT_ANONYMOUS, parse_edit
    from core.attributes.guarantees import Guarantee, SharedResiduals
    from core.attributes.models import load_attributes
    from core.datasets.store import imported

    if any("=" not in wish for wish in others or []):
        raise MienError("--set takes MODE=CLASS, such as expression=happy.")
    mmda, key = load_attributes(model), Key.load(key_file)
    wishes = {"gender": gender, "age": age, "race": race} | dict(wish.split("=", 1) for wish in others or [])
    edit = parse_edit(mmda, wishes, identity, intensity)
    if k:
        if len(inputs) > 1:
            raise MienError("--k takes one labelled set.")
        dataset = imported(str(inputs[0]), with_progress)
        shared = SharedResiduals(dataset, mmda, edit, Guarantee(k, diversity, closeness), sensitive, key)
        outcomes, count = alter_dataset(dataset, shared, out, key, overwrite), len(dataset.photos)
        say(shared.verify(with_progress))
    else:
        if sensitive or diversity > 1 or closeness < 1:
            raise MienError("--sensitive, --l and --t need --k.")
        if not (edit.targets or identity):
            raise MienError("Nothing to change. Give --gender, --age, --race, --set or --identity.")
        files = plan(inputs, out)
        outcomes, count = (
            anonymize_files(files, Settings(Alter(mmda, edit), key=key), with_progress, overwrite=overwrite),
            len(files),
        )
        if not identity:
            say(NOT_ANONYMOUS, err=True)
    raise typer.Exit(0 if tell_outcomes(with_progress(outcomes, count, "Altering"), None, {}) else 1)
