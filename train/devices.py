"""The device to train on, and the precision it is fast at."""

import torch
from torch import Tensor

from mien.core.base.arrays import Array
from mien.core.base.choices import Device
from mien.core.base.errors import MienError

_chosen: torch.device | None = None


def best_device() -> torch.device:
    """The one last chosen in this process, or else the automatic choice."""
    if _chosen is None:
        choose_device(Device.AUTO)
    assert _chosen
    return _chosen


def choose_device(wanted: str) -> str:
    """Gives the reason if a GPU is passed over."""
    global _chosen
    cpu = torch.device("cpu")
    if wanted == Device.AUTO:
        device = torch.accelerator.current_accelerator(check_available=True) or cpu
    else:
        device = torch.device(wanted)
    fault = _why_unusable(device)
    if fault and wanted != Device.AUTO:
        raise MienError(f"torch can't use {wanted} here ({fault}). Resume it with --device auto.")
    _chosen = cpu if fault else device
    return fault and f"The CPU is used, since torch can't run on this GPU ({fault})."


def _why_unusable(device: torch.device) -> str:
    """torch calls a card available even if it has no kernels for it, so one is tried."""
    try:
        torch.ones(1, device=device).add(1).item()
    except (RuntimeError, AssertionError) as error:  # the second, where it was built without CUDA
        return str(error).splitlines()[0].split(". ")[0]
    return ""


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
