"""Searching one output file for faces, and holding each against every original face."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

import cv2
import numpy as np

from mien.core.base.arrays import Array, Points, Rgb
from mien.core.base.pools import Progress, parallel_map
from mien.core.evaluation.audit.agreement import Readings
from mien.core.evaluation.audit.faces import embed, greyed, is_doubtful, is_flat, keypoints_of, measured
from mien.core.evaluation.audit.gallery import Gallery
from mien.core.evaluation.audit.originals import Original, OriginalFace, Shot, distance, takes_second_opinion
from mien.core.evaluation.audit.pictures import Picture, Pictures, Source
from mien.core.evaluation.audit.search import search
from mien.core.faces.landmarks import Face

_SAME_TIME = 0.002  # seconds
_SAME_PLACE = 0.6  # spans of the keypoints


class Output(NamedTuple):
    name: str
    source: Source
    original: str | None = None  # the name of its counterpart
    portrait: int | None = None  # which of that one's portraits it is, from 0


class Likeness(NamedTuple):
    """To the face that it replaces."""

    similarity: float | None  # None for a flat fill
    readings: Readings | None = None  # where both can be read
    track: int = 0
    doubtful: bool = False  # that face is, so any likeness short of a near-copy may be the recogniser's


@dataclass(slots=True)
class Finding:
    """One face of an output, or one place where the original had a face."""

    seconds: float | None
    number: int  # from 1, within its page or frame
    nearest: str | None  # the original with the likest face; None for a flat fill
    highest: float | None  # the similarity to that face
    own: Likeness | None = None
    by_track: dict[int, Likeness] | None = None  # in a portrait clip, until its track is known
    doubtful: bool = False  # it may be an ear, a pattern or the edge of a fill
    matches: bool = False


@dataclass
class Searched:
    output: Output
    findings: list[Finding] = field(default_factory=list)
    for_attacks: dict[str, Array] = field(default_factory=dict)


def search_output(
    output: Output, pictures: Pictures, original: Original | None, gallery: Gallery, progress: Progress
) -> Searched:
    searched, recognizer = Searched(output), gallery.recognizer

    def embeddings(image: Rgb, face: Face | OriginalFace) -> list[Array]:
        keypoints = keypoints_of(face) if isinstance(face, Face) else face.keypoints
        return [] if is_flat(image, keypoints) else [embed(image, keypoints, recognizer)]

    def likeness(face: OriginalFace, tried: list[Array], measures: Array | None) -> Likeness:
        if not tried:
            return Likeness(None)
        similarity = recognizer.similarity(np.array(tried), face.embeddings[:1]).max()
        readings = None if face.measures is None or measures is None else Readings(face.measures, measures)
        return Likeness(float(similarity), readings, face.track, face.doubtful)

    def keep_for_attacks(image: Rgb, face: Face) -> None:
        anonymized = embed(image, face.detection.keypoints, recognizer)
        searched.for_attacks = {"anonymized": anonymized, "context": greyed(image, face, recognizer)}

    def check(picture: Picture) -> list[Finding]:
        findings: list[Finding] = []

        def add(tried: list[Array]) -> Finding:
            findings.append(Finding(picture.seconds, len(findings) + 1, *gallery.nearest(tried)))
            return findings[-1]

        layers, shot = picture.layers(), original and _shot_of(original, picture, output.portrait)
        found = [search(image, True, takes_second_opinion(picture)) for image in layers]
        labelled = original.first if original and not picture.index and not output.portrait else None
        image, faces = layers[0], found[0]
        if shot and output.portrait is None:
            scale = np.divide(image.shape[1::-1], shot.size_wh)
            as_before = cv2.resize(image, shot.size_wh, interpolation=cv2.INTER_AREA)
            for old in shot.faces:
                # Even where no face is found any more, an attacker can look where it was.
                tried, new = embeddings(as_before, old), _take_near(faces, old.keypoints * scale)
                tried += embeddings(image, new) if new else []
                finding = add(tried)
                finding.own = likeness(old, tried, measured(new) if new else None)
                finding.doubtful = not new and old.measures is None  # never readable, and now not even a face
                if labelled and old is shot.faces[0]:
                    keep_for_attacks(*((image, new) if new else (as_before, labelled)))
        elif shot and faces:
            new = faces.pop(0)
            finding, measures = add(tried := embeddings(image, new)), measured(new)
            finding.by_track = {old.track: likeness(old, tried, measures) for old in shot.faces}
            if labelled:
                keep_for_attacks(image, new)
        for image, faces in zip(layers, found, strict=True):
            for face in faces:
                add(embeddings(image, face)).doubtful = is_doubtful(face)
        return findings

    checked = parallel_map(check, pictures.each) if pictures.count > 1 else map(check, pictures.each)
    searched.findings = [f for findings in progress(checked, pictures.count, "Auditing") for f in findings]
    _choose_tracks(searched.findings)
    return searched


def _shot_of(original: Original, picture: Picture, portrait: int | None) -> Shot | None:
    """What the picture replaces. A scene goes by order, since other tools change the timestamps."""
    shots = original.shots
    if portrait is None:
        return shots[min(picture.index, len(shots) - 1)]
    if original.is_clip:
        index = bisect_left(shots, (picture.seconds or 0) - _SAME_TIME, key=lambda shot: shot.seconds or 0)
        return shots[index] if index < len(shots) else None
    # A photo's portraits follow its readable faces, the largest first.
    readable = [face for face in shots[0].faces if face.measures is not None] or shots[0].faces
    return Shot(None, shots[0].size_wh, readable[portrait : portrait + 1])


def _take_near(faces: list[Face], keypoints: Points) -> Face | None:
    distances = [np.inf if is_doubtful(face) else distance(keypoints, keypoints_of(face)) for face in faces]
    return faces.pop(int(np.argmin(distances))) if min(distances, default=np.inf) < _SAME_PLACE else None


def _choose_tracks(findings: list[Finding]) -> None:
    """A portrait belongs to the track whose movements it follows through the clip. It resembles nobody."""
    agreements = defaultdict(list)
    for finding in findings:
        for track, likeness in (finding.by_track or {}).items():
            agreements[track].append(likeness.readings.overlap if likeness.readings else 0)
    follows = {track: fmean(values) for track, values in agreements.items()}
    for finding in findings:
        if finding.by_track:
            finding.own = finding.by_track[max(finding.by_track, key=follows.__getitem__)]
        finding.by_track = None
