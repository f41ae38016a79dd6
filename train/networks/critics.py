"""Frozen networks that compare a drawn face with the real one, and the discriminator on their features."""

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.parametrizations import spectral_norm

from mien.core.base.models import RECOGNIZER, RESNET18
from mien.core.faces import dlib_resnet


class FaceFeatures(nn.Module):
    """dlib's recogniser: feature maps of three sizes."""

    WIDTHS = (32, 64, 128)

    def __init__(self) -> None:
        super().__init__()
        convolutions, projection = dlib_resnet.read_weights(RECOGNIZER.path().read_bytes())
        self.kernels = nn.ParameterList(torch.tensor(kernel) for kernel, _ in convolutions)
        self.biases = nn.ParameterList(torch.tensor(bias) for _, bias in convolutions)
        self.projection = nn.Parameter(torch.tensor(projection))
        self.centre = nn.Parameter(torch.tensor(dlib_resnet.MEAN_RGB / 127.5 - 1)[:, None, None])

    def forward(self, chips: Tensor, blocks: int = dlib_resnet.HALVING_BLOCKS[2]) -> list[Tensor]:
        x = F.max_pool2d(self._convolve((chips - self.centre) * (127.5 / 256), 0, 2), 3, 2).relu()
        maps = []
        for block in range(blocks):
            halves = block in dlib_resnet.HALVING_BLOCKS
            y = self._convolve(self._convolve(x, 1 + 2 * block, 1 + halves).relu_(), 2 + 2 * block)
            if halves:
                maps.append(x)
                x = F.pad(F.avg_pool2d(x, 2), (0, 0, 0, 0, 0, y.shape[1] - x.shape[1]))
                y = F.pad(y, (0, x.shape[3] - y.shape[3], 0, x.shape[2] - y.shape[2]))
            x = (x + y).relu_()
        return [*maps, x]

    def embed(self, chips: Tensor) -> Tensor:
        return self.forward(chips, len(self.kernels) // 2)[-1].mean((2, 3)) @ self.projection

    def _convolve(self, x: Tensor, index: int, stride: int = 1) -> Tensor:
        return F.conv2d(x, self.kernels[index], self.biases[index], stride, 2 - stride)


class TextureFeatures(nn.Module):
    """The first two stages of an ImageNet ResNet-18."""

    WIDTHS = (64, 128)

    def __init__(self) -> None:
        from torchvision.models import resnet18

        super().__init__()
        network = resnet18().eval()
        network.load_state_dict(load_file(RESNET18.path()))
        self.first = _fused(
            nn.Sequential(network.conv1, network.bn1, network.maxpool, network.relu, network.layer1)
        )
        self.second = _fused(network.layer2)

    def forward(self, patches: Tensor) -> list[Tensor]:
        first = self.first(patches * 2.2 + 0.22)  # [-1, 1] to ImageNet's mean and deviation
        return [first, self.second(first)]


class Discriminator(nn.Module):
    """A small patch critic for each feature map (Sauer et al. 2021, projected GANs)."""

    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.heads = nn.ModuleList(
            nn.Sequential(
                spectral_norm(nn.Conv2d(width, 96, 3, 2 if width < 128 else 1, 1)),
                nn.LeakyReLU(0.2),
                spectral_norm(nn.Conv2d(96, 96, 1)),
                nn.LeakyReLU(0.2),
                nn.Conv2d(96, 1, 3),
            )
            for width in widths
        )

    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        return [head(x).float() for head, x in zip(self.heads, maps, strict=True)]


class PixelCritic(nn.Module):
    """Learns its own features, so it sees the patterns that frozen ones are blind to. It scores at two sizes."""

    def __init__(self) -> None:
        super().__init__()

        def halving(inputs: int, outputs: int) -> nn.Module:
            return nn.Sequential(spectral_norm(nn.Conv2d(inputs, outputs, 4, 2, 1)), nn.LeakyReLU(0.2))

        self.stages = nn.ModuleList(
            [
                nn.Sequential(halving(3, 48), halving(48, 96), halving(96, 192)),
                nn.Sequential(halving(192, 256), halving(256, 256)),
            ]
        )
        self.heads = nn.ModuleList(nn.Conv2d(width, 1, 3) for width in (192, 256))

    def forward(self, x: Tensor) -> list[Tensor]:
        return [head(x := stage(x)).float() for stage, head in zip(self.stages, self.heads, strict=True)]


def _fused(network: nn.Module) -> nn.Module:
    from torch.fx.experimental.optimization import fuse

    return fuse(network.eval())
