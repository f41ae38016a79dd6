"""Training the small network that notices sunglasses and surgical masks, on faces that wear drawn ones."""

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mien.core.base.arrays import Array, Points, Rgb
from mien.core.base.pools import parallel_map
from mien.core.faces.mesh import EYES, Mesh, fit_near, landmarks_of
from mien.core.synthesis.hidden import OUTLINES, PARTS, SIDE, shrunk
from mien.core.synthesis.surface import Surface, fixed
from mien.train.learning.corpus import Corpus
from mien.train.networks.export import exported

DRESSED, STEPS, BATCH = 7000, 2500, 64
_CLOTHS = np.array([[235, 235, 235], [150, 190, 220], [110, 160, 210], [25, 25, 28], [150, 200, 185]])


class _Network(nn.Sequential):
    def __init__(self) -> None:
        stages = [(3, 16), (16, 32), (32, 48), (48, 48)]
        layers = [
            layer for a, b in stages for layer in (nn.Conv2d(a, b, 3, 2, 1), nn.BatchNorm2d(b), nn.ReLU())
        ]
        super().__init__(*layers, nn.Flatten(), nn.Dropout(0.2), nn.Linear(48 * 9, len(PARTS)))

    def forward(self, textures: Tensor) -> Tensor:
        """Of one or more, as bytes."""
        x = (textures.view(-1, SIDE, SIDE, 3).permute(0, 3, 1, 2).float() + 24).log()
        return super().forward(x - x.mean((1, 2, 3), keepdim=True)).squeeze(0)


def fit_hidden(corpus: Corpus, surface: Surface, bare: Array) -> bytes:
    """`bare` marks the faces that surely wear no glasses."""

    def dressed(number: int) -> tuple[Rgb, Array]:
        rng = np.random.default_rng(number)
        crop, mesh = corpus.face(int(rng.choice(np.flatnonzero(bare))))
        crop, kind = (
            crop.copy(),
            rng.choice(4, p=[0.35, 0.35, 0.05, 0.25]),
        )  # dark glasses, mask, both, clear glasses
        if kind in (1, 2):
            _put_on_mask(crop, mesh, rng)
        if kind != 1:
            _put_on_glasses(crop, mesh, rng, rng.uniform(0, 0.25) if kind == 3 else rng.uniform(0.72, 1))
        worn = np.array([kind in (0, 2), kind in (1, 2)])
        return shrunk(surface.flatten(crop, fit_near(crop, landmarks_of(mesh))[0])), worn

    plain = [
        (shrunk(surface.flatten(*corpus.face(i))), np.zeros(2, bool)) for i in np.flatnonzero(bare).tolist()
    ]
    textures, labels = (
        torch.from_numpy(np.array(x))
        for x in zip(*plain, *parallel_map(dressed, range(DRESSED)), strict=True)
    )
    torch.manual_seed(0)
    network = _Network()
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, total_steps=STEPS)
    for step in range(STEPS):
        rows = torch.randint(len(labels), (BATCH,))
        x = textures[rows].float().flip([2] * (step % 2))
        x = x.lerp(
            x.mean(3, keepdim=True), (torch.rand(BATCH, 1, 1, 1) < 0.15).float()
        )  # some photos are grey
        x = 255 * (x / 255) ** (0.7 + 0.8 * torch.rand(BATCH, 1, 1, 1))
        F.binary_cross_entropy_with_logits(network(x), labels[rows].float()).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    return exported(network, {"texture": textures[0]})


def _put_on_mask(crop: Rgb, mesh: Mesh, rng: np.random.Generator) -> None:
    outline = mesh[OUTLINES["mouth"][0], :2]
    outline = (
        outline + rng.normal(0, 2, outline.shape) + [0, rng.uniform(-4, 16)] * (outline[:, 1:] < mesh[2, 1])
    )
    colour = (
        _CLOTHS[rng.integers(len(_CLOTHS))] * rng.uniform(0.9, 1.1, 3)
        if rng.random() < 0.8
        else rng.uniform(20, 240, 3)
    )
    y, x = np.mgrid[: len(crop), : len(crop)]
    pleats = rng.uniform(0, 0.12) * np.sin(
        (y - (x - mesh[4, 0]) ** 2 * rng.uniform(-0.003, 0.005)) / rng.uniform(2, 6)
    )
    light = np.sqrt(np.quantile(crop, 0.9) / 230) * (
        1 + pleats + _blotches(len(crop), rng) * rng.uniform(0, 0.2)
    )
    _lay(crop, cv2.convexHull(fixed(outline)), colour * light[..., None], 1, rng)


def _put_on_glasses(crop: Rgb, mesh: Mesh, rng: np.random.Generator, darkness: float) -> None:
    centres = np.array([mesh[eye, :2].mean(0) for eye in EYES]) + [0, rng.uniform(0, 9)]
    angles, squareness = np.linspace(0, 2 * np.pi, 40), rng.uniform(0.55, 1)
    circle = np.c_[np.cos(angles), np.sin(angles)]
    lens = (
        np.sign(circle)
        * np.abs(circle) ** squareness
        * [np.ptp(centres[:, 0]) * rng.uniform(0.38, 0.48), rng.uniform(17, 34)]
    )
    shine = (_blotches(len(crop), rng) - rng.uniform(0.3, 2.5)).clip(0)[..., None] * rng.uniform(20, 110)
    glass = rng.uniform(0, 45) * rng.uniform(0.6, 1.5, 3) + shine
    frame, thickness = (
        (rng.choice([20, 20, 70, 190]) * rng.uniform(0.7, 1.3, 3)).tolist(),
        int(rng.integers(1, 7)),
    )
    rims: list[Points] = [fixed(centre + lens) for centre in centres]
    for rim in rims:
        _lay(crop, rim, glass, darkness, rng)
    bridge = fixed(centres.mean(0) + np.array([[-8, -6], [8, -6]]))
    cv2.polylines(crop, [*rims, bridge], True, frame, thickness, cv2.LINE_AA, 4)


def _blotches(size: int, rng: np.random.Generator) -> Array:
    return cv2.resize(
        rng.normal(size=rng.integers(4, 24, 2).tolist()), (size, size), interpolation=cv2.INTER_CUBIC
    )


def _lay(crop: Rgb, outline: Array, colours: Array, opacity: float, rng: np.random.Generator) -> None:
    shape = cv2.fillPoly(np.zeros(crop.shape[:2], np.float32), [outline], opacity, shift=4)
    crop[:] = (
        crop + cv2.GaussianBlur(shape, (0, 0), rng.uniform(0.6, 3))[..., None] * (colours - crop)
    ).clip(0, 255)
