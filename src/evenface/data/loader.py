"""Batches built ahead of the training step."""

import os
import signal
from collections.abc import Iterable

import cv2
import torch
from torch.utils.data import DataLoader

from evenface.data.batch import Batch
from evenface.data.batches import Batches
from evenface.support.pool import usable_cores

MOST_WORKERS = 16


def batch_loader(batches: Batches, numbers: range, device: torch.device, workers: int | None) -> Iterable[Batch]:
    if workers is None:
        # On a processor the step wants every core, and building a batch is a small part of it.
        share = usable_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", "1"))
        workers = 0 if device.type == "cpu" else min(MOST_WORKERS, share - 1)
    if workers <= 0:
        return (batches[number] for number in numbers)
    return DataLoader(
        batches,
        batch_size=None,
        sampler=numbers,
        num_workers=workers,
        pin_memory=device.type == "cuda",
        worker_init_fn=_start_worker,
        multiprocessing_context="spawn",
    )


def _start_worker(_number: int) -> None:
    cv2.setNumThreads(1)
    # A cluster signals the whole job; the main process saves and then ends its workers.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
