"""How close drawn faces are to the photos: L1, L2, PSNR and LPIPS."""

import warnings
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from safetensors import safe_open

from mien.core.base.arrays import Array
from mien.core.base.models import VGG16, ModelError
from mien.train.devices import best_device, image_tensor

LPIPS_SIZE = 128


def image_quality(drawn: Array, photos: Array) -> dict[str, float | None]:
    """Means over pairs of uint8 images. PSNR is None for equal images, LPIPS without its weights."""
    errors = (drawn.astype(np.float32) - photos).reshape(len(drawn), -1) / 255
    squared = (errors**2).mean(1)
    return {
        "l1": float(np.abs(errors).mean()),
        "l2": float(squared.mean()),
        "psnr": float(-10 * np.log10(squared[squared > 0]).mean()) if squared.any() else None,
        "lpips": None if why_no_lpips() else _lpips(drawn, photos) if squared.any() else 0.0,
    }


def why_no_lpips() -> str:
    return str(_network()) if isinstance(_network(), ModelError) else ""


@torch.no_grad()
def _lpips(drawn: Array, photos: Array) -> float:
    first, second = (
        image_tensor(
            np.array([cv2.resize(x, (LPIPS_SIZE,) * 2, interpolation=cv2.INTER_AREA) for x in images]),
            best_device(),
        )
        for images in (drawn, photos)
    )
    return float(
        torch.cat([_network()(a, b) for a, b in zip(first.split(4), second.split(4), strict=True)]).mean()
    )


@cache
def _network() -> Any:
    import lpips

    try:
        path = VGG16.path()
    except ModelError as error:
        return error
    with warnings.catch_warnings(action="ignore"):  # it calls torchvision in an old way
        network = lpips.LPIPS(pretrained=False, net="vgg", pnet_rand=True, verbose=False)
    # The package's own file, in a format so old that torch reads it only as it would run the package's code.
    calibration = Path(lpips.__file__).parent / "weights/v0.1/vgg.pth"
    network.load_state_dict(torch.load(calibration, "cpu", weights_only=False), strict=False)
    with safe_open(path, "pt") as weights:  # lpips calls torchvision's features.17.bias slice4.17.bias
        network.net.load_state_dict(
            {n: weights.get_tensor(f"features.{n.split('.', 1)[1]}") for n in network.net.state_dict()}
        )
    return network.to(best_device())
