"""The faces of one original, without their pixels: what its outputs are held against."""

from dataclasses import dataclass, field
from itertools import count

import numpy as np
from scipy.optimize import linear_sum_assignment

from mien.core.base.arrays import Array, Points, Rgb
from mien.core.base.pools import Progress, parallel_map
from mien.core.evaluation.audit.faces import embed, greyed, is_doubtful, keypoints_of, measured
from mien.core.evaluation.audit.pictures import Picture, Source, pictures_of
from mien.core.evaluation.audit.recognizers import Recognizer
from mien.core.evaluation.audit.search import search
from mien.core.faces.landmarks import Face

SECOND_OPINION_EVERY = 8  # frames
TRACK_SECONDS = 1.0  # a track waits this long for its face


@dataclass(slots=True)
class OriginalFace:
    keypoints: Points
    measures: Array | None
    embeddings: Array  # as it is, and mirrored
    doubtful: bool
    track: int = 0


@dataclass(slots=True)
class Shot:
    """A page or a frame."""

    seconds: float | None
    size_wh: tuple[int, ...]
    faces: list[OriginalFace]


@dataclass
class Original:
    is_clip: bool
    shots: list[Shot] = field(default_factory=list)
    views: list[OriginalFace] = field(default_factory=list)  # its distinct faces, hidden ones too
    first: Face | None = None  # the one that labels describe
    for_attacks: dict[str, Array] = field(default_factory=dict)


def read_original(source: Source, recognizer: Recognizer, for_attacks: bool, progress: Progress) -> Original:
    pictures = pictures_of(source)
    original = Original(pictures.is_clip)

    def look(picture: Picture) -> tuple[Shot, list[OriginalFace]]:
        thorough, layers, seen = takes_second_opinion(picture), picture.layers(), []
        for image in layers:
            faces = search(image, thorough, thorough)
            seen.append([_described(image, face, recognizer) for face in faces])
            if for_attacks and faces and image is layers[0] and not (picture.index or pictures.is_clip):
                original.first = faces[0]
                original.for_attacks = {
                    "clear": embed(image, faces[0].detection.keypoints, recognizer),
                    "grey mask": greyed(image, faces[0], recognizer),
                }
        return Shot(picture.seconds, layers[0].shape[1::-1], seen[0]), [f for faces in seen for f in faces]

    looks = parallel_map(look, pictures.each) if pictures.count > 1 else map(look, pictures.each)
    known: Array | None = None
    for shot, faces in progress(looks, pictures.count, "Originals"):
        original.shots.append(shot)
        for face in faces:  # the frames of a long clip share a few embeddings
            alike = [0] if known is None else recognizer.similarity(face.embeddings[:1], known)[0]
            if max(alike) >= recognizer.same_picture:
                face.embeddings = original.views[np.argmax(alike)].embeddings
            else:
                original.views.append(face)
                known = np.vstack([*([] if known is None else [known]), face.embeddings[0]])
    _link_tracks(original.shots if original.is_clip else [])
    return original


def takes_second_opinion(picture: Picture) -> bool:
    return picture.seconds is None or picture.index % SECOND_OPINION_EVERY == 0


def distance(first: Points, second: Points) -> float:
    """Between two faces' keypoints, in spans of the first's: about 0.4 of a face."""
    return float(np.linalg.norm(first.mean(0) - second.mean(0)) / (np.ptp(first, axis=0).max() + 1e-6))


def _described(image: Rgb, face: Face, recognizer: Recognizer) -> OriginalFace:
    keypoints = keypoints_of(face)
    embeddings = [embed(image, keypoints, recognizer, mirrored) for mirrored in (False, True)]
    doubtful = is_doubtful(face) or face.detection.in_profile
    return OriginalFace(keypoints, measured(face), np.array(embeddings), doubtful)


def _link_tracks(shots: list[Shot]) -> None:
    """By place alone."""
    numbers, latest = count(), dict[int, tuple[float, OriginalFace]]()
    for shot in shots:
        now = shot.seconds or 0
        latest = {track: seen for track, seen in latest.items() if now - seen[0] <= TRACK_SECONDS}
        earlier = [face for _, face in latest.values()]
        moves = np.array([[distance(old.keypoints, new.keypoints) for old in earlier] for new in shot.faces])
        pairs = zip(*linear_sum_assignment(moves.clip(max=2)), strict=True) if moves.size else ()
        tracks = {new: earlier[old].track for new, old in pairs if moves[new, old] < 2}
        for index, face in enumerate(shot.faces):
            face.track = tracks[index] if index in tracks else next(numbers)
            latest[face.track] = now, face
