"""The scan behind the server: a bounded queue, decoders side by side, and one network that they share."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from queue import SimpleQueue

from fastapi import HTTPException
from starlette.requests import ClientDisconnect

from evenface.model.model import Model
from evenface.scanning.measuring import Found, Measured, ScanSettings, find, measure
from evenface.scanning.pictures import take_pictures
from evenface.scanning.results import Pictures
from evenface.support.pool import usable_cores

RETRY_SECONDS = 5


@dataclass
class _Waiting:
    found: Found
    measured: Measured | None = None


class Work:
    def __init__(self, model: Model, settings: ScanSettings, places: int) -> None:
        self.model, self.settings, self.places = model, settings, places
        self.taken = 0
        decoders = min(places, usable_cores())
        self._decoders, self._free_decoder = ThreadPoolExecutor(decoders), asyncio.Semaphore(decoders)
        self._network = ThreadPoolExecutor(1)
        self._waiting: SimpleQueue[_Waiting] = SimpleQueue()

    @contextmanager
    def place(self) -> Iterator[None]:
        if self.taken >= self.places:
            raise HTTPException(503, "The server is busy. Try again shortly.", {"Retry-After": str(RETRY_SECONDS)})
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1

    async def measure(self, path: Path, abandoned: Callable[[], Awaitable[bool]]) -> Measured:
        run = asyncio.get_running_loop().run_in_executor
        async with self._free_decoder:
            if await abandoned():
                raise ClientDisconnect
            found = await run(self._decoders, find, str(path), self.settings)
        if not found.faces.tracks:
            return Measured(found, [])
        if await abandoned():
            raise ClientDisconnect
        self._waiting.put(waiting := _Waiting(found))
        return await run(self._network, self._score, waiting)

    async def pictures(self, measured: Measured) -> Pictures:
        take = partial(take_pictures, measured, self.model, explain=True)
        return await asyncio.get_running_loop().run_in_executor(self._network, take)

    def close(self) -> None:
        self._decoders.shutdown(cancel_futures=True)
        self._network.shutdown(cancel_futures=True)

    def _score(self, own: _Waiting) -> Measured:
        """Score `own` in one batch with the files behind it, whose turn then takes no time."""
        while own.measured is None:
            batch: list[_Waiting] = []
            while not self._waiting.empty() and sum(w.found.weight for w in batch) < self.model.batch_size:
                batch.append(self._waiting.get())
            batch = batch or [own]  # the batch that it was in failed
            for waiting, measured in zip(batch, measure([w.found for w in batch], self.model), strict=True):
                waiting.measured = measured
        return own.measured
