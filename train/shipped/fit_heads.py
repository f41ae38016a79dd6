"""Averaging synthetic heads into the few that portraits wear."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from mien.core.base.arrays import Array, Rgb
from mien.core.base.litert import Network
from mien.core.base.models import PERSON_SEGMENTER
from mien.core.base.pools import parallel_map
from mien.core.faces import geometry, mesh, recognizer
from mien.core.faces.measures import pose_of
from mien.core.faces.mesh import OVAL, Mesh
from mien.core.media.read import read_rgb
from mien.core.synthesis import canvas
from mien.core.synthesis.code import CODE
from mien.core.synthesis.cues import from_log, to_log
from mien.core.synthesis.face_model import IDENTITY_SIZE, FaceModel
from mien.core.synthesis.heads import CORNER_XY, KINDS, SIDE, Heads
from mien.core.synthesis.surface import sample, spline
from mien.train.learning.corpus import Found

# Male, age, child and tone, in deviations.
WANTED = np.array([
    [1, -0.5, 0, 0.6], [1, -0.5, 0, -1.6], [1, 1.5, 0, 0.5],
    [-1.5, -0.5, 0, 0.6], [-1.5, -0.5, 0, -1.2], [0, -1, 4, 0.7], [0, -1, 4, -1.2],
])  # fmt: skip
CANDIDATES, AVERAGED = 30, 12
_HAIR_LEVEL = np.log(68)  # lighter hair averages to fog
_segmenter = Network(PERSON_SEGMENTER)
_PIXELS = np.dstack(np.meshgrid(*[np.arange(SIDE, dtype=np.float32)] * 2))


class _Head(NamedTuple):
    layers: Array  # (SIDE, SIDE, 4): the log colour less the skin's, and the opacity
    tone: Array
    kind: Array


def fit_heads(model: FaceModel, found: list[Found]) -> Heads:
    average = np.zeros(len(CODE))
    form = model.form(np.zeros(IDENTITY_SIZE), average)
    frontal = model.usual_pose(average).mesh(form) + [*CORNER_XY, 0]
    heads = [head for head in parallel_map(lambda photo: _aligned(model, photo, frontal), found) if head]
    small = np.array(
        [
            cv2.resize(head.layers[:320].astype(np.float32), (48, 40), interpolation=cv2.INTER_AREA)
            for head in heads
        ]
    )
    looks = np.concatenate([small[..., :3] * small[..., 3:], 2 * small[..., 3:]], 3).reshape(len(heads), -1)
    # Hair that hangs beside the face hides the ears, and a fringe the brows.
    hanging, fringe = small[:, 20:34, :, 3].mean((1, 2)), np.abs(small[:, 12:15, 19:29, :3]).mean((1, 2, 3))
    fair = np.array([head.tone[1] for head in heads]) + small[:, 5:8, 20:28, 1].mean(
        (1, 2)
    )  # it averages to fog
    kinds, fitted = np.array([head.kind for head in heads]), []
    for wanted in WANTED:
        near = np.argsort(
            np.linalg.norm((kinds - wanted) * [2, 1, 1, 1], axis=1) + 8 * hanging + 5 * fringe + 0.7 * fair
        )[:CANDIDATES]
        alike = near[np.argsort(np.abs(looks[near] - np.median(looks[near], 0)).mean(1))[:AVERAGED]]
        tone = np.mean([heads[i].tone for i in alike], 0)
        fitted.append(
            (*_averaged([heads[i].layers.astype(np.float32) for i in alike], tone, frontal), tone, wanted)
        )
    pixels, opacities, skins, tones, suited = map(np.array, zip(*fitted, strict=True))
    return Heads(pixels, opacities, skins, tones, suited, form)


def _aligned(model: FaceModel, photo: Found, frontal: Mesh) -> _Head | None:
    """None unless the whole head shows from the front, sharply and in an even light."""
    image = read_rgb(photo[0])
    vertices = mesh.fit_near(image, photo[1])[0]
    to_head = geometry.similarity(vertices[OVAL, :2], frontal[OVAL, :2])
    if (np.abs(pose_of(vertices).degrees[:2]) > [12, 15]).any() or geometry.scale_of(to_head) > 1.9:
        return None
    person = cv2.resize(
        _segmenter.run(cv2.resize(image, (256, 256)) / np.float32(255))[0], image.shape[1::-1]
    )
    light = model.reader.read(model.surface.flatten(image, vertices), vertices).light
    if person[0].mean() > 0.08 or abs(model.light_map[0, 3] + light[3] * model.light_map[4, 3]) > 1.5:
        return None
    grid = _PIXELS[4::8, 4::8].reshape(-1, 2)
    knots = np.vstack(
        [frontal[OVAL, :2], SIDE * np.array([[0, 0], [1, 0], [0, 1], [1, 1], [0.5, 0], [0.5, 1]])]
    )
    offsets = np.pad(geometry.transform(to_head, vertices[OVAL, :2]) - frontal[OVAL, :2], ((0, 6), (0, 0)))
    bend = (spline(grid / SIDE, knots / SIDE) @ offsets).reshape(SIDE // 8, -1, 2).astype(np.float32)
    places = geometry.transform(geometry.invert(to_head), _PIXELS + cv2.resize(bend, (SIDE, SIDE))).astype(
        np.float32
    )
    colours = (
        to_log(cv2.remap(image, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)) - light[:3]
    )
    kind = model.identity(recognizer.embed(image, photo[1])) @ model.traits[:, KINDS]
    return _Head(np.dstack([colours, sample(person, places)]).astype(np.float16), light[:3], kind)


def _averaged(heads: list[Array], tone: Array, frontal: Mesh) -> tuple[Rgb, Array, Array]:
    """Each is bent towards their mean first, so that ears and hairlines meet."""
    heads = bent = heads + [np.ascontiguousarray(head[:, ::-1]) for head in heads]  # which evens the light
    flow: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    flow.setFinestScale(0)
    for _ in range(4):
        mean = np.mean([_grey(head) for head in bent], 0).astype(np.uint8)
        moves = np.array(
            [cv2.GaussianBlur(flow.calc(mean, _grey(head), None), (0, 0), 2.5) for head in heads]
        )
        bent = [sample(head, _PIXELS + move) for head, move in zip(heads, moves - moves.mean(0), strict=True)]
    layers = np.array(bent)
    weights = layers[..., 3:] ** 4 + 1e-4
    colours, opacity = (layers[..., :3] * weights).sum(0) / weights.sum(0), layers[..., 3].mean(0)
    colours += 0.7 * (colours - cv2.GaussianBlur(colours, (0, 0), 2))
    face = cv2.GaussianBlur(canvas.face_mask(SIDE, frontal, margin=4) / np.float32(255), (0, 0), 3)
    light = cv2.GaussianBlur(np.clip((colours.mean(2) + 0.6) / 0.4, 0, 1), (0, 0), 1.5)
    skin = np.maximum.reduce(
        [light * _below(frontal[10, 1] - 40, 15), face, _below(frontal[234, 1] - 30, 15)]
    )
    hair = (1 - skin)[..., None]
    colours -= 0.5 * (1 - hair) * (colours - colours.mean(2, keepdims=True))  # the studios' coloured lights
    colours += hair * (
        0.6 * _strands(layers, opacity)
        - max(0, np.average(colours[..., 1] + tone[1], weights=hair[..., 0] * opacity) - _HAIR_LEVEL)
    )
    beside_jaw = _below(frontal[132, 1] - 4, 14) * (
        1 - canvas.face_opacity(SIDE, frontal)
    )  # collars; the neck is drawn
    opacity = np.clip(5 * opacity - 2.6, 0, 1) * (1 - beside_jaw)
    return from_log(colours + tone), *(cv2.convertScaleAbs(share, alpha=255) for share in (opacity, skin))  # type: ignore[return-value]


def _strands(layers: Array, opacity: Array) -> Array:
    """Averaging wipes them out. Their sum keeps its strength where it is divided by the root of their number."""
    greens = layers[: len(layers) // 2, ..., 1]
    total = sum((green - cv2.GaussianBlur(green, (0, 0), 2)).clip(-0.3, 0.3) for green in greens)
    return np.asarray(
        total / len(greens) ** 0.5 * np.clip(4 * cv2.erode(opacity, np.ones((5, 5))) - 2.6, 0, 1)
    )[..., None]


def _below(row: float, fade: float) -> Array:
    return np.clip((_PIXELS[..., 1] - row) / fade, 0, 1)


def _grey(head: Array) -> Array:
    return cv2.convertScaleAbs(((head[..., 1] * 70 + 150).clip(0, 200) - 255) * head[..., 3] + 255)
