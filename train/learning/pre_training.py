"""How the default generator goes on learning. Besides redrawing real faces, it draws strangers, and these are read again."""

from types import MappingProxyType

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from mien.core.faces.dlib_resnet import INPUT_SIZE
from mien.core.faces.mesh import BROWS, EYES, IRISES, LIPS, MOUTH, VERTICES
from mien.core.synthesis.code import FAINT, MESH_CODE, MOVING
from mien.core.synthesis.face_model import FaceModel
from mien.train.devices import mixed_precision
from mien.train.learning.compact import WIDTHS, CompactTrainee, mask_of, tints
from mien.train.learning.strangers import Mixed, Wanted
from mien.train.networks.critics import PixelCritic
from mien.train.networks.readers import MeshReader, chips_of

_MOVING_PARTS = [*LIPS, *MOUTH, *(vertex for ring in (*BROWS, *EYES, *IRISES) for vertex in ring)]


class PreTrainee(CompactTrainee):
    patch = 160
    weights = MappingProxyType(
        CompactTrainee.weights
        | {
            "adversary": 0.15,
            "draft": 0.7,  # with more, and less of the readers, strangers stay as drafted
            "steadiness": 2.0,
            "mesh": 0.08,  # these three stay low: moles and tinted eyes can please a reader
            "blendshapes": 0.45,
            "identity": 0.08,
        }
    )
    adversary_from = 0.02

    def __init__(self, model: FaceModel, device: torch.device, images: int) -> None:
        super().__init__(WIDTHS, device, images)
        self._reader = MeshReader().to(device)
        self._pixel_critic = self.networks["pixel_critic"] = PixelCritic().to(device)
        self.optimizers["critic"].param_groups[0]["params"] += self._pixel_critic.parameters()
        scales = model.code_map[1:].diagonal()[: len(MESH_CODE)]
        care = 1 + 4 * np.isin(np.arange(VERTICES), _MOVING_PARTS)[:, None] * [1, 1, 0]
        self._identity_map, self._offsets, self._scales, self._care = (
            torch.tensor(values, dtype=torch.float32, device=device)
            for values in (model.identity_map, model.code_map[0], scales, care / care.mean())
        )
        self._moving = torch.tensor(MOVING, device=device)

    def _losses(self, batch: Mixed, seen: int, rng: np.random.Generator) -> dict[str, Tensor]:  # type: ignore[override]
        losses, real, own = self._redrawing(batch.own, rng)
        canvas, drawn = self._drawn(batch.strangers)
        from_chips, corners = self._views(batch.strangers, rng)
        fake = [torch.cat(pair) for pair in zip(own, self._maps(drawn, from_chips, corners), strict=True)]
        apart = (drawn - canvas[:, :3]) * mask_of(canvas)
        losses["draft"] = F.avg_pool2d(apart, 16).abs().mean() + 2 * tints(apart).abs().mean()
        losses["steadiness"] = self._unsteadiness(canvas, drawn, rng)
        if seen >= self.settled_from:
            losses |= self._contest(real, fake)
            losses |= self._misreadings(_worn(drawn, rng), from_chips, batch.wanted)
        return losses

    def _maps(self, crops: Tensor, from_chips: Tensor, corners: Tensor) -> list[Tensor]:
        return [*super()._maps(crops, from_chips, corners), self._patches(crops, corners)]

    def _scores(self, maps: list[Tensor]) -> list[Tensor]:
        return [*super()._scores(maps[:-1]), *self._pixel_critic(maps[-1])]

    def _unsteadiness(self, canvas: Tensor, drawn: Tensor, rng: np.random.Generator) -> Tensor:
        """A face that moves by a few pixels must not change, or clips would flicker."""
        shift, count = rng.integers(-5, 6, 2), max(1, len(canvas) // 3)
        with mixed_precision(self._device):
            again = self._generator(canvas[:count].roll(shift.tolist(), (2, 3))).roll(
                (-shift).tolist(), (2, 3)
            )
        return ((again - drawn[:count]) * mask_of(canvas[:count]))[..., 8:-8, 8:-8].abs().mean()

    def _misreadings(self, drawn: Tensor, from_chips: Tensor, wanted: Wanted) -> dict[str, Tensor]:
        meshes, codes, identities, from_frames = (
            torch.as_tensor(values).to(self._device, non_blocking=True) for values in wanted
        )
        read, blendshapes = self._reader(drawn, from_frames)
        strengths = ((blendshapes.index_select(1, self._moving) + FAINT) / (1 + 2 * FAINT)).sqrt().arcsin()
        entries = slice(len(MESH_CODE) - len(MOVING), len(MESH_CODE))
        with mixed_precision(self._device):
            embeddings = self._face.embed(chips_of(drawn, from_chips, INPUT_SIZE))
        return {
            "mesh": (F.smooth_l1_loss(read, meshes, reduction="none", beta=0.5) * self._care).mean(),
            "blendshapes": F.smooth_l1_loss(
                strengths * self._scales[entries] + self._offsets[entries], codes[:, entries], beta=0.5
            ),
            "identity": F.smooth_l1_loss(
                embeddings.float() @ self._identity_map[1:] + self._identity_map[0], identities
            ),
        }


def _worn(drawn: Tensor, rng: np.random.Generator) -> Tensor:
    """Smaller, in other contrast and with grain, so that no faint pattern can speak to the readers in place of the face."""
    small = F.interpolate(drawn, int(rng.integers(9, 29)) * 8, mode="bilinear", antialias=True)
    small = small * rng.uniform(0.85, 1.1) + torch.randn_like(small) * rng.uniform(0, 0.03)
    return F.interpolate(small, drawn.shape[-1], mode="bilinear")
