"""The processes of a `torchrun` job. Without one, every method here does the obvious thing for one process."""

import atexit
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

from evenface.model.hardware import choose_device

T = TypeVar("T")
PATIENCE = timedelta(hours=24)
"""The others wait while the first process prepares a dataset."""


@dataclass(frozen=True)
class Processes:
    device: torch.device
    rank: int = 0
    count: int = 1

    @property
    def writes(self) -> bool:
        return self.rank == 0

    def gather(self, value: T) -> list[T]:
        """Every process's value, in every process."""
        if self.count == 1:
            return [value]
        values: list[Any] = [None] * self.count
        dist.all_gather_object(values, value)
        return values

    def average(self, tensors: list[Tensor]) -> None:
        """In place, in one message."""
        if self.count > 1:
            flat = torch.cat([tensor.reshape(-1) for tensor in tensors]) / self.count
            dist.all_reduce(flat)
            parts = flat.split([tensor.numel() for tensor in tensors])
            torch._foreach_copy_(tensors, [part.view(t.shape) for part, t in zip(parts, tensors, strict=True)])

    @contextmanager
    def writer_first(self) -> Iterator[None]:
        """The writer runs the block, and fills any cache, before the others do."""
        if not self.writes:
            self.gather(None)
        yield
        if self.writes:
            self.gather(None)


def join_processes(device_name: str | None) -> Processes:
    device = choose_device(device_name)
    launched = int(os.environ.get("WORLD_SIZE", "1")) > 1
    if device.type == "cuda":
        local = int(os.environ.get("LOCAL_RANK", "0")) if launched else device.index or 0
        torch.cuda.set_device(device := torch.device("cuda", local))
    if not launched:
        return Processes(device)
    # The group stays open for the next run of a study, and ends with the process.
    if not dist.is_initialized():
        dist.init_process_group(dist.get_default_backend_for_device(device), timeout=PATIENCE)
        atexit.register(dist.destroy_process_group)
    return Processes(device, dist.get_rank(), dist.get_world_size())
