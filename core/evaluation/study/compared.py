"""Another tool's outputs, to be judged as Mien's methods are."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath

import cv2
from PIL import Image

from mien.core.base.arrays import Points, Rgb
from mien.core.base.errors import MienError
from mien.core.base.files import AnyPath, files_under
from mien.core.datasets.dataset import Dataset
from mien.core.evaluation.study import judge_views
from mien.core.faces import geometry
from mien.core.faces.landmarks import find_faces
from mien.core.faces.quality import why_unreadable
from mien.core.media.formats import format_named_by

Tool = AnyPath | Callable[[Rgb], Rgb | None]  # a folder of its outputs, or what makes one


def folders_of(tools: Mapping[str, Tool], datasets: list[Dataset], scratch: Path) -> dict[str, str]:
    """A function is called on every photo, and its outputs are kept under `scratch`."""
    folders = {}
    for number, (name, tool) in enumerate(tools.items()):
        if not name.strip():
            raise MienError("Give each compared tool a name: NAME=FOLDER.")
        folder = _made_by(tool, datasets, scratch / str(number)) if callable(tool) else Path(tool).absolute()
        if not folder.is_dir():
            raise MienError(f"{folder}, given for {name!r}, is no folder.")
        if not any(outputs_in(folder, dataset) for dataset in datasets):
            raise MienError(
                f"No file in {folder} is named like a photo of the study, such as {datasets[0].photos[0].file}."
            )
        folders[name.strip()] = str(folder)
    return folders


def outputs_in(folder: Path, dataset: Dataset) -> dict[int, Path]:
    """By the row of their photo. An output's path ends as its photo's does, whatever its format."""
    by_name = defaultdict(list)
    for path in files_under(folder):
        parts = _plain(PurePosixPath(path.relative_to(folder).as_posix()))
        by_name[parts[-1]].append((parts, path))
    wanted, found = [_plain(PurePosixPath(entry.file)) for entry in dataset.photos], {}
    uses = Counter(parts[-1] for parts in wanted)
    for row, parts in enumerate(wanted):
        named = by_name[parts[-1]]
        fitting = [pair for pair in named if pair[0][-len(parts) :] == parts] or named * (
            uses[parts[-1]] == 1
        )
        fitting = [pair for pair in fitting if dataset.name.casefold() in pair[0]] or fitting
        fitting = fitting or by_name[dataset.photos[row].digest]  # as a function's outputs are named
        if len(fitting) > 1:
            raise MienError(
                f"Both {fitting[0][1]} and {fitting[1][1]} could be the output of {dataset.photos[row].file}."
            )
        if fitting:
            found[row] = fitting[0][1]
    return found


def as_head(output: Rgb, original_wh: Points, landmarks: Points) -> Rgb:
    """Aligned by its own face; or, where it shows none, as the original is; or else taken for a crop of the face."""
    faces, scales = find_faces(output, thorough=False)[:1], output.shape[1::-1] / original_wh
    if faces and not why_unreadable(faces[0]):
        return geometry.crop(output, judge_views.to_head(faces[0].landmarks), judge_views.HEAD)
    if abs(scales[0] / scales[1] - 1) < 0.02:
        return geometry.crop(output, judge_views.to_head(landmarks * scales), judge_views.HEAD)
    head = judge_views.empty_head()
    head[judge_views.FACE] = cv2.resize(output, (judge_views.FACE_SIDE,) * 2, interpolation=cv2.INTER_AREA)
    return head


def _plain(path: PurePosixPath) -> tuple[str, ...]:
    """Without the format, or the ending that deface gives its outputs."""
    parts = (path.with_suffix("") if format_named_by(path) else path).parts
    return tuple(part.casefold().removesuffix("_anonymized") for part in parts)


def _made_by(tool: Callable[[Rgb], Rgb | None], datasets: list[Dataset], folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for dataset in datasets:
        for row, entry in enumerate(dataset.photos):
            if (output := tool(dataset.image(row))) is not None:
                Image.fromarray(output).save(folder / f"{entry.digest}.png")
    return folder
