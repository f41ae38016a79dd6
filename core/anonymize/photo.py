"""Anonymizing one image file, in memory. The command and the page both come here."""

from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np

from core.anonymize.image import AnonymizedImage, Edits, anonymize_image
from core.anonymize.settings import Settings
from core.choices import Cover
from core.faces.detect import detect_faces
from core.faces.landmarks import Face, find_faces
from core.media.encode import encode
from core.media.formats import SUFFIXES, format_named_by
from core.media.images import Photo
from core.media.page import Page


@dataclass(frozen=True)
class AnonymizedPhoto:
    pages: list[AnonymizedImage]
    files: dict[str, bytes]  # by name; empty where the photo is withheld
    why_withheld: str = ""


def anonymize_photo(
    photo: Photo,
    name: str,
    settings: Settings,
    *,
    kind: str | None = None,
    faces: list[list[Face]] | None = None,
    edits: list[Edits] | None = None,
) -> AnonymizedPhoto:
    """`kind` is the format to write. `faces`, if already found, and `edits` have an entry for each page."""
    pages = [
        anonymize_image(
            page.rgb, faces[i] if faces else faces_on(page), settings, edits[i] if edits else None
        )
        for i, page in enumerate(photo.pages)
    ]
    faceless = [str(number) for number, page in enumerate(pages, 1) if not page.faces]
    if settings.cover is Cover.PORTRAIT:
        files = _portrait_files(pages, PurePath(name), replace(photo, format=kind or photo.format))
        why = "no face was found" if len(faceless) == len(pages) else "no face in it could be redrawn"
        return AnonymizedPhoto(pages, files, "" if files else why)
    if faceless and not settings.keep_faceless:
        where = f" on page {', '.join(faceless[:5])}{' ...' * (len(faceless) > 5)}" if len(pages) > 1 else ""
        return AnonymizedPhoto(pages, {}, f"no face was found{where}")
    repainted = [
        page.repainted(done.rgb, done.covered) for page, done in zip(photo.pages, pages, strict=True)
    ]
    return AnonymizedPhoto(pages, {name: encode(replace(photo, pages=repainted), kind)})


def faces_on(page: Page) -> list[Face]:
    """Those of its colours, then those that only its transparency shows, which can't be redrawn."""
    faces = find_faces(page.rgb)
    for hidden in (found for picture in page.alpha_pictures() for found in detect_faces(picture)):
        if not any(face.detection.holds(hidden) for face in faces):
            faces.append(Face(hidden, np.zeros((68, 2)), 0))
    return faces


def _portrait_files(pages: list[AnonymizedImage], name: PurePath, like: Photo) -> dict[str, bytes]:
    portraits = [portrait for page in pages for portrait in page.portraits]
    return {
        portrait_name(name, n, like.format): encode(replace(like, pages=[Page(rgb)]))
        for n, rgb in enumerate(portraits, 1)
    }


def portrait_name(name: PurePath, number: int, kind: str) -> str:
    # In Yale's "subject01.happy", what follows the dot is part of the name.
    stem, suffix = (name.stem, name.suffix) if format_named_by(name) else (name.name, SUFFIXES[kind][0])
    return f"{stem}_{number}{suffix}"
