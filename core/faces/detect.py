"""Finding faces of every size, at any angle and in any light.

YuNet scans for upright faces, and Mien's own detector for all others. Each candidate is verified on its own,
so none hides another. A body whose head is still uncovered then gets that too.
"""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from mien.core.base.arrays import Rgb
from mien.core.faces import any_way, bodies, geometry, mesh, upright
from mien.core.faces.any_way import Spot
from mien.core.faces.detection import CLEAR_SCORE, MIN_SCORE, SURE_SCORE, Detection, distinct
from mien.core.faces.windows import Windows

PROPOSED, PROPOSED_QUICKLY = 0.22, 0.45  # the proposer's score that earns a place a closer look
VERIFIED = 0.77  # the verifier's score that makes a face of any place
CUT_OFF = 0.65  # of a place at the picture's edge, where less of a face shows
UNDECIDED, CERTAIN_PRESENCE = 0.25, 0.9997  # of a place where the mesh is this sure of a face
NEEDED = {MIN_SCORE: 0.65, 0.7: 0.3, SURE_SCORE: 0.1, CLEAR_SCORE: 0}  # of a place with this score of YuNet's
QUICK_PIXELS = 320_000, 1_000_000  # a quick search halves an image's side, but ends within these
DIM = 128  # a picture whose highlights are darker than this is brightened
_USUAL_KEYPOINTS = np.array([[-0.18, -0.1], [0.18, -0.1], [0, 0.08], [-0.15, 0.24], [0.15, 0.24]])


def detect(
    image: Rgb, thorough: bool = True, windows: Windows | None = None, known: Sequence[Detection] = ()
) -> list[Detection]:
    """All faces, the largest first, then the heads that only their bodies give away.

    Unless `thorough`, the search is at a smaller size and for faces only: for frames between thorough ones.
    With `windows`, small faces are sought only there. The `known` ones are clear, and need no verifying.
    """
    faces = detect_faces(image, thorough, windows, known)
    if not thorough or (faces and faces[0].size > max(image.shape) / 2):  # a close-up has no room for a body
        return faces
    heads = bodies.heads_without_a_face(image, [face.box_xyxy for face in faces])
    return faces + [_unread(Spot(centre, size)) for centre, size in heads]


def quick_scale(image: Rgb) -> float:
    pixels = image.size / 3
    return min(1.0, float(np.clip(pixels / 4, *QUICK_PIXELS) / pixels) ** 0.5)


def detect_faces(
    image: Rgb, thorough: bool = True, windows: Windows | None = None, known: Sequence[Detection] = ()
) -> list[Detection]:
    image, scale = brightened(image), 1 if thorough else quick_scale(image)
    candidates, crowded = upright.search(image, scale, windows)
    if crowded and thorough:
        candidates = distinct(candidates + upright.smaller_faces(image))
    faces: list[Detection] = []

    def is_new(place: Detection | Spot) -> bool:
        return not any(face.holds(place) for face in faces)

    for candidate in distinct([*candidates, *known]):
        if candidate.score >= CLEAR_SCORE and any(map(candidate.is_near, known)):
            faces.append(candidate)
        elif candidate.score >= CLEAR_SCORE or is_new(candidate):
            faces += _checked(image, candidate, crowded)
    proposals = any_way.propose(image, min(scale, 0.5), PROPOSED if thorough else PROPOSED_QUICKLY, windows)
    for proposal in filter(is_new, proposals):
        spot = any_way.verify(image, proposal)
        if is_new(spot) and _is_face(spot, image):
            faces.append(_read(image, spot))
    return _merged(faces)


def _is_face(spot: Spot, image: Rgb) -> bool:
    if spot.score >= (CUT_OFF if _is_cut_off(spot, image) else VERIFIED):
        return True
    return spot.score >= UNDECIDED and _presence(image, _unread(spot)) >= CERTAIN_PRESENCE


def _presence(image: Rgb, face: Detection) -> float:
    rough, presence = mesh.fit(image, face.levelling, face.centre, face.size)
    return min(presence, mesh.fit_near(image, mesh.landmarks_of(rough))[1])


def _is_cut_off(spot: Spot, image: Rgb) -> bool:
    return bool(np.minimum(spot.centre, image.shape[1::-1] - spot.centre).min() < 0.25 * spot.size)


def _checked(image: Rgb, candidate: Detection, crowded: bool) -> list[Detection]:
    """YuNet also answers, less surely, to a face that lies another way. That one is read again."""
    spot = any_way.verify(image, Spot(candidate.centre, candidate.size))
    needed = np.interp(candidate.score, list(NEEDED), list(NEEDED.values()))
    if spot.score < needed and not (crowded and candidate.size < upright.CROWD_FACE):
        return []
    is_upright = abs(spot.degrees) < 60 and candidate.score >= SURE_SCORE  # a profile's angle is only rough
    if spot.score < VERIFIED or is_upright:
        return [candidate]
    again = _read(image, spot)
    if candidate.score < max(again.score, SURE_SCORE):
        return [again]
    # YuNet can be surer of a face that stands on its head, so the mesh decides.
    on_its_head = _read(image, Spot(candidate.centre, candidate.size, degrees=180))
    return [max(candidate, again, on_its_head, key=lambda face: _presence(image, face))]


def _read(image: Rgb, spot: Spot) -> Detection:
    """With YuNet's keypoints where it too sees the face, once that is set upright."""
    guess, tilt = _unread(spot), (spot.degrees + 45) % 90 - 45
    tilt *= abs(tilt) > 15  # less is the verifier's noise
    read = upright.straightened(image, guess, (tilt,))
    if read.score >= SURE_SCORE:
        return read
    return replace(read, box_xyxy=geometry.union([read.box_xyxy, guess.box_xyxy]))


def _unread(spot: Spot) -> Detection:
    turn = cv2.getRotationMatrix2D((0, 0), spot.degrees, spot.size)
    keypoints = spot.centre + geometry.transform(turn, _USUAL_KEYPOINTS)
    return Detection(spot.box_xyxy, keypoints, MIN_SCORE, -round(spot.degrees / 90) % 4)


def _merged(faces: list[Detection]) -> list[Detection]:
    """One for each face, the largest first. A doubtful box grows over the other boxes of its face."""
    kept: list[Detection] = []
    for face in sorted(distinct(faces), key=lambda face: (face.score < CLEAR_SCORE, -face.size)):
        same = [i for i, other in enumerate(kept) if other.holds(face, 2.5) and face.score < CLEAR_SCORE]
        if not same:
            kept.append(face)
        elif kept[same[0]].score < CLEAR_SCORE:
            box = geometry.union([kept[same[0]].box_xyxy, face.box_xyxy])
            kept[same[0]] = replace(kept[same[0]], box_xyxy=box)
    return sorted(kept, key=lambda face: -face.size)


def brightened(image: Rgb) -> Rgb:
    step = max(image.shape) // 128 + 1
    highlights = max(1.0, float(np.percentile(image[::step, ::step], 99)))
    return cv2.convertScaleAbs(image, alpha=DIM / highlights) if highlights < DIM else image
