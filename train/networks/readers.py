"""Reading drawn faces in torch, as `core` reads photos."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mien.core.base.models import FACE_LANDMARKER
from mien.core.faces.measures import BLENDSHAPE_VERTICES
from mien.core.faces.mesh import CHIP, VERTICES
from mien.train.networks.tflite import Lite


def chips_of(crops: Tensor, from_chips: Tensor, side: int) -> Tensor:
    """`from_chips` are affine maps from a chip's pixels to its crop's."""
    steps = torch.arange(side, device=crops.device)[:, None]
    across = from_chips[:, None, :, 0] * steps + from_chips[:, None, :, 2]
    places = across[:, None] + (from_chips[:, None, :, 1] * steps)[:, :, None]
    grid = places * (2 / (crops.shape[-1] - 1)) - 1
    return F.grid_sample(crops, grid, padding_mode="border", align_corners=True)


class MeshReader(nn.Module):
    """The Face Landmarker. In bfloat16 its vertices would be a pixel off."""

    def __init__(self) -> None:
        super().__init__()
        self.mesh = Lite(FACE_LANDMARKER, "face_landmarks_detector.tflite")
        self.blendshapes = Lite(FACE_LANDMARKER, "face_blendshapes.tflite")
        self.vertices = nn.Buffer(torch.tensor(BLENDSHAPE_VERTICES))

    def forward(self, crops: Tensor, from_chips: Tensor) -> tuple[Tensor, Tensor]:
        """The meshes in the crops' pixels, and their blendshapes."""
        chips = chips_of(crops, from_chips, CHIP).permute(0, 2, 3, 1).contiguous() / 2 + 0.5
        read = self.mesh(chips).reshape(-1, VERTICES, 3)
        places = ((read[:, :, None, :2] - 0.5) * from_chips[:, None, :, :2]).sum(3) + from_chips[
            :, None, :, 2
        ]
        depths = read[..., 2:] * from_chips[:, None, :, :1].norm(dim=2)
        return torch.cat([places, depths], 2), self.blendshapes(places.index_select(1, self.vertices))[:, 1:]
