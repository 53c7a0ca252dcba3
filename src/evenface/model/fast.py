"""The tuned copy of a network: the device's best precision and memory layout."""

import torch
from torch import Tensor

from evenface.detectors.base import Detector, Output
from evenface.model.hardware import has_bfloat16
from evenface.support.errors import unknown

PRECISIONS = ("auto", "float32", "bfloat16", "float16", "int8")


def check_precision(precision: str) -> None:
    if precision not in PRECISIONS:
        raise unknown("precision", precision, PRECISIONS)


class FastNetwork:
    def __init__(self, network: Detector, device: torch.device, precision: str) -> None:
        """Takes `network` over."""
        if precision == "auto":
            precision = "bfloat16" if has_bfloat16(device) else "float16" if device.type == "cuda" else "float32"
        self.precision, self.device = precision, device
        self.half = {"bfloat16": torch.bfloat16, "float16": torch.float16}.get(precision)
        self.network = network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def __call__(self, images: Tensor) -> Output:
        with torch.autocast(self.device.type, self.half, enabled=self.half is not None):
            return self.network.run(images)
