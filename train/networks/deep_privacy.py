"""The thesis's networks: DeepPrivacy's U-Net and critic (Hukkelås et al. 2019), grown progressively."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

LATENT = (32, 4, 4)
WIDTHS = (512, 512, 512, 512, 256, 128)  # at 4, 8, 16, 32, 64 and 128 px


class Unit(nn.Module):
    """A convolution with an equalised learning rate, then LeakyReLU and pixel norm as asked."""

    def __init__(
        self, inputs: int, outputs: int, size: int, activate: bool = True, normalise: bool = False
    ) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(outputs, inputs, size, size))
        self.bias = nn.Parameter(torch.zeros(outputs))
        self._gain = math.sqrt((1 + activate) / (inputs * size * size))
        self._padding, self._activate, self._normalise = int(size == 3), activate, normalise

    def forward(self, x: Tensor) -> Tensor:
        x = F.conv2d(x, self.weight * self._gain, self.bias, padding=self._padding)
        x = F.leaky_relu(x, 0.2) if self._activate else x
        return x * torch.rsqrt(x.square().mean(1, keepdim=True) + 1e-6) if self._normalise else x


def _units(*widths: int, first: int = 3, normalise: bool = True) -> nn.Sequential:
    sizes = [first] + [3] * (len(widths) - 2)
    return nn.Sequential(
        *(Unit(a, b, size, True, normalise) for a, b, size in zip(widths, widths[1:], sizes, strict=False))
    )


def with_pose(pose: Tensor, *maps: Tensor) -> Tensor:
    """Append a channel for each keypoint, with a single 1 at its place, drawn afresh at the maps' size.

    `pose` is (n, keypoints, 3): x and y from 0 to 1, and the height of the mark.
    """
    side = maps[0].shape[-1]
    x, y, heights = pose[:, None].unbind(3)
    across, down = ((at * side).floor().eq(torch.arange(side).to(pose)[:, None]).to(pose) for at in (x, y))
    marks = ((down * heights)[:, :, None] * across[:, None]).to(maps[0])
    return torch.cat(
        [*maps, marks.permute(0, 3, 1, 2)], 1
    )  # channels last, as the maps are, or all is copied


class UNet(nn.Module):
    """`level` counts doublings from 4 px, and `fade` is how far the newest level has replaced the last."""

    def __init__(self, keypoints: int, widths: tuple[int, ...] = WIDTHS) -> None:
        super().__init__()
        below = (widths[0], *widths)
        self.from_rgb = nn.ModuleList(Unit(3, width, 1) for width in widths)
        self.encoder = nn.ModuleList(
            _units(width, lower, lower) for width, lower in zip(widths, below, strict=False)
        )
        self.decoder = nn.ModuleList(
            _units(lower + (lower if level else LATENT[0]) + keypoints, lower, width, width, first=1)
            for level, (width, lower) in enumerate(zip(widths, below, strict=False))
        )
        self.to_rgb = nn.ModuleList(Unit(width, 3, 1, activate=False) for width in widths)

    def forward(self, masked: Tensor, pose: Tensor, latent: Tensor, level: int, fade: float = 1) -> Tensor:
        skips = [self.encoder[level](self.from_rgb[level](masked))]
        for lower in reversed(range(level)):
            x = F.avg_pool2d(skips[0], 2)
            if lower == level - 1 and fade < 1:
                x = fade * x + (1 - fade) * self.from_rgb[lower](F.avg_pool2d(masked, 2))
            skips.insert(0, self.encoder[lower](x))
        x = self.decoder[0](with_pose(pose, skips[0], latent.to(skips[0])))
        for higher in range(1, level + 1):
            enlarged = F.interpolate(x, scale_factor=2.0)
            x = self.decoder[higher](with_pose(pose, enlarged, skips[higher]))
        drawn: Tensor = self.to_rgb[level](x)
        return drawn if fade == 1 else fade * drawn + (1 - fade) * self.to_rgb[level - 1](enlarged)


class Critic(nn.Module):
    """Sees six channels: an image, and the masked image that it should complete."""

    def __init__(self, keypoints: int, widths: tuple[int, ...] = WIDTHS) -> None:
        super().__init__()
        widths = tuple(int(width * math.sqrt(2)) // 8 * 8 for width in widths)
        self.from_rgb = nn.ModuleList(Unit(6, width, 1) for width in widths)
        last = nn.Sequential(
            Unit(widths[0] + keypoints, widths[0], 3),
            Unit(widths[0], widths[0], 4),
            Unit(widths[0], 1, 1, activate=False),
        )
        self.levels = nn.ModuleList(
            [
                last,
                *(
                    _units(width + keypoints, width, lower, normalise=False)
                    for width, lower in zip(widths[1:], widths, strict=False)
                ),
            ]
        )

    def forward(self, image: Tensor, masked: Tensor, pose: Tensor, level: int, fade: float = 1) -> Tensor:
        both = torch.cat([image, masked], 1)
        x: Tensor = self.from_rgb[level](both)
        for current in range(level, 0, -1):
            x = F.avg_pool2d(self.levels[current](with_pose(pose, x)), 2)
            if current == level and fade < 1:
                x = fade * x + (1 - fade) * self.from_rgb[level - 1](F.avg_pool2d(both, 2))
        x = self.levels[0](with_pose(pose, x))
        return x.flatten().float()
