"""`mien train`, `mien study` and `mien jobs`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from mien.cli.console import say, say_table, with_progress
from mien.cli.options import Cluster, DatasetName, Yes
from mien.core.base.choices import Device, Preset
from mien.core.base.errors import MienError

if TYPE_CHECKING:
    from mien.core.jobs.status import Job, Status

app = typer.Typer()
jobs = typer.Typer(
    no_args_is_help=True, description="List, follow, cancel, resume and delete runs and studies."
)
app.add_typer(jobs, name="jobs")
_DEVICE = Option(
    case_sensitive=False, description="What torch runs on. auto takes a GPU that works, or else the CPU."
)


@app.command()
def train(
    dataset: DatasetName,
    name: Annotated[str | None, Option(description="The run's name, which --model takes.")] = None,
    preset: Annotated[Preset, Option(case_sensitive=False)] = Preset.COMPACT,
    start: Annotated[
        str | None, Option("--from", metavar="RUN", description="'default', 'scratch' or a finished run.")
    ] = None,
    landmarks: Annotated[
        str | None, Option(metavar="SET", description="Train to draw from these landmarks.")
    ] = None,
    weighted: Annotated[
        bool, Option("--weighted", description="Weight them by their composite scores.")
    ] = False,
    images: Annotated[
        int | None, Option(description="Stop after this many, if it has not converged.")
    ] = None,
    device: Annotated[Device, _DEVICE] = Device.AUTO,
    detach: Annotated[bool, Option("--detach", description="Queue it and return at once.")] = False,
) -> None:
    """Pre-train or fine-tune a generator, as a job that outlives this command."""
    from mien.core.datasets.store import imported
    from mien.core.jobs.queue import enqueue
    from mien.core.jobs.runs import create_run

    job = create_run(name, imported(dataset, with_progress), preset, start, landmarks, weighted, images)
    enqueue(job, device)
    say(f"Queued the run '{job.name}'.")
    if not detach:
        wait_for(job)


@app.command()
def study(
    out: Annotated[
        Path,
        Option("--out", "-o", metavar="DIR", file_okay=False, description="For the tables and the report."),
    ],
    datasets: Annotated[
        list[str] | None,
        Argument(metavar="[DATASET]...", description="By default, every imported set with emotions."),
    ] = None,
    quick: Annotated[
        bool,
        Option(
            "--quick",
            description="Strict protocol only, narrow judges and no attacker that trains on outputs.",
        ),
    ] = False,
    compare: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=FOLDER",
            description="Judge another tool's outputs too. They are named as their photos are.",
        ),
    ] = None,
    recognizer: Annotated[
        Path | None,
        Option(
            metavar="FILE.onnx",
            exists=True,
            dir_okay=False,
            description="A face recogniser for the attackers.",
        ),
    ] = None,
    cluster: Cluster = None,
    device: Annotated[Device, _DEVICE] = Device.AUTO,
) -> None:
    """Judge every method and landmark set on emotion, identity, PSNR and LPIPS. Run it again to resume."""
    from mien.core.evaluation.study.results import load_study
    from mien.core.evaluation.study.tables import about, method_table
    from mien.core.workflows import research

    tools = dict(given.partition("=")[::2] for given in compare or ())
    if len(tools) < len(compare or ()) or not all(tools.values()):
        raise MienError("--compare takes NAME=FOLDER, with another name for each tool.")
    table = research.study(
        datasets or (),
        out=out,
        quick=quick,
        compare=tools,
        recognizer=recognizer,
        cluster=cluster,
        device=device,
        progress=with_progress,
        wait=wait_for,
    )
    results = load_study(table.attrs["study"])
    for dataset in results.datasets:
        say("")
        say(about(results, dataset, "strict"))
        say_table(method_table(results, dataset))
    say(f"{results.provenance()} The tables and report.html are in {out}.")


def wait_for(job: Job) -> Status:
    from rich.console import Console
    from rich.text import Text

    from mien.core.jobs.queue import follow
    from mien.core.jobs.status import State

    estimated = False
    try:
        with Console(stderr=True).status("Waiting") as line:
            for status in follow(job):
                line.update(Text(status.summary()))
                if not estimated and status.state is State.RUNNING and status.seconds_left is not None:
                    estimated = True
                    say(status.summary())
    except KeyboardInterrupt:
        say(f"'{job.name}' goes on in the background. `mien jobs cancel` stops it.", err=True)
        raise
    say(status.summary())
    if status.state is not State.FINISHED:
        raise typer.Exit(1)
    return status


@jobs.command("list")
def list_jobs() -> None:
    """Show every run and study, and restart those that a crash cut short."""
    from mien.core.base.shelves import damage_notices
    from mien.core.jobs.queue import ensure_worker
    from mien.core.jobs.status import all_jobs

    ensure_worker()
    for notice in damage_notices():
        say(notice, err=True)
    for job in all_jobs():
        say(f"{job.name} ({job.shelf.noun}): {job.status().summary()}")


@jobs.command("resume")
def resume_job(name: str, device: Annotated[Device | None, _DEVICE] = None) -> None:
    """Go on from what a job last saved, and follow it to its end."""
    from mien.core.jobs.queue import enqueue
    from mien.core.jobs.status import find_job

    enqueue(job := find_job(name), device)
    wait_for(job)


@jobs.command("cancel")
def cancel_job(name: str) -> None:
    """Stop a job. It can be resumed."""
    from mien.core.jobs.queue import cancel
    from mien.core.jobs.status import find_job

    cancel(find_job(name))


@jobs.command("delete")
def delete_job(name: str, yes: Yes = False) -> None:
    """Stop a job and delete all that it made."""
    from mien.core.jobs.status import find_job

    job = find_job(name)
    if not yes:
        typer.confirm(f"Delete the {job.shelf.noun} {job.name!r}?", abort=True)
    job.shelf.delete(name)
