"""Which device to use, and the fastest precision that it really has."""

import os

import torch

from evenface.support.errors import UsageError


def choose_device(name: str | torch.device | None = None) -> torch.device:
    if name is None or name == "auto":
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        device = torch.device(name.lower() if isinstance(name, str) else name)
        present = device.type == "cpu" or (device.index or 0) < torch.get_device_module(device).device_count()
    except RuntimeError:
        raise UsageError(f"There is no device {name!r}. Choose cpu, cuda, cuda:1 or mps.") from None
    if not present:
        raise UsageError(f"This machine has no {name} device. Leave out --device to use the best one present.")
    return device


def has_bfloat16(device: torch.device) -> bool:
    """Whether bfloat16 runs in hardware. Emulated, it is several times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    cap = os.environ.get("ONEDNN_MAX_CPU_ISA", "DEFAULT").upper()
    allowed = cap in ("DEFAULT", "ALL") or any(part in cap for part in ("BF16", "FP16", "AMX", "AVX10"))
    return allowed and torch.cpu._is_avx512_bf16_supported()
