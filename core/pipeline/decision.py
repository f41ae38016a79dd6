"""Whether a face is redrawn or filled. Photos, clips and linked people all ask here."""

import numpy as np

from mien.core.base.arrays import Rgb
from mien.core.faces.landmarks import Face
from mien.core.faces.quality import why_unreadable
from mien.core.methods.base import CannotRedraw, FaceReplacer
from mien.core.pipeline.settings import Settings


def decide(
    image: Rgb, face: Face, settings: Settings, rng: np.random.Generator, *, main: bool, lasting: bool
) -> FaceReplacer | str:
    """What replaces the face, or why nothing can.

    The `main` face is the one that labels describe. A `lasting` replacer serves other pictures of the person too.
    """
    if reason := why_unreadable(face):
        return reason
    if main and settings.linked:
        return settings.linked
    try:
        if lasting:
            return settings.anonymizer.for_person(image, face, rng, settings.cover.in_place)
        patch = settings.anonymizer.replace(image, face, rng, settings.cover.in_place)
    except CannotRedraw as refusal:
        return str(refusal)
    return lambda *_: patch
