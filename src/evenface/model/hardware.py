"""Which device to use, and the fastest precision that it really has."""

import ctypes
import os
import sys
from importlib.util import find_spec

import torch

from evenface.support.errors import UsageError

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from malloc.h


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


def can_compile(device: torch.device) -> bool:
    """Whether torch.compile works without a C++ compiler on hand: on a GPU that Triton serves."""
    return (
        device.type == "cuda" and find_spec("triton") is not None and torch.cuda.get_device_capability(device)[0] >= 7
    )


def keep_freed_memory() -> None:
    """Have glibc reuse large blocks. By default each activation is mapped afresh, and page faults eat the step."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(M_MMAP_THRESHOLD, 2**30)
        mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
