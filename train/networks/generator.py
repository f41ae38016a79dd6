"""The compact generator: a U-Net that turns the draft of a face into a photograph of it."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mien.core.synthesis.canvas import CHANNELS


class Conv(nn.Module):
    """A convolution whose kernel is stored as a matrix, the form that the Muon optimizer takes."""

    def __init__(self, inputs: int, outputs: int, size: int = 3, stride: int = 1, gain: float = 1) -> None:
        super().__init__()
        fan_in = size * size * inputs
        self.weight = nn.Parameter(torch.randn(outputs, fan_in) * gain / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))
        self._kernel_shape, self._stride = (outputs, size, size, inputs), stride
        self._padding = (size - stride + 1) // 2

    def forward(self, x: Tensor) -> Tensor:
        kernel = self.weight.view(self._kernel_shape).permute(0, 3, 1, 2)
        return F.conv2d(x, kernel, self.bias, self._stride, self._padding)


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = Conv(width, width, gain=1.4), Conv(width, width, gain=0.3)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(self.first(x).relu_())


class Generator(nn.Module):
    """`widths` are the channels at a half, a quarter, an eighth ... of the crop's side."""

    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()
        fine, *levels = widths
        steps = list(pairwise(levels))
        self.stem = Conv(CHANNELS, levels[0], 4, 4, gain=2)
        self.fine_stem = Conv(CHANNELS, fine, 2, 2)
        self.downs = nn.ModuleList(Conv(narrow, wide, stride=2, gain=1.4) for narrow, wide in steps)
        self.ups = nn.ModuleList(Conv(wide, narrow, 1) for narrow, wide in steps)
        self.blocks = nn.ModuleList(Block(width) for width in levels)
        self.to_fine = Conv(levels[0], 4 * fine, 1)
        self.head = Conv(fine, 12, gain=0.02)

    def forward(self, canvas: Tensor) -> Tensor:
        """The crop in [-1, 1], from a canvas in [-1, 1]. Only pixels under the mask are meant for use."""
        skips = [self.stem(canvas).relu()]
        for down in self.downs:
            skips.append(down(skips[-1]).relu())
        x = self.blocks[-1](skips[-1])
        for level in reversed(range(len(self.ups))):
            x = self.blocks[level](skips[level] + F.interpolate(self.ups[level](x), scale_factor=2.0))
        x = (F.pixel_shuffle(self.to_fine(x), 2) + self.fine_stem(canvas)).relu()
        return canvas[:, :3] + F.pixel_shuffle(self.head(x), 2)
