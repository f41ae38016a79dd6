"""The device to train on, and the precision it is fast at."""

import torch
from torch import Tensor

from mien.core.base.arrays import Array


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    elif device.type == "mps":
        native = torch.backends.mps.is_macos_or_newer(14, 0)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def image_tensor(images: Array, device: torch.device) -> Tensor:
    """(n, height, width, channels) uint8 as (n, channels, height, width) in [-1, 1]."""
    return torch.from_numpy(images).to(device).permute(0, 3, 1, 2).float().div_(127.5).sub_(1)


def device_name() -> str:
    device = best_device()
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return (
        f"the CPU (threads: {torch.get_num_threads()})"
        if device.type == "cpu"
        else f"the GPU ({device.type})"
    )
