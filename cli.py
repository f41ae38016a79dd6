"""The `mien` command: parses, calls, prints. Each command imports what it needs, so that help is quick."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from core import VERSION
from core.choices import Cover, Frame, Method, Preset
from core.console import say, say_table, with_progress
from core.errors import MienError, in_one_line

if TYPE_CHECKING:
    from core.anonymize.task import FileOutcome
    from core.jobs.status import Job

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
data = typer.Typer(no_args_is_help=True, help="Import, inspect and delete labelled face sets.")
app.add_typer(data, name="data")
jobs = typer.Typer(no_args_is_help=True, help="List, follow, cancel, resume and delete runs and studies.")
app.add_typer(jobs, name="jobs")

DatasetName = Annotated[
    str, Argument(metavar="DATASET", help="An imported set's name, or a folder, zip or manifest.")
]
AllViews = Annotated[bool, Option("--all-views", help="Use the side views of London and KDEF too.")]
KeepDuplicates = Annotated[
    bool, Option("--keep-duplicates", help="Keep copies of one picture, as the thesis does.")
]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler of yours, to do the work.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Don't ask first.")]


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # files run in parallel; idle BLAS threads spin
    gc.set_threshold(100_000)  # else a sixth of the start goes to searching fresh modules for garbage
    atexit.register(gc.freeze)  # and as much to searching them again at the end
    signal.signal(
        signal.SIGTERM, signal.default_int_handler
    )  # so that scratch files are cleared as on Ctrl-C
    try:
        app(prog_name="mien")
    except (MienError, OSError) as error:
        from core.models import ModelError

        say(f"Error: {in_one_line(error)}", err=True)
        sys.exit(1 if isinstance(error, (ModelError, OSError)) else 2)


@app.callback(invoke_without_command=True)
def mien(version: Annotated[bool, Option("--version", help="Print the version.")] = False) -> None:
    """Replace faces with invented people who wear the same expression."""
    if version:
        say(f"mien {VERSION}")
        raise typer.Exit


@app.command("app")
def dashboard(port: int = 8501) -> None:
    """Start the dashboard, for this computer only."""
    from streamlit import net_util
    from streamlit.runtime.pages_manager import PagesManager
    from streamlit.web import cli

    from core.jobs.queue import ensure_worker

    ensure_worker()
    # Else a deep link to a cold server skips app.py, and a foreign origin makes it look up its public address.
    PagesManager.uses_pages_directory = False
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
    private = [
        "--server.address=127.0.0.1",
        "--browser.gatherUsageStats=false",
    ]  # flags outrank the environment
    cli.main(["run", str(Path(__file__).with_name("app.py")), f"--server.port={port}", *private])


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
) -> None:
    """Anonymize photos and videos. Exit status: 0 all written, 1 some withheld or failed, 2 wrong call."""
    from core.anonymize.batch import anonymize_files
    from core.anonymize.plan import plan
    from core.anonymize.report import check_report_path
    from core.anonymize.settings import Key, Settings
    from core.anonymizers.methods import make_anonymizer
    from core.shelves import names_a_dataset

    whole_set = len(inputs) == 1 and names_a_dataset(inputs[0])
    cover = cover or (Cover.PORTRAIT if whole_set else Cover.FACE)
    files = [] if whole_set else plan(inputs, out)
    if report:
        check_report_path(report, files, key_file, shared=out if whole_set else None)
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

        files = files and with_people(files, inputs)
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
    outcomes = with_progress(anonymize_files(files, settings, with_progress, cluster), len(files), "Files")
    if whole_set:
        from core.datasets.share import share_dataset
        from core.datasets.store import load_dataset

        shared = share_dataset(load_dataset(str(inputs[0])), out, settings, linkable, with_progress, cluster)
        say(shared.audit)
        say(shared.notice())
        outcomes = shared.outcomes
    tell_outcomes(outcomes, report, asked)


def tell_outcomes(coming: Iterable["FileOutcome"], report: Path | None, asked: dict[str, object]) -> None:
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
    raise typer.Exit(0 if all_written(outcomes) else 1)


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
        outcomes, count = alter_dataset(dataset, shared, out, key), len(dataset.photos)
        say(shared.verify(with_progress))
    else:
        if sensitive or diversity > 1 or closeness < 1:
            raise MienError("--sensitive, --l and --t need --k.")
        if not (edit.targets or identity):
            raise MienError("Nothing to change. Give --gender, --age, --race, --set or --identity.")
        files = plan(inputs, out)
        outcomes, count = (
            anonymize_files(files, Settings(Alter(mmda, edit), key=key), with_progress),
            len(files),
        )
        if not identity:
            say(NOT_ANONYMOUS, err=True)
    tell_outcomes(with_progress(outcomes, count, "Altering"), None, {})


@app.command()
def rank(
    dataset: DatasetName,
    frame: Annotated[
        Frame, Option(case_sensitive=False, help="What positions are measured against.")
    ] = Frame.ALIGNED,
    top: Annotated[int, Option(metavar="K", min=1, max=68)] = 12,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    save: Annotated[str | None, Option(metavar="NAME", help="Save the top K as a landmark set.")] = None,
    record: Annotated[
        Path | None, Option(metavar="FILE.json", help="Write the aggregate analysis in all frames.")
    ] = None,
    all_views: AllViews = False,
    keep_duplicates: KeepDuplicates = False,
) -> None:
    """Rank the 68 landmarks by how much emotion they carry for how little identity."""
    import json

    from core.analysis import results
    from core.analysis.landmark_sets import LandmarkSet, save_landmark_set
    from core.datasets.dataset import Options
    from core.datasets.store import find_dataset

    faces = find_dataset(dataset, Options(all_views, keep_duplicates), with_progress)
    ranking = results.Computed(faces, frame).ranking
    say(f"{faces.name}: {faces.summary()}.", err=True)
    rows, best, above = ranking.rows(), ranking.top(top), ranking.above_mean()
    if as_json:
        print(json.dumps({"landmarks": rows, "above_mean": above, "top": best}))
    else:
        say("rank  index  landmark                   emotion  identity  composite")
        for index in best:
            say(
                "{rank:4}  {index:5}  {name:25}  {emotion:7.3f}  {identity:8.3f}  {composite:9.3f}".format_map(
                    rows[index]
                )
            )
        say(f"{len(above)} above the mean: {' '.join(map(str, sorted(above)))}")
    if save is not None:
        save_landmark_set(save, LandmarkSet.ranked(best, ranking, faces.name))
    if record:
        results.record(faces, record)


@data.command("import")
def import_data(
    source: Annotated[Path, Argument(help="A folder, a zip or a manifest.")],
    name: Annotated[str | None, Option(help="By default, the folder's or the zip's.")] = None,
    all_views: AllViews = False,
    keep_duplicates: KeepDuplicates = False,
    min_confidence: Annotated[
        float | None,
        Option(
            min=0,
            max=1,
            help="Drop faces with a smaller share of their landmarks inside the face's box. 0.95 for FDF, else 0.",
        ),
    ] = None,
) -> None:
    """Copy a labelled set into the workspace and find its landmarks."""
    from core.datasets.dataset import Options
    from core.datasets.store import default_name, import_dataset

    options = Options(all_views, keep_duplicates, min_confidence)
    dataset = import_dataset(source, name or default_name(source), options, with_progress)
    say(
        f"Imported {dataset.name} ({dataset.layout} layout): {dataset.summary()}. `mien data show` says more."
    )


@data.command("london")
def london() -> None:
    """Download and import the London set (CC BY 4.0)."""
    from core.datasets.sources import LONDON_CREDIT, download_london

    say(f"Imported London: {download_london(with_progress).summary()}. Credit: {LONDON_CREDIT}.")


@data.command("list")
def list_data() -> None:
    """List the data sets and landmark sets."""
    from core.analysis.landmark_sets import landmark_set_names
    from core.datasets.store import dataset_names, load_dataset

    for name in dataset_names():
        say(f"{name}: {load_dataset(name).summary()}")
    say(f"Landmark sets: {', '.join(landmark_set_names())}")


@data.command("show")
def show_data(dataset: DatasetName) -> None:
    """Print a set's photos by person and emotion, and each dropped photo with the reason."""
    from core.datasets import views
    from core.datasets.dataset import Options
    from core.datasets.store import find_dataset

    faces = find_dataset(dataset, Options(), with_progress)
    say(f"{faces.summary()}.")
    say_table(views.grid(faces), index=True)
    for entry in faces.entries:
        if entry.dropped:
            say(f"Dropped {entry.file}: {entry.dropped}")


@data.command("delete")
def delete_data(
    name: str,
    person: Annotated[str | None, Option(help="Only this person, who withdraws consent.")] = None,
    yes: Yes = False,
) -> None:
    """Delete a set, or one person in it, with everything derived from them."""
    from core.datasets.store import delete_dataset, deletion_notice, withdraw_person

    say(deletion_notice(name, person))
    if not yes:
        typer.confirm("Go on?", abort=True)
    delete_dataset(name) if person is None else withdraw_person(name, person)
    say("Deleted.")


@data.command("fit-attributes")
def fit_attributes(
    dataset: DatasetName,
    modes: Annotated[
        list[str], Argument(metavar="ATTRIBUTE...", help="Attribute labels of the set, such as gender.")
    ],
    name: Annotated[str, Option(help="The name that `mien alter --model` takes.")],
) -> None:
    """Fit an attribute model for `mien alter` on a set of your own."""
    from core.attributes.models import save_attributes
    from core.datasets.store import imported

    for mode, classes in save_attributes(
        name, imported(dataset, with_progress), modes, with_progress
    ).codes_.items():
        say(f"{mode}: {', '.join(classes)}")


@data.command("forget")
def forget(name: str) -> None:
    """Delete a saved landmark set or attribute model."""
    from core.shelves import ATTRIBUTE_MODELS, LANDMARK_SETS

    (ATTRIBUTE_MODELS if ATTRIBUTE_MODELS.has(name) else LANDMARK_SETS).delete(name)


@data.command("clear-cache")
def clear_cache() -> None:
    """Delete the cached landmarks, also those of folders that were read but never imported."""
    from core.datasets.measure import LandmarkCache

    LandmarkCache().forget()
    say("The landmark cache is empty.")


@app.command()
def train(
    dataset: DatasetName,
    name: Annotated[str | None, Option(help="The run's name, which --model takes.")] = None,
    preset: Annotated[Preset, Option(case_sensitive=False)] = Preset.COMPACT,
    start: Annotated[
        str | None, Option("--from", metavar="RUN", help="'default', 'scratch' or a finished run.")
    ] = None,
    landmarks: Annotated[
        str | None, Option(metavar="SET", help="Train to draw from these landmarks.")
    ] = None,
    weighted: Annotated[bool, Option("--weighted", help="Weight them by their composite scores.")] = False,
    images: Annotated[int | None, Option(help="Stop after this many, if it has not converged.")] = None,
    detach: Annotated[bool, Option("--detach", help="Queue it and return at once.")] = False,
) -> None:
    """Pre-train or fine-tune a generator, as a job that outlives this command."""
    from core.datasets.store import imported
    from core.jobs.queue import enqueue
    from core.jobs.runs import create_run

    job = create_run(name, imported(dataset, with_progress), preset, start, landmarks, weighted, images)
    enqueue(job)
    say(f"Queued the run '{job.name}'.")
    if not detach:
        wait_for(job)


@app.command()
def study(
    out: Annotated[
        Path, Option("--out", "-o", metavar="DIR", file_okay=False, help="For the tables and the report.")
    ],
    datasets: Annotated[
        list[str] | None,
        Argument(metavar="[DATASET]...", help="By default, every imported set with emotions."),
    ] = None,
    quick: Annotated[
        bool,
        Option("--quick", help="Strict protocol only, narrow judges, no fine-tuning or retrained attacker."),
    ] = False,
    cluster: Cluster = None,
) -> None:
    """Judge every method and landmark set on emotion, identity, PSNR and LPIPS. Run it again to resume."""
    from core.datasets.store import imported, labelled_datasets
    from core.jobs.queue import enqueue
    from core.study.report import save_report
    from core.study.results import create_study, load_study
    from core.study.tables import method_table

    job = create_study(
        [imported(name, with_progress) for name in datasets or labelled_datasets()], quick, cluster
    )
    out.mkdir(parents=True, exist_ok=True)
    enqueue(job)
    wait_for(job)
    results = load_study(job.name)
    save_report(results, out)
    for dataset in results.datasets:
        say("")
        say(f"{dataset}, strict protocol")
        say_table(method_table(results, dataset))
    say(f"{results.provenance()} The tables and report.html are in {out}.")


def wait_for(job: "Job") -> None:
    from rich.console import Console
    from rich.text import Text

    from core.jobs.queue import follow
    from core.jobs.status import State

    told = False
    try:
        with Console(stderr=True).status("Waiting") as line:
            for status in follow(job):
                line.update(Text(status.summary()))
                if not told and status.state is State.RUNNING and status.seconds_left is not None:
                    told = True
                    say(status.summary())
    except KeyboardInterrupt:
        say(f"'{job.name}' goes on in the background. `mien jobs cancel` stops it.", err=True)
        raise
    say(status.summary())
    if status.state is not State.FINISHED:
        raise typer.Exit(1)


@jobs.command("list")
def list_jobs() -> None:
    """Show every run and study, and restart those that a crash cut short."""
    from core.jobs.queue import ensure_worker
    from core.jobs.status import all_jobs

    ensure_worker()
    for job in all_jobs():
        say(f"{job.name} ({job.shelf.noun}): {job.status().summary()}")


@jobs.command("resume")
def resume_job(name: str) -> None:
    """Go on from what a job last saved, and follow it to its end."""
    from core.jobs.queue import enqueue
    from core.jobs.status import find_job

    enqueue(job := find_job(name))
    wait_for(job)


@jobs.command("cancel")
def cancel_job(name: str) -> None:
    """Stop a job. It can be resumed."""
    from core.jobs.queue import cancel
    from core.jobs.status import find_job

    cancel(find_job(name))


@jobs.command("delete")
def delete_job(name: str, yes: Yes = False) -> None:
    """Stop a job and delete all that it made."""
    from core.jobs.status import find_job

    job = find_job(name)
    if not yes:
        typer.confirm(f"Delete this {job.shelf.noun}?", abort=True)
    job.shelf.delete(name)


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
