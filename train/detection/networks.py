"""Two networks with one kind of output. For each cell of a grid: is a face here, where, how large, which way up."""

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.models import resnet18
from torchvision.models.resnet import BasicBlock
from torchvision.ops import Conv2dNormActivation

from mien.core.base.arrays import Array
from mien.core.base.models import RESNET18
from mien.train.detection.collages import Label

OUTPUTS = 6  # a logit; the centre's offset in strides and the log of the size in strides; sine and cosine


def proposer() -> nn.Sequential:
    """Small enough to scan whole pictures. Its stride is 8."""
    halving = (Conv2dNormActivation(a, b, stride=2) for a, b in ((3, 16), (16, 32), (32, 64)))
    return nn.Sequential(*halving, BasicBlock(64, 64), BasicBlock(64, 64), _head(64))


def verifier() -> nn.Sequential:
    """Three stages of ResNet-18, which knows from ImageNet many things that are no faces. Its stride is 16."""
    trunk = resnet18()
    trunk.load_state_dict(load_file(RESNET18.path()))
    stem = trunk.conv1, trunk.bn1, trunk.maxpool, trunk.relu
    return nn.Sequential(*stem, trunk.layer1, trunk.layer2, trunk.layer3[0], _head(256))


def targets_of(labels: list[Label], side: int, stride: int) -> Array:
    """As the outputs, but the first is 1 on a face, 0 away from all, and -1 where it doesn't matter."""
    cells = (np.mgrid[:side:stride, :side:stride][::-1] + stride / 2).transpose(1, 2, 0)
    targets = np.zeros((*cells.shape[:2], OUTPUTS), np.float32)
    for label in labels:
        targets[np.linalg.norm(cells - label.centre, axis=2) < 0.5 * label.size + 0.6 * stride, 0] = -1
    for label in (label for label in labels if label.counts):
        in_view = (label.centre + label.size * np.array([[-0.4], [0.4]])).clip(0, side).mean(0)
        distance = np.linalg.norm(cells - in_view, axis=2)
        near = distance <= max(0.22 * label.size, distance.min() + 0.15 * stride)
        targets[near] = 1, 0, 0, np.log(label.size / stride), np.sin(label.radians), np.cos(label.radians)
        targets[near, 1:3] = (label.centre - cells[near]) / stride
    return targets


def loss_of(outputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """For finding, a focal loss (Lin et al. 2017); for placing, an absolute error."""
    outputs, on_face = outputs.float().permute(0, 2, 3, 1), targets[..., 0] == 1
    entropy = F.binary_cross_entropy_with_logits(outputs[..., 0], on_face.float(), reduction="none")
    finding = (entropy * (1 - torch.exp(-entropy)) * (targets[..., 0] >= 0)).sum() / on_face.sum()
    errors = (outputs[on_face][:, 1:] - targets[on_face][:, 1:]).abs()
    return finding, (errors @ torch.tensor([0.3, 0.3, 1, 0.3, 0.3]).to(errors)).mean()


def _head(width: int) -> nn.Conv2d:
    head = nn.Conv2d(width, OUTPUTS, 1)
    head.weight.data *= 0.1
    assert head.bias is not None
    head.bias.data = torch.tensor([-3.0, 0, 0, 1, 0, 0])
    return head
