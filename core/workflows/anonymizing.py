"""Anonymizing an image, files and folders, or an imported set."""

import os
import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mien.core.base.arrays import Rgb
from mien.core.base.choices import CoverName, FolderLayout, Method, chosen
from mien.core.base.edits import FileEdits, edits_by_digest, read_edits
from mien.core.base.errors import MienError, own_errors
from mien.core.base.files import AnyPath, digest_of
from mien.core.base.keys import Key
from mien.core.base.pools import Progress, parallel_map, quietly
from mien.core.base.shelves import names_a_dataset
from mien.core.faces.landmarks import find_faces
from mien.core.methods.by_name import make_anonymizer
from mien.core.pipeline.batch import run_batch
from mien.core.pipeline.covers import COVERS
from mien.core.pipeline.outcomes import FileOutcome
from mien.core.pipeline.photo import AnonymizedImage, anonymize_image, why_withheld
from mien.core.pipeline.plan import PlannedFile, plan
from mien.core.pipeline.report import Report, check_report_path
from mien.core.pipeline.settings import Settings

if TYPE_CHECKING:
    from mien.core.datasets.dataset import Dataset

Notify = Callable[[str], None]
UNFINISHED = "The run stopped before its end, so the other files are not done."


def make_settings(
    cover: str = CoverName.FACE,
    key: Key | str | bytes | None = None,
    method: str = Method.DEFAULT,
    model: AnyPath | None = None,
    landmarks: str | None = None,
    privacy: float = 0,
    keep_faceless: bool = False,
    keep_audio: bool = False,
    measures: bool = False,
) -> Settings:
    weights = None
    if landmarks is not None:
        from mien.core.analysis.landmark_sets import find_landmark_set

        weights = find_landmark_set(landmarks).weights()
    anonymizer = make_anonymizer(
        chosen(Method, method), os.fspath(model) if model else None, weights, privacy
    )
    return Settings(
        anonymizer,
        COVERS[chosen(CoverName, cover)],
        Key.of(key),
        keep_faceless,
        keep_audio,
        measures=measures,
    )


@own_errors()
def anonymize(
    image: Rgb,
    cover: str = "face",
    key: Key | str | bytes | None = None,
    *,
    method: str = "default",
    model: AnyPath | None = None,
    landmarks: str | None = None,
    privacy: float = 0,
    keep_faceless: bool = False,
) -> AnonymizedImage:
    """Replace the faces in an RGB array of uint8, which is left as it is.

    The result has `.image` (None for portraits), `.portraits`, and `.faces` with what was done to each.
    The same `key` gives the same stand-ins; by default it is MIEN_KEY, or random. The other arguments are
    the options of `mien anonymize`. Where the command would withhold the picture, this raises MienError.
    """
    if isinstance(image, str | Path):
        raise MienError("`anonymize` takes an array of pixels. For a path, use `anonymize_files`.")
    image = np.ascontiguousarray(image)
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise MienError(
            f"The image must be uint8 of shape (height, width, 3), not {image.dtype} of {image.shape}."
        )
    settings = make_settings(cover, key, method, model, landmarks, privacy)
    result = anonymize_image(image, find_faces(image), settings)
    if why := why_withheld([result], keep_faceless):
        raise MienError(f"The image is withheld: {why}.")
    return result


@own_errors()
def anonymize_files(
    inputs: AnyPath | Sequence[AnyPath] | Dataset,
    out: AnyPath,
    *,
    cover: str | None = None,
    key: Key | str | bytes | None = None,
    method: str = "default",
    model: AnyPath | None = None,
    landmarks: str | None = None,
    privacy: float = 0,
    linkable: bool = False,
    keep_audio: bool = False,
    keep_faceless: bool = False,
    edits: AnyPath | None = None,
    measures: bool = False,
    overwrite: bool = False,
    report: AnyPath | None = None,
    layout: str | None = None,
    confirmed_labels: Collection[str] | Callable[[list[str]], bool] = (),
    keep_labels: Collection[str] = (),
    recognizer: AnyPath | None = None,
    cluster: str | None = None,
    progress: Progress = quietly,
    notify: Notify = warnings.warn,
) -> Report:
    """Anonymize photos, videos and folders, or share an imported set, as `mien anonymize` does.

    A file that is withheld or fails raises nothing: see the report's `.complete` and `.files`.
    `confirmed_labels` are the unknown labels that a shared set may publish, or a function that is asked about them.
    `edits` is a file of corrections, as the Anonymize page saves it.
    `keep_labels` are the further columns that its manifest keeps.
    """
    paths, dataset = _sources(inputs)
    if not dataset and (keep_labels or recognizer or (confirmed_labels and not callable(confirmed_labels))):
        raise MienError(
            "--keep-label, --confirm-label and --recognizer are for an imported set. "
            "Check a folder with `mien audit`."
        )
    if layout and (dataset or not linkable):
        raise MienError("--layout is for folders with --linkable.")
    files = [] if dataset else plan(paths, Path(out))
    if corrected := read_edits(edits):
        if dataset:
            dataset = dataset.with_edits(corrected)
        else:
            files = _with_edits(files, corrected)
    if report:
        check_report_path(Path(report), Path(out))
    cover = cover or (CoverName.PORTRAIT if dataset else CoverName.FACE)
    settings = make_settings(
        cover, key, method, model, landmarks, privacy, keep_faceless, keep_audio, measures
    )
    if measures and privacy:
        notify("The measures files hold the whole expression, whatever --privacy takes from the pictures.")
    if chosen(Method, method) is not Method.DEFAULT:
        notify(f"The method '{method}' is for comparison. People can still be recognised in its output.")
    if linkable:
        from mien.core.pipeline.linking import with_people

        files = files and with_people(files, paths, chosen(FolderLayout, layout) if layout else None)
        again = " Give --key-file for later visits to get the same ones." * (not settings.key.given)
        notify(
            f"Each labelled person keeps one stand-in, so the output is pseudonymized, not anonymous.{again}"
        )

    asked = {"method": method, "cover": cover, "privacy": privacy, "linkable": linkable}
    result = Report(asked | {"keep_faceless": keep_faceless, "keep_audio": keep_audio, "measures": measures})
    outcomes: Iterable[FileOutcome]
    if dataset:
        from mien.core.workflows.sharing import share_dataset

        outcomes, result.verdict, result.notes = share_dataset(
            dataset,
            Path(out),
            settings,
            linkable,
            recognizer,
            confirmed_labels,
            keep_labels,
            progress,
            cluster,
        )
    else:
        outcomes = progress(
            run_batch(files, settings, progress, cluster, overwrite=overwrite), len(files), "Files"
        )
    return collect(result, outcomes, Path(report) if report else None, notify)


def collect(report: Report, outcomes: Iterable[FileOutcome], path: Path | None, notify: Notify) -> Report:
    """What was done before an interruption is told and saved too."""
    try:
        report.files.extend(outcomes)
    except BaseException:
        for line in (*report.lines(), UNFINISHED) if report.files else ():
            notify(line)
        raise
    finally:
        if path:
            report.save(path)
    return report


def _with_edits(files: list[PlannedFile], corrected: list[FileEdits]) -> list[PlannedFile]:
    digests = list(parallel_map(lambda file: digest_of(file.source) if file.source.is_file() else "", files))
    edits = edits_by_digest(corrected, digests)
    return [replace(file, edits=edits.get(digest, ())) for file, digest in zip(files, digests, strict=True)]


def _sources(inputs: AnyPath | Sequence[AnyPath] | Dataset) -> tuple[list[Path], Dataset | None]:
    if isinstance(inputs, (str, os.PathLike)):
        inputs = [inputs]
    if not isinstance(inputs, Iterable):
        return [], inputs
    paths = list(map(Path, inputs))
    if len(paths) != 1 or not names_a_dataset(paths[0]):
        return paths, None
    from mien.core.datasets.store import load_dataset

    return [], load_dataset(str(paths[0]))
