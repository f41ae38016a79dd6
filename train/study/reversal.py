"""The reversal attacker: a network that learns from other people's pairs to undo an anonymizer."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mien.core.base.arrays import Array
from mien.train.devices import best_device, image_tensor, mixed_precision

STEPS, BATCH_SIZE, WIDTH, BLOCK = 150, 16, 64, 4


def restored(probes: Array, anonymized: Array, clear: Array) -> Array:
    """`probes` as their originals might be, going by the pairs `anonymized` and `clear`. All are face views."""
    torch.manual_seed(0)
    device, packed = best_device(), 3 * BLOCK**2
    network = nn.Sequential(
        nn.PixelUnshuffle(BLOCK),
        nn.Conv2d(packed, WIDTH, 3, padding=1),
        nn.GELU(),
        nn.Conv2d(WIDTH, WIDTH, 3, padding=2, dilation=2),
        nn.GELU(),
        last := nn.Conv2d(WIDTH, packed, 3, padding=1),
        nn.PixelShuffle(BLOCK),
    ).to(device)
    nn.init.zeros_(last.weight)  # it starts by changing nothing

    def undone(x: Tensor) -> Tensor:
        with mixed_precision(device):
            change: Tensor = network(x)
        return x + change

    before, after = (image_tensor(np.concatenate([x, x[:, :, ::-1]]), device) for x in (anonymized, clear))
    optimizer = torch.optim.AdamW(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, STEPS)
    for rows in torch.randint(len(before), (STEPS, BATCH_SIZE)):
        optimizer.zero_grad()
        F.l1_loss(undone(before[rows]), after[rows]).backward()
        optimizer.step()
        schedule.step()
    with torch.no_grad():
        faces = undone(image_tensor(probes, device))
    return (faces * 127.5 + 128).clamp(0, 255).byte().permute(0, 2, 3, 1).cpu().numpy()
