"""Whether the audit passes sound output and catches planted leaks.

    python -m benchmarks.audit FOLDER [RECOGNIZER.onnx]

FOLDER holds photos or clips. Mien anonymizes it, and each cover is audited. Then leaks made from its photos
are planted among the sound outputs, and other tools' weak methods are applied to whole sets.
"""

import shutil
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer
from PIL import Image

from mien.core.base.arrays import Array, Rgb
from mien.core.base.files import files_under
from mien.core.evaluation.audit.folders import audit_folders
from mien.core.evaluation.audit.recognizers import Recognizer, best_recognizer
from mien.core.evaluation.audit.results import Audit
from mien.core.faces.detect import detect
from mien.core.media.formats import CLIP_FORMATS, format_named_by
from mien.core.media.read import read_rgb

from .timing import MIEN

WEAK_SET = 100
LEAKS: dict[str, Callable[[Rgb], Array]] = {
    "renamed": lambda rgb: rgb,
    "mirrored": lambda rgb: rgb[:, ::-1],
    "turned 90": np.rot90,
    "upside down": lambda rgb: rgb[::-1, ::-1],
    "tilted 30": lambda rgb: np.array(Image.fromarray(rgb).rotate(30, Image.Resampling.BILINEAR, True)),
    "cropped": lambda rgb: rgb[len(rgb) // 6 :, rgb.shape[1] // 8 :],
    "halved": lambda rgb: cv2.pyrDown(rgb),
    "at 4% brightness": lambda rgb: cv2.convertScaleAbs(rgb, alpha=0.04),
    "in a corner": lambda rgb: np.pad(rgb, [(len(rgb), 0), (len(rgb), 0), (0, 0)]),
    "in alpha": lambda rgb: np.dstack([np.full_like(rgb, 255), cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)]),
}


def blurred(face: Rgb, share: float) -> Rgb:
    return cv2.GaussianBlur(face, (0, 0), share * face.shape[1])


def pixelated(face: Rgb, blocks: int) -> Rgb:
    small = cv2.resize(face, (blocks, blocks), interpolation=cv2.INTER_AREA)
    return cv2.resize(small, face.shape[1::-1], interpolation=cv2.INTER_NEAREST)


METHODS: dict[str, Callable[[Rgb], Rgb]] = {
    **{f"blur of {share:.0%} of the face": partial(blurred, share=share) for share in (0.02, 0.04, 0.08)},
    **{f"{blocks} blocks across": partial(pixelated, blocks=blocks) for blocks in (24, 16, 8)},
    "grey box": lambda face: np.full_like(face, 128),
}


def main(folder: Path, recognizer: Annotated[Path | None, typer.Argument()] = None, each: int = 20) -> None:
    attacker = best_recognizer(recognizer)
    photos = [p for p in files_under(folder) if format_named_by(p) not in (None, *CLIP_FORMATS)]
    print(
        "| Output | Verdict | Files that match | Unchecked | Highest | A match from |\n|---|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as scratch:
        for cover in ("face", "portrait"):
            out = Path(scratch, cover)
            subprocess.run([MIEN, "anonymize", folder, "-o", out, "--cover", cover], capture_output=True)
            _print(f"Mien, {cover}", audit_folders(folder, out, attacker))
        if photos:
            _weak_methods(photos[:WEAK_SET], Path(scratch), attacker)
            _planted_leaks(folder, photos, Path(scratch, "face"), attacker, each)


def _print(name: str, audit: Audit) -> None:
    table = audit.face_table()
    counts = f"{table.output[table.matches].nunique()} of {len(audit.searched)} | {len(audit.unchecked)}"
    print(
        f"| {name} | {audit.verdict} | {counts} | {table.highest.max():.2f} | {audit.bar:.2f} |", flush=True
    )


def _weak_methods(photos: list[Path], scratch: Path, recognizer: Recognizer) -> None:
    for name in ("clear", *METHODS):
        (scratch / name).mkdir()
    for number, path in enumerate(photos):
        image = read_rgb(path)
        boxes = [face.box_xyxy.clip(0).astype(int) for face in detect(image)]
        for name, method in METHODS.items() if boxes else []:
            output = image.copy()
            for left, top, right, bottom in boxes:
                output[top:bottom, left:right] = method(image[top:bottom, left:right])
            Image.fromarray(output).save(scratch / name / f"{number}.jpg", quality=95)
        shutil.copyfile(path, scratch / "clear" / f"{number}{path.suffix}")
    for name in METHODS:
        _print(name, audit_folders(scratch / "clear", scratch / name, recognizer))


def _planted_leaks(folder: Path, photos: list[Path], out: Path, recognizer: Recognizer, each: int) -> None:
    """Each is judged on its own, and more files only raise the bar, so one audit serves for all."""
    rng = np.random.default_rng(0)
    for kind, leak in LEAKS.items():
        (out / kind).mkdir()
        for number in rng.permutation(len(photos))[:each]:
            Image.fromarray(leak(read_rgb(photos[number]))).save(
                out / kind / f"{number}.png", compress_level=1
            )
    table = audit_folders(folder, out, recognizer).face_table()
    caught = set(table.output[table.matches])
    print("\n| Planted leak | Caught and named |\n|---|---|")
    for kind in LEAKS:
        print(
            f"| {kind} | {sum(name.startswith(f'{kind}/') for name in caught)} of {min(each, len(photos))} |"
        )


if __name__ == "__main__":
    typer.run(main)
