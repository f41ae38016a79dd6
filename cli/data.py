"""`mien data` and `mien rank`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from mien.cli.console import say, say_table, with_progress
from mien.cli.options import AllViews, DatasetName, EditsFile, KeepDuplicates, Yes
from mien.core.base.choices import FolderLayout, ReferenceFrame
from mien.core.base.edits import read_edits

app = typer.Typer()
data = typer.Typer(no_args_is_help=True, description="Import, inspect and delete labelled face sets.")
app.add_typer(data, name="data")
Column = Annotated[
    str | None, Option(metavar="HEADING", description="The manifest's column for it, or 'none'.")
]


@app.command()
def rank(
    dataset: DatasetName,
    frame: Annotated[
        ReferenceFrame, Option(case_sensitive=False, description="What positions are measured against.")
    ] = ReferenceFrame.ALIGNED,
    top: Annotated[int, Option(metavar="K", ge=1, le=68)] = 12,
    as_json: Annotated[bool, Option("--json", description="Print JSON.")] = False,
    save: Annotated[
        str | None, Option(metavar="NAME", description="Save the top K as a landmark set.")
    ] = None,
    record: Annotated[
        Path | None, Option(metavar="FILE.json", description="Write the aggregate analysis in all frames.")
    ] = None,
    all_views: AllViews = False,
    keep_duplicates: KeepDuplicates = False,
) -> None:
    """Rank the 68 landmarks by how much emotion they carry for how little identity."""
    import json

    from mien.core.workflows import research

    table = research.rank(
        dataset,
        frame=frame,
        top=top,
        save=save,
        record=record,
        all_views=all_views,
        keep_duplicates=keep_duplicates,
        progress=with_progress,
    )
    say(table.attrs["description"], err=True)
    ranked = table.sort_values("rank")
    best, above = ranked[:top], ranked["index"][ranked.composite > ranked.composite.mean()].tolist()
    if as_json:
        print(
            json.dumps(
                {"landmarks": table.to_dict("records"), "above_mean": above, "top": best["index"].tolist()}
            )
        )
        return
    say("rank  index  landmark                   emotion  identity  composite")
    for row in best.to_dict("records"):
        say(
            "{rank:4}  {index:5}  {name:25}  {emotion:7.3f}  {identity:8.3f}  {composite:9.3f}".format_map(
                row
            )
        )
    say(f"{len(above)} above the mean: {' '.join(map(str, sorted(above)))}")


@data.command("import")
def import_data(
    source: Annotated[Path, Argument(description="A folder, a zip or a manifest.")],
    name: Annotated[str | None, Option(description="By default, the folder's or the zip's.")] = None,
    all_views: AllViews = False,
    keep_duplicates: KeepDuplicates = False,
    min_confidence: Annotated[
        float | None,
        Option(
            ge=0,
            le=1,
            description="Drop faces with a smaller share of their landmarks inside the face's box. 0.95 for FDF, else 0.",
        ),
    ] = None,
    layout: Annotated[
        FolderLayout | None,
        Option(description="What the last names of a photo's path stand for, where Mien asks."),
    ] = None,
    file_column: Column = None,
    person_column: Column = None,
    emotion_column: Column = None,
    edits: EditsFile = None,
    only_preview: Annotated[
        bool, Option("--preview", description="Say how it is understood, and import nothing.")
    ] = False,
) -> None:
    """Say how a labelled set is understood, copy it into the workspace and find its landmarks."""
    from mien.core.datasets.dataset import Options
    from mien.core.datasets.preview import describe, preview
    from mien.core.datasets.store import default_name, import_dataset

    given = {"file": file_column, "person": person_column, "emotion": emotion_column}
    columns = {role: heading for role, heading in given.items() if heading}
    options = Options(all_views, keep_duplicates, min_confidence, layout, columns)
    listing = preview(source, options)
    for line in describe(listing):
        say(line)
    listing.check_sure()
    if only_preview:
        return
    dataset = import_dataset(source, name or default_name(source), options, with_progress, read_edits(edits))
    say(
        f"Imported {dataset.name} ({dataset.layout} layout): {dataset.summary()}. `mien data show` says more."
    )


@data.command("london")
def london() -> None:
    """Download and import the London set (CC BY 4.0)."""
    from mien.core.datasets.sources import LONDON_CREDIT, download_london

    say(f"Imported London: {download_london(with_progress).summary()}. Credit: {LONDON_CREDIT}.")


@data.command("list")
def list_data() -> None:
    """List the data sets and landmark sets."""
    from mien.core.analysis.landmark_sets import landmark_set_names
    from mien.core.base.shelves import damage_notices
    from mien.core.datasets.store import dataset_names, load_dataset

    for notice in damage_notices():
        say(notice, err=True)
    for name in dataset_names():
        say(f"{name}: {load_dataset(name).summary()}")
    say(f"Landmark sets: {', '.join(landmark_set_names())}")


@data.command("show")
def show_data(dataset: DatasetName) -> None:
    """Print a set's photos by person and emotion, and each dropped photo with the reason."""
    from mien.core.datasets.dataset import Options
    from mien.core.datasets.store import find_dataset
    from mien.core.workflows import dataset_previews

    faces = find_dataset(dataset, Options(), with_progress)
    say(f"{faces.summary()}.")
    say_table(dataset_previews.grid(faces), index=True)
    for entry in faces.entries:
        if entry.dropped:
            say(f"Dropped {entry.file}: {entry.dropped}")


@data.command("delete")
def delete_data(
    name: str,
    person: Annotated[str | None, Option(description="Only this person, who withdraws consent.")] = None,
    yes: Yes = False,
) -> None:
    """Delete a set, or one person in it, with everything derived from them."""
    from mien.core.workflows.deletion import delete_dataset, what_goes, what_stays, withdraw_person

    say(f"This deletes {what_goes(name, person)}. {what_stays(name, person)}")
    if not yes:
        typer.confirm("Go on?", abort=True)
    delete_dataset(name) if person is None else withdraw_person(name, person)
    say("Deleted.")


@data.command("fit-attributes")
def fit_attributes(
    dataset: DatasetName,
    modes: Annotated[
        list[str],
        Argument(metavar="ATTRIBUTE...", description="Attribute labels of the set, such as gender."),
    ],
    name: Annotated[str, Option(description="The name that `mien alter --model` takes.")],
) -> None:
    """Fit an attribute model for `mien alter` on a set of your own."""
    from mien.core.datasets.store import imported
    from mien.core.methods.attribute_models import save_attributes

    for mode, classes in save_attributes(
        name, imported(dataset, with_progress), modes, with_progress
    ).codes_.items():
        say(f"{mode}: {', '.join(classes)}")


@data.command("forget")
def forget(name: str) -> None:
    """Delete a saved landmark set or attribute model."""
    from mien.core.base.shelves import ATTRIBUTE_MODELS, LANDMARK_SETS

    (ATTRIBUTE_MODELS if ATTRIBUTE_MODELS.has(name) else LANDMARK_SETS).delete(name)


@data.command("clear-cache")
def clear_cache() -> None:
    """Delete the cached landmarks, also those of folders that were read but never imported."""
    from mien.core.datasets.measure import LandmarkCache

    LandmarkCache().clear()
    say("The landmark cache is empty.")
